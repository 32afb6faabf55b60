"""Microscaled matmuls in linalg, against plain NumPy."""

from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check

SHARED = Path(__file__).parents[3] / "shared" / "programs" / "mx"
TYPES = {
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
}
E4M3, E5M2, E2M1, E8M0 = TYPES


def operand(rng, lines, k, type_, block):
    """Elements and scales with so few bits that every order of summing gives the same."""
    elements = rng.choice([-6, -3, -1.5, -0.5, 0, 0.5, 1, 2, 4], (lines, k))
    scales = 2.0 ** rng.integers(-2, 3, (lines, -(-k // block)))
    real = elements * scales.repeat(block, axis=1)[:, :k]
    return elements.astype(TYPES[type_]), scales.astype(TYPES[E8M0]), real


def tensor(array, is_dynamic=False):
    name = next(name for name, each in TYPES.items() if each == array.dtype)
    return f"tensor<{'?' if is_dynamic else array.shape[0]}x{array.shape[1]}x{name}>"


def program(arrays, m, n, block, b_is_kn, constant_b, dynamic_m):
    types = [tensor(each, dynamic_m and at < 2) for at, each in enumerate(arrays)]
    of_b = (
        ["(k, n)", f"(k floordiv {block}, n)"]
        if b_is_kn
        else ["(n, k)", f"(n, k floordiv {block})"]
    )
    indices = ["(m, k)", f"(m, k floordiv {block})", *of_b, "(m, n)"]
    maps = ", ".join(f"affine_map<(m, n, k) -> {each}>" for each in indices)
    given = 2 if constant_b else 4
    constants = "\n".join(
        f'%x{at} = arith.constant dense<"0x{arrays[at].tobytes().hex()}"> : {types[at]}'
        for at in range(given, 4)
    )
    out = f"tensor<{'?' if dynamic_m else m}x{n}xf32>"
    return f"""
    func.func @mx({", ".join(f"%x{at}: {types[at]}" for at in range(given))}) -> {out} {{
      {constants}
      %zero = arith.constant 0.0 : f32
      %c0 = arith.constant 0 : index
      %m = tensor.dim %x0, %c0 : {types[0]}
      %room = tensor.empty({"%m" * dynamic_m}) : {out}
      %start = linalg.fill ins(%zero : f32) outs(%room : {out}) -> {out}
      %sums = linalg.scaled_contract indexing_maps = [{maps}]
          ins(%x0, %x1, %x2, %x3 : {", ".join(types)}) outs(%start : {out}) -> {out}
      return %sums : {out}
    }}"""


@pytest.mark.parametrize(
    ("a", "b", "k", "block", "options", "launches"),
    [
        (E4M3, E5M2, 128, 32, "", 1),
        (E2M1, E2M1, 192, 32, "dynamic_m", 1),
        (E2M1, E2M1, 128, 32, "b_is_kn", 2),
        (E2M1, E2M1, 70, 32, "b_is_kn constant_b", 3),
        (E5M2, E4M3, 50, 32, "constant_b", 1),
        (E4M3, E4M3, 256, 128, "", 3),
        (E4M3, E4M3, 320, 128, "", 7),
        (E4M3, E2M1, 64, 32, "", 2),
        (E4M3, E2M1, 64, 32, "constant_b", 1),
    ],
)
def test_scaled_contract_runs_as_an_mx_multiply(a, b, k, block, options, launches):
    rng, m, n = np.random.default_rng(k), 21, 38
    (*of_a, left), (*of_b, right) = operand(rng, m, k, a, block), operand(rng, n, k, b, block)
    arrays = [*of_a, *(each.T.copy() if "b_is_kn" in options else each for each in of_b)]
    flags = (each in options for each in ("b_is_kn", "constant_b", "dynamic_m"))
    kernel = xa.compile(program(arrays, m, n, block, *flags))
    assert "ascend.mmad_mx" in kernel.ir
    assert kernel.ir.count("ascend.launch ") == launches
    given = arrays[:2] if "constant_b" in options else arrays
    np.testing.assert_array_equal(kernel(*given), left @ right.T)


def test_blocks_that_the_cube_lacks_are_scaled_by_the_vector_cores():
    rng = np.random.default_rng(0)
    (*of_a, left), (*of_b, right) = (operand(rng, e, 64, E2M1, 16) for e in (5, 18))
    kernel = xa.compile(program([*of_a, *of_b], 5, 18, 16, False, False, False))
    assert "mmad_mx" not in kernel.ir
    np.testing.assert_array_equal(kernel(*of_a, *of_b), left @ right.T)


@pytest.mark.parametrize("name", [E2M1, E8M0])
def test_the_vector_cores_decode_every_code(name):
    count = 16 if name == E2M1 else 256
    codes = np.arange(count, dtype=np.uint8).view(TYPES[name])
    kernel = xa.compile(f"""
    func.func @decoded(%x: tensor<{count}x{name}>) -> tensor<{count}xf32> {{
      %room = tensor.empty() : tensor<{count}xf32>
      %0 = linalg.copy ins(%x : tensor<{count}x{name}>) outs(%room : tensor<{count}xf32>) -> tensor<{count}xf32>
      return %0 : tensor<{count}xf32>
    }}""")  # noqa: E501
    np.testing.assert_equal(kernel(codes).tolist(), codes.astype(np.float32).tolist())


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared programs")
@pytest.mark.parametrize(
    "name", ["mx1_mxfp8_linear", "mx2_mxfp4_blocked", "mx3_mxfp8_kn_bias_tail"]
)
def test_programs_as_iree_prints_them_pass_the_check(name):
    assert "agrees with the linalg source" in check(xa.compile(SHARED / f"{name}.mlir"))
