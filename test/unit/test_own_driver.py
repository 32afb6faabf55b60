"""`ascend-opt`'s driver with a user's dialect and passes, and the constructors that those call."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from xdsl.dialects import func
from xdsl.dialects.builtin import IntAttr, MemRefType, f16, f32, f64, i8
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import IRDLOperation, irdl_attr_definition, irdl_op_definition, result_def
from xdsl.passes import ModulePass

import xdsl_ascend as xa
from xdsl_ascend.dialect import CoreAttr, Element, MatmulOp, Space, Tile, TileAllocOp
from xdsl_ascend.tools.cli.opt import main

EXAMPLE = Path(__file__).parents[2] / "examples/out_of_tree"
ERRORS = EXAMPLE / "test/errors.mlir"
TINY = [sys.executable, EXAMPLE / "tiny.py"]
OPT = [Path(sys.executable).with_name("ascend-opt")]


def run(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("old", "new"), [("in L0A need", "in L0B need"), ("rows 512", "rows 64")])
def test_a_wrong_expectation_fails(old, new):
    text = ERRORS.read_text().replace(old, new)
    done = run(*TINY, "-p", "tiny-to-ascend,ascend-lower", "--verify-diagnostics", text=text)
    assert done.returncode == 1 and "was not produced" in done.stderr


@pytest.mark.parametrize(
    ("comment", "status"),
    [
        ("expected-eror {{x}}", 1),
        ("expected_error @below {{x}}", 1),
        ("expect-warning {{x}}", 1),
        ("expected error {{x}}", 1),
        ("expected-error: {{x}}", 1),
        ('expected-error "x"', 1),
        ("EXPECTED-ERROR: {{x}}", 0),
        ("expected-error comments are not used here", 0),
    ],
)
def test_a_near_miss_is_no_comment(tmp_path, capsys, comment, status):
    (file := tmp_path / "k.mlir").write_text(f"// {comment}\nfunc.func private @f()\n")
    assert main([str(file), "--verify-diagnostics"]) == status
    assert ("is malformed" in capsys.readouterr().err) == bool(status)


def test_locations_pass_through_a_pipe_but_not_a_file(tmp_path):
    text = run(*TINY, ERRORS, "-p", "tiny-to-ascend", "--print-debuginfo").stdout
    assert run(*OPT, "-p", "ascend-lower", text=text).stderr.startswith(f"{ERRORS}:7:3: error:")
    (file := tmp_path / "k.mlir").write_text(text)
    assert run(*OPT, file, "-p", "ascend-lower").stderr.startswith(f"{file}:")


def test_piped_expectations_are_about_the_piped_lines():
    text = """func.func @f() attributes {ascend.core = #ascend.core<aic>} {
      ascend.sync_wait M, FIX, 0 loc("f.py":9:1)  // expected-error {{never ends}}
      return
    }"""
    assert run(*OPT, "-p", "ascend-verify", "--verify-diagnostics", text=text).returncode == 0


@irdl_attr_definition
class BoxType(ParametrizedAttribute, TypeAttribute):
    name = "flow.box"
    size: IntAttr


@irdl_op_definition
class MakeOp(IRDLOperation):
    name = "flow.make"
    box = result_def(BoxType)


@dataclass(frozen=True)
class BrokenPass(ModulePass):
    name = "broken"

    def apply(self, ctx, op):
        raise KeyError(op.body.block.first_op.box.type.size.data)


def test_own_types_are_parsed_and_an_exception_names_its_line(tmp_path, capsys):
    """Without the dialect, `flow` is another tool's, whose ops are refused."""
    (file := tmp_path / "k.mlir").write_text(
        '%0 = "flow.make"() : () -> !flow.box<#builtin.int<7>>'
    )
    flow = Dialect("flow", [MakeOp], [BoxType])
    assert main([str(file), "-p", "broken"], dialects=[flow], passes=[BrokenPass]) == 1
    error = capsys.readouterr().err
    assert "the pass broken failed: 7" in error and f"KeyError comes from {__file__}:" in error


def test_attributes_take_keywords_and_ir_types():
    assert str(CoreAttr("aic")) == "#ascend.core<aic>"
    assert TileAllocOp(Tile(16, 32, i8, "l0a")).tile == Tile(16, 32, Element.INT8, Space.L0A)


def matmul(scale=None, **options):
    types = [MemRefType(each, [32, 32]) for each in (i8, i8, f16)]
    a, b, out, scales = func.FuncOp("f", ([*types, MemRefType(f32, [32])], [])).args
    inputs = [scales] * options.pop("bare_input", False)
    return MatmulOp(a=a, b=b, out=out, inputs=inputs, **options).with_conversion(
        scale=scale and scales
    )


@pytest.mark.parametrize(
    ("build", "advice"),
    [
        (lambda: CoreAttr("aicc"), "did you mean 'aic'"),
        (lambda: CoreAttr(1), "use one of aic"),
        (lambda: TileAllocOp(Tile(16, 16, xa.i8, Space.L0A)), "Element.INT8"),
        (lambda: TileAllocOp(Tile(16, 16, "i8", Space.L0A)), "Element.INT8"),
        (lambda: TileAllocOp(Tile(16, 16, f64, Space.L0A)), "Element.INT8"),
        (lambda: TileAllocOp(Tile(16.0, 16, i8, Space.L0A)), "as an int"),
        (lambda: TileAllocOp(Tile(16, 16, i8, "l3")), "cannot be 'l3'"),
        (lambda: TileAllocOp((16, 16, i8, Space.L0A)), "give Tile"),
        (lambda: matmul(scale=True), r"inputs=\[EpilogueInput\(scale, "),
        (lambda: matmul(bare_input=True), "give EpilogueInput"),
        (lambda: matmul(schedule="tile=32x32"), "xa.Schedule"),
    ],
)
def test_a_constructor_says_what_it_takes(build, advice):
    with pytest.raises((TypeError, ValueError), match=advice):
        build()
