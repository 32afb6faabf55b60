"""Sizes that a source needs to be equal are tied, and no argument is narrowed in silence."""

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check

TYPES = """!w = tensor<32x16xi8>
!rows = tensor<?x32xi8>
!sums = tensor<?x16xi32>
"""
W = np.random.default_rng(0).integers(-128, 128, (32, 16), np.int8)


def int8(*shape):
    return np.random.default_rng(1).integers(-128, 128, shape, np.int8)


def kinds(kernel):
    return [each.problem.kind.name for each in kernel.report.diagnostics]


def on_tensors(x, before, after, result, more=""):
    """`before` makes %a from %x, and `after` makes %r from the product %p."""
    return f"""{TYPES}func.func @f(%x: {x}, %w: !w{more}) -> {result} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0 : i32
      %b = tensor.dim %x, %c0 : {x}
      %s = tensor.dim %x, %c1 : {x}
      {before}
      %m = tensor.dim %a, %c0 : !rows
      %e = tensor.empty(%m) : !sums
      %f = linalg.fill ins(%zero : i32) outs(%e : !sums) -> !sums
      %p = linalg.matmul ins(%a, %w : !rows, !w) outs(%f : !sums) -> !sums
      {after}
      return %r : {result}
    }}"""


def on_memrefs(x, out):
    """Adds the product to %out. The leading axes of both arrays are merged first."""

    def merged(name, axes, last):
        count = axes.count("x")
        types = f"memref<{axes}{last}> into memref<?x{last}>"
        if count == 1:
            return f"memref.cast {name} : {types.replace('into', 'to')}"
        return f"memref.collapse_shape {name} [{[*range(count)]}, [{count}]] : {types}"

    arguments = f"%x: memref<{x}32xi8>, %w: memref<32x16xi8>, %out: memref<{out}16xi32>"
    return f"""func.func @f({arguments}) {{
      %a = {merged("%x", x, "32xi8")}
      %c = {merged("%out", out, "16xi32")}
      linalg.matmul ins(%a, %w : memref<?x32xi8>, memref<32x16xi8>) outs(%c : memref<?x16xi32>)
      return
    }}"""


def collapse(x):
    return f"%a = tensor.collapse_shape %x [[0, 1], [2]] : {x} into !rows"


@pytest.mark.parametrize(
    ("axes", "shape", "other"),
    [("?x4x", (3, 4), (2, 4)), ("2x?x", (2, 5), (2, 6)), ("?x?x", (3, 5), (3, 4))],
)
def test_sizes_that_are_equal_once_merged_are_tied(axes, shape, other):
    kernel, x = xa.compile(on_memrefs(axes, axes)), int8(*shape, 32)
    assert len(kernel.function.dynamic_sizes) == axes.count("?")
    assert ("narrowed-argument" in kinds(kernel)) == (axes == "?x?x")
    out = np.zeros((*shape, 16), np.int32)
    kernel(x, W, out)
    np.testing.assert_array_equal(out, x.astype(np.int32) @ W)
    with pytest.raises(xa.CompileError, match="%out has shape"):
        kernel(x, W, np.zeros((*other, 16), np.int32))


@pytest.mark.parametrize(
    ("axes", "shapes", "wrong", "message"),
    [
        (("?x4x", "?x"), ((3, 4), (12,)), (11,), "axis 0 of %out must be 4 times axis 0 of %x"),
        (("?x", "?x2x"), ((6,), (3, 2)), (4, 2), "axis 0 of %x must be 2 times axis 0 of %out"),
        (("?x?x", "?x"), ((3, 5), (15,)), (16,), "must be axis 0 of %x times axis 1 of %x"),
    ],
)
def test_a_size_that_is_a_multiple_of_others_is_checked_at_launch(axes, shapes, wrong, message):
    kernel = xa.compile(on_memrefs(*axes))
    x, out = int8(*shapes[0], 32), np.zeros((*shapes[1], 16), np.int32)
    kernel(x, W, out)
    np.testing.assert_array_equal(out, (x.astype(np.int32) @ W).reshape(out.shape))
    with pytest.raises(xa.CompileError, match=message):
        kernel(x, W, np.zeros((*wrong, 16), np.int32))


def test_rows_that_are_split_into_groups_must_fill_them():
    groups = "tensor<?x4x32xi8>"
    before = f"""%g = tensor.expand_shape %x [[0, 1], [2]] : !rows into {groups}
      %a = tensor.collapse_shape %g [[0, 1], [2]] : {groups} into !rows"""
    kernel = xa.compile(
        on_tensors("!rows", before, "%r = tensor.cast %p : !sums to !sums", "!sums")
    )
    np.testing.assert_array_equal(kernel(int8(8, 32), W), int8(8, 32).astype(np.int32) @ W)
    with pytest.raises(xa.CompileError, match="axis 0 of %x must be a multiple of 4"):
        kernel(int8(5, 32), W)


X, RESULT = "tensor<?x?x32xi8>", "tensor<?x?x16xi32>"
EXPAND = (
    f"%r = tensor.expand_shape %p [[0, 1], [2]] output_shape [%b, %s, 16] : !sums into {RESULT}"
)
RESHAPE = f"""%n = arith.constant 16 : index
  %shape = tensor.from_elements %b, %s, %n : tensor<3xindex>
  %r = tensor.reshape %p(%shape) : (!sums, tensor<3xindex>) -> {RESULT}"""


@pytest.mark.parametrize("after", [EXPAND, RESHAPE], ids=["expand_shape", "reshape"])
def test_two_merged_sizes_can_be_split_again(after):
    kernel, x = xa.compile(on_tensors(X, collapse(X), after, RESULT)), int8(3, 5, 32)
    assert "narrowed-argument" not in kinds(kernel)
    np.testing.assert_array_equal(kernel(x, W), x.astype(np.int32) @ W)
    assert "agrees with the linalg source" in check(kernel)


