"""Divides a block into stages, such as a load with its locks and settings, and describes each."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import cast

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ..dialect.attributes import pointer_of
from ..dialect.hardware_op import HardwareOp
from ..dialect.ops import InstructionOp
from ..dialect.scalars import SCALAR_OPS
from ..dialect.target.hardware import Pipe, Space
from ..dialect.target.instructions import control, sync
from ..dialect.target.instructions.loads_to_l0 import CopyL12l0aMx
from ..dialect.target.instructions.multiply import Mmad
from ..dialect.target.operands import Pointer

NameOf = Callable[[SSAValue], str]
"""The C++ name of the array or buffer that a memref points into."""

_MEMORIES = {Space.BT: "the bias table", Space.FB_RELU: "FB"}
_MODES = (control.SetCtrl, control.DisableDmaAtomic, control.DisableHf32, control.DisableHif8)


class _Role(Enum):
    SCALAR = auto()
    """Belongs to no stage."""
    OPENS = auto()
    """Prepares the work that follows: a lock, a wait or a setting."""
    WORKS = auto()
    CLOSES = auto()
    """Ends the work before it: an unlock or a signal."""
    FOLLOWS = auto()
    """A barrier or a mode, which stays with the work just before it, if there is any."""
    NESTS = auto()
    """A loop, branch or call that has stages of its own."""


def stages_in(block: Block) -> dict[Operation, list[HardwareOp]]:
    """The first op of each stage, and the stage's work. That of a loop or a branch has none."""
    stages: dict[Operation, list[HardwareOp]] = {}
    opener: Operation | None = None
    work: list[HardwareOp] = []
    for op in block.ops:
        match _role(op):
            case _Role.OPENS:
                opener = opener or op
            case _Role.FOLLOWS if not work:
                opener = opener or op
            case _Role.WORKS:
                op = cast(HardwareOp, op)
                if not work or _route(work[0]) != _route(op):
                    work = stages[opener or op] = []
                work.append(op)
                opener = None
            case _Role.CLOSES:
                opener, work = None, []
            case _Role.NESTS:
                stages[opener or op] = []
                opener, work = None, []
            case _:
                pass
    return stages


def describe_stage(work: Sequence[HardwareOp], name_of: NameOf) -> str:
    """One sentence on the work of a stage."""

    def operands(position: int) -> str:
        return listed(name_of(op.accesses[position].value) for op in work)

    match _route(work[0]):
        case _ if _is(work[0], control.Init):
            return "Start from known modes: a core keeps those of the previous kernel."
        case _ if _is(work[0], sync.SyncPipe):
            return "Wait until every pipe has finished."
        case _ if _is(work[0], Mmad):
            return f"Multiply {operands(1)} by {operands(2)}, summing in {operands(0)}."
        case _ if all(_is(each, CopyL12l0aMx) for each in work):
            return f"Load {operands(1)} from L1 as the MX scales of {operands(0)}."
        case (target, source) if isinstance(work[0], InstructionOp) and not work[0].regions:
            verb = "Store" if source is Space.L0C or target is Space.GM else "Load"
            place = operands(0) if target is Space.GM else _MEMORIES.get(target, target.name)
            return f"{verb} {operands(1)} from {source.name} to {place}."
        case _:
            accesses = [each for op in work for each in op.accesses]
            written = listed(name_of(each.value) for each in accesses if each.writes)
            read = listed(name_of(each.value) for each in accesses if not each.writes)
            return f"Compute {written} from {read}." if read else f"Fill {written}."


def listed(words: Iterable[str]) -> str:
    """The distinct words, as in "a, b and c"."""
    distinct = list(dict.fromkeys(words))
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def space_of(memref: SSAValue) -> Space:
    return cast(Pointer, pointer_of(memref.type)).space


def _route(op: HardwareOp) -> tuple[Space, ...] | str:
    """The memories of an op's operands, with the destination first. Without any, its name."""
    return tuple(space_of(each.value) for each in op.accesses) or op.name


def _is(op: Operation, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(op, InstructionOp) and issubclass(op.instruction, kinds)


def _role(op: Operation) -> _Role:
    if type(op) in SCALAR_OPS:
        return _Role.SCALAR
    if not isinstance(op, HardwareOp):
        blocks = (block for region in op.regions for block in region.blocks)
        inner = {_role(each) for block in blocks for each in block.ops}
        if isinstance(op, func.CallOp) or inner & {_Role.WORKS, _Role.NESTS}:
            return _Role.NESTS
        return next((each for each in (_Role.OPENS, _Role.CLOSES) if each in inner), _Role.SCALAR)
    if op.accesses or _is(op, control.Init):
        return _Role.WORKS
    if _is(op, sync.SyncPipe):
        return _Role.WORKS if op.pipe is Pipe.ALL else _Role.FOLLOWS
    if _is(op, (sync.Unlock, sync.Event, sync.CrossCore)):
        waits = getattr(cast(InstructionOp, op).instruction, "waits", False)
        return _Role.OPENS if waits else _Role.CLOSES
    return _Role.FOLLOWS if _is(op, _MODES) else _Role.OPENS
