"""What a launcher in IR consists of: its launches, its temporaries and its parameters.

Everything here takes IR whose structure has been verified.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.traits import SymbolTable

from .analysis.affine import unknown
from .analysis.polynomials import ZERO, Polynomial, product
from .arguments import constant_of
from .assertions import RequireOp
from .attributes import CORE, pointer_of
from .interface import Origin
from .kernel import EntryPoint, KernelFunction, Launch, Parameter, Size, shape_of
from .launch import LAUNCHER, LaunchOp
from .scalars import INDEX
from .size_formulas import parse_formula
from .target.elements import Element
from .target.operands import Pointer

WORKSPACE_ALIGNMENT = 512
"""Each temporary starts at a multiple of this many bytes from the start of the workspace."""
MAX_WORKSPACE = 2**56
"""The most bytes of a workspace, and elements of a temporary. Their bits then fit an int64."""

EXACT_OPS: dict[type[Operation], Callable[[Polynomial, Polynomial], Polynomial]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
}
"""On indices in a launcher these never wrap: sizes for which one would are refused."""

_TYPICAL_SIZE = 256
_MAX_TERMS = 64


class Temporary(NamedTuple):
    """An allocation of a launcher, which is a part of the workspace."""

    op: memref.AllocOp
    name: str
    element: Element
    shape: tuple[Size, ...]
    life: range
    """The positions of the launches from the first that takes it to the last."""

    def meets(self, other: "Temporary") -> bool:
        """Whether the two are alive together."""
        return self.life.start < other.life.stop and other.life.start < self.life.stop


class CountCheck(NamedTuple):
    """An array that is passed with a number of elements which only the run can confirm."""

    launch: Launch
    parameter: Parameter
    given: Sequence[Size]
    taken: Sequence[Size]
    """The array's shape in the launcher, and in the kernel."""


