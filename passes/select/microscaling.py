"""The instructions that an MX operand adds to its loads: its scales, and the zeros that pad K."""

from collections.abc import Generator

from xdsl.ir import Operation

from ...dialect.analysis.affine import Value, residues
from ...dialect.analysis.layouts import block_elements
from ...dialect.kernel import strides_of
from ...dialect.target.hardware import FRACTAL_ROWS, MX_PAIR, Space
from ...dialect.target.instructions import loads_to_l0, loads_to_l1
from ...dialect.target.instructions.sync import SyncPipe
from ...dialect.tiles import LoadOp, TileWindow, tile_of
from ..tile.context import BAD_TILE, Lowering, branch, users_of
from ..tile.layouts import up
from .operands import Pointers

_SCALE_LOADS = {Space.L0A: loads_to_l0.CopyL12l0aMx, Space.L0B: loads_to_l0.CopyL12l0bMx}


def require_even_rows(lowering: Lowering, op: LoadOp, why: str) -> None:
    """For an array that is read two elements at a time. The proofs check where a window starts."""
    window, name = op.src_window, f"'{op.src.name_hint}'" if op.src.name_hint else "the array"
    lowering.require_even(op, lowering.sizes(window)[-1], f"the length of a row of {name}", why)
    for stride in (strides_of(op.src) or ())[:-1]:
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


def pad_depth(lowering: Lowering, pointers: Pointers, op: LoadOp) -> Generator[Operation]:
    """Zeros from the end of K to that of its last pair, in a tile in L1 that MX operands read.

    They are part of the load, so whatever hands the tile on to its readers covers them too.
    """
    readers = [e for e in users_of(op.dst) if isinstance(e, LoadOp) and e.scales is not None]
    dst, width = pointers.tile(op.dst), block_elements(tile_of(op.dst).element)
    (rows, columns), pitch = lowering.extents(op), dst.layout.rows
    if any(not each.turns_fractals for each in readers):
        if op.nz and residues(columns, width) != {0}:
            message = "Nz is loaded in whole slabs, so what follows this window would join the sum"
            lowering.add(op, BAD_TILE(message, f"make it a multiple of {width} deep"))
        # The load itself pads its last slab.
        end = up(columns, width)
        if any(0 < each <= MX_PAIR - width for each in residues(columns, MX_PAIR)):
            slab = {"dst": dst.at(pitch * end), "blk_num": pitch}
            yield from _zeros(lowering, op, end, up(columns, MX_PAIR), **slab)
    if any(each.turns_fractals for each in readers) and residues(rows, MX_PAIR) != {0}:
        missing = up(rows, MX_PAIR) - rows
        runs = {
            "repeat": up(columns, width) // width,
            "blk_num": missing,
            "dst_gap": pitch - missing,
        }
        yield from _zeros(lowering, op, rows, rows + missing, dst=dst.at(width * rows), **runs)


def _zeros(
    lowering: Lowering, op: LoadOp, end: Value, padded: Value, **operands: object
) -> Generator[Operation]:
    """A fill that runs if the data ends before its padding does.

    It shares no byte with the load, but with ragged sizes the proofs see that only after a barrier.
    """
    if (is_short := lowering.builder.test("slt", end, padded, "needs_padding")) is not False:
        barrier = lowering.call(SyncPipe, on=op.pipe)
        fill = lowering.call(loads_to_l1.FillL1, value=0, **operands)
        barrier.location = fill.location = op.location
        yield from [barrier, fill] if is_short is True else [branch(is_short, barrier, fill)]
