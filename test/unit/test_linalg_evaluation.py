"""The evaluation of linalg sources, against NumPy written out for each program."""

import itertools
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from reading import read_module
from xdsl.dialects import func
from xdsl.dialects.builtin import bf16, f8E4M3FN, f8E5M2, f16

from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.interpreter.reference.linalg import Enclosure, promised
from xdsl_ascend.interpreter.reference.linalg.formats import format_of
from xdsl_ascend.interpreter.reference.linalg.scalars import Relaxations, Scalars
from xdsl_ascend.tools.api.storage import module_text

PROGRAMS = Path(__file__).parents[3] / "shared" / "programs"
NAMES = {"int8": "i8", "int32": "i32", "float16": "f16", "bfloat16": "bf16", "float32": "f32"}


@pytest.fixture
def random():
    return np.random.default_rng(6)


def function_of(source):
    return next(op for op in read_module(source, Report()).walk() if isinstance(op, func.FuncOp))


def bounds_of(source, *arguments):
    return list(promised(function_of(source), arguments).values())


def exactly(source, *arguments):
    results = bounds_of(source, *arguments)
    assert not any(each.is_inexact().any() for each in results)
    return [each.low for each in results]


def type_of(array):
    name = NAMES[array.dtype.name]
    return f"tensor<{'x'.join([*map(str, array.shape), name])}>" if array.ndim else name


def one_op(head, *arrays, tail=None):
    """A function of the arrays, of which the last is the output."""
    *ins, out = map(type_of, arrays)
    names = [f"%a{each}" for each in range(len(ins))]
    return f"""func.func @f({", ".join(map("{}: {}".format, names, ins))}, %out: {out}) -> {out} {{
      %r = linalg.{head} ins({", ".join(names)} : {", ".join(ins)}) outs(%out : {out})
        {tail or f"-> {out}"}
      return %r : {out}
    }}"""


def int8(random, *shape):
    return random.integers(-128, 128, shape, dtype=np.int8)


@pytest.mark.parametrize(
    ("head", "subscripts"),
    [
        ("matmul", "mk,kn->mn"),
        ("matmul_transpose_a", "km,kn->mn"),
        ("matmul_transpose_b", "mk,nk->mn"),
        ("batch_matmul", "bmk,bkn->bmn"),
        ("batch_matmul_transpose_a", "bkm,bkn->bmn"),
        ("batch_matmul_transpose_b", "bmk,bnk->bmn"),
        ("batch_reduce_matmul", "bmk,bkn->mn"),
        ("matvec", "mk,k->m"),
        ("vecmat", "k,kn->n"),
        ("batch_matvec", "bmk,bk->bm"),
        ("batch_vecmat", "bk,bkn->bn"),
        ("mmt4d", "mkxz,nkyz->mnxy"),
        (
            "contract indexing_maps = [affine_map<(k, n, b, m) -> (k, b, m)>,"
            " affine_map<(k, n, b, m) -> (n, k)>, affine_map<(k, n, b, m) -> (n, b, m)>]",
            "kbm,nk->nbm",
        ),
    ],
)
@pytest.mark.parametrize("unsigned", [False, True])
def test_products_are_their_einsum(random, head, subscripts, unsigned):
    sizes = dict(zip("bmnkxyz", (2, 3, 5, 7, 4, 6, 8), strict=True))
    a, b, c = (int8(random, *map(sizes.get, x)) for x in subscripts.replace("->", ",").split(","))
    start, cast = c.astype(np.int32), " {cast = #linalg.type_fn<cast_unsigned>}" * unsigned
    (got,) = exactly(one_op(head + cast, a, b, start), a, b, start)
    wide = (each.view(np.uint8 if unsigned else np.int8).astype(int) for each in (a, b))
    assert np.array_equal(got, start + np.einsum(subscripts, *wide))


