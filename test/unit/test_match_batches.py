"""Batches that share their weights run as one product, and no others do."""

import numpy as np
import pytest
from matching import matched
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.tools.crosscheck import check


def contraction(formula, **sizes):
    """Adds `einsum(formula, x, w)` to `out`."""
    arrays = formula.replace("->", ",").split(",")
    x, w, out = (
        f"memref<{''.join(f'{sizes[axis]}x' for axis in axes)}{element}>"
        for axes, element in zip(arrays, ("i8", "i8", "i32"), strict=True)
    )
    maps = (f"affine_map<({', '.join(sizes)}) -> ({', '.join(axes)})>" for axes in arrays)
    return f"""func.func @layer(%x: {x}, %w: {w}, %out: {out}) {{
      linalg.contract indexing_maps = [{", ".join(maps)}] ins(%x, %w : {x}, {w}) outs(%out : {out})
      return
    }}"""


@pytest.mark.parametrize(("batch", "rows"), [(64, 1), (16, 130), ("?", 1), (1, "?")])
def test_shared_weights_get_the_schedule_of_the_flat_product(batch, rows):
    flat = "?" if "?" in (batch, rows) else batch * rows
    batched = xa.compile(contraction("bmk,nk->bmn", b=batch, m=rows, n=6144, k=4096))
    assert batched.schedule == xa.compile(contraction("mk,nk->mn", m=flat, n=6144, k=4096)).schedule
    assert not batched.report.diagnostics


@pytest.mark.parametrize(
    ("formula", "flatten"),
    [
        ("abmk,nk->abmn", 3),
        ("abmk,kn->abmn", 3),
        ("abmk,bnk->abmn", None),
        ("bmk,nk->abmn", None),
        ("abkm,nk->abmn", None),
        ("abmk,nk->abnm", None),
    ],
)
def test_only_rows_that_follow_one_another_are_joined(formula, flatten):
    sizes = {"a": 2, "b": 3, "m": 7, "n": 24, "k": 40}
    source, rng = contraction(formula, **sizes), np.random.default_rng(0)
    matmul = matched(read_module(source, Report()))
    assert matmul.flatten("a") == matmul.flatten("out") == flatten
    inputs, result = formula.split("->")
    x, w = (
        rng.integers(-128, 128, [sizes[e] for e in axes], np.int8) for axes in inputs.split(",")
    )
    out = np.ones([sizes[axis] for axis in result], np.int32)
    kept = "".join(axis for axis in result if axis in inputs)
    expected = out + np.einsum(f"{inputs}->{kept}", x, w, dtype=np.int32)
    xa.compile(source)(x, w, out)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("batch", "rows"), [(3, 50), ("?", 5), (2, "?"), ("?", "?")])
def test_joined_batches_pass_every_leg(batch, rows):
    kernel = xa.compile(contraction("bmk,nk->bmn", b=batch, m=rows, n=24, k=40))
    assert not kernel.report.diagnostics
    assert "agrees with the linalg source" in check(kernel)
