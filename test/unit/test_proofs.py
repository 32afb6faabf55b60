"""Kernels that are too large to enumerate, or depend on inputs."""

import random

import pytest
from tile_programs import PROGRAMS

import xdsl_ascend as xa
from xdsl_ascend.passes.verify.proof.attempts import prove


def assert_proved_without_a_witness(kernel):
    attempts = prove(kernel.function)
    assert [
        (e.stop, [obligation.problem.message for obligation in e.prover.obligations])
        for e in attempts
    ] == []


W8A8 = {"out": "f16", "scale": "column", "bias": True, "b_layout": "nk"}
F16 = {"a": "f16", "out": "f16"}


@pytest.mark.parametrize(
    ("sizes", "options"),
    [
        ((2048, 4096, 28672), W8A8),
        ((2048, 7168, 2112), W8A8),
        ((None, 5120, 10240), W8A8),
        ((1, 4096, 128256), {"a": "bf16", "out": "bf16", "b_layout": "nk"}),
        ((512, 768, 30522), F16 | {"bias": True}),
        ((197, 197, 64), F16 | {"batch": 12}),
        ((None, 197, 700), F16 | {"batch": 12}),
        ((None, 2105, 734), {"a": "f32", "a_layout": "km", "bias": True}),
        ((8192, 8192, 8192), F16),
        ((33340, 997, 36942), F16 | {"schedule": xa.Schedule(order="bands", band=7)}),
        ((4146, 1436, 571), F16 | {"schedule": xa.Schedule(tile=(128, 192), tail_split=(2, 3))}),
        ((25102, 464, 19486), F16 | {"schedule": xa.Schedule(order="blocks", block=(1000, 768))}),
    ],
    ids=str,
)
def test_large_product_is_proved(sizes, options):
    assert_proved_without_a_witness(xa.matmul(*sizes, **options))


def test_bands_of_one_narrow_column_are_proved():
    schedule = xa.Schedule(tile=(32, 64), order="bands", band=3, resident="b", cores=3)
    assert_proved_without_a_witness(xa.matmul(200, 33, 15, schedule=schedule))


@pytest.mark.parametrize("rows", [40001, None])
@pytest.mark.parametrize("make", PROGRAMS)
def test_large_tile_program_is_proved(make, rows):
    assert_proved_without_a_witness(xa.compile(make(random.Random(36), rows).kernel))


@pytest.mark.parametrize("order", ["rows", "bands"])
def test_tiles_that_overlap_in_a_large_product_are_not_proved(order):
    schedule = xa.Schedule(tile=(256, 256), order=order)
    text = xa.matmul(8192, 512, 8192, **F16, schedule=schedule).ir
    assert text.count("dst_stride = 8192") == 1
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        xa.compile(text.replace("dst_stride = 8192", "dst_stride = 8176"))


def product_of_any_size(*, least_k=1, overlap=0, turned=False):
    """The grid divides a tile's number by the tiles in a row, which only the launch knows."""
    a_shape, b_shape = (("k", "m"), ("n", "k")) if turned else (("m", "k"), ("k", "n"))
    out_shape = "m", "n"

    @xa.kernel
    def product(a: xa.i8[a_shape], b: xa.i8[b_shape], out: xa.i32[out_shape]):
        depth = b.shape[int(turned)]
        with xa.when(depth >= least_k):
            for i, j in xa.grid(out.shape, [32, 64], blocks=2):
                rows, columns = slice(i, i + 32), slice(j, j + 64 + overlap)
                acc = xa.alloc((32, 64 + overlap), xa.i32)
                for k in xa.range(0, depth, 64):
                    ks = slice(k, k + 64)
                    left = xa.load(a[ks, rows], "l1").T if turned else a[rows, ks]
                    right = xa.load(b[columns, ks], "l1").T if turned else b[ks, columns]
                    xa.mmad(acc, xa.load(left, "l0a"), xa.load(right, "l0b"), first=k == 0)
                xa.store(out[rows, columns], acc)

    return xa.compile(product)


@pytest.mark.parametrize("turned", [False, True])
def test_product_with_three_run_time_sizes_is_proved(turned):
    assert_proved_without_a_witness(product_of_any_size(turned=turned))


def test_a_sum_over_no_k_is_an_error():
    """Nothing writes the accumulator that it stores."""
    with pytest.raises(xa.CompileError, match=r"(?s)nothing wrote, when .*k = 0.*runs zero times"):
        product_of_any_size(least_k=0)


def test_tiles_that_overlap_in_a_grid_of_run_time_size_are_a_race():
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        product_of_any_size(overlap=1)


def test_a_row_past_an_array_of_run_time_pitch_is_an_error():
    text = xa.matmul(None, 2105, 734, a="f32", a_layout="km").ir
    assert "memref<2105x?xf32>" in text
    with pytest.raises(xa.CompileError, match=r"\[out-of-bounds\]"):
        xa.compile(text.replace("memref<2105x?xf32>", "memref<2104x?xf32>"))
