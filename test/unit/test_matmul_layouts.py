"""`ascend.matmul` with index lists, subviews and run-time sizes, against NumPy."""

import numpy as np
import pytest
from indexed_matmuls import IndexedMatmul, random_indexed_matmul

import xdsl_ascend as xa

SIZES = {"b0": 2, "b1": 3, "b2": 2, "m": 37, "n": 70, "k": 24}
SCORES = IndexedMatmul("b0 m b1 k", "b0 n b1 k", "b0 b1 m n", SIZES, "b0 m n")
GROUPED = SCORES._replace(a="b0 m b1 b2 k", out="b0 b1 b2 m n", mask="b0 m n")
VALUES = IndexedMatmul("b0 b1 m k", "b0 k b1 n", "b0 m b1 n", SIZES, "b0 m k")


def assert_right(kernel, case):
    arguments, expected = case.data()
    kernel(*arguments)
    np.testing.assert_array_equal(arguments[-1], expected)


def kernel_of(arguments, body):
    attributes = "attributes {ascend.core = #ascend.core<aic>}"
    return xa.compile(f"func.func @f({arguments}) {attributes} {{\n{body}\nfunc.return }}")


def small_integers(*shapes):
    rng = np.random.default_rng(0)
    return [rng.integers(-4, 5, each).astype(np.float32) for each in shapes]


@pytest.mark.parametrize("seed", range(16))
def test_a_random_layout_gives_the_einsum(seed):
    case = random_indexed_matmul(seed)
    assert_right(xa.compile(case.ir), case)


@pytest.mark.parametrize(
    "case",
    [
        SCORES,
        GROUPED,
        VALUES,
        VALUES._replace(mask="b0 b1 m 0", margin=1),
        SCORES._replace(dynamic="b0 b1 m n k", has_names=False, has_bias=True),
    ],
)
def test_one_attention_kernel_serves_every_size(case):
    kernel = xa.compile(case.ir)
    dynamic = case.dynamic.split()
    launches = [{}, dict.fromkeys(dynamic, 1), {"b0": 1, "m": 300, "n": 530, "k": 270}]
    for launch in (*launches, *({each: 0} for each in dynamic if each != "k")):
        sizes = SIZES | {index: size for index, size in launch.items() if index in dynamic}
        assert_right(kernel, case._replace(sizes=sizes))


@pytest.mark.parametrize(
    "case",
    [
        IndexedMatmul("m b0 b1 k", "k n", "m b1 b0 n", SIZES, "b0 b1 m n"),
        IndexedMatmul("b0 m k", "b1 n k", "b0 b2 m b1 n", SIZES, "b0 b1", mask="m b1 n"),
    ],
)
def test_run_time_batches_may_lie_between_the_rows(case):
    assert_right(xa.compile(case.ir), case)


@pytest.mark.parametrize(("k", "reason"), [(0, "K >= 1"), (131072, "K <= 131071")])
def test_a_run_time_k_is_neither_empty_nor_long_enough_to_saturate(k, reason):
    kernel = xa.compile(IndexedMatmul("m k", "n k", "m n", {"m": 1, "n": 1}, "k", "i8").ir)

    def sum_of(count):
        lowest, out = np.full((1, count), -128, np.int8), np.zeros((1, 1), np.int32)
        kernel(lowest, lowest.copy(), out)
        return out.item()

    assert sum_of(k - 1 if k else 1) == 128 * 128 * (k - 1 if k else 1)
    with pytest.raises(xa.CompileError, match=reason):
        sum_of(k)


def test_sizes_without_a_common_name_have_to_agree():
    case = IndexedMatmul("m k", "k n", "m n", SIZES, "n k", has_names=False)
    (a, b, out), _ = case.data()
    with pytest.raises(xa.CompileError, match="b and a have one size along k"):
        xa.compile(case.ir)(a, b[1:], out)


def test_a_subview_at_a_run_time_place_has_to_lie_inside():
    view = "memref<?x32xf32, strided<[32, 1], offset: ?>>"
    kernel = kernel_of(
        "%q: memref<5x32xf32>, %cache: memref<?x32xf32>, %start: index, %count: index, "
        "%out: memref<5x?xf32>",
        f"""%keys = memref.subview %cache[%start, 0] [%count, 32] [1, 1]
            : memref<?x32xf32> to {view}
        ascend.matmul %q, %keys into %out, b_layout = nk""",
    )
    q, cache, out = small_integers((5, 32), (50, 32), (5, 20))
    kernel(q, cache, 30, 20, out)
    np.testing.assert_array_equal(out, q @ cache[30:].T)
    for start in (31, -1):
        with pytest.raises(xa.CompileError, match="the subview of cache lies inside axis 0"):
            kernel(q, cache, start, 20, out)


def test_flattened_rows_may_be_a_product_of_run_time_sizes():
    kernel = kernel_of(
        '%a: memref<?x?x?xf32> {ascend.dims = ["batch", "m", "k"]}, '
        '%b: memref<?x16xf32> {ascend.dims = ["k"]}, '
        '%out: memref<?x?x16xf32> {ascend.dims = ["batch", "m"]}',
        "ascend.matmul %a, %b into %out, a_flatten = 2, out_flatten = 2",
    )
    a, b, out = small_integers((3, 50, 40), (40, 16), (3, 50, 16))
    kernel(a, b, out)
    np.testing.assert_array_equal(out, a @ b)


def test_a_transposed_vector_epilogue_keeps_its_indices_and_its_bias():
    kernel = kernel_of(
        "%a: memref<?x32xf32>, %b: memref<32x48xf32>, %bias: memref<48xf16>, "
        "%out: memref<48x?xf32>",
        """ascend.matmul %a, %b into %out, bias = %bias, out_layout = nm epilogue(%sum: f32) {
          %row = ascend.index m
          %factor = arith.sitofp %row : i32 to f32
          %scaled = arith.mulf %sum, %factor : f32
          ascend.yield %scaled : f32
        }""",
    )
    a, b, bias, out = small_integers((300, 32), (32, 48), 48, (48, 300))
    kernel(a, b, bias.astype(np.float16), out)
    np.testing.assert_array_equal(out, (a @ b + bias).T * np.arange(300))
