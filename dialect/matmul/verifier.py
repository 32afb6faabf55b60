"""The verifier of `ascend.matmul`."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute
from xdsl.utils.exceptions import VerifyException

from ..attributes import IR_TYPES, pointer_of
from ..diagnostics import alternatives
from ..epilogue import YieldOp, signless
from ..kernel import shape_of
from ..target.elements import Element
from ..target.hardware import BLOCK, FRACTAL_ROWS, Space, round_up
from ..target.instructions.multiply import ACCUMULATORS, MX_ACCUMULATORS, OPERAND_TYPES
from .base import MatmulBase
from .layouts import (
    GROUP,
    LAYOUT_NAMES,
    LINE_INDICES,
    IndexedArray,
    IndexList,
    Role,
    verify_index_list,
    verify_layout_name,
)
from .scales import verify_scales


def verify_matmul(op: MatmulBase) -> None:
    for role in LAYOUT_NAMES:
        _verify_array(op, role)
    _verify_types(op)
    _verify_groups(op)
    _verify_sizes(op)
    _verify_scales(op)
    _verify_inputs(op)
    _verify_epilogue(op)


def _verify_types(op: MatmulBase) -> None:
    elements = op.element("a"), op.element("b")
    pair = " by ".join(each.ir_name for each in elements)
    if (op.a_scales is None) != (op.b_scales is None):
        fix = "give both a_scales and b_scales, with the byte 127 for an unscaled block"
        raise VerifyException(f"only one operand has MX scales; {fix}")
    if op.a_scales is not None and elements not in MX_ACCUMULATORS:
        fix = "give two fp8 types, or two fp4 types"
        raise VerifyException(f"the cube cannot multiply {pair} with MX scales; {fix}")
    if op.a_scales is None and elements not in ACCUMULATORS:
        fix = f"give both {alternatives(each.ir_name for each in OPERAND_TYPES)}"
        if elements in MX_ACCUMULATORS:
            pair, fix = f"{pair} without MX scales", "give a_scales and b_scales"
        raise VerifyException(f"the cube cannot multiply {pair}; {fix}")


def _verify_groups(op: MatmulBase) -> None:
    if op.groups is None:
        if op.group_ends is not None:
            raise VerifyException("group_ends describes groups; give groups, or leave it out")
        return
    type_, shape = op.groups.type, shape_of(op.groups)
    pointers = (Space.GM, Element.INT64), (Space.GM, Element.INT32)
    if pointer_of(type_) not in pointers or len(shape) != 1 or shape[0] < 1:
        fix = "give an array of i64 or i32 in GM, with one axis of a known size"
        raise VerifyException(f"groups cannot be a {type_}; {fix}")
    if op.batch_sizes:
        fix = "make a and out one matrix each, with the groups' rows in order"
        raise VerifyException(f"a grouped matmul has no batches; {fix}")


def _verify_scales(op: MatmulBase) -> None:
    for role, line in LINE_INDICES.items():
        name, lines = f"{role}_scales", op.sizes[line]
        if (scales := op.indexed_scales(role)) is None:
            if op.scales_layout(role) is not None:
                raise VerifyException(f"{name}_layout describes {name}; give that too")
            continue
        verify_scales(role, scales, op.indexed(role), op.sizes["k"])
        if scales.size(line) != lines:
            fix = f"give it the size {_sizes_text([lines])} along {line}"
            raise VerifyException(f"{name} is a {scales.value.type}; {fix}")
        _verify_batches(op, name, scales, scales.indices)


def _verify_array(op: MatmulBase, role: Role) -> None:
    type_, layout, flatten = op.array(role).type, op.layout(role), op.flatten(role)
    _verify_in_gm(role, type_)
    if isinstance(layout, str):
        verify_layout_name(role, layout)
    shape, width = type_.get_shape(), 8 * BLOCK // op.element(role).bits
    if not shape or 0 in shape:
        raise VerifyException(f"{role} is a {type_}; give an array with axes and elements")
    if not isinstance(layout, str):
        verify_index_list(role, layout, shape)
        if flatten is not None:
            message = f"{role}_flatten makes one matrix, but {role}_layout indexes every axis"
            raise VerifyException(f"{message}; leave it out, or give the layout by name")
    if flatten is not None and not 0 < flatten < len(shape):
        message = f"{role}_flatten is {flatten}, but {role} has {len(shape)} axes"
        raise VerifyException(f"{message}; leave the rows and the columns at least one each")
    if role != "out" and op.element(role).bits == 4 and shape[-1] > 0 and shape[-1] % 2:
        message = f"{role} is a {type_}, so its rows end inside a byte"
        raise VerifyException(f"{message}; pad the last axis to an even size")
    if layout == "nz" and (len(shape) < 3 or shape[-1] != width or flatten is not None):
        message = f"a b in nz has the shape [..., K slabs, N, {width}] and is not flattened"
        raise VerifyException(f"{message}, got {type_}")


def _verify_sizes(op: MatmulBase) -> None:
    a, b, out = (
        [op.indexed(role).size(index) for index in names[0]] for role, names in LAYOUT_NAMES.items()
    )
    (m, k), n = a, out[1]
    if op.layout("b") == "nz":
        if DYNAMIC_INDEX in (k, n):
            message = "a b in nz is padded, so its K and N cannot be run-time sizes"
            raise VerifyException(f"{message}; give them, or use the layout nk")
        k, n = round_up(k, 8 * BLOCK // op.element("b").bits), round_up(n, FRACTAL_ROWS)
    if m != out[0] or b != [k, n]:
        message = "a is {}, b is {} and out is {}".format(*map(_sizes_text, (a, b, out)))
        raise VerifyException(f"{message}; by their layouts, give M x K, K x N and M x N")
    for role in ("a", "b"):
        _verify_batches(op, role, op.indexed(role), op.layout(role))
    if op.bias is not None:
        _verify_in_gm("the bias", op.bias.type)
        bias = cast(IndexedArray, op.indexed_bias)
        row = bias.shape[-1:] if bias.indices[-2:-1] == (GROUP,) else bias.shape[-2:]
        if row not in ((out[1],), (1, out[1])):
            wanted = f"one row of {_sizes_text(out[1:])} columns"
            raise VerifyException(f"the bias is a {op.bias.type}; give {wanted}")
        _verify_batches(op, "the bias", bias)


def _verify_batches(
    op: MatmulBase, name: str, array: IndexedArray, layout: str | IndexList = ""
) -> None:
    sizes = op.outer_sizes
    for index in array.batch_indices:
        if array.size(index) == sizes.get(index):
            continue
        if op.groups is not None:
            message = f"{name} is a {array.value.type}, for {sizes[GROUP]} groups"
            fix = "make it one matrix" if name == "a" else "give it one axis of that size first"
            raise VerifyException(f"{message}; {fix}")
        if index == GROUP:
            raise VerifyException(f"{name}_layout names {GROUP}; give groups too")
        if isinstance(layout, str):
            own, wanted = _sizes_text(array.shape[:-2]), _sizes_text([*sizes.values()])
            message = f"{name} has the batch sizes [{own}] and out [{wanted}]"
            raise VerifyException(f"{message}; make each the same as out's, or 1 to share it")
        if index not in sizes:
            message = f"{name}_layout names {index}, and out_layout does not"
            raise VerifyException(f"{message}; give out every batch index")
        own, wanted = (_sizes_text([each]) for each in (array.size(index), sizes[index]))
        message = f"{index} has the size {own} in {name} and {wanted} in out"
        raise VerifyException(f"{message}; make them the same, or share an axis of 1 with 0")


def _verify_inputs(op: MatmulBase) -> None:
    if len(op.input_axes) != len(op.inputs):
        raise VerifyException("input_axes needs a list of indices for each epilogue input")
    out = op.indexed("out")
    sizes = {"m": out.size("m"), "n": out.size("n"), "0": 1} | op.outer_sizes
    for position, each in enumerate(op.epilogue_inputs, 1):
        if not each.is_scalar:
            _verify_in_gm(f"epilogue input {position}", each.value.type)
        if advice := each.misfit(sizes, may_be_transposed=op.is_out_transposed):
            raise VerifyException(f"epilogue input {position} is a {each.value.type}; {advice}")


def _verify_epilogue(op: MatmulBase) -> None:
    block = op.epilogue.block
    wanted = (IR_TYPES[op.accumulator], *(e.element_type for e in op.epilogue_inputs))
    if block.arg_types != wanted:
        given, needed = (", ".join(map(str, each)) for each in (block.arg_types, wanted))
        fix = f"make it ({needed}): the sum, and an element of each input"
        raise VerifyException(f"the epilogue takes ({given}); {fix}")
    if not isinstance(end := block.last_op, YieldOp) or len(end.operands) != 1:
        raise VerifyException("the epilogue must end in an ascend.yield of one value")
    element = op.array("out").type.element_type
    if end.value.type not in (element, signless(element)):
        message = f"the epilogue yields {end.value.type}, but out holds {element}"
        raise VerifyException(f"{message}; convert the sum with ascend.convert in an epilogue")


def _verify_in_gm(name: str, type_: Attribute) -> None:
    if (pointer := pointer_of(type_)) is None or pointer.space is not Space.GM:
        fix = "give an array in GM, with one of the C API's element types"
        raise VerifyException(f"{name} cannot be a {type_}; {fix}")


def _sizes_text(sizes: Sequence[object]) -> str:
    return " x ".join("?" if each == DYNAMIC_INDEX else str(each) for each in sizes)
