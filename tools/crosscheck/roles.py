"""What each parameter of a kernel means, judged from where its value goes."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterable
from enum import Enum, auto
from typing import NamedTuple, cast

import numpy as np
from xdsl.dialects import func, memref
from xdsl.dialects.builtin import AnyFloat, f32
from xdsl.ir import SSAValue, Use

from ...dialect.analysis.slicing import closure, destinations_of, roots, trace_forward
from ...dialect.attributes import pointer_of
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, KernelFunction, Parameter
from ...dialect.ops import InstructionOp
from ...dialect.scalars import CASTS
from ...dialect.target.elements import Element
from ...dialect.target.hardware import Space
from ...dialect.target.instructions.control import SetCtrl
from ...dialect.target.instructions.copy_out import CopyL0c
from ...dialect.target.instructions.copy_out_settings import SetPrequant
from ...dialect.target.instructions.multiply import Mmad
from ...dialect.target.operands import Choice, Integer, Operand, Pointer
from ...dialect.target.quant import QuantMode, Scaling
from .draws import float_size
from .magnitudes import Estimate, Magnitude, integer_exponent, nearest_exponents
from .purposes import Purpose, Quantity, purposes_of
from .tables import IndexLimit, limits_of
from .values import codes_of, exponent_limits, numbers_of


class Role(Enum):
    OPERAND = auto()
    """An array that is multiplied, or only copied."""
    BIAS = auto()
    SCALE = auto()
    """A scale or a ReLU coefficient."""
    BLOCK_SCALE = auto()
    """The e8m0 scales of an MX operand."""
    WORD = auto()
    """A config word."""
    SIGN = auto()
    OFFSET = auto()
    CTRL = auto()
    INTEGER = auto()
    """A count, a position, a mode or a flag."""
    SETTING = auto()
    """A scale, a mask or the like of a whole function, which has no edge values."""
    RESULT = auto()
    FACTOR = auto()
    """A factor from which the host computes scales."""
    SUPPLIED = auto()
    """A constant or a prepared value, which is not ours to choose."""


class Meaning(NamedTuple):
    role: Role
    legal: range | tuple[int, ...] | None = None
    """The values that instructions accept, for an integer that reaches them unchanged."""
    limits: tuple[IndexLimit, ...] = ()
    """For an array whose entries are indices."""
    purpose: Purpose | None = None
    """What the linalg source uses it for. That then decides its numbers."""
    bypasses_cube: bool = False
    """An array that no matmul multiplies: it goes to vector code, as exact scales do."""


USUAL_EXPONENT = -10
"""The search for the scales that the copy-out or the host takes starts at this power of two."""
_SETTLED = (Role.FACTOR, Role.BLOCK_SCALE)
"""The roles that no purpose in the source overrules."""
_SAMPLED_BYTES = 1 << 16
_TABLES = {Space.FB: Role.WORD, Space.FB_RELU: Role.SCALE, Space.BT: Role.BIAS}
_OPERAND_ROLES = {
    SetPrequant.operands["config"]: Role.WORD,
    SetPrequant.operands["signed"]: Role.SIGN,
    SetPrequant.operands["offset"]: Role.OFFSET,
    SetCtrl.operands["config"]: Role.CTRL,
}


class Roles:
    def __init__(
        self, entry: EntryPoint, source: func.FuncOp | None = None, *, takes_any_scale: bool = False
    ) -> None:
        """A whole function's instructions hide what its arguments are for, so `source` tells."""
        self.takes_any_scale = takes_any_scale
        """The lowering answers for each scale, so it may have more bits than the cube keeps."""
        kernels = {each: _KernelRoles(each) for each in entry.kernels}
        self._results = [each for roles in kernels.values() for each in roles.results]
        reached: dict[int, Meaning] = {}
        for launch in reversed(entry.launches):
            for given, meaning in zip(
                launch.arguments, kernels[launch.kernel].meanings, strict=True
            ):
                if isinstance(given, Parameter) and meaning.role is not Role.RESULT:
                    reached[given.position] = (
                        meaning if launch.kernel is entry else _outside(meaning)
                    )
        self.meanings = [
            _plain_meaning(e) or reached.get(e.position, Meaning(Role.INTEGER))
            for e in entry.parameters
        ]
        is_whole = not isinstance(entry, KernelFunction) or not kernels[entry].multiplies
        for at, purpose in enumerate(purposes_of(source) if source and is_whole else ()):
            if self.meanings[at].role not in _SETTLED and not entry.parameters[at].is_written:
                role = Role.OPERAND if purpose.quantity is Quantity.DATA else Role.SETTING
                self.meanings[at] = Meaning(role, purpose=purpose)
        arrays = entry.parameters if is_whole or len(entry.dynamic_sizes) > 1 else []
        self.batch_sizes = {e for each in arrays for e in each.shape[:-2] if isinstance(e, str)}
        """The run-time sizes that only repeat the work of the others, and so are kept small."""
        self.multiplies = any(each.multiplies for each in kernels.values())
        estimate = Estimate(entry, {e.position: self._magnitude(e) for e in entry.parameters})
        free = sorted({at for each in estimate.goals for at in each.ratio.powers})
        limits = {at: self._limits(entry.parameters[at]) for at in free}
        self.exponents = nearest_exponents(estimate.goals, limits)
        """The powers of two by which the floats for vector code differ from their usual size."""
        self.activations = estimate.activations

    def _magnitude(self, parameter: Parameter) -> Magnitude | None:
        """How large a parameter's random numbers usually are, and whether that is free to move."""
        role, _, _, purpose, bypasses_cube = self.meanings[parameter.position]
        if role is Role.RESULT or not (
            parameter.pointer or isinstance(parameter.value.type, AnyFloat)
        ):
            return None
        element, free = parameter.element, {parameter.position: 1.0}
        if parameter.origin is Origin.CONSTANT:
            data = np.frombuffer(parameter.pattern.data[:_SAMPLED_BYTES], np.uint8)
            size = np.abs(numbers_of(codes_of(data, element), element).astype(float)).mean()
            return Magnitude(math.log2(size)) if 0 < size < math.inf else None
        if not element.is_float:
            return Magnitude(integer_exponent(element))
        if purpose:
            is_scale = purpose.quantity is Quantity.SCALE
            return Magnitude(math.log2(float_size(purpose)), free if is_scale else {})
        if role is Role.SUPPLIED:
            return Magnitude(USUAL_EXPONENT)
        return Magnitude(0, free if bypasses_cube or role is Role.SCALE else {})

    def _limits(self, parameter: Parameter) -> tuple[int, int]:
        usual = round(cast(Magnitude, self._magnitude(parameter)).exponent)
        low, high = exponent_limits(parameter.element)
        return low - usual, high - usual

    @property
    def signed(self) -> bool:
        """The sign bit that config words need."""
        return all(not mode.uses_sign or each is Element.INT8 for mode, each in self._results)

    @property
    def uses_offset(self) -> bool:
        return all(mode.uses_offset for mode, _ in self._results)


