"""The instructions that an MX operand adds to its loads: its scales, and the zeros that pad K."""

from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, Region

from ...dialect.analysis.affine import Value, minimum, residues
from ...dialect.analysis.layouts import block_elements
from ...dialect.kernel import strides_of
from ...dialect.target.hardware import FRACTAL_ROWS, MX_PAIR, Space
from ...dialect.target.instructions import loads_to_l0, loads_to_l1
from ...dialect.target.instructions.sync import SyncPipe
from ...dialect.tiles import LoadOp, TileWindow, tile_of
from ..tile.context import BAD_TILE, Lowering, users_of
from ..tile.layouts import up
from .operands import Pointers

_SCALE_LOADS = {Space.L0A: loads_to_l0.CopyL12l0aMx, Space.L0B: loads_to_l0.CopyL12l0bMx}


def require_even_rows(lowering: Lowering, op: LoadOp, why: str) -> None:
    """For an array that is read two elements at a time. The proofs check where a window starts."""
    window, name = op.src_window, f"'{op.src.name_hint}'" if op.src.name_hint else "the array"
    lowering.require_even(op, lowering.sizes(window)[-1], f"the length of a row of {name}", why)
    for stride in lowering.strides(window)[:-1] if strides_of(op.src) else ():
        lowering.require_even(op, stride, f"a stride of {name}", why)


def scales_to_l1(lowering: Lowering, pointers: Pointers, op: LoadOp) -> Generator[Operation]:
    """A pair travels as one element. L1 holds the pairs of each 16 lines as the rows of a slab."""
    dst, window, (lines, blocks) = pointers.tile(op.dst), op.src_window, lowering.extents(op)
    if op.nz:
        row, column = pointers.origin(op, window, (1, 2))
        source = pointers.array(window, [*lowering.origin(window)[:-2], column // 2, row, 0])
    else:
        require_even_rows(lowering, op, "scales move in pairs")
        source = pointers.array(window)
    yield lowering.call(loads_to_l1.SetGm2l1NzPara, dst_nz_c0_stride=dst.layout.columns // 2)
    yield lowering.call(
        op.instruction,
        dst=dst.at(),
        src=source,
        loop1_src_stride=lowering.strides(window)[-3 if op.nz else -2],
        n_value=up(blocks, 2) // 2,
        d_value=lines,
    )


def scales_to_l0(
    lowering: Lowering, pointers: Pointers, op: LoadOp, scales: TileWindow
) -> Operation:
    lines, depth = op.lines_and_depth(lowering.extents(op))
    source, pairs = pointers.tile(scales.base), up(depth, MX_PAIR) // MX_PAIR
    row, column = pointers.origin(op, scales, (FRACTAL_ROWS, 2))
    return lowering.call(
        _SCALE_LOADS[tile_of(op.dst).space],
        dst=pointers.tile(op.dst).at(),
        src=source.at(),
        x_start_pos=row // FRACTAL_ROWS,
        y_start_pos=column // 2,
        x_step=up(lines, FRACTAL_ROWS) // FRACTAL_ROWS,
        y_step=pairs,
        src_stride=source.layout.columns // 2,
        dst_stride=pairs,
    )


class _Padding(NamedTuple):
    """The zeros that follow the rows (`axis` 0) or the columns of a tile in L1."""

    axis: int
    enough: Value
    """From this extent on, the load itself leaves nothing to fill."""
    fill: dict[str, Any]


def with_padding(
    lowering: Lowering,
    pointers: Pointers,
    op: LoadOp,
    load: Callable[[Value, Value], Iterable[Operation]],
) -> list[Operation]:
    """A `load` of so many rows and columns to L1, and the zeros that an MX operand's K needs.

    The zeros are part of the tile op, so whatever hands the tile on to its readers covers them too.
    """

    def calls(extents: list[Value], paddings: list[_Padding]) -> list[Operation]:
        if not paddings:
            return list(load(*extents))
        (axis, enough, fill), *others = paddings
        is_short = lowering.builder.test("slt", extents[axis], enough, "needs_padding")
        if is_short is False:
            return calls(extents, others)
        # The fill shares no byte with the load, but the proofs need a barrier to see that.
        padded = [*calls(extents, others), lowering.call(SyncPipe, on=op.pipe)]
        padded.append(lowering.call(loads_to_l1.FillL1, value=0, **fill))
        if is_short is True:
            return padded
        # The maximum changes nothing, but shows the proofs that both branches leave whole pairs.
        whole = [
            -minimum(-each, -enough) if at == axis else each for at, each in enumerate(extents)
        ]
        arms = [Region(Block([*each, scf.YieldOp()])) for each in (padded, calls(whole, others))]
        choice = scf.IfOp(is_short, [], arms[0], arms[1])
        for each in choice.walk():
            each.location = op.location
        return [choice]

    return calls([*lowering.extents(op)], list(_paddings(lowering, pointers, op)))


def _paddings(lowering: Lowering, pointers: Pointers, op: LoadOp) -> Generator[_Padding]:
    readers = [e for e in users_of(op.dst) if isinstance(e, LoadOp) and e.scales is not None]
    dst, width = pointers.tile(op.dst), block_elements(tile_of(op.dst).element)
    (rows, columns), pitch = lowering.extents(op), dst.layout.rows
    if any(not each.turns_fractals for each in readers):
        if op.nz and residues(columns, width) != {0}:
            message = "Nz is loaded in whole slabs, so what follows this window would join the sum"
            lowering.add(op, BAD_TILE(message, f"make it a multiple of {width} deep"))
        # The load pads its own last slab, so at most one is missing.
        if any(0 < each <= MX_PAIR - width for each in residues(columns, MX_PAIR)):
            slab = {"dst": dst.at(pitch * up(columns, width)), "blk_num": pitch}
            yield _Padding(1, up(columns, MX_PAIR) - (width - 1), slab)
    if any(each.turns_fractals for each in readers) and residues(rows, MX_PAIR) != {0}:
        missing, slabs = up(rows, MX_PAIR) - rows, up(columns, width) // width
        runs = {"repeat": slabs, "blk_num": missing, "dst_gap": pitch - missing}
        yield _Padding(0, rows + missing, {"dst": dst.at(width * rows), **runs})
