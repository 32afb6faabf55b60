"""Turns an element's position in an array into its position in a tile, plus the tile's origin."""

from collections.abc import Mapping

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr, i32
from xdsl.rewriter import Rewriter

from ...dialect.builder.scalars import Integer, value_of
from ...dialect.builder.trace import current
from ...dialect.tile_map import MapOp
from ...dialect.vector.index import IndexOp


def place_indices(
    op: MapOp, row: str | None, column: str | None, origin: Mapping[str, Integer]
) -> None:
    """Rewrites each `ascend.index` of a region that was written for whole arrays.

    The map's rows run along the index `row`, and its columns along `column`. It has yet to be added
    to the kernel. An index that `origin` lacks has one entry.
    """
    in_tile = {row: "m", column: "n"}
    for index in [each for each in op.body.block.ops if isinstance(each, IndexOp)]:
        name = index.axis.data
        start = origin.get(name, 0)
        if name in in_tile:
            index.axis = StringAttr(in_tile[name])
            if isinstance(start, int) and start == 0:
                continue
        scalar = current().append(arith.IndexCastOp(value_of(start), i32)).result
        if name in in_tile:
            op.offset_index(index, scalar)
        else:
            Rewriter.replace_op(index, [], [op.add_scalar(scalar)])
