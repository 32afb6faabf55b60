"""The affine expression that each index value of a function computes. It never changes the IR."""

from collections.abc import Callable
from typing import NamedTuple, cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, i1
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ..arguments import Argument, constant_of
from ..kernel import CORE, MAX_SIZE, KernelFunction, shape_of
from ..ops import BlockIdxOp, BlockNumOp, SubBlockIdOp
from ..scalars import DIVISIONS, INDEX, SCALAR_OPS, binary_function, width_of
from .affine import Affine, Atom, Value, choice, high_of, low_of, unknown
from .arithmetic import symbolic_result
from .induction import Invariants, invariants_of
from .views import kept_axes, sizes_of


class ArraySize(NamedTuple):
    """The run-time size of an axis of a kernel's argument."""

    array: SSAValue
    axis: int


Source = SSAValue | ArraySize | type[BlockIdxOp]
"""What an unknown stands for. A size or the block's index need not be in the IR yet."""

_EXTREMES = arith.MinSIOp | arith.MaxSIOp


def is_small(expr: Value) -> bool:
    """Whether a value is far from wrapping around, which affine expressions do not do."""
    return max(-low_of(expr), high_of(expr)) < 2**62


class IndexAnalysis:
    """Finds expressions on demand. A value that is not affine becomes an unknown.

    A loop's counter has bounds only if the loop counts from 0 by 1, as `ascend-clean-indices`
    makes it do. An index that a loop carries has those that induction proves.
    """

    def __init__(self, function: func.FuncOp) -> None:
        self.function = function
        self._kernel = KernelFunction(function) if CORE in function.attributes else None
        self._exprs: dict[SSAValue, Value] = {}
        self._block_index: Value | None = None
        self._invariants: dict[scf.ForOp, Invariants] = {}
        self.sources: dict[Atom, Source] = {}
        self.sizes: dict[str, Value] = {}
        """The run-time sizes that have been asked for, by name."""

    def expr(self, argument: Argument) -> Value:
        if not isinstance(argument, SSAValue):
            return int(argument)
        # Operands come first, from a work list: a long chain of ops would overflow the stack.
        pending = [] if argument in self._exprs else [argument]
        while pending:
            value = pending.pop()
            is_scalar_op = isinstance(value, OpResult) and type(value.op) in SCALAR_OPS
            inputs = cast(OpResult, value).op.operands if is_scalar_op else ()
            if missing := [e for e in inputs if e.type == INDEX and e not in self._exprs]:
                pending += (value, *reversed(missing))
            elif value not in self._exprs:
                self._exprs[value] = self._analyse(value)
        return self._exprs[argument]

    def record(self, value: SSAValue, expr: Value) -> None:
        """Notes the expression of a value that a rewrite has made."""
        self._exprs[value] = expr

    def size(self, array: SSAValue, axis: int) -> Value:
        """The size of an axis of a kernel's argument, or of a view of one."""
        if (static := shape_of(array)[axis]) != DYNAMIC_INDEX:
            return static
        if isinstance(view := array.owner, memref.SubviewOp):
            return self.expr(sizes_of(view)[kept_axes(view)[axis]])
        if isinstance(view, memref.CastOp):
            return self.size(view.source, axis)
        parameters = cast(KernelFunction, self._kernel).parameters
        name = next(str(each.shape[axis]) for each in parameters if each.value is array)
        if name not in self.sizes:
            self.sizes[name] = self._unknown(ArraySize(array, axis), 0, MAX_SIZE)
        return self.sizes[name]

    def select(self, condition: SSAValue | bool, chosen: Value, otherwise: Value) -> Value:
        return choice(self.expr(condition) - 1, chosen, otherwise)

    def condition_of(self, atom: Atom) -> SSAValue | None:
        """The comparison, or the join of several, that an unknown stands for."""
        if not isinstance(value := self.sources[atom], SSAValue):
            return None
        is_test = isinstance(value.owner, arith.CmpiOp | arith.AndIOp | arith.OrIOp)
        return value if is_test and value.type == i1 else None

    def is_known_at(self, expr: Value, op: Operation) -> bool:
        """Whether all that `expr` depends on is defined before `op`."""
        for atom in expr.unknowns if isinstance(expr, Affine) else ():
            if not isinstance(value := self.sources[atom], SSAValue):
                continue
            owner = value.owner
            block = owner if isinstance(owner, Block) else cast(Block, owner.parent)
            user = block.find_ancestor_op_in_block(op)
            if user is None or not (isinstance(owner, Block) or owner.is_before_in_block(user)):
                return False
        return True

    def iterations(self, loop: scf.ForOp) -> Value | None:
        """How often a loop runs, if it has a constant step."""
        if loop.step.type != INDEX:
            return None
        step, span = self.expr(loop.step), self.expr(loop.ub) - self.expr(loop.lb)
        is_simple = isinstance(step, int) and step > 0 and is_small(span)
        return (span + (step - 1)) // cast(int, step) if is_simple else None

    def invariants(self, loop: scf.ForOp) -> Invariants:
        """The bounds of the indices that a loop carries, as far as it has any."""

        def assuming(guesses: Invariants) -> Callable[[SSAValue], Value]:
            trial = IndexAnalysis(self.function)
            trial._invariants = self._invariants | {loop: guesses}
            return trial.expr

        if loop not in self._invariants:
            # Those of the loops around come first, or each trial would work them out again.
            outer = loop.parent_op()
            while outer and not isinstance(outer, scf.ForOp):
                outer = outer.parent_op()
            if outer:
                self.invariants(outer)
            count = self.iterations(loop) if loop.iter_args else None
            trips = None if count is None else max(high_of(count), 0)
            self._invariants[loop] = invariants_of(loop, trips, assuming)
        return self._invariants[loop]

    def _unknown(self, source: Source, low: int, high: int) -> Value:
        expr = unknown(low, high)
        if isinstance(expr, Affine):
            self.sources[expr.terms[0][0]] = source
        return expr

    def _analyse(self, value: SSAValue) -> Value:
        if isinstance(value, BlockArgument):
            if (
                isinstance(loop := value.block.parent_op(), scf.ForOp)
                and value.index == 0
                and (constant_of(loop.lb), constant_of(loop.step)) == (0, 1)
                and (count := self.iterations(loop)) is not None
            ):
                return self._unknown(value, 0, max(high_of(count) - 1, 0))
            if isinstance(loop, scf.ForOp) and value.index and value in self.invariants(loop):
                return self._unknown(value, 0, self.invariants(loop)[value].high)
        elif (expr := self.result_of(cast(Operation, value.owner))) is not None:
            return expr
        elif isinstance(op := value.owner, arith.DivSIOp | arith.RemSIOp) and value.type == INDEX:
            return self._unknown(value, *self._division_bounds(op))
        elif isinstance(op, _EXTREMES) and value.type == INDEX:
            pick, sides = (
                min if isinstance(op, arith.MinSIOp) else max,
                [*map(self.expr, op.operands)],
            )
            return self._unknown(value, pick(map(low_of, sides)), pick(map(high_of, sides)))
        half = 1 << width_of(value.type) - 1
        is_bit = value.type == i1 or isinstance(value.owner, SubBlockIdOp)
        return self._unknown(value, *((0, 1) if is_bit else (-half, half - 1)))

    def _divisor_of(self, op: arith.SubiOp) -> int | None:
        """The constant d of `x - x // d * d`."""
        if (
            isinstance(whole := op.rhs.owner, arith.MuliOp)
            and isinstance(quotient := whole.lhs.owner, arith.FloorDivSIOp)
            and quotient.lhs is op.lhs
            and isinstance(divisor := self.expr(whole.rhs), int)
            and 0 < divisor == self.expr(quotient.rhs)
        ):
            return divisor
        return None

    def _division_bounds(self, op: arith.DivSIOp | arith.RemSIOp) -> tuple[int, int]:
        """Neither result is larger than the dividend, and a remainder is below the divisor."""
        dividend, divisor = self.expr(op.lhs), self.expr(op.rhs)
        low, high = min(low_of(dividend), 0), max(high_of(dividend), 0)
        if isinstance(op, arith.RemSIOp):
            most = max(-low_of(divisor), high_of(divisor), 2) - 1
            return max(low, -most), min(high, most)
        return (low, high) if low_of(divisor) >= 0 else (min(low, -high), max(high, -low))

    def result_of(self, op: Operation) -> Value | None:
        """The expression of an op's result, if that is an index and follows from its operands."""
        if len(op.results) != 1 or op.results[0].type != INDEX:
            return None
        match op:
            case BlockNumOp() if self._kernel:
                return self._kernel.blocks
            case BlockIdxOp() if self._kernel:
                if self._block_index is None:
                    self._block_index = self._unknown(BlockIdxOp, 0, self._kernel.blocks - 1)
                return self._block_index
            case memref.DimOp():
                return self.size(op.source, cast(int, constant_of(op.index)))
            case arith.ConstantOp():
                return cast(int, constant_of(op.result))
            case arith.SelectOp():
                known = constant_of(op.cond)
                condition = op.cond if known is None else bool(known)
                return self.select(condition, self.expr(op.lhs), self.expr(op.rhs))
            case arith.SubiOp() if (divisor := self._divisor_of(op)) is not None:
                return self.expr(op.lhs) % divisor
            case _ if isinstance(op, SCALAR_OPS) and op.operands[0].type != i1:
                inputs = [self.expr(each) for each in op.operands]
                if isinstance(op, DIVISIONS) and inputs[1] == 0:
                    return None
                if len(inputs) == 2 and all(isinstance(each, int) for each in inputs):
                    return binary_function(op)(*cast(list[int], inputs))
                # A minimum may be written back as the maximum of its negated operands.
                if isinstance(op, _EXTREMES) and min(map(low_of, inputs)) <= -(2**63):
                    return None
                expr = symbolic_result(op, inputs, frozenset())
                # A choice that no condition of the program makes could not be written back.
                is_plain = not isinstance(op, arith.AndIOp | arith.OrIOp) or high_of(inputs[0]) > 1
                return expr if is_plain and expr is not None and is_small(expr) else None
            case _:
                return None
