"""ascend-check draws scales that show a wrong use of them: all 24 bits of an f32, and varied MX."""

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.dialect.target.quant import Scales
from xdsl_ascend.interpreter.reference import cube
from xdsl_ascend.tools.crosscheck import check, sample_arguments


def scaled_matmul(scale_type, pick):
    @xa.kernel
    def scaled(x: xa.i8[16, 32], w: xa.i8[32, 32], scale: scale_type, out: xa.f16[16, 32]):
        acc = xa.alloc((16, 32), xa.i32)
        xa.mmad(acc, xa.load(x, "l0a"), xa.load(w, "l0b"), first=True)
        xa.store(out, acc, scale=pick(scale))

    return scaled


@pytest.mark.parametrize(
    ("scale_type", "pick"),
    [(xa.f32, lambda s: s), (xa.f32[32], lambda s: s), (xa.f32[2], lambda s: s[1])],
    ids=["scalar", "per column", "loaded"],
)
def test_a_scale_cut_to_ten_bits_on_one_side_is_a_mismatch(scale_type, pick, monkeypatch):
    kernel = xa.compile(scaled_matmul(scale_type, pick))
    assert "exactly on" in check(kernel)

    def truncated(scale, _policy):
        return Scales.TRUNCATE.fitted_bits(np.array(scale, np.float32).view(np.uint32)).view("f4")

    monkeypatch.setattr(cube, "_as_used", truncated)
    with pytest.raises(xa.CompileError, match=r"\[mismatch\]"):
        check(kernel)


@xa.kernel
def mxfp4(
    x: xa.e2m1[20, 96],
    xs: xa.e8m0[20, 4],
    w: xa.e1m2[96, 24],
    ws: xa.e8m0[2, 24, 2],
    out: xa.f16[20, 24],
):
    acc = xa.alloc((20, 24), xa.f32)
    a, b = xa.load(x, "l0a", scales=xs), xa.load(w, "l0b", scales=ws.pair_major)
    xa.mmad(acc, a, b, first=True)
    xa.store(out, acc)


def test_mx_data_has_every_fp4_code_and_scales_that_differ():
    x, xs, w, ws, _ = (each.view(np.uint8) for each in sample_arguments(xa.compile(mxfp4)))
    assert set(x.flat) == set(w.flat) == set(range(16))
    assert min(len(set(each.flat)) for each in (xs, ws)) >= 3


def test_mx_scales_in_the_wrong_order_are_a_mismatch(monkeypatch):
    kernel = xa.compile(mxfp4, werror=True)
    assert "0% saturated" in check(kernel)
    monkeypatch.setattr(
        "xdsl_ascend.interpreter.reference.eager.operations.microscaled",
        lambda values, scales, k_axis: cube.microscaled(values, scales[:, ::-1], k_axis=k_axis),
    )
    with pytest.raises(xa.CompileError, match=r"\[mismatch\]"):
        check(kernel)


def test_a_bias_on_the_vector_cores_does_not_drown_the_sums():
    kernel = xa.matmul(32, 256, 64, out="f16", scale="column", bias=True)
    a, b, bias, _ = sample_arguments(kernel)
    assert "__mix__" in kernel.source
    assert 0 < bias.std() < (a.astype(np.int32) @ b).std()
