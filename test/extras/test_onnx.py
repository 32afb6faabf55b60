"""ONNX files, against onnxruntime and ONNX's reference evaluator."""

import ast
import csv
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import check, compile, opt, run

QUANTISERS = Path(__file__).parents[3] / "shared" / "programs" / "quantisers"
ONE = np.array(1, np.float32)
SIZES = {"B": 2, "S": 3, "M": 5}


def model_of(text, opset=21, **constants):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "mine": 1]>'
    model = onnx.parser.parse_model(f"{header} layer {text}")
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in constants.items())
    return model


@pytest.fixture
def saved(tmp_path):
    def save(model, **options):
        onnx.save(model, path := tmp_path / "model.onnx", **options)
        return path

    return save


def normal(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape).astype(np.float32)


def inputs_for(model):
    """Bytes take their whole range. Floats are mostly negative, for a zero point above 127."""
    random, inputs = np.random.default_rng(0), {}
    for each in model.graph.input:
        type_ = each.type.tensor_type
        shape = [size.dim_value or SIZES[size.dim_param] for size in type_.shape.dim]
        dtype = helper.tensor_dtype_to_np_dtype(type_.elem_type)
        values = (
            random.normal(-1, 1, shape) if dtype.kind == "f" else random.integers(0, 256, shape)
        )
        inputs[each.name] = values.astype(dtype)
    return inputs


def by_onnxruntime(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, inputs)


def by_reference(path, inputs):
    return ReferenceEvaluator(str(path)).run(None, inputs)


def assert_agrees(path, inputs, oracle=by_onnxruntime, tolerance=0.0):
    results = xa.compile(path, werror=True)(*inputs.values())
    results = results if isinstance(results, tuple) else (results,)
    for result, expected in zip(results, oracle(path, inputs), strict=True):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(result.astype(float), expected.astype(float), 0, tolerance)
    return results


def refusal_of(path):
    with pytest.raises(xa.CompileError) as error:
        xa.compile(path)
    return str(error.value)


@pytest.mark.skipif(not QUANTISERS.is_dir(), reason="needs ../shared")
@pytest.mark.parametrize("number", [21, 22, 23, 24])
def test_quantisers_files_give_their_results(number):
    rows = csv.reader((QUANTISERS / "index.csv").read_text().splitlines())
    name, _, _, tolerance = next(row for row in rows if row[0].startswith(f"{number}_"))
    kernel, data = xa.compile(QUANTISERS / name), np.load((QUANTISERS / name).with_suffix(".npz"))
    for case in {key[0] for key in data}:
        expected = data[f"{case}.out0"]
        most = float(tolerance) * np.abs(expected).max()
        np.testing.assert_allclose(kernel(data[f"{case}.in0"]), expected, 0, most, strict=True)


def test_dynamic_quantisation_with_a_high_zero_point_and_of_zeros(saved):
    model = model_of(
        """(float[M,32] x) => (uint8[M,32] y, float s, uint8 z)
        { y, s, z = DynamicQuantizeLinear(x) }"""
    )
    assert assert_agrees(path := saved(model), inputs_for(model))[2] > 127
    assert assert_agrees(path, {"x": np.zeros((2, 32), np.float32)})[1] == 1


