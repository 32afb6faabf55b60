"""The linalg leg passes what the lowering promised, and fails a kernel that is subtly wrong."""

from dataclasses import replace

import pytest
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect import faults
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.target.quant import Scales
from xdsl_ascend.tools.crosscheck import check, compare
from xdsl_ascend.tools.crosscheck.linalg_reference import linalg_reference


@pytest.fixture(autouse=True)
def only_this_leg(monkeypatch):
    monkeypatch.setattr(compare, "REFERENCES", [linalg_reference])


def layer(operand, total, bias, result, body, before=""):
    """`body` makes %r from %sum and %bias. `before` may redefine the operands as %x and %y."""
    a, b, c, out = (
        f"tensor<{shape}x{element}>"
        for shape, element in zip(
            ("24x64", "64x40", "24x40", "24x40"), (operand, operand, total, result), strict=True
        )
    )
    factors = f"%x, %y : {a}, {b}".replace(operand, total) if before else f"%a, %b : {a}, {b}"
    return f"""#all = affine_map<(m, n) -> (m, n)>
    func.func @layer(%a: {a}, %b: {b}, %biases: tensor<40x{bias}>) -> {out} {{
      {before}
      %zeros = arith.constant dense<{"0" if total == "i32" else "0.0"}> : {c}
      %c = linalg.matmul ins({factors}) outs(%zeros : {c}) -> {c}
      %empty = tensor.empty() : {out}
      %out = linalg.generic {{iterator_types = ["parallel", "parallel"],
          indexing_maps = [#all, affine_map<(m, n) -> (n)>, #all]}}
          ins(%c, %biases : {c}, tensor<40x{bias}>) outs(%empty : {out}) {{
      ^bb0(%sum: {total}, %bias: {bias}, %old: {result}):
        {body}
        linalg.yield %r : {result}
      }} -> {out}
      return %out : {out}
    }}"""


def requantisation(scale, offset=3.0, low=-128.0, cast="fptosi"):
    return f"""%scale = arith.constant {scale} : f32
        %offset = arith.constant {offset} : f32
        %zero = arith.constant 0.0 : f32
        %low = arith.constant {low} : f32
        %high = arith.constant {low + 255} : f32
        %active = arith.maximumf %real, %zero : f32
        %scaled = arith.mulf %active, %scale : f32
        %whole = math.roundeven %scaled : f32
        %moved = arith.addf %whole, %offset : f32
        %above = arith.maximumf %moved, %low : f32
        %inside = arith.minimumf %above, %high : f32
        %r = arith.{cast} %inside : f32 to i8"""


def dequantised(name, result, shape, scale):
    return f"""%{result}0 = tensor.empty() : tensor<{shape}xf32>
      %{result} = linalg.map ins(%{name} : tensor<{shape}xi8>)
          outs(%{result}0 : tensor<{shape}xf32>) (%in: i8) {{
        %by = arith.constant {scale} : f32
        %real = arith.sitofp %in : i8 to f32
        %r = arith.mulf %real, %by : f32
        linalg.yield %r : f32
      }}
      """


BIASED = "%biased = arith.addi %sum, %bias : i32\n%real = arith.sitofp %biased : i32 to f32\n"
TO_HALF = """%scale = arith.constant {} : f32
    %scaled = arith.mulf %real, %scale : f32
    %r = arith.truncf %scaled : f32 to f16"""
ROUNDED_FIRST = """%half = arith.truncf %sum : f32 to f16
    %biased = arith.addf %half, %bias : f16
    %zero = arith.constant 0.0 : f16
    %positive = arith.cmpf ugt, %biased, %zero : f16
    %r = arith.select %positive, %biased, %zero : f16"""
WITHOUT_NAN = """%zero = arith.constant 0.0 : f32
    %positive = arith.cmpf ogt, %sum, %zero : f32
    %r = arith.select %positive, %sum, %zero : f32"""
FLOAT_BIAS = """%step = arith.constant 1.0011e-4 : f32
    %whole_bias = arith.sitofp %bias : i32 to f32
    %real_bias = arith.mulf %whole_bias, %step : f32
    %real = arith.addf %sum, %real_bias : f32
    """

SOURCES = {
    "exact": layer("i8", "i32", "i32", "i8", BIASED + requantisation(0.001953125)),
    "fitted": layer("i8", "i32", "i32", "i8", BIASED + requantisation(0.002101)),
    "unsigned": layer(
        "i8", "i32", "i32", "i8", BIASED + requantisation(0.002101, 120.0, 0.0, "fptoui")
    ),
    "half": layer("i8", "i32", "i32", "f16", BIASED + TO_HALF.format(0.002101)),
    "saturating": layer("i8", "i32", "i32", "f16", BIASED + TO_HALF.format(2.0)),
    "float": layer("f16", "f32", "f16", "f16", ROUNDED_FIRST),
    "nan": layer("f16", "f32", "f32", "f32", WITHOUT_NAN),
    "dequantised": layer(
        *("i8", "f32", "i32", "i8", FLOAT_BIAS + requantisation(17.3)),
        dequantised("a", "x", "24x64", 0.0213) + dequantised("b", "y", "64x40", 0.0047),
    ),
}


