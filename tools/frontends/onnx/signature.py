"""Gives an imported function the model's names, its unsigned types and its weights."""

import re
from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IntegerType,
    Signedness,
    StringAttr,
    TensorType,
    UnrealizedConversionCastOp,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....passes.match.signature import fresh_name
from .model import Model
from .unsigned import unsigned_width


def give_signature(function: func.FuncOp, model: Model, weights: Sequence[str]) -> None:
    """The function's arguments are the model's inputs and then `weights`, all signless."""
    block = function.body.block
    start, end = InsertPoint.at_start(block), cast(Operation, block.last_op)

    def inserted(op: Operation, point: InsertPoint) -> SSAValue:
        op.location = function.location
        Rewriter.insert_op(op, point)
        return op.results[0]

    for argument, name in zip(block.args[len(model.inputs) :], weights, strict=True):
        type_ = cast("TensorType[IntegerType]", argument.type)
        values = DenseIntOrFPElementsAttr(type_, BytesAttr(model.constants[name].tobytes()))
        argument.replace_all_uses_with(inserted(arith.ConstantOp(values), start))
        block.erase_arg(argument)
    taken: list[str] = []
    for argument, name in zip(block.args, model.inputs, strict=True):
        if unsigned := _unsigned_type(argument, model, name):
            retype = UnrealizedConversionCastOp.get([], [argument.type])
            argument.replace_all_uses_with(inserted(retype, start))
            argument = Rewriter.replace_value_with_new_type(argument, unsigned)
            retype.operands = [argument]
        taken.append(fresh_name(_identifier(name, "input"), taken))
        argument.name_hint = taken[-1]
    is_empty = all(op.dialect_name() not in ("linalg", "tensor") for op in block.ops)
    for at, name in enumerate(model.outputs):
        if is_empty:  # A function that only returns would be taken for a kernel, and not a copy.
            same = tensor.CastOp(end.operands[at], cast(Any, end.operands[at].type))
            end.operands[at] = inserted(same, InsertPoint.before(end))
        if unsigned := _unsigned_type(end.operands[at], model, name):
            retype = UnrealizedConversionCastOp.get([end.operands[at]], [unsigned])
            end.operands[at] = inserted(retype, InsertPoint.before(end))
    function.update_function_type()
    function.sym_name = StringAttr(_identifier(model.name, "model"))


def _unsigned_type(value: SSAValue, model: Model, name: str) -> Attribute | None:
    if not (width := unsigned_width(model, name)):
        return None
    element = IntegerType(width, Signedness.UNSIGNED)
    return TensorType(element, cast("TensorType[Attribute]", value.type).get_shape())


def _identifier(name: str, default: str) -> str:
    """Letters, digits and underscores, but none before a final number, which xDSL would drop."""
    words = re.sub(r"[^A-Za-z0-9]+", "_", name)[:64].strip("_")
    return re.sub(r"_(?=[\d_]*$)", "", words if words[:1].isalpha() else default + words)
