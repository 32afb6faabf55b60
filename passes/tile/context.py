"""What the steps of lowering one kernel share."""

from collections.abc import Generator
from functools import cached_property
from typing import Any, TypeGuard, TypeVar, cast

from xdsl.dialects import func, scf
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.affine import Affine, Value
from ...dialect.arguments import Argument
from ...dialect.diagnostics import Kind, Problem, Report, Severity
from ...dialect.kernel import shape_of
from ...dialect.ops import OFFSET, OPS, location_of
from ...dialect.target.instruction import Instruction
from ...dialect.target.operands import PointerOperand
from ...dialect.target.quant import Scales
from ...dialect.tiles import TileOp, flattened_at
from ..optimize.indices import Condition, Indices

BAD_TILE = Kind("bad-tile", Severity.ERROR, "A tile op asks for what the cube cannot do.")

Op = TypeVar("Op", bound=Operation)


class Lowering:
    def __init__(self, function: func.FuncOp, scales: Scales, report: Report) -> None:
        self.function, self.scales, self.report = function, scales, report

    @cached_property
    def indices(self) -> Indices:
        return Indices(self.function)

    def clean_indices(self) -> None:
        """The next use of `indices` reads the function afresh."""
        if indices := vars(self).pop("indices", None):
            indices.sweep()

    def ops(self, type_: type[Op]) -> list[Op]:
        return [op for op in ops_in(self.function) if isinstance(op, type_)]

    def add(self, op: Operation, problem: Problem) -> None:
        self.report.add(location_of(op), problem)

    def expr(self, op: TileOp, name: str, default: int = 0) -> Value:
        return self.indices.expr(op.get(name, default))

    def extents(self, op: TileOp) -> tuple[Value, Value]:
        return self.expr(op, "rows"), self.expr(op, "columns")

    def origin(self, op: TileOp, name: str) -> list[Value]:
        """At least a row and a column."""
        origin = [self.indices.expr(each) for each in op.window(name).origin]
        return [0] * (2 - len(origin)) + origin

    def sizes(self, op: TileOp, name: str) -> list[Any]:
        """Of an array as `op` sees it, with at least two axes."""
        array = op.get(name)
        sizes = [self.indices.size(array, axis) for axis in range(len(shape_of(array)))]
        return [1] * (2 - len(sizes)) + flattened_at(op.flatten(name), sizes)

    def call(self, instruction: type[Instruction], **operands: Any) -> Operation:
        """A pointer may come with an offset, as a pair. Defaults are left out."""
        arguments: dict[str, Argument] = {}
        for name, given in operands.items():
            operand = instruction.operands[name]
            if isinstance(operand, PointerOperand) and isinstance(given, tuple):
                arguments[name], offset = cast(tuple[SSAValue, Value], given)
                if offset != 0:
                    hint = f"{cast(SSAValue, arguments[name]).name_hint or name}_at"
                    arguments[name + OFFSET] = self.indices.argument(offset, hint)
            elif isinstance(given, Affine):
                arguments[name] = self.indices.value(given, name)
            elif given != operand.default:
                arguments[name] = given
        return OPS[instruction].of(arguments)


def ops_in(holder: Operation) -> Generator[Operation]:
    for region in holder.regions:
        for block in region.blocks:
            for op in block.ops:
                yield op
                if op.regions:
                    yield from ops_in(op)


def put_before(place: Operation, *ops: Operation, condition: Condition = True) -> None:
    """Under a condition, they join the branch just before if that has the same one."""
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


def branch(condition: SSAValue, *ops: Operation) -> scf.IfOp:
    return scf.IfOp(condition, [], Region(Block([*ops, scf.YieldOp()])))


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
    """Innermost first, as far out as the block `inside`."""
    loops: list[scf.ForOp] = []
    while op.parent is not inside and (parent := op.parent_op()):
        if isinstance(op := parent, scf.ForOp):
            loops.append(op)
    return loops


def is_argument(value: SSAValue) -> TypeGuard[BlockArgument]:
    return isinstance(value, BlockArgument) and isinstance(value.block.parent_op(), func.FuncOp)


def users_of(tile: SSAValue) -> list[TileOp]:
    return list(dict.fromkeys(cast(TileOp, use.operation) for use in tile.uses))
