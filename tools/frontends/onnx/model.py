"""An ONNX graph whose tensors have types, and whose nodes know their place in the user's file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray
from onnx import NodeProto, TypeProto, helper

from ....dialect.diagnostics import Location

STANDARD_DOMAINS = ("", "ai.onnx")
RUNTIME_DOMAIN = "com.microsoft"
"""That of onnxruntime's own ops."""
FIRST_AXIS = "first_axis"
"""Our attribute of a softmax from before opset 13, which spans all axes from that one on."""


@dataclass(frozen=True)
class Model:
    file: str
    name: str
    opsets: Mapping[str, int]
    inputs: Sequence[str]
    outputs: Sequence[str]
    nodes: Sequence[NodeProto]
    """In topological order. The name of each is an index into `places`."""
    places: Sequence[Location]
    """Of the file's nodes. Several nodes share one if they were made from one."""
    constants: Mapping[str, NDArray[Any]]
    types: Mapping[str, TypeProto.Tensor]
    """Of each tensor whose element type and rank are known."""

    def place_of(self, node: NodeProto) -> Location:
        return self.places[int(node.name)]

    def unsigned_width(self, name: str) -> int | None:
        """The bits of a tensor's elements, if they are unsigned."""
        dtype = helper.tensor_dtype_to_np_dtype(self.types[name].elem_type)
        return 8 * dtype.itemsize if dtype.kind == "u" else None

    def part(self, outputs: Sequence[str], given: Collection[str]) -> "Model":
        """What computes `outputs`. Its inputs are the tensors of `given` that it needs."""
        needed = dict.fromkeys(outputs)
        nodes: list[NodeProto] = []
        for node in reversed(self.nodes):
            if any(each in needed and each not in given for each in node.output):
                nodes.append(node)
                needed |= dict.fromkeys(operands_of(node))
        made = {each for node in nodes for each in node.output}
        return replace(
            self,
            inputs=[each for each in needed if each in given and each not in made],
            outputs=outputs,
            nodes=nodes[::-1],
            constants={each: self.constants[each] for each in needed if each in self.constants},
        )


def operands_of(node: NodeProto) -> Iterable[str]:
    """The tensors that a node reads, with those that its branches or its body read."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from operands_of(inner)


def padded_inputs(node: NodeProto, count: int) -> list[str]:
    """A node's inputs, with an empty name for each optional one that is left off the end."""
    return [*node.input, *[""] * (count - len(node.input))]


def attributes_of(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def quoted(name: str) -> str:
    """A name from the file for a message: on one line, and without control characters."""
    return repr(name if len(name) <= 120 else f"...{name[-117:]}")
