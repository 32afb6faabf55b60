"""Repairs the ops of IREE's linalg that do not mean what their ONNX node does."""

from xdsl.dialects import arith, cf, func
from xdsl.rewriter import Rewriter

from ....dialect.ops import location_of
from .model import Model


def repair(function: func.FuncOp, model: Model) -> None:
    _convert_as_unsigned(function, model)
    for op in list(function.body.ops):
        # ONNX lets a reshape have a size of 0, as a kernel does.
        if isinstance(op, cf.AssertOp) and op.msg.data == "Expected dim size > 0.":
            Rewriter.erase_op(op)


def _convert_as_unsigned(function: func.FuncOp, model: Model) -> None:
    """IREE casts to an unsigned type with `fptosi`, which is undefined in its upper half."""
    casts = {
        (model.place_of(node), model.unsigned_width(node.output[0]))
        for node in model.nodes
        if node.op_type in ("Cast", "CastLike")
    }
    for op in [each for each in function.walk() if isinstance(each, arith.FPToSIOp)]:
        if (location_of(op), op.result.type.bitwidth) in casts:
            unsigned = arith.FPToUIOp(op.input, op.result.type)
            unsigned.location = op.location
            Rewriter.replace_op(op, unsigned)