@pytest.mark.parametrize(
    "text",
    [
        "(float[B,S,32] x) => (float[N,8] y) <int64[2] s = {-1,8}> { y = Reshape(x, s) }",
        "(float[B,S,32] x) => (float[B,N] y) <int64[2] s = {0,-1}> { y = Reshape(x, s) }",
        """(float[B,4,S,8] x) => (float[N,S,8] y) <int64[1] rest = {-1}>
        { last = Shape<start=2>(x) s = Concat<axis=0>(rest, last) y = Reshape(x, s) }""",
        """(float[B,S,8] x) => (float[B,S,8] y) <int64[2] rows = {-1,8}>
        { m = Reshape(x, rows) r = Relu(m) s = Shape(x) y = Reshape(r, s) }""",
        """(uint8[M,32] x) => (uint8[M,32] a, uint8[M,32] c) <uint8 low = {20}, uint8 high = {200}>
        { a = Abs(x) c = Clip(x, low, high) }""",
        "(uint8[M,32] x) => (uint8[M] y) <int64[1] a = {1}> { y = ReduceMax<keepdims=0>(x, a) }",
        "(uint8[M,32] x) => (uint8[M,32] y) { f = Cast<to=1>(x) a = Abs(f) y = Cast<to=2>(a) }",
        "(uint8[M,32] x) => (int8[M,32] y) { w = Cast<to=6>(x) m = Max(w, w) y = Cast<to=3>(m) }",
        "(float[M,32] x) => (float[M,32] y) { y = Identity(x) }",
        """(uint8[B,S,32] x, int8[32,16] w) => (uint8[B,S,16] y)
        <uint8 a = {200}, int8 b = {3}, float s = {0.125}, float t = {16}>
        { y = QLinearMatMul(x, s, a, w, s, b, t, a) }""",
        """(float[M,32] x) => (float8e4m3fn[M,32] y) <float s = {0.002}, float8e4m3fn z = {0}>
        { y = QuantizeLinear(x, s, z) }""",
    ],
    ids=lambda text: "-".join(re.findall(r"= ([A-Z]\w+)", text)),
)
def test_nodes_that_the_importer_misreads_have_onnxs_meaning(saved, text):
    assert_agrees(saved(model := model_of(text)), inputs_for(model), by_reference)


@pytest.mark.parametrize("axis", [1, 2])
def test_an_old_softmax_spans_all_later_axes(saved, axis):
    text = f"(float[B,4,8] x) => (float[B,4,8] y) {{ y = Softmax<axis={axis}>(x) }}"
    assert_agrees(saved(model := model_of(text, opset=9)), inputs_for(model), tolerance=1e-6)


def test_int4_weights_in_blocks(saved):
    model = model_of(
        """(float[M,64] x) => (float[M,16] y)
        { w = DequantizeLinear<axis=0, block_size=32>(q, s) y = MatMul(x, w) }""",
        s=normal(2, 16),
    )
    codes = np.random.default_rng(0).integers(-8, 8, 64 * 16)
    model.graph.initializer.append(helper.make_tensor("q", TensorProto.INT4, (64, 16), codes))
    assert_agrees(saved(model), inputs_for(model), tolerance=1e-4)


def test_a_stale_shape_is_ignored(saved):
    model = model_of(
        "(float[4,6] x) => (float[M,12] y) <int64[2] s = {-1,8}> { y = Reshape(x, s) }"
    )
    assert assert_agrees(saved(model), inputs_for(model))[0].shape == (3, 8)


def linear():
    text = "(float[M,96] x) => (float[M,64] y) { p = MatMul(x, w) y = Add(p, b) }"
    return model_of(text, w=normal(96, 64), b=normal(64))


def test_external_data_is_read_and_its_loss_is_explained(saved):
    inputs = inputs_for(linear())
    path = saved(linear(), save_as_external_data=True, location="weights", size_threshold=0)
    assert_agrees(path, inputs, tolerance=1e-4)
    weights = path.with_name("weights")
    weights.write_bytes(weights.read_bytes()[:100])
    assert "cannot read the constant 'w'" in refusal_of(path)
    weights.unlink()
    assert "keep the model's data file beside it" in refusal_of(path)


def test_every_command_takes_a_model(saved, capsys):
    path = str(saved(linear()))
    for command, words, expected in [
        (opt, [], '@layer(%x: tensor<?x96xf32> {ascend.dims = ["M"]}) -> tensor<?x64xf32>'),
        (compile, ["-o", "-"], "float* x"),
        (run, [], "out"),
        (check, [], "layer"),
    ]:
        assert command.main([path, *words]) == 0
        assert expected in capsys.readouterr().out


def test_unsigned_arguments_and_results_pass_the_cross_check(saved):
    model = model_of(
        """(uint8[4,32] x, uint8[32,16] w) => (uint8[4,16] y)
        <uint8 a = {200}, uint8 b = {130}, float s = {0.125}, float t = {16}>
        { y = QLinearMatMul(x, s, a, w, s, b, t, a) }"""
    )
    assert_agrees(path := saved(model), inputs_for(model), by_reference)
    assert check.main([str(path)]) == 0


