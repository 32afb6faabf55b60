"""Reads an `.onnx` file and its external data into a `Model`."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import onnx
from numpy.typing import NDArray
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper, version_converter
from onnx.inliner import inline_local_functions

from ....dialect.diagnostics import CompileError, Location, refuse
from ..files import read_bytes
from .faults import BAD_MODEL
from .inference import inferred_types
from .model import FIRST_AXIS, STANDARD_DOMAINS, Model, attributes_of, quoted

OPSET = 17
"""Older models are converted to it: the importer gives some ops only their newer meaning."""
LARGEST_INLINE = 4096
"""A constant with more elements is an input to ONNX's tools and to IREE, which never copy it."""
_MAX_FILE_BYTES = 2 << 30


def read_model(path: Path) -> Model:
    file = str(path)
    data = read_bytes(path, _MAX_FILE_BYTES)
    with _explained(file, "the file is not an ONNX model, or is damaged", _advice(data)):
        proto = onnx.load_model_from_string(data)
        if not proto.graph.output:
            raise ValueError("it has no graph with an output")
        constants = _take_constants(proto.graph, path)
    inputs = [each.name for each in proto.graph.input if each.name not in constants]
    with _explained(file, "the model breaks ONNX's rules", "export it again"):
        _declare_constants(proto, constants)
        _check(proto)
        if proto.functions:
            proto = inline_local_functions(proto, convert_version=True)
        places = [_place(file, at, node) for at, node in enumerate(proto.graph.node)]
        for at, node in enumerate(proto.graph.node):
            node.name = str(at)
    if (version := _opsets(proto).get("", OPSET)) < OPSET:
        fix = f"export the model with opset {OPSET} or later"
        with _explained(file, f"ONNX cannot convert the model from opset {version}", fix):
            proto = _converted(proto)
            constants |= _take_constants(proto.graph, path)
            _declare_constants(proto, constants)
    with _explained(file, "the model's shapes or types do not agree", "export it again"):
        types = inferred_types(proto)
    outputs = [each.name for each in proto.graph.output]
    name, nodes = proto.graph.name, list(proto.graph.node)
    return Model(file, name, _opsets(proto), inputs, outputs, nodes, places, constants, types)


def external_files(path: Path) -> list[Path]:
    data = read_bytes(path, _MAX_FILE_BYTES)
    with _explained(str(path), "the file is not an ONNX model, or is damaged", _advice(data)):
        graph = onnx.load_model_from_string(data).graph
    tensors = [*graph.initializer, *(each.t for node in graph.node for each in node.attribute)]
    entries = (entry for tensor in tensors for entry in tensor.external_data)
    return [path.parent / name for name in {e.value for e in entries if e.key == "location"}]


def _advice(data: bytes) -> str:
    if data.startswith(b"version https://git-lfs"):
        return "run git lfs pull to replace this Git LFS pointer with the model"
    return "copy or export it again"


@contextmanager
def _explained(file: str, message: str, fix: str) -> Generator[None]:
    """ONNX's tools and protobuf fail with exceptions of many types."""
    try:
        yield
    except (CompileError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join("".join(e if e.isprintable() else " " for e in str(error)).split())
        raise refuse(Location(file), BAD_MODEL(f"{message}: {reason[:400]}", fix)) from None


def _take_constants(graph: GraphProto, path: Path) -> dict[str, NDArray[Any]]:
    """The values of the initializers and of the `Constant` nodes, which leave the graph."""
    tensors = {each.name: each for each in graph.initializer}
    for at, node in reversed(list(enumerate(graph.node))):
        if node.op_type == "Constant" and [each.name for each in node.attribute] == ["value"]:
            tensors[node.output[0]] = node.attribute[0].t
            del graph.node[at]
    constants: dict[str, NDArray[Any]] = {}
    for name, tensor in tensors.items():
        fix = "export the model again"
        if tensor.external_data:
            fix = "keep the model's data file beside it: whole, under its name, and not a link"
        with _explained(str(path), f"cannot read the constant {quoted(name)}", fix):
            constants[name] = numpy_helper.to_array(tensor, str(path.parent))
    del graph.initializer[:]
    return constants


def _declare_constants(proto: ModelProto, constants: dict[str, NDArray[Any]]) -> None:
    """Makes inputs of the large constants, and initializers of those that shapes may depend on."""
    graph = proto.graph
    proto.ir_version = max(proto.ir_version, 4)  # Before it, an initializer had to be an input.
    own = [each for each in graph.input if each.name not in constants]
    del graph.input[:]
    graph.input.extend(own)
    for name, values in constants.items():
        if values.size > LARGEST_INLINE:
            element = helper.np_dtype_to_tensor_dtype(values.dtype)
            graph.input.append(helper.make_tensor_value_info(name, element, values.shape))
        else:
            graph.initializer.append(numpy_helper.from_array(values, name))


def _check(proto: ModelProto) -> None:
    """ONNX's checker, less its demands for a graph's name and its outputs' shapes."""
    for each in (*proto.opset_import, *proto.graph.node):
        if each.domain in STANDARD_DOMAINS:
            each.domain = ""
    copy = ModelProto()
    copy.CopyFrom(proto)
    copy.graph.name = "graph"
    for output in copy.graph.output:
        output.type.CopyFrom(helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, []))
    cast(Any, onnx.checker).check_model(copy.SerializeToString())


def _opsets(proto: ModelProto) -> dict[str, int]:
    return {each.domain: each.version for each in proto.opset_import}


def _place(file: str, position: int, node: NodeProto) -> Location:
    op_type = quoted(node.op_type)[1:-1]
    if node.name:
        return Location(f"{file}: node {quoted(node.name)} ({op_type})")
    name = next(filter(None, node.output), str(position))
    return Location(f"{file}: the node that gives {quoted(name)} ({op_type})")


def _converted(proto: ModelProto) -> ModelProto:
    """The model in `OPSET`. A node that the converter adds takes the place of the one it serves."""
    places = {each: node.name for node in proto.graph.node for each in node.output}
    # The converter would put reshapes around each softmax whose operand's rank it cannot infer.
    hidden: dict[str, tuple[str, int]] = {}
    for node in proto.graph.node if _opsets(proto)[""] < 13 else ():
        if node.op_type in ("Softmax", "LogSoftmax"):
            hidden[node.output[0]] = node.op_type, attributes_of(node).get("axis", 1)
            node.op_type = "Identity"
            del node.attribute[:]
    proto = version_converter.convert_version(proto, OPSET)
    for node in reversed(proto.graph.node):
        node.name = node.name or next((places[e] for e in node.output if e in places), "0")
        for each in node.input:
            places.setdefault(each, node.name)
        if node.output[0] in hidden:
            node.op_type, axis = hidden[node.output[0]]
            node.attribute.append(helper.make_attribute(FIRST_AXIS, axis))
    return proto
