"""The ATen ops that a kernel can hold, and the role of each in a part."""

from enum import Enum, auto
from typing import Any

import torch
from torch.fx import Node

from .sizes import example_shape

aten: Any = torch.ops.aten


class Role(Enum):
    MATMUL = auto()
    ELEMENTWISE = auto()
    REDUCTION = auto()
    RESHAPE = auto()
    """A view that keeps the order of the elements."""
    LAYOUT = auto()
    """A view that transposes or broadcasts."""


VIEWS = (Role.RESHAPE, Role.LAYOUT)

_NAMES = {
    Role.MATMUL: "mm.default bmm.default addmm.default _int_mm.default",
    Role.ELEMENTWISE: """
        add.Tensor add.Scalar sub.Tensor sub.Scalar mul.Tensor mul.Scalar div.Tensor div.Scalar
        neg.default abs.default reciprocal.default pow.Tensor_Scalar sqrt.default rsqrt.default
        exp.default log.default tanh.default erf.default sigmoid.default gelu.default relu.default
        round.default floor.default ceil.default
        minimum.default maximum.default clamp.default where.self logical_not.default
        eq.Scalar ne.Scalar lt.Scalar le.Scalar gt.Scalar ge.Scalar
        eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor
        _to_copy.default clone.default full.default full_like.default scalar_tensor.default
    """,
    Role.REDUCTION: """
        sum.dim_IntList mean.dim amax.default amin.default any.dim
        _softmax.default _log_softmax.default
    """,
    Role.RESHAPE: "view.default unsqueeze.default squeeze.dim squeeze.dims alias.default",
    Role.LAYOUT: "permute.default expand.default",
}
_ROLES = {f"aten.{name}": role for role, names in _NAMES.items() for name in names.split()}

SHAPED = (aten.view.default, aten.expand.default, aten.full.default)
"""The ops that take their result's shape as an argument."""

_FLOATS = {torch.float32, torch.float16, torch.bfloat16}
_DTYPES = _FLOATS | {torch.int8, torch.uint8, torch.int32, torch.bool}


def role_of(node: Node) -> Role | None:
    return _ROLES.get(str(node.target)) if node.op == "call_function" else None


def tensor_of(node: Node) -> torch.Tensor:
    """The fake tensor that describes a node's result."""
    return node.meta["val"]


def is_tensor(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.Tensor)


def obstacle(node: Node) -> str | None:
    """Why no kernel can hold a node, if that is clear without compiling."""
    if (role := role_of(node)) is None:
        return "kernels do not have this op"
    operands = [tensor_of(each) for each in node.all_input_nodes if is_tensor(each)]
    if len(operands) < len(node.all_input_nodes) and node.target not in SHAPED:
        return "an operand is a run-time number"
    if node.target is aten.full.default and isinstance(node.args[1], Node):
        return "an operand is a run-time number"
    result = tensor_of(node)
    is_integer = not (result.is_floating_point() or result.is_complex())
    if role is Role.MATMUL and is_integer and node.target is not aten._int_mm.default:
        return (
            f"the cube does not have this matmul in {result.dtype}; "
            "call torch._int_mm on int8 matrices, which gives int32 sums"
        )
    for each in (*operands, result):
        if each.dtype not in _DTYPES:
            return f"kernels do not compute in {each.dtype}"
        if each.device != result.device or each.device.type not in ("cpu", "npu"):
            return f"a tensor is on the device {each.device}"
        if each.layout is not torch.strided:
            return f"a tensor has the layout {each.layout}"
        if not all(example_shape(each)):
            return "a tensor is empty, or its size depends on data"
    if role is Role.MATMUL:
        wanted = {torch.int8, torch.uint8} if node.target is aten._int_mm.default else _FLOATS
        if others := [each.dtype for each in operands if each.dtype not in wanted]:
            return f"the cube does not have this matmul in {others[0]}"
        if 0 in (node.kwargs.get("alpha"), node.kwargs.get("beta")):
            return "a factor of 0 ignores a NaN beside it, and a kernel would not"
    if "softmax" in str(node.target) and not result.dim():
        return "IREE cannot lower the softmax of a scalar"
    return None