def test_odd_names_stay_text(saved, capsys):
    odd = '"); */ \n#error é\x1b \\'
    model = model_of("(float[M,8] a, float[M,8] b, float[M,8] c) => (float[M,8] y) { y = Sum(a) }")
    names = ["input.1", "input_1", f"0{odd}"]
    for each, name in zip(model.graph.input, names, strict=True):
        each.name = name
    (node,) = model.graph.node
    node.input[:], node.name, model.graph.name = names, odd, f"int{odd}"
    path = saved(model)
    assert compile.main([str(path), "-o", "-"]) == 0
    source = capsys.readouterr().out
    assert re.search(r"int_error\(.*\binput1,.*\binput12,.*\binput0_error,", source, re.DOTALL)
    assert "#error é" not in source
    assert_agrees(path, inputs_for(model), by_reference, 1e-6)
    node.op_type, node.input[:] = "Sin", names[:1]
    assert refusal_of(saved(model)).startswith(f"{path}: node {odd!r} (Sin): error: ")


def test_a_remark_names_its_node(saved):
    model = model_of(
        """(int8[M,32] x, int8[32,16] w) => (float[M,16] y) <float s = {0.3}, int8 z = {0}>
        { a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, z) [dense] y = MatMul(a, b) }"""
    )
    assert "model.onnx: node 'dense' (MatMul): remark: " in str(xa.compile(saved(model)).report)


def test_all_nodes_in_the_way_are_listed_and_the_advised_part_compiles(saved):
    model = model_of(
        """(int64[M] ids) => (float[M,64] y) {
        [lookup] e = Gather(table, ids)
        [first] s = Sin(e)
        p = MatMul(s, w)
        r = Relu(p)
        [second] t = Sin(r)
        [last] y = mine.Relu(t) }""",
        table=normal(300, 96),
        w=normal(96, 64),
    )
    text = refusal_of(path := saved(model))
    assert "4 of the model's 6 nodes cannot be compiled" in text
    assert re.search(r"note: .*gathers.*\n    node 'lookup' \(Gather\)\n", text)
    assert re.search(r"note: .*sin:\n    node 'first' \(Sin\)\n    node 'second' \(Sin\)\n", text)
    assert re.search(r"node 'last' \(Relu\): error: .*domain 'mine'", text)
    assert text.count("'last'") == 1
    file, _, inputs, outputs = ast.literal_eval(re.search(r"extract_model(.*)", text)[1])
    assert (inputs, outputs) == (["s"], ["r"])
    onnx.utils.extract_model(file, part := path.with_name("part.onnx"), inputs, outputs)
    assert_agrees(part, {"s": normal(5, 96)}, tolerance=1e-4)


@pytest.mark.parametrize(
    ("inputs", "body", "names"),
    [
        ("float[batch,seq,8] x", "y = MatMul(x, w)", ["batch", "seq"]),
        ("float[batch,seq,8] x", "s = MatMul(x, w) y = MatMul(s, w)", ["batch", "seq"]),
        ("float[?,?,8] x", "y = MatMul(x, w)", ["batch", "m"]),
        ("float[n,seq,8] x, float[n,8] z", "y = MatMul(x, w)", ["n", "seq"]),
        ("float[?,dim_0,8] x", "y = MatMul(x, w)", ["batch", "dim_0"]),
        ("float[b,s,s] x, float[b,s,8] z", "y = MatMul(x, z)", ["b", "s"]),
        ("float[None,None,8] x", "y = MatMul(x, w)", ["batch", "m"]),
    ],
)
def test_dynamic_sizes_keep_their_names(saved, inputs, body, names):
    graph = f"({inputs}) => (float[?,?,8] y) {{ {body} }}"
    kernel = xa.compile(saved(model_of(graph, w=normal(8, 8))))
    assert kernel.function.dynamic_sizes == names


