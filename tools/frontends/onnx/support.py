"""Refuses what IREE's importer would fail on without naming a node, or would misread."""

from onnx import NodeProto, TensorProto

from ....dialect.diagnostics import Location, Problem, refuse
from ..iree import NOT_IMPORTED
from .model import RUNTIME_DOMAIN, Model, quoted


def check_support(model: Model) -> None:
    for name in model.inputs:
        if name not in model.types:
            message = f"the input {quoted(name)} is not a tensor of known rank"
            raise refuse(Location(model.file), NOT_IMPORTED(message, "declare its type and shape"))
    for node in model.nodes:
        if problem := _problem(node, model):
            raise refuse(model.place_of(node), problem)


def check_elements(model: Model) -> None:
    """ONNX packs two 4-bit elements in a byte, and the importer would read one."""
    for node in model.nodes:
        types = (model.types[each] for each in (*node.input, *node.output) if each)
        if any(each.elem_type in (TensorProto.INT4, TensorProto.UINT4) for each in types):
            message = "4-bit integers are read only as the constant operands of DequantizeLinear"
            raise refuse(model.place_of(node), NOT_IMPORTED(message, "use 8 bits"))


def _problem(node: NodeProto, model: Model) -> Problem | None:
    if node.domain not in ("", RUNTIME_DOMAIN):
        # The importer would take the op for ONNX's own of that name.
        return NOT_IMPORTED(
            f"ops of the domain {quoted(node.domain)} have no known meaning",
            "export the model with standard ONNX ops",
        )
    if any(each.HasField("g") for each in node.attribute):
        return NOT_IMPORTED(
            "a kernel has no branches or loops that depend on data",
            "compile the parts around this node, and run it elsewhere",
        )
    if not all(each in model.types for each in filter(None, node.output)):
        # The importer would take the result for a scalar.
        fix = "declare its type and shape in the graph's value_info"
        return NOT_IMPORTED("ONNX cannot infer the type or the rank of the node's result", fix)
    return None
