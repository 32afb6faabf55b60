"""The names by which the user knows the modules and the tensors of a graph."""

import re
from collections.abc import Sequence
from typing import Any, cast

from torch.fx import Graph, Node

from ....dialect.interface import Origin
from ...api.kernel import Kernel
from .ops import is_tensor

_NAME = "xdsl_ascend_name"
_TABLES = ("_modules", "_parameters", "_buffers")


def module_of(node: Node) -> str:
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack")
    if not stack:
        return ""
    source, _ = list(stack.values())[-1]  # Such as "L['self'].layers.0.up" or "L['args'][0].up".
    return _dotted(source.partition(".")[2])


def input_names(traced: Graph) -> list[str]:
    """For each input of TorchDynamo's graph: its key in `state_dict`, or else its variable."""

    def name_of(node: Node) -> str:
        source = getattr(getattr(node.meta.get("grapharg"), "source", None), "name", None)
        if not isinstance(source, str):
            return node.name
        # `fn` is the variable of PyTorch's wrapper around a module of its own.
        return _dotted(re.sub(r"^L\['(self|fn)'\]\.|^[LG](?=\[)", "", source))

    return [name_of(each) for each in traced.find_nodes(op="placeholder")]


def name_tensors(graph: Graph, inputs: Sequence[str]) -> None:
    """Names each node of an ATen graph in its `meta`, which survives the cutting of the graph."""

    def described(description: Any) -> str | None:
        match type(description).__name__:
            case "PlainAOTInput":
                return inputs[int(description.idx)]
            case "SubclassGetAttrAOTInput" if base := described(description.base):
                return f"{base}.{description.attr}"
            case _:
                return None

    for node in graph.nodes:
        node.meta[_NAME] = described(node.meta.get("desc")) or f"%{node.name}"


def tensors_of(part: Graph, kernel: Kernel) -> dict[str, str]:
    """The name of the tensor for each of a kernel's arguments and results."""
    inputs = filter(is_tensor, part.find_nodes(op="placeholder"))
    results = cast(tuple[Node, ...], part.output_node().args[0])
    return {
        parameter.name: node.meta[_NAME]
        for origin, nodes in ((Origin.OWN, inputs), (Origin.RESULT, results))
        for parameter, node in zip(kernel.function.parameters_from(origin), nodes, strict=True)
    }


def _dotted(source: str) -> str:
    return ".".join(each for each in re.findall(r"\w+", source) if each not in _TABLES)
