"""The values of a kernel's scalars and memrefs, as numbers or as affine expressions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from types import NoneType
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar, cast

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import f32
from xdsl.ir import Operation, SSAValue

from ....dialect import ops, scalars
from ....dialect.analysis.affine import Affine, Shape, Value, bare_test, choice, high_of, low_of
from ....dialect.analysis.arithmetic import result_in_a_proof, symbolic_result
from ....dialect.analysis.slicing import backward_slice
from ....dialect.analysis.solver import Facts, assume, implies, upper_bound
from ....dialect.arguments import Argument, constant_of
from ....dialect.assertions import RequireOp
from ....dialect.attributes import pointer_of
from ....dialect.diagnostics import Problem
from ....dialect.kernel import MAX_SIZE, KernelFunction, element_steps
from ....dialect.target import hazards
from ....dialect.target.hardware import MX_ADDRESS_RATIO, SCALE_SPACES, CoreKind, Space
from ....dialect.target.layouts import ArrayId
from ....dialect.target.operands import Pointer

CoreId = tuple[CoreKind, int]

_ARITHMETIC = frozenset(scalars.SCALAR_OPS) - {arith.ConstantOp}
"""By exact type, since `isinstance` is slow on ops."""
_RING = (arith.AddiOp, arith.SubiOp, arith.MuliOp)
"""On 64 bits these ops are right modulo 2^64. An address or an operand that is then
proved to be in range is right as it stands, whether or not the way there wrapped."""
LITERALS = (int, float, str, NoneType)
"""Testing for these is far quicker than testing for an `SSAValue`."""


class Extent(NamedTuple):
    """A buffer or an argument, in bytes."""

    value: SSAValue
    label: str
    space: Space
    start: int
    size: Value
    is_written: bool

    @property
    def place(self) -> ArrayId:
        return ArrayId(self.space, self.label, self.value)

    @property
    def scales(self) -> "Extent":
        """The part of the hidden memory of MX scales that belongs to this buffer in L0A or L0B."""
        space = SCALE_SPACES[self.space]
        label = self.label.removesuffix(str(self.space)) + str(space)
        start, size = self.start // MX_ADDRESS_RATIO, self.size // MX_ADDRESS_RATIO
        return Extent(self.value, label, space, start, size, True)


class MemrefValue(NamedTuple):
    """A memref: an extent, and a count of elements into it."""

    extent: Extent
    offset: Value


class Copyable(Protocol):
    def copy(self) -> Self: ...


S = TypeVar("S", bound=Copyable)


class Path(Generic[S]):
    """One way through the kernel. Floats that are not constants have the value `None`."""

    __slots__ = ("cores", "facts", "state", "values")

    def __init__(
        self, values: dict[SSAValue, Any], facts: Facts, cores: Sequence[CoreId], state: S
    ) -> None:
        self.values, self.facts, self.cores, self.state = values, facts, cores, state

    def fork(self, facts: Facts) -> "Path[S]":
        return Path(self.values.copy(), facts, self.cores, self.state.copy())

    def __getitem__(self, argument: Argument) -> Any:
        return argument if isinstance(argument, LITERALS) else self.values[argument]

    def assign(self, targets: Sequence[SSAValue], values: Iterable[object]) -> None:
        self.values.update(zip(targets, list(values), strict=True))


class GiveUp(Exception):
    """The walk cannot go on past this op."""

    def __init__(self, op: Operation, reason: str, fix: str = "") -> None:
        self.op, self.reason, self.fix = op, reason, fix


class TooLong(GiveUp):
    """The walk has used up its steps."""

    def __init__(self, op: Operation) -> None:
        fix = "join nested loops into one, and make repeated calls a loop"
        super().__init__(op, "it has too many paths through its loops, branches and calls", fix)


class Refused(GiveUp):
    """No launch that is being considered meets this requirement."""

    def __init__(self, op: Operation) -> None:
        super().__init__(op, "no launch meets it")


class _ScalarOp:
    """What evaluating an `arith` op needs of its text."""

    def __init__(self, op: Operation) -> None:
        self.operands = tuple(op.operands)
        is_modular = type(op) in _RING and scalars.width_of(op.results[0].type) == 64
        self.modular: Callable[..., Value] | None = (
            scalars.binary_of(op).compute if is_modular else None
        )
        self._op = op

    @cached_property
    def on_numbers(self) -> Callable[..., Any]:
        if type(op := self._op) in scalars.FLOAT_BINARY:
            return scalars.float_function(op)
        is_cast = type(op) in scalars.CASTS
        return scalars.cast_function(op) if is_cast else scalars.binary_function(op)


class Evaluator(ABC, Generic[S]):
    def __init__(self, kernel: KernelFunction) -> None:
        self.kernel = kernel
        self._range_of = cache(range_of)
        self._symbolic, self._scalar_op = cache(result_in_a_proof), cache(_ScalarOp)
        self._sizes: dict[str, Value] = {}
        self.overflows: list[tuple[SSAValue, Value]] = []
        """Values that may have wrapped where that matters, and that were taken as opaque."""
        self.signed_divisions: list[tuple[Operation, Sequence[Value]]] = []
        """Divisions that were taken as opaque, as one of these operands may be negative."""

    @abstractmethod
    def input(self, value: SSAValue | int, low: int, high: int, at: MemrefValue | None) -> Any:
        """An integer that is known only at run time: an argument, a load, or the nth size."""

    @abstractmethod
    def opaque(self, value: SSAValue, path: Path[S], low: int, high: int) -> Value:
        """A result that affine expressions cannot express."""

    @abstractmethod
    def query(self, op: ops.QueryOp, path: Path[S]) -> Value:
        """The block's index, or CTRL."""

    @abstractmethod
    def load(self, op: memref.LoadOp, at: MemrefValue, size: int, path: Path[S]) -> None: ...

    @abstractmethod
    def require(self, op: Operation, path: Path[S], holds: Value, problem: Problem) -> None:
        """Checks that `holds` is not negative on the path. If it is, the fault is `problem`."""

    def arguments(self) -> dict[SSAValue, Any]:
        sizes = enumerate(self.kernel.dynamic_sizes)
        self._sizes = {name: self.input(index, 0, MAX_SIZE, None) for index, name in sizes}
        values: dict[SSAValue, Any] = {}
        for each in self.kernel.parameters:
            if each.pointer is None:
                values[each.value] = self._scalar_input(each.value)
                continue
            count: Any = each.span([*map(self._size, each.shape)])
            size, label = each.pointer.element.bytes(count), f"'{each.name}' in {Space.GM}"
            extent = Extent(each.value, label, Space.GM, 0, size, each.is_written)
            values[each.value] = MemrefValue(extent, 0)
        return values

    def launch(self, cores: Sequence[CoreId], state: S) -> Path[S]:
        """The path at the kernel's entry, on which its requirements hold."""
        path = Path(self.arguments(), frozenset(), cores, state)
        checks = self.kernel.launch_checks
        for required in (op for op in checks if isinstance(op, RequireOp)):
            # Each condition is evaluated under those before it, which may rule out its overflow.
            needed = backward_slice([required])
            for op in checks:
                if op in needed and op.results and op.results[0] not in path.values:
                    path.values[op.results[0]] = self.evaluate(op, path)
            if (facts := assume(path.facts, path[required.condition] - 1)) is None:
                raise Refused(required)
            path.facts = facts
        return path

    def _size(self, size: int | str) -> Value:
        return self._sizes[size] if isinstance(size, str) else size

    def _scalar_input(self, value: SSAValue, at: MemrefValue | None = None) -> Value | None:
        return None if value.type == f32 else self.input(value, *range_of(value), at)

    def evaluate(self, op: Operation, path: Path[S]) -> object:
        if type(op) in _ARITHMETIC:
            return self._arithmetic(op, path)
        result = op.results[0]
        match op:
            case arith.ConstantOp():
                return constant_of(result)
            case ops.QueryOp():
                return self._query(op, path)
            case memref.CastOp():
                return path[op.source]
            case memref.DimOp():
                shape = next(p.shape for p in self.kernel.parameters if p.value is op.source)
                return self._size(shape[int(path[op.index])])
            case memref.SubviewOp() | memref.LoadOp():
                extent, offset = path[op.operands[0]]
                offset += sum(path[index] * stride for index, stride in element_steps(op))
                element = cast(Pointer, pointer_of(op.operands[0].type)).element
                if isinstance(op, memref.SubviewOp):
                    inside_a_byte = offset * element.bits % 8
                    self.require(op, path, -inside_a_byte, hazards.half_byte("the subview"))
                    return MemrefValue(extent, offset)
                size = element.bytes()
                self.load(op, MemrefValue(extent, offset * size), size, path)
                return self._scalar_input(result, MemrefValue(extent, offset))
            case _:
                _, name, (space, _), address, size = self.kernel.buffers[result]
                return MemrefValue(
                    Extent(result, f"'{name}' in {space}", space, address, size, True), 0
                )

    def _query(self, op: ops.QueryOp, path: Path[S]) -> Value | None:
        if isinstance(op, ops.IsAicOp | ops.IsAivOp):
            return None
        if isinstance(op, ops.BlockNumOp):
            return self.kernel.blocks
        if isinstance(op, ops.SubBlockIdOp):
            if len({sub_block for _, sub_block in path.cores}) > 1:
                raise GiveUp(op, "it differs between the cores; ask for it under is_aiv")
            return path.cores[0][1]
        return self.query(op, path)

    def _arithmetic(self, op: Operation, path: Path[S]) -> object:
        known, is_select = self._scalar_op(op), type(op) is arith.SelectOp
        if known.modular:
            inputs = [path.values[each] for each in known.operands]
        else:
            inputs = [self.exact(each, path) for each in known.operands]
        if is_select and isinstance(inputs[0], int):
            return inputs[1] if inputs[0] else inputs[2]
        types = set(map(type, inputs))
        if NoneType in types:
            return None
        if type(op) in scalars.DIVISIONS and low_of(divisor := inputs[1]) <= 0:
            self.require(op, path, choice(divisor, divisor - 1, 0), hazards.division_by_zero())
            if divisor == 0:
                raise GiveUp(op, "it divides by zero")
        if Affine not in types:
            return known.on_numbers(*inputs)
        if known.modular:
            result = known.modular(*inputs)
            return (
                result
                if isinstance(result, Affine)
                else self._unwrapped(op.results[0], result, path)
            )
        if is_select:
            inputs[0] = bare_test(inputs[0] - 1) + 1
        if isinstance(inputs[-1], MemrefValue):
            if inputs[1].extent != inputs[2].extent:
                raise GiveUp(op, "it chooses between two arrays at run time")
            offsets = [inputs[0], inputs[1].offset, inputs[2].offset]
            return MemrefValue(
                inputs[1].extent, cast(Value, symbolic_result(op, offsets, path.facts))
            )
        result = self._symbolic(op, tuple(inputs), path.facts)
        if result is None:
            if type(op) in scalars.DIVISIONS:
                unsure = [each for each in inputs if not implies(path.facts, each)]
                self.signed_divisions.append((op, unsure))
            low, high = self._range_of(op.results[0])
            if isinstance(op, arith.DivSIOp | arith.FloorDivSIOp):
                # Whatever the signs, a quotient is no larger than its dividend.
                size = max(-low_of(inputs[0]), high_of(inputs[0]))
                low, high = max(low, -size), min(high, size)
            return self.opaque(op.results[0], path, low, high)
        return self._unwrapped(op.results[0], result, path)

    def exact(self, value: SSAValue, path: Path[S]) -> Any:
        """The expression of `value`, for a use that tells apart numbers equal modulo 2^64."""
        expr = path.values[value]
        if (
            isinstance(expr, Affine)
            and (unwrapped := self._unwrapped(value, expr, path)) is not expr
        ):
            # Later uses see the same, so that `x - x // d * d` is still a remainder.
            expr = path.values[value] = unwrapped
        return expr

    def _unwrapped(self, value: SSAValue, expr: Value, path: Path[S]) -> Value:
        low, high = self._range_of(value)
        if (low <= low_of(expr) and high_of(expr) <= high) or _is_within(
            path.facts, expr, low, high
        ):
            return expr
        self.overflows.append((value, expr))
        return self.opaque(value, path, low, high)


@lru_cache(maxsize=1 << 12)
def _is_within(facts: Facts, value: Value, low: int, high: int) -> bool:
    if _magnitude(facts, value) <= min(-low, high):
        return True
    return implies(facts, value - low) and implies(facts, high - value)


def _magnitude(facts: Facts, value: Value) -> int:
    """A bound on the absolute value, in which the facts narrow the factors of each product."""
    if isinstance(value, int):
        return abs(value)
    total = abs(value.constant)
    for atom, factor in value.terms:
        most = max(-atom.low, atom.high)
        if atom.shape is Shape.PRODUCT:
            most = math.prod(max(upper_bound(facts, e), upper_bound(facts, -e)) for e in atom.parts)
        total += abs(factor) * most
    return total


def range_of(value: SSAValue) -> tuple[int, int]:
    width = scalars.width_of(value.type)
    return (0, 1) if width == 1 else (-(1 << width - 1), (1 << width - 1) - 1)
