"""The tools that a tile pass works with."""

import math
from functools import cached_property
from typing import Any, NamedTuple, TypeGuard, cast

from xdsl.dialects import func, memref, scf
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.affine import Affine, Value, residues, unknowns_of
from ...dialect.analysis.arithmetic import least
from ...dialect.analysis.indices import IndexAnalysis
from ...dialect.analysis.slicing import dependents_of, trace_forward
from ...dialect.analysis.solver import Facts, assume, implies
from ...dialect.analysis.views import kept_axes, offsets_of, sizes_of, subviews_to
from ...dialect.arguments import Argument
from ...dialect.assertions import RequireOp
from ...dialect.diagnostics import Kind, Problem, Report, Severity
from ...dialect.kernel import shape_of, strides_of
from ...dialect.op_kinds import Op, of_kind, ops_under
from ...dialect.ops import OFFSET, OPS, IsAicOp, IsAivOp, location_of
from ...dialect.target.hardware import CoreKind
from ...dialect.target.instruction import Instruction
from ...dialect.target.operands import PointerOperand
from ...dialect.tile_map import MapOp
from ...dialect.tiles import (
    AllocOp,
    Index,
    LoadOp,
    StoreOp,
    Tile,
    TileAccessOp,
    TileWindow,
    flattened_at,
)
from ..optimize.index_builder import Condition, IndexBuilder, sees_outer_values
from .guards import Guards

BAD_TILE = Kind("bad-tile", Severity.ERROR, "A tile op asks for what the chip cannot do.")


class View(NamedTuple):
    """Where a `memref.subview`, or a nest of them, lies in a kernel's argument."""

    array: SSAValue
    offsets: list[Value]
    """One for each axis of the argument."""
    axes: list[int]
    """The axis of the argument that each axis of the view is."""
    sizes: list[Value]
    """One for each axis of the view. A view ends at the edge of what it is taken of."""


class Lowering:
    """One pass's work on one kernel: its report, and its analysis and builder of indices."""

    def __init__(
        self, function: func.FuncOp, report: Report, indices: IndexAnalysis | None = None
    ) -> None:
        self.function, self.report = function, report
        self.indices = indices or IndexAnalysis(function)

    @cached_property
    def builder(self) -> IndexBuilder:
        return IndexBuilder.extending(self.indices)

    @cached_property
    def required(self) -> Facts:
        """What the kernel's requirements say."""
        return Guards(self.indices).facts_in(self.function.body.block)

    @cached_property
    def _data(self) -> set[SSAValue]:
        return influenced_by([op.res for op in self.ops(memref.LoadOp)])

    def depends_on_data(self, field: Argument) -> bool:
        """Whether an integer that the kernel loads from an array has a say in a value."""
        return field in self._data

    def require_not_empty(self, op: Operation, extent: Value, facts: Facts, why: str) -> None:
        """Has the launcher refuse an empty array, where only that leaves `extent` below 1."""
        for name, size in self.indices.sizes.items():
            if (
                unknowns_of(extent) == unknowns_of(size)
                and not self._is_stated(f"{name} >= 1")
                and not implies(facts, extent - 1)
                and implies(assume(facts, size - 1) or facts, extent - 1)
            ):
                self._require(op, self.builder.test("sge", size, 1), f"{name} >= 1 ({why})")

    def require_even(self, op: Operation, size: Value, subject: str, why: str) -> None:
        """Refuses an array's size or stride that is odd, now or else in the launcher."""
        if isinstance(size, int):
            if size % 2:
                self.add(op, BAD_TILE(f"{subject} is {size}, but {why}", f"pad it to {size + 1}"))
        elif residues(size, 2) != {0}:
            names = (name for name, each in self.indices.sizes.items() if each == size)
            if not self._is_stated(claim := f"{next(names, subject)} is even"):
                self._require(op, self.builder.test("eq", size % 2, 0), f"{claim} ({why})")

    def _is_stated(self, claim: str) -> bool:
        stated = (each for each in self.function.body.block.ops if isinstance(each, RequireOp))
        return any(each.message.data.startswith(f"{claim} (") for each in stated)

    def _require(self, op: Operation, holds: Condition, message: str) -> None:
        required = RequireOp(cast(SSAValue, holds), message)
        place = self.function.body.block.find_ancestor_op_in_block(op)
        put_before(cast(Operation, place), required)
        required.location = op.location

    def ops(self, type_: type[Op]) -> list[Op]:
        """The kernel's ops of a type, in program order."""
        return of_kind(type_, ops_in(self.function))

    def add(self, op: Operation, problem: Problem) -> None:
        self.report.add(location_of(op), problem)

    def expr(self, field: Argument | None) -> Value:
        """The expression in an op's field. One that is left out counts as 0."""
        return 0 if field is None else self.indices.expr(field)

    def extents(self, op: AllocOp | LoadOp | StoreOp | MapOp) -> tuple[Value, Value]:
        return self.expr(op.rows), self.expr(op.columns)

    def origin(self, window: TileWindow) -> list[Value]:
        """Where a window starts, ending with its row and its column."""
        indices = window.rows_last([*map(self.expr, window.origin)])
        return [*[0] * (2 - len(indices)), *indices]

    def shape(self, array: SSAValue) -> list[Value]:
        return [self.indices.size(array, axis) for axis in range(len(shape_of(array)))]

    def view(self, value: SSAValue) -> View:
        """An argument counts as a view of all of itself."""
        array, subviews = subviews_to(value)
        sizes = self.shape(array)
        offsets, axes = list[Value]([0] * len(sizes)), list(range(len(sizes)))
        for op in subviews:
            for at, (start, size) in enumerate(zip(offsets_of(op), sizes_of(op), strict=True)):
                offsets[axes[at]] += self.expr(start)
                sizes[at] = least(self.required, self.expr(size), sizes[at] - self.expr(start))
            kept = kept_axes(op)
            axes, sizes = [axes[at] for at in kept], [sizes[at] for at in kept]
        return View(array, offsets, axes, sizes)

    def sizes(self, window: TileWindow) -> list[Any]:
        """The sizes of a window's array as the op sees it, in the order of `origin`."""
        sizes = flattened_at(window.flatten, self.view(window.base).sizes)
        return [1] * (2 - len(sizes)) + window.rows_last(sizes)

    def strides(self, window: TileWindow) -> list[Any]:
        """The elements from one entry to the next on each axis of `sizes`."""
        sizes = self.sizes(window._replace(row_axis=None))
        if len(strides := strides_of(window.base) or ()) > 1:
            return window.rows_last(strides)
        return window.rows_last([math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))])

    def call(self, instruction: type[Instruction], **operands: Any) -> Operation:
        """An instruction's op, without its defaults. A pointer may be a pair, with an offset."""
        arguments: dict[str, Argument] = {}
        for name, given in operands.items():
            operand = instruction.operands[name]
            if isinstance(operand, PointerOperand) and isinstance(given, tuple):
                arguments[name], offset = cast(tuple[SSAValue, Value | SSAValue], given)
                if isinstance(offset, SSAValue):
                    arguments[name + OFFSET] = offset
                elif offset != 0:
                    hint = f"{cast(SSAValue, arguments[name]).name_hint or name}_offset"
                    arguments[name + OFFSET] = self.builder.operand(offset, hint)
            elif isinstance(given, Affine):
                arguments[name] = self.builder.operand(given, name)
            elif given != operand.default:
                arguments[name] = given
        return OPS[instruction].of(arguments)


