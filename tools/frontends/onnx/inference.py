"""The types of a model's tensors: ONNX's inference, and rules for the ops of onnxruntime."""

from onnx import ModelProto, NodeProto, TensorProto, TypeProto, helper, shape_inference

from .model import RUNTIME_DOMAIN, attributes_of, padded_inputs

Size = int | str | None

_LIKE_FIRST_OPERAND = ("Gelu", "QLinearLeakyRelu", "QLinearSigmoid", "QLinearSoftmax")
_BROADCASTING = ("QLinearAdd", "QLinearMul")
_UNNAMED = ("", "?", "-1", "None")
"""What exporters write for sizes that have nothing to do with each other."""


def inferred_types(proto: ModelProto) -> dict[str, TypeProto.Tensor]:
    """The type of each tensor whose element type and rank can be known."""
    try:
        return _inferred(proto)
    except shape_inference.InferenceError:
        # Editing a graph leaves stale shapes behind, which onnxruntime ignores too.
        del proto.graph.value_info[:]
        for each in proto.graph.output:
            each.type.tensor_type.ClearField("shape")
        return _inferred(proto)


def _inferred(proto: ModelProto) -> dict[str, TypeProto.Tensor]:
    while True:
        proto = shape_inference.infer_shapes(proto, strict_mode=True, data_prop=True)
        graph = proto.graph
        types = {
            each.name: each.type.tensor_type
            for each in (*graph.value_info, *graph.output, *graph.input)
            if each.type.tensor_type.elem_type and each.type.tensor_type.HasField("shape")
        }
        for each in graph.initializer:
            types[each.name] = helper.make_tensor_type_proto(each.data_type, each.dims).tensor_type
        found = {
            node.output[0]: type_
            for node in graph.node
            if node.domain == RUNTIME_DOMAIN
            and node.output[0] not in types
            and all(each in types for each in filter(None, node.input))
            and (type_ := _result_type(node, types))
        }
        if not found:
            return types
        declared = {each.name: each for each in (*graph.value_info, *graph.output)}
        for name, type_ in found.items():
            (declared.get(name) or graph.value_info.add(name=name)).type.CopyFrom(type_)


def shape_of(type_: TypeProto.Tensor) -> list[Size]:
    """Each size as a number, a symbol, or None. Some exporters write -1 for a run-time size."""
    return [
        each.dim_value
        if each.HasField("dim_value") and each.dim_value >= 0
        else (None if each.dim_param in _UNNAMED else each.dim_param)
        for each in type_.shape.dim
    ]


def _result_type(node: NodeProto, types: dict[str, TypeProto.Tensor]) -> TypeProto | None:
    first = types[node.input[0]]
    element, shape, attributes = first.elem_type, shape_of(first), attributes_of(node)
    if node.op_type == "MatMulNBits":
        shape[-1] = attributes["N"]
    elif node.op_type == "QGemm":
        _, _, _, b, *_, y_zero = padded_inputs(node, 9)
        rows, columns = int(bool(attributes.get("transA"))), int(not attributes.get("transB"))
        shape = [shape[rows], shape_of(types[b])[columns]]
        element = types[y_zero].elem_type if y_zero else TensorProto.FLOAT
    elif node.op_type in _BROADCASTING:
        short, shape = sorted((shape, shape_of(types[node.input[3]])), key=len)
        for axis, size in enumerate(short, len(shape) - len(short)):
            shape[axis] = size if shape[axis] == 1 else shape[axis]
    elif node.op_type not in _LIKE_FIRST_OPERAND:
        return None
    return helper.make_tensor_type_proto(element, shape)
