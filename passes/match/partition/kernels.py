"""Writes the kernel of one stage: an `ascend.map` or an `ascend.matmul` on views of arrays."""

from collections.abc import Mapping, Sequence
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
from xdsl.ir import BlockArgument, Operation, Region, SSAValue

from ....dialect.analysis.affine import Value, high_of, unknown
from ....dialect.array_map import UNIT, ArrayMapOp
from ....dialect.attributes import IR_TYPES
from ....dialect.epilogue import EpilogueInput
from ....dialect.kernel import KernelFunction
from ....dialect.matmul import MatmulOp
from ..columns import Columns
from ..fusion import Fusion, fuse_exactly
from ..polynomial import ONE, ZERO, Polynomial, product
from ..positions import Positions
from ..region import RegionWriter, stored_type
from ..signature import KernelBuilder, own_name
from ..synthetic import applied, converted, resized
from ..terms import Constant, Index, Load, Position, Source, Term, rewriter, subterms
from .accesses import Access, Group, ViewAxis, access_of, is_whole, merged, size_of, view_of
from .plan import Limit, MapStage, MatmulStage, Stage

_SHORT_ROW = 64
"""A row of fewer elements leaves lanes of a vector register idle."""


class Launch(NamedTuple):
    kernel: func.FuncOp
    arguments: list[Source | Polynomial]
    """For each of the kernel's own arguments, an array, a scalar of the source, or a size."""
    sizes: list[Value]
    limits: list[Limit]


def kernel_of(stage: Stage, source: func.FuncOp, name: str, positions: Positions) -> Launch:
    parts = (part for each in stage.writes for part in subterms(each.term))
    counted = [each for each in parts if isinstance(each, Position)]
    stores = [each.to for each in stage.writes]
    accesses = [access_of(each, positions) for each in (*stores, *stage.loads, *counted)]
    if isinstance(stage, MatmulStage):
        names = _matmul_indices(stage, accesses, positions)
    else:
        names = _map_indices(cast(MapStage, stage), accesses, positions)
    kernel = _Kernel(stage, source, name, names, positions)
    kernel.add_arguments(stage.loads, stores, counted)
    op = _matmul(stage, kernel) if isinstance(stage, MatmulStage) else _map(stage, kernel)
    op.location = stage.op.location
    return kernel.finished(op)


def _named(
    groups: list[Group], matrix: Mapping[str, Group | None], order: Access
) -> dict[Group, str]:
    """The groups that are not among those of the matrix count batches, as `order` nests them."""
    names = {group: name for name, group in matrix.items() if group}
    batches = [each for each in groups if each not in names]
    batches.sort(key=lambda each: -order.strides.get(each[-1], ZERO).magnitude)
    return {group: f"b{at}" for at, group in enumerate(batches)} | names


def _longest(groups: list[Group], positions: Positions) -> Group | None:
    return max(groups, key=lambda each: size_of(each, positions).magnitude, default=None)


def _map_indices(stage: MapStage, accesses: list[Access], positions: Positions) -> dict[Group, str]:
    out = accesses[0]
    row = tuple(stage.row or ([out.fastest] if out.fastest else stage.indices[-1:]))
    for group in merged(stage.indices, accesses, positions) if row and not stage.row else ():
        # Rows that follow one another in every array may as well be one, up to a useful length.
        while group[-1] is row[-1] and len(row) < len(group) - 1 and _is_short(row, positions):
            row = group[-len(row) - 1 :]
    groups = merged([each for each in stage.indices if each not in row], accesses, positions)
    return _named(groups, {"m": _longest(groups, positions), "n": row}, out)


def _is_short(row: Group, positions: Positions) -> bool:
    return size_of(row, positions).magnitude < _SHORT_ROW


def _matmul_indices(
    stage: MatmulStage, accesses: list[Access], positions: Positions
) -> dict[Group, str]:
    out, a, b = accesses[:3]
    groups = merged(stage.indices, accesses, positions)
    of_a, of_b = (
        [each for each in groups if each[-1] in own.strides and each[-1] not in other.strides]
        for own, other in ((a, b), (b, a))
    )
    rows = next((each for each in of_a if each[-1] is a.fastest), _longest(of_a, positions))
    columns = next((each for each in of_b if each[-1] is out.fastest), None)
    return _named(groups, {"m": rows, "n": columns, "k": tuple(stage.depth)}, out)