def influenced_by(values: list[SSAValue]) -> set[SSAValue]:
    """`values`, what is computed from them, and the variables of the loops that they bound."""

    def step(use: Use) -> list[SSAValue]:
        op = use.operation
        is_bound = isinstance(op, scf.ForOp) and op.operands[use.index] in (op.lb, op.ub, op.step)
        return [*dependents_of(use), *(op.regions[0].block.args if is_bound else ())]

    return set(trace_forward(values, step))


def ops_in(holder: Operation) -> list[Operation]:
    """The ops in an op's regions in program order, but for those of vector functions."""
    return ops_under(holder, sees_outer_values)[1:]


def put_before(place: Operation, *ops: Operation, condition: Condition = True) -> None:
    """Inserts ops. Under a condition, they join the branch just before if that has the same."""
    previous = place.prev_op
    if (
        isinstance(previous, scf.IfOp)
        and previous.cond is condition
        and not previous.false_region.blocks
    ):
        point = InsertPoint.before(cast(Operation, previous.true_region.block.last_op))
        _put(point, place, ops, True)
    else:
        _put(InsertPoint.before(place), place, ops, condition)


def put_after(place: Operation, *ops: Operation, condition: Condition = True) -> None:
    _put(InsertPoint.after(place), place, ops, condition)


def put_tile_before(
    place: Operation, name: str, tile: Tile, buffers: int | None = None
) -> SSAValue:
    """Allocates a tile."""
    put_before(place, alloc := AllocOp(tile, buffers=buffers))
    alloc.results[0].name_hint = name
    return alloc.results[0]


def moved_origin(lowering: Lowering, window: TileWindow, axis: int, distance: Value) -> list[Index]:
    """A window's origin, moved along its rows (`axis` -2) or its columns (-1)."""
    origin = list(window.origin)
    if distance != 0:
        axis = window.rows_last(range(len(origin)))[axis]
        origin[axis] = lowering.builder.argument(lowering.expr(origin[axis]) + distance)
    return origin


def branch(condition: SSAValue, *ops: Operation) -> scf.IfOp:
    """An `scf.if` with no else. `create` leaves out the constructor's slow checks of its fields."""
    body = Region(Block([*ops, scf.YieldOp.create()]))
    return scf.IfOp.create(operands=[condition], regions=[body, Region()])


def on_core_of(op: TileAccessOp, call: Operation) -> list[Operation]:
    """A call that any core could make, under a test for the kind of core that runs `op`."""
    test = IsAivOp() if CoreKind.AIV in op.runs_on else IsAicOp()
    call.location = op.location
    return [test, branch(test.result, call)]


def _put(
    point: InsertPoint, source: Operation, ops: tuple[Operation, ...], condition: Condition
) -> None:
    if condition is False:
        for op in ops:
            op.drop_all_references()
        return
    placed = ops if condition is True else (branch(condition, *ops),)
    for op in (*ops, *placed):
        op.location = source.location
    Rewriter.insert_op(placed, point)


def loops_around(op: Operation, inside: Block | None = None) -> list[scf.ForOp]:
    """The loops around an op, innermost first, as far out as the block `inside`."""
    loops: list[scf.ForOp] = []
    while op.parent is not inside and (parent := op.parent_op()):
        if isinstance(op := parent, scf.ForOp):
            loops.append(op)
    return loops


def is_argument(value: SSAValue) -> TypeGuard[BlockArgument]:
    return isinstance(value, BlockArgument) and isinstance(value.block.parent_op(), func.FuncOp)


def users_of(tile: SSAValue) -> list[TileAccessOp]:
    return list(dict.fromkeys(cast(TileAccessOp, use.operation) for use in tile.uses))