def test_zero_points_and_wrapping(random):
    a, b, start = int8(random, 2, 3, 9), int8(random, 2, 9, 4), np.zeros((2, 3, 4), np.int32)
    arguments = a, b, np.int32(-(2**30)), np.int32(12345), start
    (got,) = exactly(one_op("quantized_batch_matmul", *arguments), *arguments)
    assert np.array_equal(got, ((a.astype(int) + 2**30) @ (b.astype(int) - 12345)).astype(np.int32))


@pytest.mark.parametrize(
    ("head", "tail", "expected"),
    [
        ("transpose", "permutation = [1, 2, 0]", lambda x: x.transpose(1, 2, 0)),
        ("broadcast", "dimensions = [1]", lambda x: np.stack([x] * 5, 1)),
        ("reduce { arith.maximumf }", "dimensions = [0, 2]", lambda x: x.max((0, 2))),
        ("map { math.roundeven }", " ", np.rint),
        ("round", None, lambda x: np.copysign(np.floor(abs(x) + 0.5), x)),
        ("elementwise <square>", None, np.square),
        ("reciprocal", None, lambda x: 1 / x),
        ("copy", None, lambda x: x.astype(np.int8)),
    ],
)
def test_ops_of_one_input(random, head, tail, expected):
    x = np.float32(random.integers(1, 40, (2, 3, 4)) / 2 - 5.25).clip(-4.5, 8.5)
    out = np.full_like(expected(x), -100)
    assert np.array_equal(*exactly(one_op(head, x, out, tail=tail), x, out), expected(x))


def test_a_product_that_wraps_before_the_sum(random):
    a, b, start = int8(random, 3, 20), int8(random, 20), np.zeros(3, np.int32)
    head = """generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
      affine_map<(m, k) -> (m, 19 - k)>, affine_map<(m, k) -> (k)>, affine_map<(m, k) -> (m)>]}"""
    tail = """{ ^bb0(%x: i8, %y: i8, %sum: i32):
      %p = arith.muli %x, %y : i8
      %wide = arith.extsi %p : i8 to i32
      %next = arith.addi %wide, %sum : i32
      linalg.yield %next : i32 } -> tensor<3xi32>"""
    (got,) = exactly(one_op(head, a, b, start, tail=tail), a, b, start)
    assert np.array_equal(got, (a[:, ::-1] * b).sum(1))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_float_sum_holds_every_order_and_little_more(random, dtype):
    a, b = random.normal(size=(6, 40)).astype(dtype), random.normal(size=(40, 5)).astype(dtype)
    start = random.normal(size=(6, 5)).astype(dtype)
    (bounds,) = bounds_of(one_op("matmul", a, b, start), a, b, start)
    terms = np.concatenate([start[None], a.T[:, :, None] * b[:, None, :]])
    orders = [np.sort(terms, 0), *(random.permutation(terms) for _ in range(50))]
    assert all(bounds.holds(np.cumsum(each, 0, dtype)[-1]).all() for each in orders)
    assert (bounds.high - bounds.low < 50 * np.finfo(dtype).eps * abs(terms).sum(0)).all()


def test_a_float_sum_is_exact_where_no_order_rounds():
    a, b = np.float32([[2**23, 1, 1], [2**24, 1, 1], [np.inf, 1, 1]]), np.ones((3, 1), np.float32)
    start = np.zeros((3, 1), np.float32)
    (bounds,) = bounds_of(one_op("matmul", a, b, start), a, b, start)
    assert bounds.is_inexact().ravel().tolist() == [False, True, False]
    assert bounds.holds(np.array([[2**23 + 2], [2**24], [np.inf]])).all()


@pytest.mark.parametrize("type_", [f16, bf16, f8E4M3FN, f8E5M2])
def test_rounding_and_steps_are_those_of_ml_dtypes(random, type_):
    format_ = format_of(type_)
    with np.errstate(all="ignore"):
        codes = np.arange(256**format_.dtype.itemsize, dtype=f"u{format_.dtype.itemsize}")
        every = codes.view(format_.dtype).astype(np.float64)
        every = np.unique(every[np.isfinite(every)])
        middles = (every[1:] / 2 + every[:-1] / 2).astype(np.float32)
        numbers = np.concatenate([middles, middles * 1.001, np.nextafter(middles, np.float32(0))])
        expected = numbers.astype(format_.dtype).astype(np.float64)
        assert np.array_equal(format_.rounded(numbers), expected, equal_nan=True)
        assert np.array_equal(format_.above(every), [*every[1:], np.inf])