class _Kernel:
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
        self._arguments: list[Source | Polynomial] = []
        self._limits: list[Limit] = []
        self._views: dict[Load, tuple[Load, tuple[str, ...]]] = {}
        self._axes: dict[Source, tuple[str, ...]] = {}
        self._windows: dict[object, SSAValue] = {}
        self._scalars: dict[Polynomial, BlockArgument] = {}

    def add_arguments(
        self, loads: Sequence[Load], stores: Sequence[Load], counted: Sequence[Position]
    ) -> None:
        """The arguments that the launcher gives come first, and then the constants."""
        views = {each: self._view(each) for each in (*loads, *stores)}
        parts = {
            e for view in views.values() for axis in view if not is_whole(view) for e in axis[2:]
        }
        for access in (access_of(each, self._positions) for each in counted):
            parts |= {access.offset, *access.strides.values()}
        for size in sorted((each for each in parts if each.atoms), key=lambda each: each.magnitude):
            self._scalars[size] = self.builder.add("size", i32, None)
            self._arguments.append(size)
        made: dict[object, Source] = {}
        for load in sorted(views, key=lambda each: not each.source.argument):
            view = views[load]
            if (key := (id(load.source.origin), view)) not in made:
                made[key] = self._source(load, view, is_written=load in stores)
            axes = tuple(self._names.get(each.group, UNIT) for each in view)
            seen = Load(load.op, load.type, made[key], tuple(self.indices.get(e, 0) for e in axes))
            self._views[load], self._axes[seen.source] = (seen, axes), axes

    def _view(self, load: Load) -> tuple[ViewAxis, ...]:
        view = view_of(load, list(self._names), self._positions)
        return view or (() if load.source.is_scalar else (ViewAxis((), ONE, ZERO, ONE),))

    def _source(self, load: Load, view: tuple[ViewAxis, ...], *, is_written: bool) -> Source:
        type_, origin = stored_type(load.source.type), load.source.origin
        extents, shape = (tuple(each[at].value for each in view) for at in (1, 3))
        if not load.source.argument and is_whole(view) and type_ == load.source.type:
            return Source(origin, shape)  # It becomes an argument only if the op needs it.
        if isinstance(origin, BlockArgument):
            name = own_name(origin) or ("out" if is_written else "input")
            argument = self.builder.add(name, type_, None if load.source.is_scalar else extents)
            self._arguments.append(load.source)
        else:
            argument = self.builder.constant("input", type_, extents, cast(Any, origin).data.data)
        if not is_whole(view):
            self._windows[argument] = self._subview(argument, view)
        return Source(argument, shape)

    def _subview(self, argument: BlockArgument, view: tuple[ViewAxis, ...]) -> SSAValue:
        def mixed(value: Polynomial) -> SSAValue | int:
            if not value.atoms:
                return cast(int, value.value)
            return self._append(arith.IndexCastOp(self._scalars[value], IndexType()))

        def static(value: Polynomial) -> int | None:
            return None if value.atoms else cast(int, value.value)

        strides = [product(each.extent for each in view[at + 1 :]) for at in range(len(view))]
        offset = sum((each.start * by for each, by in zip(view, strides, strict=True)), ZERO)
        shape = [DYNAMIC_INDEX if each.size.atoms else cast(int, each.size.value) for each in view]
        layout = StridedLayoutAttr([*map(static, strides)], static(offset))
        type_ = MemRefType(cast(MemRefType, argument.type).element_type, shape, layout)
        starts, sizes = ([mixed(each[at]) for each in view] for at in (2, 3))
        for each in view:
            if not (each.extent - each.start - each.size).is_never_negative:
                end, reason = (each.start + each.size).value, "where the array of a slice ends"
                self._limits.append(Limit(end, each.extent.value, reason, self._op))
        return self._append(memref.SubviewOp.get(argument, starts, sizes, [1] * len(view), type_))

    def _append(self, op: Operation) -> SSAValue:
        block = self.builder.function.body.block
        op.location = self._op.location
        block.insert_op_before(op, cast(Operation, block.last_op))
        return op.results[0] if op.results else cast(SSAValue, None)

    def all_seen(self, terms: list[Term]) -> list[Term]:
        """The terms in the kernel's own indices and arguments."""

        def replacement(each: Term) -> Term | None:
            if isinstance(each, Position):
                return self._position(each)
            return self._views[each][0] if isinstance(each, Load) else None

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
        seen, axes = self._views[load]
        return EpilogueInput(self.value_of(seen.source, name), axes)

    def is_window(self, value: object) -> bool:
        return isinstance(value, BlockArgument) and value in self._windows

    def writer(self, total: Term | None = None) -> RegionWriter:
        return RegionWriter(self.axes_of, self.columns, total)

    @property
    def columns(self) -> Columns:
        size = self.sizes.get("n", 1)
        return Columns(self.indices.get("n", 0), high_of(size))

    def finished(self, op: Operation) -> Launch:
        self._append(op)
        function = self.builder.function
        values = {name: size for size, name in self.builder.size_names.items()}
        sizes = [values[each] for each in KernelFunction(function).dynamic_sizes]
        return Launch(function, self._arguments, sizes, self._limits)


def _inputs(writer: RegionWriter, kernel: _Kernel) -> list[EpilogueInput]:
    return [EpilogueInput(kernel.value_of(e.source, e.role), e.axes) for e in writer.inputs]


def _map(stage: Stage, kernel: _Kernel) -> Operation:
    writer = kernel.writer()
    writer.finish(kernel.all_seen([each.term for each in stage.writes]), stage.op)
    outputs = [kernel.operand(each.to, "out") for each in stage.writes]
    return ArrayMapOp(_inputs(writer, kernel), outputs, Region(writer.block))


def _matmul(stage: MatmulStage, kernel: _Kernel) -> Operation:
    ((term, to),) = stage.writes
    (term,) = kernel.all_seen([term])
    a, b, out = (kernel.operand(*each) for each in ((stage.a, "a"), (stage.b, "b"), (to, "out")))
    operands: dict[str, Any] = {"a": a.value, "b": b.value, "out": out.value}
    operands |= {"a_layout": a.axes, "b_layout": b.axes, "out_layout": out.axes}
    depth = high_of(kernel.sizes["k"])
    fusion = fuse_exactly(term, stage.total, depth, kernel.columns)
    if fusion and _fits(fusion, kernel) and IR_TYPES[fusion.element] == to.source.type:
        return kernel.builder.fused_matmul(fusion.epilogue, operands, stage.op)
    writer = kernel.writer(stage.total)
    writer.finish([term], stage.op)
    return MatmulOp(**operands, inputs=_inputs(writer, kernel), epilogue=Region(writer.block))


def _fits(fusion: Fusion, kernel: _Kernel) -> bool:
    """Whether the matmul can take the bias as one row."""
    bias = fusion.epilogue.bias.value
    if isinstance(bias, list):
        return isinstance(kernel.sizes.get("n", 1), int)
    return not kernel.is_window(bias)
