"""Conversion between stock xDSL's op classes and ours."""

from pathlib import Path

import pytest
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.parser import Parser

from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.dialect.upstream import adopt, to_stock
from xdsl_ascend.dialect.upstream.structured import StructuredOp
from xdsl_ascend.tools.frontends.mlir import new_context, parse_module

LIT = Path(__file__).parents[1] / "lit"


def parse_with_ours(text):
    return parse_module(new_context(), "input.mlir", text, Report())


def parse_with_stock(text):
    context = Context()
    for name, load in get_all_dialects().items():
        context.register_dialect(name, load)
    return Parser(context, text).parse_module()


def function(op, a, b, c):
    return f"""func.func @f(%a: {a}, %b: {b}, %c: {c}) {{
      {op.format(a=a, b=b, c=c)}
      func.return
    }}"""


BINARY = "ins(%a, %b : {a}, {b}) outs(%c : {c})"
SQUARE = "tensor<4x4xf32>"


@pytest.mark.parametrize(
    ("op", "types"),
    [
        (f"%r = linalg.matmul {BINARY} -> {{c}}", [SQUARE] * 3),
        (f"%r = linalg.matmul {BINARY} -> {{c}}", ["tensor<4x4xi8>"] * 2 + ["tensor<4x4xi32>"]),
        (f"linalg.matmul {BINARY}", ["memref<4x4xf16>"] * 2 + ["memref<4x4xf32>"]),
        (f"%r = linalg.max {BINARY} -> {{c}}", [SQUARE] * 3),
        ("%r = linalg.exp ins(%a : {a}) outs(%c : {c}) -> {c}", [SQUARE] * 3),
        ("%r = linalg.transpose ins(%a : {a}) outs(%c : {c}) permutation = [1, 0]", [SQUARE] * 3),
        (
            "%r = linalg.broadcast ins(%a : {a}) outs(%c : {c}) dimensions = [0]",
            ["tensor<4xf32>", SQUARE, SQUARE],
        ),
        ("%r = math.roundeven %a : {a}", ["f32"] * 3),
        (
            "%r = bufferization.to_tensor %a restrict : {a} to {b}",
            ["memref<4x4xf32>", SQUARE, "i1"],
        ),
    ],
)
def test_an_adopted_op_is_the_one_that_our_parser_builds(op, types):
    text = function(op, *types)
    adopted, ours = parse_with_stock(text), parse_with_ours(text)
    adopt(adopted)
    assert str(adopted) == str(ours)
    assert [type(op) for op in adopted.walk()] == [type(op) for op in ours.walk()]


def test_adopting_checks_what_xdsl_does_not():
    types = "memref<4x5xf32>", "memref<4x4xf32>", "memref<4x4xf32>"
    with pytest.raises(CompileError, match="an earlier operand makes it 5"):
        adopt(parse_with_stock(function(f"linalg.matmul {BINARY}", *types)))


@pytest.mark.parametrize(
    "path", sorted((LIT / "upstream/Inputs").glob("*.mlir")), ids=lambda e: e.stem
)
def test_a_round_trip_keeps_text_classes_and_locations(path):
    module = parse_with_ours(path.read_text())

    def summary():
        return str(module), [(type(op), op.location) for op in module.walk()]

    before, count = summary(), sum(isinstance(op, StructuredOp) for op in module.walk())
    to_stock(module)
    assert sum(isinstance(op, LinalgStructuredOperation) for op in module.walk()) == count > 0
    adopt(module)
    assert summary() == before
