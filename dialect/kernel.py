"""What a kernel in IR consists of: its launch, its parameters and its on-chip buffers.

Everything here takes IR whose structure has been verified.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    IntegerAttr,
    MemRefType,
    ModuleOp,
    ShapedType,
    StridedLayoutAttr,
    StringAttr,
)
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.traits import MemoryEffectKind, RecursiveMemoryEffect, get_effects

from .analysis.slicing import backward_slice, reachable_functions, roots
from .arguments import constant_of
from .assertions import RequireOp
from .attributes import CORE, CoreAttr, element_of, pointer_of
from .constants import Pattern, pattern_of
from .diagnostics import Note, Problem
from .hardware_op import HardwareOp
from .interface import CONSTANT, PREPARED, HostExpression, Origin, attributes_of
from .launch import LAUNCHER
from .op_kinds import ops_under
from .ops import location_of
from .scalars import SCALAR_OPS
from .size_formulas import size_of
from .target import hazards
from .target.elements import Element
from .target.hardware import DEFAULT_SOC, SOCS, Cores, Soc, Space, buffer_alignment, round_up
from .target.operands import Pointer

BLOCKS = "ascend.blocks"
"""On a kernel: how many blocks its launch has. The default is 1."""
DIMS = "ascend.dims"
"""On a kernel's argument: a name for each `?` in its shape. One name means one size."""
ADDRESS = "ascend.address"
"""On an allocation: its byte address. Those without one follow all that have one."""
UNPROVED = "ascend.unproved"
"""On a kernel: what the last verification accepted without a proof, as a list of strings."""
SOC = "ascend.soc"
"""On the module: the part that it is for."""

MAX_SIZE = 2**31 - 1
"""The largest size of an axis whose size is known only at run time."""

Allocation = memref.AllocOp | memref.AllocaOp
Size = int | str | SSAValue
"""A static size, the name of a run-time size, or a size that a launcher computes."""


