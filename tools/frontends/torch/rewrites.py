"""Removes from an ATen graph what was written for the host's processor."""

from typing import Any

import torch
from torch.fx import Graph, symbolic_trace
from torch.fx.passes.utils.matcher_utils import SubgraphMatcher

from .ops import aten, tensor_of


def restore_signed_matmuls(graph: Graph) -> None:
    """On a host with AVX-512 VNNI, torchao shifts int8 activations to uint8 and corrects the sums.

    The cube multiplies int8, and a model should give the same kernels on every host.
    """
    pattern = symbolic_trace(_shifted_matmul).graph
    (matmul,) = pattern.find_nodes(op="call_function", target=aten._int_mm.default)
    for match in SubgraphMatcher(pattern).match(graph):
        if tensor_of(match.placeholder_nodes[0]).dtype is torch.int8:
            signed = match.nodes_map[matmul]
            signed.args = tuple(match.placeholder_nodes)
            match.returning_nodes[0].replace_all_uses_with(signed)
    graph.eliminate_dead_code()


def _shifted_matmul(a: Any, b: Any) -> Any:
    shifted = aten.add.Tensor(aten._to_copy.default(a, dtype=torch.int32), 128)
    sums = aten._int_mm.default(aten._to_copy.default(shifted, dtype=torch.uint8), b)
    column_sums = aten.sum.dim_IntList(b, [0], True, dtype=torch.int32)
    return aten.sub.Tensor(sums, aten.mul.Tensor(column_sums, 128))
