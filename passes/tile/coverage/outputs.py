"""Finds the parts of an output that no store writes."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from xdsl.dialects import memref, scf
from xdsl.ir import Operation, SSAValue

from ....dialect.diagnostics import Kind, Problem, Severity
from ....dialect.kernel import Parameter
from ....dialect.tiles import LoadOp, StoreOp, TileWindow
from ..context import ops_in
from .boxes import Box, Interval, factors_of, gaps_between
from .evaluation import Evaluation, SampleLaunch, Step, Unknown

UNWRITTEN_OUTPUT = Kind("unwritten-output", Severity.WARNING, "Part of an output is never written.")


class OutputCoverage(NamedTuple):
    is_whole: bool
    """Whether the launch is known to write every element."""
    warning: tuple[Operation, Problem] | None = None


def stores_to(array: SSAValue) -> list[StoreOp]:
    """The stores to an array, if they see it in one shape and nothing else may write it."""
    users = [use.operation for use in array.uses]
    stores = [op for op in users if isinstance(op, StoreOp) and op.dst is array]
    is_plain = all(isinstance(op, StoreOp | LoadOp | memref.DimOp | memref.LoadOp) for op in users)
    return stores if is_plain and len({(op.flatten, op.row_axis) for op in stores}) == 1 else []


def output_coverage(launch: SampleLaunch, output: Parameter) -> OutputCoverage:
    """How much of an output the launch writes. Needs an output that has `stores_to` it."""
    stores, evaluation = stores_to(output.value), Evaluation(launch)
    writers: dict[Box, StoreOp] = {}
    unplaced: list[StoreOp] = []

    def observer(op: StoreOp) -> Step:
        read_origin = evaluation.origin_reader(window := op.dst_window)
        lines = (op.rows, op.columns)[:: -1 if op.transposed else 1]
        read_extents = evaluation.reader(*[1] * (len(window.origin) - 2), *lines)

        def observe() -> None:
            origin, extents = read_origin(), read_extents()
            if evaluation.guesses or Unknown in map(type, origin + extents):
                unplaced.append(op)
            elif min(sizes := cast(Sequence[int], extents)) > 0:
                pairs = zip(cast(Sequence[int], origin), sizes, strict=True)
                writers[tuple(Interval(start, start + size) for start, size in pairs)] = op

        return observe

    evaluation.run({op: observer(op) for op in stores})
    shape = launch.extents(stores[0].dst_window)
    if not writers or (factors := factors_of(writers)) is None:
        return OutputCoverage(is_whole=False)
    if factors == tuple((Interval(0, size),) for size in shape):
        return OutputCoverage(is_whole=True)
    # What the kernel reads back is a workspace, of which it uses what it needs.
    if unplaced or output.is_read:
        return OutputCoverage(is_whole=False)
    for axis, written in enumerate(factors):
        if gap := _mistaken_gap(launch, writers, axis, written, shape):
            store = next(op for box, op in writers.items() if box[axis].stop == gap.start)
            problem = _unwritten(launch, output.name, store.dst_window, axis, gap)
            return OutputCoverage(is_whole=False, warning=(store, problem))
    return OutputCoverage(is_whole=False)


def _mistaken_gap(
    launch: SampleLaunch,
    writers: dict[Box, StoreOp],
    axis: int,
    written: Sequence[Interval],
    shape: Sequence[int],
) -> Interval | None:
    """The first gap on an axis, unless the stores look like a window that was meant."""
    size, (start, stop) = shape[axis], written[0]
    if start > 0 or size not in _operand_sizes(launch):
        return None  # The output has room for more than the operands give.
    if gaps := gaps_between(written):
        return None if any(map(_is_conditional, set(writers.values()))) else gaps[0]
    steps_over_rows = axis == len(shape) - 2 and len({box[axis] for box in writers}) > 1
    is_first_head = size % stop == 0 and not steps_over_rows
    return None if stop >= size or is_first_head else Interval(stop, size)


def _operand_sizes(launch: SampleLaunch) -> set[int]:
    loads = (op for op in ops_in(launch.kernel.function) if isinstance(op, LoadOp))
    windows = (op.src_window for op in loads if not op.src_window.is_tile)
    return {size for each in windows for size in launch.extents(each)}


def _is_conditional(op: Operation) -> bool:
    parent = op.parent_op()
    return parent is not None and (isinstance(parent, scf.IfOp) or _is_conditional(parent))


def _unwritten(
    launch: SampleLaunch, name: str, window: TileWindow, axis: int, gap: Interval
) -> Problem:
    shape = launch.extents(window)
    if axis < len(shape) - 2:
        own_axis = window.rows_last(range(len(shape)))[axis]
        part = f"entries {gap} of the {shape[axis]} on axis {own_axis} of '{name}'"
    else:
        lines = "rows" if axis == len(shape) - 2 else "columns"
        part = f"{lines} {gap} of the {shape[axis]} in '{name}'"
    message = f"{launch.example}{part} are never written"
    if gap.stop < shape[axis]:
        return UNWRITTEN_OUTPUT(message, "make the loop's step equal to the window's size")
    fix = "loop to the end of the axis, and round a count of tiles up"
    note = "a window is cut off at the edge of its array"
    return UNWRITTEN_OUTPUT(message, fix + launch.requirement_advice, note=note)