def test_dimensions_of_one_name_are_one_size_and_others_stay_apart(saved):
    model = model_of(
        """(float[s,8] a, float[s,8] b, float[t,8] c) => (float[?,8] x, float[?,8] y, float[?,8] z)
        { x = MatMul(a, w) y = MatMul(b, w) z = MatMul(c, w) }""",
        w=normal(8, 8),
    )
    for each, name in zip(model.graph.input, ["a.b", "a.b", "a_b"], strict=True):
        each.type.tensor_type.shape.dim[0].dim_param = name
    kernel = xa.compile(saved(model))
    assert kernel.function.dynamic_sizes == ["a_b2", "a_b"]
    assert [len(each) for each in kernel(normal(3, 8), normal(3, 8), normal(5, 8))] == [3, 3, 5]
    with pytest.raises(xa.CompileError, match="a_b2"):
        kernel(normal(3, 8), normal(4, 8), normal(5, 8))


QUANTISED = """<float s = {0.03}, uint8 z = {120}, int8 o = {0}> {
    q = QuantizeLinear(x, s, z)
    p = com.microsoft.QGemm(q, s, z, w, s, o)"""


@pytest.mark.parametrize(
    ("file", "body"),
    [
        ("model.onnx", QUANTISED + " y = Sin(p) }"),
        ("part.onnx", "{ f = Cast<to=1>(w) p = MatMul(x, f) y = Sin(p) }"),
    ],
    ids=["after an op of onnxruntime", "of a part"],
)
def test_the_advised_line_runs(tmp_path, monkeypatch, file, body):
    monkeypatch.chdir(tmp_path)
    weights = np.ones((32, 16), np.int8)
    onnx.save(model := model_of(f"(float[M,32] x) => (float[M,16] y) {body}", w=weights), file)
    text = refusal_of(Path(file))
    assert re.search(r"run that node elsewhere.*\(2 nodes, with the only matmul\)", text)
    exec(re.search(r".*extract_model.*", text)[0].strip(), {"onnx": onnx})
    (part,) = {*tmp_path.iterdir()} - {tmp_path / file}
    assert_agrees(part, inputs_for(model), tolerance=1e-4)


def test_no_line_is_advised_for_a_cut_inside_a_local_function(saved):
    text = """<ir_version: 10, opset_import: ["": 21, "my": 1]>
        g (float[M,8] x, float[8,8] w) => (float[M,8] y) { y = my.Layer(x, w) }
        <domain: "my", opset_import: ["": 21]> Layer (a, b) => (c)
        { d = MatMul(a, b) c = Sin(d) }"""
    refusal = refusal_of(saved(onnx.parser.parse_model(text)))
    assert "which goes from" in refusal and "extract_model" not in refusal


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ("p = Relu(x) y = Sin(p)", "run that node elsewhere\n"),
        ("p = mine.Op(x) y = MatMul(p, x)", "declare the type and shape of 'p'"),
    ],
)
def test_no_part_is_offered_without_a_matmul_or_a_type(saved, body, fix):
    text = refusal_of(saved(model_of(f"(float[8,8] x) => (float[8,8] y) {{ {body} }}")))
    assert fix in text
    assert "extract" not in text


@pytest.mark.parametrize(
    ("a", "b", "y", "columns", "bias", "attributes"),
    [
        ("uint8", "int8", "uint8", (), (24,), {"transB": 1}),
        ("int8", "int8", "int8", (24,), (1, 24), {"transB": 1, "alpha": 0.7}),
        ("uint8", "uint8", "float", (24,), (1,), {"transA": 1, "alpha": 1.3}),
        ("uint8", "int8", "float", (), None, {}),
    ],
)
def test_qgemm_gives_onnxruntimes_bits(saved, a, b, y, columns, bias, attributes):
    random = np.random.default_rng(0)
    constants = {
        "az": np.array(77, a),
        # Seven bits, since onnxruntime's sums of pairs saturate on some CPUs.
        "w": random.integers(0, 64, (24, 40) if "transB" in attributes else (40, 24)).astype(b),
        "ws": random.uniform(0.001, 0.002, columns).astype(np.float32),
        "wz": random.integers(28, 36, columns).astype(b),
    }
    operands = "x, s, az, w, ws, wz"
    if bias:
        constants["c"], operands = random.integers(-999, 999, bias, np.int32), f"{operands}, c"
    if y != "float":
        constants["yz"], operands = np.array(100, y), f"{operands}, s, yz"
    model = model_of(
        f"""({a}[{"40,M" if "transA" in attributes else "M,40"}] x) => ({y}[M,24] y)
        <float s = {{0.03}}> {{ p = com.microsoft.QGemm({operands}) y = Identity(p) }}""",
        **constants,
    )
    model.graph.node[0].attribute.extend(helper.make_attribute(*e) for e in attributes.items())
    assert_agrees(saved(model), inputs_for(model))