def test_sizes_that_are_split_in_the_other_order_are_not_taken_for_the_same():
    """The rows of a transposed argument are not in the order of its memory."""
    before = f"""%turned = tensor.empty(%s, %b) : {X}
      %t = linalg.transpose ins(%x : {X}) outs(%turned : {X}) permutation = [1, 0, 2]
      %a = tensor.collapse_shape %t [[0, 1], [2]] : {X} into !rows"""
    kernel, x = xa.compile(on_tensors(X, before, EXPAND, RESULT)), int8(3, 5, 32)
    expected = x.transpose(1, 0, 2).astype(np.int32) @ W
    np.testing.assert_array_equal(kernel(x, W), expected.reshape(3, 5, 16))


def test_an_output_shape_ties_the_argument_that_it_is_taken_from():
    x, result = "tensor<?x4x32xi8>", "tensor<?x4x16xi32>"
    after = f"""%d = tensor.dim %like, %c0 : tensor<?xi8>
      %r = tensor.expand_shape %p [[0, 1], [2]] output_shape [%d, 4, 16] : !sums into {result}"""
    kernel = xa.compile(on_tensors(x, collapse(x), after, result, ", %like: tensor<?xi8>"))
    assert kernel(int8(3, 4, 32), W, int8(3)).shape == (3, 4, 16)
    with pytest.raises(xa.CompileError, match="%like has shape"):
        kernel(int8(3, 4, 32), W, int8(2))


def test_a_result_whose_size_no_argument_has_gets_a_formula():
    source = on_tensors(X, collapse(X), "%r = tensor.cast %p : !sums to !sums", "!sums")
    x = int8(3, 5, 32)
    np.testing.assert_array_equal(xa.compile(source)(x, W), x.reshape(15, 32).astype(np.int32) @ W)


def test_a_cast_of_a_merged_size_narrows_the_argument_with_a_warning():
    x, result = "tensor<?x4x32xi8>", "tensor<12x16xi32>"
    kernel = xa.compile(
        on_tensors(x, collapse(x), f"%r = tensor.cast %p : !sums to {result}", result)
    )
    assert "argument 0 is '?', but tensor.cast needs it to be 3" in str(kernel.report)
    assert kernel(int8(3, 4, 32), W).shape == (12, 16)
    with pytest.raises(xa.CompileError, match=r"%x has shape \(3, 4, 32\)"):
        kernel(int8(4, 4, 32), W)


@pytest.mark.parametrize(("x", "narrowed"), [("tensor<?x?xi8>", True), ("!rows", False)])
def test_a_depth_that_only_the_weights_fix_gets_a_warning(x, narrowed):
    before, after = f"%a = tensor.cast %x : {x} to !rows", "%r = tensor.cast %p : !sums to !sums"
    assert kinds(xa.compile(on_tensors(x, before, after, "!sums"))) == narrowed * [
        "narrowed-argument"
    ]


def test_an_elementwise_op_on_tensors_ties_its_operands():
    after = """%like = tensor.dim %y, %c0 : !rows
      %zeros = tensor.empty(%like) : !sums
      %bias = linalg.fill ins(%zero : i32) outs(%zeros : !sums) -> !sums
      %r = arith.addi %p, %bias : !sums"""
    before = "%a = tensor.cast %x : !rows to !rows"
    kernel = xa.compile(on_tensors("!rows", before, after, "!sums", ", %y: !rows"))
    assert kernel(int8(3, 32), W, int8(3, 32)).shape == (3, 16)
    with pytest.raises(xa.CompileError, match="%y has shape"):
        kernel(int8(3, 32), W, int8(4, 32))


def with_layouts(argument="", cast="", result=""):
    a, view, out = (f"memref<16x16xf32{each}>" for each in (argument, cast, result))
    return f"""func.func @f(%x: {a}, %w: memref<16x16xf32>) -> {out} {{
      %a = memref.cast %x : {a} to {view}
      %zero = arith.constant 0.0 : f32
      %c = memref.alloc() : {out}
      linalg.fill ins(%zero : f32) outs(%c : {out})
      linalg.matmul ins(%a, %w : {view}, memref<16x16xf32>) outs(%c : {out})
      return %c : {out}
    }}"""


OPEN, DENSE, PADDED = ", strided<[?, ?]>", ", strided<[16, 1]>", ", strided<[24, 1]>"


@pytest.mark.parametrize(
    ("argument", "warns"), [(OPEN, True), (", strided<[16, 1], offset: ?>", True), (DENSE, False)]
)
def test_a_layout_that_is_left_to_run_time_gets_a_warning(argument, warns):
    kernel = xa.compile(with_layouts(argument, DENSE, DENSE))
    assert kinds(kernel) == ["narrowed-argument"] * warns
    x, w = int8(16, 32).astype(np.float32)[:, ::2], np.eye(16, dtype=np.float32)
    np.testing.assert_array_equal(kernel(x, w), x)


@pytest.mark.parametrize(
    ("layouts", "message"),
    [
        ((OPEN, PADDED), r":2:\d+: error: memref.cast needs the stride 24"),
        ((OPEN, ", strided<[1, 16]>"), r":2:\d+: error: memref.cast needs the stride 1,"),
        (("", "", PADDED), "result 0 is a memref"),
    ],
)
def test_a_layout_that_is_not_dense_is_refused(layouts, message):
    with pytest.raises(xa.CompileError, match=message):
        xa.compile(with_layouts(*layouts))