class Parameter(NamedTuple):
    value: BlockArgument
    name: str
    pointer: Pointer | None
    """The array's memory and element type, or `None` for a scalar."""
    shape: tuple[int | str, ...]
    """The size of each axis. A dynamic size is given by its name, or on a result by a formula."""
    origin: Origin
    position: int
    """Its place in `parameters`. Those that a launcher has from its kernels are no arguments."""
    expression: HostExpression | None
    is_read: bool = False
    is_written: bool = False
    is_factor: bool = False
    """Whether a host expression uses the parameter."""
    is_on_device: bool = True

    @classmethod
    def of(cls, value: BlockArgument) -> "Parameter":
        """What the signature says of an argument, which is all but how it is used."""
        name, attributes = value.name_hint or f"arg{value.index}", attributes_of(value)
        pointer, named = pointer_of(value.type), attributes.get(DIMS)
        names = iter(cast(ArrayAttr[StringAttr], named).data if named else ())
        shape = tuple(
            size
            if size != DYNAMIC_INDEX
            else next(names, StringAttr(f"{name}_{value.index}_dim{axis}")).data
            for axis, size in enumerate(shape_of(value) if pointer else ())
        )
        expression = HostExpression.of(attributes[PREPARED]) if PREPARED in attributes else None
        return cls(value, name, pointer, shape, Origin.of(attributes), value.index, expression)

    @property
    def element(self) -> Element:
        """The element type of an array, or the type of a float scalar."""
        return self.pointer.element if self.pointer else cast(Element, element_of(self.value.type))

    @property
    def length(self) -> int:
        """The number of elements. Needs a static shape."""
        return math.prod(cast(tuple[int, ...], self.shape))

    @property
    def is_supplied(self) -> bool:
        """Whether the value comes with the kernel, and not from the caller."""
        return self.origin in (Origin.CONSTANT, Origin.PREPARED)

    @property
    def pattern(self) -> Pattern:
        return pattern_of(attributes_of(self.value)[CONSTANT])

    @property
    def constant(self) -> bytes:
        return self.pattern.expanded()

    @property
    def host_expression(self) -> HostExpression:
        return cast(HostExpression, self.expression)

    @property
    def strides(self) -> tuple[int, ...] | None:
        """The strides in elements, if the array has a strided layout."""
        return cast(tuple[int, ...] | None, strides_of(self.value))

    def span(self, shape: Sequence[Any]) -> Any:
        """The elements from the array's first to its last, with the gaps of a strided layout."""
        if self.strides is None or any(size == 0 for size in shape):
            return math.prod(shape)
        return 1 + sum((size - 1) * step for size, step in zip(shape, self.strides, strict=True))

    def shape_for(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        return tuple(size_of(each, sizes) for each in self.shape)


class Buffer(NamedTuple):
    op: Operation
    name: str
    pointer: Pointer
    address: int
    size: int


class Launch(NamedTuple):
    """One run of a kernel, in terms of the entry point that makes it."""

    op: Operation
    kernel: "KernelFunction"
    arguments: list[Parameter | SSAValue]
    """For each of the kernel's parameters: the entry point's, a temporary or a scalar."""
    sizes: dict[str, Size]
    """Each of the kernel's run-time sizes."""

    def shape_of(self, parameter: Parameter) -> list[Size]:
        return [self.sizes[each] if isinstance(each, str) else each for each in parameter.shape]

    @property
    def note(self) -> Note:
        return Note(location_of(self.op), f"@{self.kernel.name} is launched here")


@dataclass(frozen=True)
class EntryPoint(ABC):
    """A function that the host calls: a launcher, or a kernel, which makes one launch of itself."""

    function: func.FuncOp

    @property
    @abstractmethod
    def parameters(self) -> list[Parameter]:
        """The parameters. An array that is only added to atomically is not `is_read`."""

    @property
    @abstractmethod
    def launches(self) -> list[Launch]:
        """The launches, in order."""

    @abstractmethod
    def walk(self) -> Generator[Operation]:
        """The ops of the function, and of all that it calls or launches."""

    @property
    def name(self) -> str:
        return self.function.sym_name.data

    @property
    def soc(self) -> Soc:
        module = self.function.get_toplevel_object()
        part = cast(Operation, module).attributes.get(SOC)
        return SOCS[part.data] if isinstance(part, StringAttr) else DEFAULT_SOC

    @property
    def kernels(self) -> "list[KernelFunction]":
        """The kernels that it launches, each once."""
        return list(dict.fromkeys(each.kernel for each in self.launches))

    def parameters_from(self, origin: Origin) -> list[Parameter]:
        return [each for each in self.parameters if each.origin is origin]

    @property
    def outputs(self) -> list[Parameter]:
        """The function's results, and then those of its own arguments that it writes."""
        written = (each for each in self.parameters_from(Origin.OWN) if each.is_written)
        return [*self.parameters_from(Origin.RESULT), *written]

    @property
    def dynamic_sizes(self) -> list[str]:
        """The names of the dynamic sizes, which in C follow the other parameters."""
        return _named_sizes(self.parameters_from(Origin.OWN))

    @property
    def derived_sizes(self) -> list[str]:
        """The sizes of results that are formulas of the dynamic sizes, such as "batch*m"."""
        told = self.dynamic_sizes
        return [e for e in _named_sizes(self.parameters_from(Origin.RESULT)) if e not in told]

    def size_read_by(self, op: memref.DimOp) -> int | str:
        array = self.parameters[cast(BlockArgument, op.source).index]
        return array.shape[cast(int, constant_of(op.index))]

    @property
    def launch_checks(self) -> list[Operation]:
        """The requirements and the ops that compute their conditions, in program order."""
        return self.ops_for(op for op in self.function.body.block.ops if isinstance(op, RequireOp))

    def ops_for(self, ops: Iterable[Operation]) -> list[Operation]:
        """Ops of the function's top level, and those that they depend on, in program order."""
        needed = backward_slice(ops)
        return [op for op in self.function.body.block.ops if op in needed]


@dataclass(frozen=True)
class KernelFunction(EntryPoint):
    @property
    def cores(self) -> Cores:
        return cast(CoreAttr, self.function.attributes[CORE]).data

    @property
    def blocks(self) -> int:
        return integer_attribute(self.function, BLOCKS) or 1

    @cached_property
    def functions(self) -> list[func.FuncOp]:
        return reachable_functions(self.function)

    def walk(self) -> Generator[Operation]:
        for function in self.functions:
            yield from ops_under(function)

    @property
    def parameters(self) -> list[Parameter]:
        return self._parameters

    @cached_property
    def _parameters(self) -> list[Parameter]:
        read: set[SSAValue] = set()
        written: set[SSAValue] = set()
        for op in self.walk():
            for value, writes in memory_accesses(op):
                (written if writes else read).update(roots(value))
        declared = [Parameter.of(each) for each in self.function.args]
        factors = {at for each in declared if each.expression for at in each.expression.positions}
        return [
            each._replace(
                is_read=each.value in read,
                is_written=each.value in written,
                is_factor=each.position in factors,
                is_on_device=bool(each.value.uses) or each.position not in factors,
            )
            for each in declared
        ]

    @property
    def launches(self) -> list[Launch]:
        sizes: dict[str, Size] = {each: each for each in self.dynamic_sizes}
        return [Launch(self.function, self, [*self.parameters], sizes)]

    def input_name(self, scalar: SSAValue | int) -> str:
        """The name of an integer argument, or of the size at a position of `dynamic_sizes`."""
        if isinstance(scalar, int):
            return self.dynamic_sizes[scalar]
        return next(each.name for each in self.parameters if each.value is scalar)

    @property
    def unproved(self) -> list[str]:
        listed = cast(ArrayAttr[StringAttr], self.function.attributes.get(UNPROVED, ArrayAttr([])))
        return [each.data for each in listed]

    @cached_property
    def buffers(self) -> dict[SSAValue, Buffer]:
        """The on-chip buffers. Each has one address for the whole run, like a static array."""
        allocations = [op for op in self.walk() if isinstance(op, Allocation)]
        ends = dict.fromkeys(Space, 0)
        placed: dict[Operation, Buffer] = {}
        for op in sorted(allocations, key=lambda op: ADDRESS not in op.attributes):
            value = op.results[0]
            pointer = cast(Pointer, pointer_of(value.type))
            space, size = pointer.space, pointer.element.bytes(math.prod(shape_of(value)))
            if (address := integer_attribute(op, ADDRESS)) is None:
                address = round_up(ends[space], buffer_alignment(space))
            ends[space] = max(ends[space], address + size)
            placed[op] = Buffer(op, value.name_hint or space.name.lower(), pointer, address, size)
        return {op.results[0]: placed[op] for op in allocations}

    def buffer_problems(self) -> Generator[tuple[Operation, Problem]]:
        """Buffers that are misaligned, and the first to stick out of each memory."""
        by_space: dict[Space, list[Buffer]] = {}
        for each in self.buffers.values():
            by_space.setdefault(each.pointer.space, []).append(each)
        for space, buffers in by_space.items():
            ends = [each.address + each.size for each in buffers]
            for each in buffers:
                if each.address % space.alignment:
                    name = f"'{each.name}'"
                    yield each.op, hazards.misaligned(name, space, space.alignment, each.address)
            if outside := [b for b, end in zip(buffers, ends, strict=True) if end > space.capacity]:
                sizes = ((each.name, each.size) for each in buffers)
                yield outside[0].op, hazards.capacity(space, max(ends), sizes)


def _named_sizes(parameters: Iterable[Parameter]) -> list[str]:
    sizes = (size for each in parameters for size in each.shape)
    return list(dict.fromkeys(size for size in sizes if isinstance(size, str)))


def memory_accesses(op: Operation) -> list[tuple[SSAValue, bool]]:
    """Each memref or tile that the op itself accesses, and whether it writes there."""
    if type(op) in SCALAR_OPS:
        return []
    if isinstance(op, HardwareOp):
        return [(each.value, each.writes) for each in op.accesses]
    if isinstance(op, memref.LoadOp):
        return [(op.memref, False)]  # xDSL's effect does not name the memref.
    if not op.operands or op.has_trait(RecursiveMemoryEffect):
        return []
    return [
        (each.value, each.kind is MemoryEffectKind.WRITE)
        for each in get_effects(op) or ()
        if isinstance(each.value, SSAValue) and each.value in op.operands
    ]


def is_entry_point(op: Operation | None) -> bool:
    return isinstance(op, func.FuncOp) and (CORE in op.attributes or LAUNCHER in op.attributes)


def kernels_of(module: ModuleOp) -> list[KernelFunction]:
    functions = (op for op in module.ops if isinstance(op, func.FuncOp))
    return [KernelFunction(each) for each in functions if CORE in each.attributes]


def integer_attribute(op: Operation, name: str) -> int | None:
    attribute = op.attributes.get(name)
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None


def strides_of(value: SSAValue) -> tuple[int | None, ...] | None:
    """The strides of a memref in elements, if it has a strided layout."""
    layout = getattr(value.type, "layout", None)
    return tuple(layout.get_strides()) if isinstance(layout, StridedLayoutAttr) else None


def shape_of(value: SSAValue) -> tuple[int, ...]:
    """The value's shape, which is empty for a scalar."""
    return value.type.get_shape() if isinstance(value.type, ShapedType) else ()


def element_steps(op: memref.SubviewOp | memref.LoadOp) -> list[tuple[SSAValue | int, int]]:
    """The indices and their strides, whose products sum to the op's offset in elements."""
    strides = cast(list[int], cast(MemRefType[Attribute], op.operands[0].type).get_strides())
    if isinstance(op, memref.LoadOp):
        return list(zip(op.indices, strides, strict=True))
    dynamic = iter(op.offsets)
    starts = [
        next(dynamic) if each == DYNAMIC_INDEX else each for each in op.static_offsets.get_values()
    ]
    return list(zip(starts, strides, strict=True))