def _plain_meaning(parameter: Parameter) -> Meaning | None:
    """The meaning of a parameter whose value no instruction reads as it is."""
    if parameter.is_supplied or parameter.is_factor:
        return Meaning(Role.SUPPLIED if parameter.is_supplied else Role.FACTOR)
    if parameter.pointer and parameter.element is Element.E8M0:
        return Meaning(Role.BLOCK_SCALE)
    return Meaning(Role.RESULT) if parameter.pointer and not parameter.is_read else None


def _outside(meaning: Meaning) -> Meaning:
    """A launcher does not know its kernels' sizes by name, so it takes the least of them."""
    limits = (e._replace(size=1) if isinstance(e.size, str) else e for e in meaning.limits)
    return meaning._replace(limits=tuple(limits))


class _KernelRoles:
    def __init__(self, kernel: KernelFunction) -> None:
        self._kernel = kernel
        self._copies: dict[SSAValue, set[SSAValue]] = defaultdict(set)
        self._loads: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        self.results: list[tuple[QuantMode, Element]] = []
        self.multiplies = False
        for op in kernel.walk():
            if isinstance(op, memref.LoadOp):
                for root in roots(op.memref):
                    self._loads[root].append(op.res)
            elif isinstance(op, InstructionOp):
                self._note(op)
        self.meanings = [self._meaning(each) for each in kernel.parameters]

    def _note(self, op: InstructionOp) -> None:
        if op.instruction is CopyL0c:
            self.multiplies = True
            copy = cast(CopyL0c, op.known_call())
            if copy.quant_pre_mode.scaling is not Scaling.NONE:
                self.results.append((copy.quant_pre_mode, copy.result))
        elif not issubclass(op.instruction, Mmad) and len(op.instruction.pointers) == 2:
            dst, src = (cast(SSAValue, op.arguments[each.name]) for each in op.instruction.pointers)
            for root in roots(src):
                self._copies[root] |= roots(dst)

    def _meaning(self, parameter: Parameter) -> Meaning:
        if plain := _plain_meaning(parameter):
            return plain
        if parameter.pointer is None:
            return _scalar_meaning([parameter.value])
        if loaded := self._loads.get(parameter.value):
            return _scalar_meaning(loaded)._replace(limits=limits_of(self._kernel, loaded))
        reached = closure(self._copies[parameter.value], self._copies.__getitem__)
        ends = [cast(Pointer, pointer_of(each.type)) for each in reached]
        element = parameter.element
        # One buffer in L1 may stage several things in turn, so the type has to fit too.
        if not any(each in ends for each in ((Space.L0A, element), (Space.L0B, element))):
            tables = [each for each in _TABLES if any(end.space is each for end in ends)]
            fitting = [each for each in tables if (each is Space.FB) == (element.bits == 64)]
            if spaces := fitting or tables:
                return Meaning(_TABLES[spaces[0]])
            return Meaning(Role.OPERAND, bypasses_cube=True)
        return Meaning(Role.OPERAND)


def _scalar_meaning(values: list[SSAValue]) -> Meaning:
    if values[0].type == f32:
        return Meaning(Role.SCALE)
    # A field of a word is no word, so only values that arrive unchanged count.
    operands = list(_operands_reached(values))
    if roles := [_OPERAND_ROLES[each] for each in operands if each in _OPERAND_ROLES]:
        return Meaning(roles[0])
    if choices := [each for each in operands if isinstance(each, Choice)]:
        return Meaning(Role.INTEGER, tuple(map(int, choices[0].enum)))
    if fields := [each for each in operands if isinstance(each, Integer)]:
        low, high = max(each.low for each in fields), min(each.high for each in fields)
        return Meaning(Role.INTEGER, range(low, min(high, 2**31) + 1) or None)
    return Meaning(Role.INTEGER)


def _operands_reached(values: Iterable[SSAValue]) -> Generator[Operand]:
    """The instruction operands at which `values` arrive unchanged, or only cast."""

    def step(use: Use) -> Iterable[SSAValue]:
        return use.operation.results if isinstance(use.operation, CASTS) else destinations_of(use)

    for value in trace_forward(values, step):
        for use in value.uses:
            if isinstance(op := use.operation, InstructionOp):
                names = (name for name, each in op.arguments.items() if each is value)
                yield from filter(None, map(op.instruction.operands.get, names))
