"""Writes the kernel of one stage: an `ascend.map` or an `ascend.matmul` on views of arrays."""

from collections.abc import Mapping
from typing import Any, cast

from xdsl.dialects import func
from xdsl.ir import Operation, Region

from ....dialect.analysis.affine import high_of
from ....dialect.analysis.polynomials import ZERO
from ....dialect.array_map import ArrayMapOp
from ....dialect.attributes import IR_TYPES
from ....dialect.epilogue import EpilogueInput
from ....dialect.matmul import MatmulOp
from ..fusion import Fusion, fuse_exactly
from ..positions import Positions
from ..region import RegionWriter
from ..terms import Position, subterms
from .accesses import Group, StridedAccess, access_of, merged, size_of
from .plan import MapStage, MatmulStage, Stage
from .views import StageFunction, StageLaunch

_BLOCKS = "blocks"
"""Starts the name of an index that counts the scales of an MX operand along K."""
_SHORT_ROW = 64
"""A row of fewer elements leaves lanes of a vector register idle."""


def kernel_of(stage: Stage, source: func.FuncOp, name: str, positions: Positions) -> StageLaunch:
    parts = (part for each in stage.writes for part in subterms(each.term))
    counted = [each for each in parts if isinstance(each, Position)]
    stores = [each.to for each in stage.writes]
    accesses = [access_of(each, positions) for each in (*stores, *stage.loads, *counted)]
    if isinstance(stage, MatmulStage):
        names = _matmul_indices(stage, accesses, positions)
    else:
        names = _map_indices(cast(MapStage, stage), accesses, positions)
    kernel = StageFunction(stage, source, name, names, positions)
    kernel.add_arguments(stage.loads, stores, counted)
    op = _matmul(stage, kernel) if isinstance(stage, MatmulStage) else _map(stage, kernel)
    op.location = stage.op.location
    return kernel.finished(op)


def _named(
    groups: list[Group], matrix: Mapping[str, Group | None], order: StridedAccess
) -> dict[Group, str]:
    """Names each group of indices. Those not in `matrix` are batches, nested as in `order`."""
    names = {group: name for name, group in matrix.items() if group}
    batches = [each for each in groups if each not in names]
    batches.sort(key=lambda each: -order.strides.get(each[-1], ZERO).magnitude)
    return {group: f"b{at}" for at, group in enumerate(batches)} | names


def _rows(groups: list[Group], order: StridedAccess, positions: Positions) -> Group | None:
    """The innermost group that can fill a tile's rows, or else the longest."""

    def merit(group: Group) -> tuple[int, int]:
        size = min(size_of(group, positions).magnitude, _SHORT_ROW)
        return size, -order.strides.get(group[-1], ZERO).magnitude

    return max(groups, key=merit, default=None)


def _map_indices(
    stage: MapStage, accesses: list[StridedAccess], positions: Positions
) -> dict[Group, str]:
    out = accesses[0]
    row = tuple(stage.row or ([out.fastest] if out.fastest else stage.indices[-1:]))
    for group in merged(stage.indices, accesses, positions) if row and not stage.row else ():
        # Rows that follow one another in every array may as well be one, up to a useful length.
        while group[-1] is row[-1] and len(row) < len(group) - 1 and _is_short(row, positions):
            row = group[-len(row) - 1 :]
    groups = merged([each for each in stage.indices if each not in row], accesses, positions)
    return _named(groups, {"m": _rows(groups, out, positions), "n": row}, out)


def _is_short(row: Group, positions: Positions) -> bool:
    return size_of(row, positions).magnitude < _SHORT_ROW


def _matmul_indices(
    stage: MatmulStage, accesses: list[StridedAccess], positions: Positions
) -> dict[Group, str]:
    out, a, b = accesses[:3]
    groups = merged(stage.indices, accesses, positions)
    of_a, of_b = (
        [each for each in groups if each[-1] in own.strides and each[-1] not in other.strides]
        for own, other in ((a, b), (b, a))
    )
    rows = next((each for each in of_a if each[-1] is a.fastest), _rows(of_a, out, positions))
    columns = next((each for each in of_b if each[-1] is out.fastest), None)
    blocks = (group for each in stage.scales for group in each.along)
    matrix = {"m": rows, "n": columns, "k": tuple(stage.depth)}
    return _named(groups, matrix | {f"{_BLOCKS}{at}": e for at, e in enumerate(blocks)}, out)


def _inputs(writer: RegionWriter, kernel: StageFunction) -> list[EpilogueInput]:
    return [EpilogueInput(kernel.value_of(e.source, e.role), e.axes) for e in writer.inputs]


def _map(stage: Stage, kernel: StageFunction) -> Operation:
    writer = kernel.writer()
    writer.finish(kernel.all_seen([each.term for each in stage.writes]), stage.op)
    outputs = [kernel.operand(each.to, "out") for each in stage.writes]
    return ArrayMapOp(_inputs(writer, kernel), outputs, Region(writer.block))


def _matmul(stage: MatmulStage, kernel: StageFunction) -> Operation:
    ((term, to),) = stage.writes
    (term,) = kernel.all_seen([term])
    a, b, out = (kernel.operand(*each) for each in ((stage.a, "a"), (stage.b, "b"), (to, "out")))
    operands: dict[str, Any] = {"a": a.value, "b": b.value, "out": out.value}
    operands |= {"a_layout": a.axes, "b_layout": b.axes, "out_layout": out.axes}
    for role, scales in zip(("a_scales", "b_scales"), stage.scales, strict=False):
        operands[role], axes = kernel.operand(scales.load, role)
        operands[f"{role}_layout"] = tuple("k" if e.startswith(_BLOCKS) else e for e in axes)
    depth = high_of(kernel.sizes["k"])
    fusion = fuse_exactly(term, stage.total, depth, kernel.columns)
    if fusion and _fits(fusion, kernel) and IR_TYPES[fusion.element] == to.source.type:
        return kernel.builder.fused_matmul(fusion.epilogue, operands, stage.op)
    writer = kernel.writer(stage.total)
    writer.finish([term], stage.op)
    return MatmulOp(**operands, inputs=_inputs(writer, kernel), epilogue=Region(writer.block))


def _fits(fusion: Fusion, kernel: StageFunction) -> bool:
    """Whether the matmul can take the bias as one row."""
    bias = fusion.epilogue.bias.value
    if isinstance(bias, list):
        return isinstance(kernel.sizes.get("n", 1), int)
    return not kernel.is_window(bias)
