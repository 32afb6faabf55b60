"""Repairs the signed ops that IREE writes for unsigned tensors."""

from onnx import helper
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import IntegerType
from xdsl.rewriter import Rewriter

from ....dialect.ops import location_of
from .model import Model


def unsigned_width(model: Model, name: str) -> int | None:
    """The bits of a tensor's elements, if they are unsigned."""
    dtype = helper.tensor_dtype_to_np_dtype(model.types[name].elem_type)
    return 8 * dtype.itemsize if dtype.kind == "u" else None


def convert_as_unsigned(function: func.FuncOp, model: Model) -> None:
    """IREE casts to an unsigned type with `fptosi`, which is undefined in its upper half."""
    casts = {
        (model.place_of(node), unsigned_width(model, node.output[0]))
        for node in model.nodes
        if node.op_type in ("Cast", "CastLike")
    }
    for op in list(function.walk()):
        if not (
            isinstance(op, arith.FPToSIOp) and isinstance(type_ := op.result.type, IntegerType)
        ):
            continue
        if (location_of(op), type_.bitwidth) in casts:
            unsigned = arith.FPToUIOp(op.input, type_)
            unsigned.location = op.location
            Rewriter.replace_op(op, unsigned)