@pytest.mark.parametrize("scales", ["nearest", "truncate"])
@pytest.mark.parametrize("name", SOURCES)
def test_a_kernel_keeps_its_promise(name, scales):
    said = check(xa.compile(SOURCES[name], scales=scales))
    assert "agrees with the linalg source on plain arrays exactly on" in said
    assert ("within bounds" in said) == (name != "exact")


@pytest.mark.parametrize(
    ("name", "written", "compiled"),
    [
        ("exact", "0.001953125", "0.0019550323486328125"),  # The last of its 10 bits.
        ("exact", "constant 3.0", "constant 4.0"),
        ("exact", "mulf %active", "mulf %real"),
        ("exact", "sitofp %biased", "sitofp %sum"),
        ("fitted", "0.002101", "0.002105"),
        ("fitted", "constant 3.0", "constant 4.0"),
        ("unsigned", "constant 120.0", "constant 119.0"),
        ("half", "0.002101", "0.002104"),
        ("half", "sitofp %biased", "sitofp %sum"),
        ("float", "select %positive, %biased, %zero", "addf %half, %bias"),
        ("float", "addf %half, %bias", "addf %half, %zero0"),
        ("dequantised", "17.3", "17.34"),
        ("dequantised", "maximumf %real,", "maximumf %sum,"),
    ],
)
@pytest.mark.parametrize("scales", ["exact", "nearest"])
def test_a_kernel_of_another_program_fails(name, written, compiled, scales):
    source = SOURCES[name].replace("%zeros =", "%zero0 = arith.constant 0.0 : f16 %zeros =")
    assert written in source
    kernel = xa.compile(source.replace(written, compiled), scales=scales)
    with pytest.raises(xa.CompileError, match=r"of %out differ by up to \d.*, the first at \[\d+,"):
        check(replace(kernel, original=lambda: read_module(source, Report())))


def test_a_cut_scale_is_never_the_larger():
    rounded_up = xa.compile(SOURCES["half"], scales="nearest")
    with pytest.raises(xa.CompileError, match="differ by up to"):
        check(replace(rounded_up, scales=Scales.TRUNCATE))


@pytest.mark.parametrize(
    ("name", "kind"),
    [("fitted", faults.SCALE_FITTED), ("float", faults.MORE_PRECISE), ("nan", faults.KEEPS_NAN)],
)
def test_what_was_not_announced_is_a_mismatch(name, kind):
    kernel, silent = xa.compile(SOURCES[name], scales="nearest"), Report()
    assert [each.problem.kind for each in kernel.report.diagnostics] == [kind]
    with pytest.raises(xa.CompileError, match="the linalg source on plain arrays and the interp"):
        check(replace(kernel, report=silent))


AFTERWARDS = """linalg.generic
    {{iterator_types = ["parallel", "parallel"], indexing_maps = [#all, #all]}}
    ins({0} : {1}<24x40xf16>) outs({2} : {1}<24x40xf16>) {{
    ^bb0(%x: f16, %y: f16):
      %square = arith.mulf %x, %x : f16
      linalg.yield %square : f16
    }}"""
DEAD_SCALES = {
    "in_the_body": ("linalg.yield %r", "%dead = arith.mulf %scaled, %scale : f32"),
    "on_tensors": ("return", "%dead = arith.mulf %out, %out : tensor<24x40xf16>"),
    "in_an_unused_op": (
        "return",
        f"%dead = {AFTERWARDS.format('%out', 'tensor', '%empty')} -> tensor<24x40xf16>",
    ),
    "in_a_buffer_that_is_not_read": (
        "return",
        f"""%from = memref.alloc() : memref<24x40xf16>
        %to = memref.alloc() : memref<24x40xf16>
        {AFTERWARDS.format("%from", "memref", "%to")}
        memref.dealloc %to : memref<24x40xf16>""",
    ),
}


@pytest.mark.parametrize("scales", ["nearest", "truncate"])
@pytest.mark.parametrize("name", DEAD_SCALES)
def test_a_dead_multiply_is_not_taken_for_the_scale(name, scales):
    place, dead = DEAD_SCALES[name]
    source = SOURCES["half"].replace(place, f"{dead}\n{place}")
    plain, with_dead = (check(xa.compile(e, scales=scales)) for e in (SOURCES["half"], source))
    assert with_dead == plain
