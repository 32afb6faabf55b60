"""The emitted C++ computes what the IR does, whatever the values and the names."""

import random
import re

import pytest
from small_matmul import matmul_ir

from xdsl_ascend.codegen.names import Names
from xdsl_ascend.dialect.constants import Pattern
from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.dialect.scalars import BINARY, wrapped
from xdsl_ascend.dialect.target.quant import QuantMode
from xdsl_ascend.tools.api.compile import compile
from xdsl_ascend.tools.crosscheck import check
from xdsl_ascend.tools.crosscheck.cases import Case, interpret
from xdsl_ascend.tools.crosscheck.emitted_reference import run_emitted

PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def revealing(parameters, lines, results):
    """A kernel that writes each i64 of `results` to GM, by filling L1 with its halves."""
    size = 64 * len(results)
    reveals = "\n".join(
        f"%at{index} = arith.constant {16 * index} : index\n"
        f"func.call @reveal(%l1, %at{index}, {each}) : (!words, index, i64) -> ()"
        for index, each in enumerate(results)
    )
    return f"""
!words = memref<{size // 4}xi32, #ascend.space<l1>>
func.func @reveal(%l1: !words, %at: index, %value: i64) {{
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : i64
  %mask = arith.constant 0xFFFFFFFF : i64
  %low = arith.andi %value, %mask : i64
  %high = arith.shrui %value, %c32 : i64
  %next = arith.addi %at, %c8 : index
  ascend.fill_l1 %l1[%at], value = %low, blk_num = 1
  ascend.fill_l1 %l1[%next], value = %high, blk_num = 1
  func.return
}}
func.func @scalars(%out: memref<{size // 4}xi32>, {parameters})
    attributes {{ascend.core = #ascend.core<mix>}} {{
  %l1 = memref.alloc() : !words
  %ub = memref.alloc() : memref<{size // 4}xi32, #ascend.space<ub>>
  ascend.init
  %is_aic = ascend.is_aic
  scf.if %is_aic {{
    {chr(10).join(lines)}
    {reveals}
    ascend.sync_pipe ALL
    ascend.copy_l12ub %ub, %l1, burst_len = {size // 32}
    ascend.sync_block_arrive MTE1, 0
  }} else {{
    ascend.sync_block_wait MTE3, 0
    %id = ascend.get_sub_block_id
    %zero = arith.constant 0 : index
    %is_first = arith.cmpi eq, %id, %zero : index
    scf.if %is_first {{
      ascend.copy_ub2gm %out, %ub, burst_len = {size}
    }}
  }}
  ascend.sync_pipe ALL
  func.return
}}"""