@dataclass(frozen=True)
class LauncherFunction(EntryPoint):
    """Its parameters are its arguments, and then the constant and prepared ones of its kernels."""

    def walk(self) -> Generator[Operation]:
        yield from self.function.walk()
        for kernel in self.kernels:
            yield from kernel.walk()

    @cached_property
    def _callees(self) -> dict[LaunchOp, KernelFunction]:
        ops = (op for op in self.function.body.block.ops if isinstance(op, LaunchOp))
        functions = {op: launched_by(op) for op in ops}
        kernels = {each: KernelFunction(each) for each in functions.values()}
        return {op: kernels[each] for op, each in functions.items()}

    @cached_property
    def _arguments(self) -> list[Parameter]:
        receivers: dict[SSAValue, list[Parameter]] = {each: [] for each in self.function.args}
        for op, kernel in self._callees.items():
            for value, parameter in zip(op.arguments, kernel.parameters, strict=False):
                receivers.get(value, []).append(parameter)
        arguments: list[Parameter] = []
        for value in self.function.args:
            inner = receivers[value]
            is_factor = any(each.is_factor for each in inner)
            is_needed = any(each.is_on_device for each in inner) or any(
                not isinstance(use.operation, LaunchOp) for use in value.uses
            )
            argument = Parameter.of(value)._replace(
                is_read=any(each.is_read for each in inner),
                is_written=any(each.is_written for each in inner),
                is_factor=is_factor,
                is_on_device=is_needed or not is_factor,
            )
            arguments.append(argument)
        return arguments

    @cached_property
    def _interface(self) -> tuple[list[Parameter], list[Launch]]:
        parameters, launches = list(self._arguments), list[Launch]()
        # Launches of one kernel share a constant, and a prepared value with the same factors.
        supplied: dict[object, Parameter] = {}
        for op, kernel in self._callees.items():
            given = [self._passed(each) for each in op.arguments]
            inner = sorted(
                kernel.parameters[len(given) :], key=lambda e: e.origin is Origin.PREPARED
            )
            sources: dict[int, Parameter | SSAValue] = dict(enumerate(given))
            for each in inner:
                positions = {
                    at: e.position for at, e in sources.items() if isinstance(e, Parameter)
                }
                expression = each.expression and each.expression.renumbered(positions)
                if (key := (each.value, expression)) not in supplied:
                    name = f"{kernel.name}_{each.name}"
                    supplied[key] = each._replace(
                        name=name, position=len(parameters), expression=expression
                    )
                    parameters.append(supplied[key])
                sources[each.position] = supplied[key]
            arguments = [sources[each.position] for each in kernel.parameters]
            sizes = dict(zip(kernel.dynamic_sizes, op.sizes, strict=True))
            launches.append(Launch(op, kernel, arguments, dict(sizes)))
        return parameters, launches

    def _passed(self, value: SSAValue) -> Parameter | SSAValue:
        return self._arguments[value.index] if isinstance(value, BlockArgument) else value

    @property
    def parameters(self) -> list[Parameter]:
        return self._interface[0]

    @property
    def launches(self) -> list[Launch]:
        return self._interface[1]

    @cached_property
    def temporaries(self) -> dict[SSAValue, Temporary]:
        """The allocations that some launch takes, in program order."""
        takers: dict[SSAValue, list[int]] = {}
        for at, launch in enumerate(self._callees):
            for each in launch.arguments:
                takers.setdefault(each, []).append(at)
        found: dict[SSAValue, Temporary] = {}
        for op in self.function.body.block.ops:
            if not isinstance(op, memref.AllocOp):
                continue
            value, dynamic = op.memref, iter(op.dynamic_sizes)
            if uses := takers.get(value):
                shape = tuple(next(dynamic) if e == DYNAMIC_INDEX else e for e in shape_of(value))
                element = cast(Pointer, pointer_of(value.type)).element
                name = value.name_hint or f"temporary{len(found)}"
                found[value] = Temporary(op, name, element, shape, range(uses[0], uses[-1] + 1))
        return found

    @cached_property
    def slots(self) -> list[list[Temporary]]:
        """The parts of the workspace. The temporaries of one are never alive together."""

        def typical_bytes(each: Temporary) -> int:
            return each.element.bytes(self._count(each.shape).at(_TYPICAL_SIZE))

        slots: list[list[Temporary]] = []
        # The largest come first, so that a smaller one adds nothing to a slot that it can join.
        for each in sorted(self.temporaries.values(), key=typical_bytes, reverse=True):
            free = (slot for slot in slots if not any(map(each.meets, slot)))
            if (slot := next(free, None)) is None:
                slots.append(slot := [])
            slot.append(each)
        return slots

    @cached_property
    def count_checks(self) -> list[CountCheck]:
        """The arrays whose two shapes are not the same product of sizes."""
        checks: list[CountCheck] = []
        for launch in self.launches:
            for parameter, source in zip(launch.kernel.parameters, launch.arguments, strict=True):
                if parameter.pointer:
                    array = source if isinstance(source, Parameter) else self.temporaries[source]
                    given, taken = array.shape, launch.shape_of(parameter)
                    if array.element.bits == 2 * parameter.element.bits:
                        given = (*given, 2)
                    if self._count(given) != self._count(taken):
                        checks.append(CountCheck(launch, parameter, given, taken))
        return checks

    @property
    def launch_checks(self) -> list[Operation]:
        """The requirements, and the ops that compute their conditions or what the launches need."""
        needed: list[object] = [e for each in self.count_checks for e in each.given]
        for op in self.function.body.block.ops:
            if isinstance(op, LaunchOp):
                needed += (each for each in op.operands if each not in self.temporaries)
        required = (op for op in self.function.body.block.ops if isinstance(op, RequireOp))
        return self.ops_for([*required, *_defining_ops(needed)])

    @property
    def layout_ops(self) -> list[Operation]:
        """The ops that compute the sizes of the temporaries."""
        sizes = (size for each in self.temporaries.values() for size in each.shape)
        return self.ops_for(_defining_ops(sizes))

    def _count(self, shape: Sequence[Size]) -> Polynomial:
        return product(map(self._polynomial, shape))

    def _polynomial(self, size: Size) -> Polynomial:
        if isinstance(size, SSAValue):
            return self._indices[size] if size in self._indices else self._leaf(size)
        if size not in self._formulas:
            return self._leaf(size)
        terms = (product(map(self._leaf, e)) for e in parse_formula(str(size)))
        return sum(terms, ZERO)

    @cached_property
    def _formulas(self) -> set[str]:
        return set(self.derived_sizes)

    def _leaf(self, factor: object) -> Polynomial:
        """An integer, or anything else as an unknown."""
        return Polynomial.of(factor) if isinstance(factor, int) else self._unknowns[factor]

    @cached_property
    def _unknowns(self) -> dict[object, Polynomial]:
        return defaultdict(lambda: Polynomial.of(unknown(0, MAX_WORKSPACE)))

    @cached_property
    def _indices(self) -> dict[SSAValue, Polynomial]:
        """Each index that the launcher computes by exact ops. Any other is an unknown."""
        known: dict[SSAValue, Polynomial] = {}
        for op in self.function.body.block.ops:
            if op.result_types != (INDEX,):
                continue
            operands = [known.get(each, self._leaf(each)) for each in op.operands]
            if isinstance(op, arith.ConstantOp):
                known[op.result] = self._leaf(constant_of(op.result))
            elif isinstance(op, memref.DimOp):
                known[op.result] = self._polynomial(self.size_read_by(op))
            elif type(op) in EXACT_OPS and all(len(e.terms) <= _MAX_TERMS for e in operands):
                known[op.results[0]] = EXACT_OPS[type(op)](*operands)
        return known


def _defining_ops(values: Iterable[object]) -> list[Operation]:
    owners = (each.owner for each in values if isinstance(each, SSAValue))
    return [each for each in owners if isinstance(each, Operation)]


def launched_by(op: LaunchOp) -> func.FuncOp:
    return cast(func.FuncOp, SymbolTable.lookup_symbol(op, op.callee))


def entry_points_of(module: ModuleOp) -> list[EntryPoint]:
    """What a user can run: launchers, and kernels other than the private ones that they launch."""
    functions = [op for op in module.ops if isinstance(op, func.FuncOp)]
    launchers = {e: LauncherFunction(e) for e in functions if LAUNCHER in e.attributes}
    launched = {launched_by(op) for e in launchers for op in e.walk() if isinstance(op, LaunchOp)}
    hidden = {e for e in launched if e.sym_visibility and e.sym_visibility.data != "public"}
    return [
        launchers.get(each) or KernelFunction(each)
        for each in functions
        if each in launchers or (CORE in each.attributes and each not in hidden)
    ]
