"""A kernel gives its source's bits or an error: sums at the edge of int32, and f32 results."""

import numpy as np
import pytest

import xdsl_ascend as xa

LIMIT = 2**31 - 1


def kinds(kernel):
    return [each.problem.kind.name for each in kernel.report.diagnostics]


@pytest.mark.parametrize("k_l0", [32, 128, 256])
def test_a_bias_that_saturates_on_the_way_is_an_error_in_every_schedule(k_l0):
    a, b = np.full((1, 256), 127, np.int8), np.full((256, 2), 127, np.int8)
    b[128:] = -127
    kernel = xa.matmul(1, 256, 2, bias=True, schedule=xa.Schedule(k_l0=k_l0))
    largest = LIMIT - 128 * 127**2
    assert kernel(a, b, np.int32([0, largest])).tolist() == [[0, largest]]
    with pytest.raises(xa.CompileError, match=r"reaches 2147483648 at row 0, column 1.*saturated"):
        kernel(a, b, np.int32([0, largest + 1]))


def layer(k, bias, weights=None):
    b = f"%b = arith.constant dense<{weights}> : !b" if weights else ""
    return f"""!a = tensor<1x{k}xi8>
    !b = tensor<{k}x2xi8>
    !sum = tensor<1x2xi32>
    func.func @f(%a: !a{"" if weights else ", %b: !b"}) -> !sum {{
      {b}
      %bias = arith.constant dense<[[0, {bias}]]> : !sum
      %p = linalg.matmul ins(%a, %b : !a, !b) outs(%bias : !sum) -> !sum
      return %p : !sum
    }}"""


@pytest.mark.parametrize(
    ("k", "bias", "weights", "step"),
    [
        (32, LIMIT - 32 * 128**2, None, 1),
        (32, -LIMIT - 1 + 32 * 128 * 127, None, -1),
        (2, LIMIT - 3 * 127 - 5 * 128, [[127, 3], [127, -5]], 1),
        (2, -LIMIT - 1 + 3 * 128 + 5 * 127, [[127, 3], [127, -5]], -1),
    ],
)
def test_a_constant_bias_gets_a_warning_just_where_it_can_saturate(k, bias, weights, step):
    assert kinds(xa.compile(layer(k, bias, weights), scales="nearest")) == []
    assert kinds(xa.compile(layer(k, bias + step, weights), scales="nearest")) == ["may-saturate"]


@pytest.mark.parametrize(("k", "expected"), [(2**17 - 32, []), (2**17, ["may-saturate"])])
def test_a_long_sum_gets_a_warning(k, expected):
    assert kinds(xa.compile(layer(k, 0))) == kinds(xa.matmul(1, k, 2)) == expected


def test_a_long_sum_that_saturates_is_an_error():
    a, b = np.full((1, 2**17), -128, np.int8), np.full((2**17, 2), -128, np.int8)
    kernel = xa.matmul(1, 2**17, 2)
    with pytest.raises(xa.CompileError, match="saturated"):
        kernel(a, b)
    a[0, 0] = -127
    assert (kernel(a, b) == 2**31 - 128).all()


A, B = np.ones((1, 30), np.float16), np.full((30, 2), 10, np.float16)


def by_matmul(scale, **options):
    return xa.matmul(1, 30, 2, a="f16", out="f32", scale=scale, **options)(A, B)


def by_tiles(scale, **options):
    @xa.kernel
    def scaled(a: xa.f16[1, 30], b: xa.f16[30, 2], out: xa.f32[1, 2]):
        acc = xa.alloc((1, 2), xa.f32)
        xa.mmad(acc, xa.load(a[:, :], "l0a"), xa.load(b[:, :], "l0b"), first=True)
        xa.store(out[:, :], acc, scale=scale)

    out = np.zeros((1, 2), np.float32)
    xa.compile(scaled, **options)(A, B, out)
    return out


@pytest.mark.parametrize("run", [by_matmul, by_tiles])
def test_under_nearest_an_f32_result_refuses_a_constant_scale_that_does_not_fit(run):
    assert (run(0.125, scales="nearest") == 37.5).all()
    assert (run(0.1) == 300 * np.float32(0.1)).all()
    assert (run(0.1, scales="truncate") == np.float32(300 * 0.0999755859375)).all()
    with pytest.raises(xa.CompileError, match="which an f32 result would show"):
        run(0.1, scales="nearest")


@pytest.mark.parametrize(
    ("kind", "fits", "does_not"),
    [("scalar", 0.125, 0.1), ("column", np.float32([0.125] * 2), np.float32([0.125, 0.1]))],
)
def test_under_nearest_an_f32_result_refuses_a_run_time_scale_that_does_not_fit(
    kind, fits, does_not
):
    kernel = xa.matmul(1, 30, 2, a="f16", out="f32", scale=kind, scales="nearest")
    assert (kernel(A, B, fits) == 37.5).all()
    with pytest.raises(xa.CompileError, match="not exact in 10 mantissa bits"):
        kernel(A, B, does_not)
    assert (
        xa.matmul(1, 30, 2, a="f16", out="f16", scale=kind, scales="nearest")(A, B, does_not)[0, 1]
        == 30
    )


def rounded_by(add, rounding, clamp="math.clampf %n to [%low, %high] : f32"):
    return f"""!out = tensor<1x2xi8>
    !sum = tensor<1x2xi32>
    func.func @f(%a: tensor<1x32xi8>, %b: tensor<32x2xi8>) -> !out {{
      %zero = arith.constant dense<0> : !sum
      %half = arith.constant 0.5 : f32
      %low = arith.constant -128.0 : f32
      %high = arith.constant 127.0 : f32
      %p = linalg.matmul ins(%a, %b : tensor<1x32xi8>, tensor<32x2xi8>) outs(%zero : !sum) -> !sum
      %empty = tensor.empty() : !out
      %out = linalg.map ins(%p : !sum) outs(%empty : !out) (%sum: i32) {{
        %f = arith.sitofp %sum : i32 to f32
        %x = arith.mulf %f, %half : f32
        %y = {add} : f32
        %n = {rounding} : f32
        %c = {clamp}
        %r = arith.fptosi %c : f32 to i8
        linalg.yield %r : i8
      }}
      return %out : !out
    }}"""


@pytest.mark.parametrize(
    ("add", "rounding", "expected"),
    [
        ("arith.addf %x, %half", "math.floor %y", [3, -2]),
        ("arith.addf %x, %half", "math.trunc %y", [3, -2]),
        ("arith.subf %x, %half", "math.ceil %y", [2, -3]),
        ("arith.addf %x, %half", "math.round %x", [3, -3]),
        ("arith.addf %x, %half", "math.roundeven %x", [2, -2]),
    ],
)
def test_each_rounding_keeps_its_own_ties(add, rounding, expected):
    kernel = xa.compile(rounded_by(add, rounding))
    assert kernel(np.eye(1, 32, dtype=np.int8) * 5, np.int8([[1, -1]] * 32)).tolist() == [expected]


@pytest.mark.parametrize(
    "clamp",
    [
        "math.clampf %n to [%low, %high] : f32",
        '"math.clampf"(%n, %low, %high) : (f32, f32, f32) -> f32',
    ],
)
def test_roundeven_and_either_form_of_clampf_compile(clamp):
    kernel = xa.compile(rounded_by("arith.addf %x, %half", "math.roundeven %x", clamp))
    a = np.eye(1, 32, dtype=np.int8) * 5
    assert kernel(a, np.int8([[1, -127]] * 32)).tolist() == [[2, -128]]
