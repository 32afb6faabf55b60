"""Reaching settings: which instructions may have been the last to set each register.

A stretch of code either replaces a register's setters or adds to them. So its effect on all
states is one `State`, worked out once, and neither loops nor calls need a fixed point.
"""

from collections.abc import Mapping, Sequence
from functools import cache, reduce

from xdsl.dialects import func, scf
from xdsl.ir import Operation, Region

from ..arguments import constant_of
from ..kernel import KernelFunction
from ..ops import GetCtrlOp, InstructionOp
from ..target.hardware import CoreKind
from ..target.registers import Register
from .cores import arms_on
from .slicing import callee_of

Setters = frozenset[InstructionOp | None]
"""The ops that may have set a register last. `None` stands for a path on which none does."""
State = Mapping[Register, Setters]
"""The setters of each register, but for the registers that no path sets."""
Reaching = dict[Operation, State]

_UNSET: Setters = frozenset([None])


def setters(state: State, register: Register) -> Setters:
    return state.get(register, _UNSET)


def reaching_settings(kernel: KernelFunction, core: CoreKind) -> Reaching:
    """The state before each instruction, return and `get_ctrl` that this kind of core can run.

    Constant conditions and trip counts are followed; every other path counts as possible.
    """
    return _Analysis(core).run(kernel)


def _then(state: State, effect: State) -> State:
    if not effect:
        return state
    after = dict(state)
    for register, last in effect.items():
        after[register] = last - _UNSET | setters(state, register) if None in last else last
    return after


def _either(left: State, right: State) -> State:
    return {each: setters(left, each) | setters(right, each) for each in {**left, **right}}


def _trips(loop: scf.ForOp) -> tuple[int, int]:
    """The fewest and the most iterations, where 2 stands for any more than one."""
    start, stop, step = map(constant_of, (loop.lb, loop.ub, loop.step))
    if not isinstance(start, int) or not isinstance(stop, int):
        return 0, 2
    if start >= stop:
        return 0, 0
    return 1, 1 if isinstance(step, int) and start + step >= stop else 2


class _Analysis:
    def __init__(self, core: CoreKind) -> None:
        self._core = core
        self._effects: dict[Region, State] = {}
        self._entries: dict[func.FuncOp, State] = {}
        self._before: Reaching = {}

    def run(self, kernel: KernelFunction) -> Reaching:
        self._entries[kernel.function] = {}
        # Callers come first, so that a function is entered with the states of all its calls.
        for function in reversed(kernel.functions):
            if function in self._entries:
                self._visit(function.body, self._entries[function])
        return self._before

    def _visit(self, region: Region, state: State) -> None:
        for op in _ops(region):
            if isinstance(op, GetCtrlOp | func.ReturnOp) or self._issues(op):
                self._before[op] = state
            elif isinstance(op, func.CallOp):
                callee = callee_of(op)
                self._entries[callee] = _either(self._entries.get(callee, state), state)
            elif isinstance(op, scf.IfOp):
                for arm in self._arms(op):
                    self._visit(arm, state)
            elif isinstance(op, scf.ForOp) and (most := _trips(op)[1]):
                again = _then(state, self._region_effect(op.body)) if most > 1 else state
                self._visit(op.body, _either(state, again))
            state = _then(state, self._effect(op))

    def _effect(self, op: Operation) -> State:
        match op:
            case InstructionOp() if self._issues(op):
                return dict.fromkeys(op.instruction.sets, frozenset([op]))
            case func.CallOp():
                return self._region_effect(callee_of(op).body)
            case scf.IfOp():
                return reduce(_either, map(self._region_effect, self._arms(op)))
            case scf.ForOp():
                fewest, most = _trips(op)
                body: State = self._region_effect(op.body) if most else {}
                return body if fewest else _either(body, {})
            case _:
                return {}

    def _region_effect(self, region: Region) -> State:
        if region not in self._effects:
            effect: State = {}
            for op in _ops(region):
                effect = _then(effect, self._effect(op))
            self._effects[region] = effect
        return self._effects[region]

    def _issues(self, op: Operation) -> bool:
        return isinstance(op, InstructionOp) and self._core in op.instruction.runs_on

    def _arms(self, branch: scf.IfOp) -> Sequence[Region]:
        if (condition := constant_of(branch.cond)) is None:
            return arms_on(self._core, branch)
        return [branch.true_region if condition else branch.false_region]


def _ops(region: Region) -> list[Operation]:
    """The region's ops that bear on registers."""
    return [op for block in region.blocks for op in block.ops if _matters(type(op))]


@cache
def _matters(kind: type[Operation]) -> bool:
    control = func.CallOp, func.ReturnOp, scf.IfOp, scf.ForOp
    return issubclass(kind, (InstructionOp, GetCtrlOp, *control))