@pytest.mark.parametrize("opset", [11, 13])
def test_a_quantised_softmax_is_within_a_step(saved, opset):
    model = model_of(
        f"""(uint8[M,4,8] x) => (uint8[M,4,8] y)
        <float s = {{0.03}}, uint8 z = {{120}}, float t = {{0.00390625}}, uint8 o = {{0}}>
        {{ y = com.microsoft.QLinearSoftmax<axis=1, opset={opset}>(x, s, z, t, o) }}"""
    )
    assert_agrees(saved(model), inputs_for(model), tolerance=1)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "it has no graph with an output"),
        (linear().SerializeToString()[:999], "is not an ONNX model, or is damaged"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        *(
            (model_of(f"({x} x) => (float[4] y) {{ y = {node} }}").SerializeToString(), expected)
            for x, node, expected in [
                ("float[4]", "Add(x, lost)", "breaks ONNX's rules"),
                ("float[4]", "Nothing(x)", "breaks ONNX's rules"),
                ("float[3,4]", "MatMul(x, x)", "shapes or types do not agree"),
                ("int4[4]", "Cast<to=1>(x)", "4-bit integers"),
            ]
        ),
    ],
    ids=range(7),
)
def test_a_bad_file_is_explained(tmp_path, data, expected):
    (path := tmp_path / "bad.onnx").write_bytes(data)
    assert expected in refusal_of(path)


@pytest.mark.parametrize(
    "body",
    [
        "y = ReduceMean(x, axes)",
        "y = ReduceL2(x, axes)",
        "t = Transpose(x) y = Gemm<alpha = 0.0009765625>(x, t)",
    ],
)
def test_a_16_bit_sum_is_scaled_before_it_is_rounded(saved, body):
    text = f"(float16[1, 512] x) => (float16[1, 1] y) {{ {body} }}"
    path = saved(model_of(text, axes=np.array([1])))
    (result,) = assert_agrees(path, {"x": np.full((1, 512), 300, np.float16)})
    assert np.isfinite(result).all()


def test_extremes_keep_a_nan(saved):
    results = "(float[M] a, float[M] b, float[M] c)"
    body = "a = Max(x, low) b = Min(high, x) c = Clip(x, low, high)"
    path = saved(model_of(f"(float[M] x) => {results} {{ {body} }}", low=np.array(-ONE), high=ONE))
    for result in assert_agrees(path, {"x": np.float32([np.nan, -3, 0.5, 3])}):
        assert np.isnan(result[0])


def test_an_int8_output_is_signed_whatever_gives_it(saved):
    body = "c = Clip(x, low, high) q = Cast<to = 3>(c) y = Transpose(q)"
    limits = {"low": np.array(0, np.int32), "high": np.array(255, np.int32)}
    path = saved(model_of(f"(int32[2, 3] x) => (int8[3, 2] y) {{ {body} }}", **limits))
    assert_agrees(path, {"x": np.full((2, 3), 200, np.int32)})


def test_no_output_replaces_the_models_weights(saved, tmp_path, capsys):
    model = model_of(
        "(float[4, 512] x) => (float[4, 640] y) { y = MatMul(x, w) }", w=normal(512, 640)
    )
    path = saved(model, save_as_external_data=True, location="layer.data")
    before = (tmp_path / "layer.data").read_bytes()
    for output in ("layer", "layer.data"):
        with pytest.raises(SystemExit):
            compile.main([str(path), "-o", str(tmp_path / output)])
        assert "would replace the input's weights" in capsys.readouterr().err
    assert (tmp_path / "layer.data").read_bytes() == before