FLOAT_OPS = [
    *(f"arith.{op} %x, %y : f16" for op in ("addf", "subf", "mulf", "divf", "maximumf", "minnumf")),
    *(f"math.{op} %x : f16" for op in ("absf", "roundeven", "round", "sqrt", "rsqrt")),
    *(f"arith.{op} %x : f16 to i8" for op in ("fptosi", "fptoui")),
    "arith.truncf %x : f16 to f8E4M3FN",
    *(
        f"arith.cmpf {predicate}, %x, %y : f16\n %s = arith.select %r, {choices} : f16"
        for predicate in ("ugt", "ole", "oeq", "une", "uno")
        for choices in ("%x, %y", "%y, %x")
    ),
]
INTEGER_OPS = [
    *(f"arith.{op} %x, %y : i8" for op in ("addi", "muli", "maxsi", "minui", "shrsi", "shrui")),
    *(f"arith.{op} %x, %y : i8" for op in ("divsi", "remui", "xori")),
    *(f"arith.{op}" for op in ("extui %x : i8 to i32", "trunci %x : i8 to i4")),
    "arith.uitofp %x : i8 to f16",
    *(
        f"arith.cmpi {predicate}, %x, %y : i8\n %s = arith.select %r, %x, %y : i8"
        for predicate in ("slt", "sge", "ugt", "ne")
    ),
]


@pytest.mark.parametrize("text", FLOAT_OPS + INTEGER_OPS)
def test_bounds_hold_whatever_lies_between_them(random, text):
    if text in FLOAT_OPS:
        type_, pool = "f16", [-np.inf, -6e4, -300, -2.5, -1, 0, 0.5, 1.5, 127, 200, 480, np.inf]
    else:
        type_, pool = "i8", [-130, -128, -9, -1, 0, 1, 3, 7, 8, 100, 127, 129]
    function = function_of(f"func.func @f(%x: {type_}, %y: {type_}) {{ %r = {text}\n return }}")
    ops = list(function.body.ops)[:-1]

    def result(*operands):
        scalars = Scalars(Relaxations(), dict(zip(function.args, operands, strict=True)))
        for op in ops:
            scalars.values[op.results[0]] = scalars.compute(op)
        return scalars.numbers(ops[-1].results[0])

    triples = np.sort(random.choice(pool, (2, 3, 3000)), 1)
    operands = [Enclosure.of(low, high) for low, _, high in triples]
    with np.errstate(all="ignore"):
        bounds = result(*operands)
        for x, y in itertools.product(*triples):
            point = result(Enclosure.of(x), Enclosure.of(y))
            assert (bounds.holds(point.low) & bounds.holds(point.high)).all()
    assert 0 < bounds.is_inexact().mean() < 1


