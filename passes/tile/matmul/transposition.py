"""Swaps a matmul's operands, since the vector cores cannot store a tile transposed."""

from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import StringAttr, f32
from xdsl.ir import Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from ....dialect.epilogue import EpilogueInput, transposed
from ....dialect.matmul import MatmulOp
from ....dialect.matmul.layouts import Role
from ....dialect.vector.index import IndexOp


def swapped_if_needed(matmul: MatmulOp) -> MatmulOp:
    """Replaces the op by `b.T @ a.T`, whose rows are those that `out` stores.

    The pins stay as they are, so that a schedule that was chosen can be pinned again.
    """
    if not (matmul.needs_vector_cores and matmul.is_out_transposed):
        return matmul
    epilogue = matmul.epilogue.clone()
    inputs = [each._replace(axes=transposed(each.axes)) for each in matmul.epilogue_inputs]
    for op in epilogue.ops:
        if isinstance(op, IndexOp):
            (op.axis,) = map(StringAttr, transposed([op.axis.data]))
    if bias := matmul.indexed_bias:
        inputs.append(EpilogueInput(bias.value, transposed(bias.indices)))
        add_to_sum(epilogue, inputs[-1])
    tiling = matmul.source_tiling and matmul.source_tiling.data
    if tiling:
        tiling = tiling._replace(m=tiling.n, n=tiling.m, rows_outermost=not tiling.rows_outermost)
    a_scales_layout, b_scales_layout = matmul.scales_layout("b"), matmul.scales_layout("a")
    swapped = MatmulOp(
        a=matmul.b,
        b=matmul.a,
        out=matmul.out,
        a_scales=matmul.b_scales,
        b_scales=matmul.a_scales,
        inputs=inputs,
        epilogue=epilogue,
        a_layout=_layout(matmul, "b"),
        b_layout=_layout(matmul, "a"),
        out_layout=_layout(matmul, "out"),
        a_scales_layout=a_scales_layout and transposed(a_scales_layout),
        b_scales_layout=b_scales_layout and transposed(b_scales_layout),
        a_flatten=matmul.flatten("b"),
        b_flatten=matmul.flatten("a"),
        out_flatten=matmul.flatten("out"),
        schedule=matmul.schedule and matmul.schedule.data,
        source_tiling=tiling,
        source_loop=matmul.source_loop_location,
    )
    swapped.attributes, swapped.location = matmul.attributes, matmul.location
    Rewriter.replace_op(matmul, swapped)
    return swapped


def _layout(matmul: MatmulOp, role: Role) -> Any:
    """The layout with `m` and `n` exchanged. A name stays a name, since it spells two indices."""
    indices = transposed(layout := matmul.layout(role))
    return "".join(indices) if isinstance(layout, str) else indices


def add_to_sum(epilogue: Region, bias: EpilogueInput) -> None:
    """Has the epilogue add a bias that the cube cannot start its sums from."""
    block = epilogue.block
    sum, term = block.args[0], block.insert_arg(bias.element_type, len(block.args))
    uses = list(sum.uses)
    ops: list[Operation] = [] if term.type == sum.type else [arith.ExtFOp(term, f32)]
    add = arith.AddfOp if sum.type == f32 else arith.AddiOp
    ops.append(add(sum, ops[0] if ops else term))
    for op in ops:
        op.location = cast(Operation, block.first_op).location
    for use in uses:
        use.operation.operands[use.index] = ops[-1].results[0]
    Rewriter.insert_op(ops, InsertPoint.at_start(block))
