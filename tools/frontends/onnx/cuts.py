"""Advice on where to cut a model whose nodes do not all compile."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from os.path import lexists
from typing import Any

import onnx
from onnx import NodeProto, helper

from ....dialect.diagnostics import Location
from ....interpreter.workspace import workspace
from .inference import shape_of
from .model import Model, operands_of, quoted

_onnx: Any = onnx  # Its functions of paths are only partly typed.
_MATMULS = ("Gemm", "MatMul", "MatMulInteger", "MatMulNBits", "QGemm", "QLinearMatMul")


def advice_on_cutting(model: Model, data: set[str], blocked: Collection[Location]) -> str:
    """Offers the part between refused nodes that has the most matmuls, if any has one."""
    elsewhere = f"run {'those nodes' if len(blocked) > 1 else 'that node'} elsewhere"
    parts = (each for each in _parts(model, data, blocked) if _matmuls(each))
    part = max(parts, key=lambda each: (_matmuls(each), len(each.nodes)), default=None)
    if part is None:
        return elsewhere
    if unknown := [e for e in (*part.inputs, *part.outputs) if e not in model.types]:
        return (
            f"{elsewhere}; to find a part that compiles, declare the type and shape of "
            f"{quoted(unknown[0])} in the graph's value_info"
        )
    total = _matmuls(model)
    matmuls = f"{_matmuls(part)} of the {total} matmuls" if total > 1 else "the only matmul"
    size = f"{len(part.nodes)} node{'s' * (len(part.nodes) > 1)}"
    advice = f"{elsewhere}; extract and compile the largest part left ({size}, with {matmuls})"
    if line := _extraction(part):
        return f"{advice}:\n    {line}"
    inputs, outputs = (", ".join(map(quoted, each)) for each in (part.inputs, part.outputs))
    return f"{advice}, which goes from {inputs} to {outputs}"


def _matmuls(model: Model) -> int:
    return sum(node.op_type in _MATMULS for node in model.nodes)


def _parts(model: Model, data: set[str], blocked: Collection[Location]) -> Iterator[Model]:
    depths: dict[str, int] = {}  # The most refused nodes on a path to each tensor.
    groups: dict[int, list[NodeProto]] = {}
    for node in model.nodes:
        depth = max((depths.get(each, 0) for each in operands_of(node)), default=0)
        is_blocked = model.place_of(node) in blocked
        depths |= dict.fromkeys(node.output, depth + is_blocked)
        if not is_blocked and data.intersection(node.output):
            groups.setdefault(depth, []).append(node)
    nodes = [node for node in model.nodes if data.intersection(node.output)]
    given = data.union(*(node.output for node in model.nodes if model.place_of(node) in blocked))
    for group in groups.values():
        inside = dict.fromkeys(each for node in group for each in node.output)
        outside = (node for node in nodes if inside.keys().isdisjoint(node.output))
        wanted = {*model.outputs, *(each for node in outside for each in operands_of(node))}
        yield model.part([each for each in inside if each in wanted], given - inside.keys())


def _extraction(part: Model) -> str | None:
    """A line of Python that saves a part. Its calls are tried, since they fail in many ways."""
    inputs, outputs = [*reversed(part.inputs)], [*part.outputs]
    names = (f"part{number if number > 1 else ''}.onnx" for number in count(1))
    target = next(each for each in names if not lexists(each))
    with suppress(Exception), workspace() as scratch:
        _onnx.utils.extract_model(part.file, scratch.folder / target, inputs, outputs)
        return f"onnx.utils.extract_model{part.file, target, inputs, outputs!r}"
    # That function knows no type after an op of onnxruntime's, and its checker is stricter.
    cut = [(e, part.types[e].elem_type, shape_of(part.types[e])) for e in (*inputs, *outputs)]
    with suppress(Exception):
        whole = _onnx.load(part.file)
        whole.graph.value_info.extend(helper.make_tensor_value_info(*each) for each in cut)
        graph = _onnx.utils.Extractor(whole).extract_model(inputs, outputs).graph
        # The file lacks a tensor that only the inlining of a local function has named.
        if not {each for node in graph.node for each in node.output}.issuperset(outputs):
            return None
        graph.SerializeToString()
        return (
            f"m = onnx.load({part.file!r}); "
            f"m.graph.value_info.extend(onnx.helper.make_tensor_value_info(*e) for e in {cut!r}); "
            f"onnx.save(onnx.utils.Extractor(m).extract_model{inputs, outputs!r}, {target!r})"
        )
    return None
