"""Splits a kernel between the cube core and the vector cores."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect.analysis.cores import core_kinds, is_core_branch
from ...dialect.analysis.slicing import callee_of, closure
from ...dialect.attributes import CORE, CoreAttr
from ...dialect.hardware_op import HardwareOp
from ...dialect.instruction_ops import LockOp, UnlockOp
from ...dialect.kernel import KernelFunction
from ...dialect.op_kinds import of_kind, ops_under
from ...dialect.ops import InstructionOp, IsAicOp, IsAivOp, SubBlockIdOp
from ...dialect.scalars import SCALAR_OPS, index_constant
from ...dialect.target.hardware import MIXED_KERNEL, CoreKind, Pipe
from ...dialect.target.instructions.control import ATOMIC_ADDS
from ...dialect.target.instructions.sync import CrossCore, Event, Scope, Synchronisation
from ...dialect.target.registers import Register
from ..tile.context import branch
from ..verify.check import InstructionPass

CoreKinds = frozenset[CoreKind]

_EVERY_CORE = frozenset(CoreKind)
_CUBE = frozenset([CoreKind.AIC])


@dataclass(frozen=True)
class SplitCoresPass(InstructionPass):
    """Make a kernel that needs both kinds of core a mixed one, in which each runs its own calls.

    A call goes under `ascend.is_aic` or `ascend.is_aiv`, as its description says. A lock, event,
    flag or barrier goes to the kind of core that has its pipe; where both have that pipe, it goes
    with the calls that it guards. The cores share the loops, so that one text shows both sides of
    each handover.

    `init`, `set_ctrl` and `disable_dma_atomic` run on every core. Each core has its own atomic
    mode: `set_atomic_add_*` goes to the cube core if that stores to GM, else to the vector cores.
    To have both kinds add, repeat it under `ascend.is_aiv`.

    Vector calls run on vector core 0 only, unless the kernel is written for both: it reads
    `ascend.get_sub_block_id`, or uses a flag other than `sync_intra_*`. Code that is already under
    a test of the core stays as it is. Arithmetic on `ascend.get_sub_block_id` moves under the tests
    that use it, so that all cores agree on each value outside them.
    """

    name = "ascend-split-cores"

    def apply_to_kernel(self, kernel: KernelFunction) -> None:
        ops = list(_unplaced_ops(kernel.function))
        if not kernel.cores.mixed:
            (own,) = core_kinds(kernel)
            if all(own in op.runs_on for op in ops):
                return
        kernel.function.attributes[CORE] = CoreAttr(MIXED_KERNEL)
        splitter = _Splitter(_assign_cores(ops), any(map(_needs_both_vector_cores, kernel.walk())))
        splitter.split(kernel.function)
        _sink_core_indices(kernel.function)


def _blocks_run_by(op: Operation) -> list[Block]:
    """The blocks of the op or of its callee. A test of the core has none that are left to split."""
    holder = callee_of(op) if isinstance(op, func.CallOp) else op
    return [] if is_core_branch(op) else [b for region in holder.regions for b in region.blocks]


def _unplaced_ops(holder: Operation, seen: set[Block] | None = None) -> Generator[HardwareOp]:
    """The ops that no test of the core encloses, in program order, those of callees included."""
    seen = set() if seen is None else seen
    for block in _blocks_run_by(holder):
        if block not in seen:
            seen.add(block)
            for op in block.ops:
                if isinstance(op, HardwareOp):
                    yield op
                elif op.regions or isinstance(op, func.CallOp):
                    yield from _unplaced_ops(op, seen)


def _synchronisation(op: Operation) -> type[Synchronisation] | None:
    if isinstance(op, InstructionOp) and issubclass(op.instruction, Synchronisation):
        return op.instruction
    return None


def _needs_both_vector_cores(op: Operation) -> bool:
    if (kind := _synchronisation(op)) and issubclass(kind, CrossCore):
        guard = op.parent_op()
        is_on_cube = (
            isinstance(guard, scf.IfOp)
            and isinstance(guard.cond.owner, IsAicOp)
            and op.parent_region() is guard.true_region
        )
        # A barrier of the cube cores does not involve the vector cores.
        return kind.scope is not Scope.INTRA and not (kind.scope is Scope.INTER and is_on_cube)
    return isinstance(op, SubBlockIdOp)


def _assign_cores(ops: Sequence[HardwareOp]) -> dict[Operation, CoreKinds]:
    """The kinds of core that are to run each op."""
    cores: dict[Operation, CoreKinds] = {op: frozenset(op.runs_on) for op in ops}
    work = {op: op.pipe for op in ops if len(cores[op]) == 1 and not _synchronisation(op)}

    def kinds_working(pipes: Iterable[Pipe], among: Iterable[HardwareOp]) -> CoreKinds:
        # Settings are issued on the scalar pipe, but nothing has to wait for them.
        wanted = set(pipes) - {Pipe.S}
        return frozenset(kind for op in among if work.get(op) in wanted for kind in cores[op])

    cube_adds = any(Register.ATOMIC in op.registers_read for op in work if cores[op] == _CUBE)
    for op in ops:
        if isinstance(op, InstructionOp) and op.instruction in ATOMIC_ADDS.values():
            cores[op] = _CUBE if cube_adds else _EVERY_CORE - _CUBE

    unlocks: set[Operation] = set()
    for index, op in enumerate(ops):
        kind = _synchronisation(op)
        if not kind or len(cores[op]) == 1 or op in unlocks:
            continue
        call = cast(InstructionOp, op).known_call()
        pipes = (call.producer, call.consumer) if isinstance(call, Event) else (op.pipe,)
        # An event or a barrier that is not needed on one of these cores does no harm there.
        cores[op] = kinds_working(pipes, work) or _EVERY_CORE
        before, after = ops[:index][::-1], ops[index + 1 :]
        if isinstance(op, LockOp):
            held = list(takewhile(lambda each, lock=op: not _releases(each, lock), after))
            cores[op] = kinds_working(pipes, held) or cores[op]
            for unlock in after[len(held) :][:1]:
                cores[unlock] = cores[op]
                unlocks.add(unlock)
        elif issubclass(kind, CrossCore):
            # A wait holds up the calls after it, and an arrival signals for those before it.
            nearest = [*after, *before] if kind.waits else [*before, *after]
            calls = [each for each in nearest if each in work]
            guarded = [each for each in calls if work[each] is op.pipe is not Pipe.S] or calls
            cores[op] = cores[guarded[0]] if guarded else _EVERY_CORE
    return cores


def _releases(op: Operation, lock: LockOp) -> bool:
    return isinstance(op, UnlockOp) and (op.on, op.mutex_id) == (lock.on, lock.mutex_id)


class _Splitter:
    """Puts each run of ops that one kind of core runs under a test for that kind."""

    def __init__(self, cores: dict[Operation, CoreKinds], uses_both_vector_cores: bool) -> None:
        self._cores = cores
        self._uses_both_vector_cores = uses_both_vector_cores
        self._done: set[func.FuncOp] = set()

    def split(self, function: func.FuncOp) -> None:
        if function in self._done:
            return
        self._done.add(function)
        body, tests = function.body.block, {CoreKind.AIC: IsAicOp(), CoreKind.AIV: IsAivOp()}
        first = next(op for op in body.ops if not isinstance(op, memref.AllocOp))
        Rewriter.insert_op(list(tests.values()), InsertPoint.before(first))
        self._split_block(body, {kind: test.result for kind, test in tests.items()})
        for test in tests.values():
            test.location = first.location
            if not test.result.uses:
                Rewriter.erase_op(test)

    def _cores_of(self, op: Operation) -> CoreKinds:
        """No core in particular, for an op that holds no call."""
        if op not in self._cores:
            inner = (self._cores_of(each) for block in _blocks_run_by(op) for each in block.ops)
            self._cores[op] = _EVERY_CORE if is_core_branch(op) else CoreKinds().union(*inner)
        return self._cores[op]

    def _only_core(self, op: Operation) -> CoreKind | None:
        """The kind of core to leave the whole op to. Every core computes an op with results."""
        cores = self._cores_of(op)
        return next(iter(cores)) if len(cores) == 1 and not op.results else None

    def _split_block(self, block: Block, tests: dict[CoreKind, SSAValue]) -> None:
        for core, run in groupby(list(block.ops), self._only_core):
            ops = list(run)
            if core:
                self._guard(ops, core, tests[core])
                continue
            for op in ops:
                if isinstance(op, func.CallOp):
                    self.split(callee_of(op))
                else:
                    for inner in _blocks_run_by(op):
                        self._split_block(inner, tests)

    def _guard(self, ops: list[Operation], core: CoreKind, test: SSAValue) -> None:
        after, location = cast(Operation, ops[-1].next_op), ops[0].location
        for op in ops:
            op.detach()
        if core is CoreKind.AIV and not self._uses_both_vector_cores:
            sub_block, zero = SubBlockIdOp(), index_constant(0)
            is_first = arith.CmpiOp(sub_block, zero, "eq")
            ops = [sub_block, zero, is_first, branch(is_first.result, *ops)]
        guard = branch(test, *ops)
        guard.location = location
        Rewriter.insert_op(guard, InsertPoint.before(after))


def _sink_core_indices(function: func.FuncOp) -> None:
    """Gives each branch of the vector cores its own copy of the indices that tell them apart."""

    def scalar_users(op: Operation) -> Iterable[Operation]:
        users = (use.operation for use in op.results[0].uses)
        return (each for each in users if type(each) in SCALAR_OPS)

    ops = ops_under(function)
    varying = set(closure(of_kind(SubBlockIdOp, ops), scalar_users))
    in_order, sunk = [op for op in ops if op in varying], set[Operation]()
    for guard in of_kind(scf.IfOp, ops) if varying else ():
        if not isinstance(guard.cond.owner, IsAivOp):
            continue
        block, inside = guard.true_region.block, list(guard.true_region.walk())
        needed = set(closure(inside, lambda op: varying & {each.owner for each in op.operands}))
        copies: dict[SSAValue, SSAValue] = {}
        start = InsertPoint.before(inside[0])
        for op in (each for each in in_order if each in needed and not block.is_ancestor(each)):
            Rewriter.insert_op(op.clone(copies), start)
            sunk.add(op)
        for op in inside:
            op.operands = [copies.get(each, each) for each in op.operands]
    for op in reversed(in_order):
        if op in sunk and not op.results[0].uses:
            Rewriter.erase_op(op)
