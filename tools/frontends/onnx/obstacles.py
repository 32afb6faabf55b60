"""Finds every node that keeps a model from compiling."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

from onnx import NodeProto, TensorProto, helper
from xdsl.context import Context

from ....dialect import faults
from ....dialect.diagnostics import (
    CompileError,
    Location,
    Note,
    Problem,
    Report,
    Severity,
    collecting,
)
from ....passes.match import MatchPass
from ....passes.match.terms import BAD_TILING, NO_EPILOGUE, NO_MATMUL
from ..iree import NOT_IMPORTED
from .cuts import advice_on_cutting
from .faults import IN_THE_WAY
from .importer import module_of
from .inference import shape_of
from .model import Model, operands_of

_REFUSALS = (
    NOT_IMPORTED,
    NO_MATMUL,
    NO_EPILOGUE,
    BAD_TILING,
    faults.NOT_MODELLED,
    faults.INVALID_IR,
)
_NARROWER: dict[int, int] = {TensorProto.INT64: TensorProto.INT32}


def report_obstacles(model: Model, report: Report) -> None:
    """If the report refuses a node, adds an error that lists the others that would be refused."""
    refused = {e.location: e.problem for e in report.diagnostics if e.problem.kind in _REFUSALS}
    model = model.part(model.outputs, model.inputs)
    data = _data_tensors(model)
    nodes = [node for node in model.nodes if data.intersection(node.output)]
    if not refused or len(nodes) < 2:
        return
    # A node that compiles alone may be refused for what is around it.
    causes = {place: problem for place, problem in refused.items() if place in model.places}
    tried: dict[Hashable, tuple[int, Problem] | None] = {}
    untried = 0
    for node in nodes:
        alone = model.part([each for each in node.output if each], data - set(node.output))
        if not all(each in model.types for each in alone.inputs):
            untried += 1
            continue
        if (key := _likeness(alone)) not in tried:
            tried[key] = _refusal(alone, node)
        if refusal := tried[key]:
            position, problem = refusal
            causes[model.place_of(alone.nodes[position])] = problem
    if not causes:
        return
    total = len({node.name for node in model.nodes})
    message = f"{len(causes)} of the model's {total} nodes cannot be compiled"
    if untried:
        message += f", and {untried} more cannot be tried"
    advice = advice_on_cutting(model, data, causes.keys())
    others = {place: problem for place, problem in causes.items() if place not in refused}
    report.add(Location(model.file), IN_THE_WAY(message, advice, *_notes(model, others)))


def _data_tensors(model: Model) -> set[str]:
    """The tensors that depend on the inputs' elements, and not just on shapes and constants."""
    data = set(model.inputs)
    for node in model.nodes:
        if node.op_type not in ("Shape", "Size") and data.intersection(operands_of(node)):
            data.update(filter(None, node.output))
    return data


def _likeness(model: Model) -> Hashable:
    """What a part shares with its copies in other layers: all but names and weights."""
    numbers: dict[str, int] = {}

    def tensor(name: str) -> Hashable:
        type_, values = model.types.get(name), model.constants.get(name)
        sizes = type_ and tuple(e if isinstance(e, int) else None for e in shape_of(type_))
        # Axes, shapes and exponents decide what a node is. Scales and zero points do not.
        decides = values is not None and values.size <= 8 and (values == values // 1).all()
        content = (
            values.tobytes() if values is not None and decides and values.itemsize > 1 else None
        )
        number = numbers.setdefault(name, len(numbers))
        return number, type_ and type_.elem_type, sizes, values is None, content

    return tuple(
        (
            (node.domain, node.op_type, *(each.SerializeToString() for each in node.attribute)),
            tuple(map(tensor, (*node.input, *node.output))),
        )
        for node in model.nodes
    )


def _refusal(alone: Model, node: NodeProto) -> tuple[int, Problem] | None:
    """Tries a node after those that give it shapes and constants. Says which fails, and why."""
    nodes, outputs, types = list(alone.nodes), list(alone.outputs), dict(alone.types)
    for at, name in enumerate(outputs):
        # A kernel cannot return an int64, but may compute with one.
        if name in types and (element := _NARROWER.get(types[name].elem_type)):
            outputs[at] = narrow = f"{name}\0"
            nodes.append(helper.make_node("Cast", [name], [narrow], node.name, to=element))
            types[narrow] = helper.make_tensor_type_proto(
                element, shape_of(types[name])
            ).tensor_type
    with suppress(CompileError), collecting(report := Report()):
        module = module_of(replace(alone, nodes=nodes, outputs=outputs, types=types), report)
        MatchPass().apply(Context(), module)
    positions = {alone.place_of(each): at for at, each in enumerate(alone.nodes)}
    errors = (each for each in report.diagnostics if each.severity is Severity.ERROR)
    return next(((positions.get(each.location, -1), each.problem) for each in errors), None)


def _notes(model: Model, causes: dict[Location, Problem]) -> list[Note]:
    """One for each cause, with its nodes in the model's order."""
    groups: dict[str, list[str]] = {}
    for place in filter(causes.__contains__, dict.fromkeys(model.places)):
        node = place.file.removeprefix(f"{model.file}: ")
        groups.setdefault(causes[place].message, []).append(node)
    whole = Location(model.file)
    return [Note(whole, "\n    ".join([f"{why}:", *nodes])) for why, nodes in groups.items()]