def agreed_results(parameters, lines, results, inputs):
    # These kernels test the printer on arithmetic that lies beyond the proofs.
    kernel, report = compile(revealing(parameters, lines, results), allow_unproved=True), Report()
    cases = [Case(None, [Pattern(b"?", 64 * len(results)), *each], {}) for each in inputs]
    expected = [
        interpret(kernel.function, each, report).results[0].view("<u4")[::8] for each in cases
    ]
    report.raise_if_failed()
    emitted = run_emitted(kernel, cases, report)
    for arguments, wanted, got in zip(inputs, expected, emitted, strict=True):
        halves = zip(wanted, got[0].view("<u4")[::8], strict=True)
        assert not [results[at // 2] for at, (a, b) in enumerate(halves) if a != b], arguments
    return [each.copy().view("<i8").tolist() for each in expected]


@pytest.mark.parametrize("width", [1, 8, 32, 64])
def test_integer_ops_agree_on_negative_and_large_values(width):
    type_, rng = f"i{width}", random.Random(width)
    top = 1 << width - 1
    edges = sorted({wrapped(each, width) for each in (1, -1, 7, -5, 65, top, top - 1)})
    lines = [f"%k{at} = arith.constant {each} : {type_}" for at, each in enumerate(edges)]
    divisors = ["%y", *(f"%k{at}" for at, each in enumerate(edges) if each)]
    ops = [each.name for each in BINARY] + [f"arith.cmpi {each}," for each in PREDICATES]
    results = []

    def add(op, left, right):
        name = f"%{re.sub('arith.|[ ,]', '', op)}{len(lines)}v"
        lines.append(f"{name} = {op} {left}, {right} : {type_}")
        return name

    def reveal(name, source):
        if source != "i64":
            lines.append(f"{name}w = arith.ext{rng.choice('su')}i {name} : {source} to i64")
        results.append(name + "w" * (source != "i64"))

    for op in ops:
        # Nested ops have narrower bounds and other precedences than arguments do.
        inner = add(rng.choice(ops[: len(BINARY)]), "%x", rng.choice(divisors))
        pairs = ("%x", "%y"), (inner, rng.choice(divisors)), (rng.choice(divisors), "%y")
        for left, right in pairs:
            reveal(add(op, left, right), "i1" if "cmpi" in op else type_)
    inputs = [(x, y) for x in [0, *edges] for y in edges if y]
    inputs = [(wrapped(top, width), wrapped(-1, width)), *rng.sample(inputs, min(len(inputs), 11))]
    agreed_results(f"%x: {type_}, %y: {type_}", lines, results, inputs)


def test_carried_values_change_all_at_once():
    text = """
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %start = arith.constant 1 : i64
    %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %start) -> (i64, i64) {
      %sum = arith.addi %a, %b : i64
      scf.yield %b, %sum : i64, i64
    }
    %less = arith.cmpi slt, %r#0, %start : i64
    %chosen = scf.if %less -> (i64) { scf.yield %x : i64 } else { scf.yield %r#1 : i64 }
    """
    inputs = [(0, 10), (-4, 0)]
    results = agreed_results("%x: i64, %n: index", [text], ["%r#0", "%r#1", "%chosen"], inputs)
    assert results == [[55, 89, 89], [-4, 1, -4]]


def test_a_choice_between_widths_is_narrowed():
    text = """
    %wide = arith.extsi %x : i8 to i32
    %chosen = arith.select %first, %wide, %y : i32
    %low = arith.trunci %chosen : i32 to i8
    %r = arith.extsi %low : i8 to i64
    """
    assert agreed_results("%x: i8, %y: i32, %first: i1", [text], ["%r"], [(1, 511, 0)]) == [[-1]]


def test_float_ops_round_one_by_one():
    prologue = """%third = arith.constant 0.333333343 : f32
        %square = arith.mulf %s, %third : f32
        %less = arith.subf %s, %square : f32
        %ratio = arith.divf %less, %third : f32
        %scale = arith.addf %ratio, %s : f32"""
    text = matmul_ir(QuantMode.DEQF16, "scale = %scale", parameters=", %s: f32", prologue=prologue)
    kernel = compile(text)
    assert "const float square = s * 0.33333334f;" in kernel.source
    assert "agrees" in check(kernel)


def test_int4_views_start_on_bytes():
    def source(column):
        view = f"memref<24x2xi4, strided<[48, 1], offset: {column}>>"
        line = f"%v = memref.subview %out[0, {column}] [24, 2] [1, 1] : memref<24x48xi4> to {view}"
        text = matmul_ir(QuantMode.REQ4, "scale = 1.0", prologue=line)
        text = text.replace("copy_l0c %out", "copy_l0c %v").replace("n_size = 48", "n_size = 2")
        return compile(text).source

    assert "reinterpret_cast<__gm__ int4b_t*>(out + 3)" in source(6)
    with pytest.raises(CompileError, match="misaligned"):
        source(7)


def test_hostile_names_stay_names():
    text = matmul_ir(QuantMode.DEQF16, "scale = %min_of", parameters=", %min_of: f32, %stream: i8")
    renames = {
        "a": "int",
        "b": "errno",
        "out": "half",
        "a_l1": "asc_mmad",
        "b_l1": "PIPE_ALL",
        "a_l0": "l1_memory",
        "b_l0": "l1.memory",
        "acc": "__cc__",
        "ctrl": "block_idx",
    }
    text = re.sub(r"%(\w+)", lambda name: "%" + renames.get(name[1], name[1]), text)
    kernel = compile(text.replace("@matmul", '@"main(){}*/\\0A#error \\"\\\\"'))
    assert "#error" not in kernel.source
    assert "agrees" in check(kernel)


def test_names_are_distinct_identifiers():
    names = Names()
    hints = ["x", "X", "x_2", "x", "", "é", "9", "a" * 99, "a" * 98, "v_int", "int", "_x_", "x\n"]
    made = [names.fresh(each) for each in hints]
    assert len(set(made)) == len(hints)
    assert all(re.fullmatch(r"[a-z](_?[A-Za-z0-9])*", each) for each in made)
