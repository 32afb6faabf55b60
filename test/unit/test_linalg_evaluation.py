"""The evaluation of linalg sources, against NumPy written out for each program."""

import itertools

import numpy as np
import pytest
from reading import read_module
from shared_programs import EXPECTED, PROGRAMS, exact_arguments, function_of
from xdsl.dialects.builtin import bf16, f8E4M3FN, f8E5M2, f16

from xdsl_ascend.dialect.diagnostics import CompileError, Report
from xdsl_ascend.interpreter.reference.linalg import Aborted, Enclosure, promised
from xdsl_ascend.interpreter.reference.linalg.formats import format_of
from xdsl_ascend.interpreter.reference.linalg.scalars import Relaxations, Scalars
from xdsl_ascend.tools.api.storage import module_text

NAMES = {"int8": "i8", "int32": "i32", "float16": "f16", "bfloat16": "bf16", "float32": "f32"}


@pytest.fixture
def random():
    return np.random.default_rng(6)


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


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.mlir")), ids=lambda path: path.stem)
def test_real_programs_mean_the_same_in_every_form(random, path):
    arguments = exact_arguments(path, random)
    forms = [path, PROGRAMS / "generic" / path.name]
    forms += [module_text(read_module(x, Report()), generic=x is path) for x in forms]
    first, *others = (bounds_of(each, *arguments)[-1] for each in forms)
    assert all(np.array_equal(first.planes, each.planes) for each in others)
    assert np.unique(first.low).size > 30
    assert first.holds(EXPECTED[path.name[:2]](*arguments).astype(float)).all()
    assert path.name.startswith("08") or not first.is_inexact().any()


def reduction(combine, x, start, axes):
    kept = np.full([size for at, size in enumerate(x.shape) if at not in axes], start, x.dtype)
    result = type_of(kept[None]).replace("<1x", "<")
    source = f"""func.func @f(%x: {type_of(x)}, %start: {result}) -> {result} {{
      %r = linalg.reduce {{ arith.{combine} }} ins(%x : {type_of(x)}) outs(%start : {result})
        dimensions = {list(axes)}
      return %r : {result}
    }}"""
    return bounds_of(source, x, kept)[0]


@pytest.mark.parametrize("axes", [(2,), (0,), (0, 2), (0, 1, 2)], ids=str)
def test_a_float_sum_is_enclosed_in_every_order(random, axes):
    x = np.float32(random.normal(size=(7, 5, 33)))
    bounds = reduction("addf", x, 0, axes)
    terms = np.moveaxis(x, axes, range(len(axes))).reshape(-1, *bounds.shape)
    for _ in range(8):
        assert bounds.holds(np.cumsum(random.permutation(terms), 0)[-1]).all()
    assert not bounds.holds(terms.sum(0) + np.abs(terms).sum(0) * 2.0**-12).any()


@pytest.mark.parametrize(("combine", "function"), [("maximumf", np.maximum), ("minnumf", np.fmin)])
def test_an_extreme_treats_nan_as_its_op_does(random, combine, function):
    x = np.float32(random.normal(size=(3, 13)))
    x[1, 12] = np.nan
    bounds = reduction(combine, x, 0.5, (1,))
    assert bounds.is_point
    np.testing.assert_array_equal(bounds.low, function.reduce(x, 1, initial=0.5))


@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_is_enclosed_tightly(random, axis):
    x, type_ = np.float32(random.normal(size=(5, 9)) * 40), "tensor<?x?xf32>"
    (bounds,) = bounds_of(
        f"""func.func @f(%x: {type_}) -> {type_} {{
      %y = linalg.softmax dimension({axis}) ins(%x : {type_}) outs(%x : {type_}) -> {type_}
      return %y : {type_} }}""",
        x,
    )
    powers = np.exp(np.float64(x - x.max(axis, keepdims=True)))
    assert bounds.holds(np.float32(powers / powers.sum(axis, keepdims=True))).all()
    # To either side: 10 roundings in the sum, 3 in each of two exps, and those of the quotient.
    assert (bounds.high - bounds.low).max() < 2 * (10 + 6 + 4) * 2.0**-24


def test_padding_joining_and_a_product_of_sizes(random):
    x = np.float32(random.normal(size=(2, 3)))
    padded, joined, size = exactly(
        """func.func @f(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>, index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %seven = arith.constant 7.0 : f32
      %m = tensor.dim %x, %c0 : tensor<?x?xf32>
      %n = tensor.dim %x, %c1 : tensor<?x?xf32>
      %padded = tensor.pad %x low[1, 0] high[0, %m] {
      ^bb0(%i: index, %j: index):
        tensor.yield %seven : f32
      } : tensor<?x?xf32> to tensor<?x?xf32>
      %joined = tensor.concat dim(1) %x, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
      %size = affine.apply affine_map<()[s0, s1] -> (s0 * s1 + s1 mod s0)>()[%m, %n]
      return %padded, %joined, %size : tensor<?x?xf32>, tensor<?x?xf32>, index }""",
        x,
    )
    np.testing.assert_array_equal(padded, np.pad(x, ((1, 0), (0, 2)), constant_values=7))
    np.testing.assert_array_equal(joined, np.hstack([x, x]))
    assert size == 7


def test_an_assertion_in_a_body_holds_for_every_element():
    x = np.int32([3, 2, 1])
    tail = """(%in: i32) { %zero = arith.constant 0 : i32
      %positive = arith.cmpi sgt, %in, %zero : i32
      cf.assert %positive, "not positive"
      linalg.yield %in : i32 }"""
    source = one_op("map", x, x, tail=tail)
    np.testing.assert_array_equal(*exactly(source, x, x), x)
    with pytest.raises(Aborted, match="not positive"):
        bounds_of(source, x - 1, x)


@pytest.mark.parametrize("exponent", [2, 3, -2])
def test_a_whole_power_is_a_chain_of_products(random, exponent):
    x = np.float32(random.normal(size=500))
    tail = f"""(%in: f32) {{ %n = arith.constant {exponent} : i64
      %power = math.fpowi %in, %n : f32, i64
      linalg.yield %power : f32 }}"""
    (bounds,) = bounds_of(one_op("map", x, x, tail=tail), x, x)
    assert bounds.holds({2: x * x, 3: x * x * x, -2: 1 / (x * x)}[exponent]).all()
    assert bounds.is_point == (exponent == 2)
    assert not bounds.holds(np.float64(x) ** exponent * (1 + 2.0**-21)).any()


def test_a_size_divided_by_zero_gives_no_result():
    source = """func.func @f(%count: i64, %rows: i64) -> i64 {
      %columns = arith.divsi %count, %rows : i64
      return %columns : i64 }"""
    assert exactly(source, 6, 2) == [3]
    with pytest.raises(Aborted, match="division by zero"):
        bounds_of(source, 0, 0)
