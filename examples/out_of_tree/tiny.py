"""A compiler of its own, with one op, that lowers into the `ascend` dialect.

Run it like `ascend-opt`: python tiny.py FILE -p tiny-to-ascend,ascend-lower -t asc
"""

import sys
from dataclasses import dataclass

from xdsl.builder import ImplicitBuilder
from xdsl.context import Context
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import FloatAttr, IndexType, IntegerAttr, MemRefType, ModuleOp
from xdsl.ir import Block, Dialect, Region
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from xdsl_ascend.dialect import (
    BlockIdxOp,
    BlockNumOp,
    Conversion,
    Element,
    Space,
    Tile,
    TileAllocOp,
    TileLoadOp,
    TileMmadOp,
    TileStoreOp,
)
from xdsl_ascend.tools.cli.opt import main


@irdl_op_definition
class LinearOp(IRDLOperation):
    """`out = x @ w.T * scale` on int8 arrays, `rows` rows at a time."""

    name = "tiny.linear"

    x = operand_def(MemRefType)
    w = operand_def(MemRefType)
    out = operand_def(MemRefType)
    rows = prop_def(IntegerAttr)
    scale = prop_def(FloatAttr)

    assembly_format = (
        "$x `,` $w `into` $out `rows` $rows `scale` $scale attr-dict `:` type(operands)"
    )


class LowerLinear(RewritePattern):
    """The weights stay in L0B, and the blocks take the tiles of rows in turn."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: LinearOp, rewriter: PatternRewriter) -> None:
        (m, k), (n, _) = op.x.type.get_shape(), op.w.type.get_shape()
        rows, conversion = op.rows.value.data, Conversion(scale=op.scale.value.data)

        lowered = Block()
        with ImplicitBuilder(lowered):
            w = TileAllocOp(Tile(k, n, Element.INT8, Space.L0B)).results[0]
            TileLoadOp(dst=w, src=op.w, origin=[0, 0], transposed=True)
            height = arith.ConstantOp(IntegerAttr(rows, IndexType()))
            count = arith.ConstantOp(IntegerAttr(-(-m // rows), IndexType()))
            body = Block(arg_types=[IndexType()])
            scf.ForOp(BlockIdxOp(), count, BlockNumOp(), [], Region(body))

        with ImplicitBuilder(body) as (tile,):
            origin = [arith.MuliOp(tile, height).result, 0]
            x = TileAllocOp(Tile(rows, k, Element.INT8, Space.L0A), buffers=2).results[0]
            TileLoadOp(dst=x, src=op.x, origin=origin)
            acc = TileAllocOp(Tile(rows, n, Element.INT32, Space.L0C), buffers=2).results[0]
            TileMmadOp(acc=acc, a=x, b=w, first=True)
            TileStoreOp(dst=op.out, src=acc, origin=origin, conversion=conversion)
            scf.YieldOp()

        for each in lowered.walk():
            each.location = op.location  # So diagnostics name the line of the tiny.linear.
        rewriter.inline_block(lowered, InsertPoint.before(op))
        rewriter.erase(op)


@dataclass(frozen=True)
class TinyToAscendPass(ModulePass):
    name = "tiny-to-ascend"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        PatternRewriteWalker(LowerLinear()).rewrite_module(op)


Tiny = Dialect("tiny", [LinearOp])

if __name__ == "__main__":
    sys.exit(main(name="tiny-opt", dialects=[Tiny], passes=[TinyToAscendPass]))
