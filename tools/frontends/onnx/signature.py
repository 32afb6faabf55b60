"""Gives an imported function the model's names, its unsigned types and its weights."""

import re
from collections.abc import Sequence
from typing import Any, cast

from onnx import TensorProto
from xdsl.dialects import arith, func, tensor
from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    IntegerType,
    Signedness,
    StringAttr,
    TensorType,
    UnrealizedConversionCastOp,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....dialect.kernel import DIMS
from ....passes.match.signature import fresh_name
from .inference import shape_of
from .model import Model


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
        if model.unsigned_width(name):
            unsigned = _with_sign(argument, Signedness.UNSIGNED)
            retype = UnrealizedConversionCastOp.get([], [argument.type])
            argument.replace_all_uses_with(inserted(retype, start))
            argument = Rewriter.replace_value_with_new_type(argument, unsigned)
            retype.operands = [argument]
        taken.append(fresh_name(_identifier(name, "input"), taken))
        argument.name_hint = taken[-1]
    function.arg_attrs = _size_names(model)
    is_empty = all(op.dialect_name() not in ("linalg", "tensor") for op in block.ops)
    for at, name in enumerate(model.outputs):
        if is_empty:  # A function that only returns would be taken for a kernel, and not a copy.
            same = tensor.CastOp(end.operands[at], cast(Any, end.operands[at].type))
            end.operands[at] = inserted(same, InsertPoint.before(end))
        if (sign := _result_sign(model, name)) is not None:
            result = end.operands[at]
            retype = UnrealizedConversionCastOp.get([result], [_with_sign(result, sign)])
            end.operands[at] = inserted(retype, InsertPoint.before(end))
    function.update_function_type()
    function.sym_name = StringAttr(_identifier(model.name, "model"))


def _size_names(model: Model) -> ArrayAttr[DictionaryAttr] | None:
    shapes = (shape_of(model.types[each]) for each in model.inputs)
    dynamic = [[each for each in shape if not isinstance(each, int)] for shape in shapes]
    symbols = dict.fromkeys(each for sizes in dynamic for each in sizes if each)
    # Those that are identifiers already come first, so that no other takes their name.
    names: dict[str | None, str] = {e: e for e in symbols if e.isascii() and e.isidentifier()}
    for each in symbols:
        names.setdefault(each, fresh_name(_identifier(each, "size"), [*names.values()]))

    def attributes(sizes: list[str | None]) -> DictionaryAttr:
        listed = ArrayAttr(StringAttr(names.get(each, "")) for each in sizes)
        return DictionaryAttr({DIMS: listed} if any(sizes) else {})

    return ArrayAttr(map(attributes, dynamic)) if names else None


def _with_sign(value: SSAValue, signedness: Signedness) -> Attribute:
    type_ = cast("TensorType[IntegerType]", value.type)
    return TensorType(IntegerType(type_.element_type.bitwidth, signedness), type_.get_shape())


def _result_sign(model: Model, name: str) -> Signedness | None:
    if model.unsigned_width(name):
        return Signedness.UNSIGNED
    # A signless byte that is cut from a number in [0, 255] would be returned as unsigned.
    # A quantiser clamps to the signed range itself.
    makers = [node.op_type for node in model.nodes if name in node.output]
    is_byte = model.types[name].elem_type == TensorProto.INT8
    is_quantised = any(each.startswith(("QLinear", "Quantize")) for each in makers)
    return Signedness.SIGNED if is_byte and not is_quantised else None


def _identifier(name: str, default: str) -> str:
    """Letters, digits and underscores, but none before a final number, which xDSL would drop."""
    words = re.sub(r"[^A-Za-z0-9]+", "_", name)[:64].strip("_")
    return re.sub(r"_(?=[\d_]*$)", "", words if words[:1].isalpha() else default + words)
