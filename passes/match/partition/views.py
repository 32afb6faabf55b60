"""The arguments of a stage's kernel: a view of an array for each load, and sizes."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple, cast

from xdsl.dialects import arith, func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    IndexType,
    MemRefType,
    StridedLayoutAttr,
    StringAttr,
    i32,
)
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ....dialect.analysis.affine import Value, high_of, unknown
from ....dialect.analysis.polynomials import ONE, ZERO, Polynomial, product
from ....dialect.array_map import UNIT
from ....dialect.builder.scalars import dimension, value_of
from ....dialect.epilogue import EpilogueInput
from ....dialect.kernel import KernelFunction
from ..columns import Columns
from ..positions import Positions
from ..region import RegionWriter, loaded_type
from ..signature import KernelBuilder, own_name
from ..synthetic import applied, converted, resized
from ..terms import Constant, Index, Load, Position, Source, Term, rewriter
from .accesses import Group, StridedAccess, ViewAxis, access_of, is_whole, size_of, view_of
from .plan import MatmulStage, SizeLimit, Stage


class StageLaunch(NamedTuple):
    kernel: func.FuncOp
    arguments: list[Source | Polynomial]
    """For each of the kernel's own arguments, an array, a scalar of the source, or a size."""
    sizes: list[Value]
    limits: list[SizeLimit]


