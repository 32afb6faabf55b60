"""The names by which the user knows the modules and the tensors of a graph."""

import re
import traceback
from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

from torch import nn
from torch.fx import Graph, Node

from ....dialect.interface import Origin
from ...api.kernel import Kernel
from .ops import is_tensor

_NAME = "xdsl_ascend_name"
_MODULE = "xdsl_ascend_module"
_TABLES = ("_modules", "_parameters", "_buffers")


class Names:
    """Those of one graph of TorchDynamo. It has to be made while the model is being called.

    TorchDynamo names things from the frame that it traces. After a graph break that may be a
    submodule's, whose `fc.weight` is not the model's. So weights are looked up by identity.
    """

    def __init__(self, traced: Graph, values: Sequence[object]) -> None:
        keys = _keys_of_running_model()
        self._inputs: list[str] = []
        self._prefix = ""
        """The path of the module whose frame is traced, with a final dot."""
        for node, value in zip(traced.find_nodes(op="placeholder"), values, strict=True):
            source = getattr(getattr(node.meta.get("grapharg"), "source", None), "name", None)
            source = source if isinstance(source, str) else node.name
            if (key := keys.get(id(value))) is None:
                local = _dotted(source)
                self._inputs.append(f"{local} (input)" if local in keys.values() else local)
                continue
            self._inputs.append(key)
            if key.endswith(path := "." + _below_variable(source)):
                self._prefix = key.removesuffix(path) + "."

    def attach(self, graph: Graph) -> None:
        """Names each node of an ATen graph in its `meta`, which survives the graph's cutting."""
        for node in graph.nodes:
            node.meta[_NAME] = self._described(node.meta.get("desc")) or f"%{node.name}"
            path = ""
            if stack := node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack"):
                source, _ = list(stack.values())[-1]
                path = _below_variable(source)
            node.meta[_MODULE] = (self._prefix + path).rstrip(".")

    def _described(self, description: Any) -> str | None:
        match type(description).__name__:
            case "PlainAOTInput":
                return self._inputs[int(description.idx)]
            case "SubclassGetAttrAOTInput" if base := self._described(description.base):
                return f"{base}.{description.attr}"
            case _:
                return None


def module_of(node: Node) -> str:
    return node.meta[_MODULE]


def tensors_of(part: Graph, kernel: Kernel) -> dict[str, str]:
    """The name of the tensor for each of a kernel's arguments and results."""
    inputs = filter(is_tensor, part.find_nodes(op="placeholder"))
    results = cast(tuple[Node, ...], part.output_node().args[0])
    return {
        parameter.name: node.meta[_NAME]
        for origin, nodes in ((Origin.OWN, inputs), (Origin.RESULT, results))
        for parameter, node in zip(kernel.function.parameters_from(origin), nodes, strict=True)
    }


def _keys_of_running_model() -> dict[int, str]:
    """By a tensor's identity, its key in the outermost module that is being called."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    running = [e.f_locals["self"] for e in frames if e.f_code is nn.Module.__call__.__code__]
    if not running:
        return {}
    model: nn.Module = getattr(running[-1], "_orig_mod", running[-1])
    return {id(each): key for key, each in chain(model.named_parameters(), model.named_buffers())}


def _below_variable(source: str) -> str:
    """`up` for `L['self'].up`, or for `L['args'][0].up`."""
    return _dotted(source.partition(".")[2])


def _dotted(source: str) -> str:
    """A source such as `L['self']._modules['up']` as a path, such as `self.up`."""
    quoted_or_bare = re.findall(r"'([^']*)'|([\w-]+)", re.sub(r"^[LG](?=\[)", "", source))
    return ".".join(quoted or bare for quoted, bare in quoted_or_bare if bare not in _TABLES)