def test_loops_slices_and_buffers(random):
    source = """
    memref.global "private" constant @row : memref<2xi32> = dense<[10, 20]>
    func.func @f(%t: tensor<?x4xi32>, %m: memref<3x2x2xi32>) -> (tensor<?x4xi32>, tensor<?x4xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = tensor.dim %t, %c0 : tensor<?x4xi32>
      %flipped = scf.forall (%i) in (%n) shared_outs(%out = %t) -> (tensor<?x4xi32>) {
        %j = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%n]
        %row = tensor.extract_slice %t[%i, 0] [1, 4] [1, 1] : tensor<?x4xi32> to tensor<4xi32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %row into %out[%j, 0] [1, 4] [1, 1]
            : tensor<4xi32> into tensor<?x4xi32>
        }
      }
      // The second result lags one trip behind the first.
      %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%now = %t, %before = %t)
          -> (tensor<?x4xi32>, tensor<?x4xi32>) {
        %two = tensor.extract_slice %flipped[%i, 0] [1, 2] [1, 1] : tensor<?x4xi32> to tensor<2xi32>
        %next = tensor.insert_slice %two into %now[%i, 1] [1, 2] [1, 2]
          : tensor<2xi32> into tensor<?x4xi32>
        scf.yield %next, %now : tensor<?x4xi32>, tensor<?x4xi32>
      }
      %flat = memref.collapse_shape %m [[0, 1], [2]] : memref<3x2x2xi32> into memref<6x2xi32>
      %part = memref.subview %flat[3, 0] [1, 2] [1, 1]
        : memref<6x2xi32> to memref<2xi32, strided<[1], offset: 6>>
      %constant = memref.get_global @row : memref<2xi32>
      memref.copy %constant, %part : memref<2xi32> to memref<2xi32, strided<[1], offset: 6>>
      return %r#0, %r#1 : tensor<?x4xi32>, tensor<?x4xi32>
    }"""
    t, m = int8(random, 5, 4).astype(np.int32), np.zeros((3, 2, 2), np.int32)
    last, before, buffer = exactly(source, t, m)
    expected = t.copy()
    expected[:, 1::2] = t[::-1, :2]
    assert np.array_equal(last, expected)
    assert np.array_equal(before, [*expected[:-1], t[-1]])
    assert buffer.ravel().tolist() == [0] * 6 + [10, 20] + [0] * 4


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("tensor.extract_slice %t[2] [3] [1] : tensor<4xf32> to tensor<3xf32>", r"leave \[4\]"),
        ("math.sin %t : tensor<4xf32>", "math.sin cannot be evaluated"),
        ("arith.truncf %t upward : tensor<4xf32> to tensor<4xf16>", "the rounding upward"),
    ],
)
def test_what_cannot_be_evaluated_is_refused_at_its_op(op, message):
    with pytest.raises(CompileError, match=f":2:1: error: .*{message}"):
        bounds_of(f"func.func @f(%t: tensor<4xf32>) {{\n%r = {op}\nreturn }}", np.zeros(4))


def requantised(sums, scale, offset):
    return (np.rint(np.float32(sums) * np.float32(scale)) + offset).clip(-128, 127)


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def bfloat(numbers):
    return np.float32(numbers).astype(ml_dtypes.bfloat16)


EXPECTED = {
    "01": lambda a, b: requantised(product(a, b), 3 / 2048, 3),
    "04": lambda a, b, bias, scale: np.float16(np.float32(product(a, b.T) + bias) * scale),
    "05": lambda a, b, bias: np.maximum(np.float16(product(a, b.T)) + bias, 0),
    "06": lambda a, b: bfloat(product(a, b)) / 8,
    "07": lambda a, b: bfloat(product(a, b.T) * 3 / 2048),
    "09": lambda a, b, columns, rows: bfloat(np.float32(product(a, b)) * columns * rows),
    "10": lambda a, b: (np.floor(product(a, b) / 512 + 0.5) - 3).clip(-128, 127),
    "11": lambda a, b: requantised(product(a, b), 1 / 1024, 5),
    "12": lambda a, b, _: product(a, b),
}


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.mlir")), ids=lambda path: path.stem)
def test_real_programs_mean_the_same_in_every_form(random, path):
    arguments = []
    for each in function_of(path).args:
        type_ = format_of(each.type.element_type).dtype
        whole = int8(random, *(size if size >= 0 else 7 for size in each.type.get_shape()))
        divisor = 1 if type_.kind == "i" else 1024 if whole.ndim == 1 else 64
        arguments.append((whole / divisor).astype(type_))
    forms = [path, PROGRAMS / "generic" / path.name]
    forms += [module_text(read_module(x, Report()), generic=x is path) for x in forms]
    first, *others = (bounds_of(each, *arguments)[-1] for each in forms)
    assert all(np.array_equal(first.planes, each.planes) for each in others)
    assert np.unique(first.low).size > 30
    if expected := EXPECTED.get(path.name[:2]):
        assert not first.is_inexact().any()
        assert np.array_equal(first.low, expected(*arguments))