class StageFunction:
    """The function of a stage. Each of its array arguments is a view of a whole array."""

    def __init__(
        self,
        stage: Stage,
        source: func.FuncOp,
        name: str,
        names: dict[Group, str],
        positions: Positions,
    ) -> None:
        self._op, self._names, self._positions = stage.op, names, positions
        self.sizes = {name: size_of(group, positions).value for group, name in names.items()}
        self.indices = {name: unknown(0, high_of(size) - 1) for name, size in self.sizes.items()}
        self.builder = KernelBuilder(source, name, {v: k for k, v in reversed(self.sizes.items())})
        self.builder.function.sym_visibility = StringAttr("private")
        is_matmul = isinstance(stage, MatmulStage)
        self._multiplied = [stage.a, stage.b, *(e.load for e in stage.scales)] if is_matmul else []
        self._arguments: list[Source | Polynomial] = []
        self._limits: list[SizeLimit] = []
        self._seen: dict[Load, Load] = {}
        self._axes: dict[Source, tuple[str, ...]] = {}
        self._windows: dict[object, SSAValue] = {}
        self._dimensions: dict[Polynomial, tuple[BlockArgument, int]] = {}
        self._scalars: dict[Polynomial, BlockArgument] = {}

    def add_arguments(
        self, loads: Sequence[Load], stores: Sequence[Load], counted: Sequence[Position]
    ) -> None:
        """Adds the kernel's arguments: first those that the launcher gives, then constants."""
        views = {each: self._view(each) for each in (*loads, *stores)}
        distinct = {(id(load.source.origin), view): load for load, view in views.items()}
        origins: dict[object, Any] = {}
        for key, load in distinct.items():
            if load.source.argument:
                origins[key] = self._array(load, views[load], is_written=load in stores)
        windows = [view for view in views.values() if not is_whole(view)]
        sizes = [part for view in windows for axis in view for part in (axis.start, axis.size)]
        counts = [e for each in counted for e in _parts(access_of(each, self._positions))]
        for size in dict.fromkeys([*(e for e in sizes if e not in self._dimensions), *counts]):
            if size.atoms:
                self._scalars[size] = self.builder.add("size", i32, None)
                self._arguments.append(size)
        for key, load in distinct.items():
            origins[key] = origin = origins.get(key) or self._constant(load, views[load])
            if not is_whole(views[load]):
                self._windows[origin] = self._subview(origin, views[load])
        for load, view in views.items():
            source = Source(
                origins[id(load.source.origin), view], tuple(e.size.value for e in view)
            )
            axes = self._axes[source] = tuple(self._names.get(each.group, UNIT) for each in view)
            indices = tuple(self.indices.get(each, 0) for each in axes)
            self._seen[load] = Load(load.op, load.type, source, indices)

    def _type_of(self, load: Load) -> Attribute:
        return load.type if load in self._multiplied else loaded_type(load.type)

    def _view(self, load: Load) -> tuple[ViewAxis, ...]:
        view = view_of(load, list(self._names), self._positions)
        return view or (() if load.source.is_scalar else (ViewAxis((), ONE, ZERO, ONE),))

    def _array(self, load: Load, view: tuple[ViewAxis, ...], *, is_written: bool) -> BlockArgument:
        source = load.source
        name = own_name(cast(BlockArgument, source.argument)) or ("out" if is_written else "input")
        extents = None if source.is_scalar else tuple(each.extent.value for each in view)
        argument = self.builder.add(name, self._type_of(load), extents)
        self._arguments.append(source)
        self._dimensions |= {each.extent: (argument, axis) for axis, each in enumerate(view)}
        return argument

    def _constant(self, load: Load, view: tuple[ViewAxis, ...]) -> Any:
        """A constant's attribute if it is loaded whole and as it is, or else a new argument."""
        dense, type_ = cast(Any, load.source.origin), self._type_of(load)
        if is_whole(view) and type_ == load.source.type:
            return dense
        extents = tuple(each.extent.value for each in view)
        return self.builder.constant("input", type_, extents, dense.data.data)

    def _subview(self, argument: BlockArgument, view: tuple[ViewAxis, ...]) -> SSAValue:
        def mixed(size: Polynomial) -> SSAValue | int:
            if not size.atoms:
                return cast(int, size.value)
            if size in self._dimensions:
                return value_of(dimension(*self._dimensions[size]))
            return trace.append(arith.IndexCastOp(self._scalars[size], IndexType())).result

        def static(value: Polynomial) -> int | None:
            return None if value.atoms else cast(int, value.value)

        for each in view:
            if not (each.extent - each.start - each.size).is_never_negative:
                end, reason = (each.start + each.size).value, "where the array of a slice ends"
                self._limits.append(SizeLimit(end, each.extent.value, reason, self._op))
        strides = [product(each.extent for each in view[at + 1 :]) for at in range(len(view))]
        offset = sum((each.start * by for each, by in zip(view, strides, strict=True)), ZERO)
        shape = [DYNAMIC_INDEX if each.size.atoms else cast(int, each.size.value) for each in view]
        layout = StridedLayoutAttr([*map(static, strides)], static(offset))
        type_ = MemRefType(cast(MemRefType, argument.type).element_type, shape, layout)
        with self.builder.tracing(self._op) as trace:
            starts, sizes = [mixed(e.start) for e in view], [mixed(e.size) for e in view]
            subview = memref.SubviewOp.get(argument, starts, sizes, [1] * len(view), type_)
            return trace.append(subview).result

    def all_seen(self, terms: list[Term]) -> list[Term]:
        """The terms in the kernel's own indices and arguments."""

        def replacement(each: Term) -> Term | None:
            if isinstance(each, Position):
                return self._position(each)
            return self._seen[each] if isinstance(each, Load) else None

        return list(map(rewriter(replacement), terms))

    def _position(self, position: Position) -> Term:
        op, (strides, offset) = position.op, access_of(position, self._positions)

        def number(value: Polynomial) -> Term:
            if not value.atoms:
                return Constant(op, i32, cast(int, value.value))
            return Load(op, i32, Source(self._scalars[value], ()), ())

        parts = [number(offset)] if offset or not strides else []
        for group, name in self._names.items():
            if stride := strides.get(group[-1]):
                index = Index(op, i32, name)
                parts.append(
                    index if stride == ONE else applied(arith.MuliOp, op, index, number(stride))
                )
        total = reduce(lambda a, b: applied(arith.AddiOp, op, a, b), parts)
        if isinstance(position.type, IndexType):
            return converted(arith.IndexCastOp, total, position.type, op)
        return resized(total, position.type, op)

    def axes_of(self, load: Load) -> tuple[str, ...]:
        return self._axes.get(load.source, ())

    def value_of(self, source: Source, name: str) -> SSAValue:
        return self._windows.get(source.origin) or self.builder.array(name, source)

    def operand(self, load: Load, name: str) -> EpilogueInput:
        seen = self._seen[load]
        return EpilogueInput(self.value_of(seen.source, name), self.axes_of(seen))

    def is_window(self, value: object) -> bool:
        return isinstance(value, BlockArgument) and value in self._windows

    def writer(self, total: Term | None = None) -> RegionWriter:
        return RegionWriter(self.axes_of, self.columns, total)

    @property
    def columns(self) -> Columns:
        size = self.sizes.get("n", 1)
        return Columns(self.indices.get("n", 0), high_of(size))

    def finished(self, op: Operation) -> StageLaunch:
        function = self.builder.function
        function.body.block.insert_op_before(op, cast(Operation, function.body.block.last_op))
        values = {name: size for size, name in self.builder.size_names.items()}
        sizes = [values[each] for each in KernelFunction(function).dynamic_sizes]
        return StageLaunch(function, self._arguments, sizes, self._limits)


def _parts(access: StridedAccess) -> list[Polynomial]:
    return [access.offset, *access.strides.values()]
