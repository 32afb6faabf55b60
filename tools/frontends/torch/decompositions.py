"""Rewrites of ATen ops into those that a kernel can hold."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import _decomp

from .ops import aten
from .sizes import axis_order

prims: Any = torch.ops.prims


def decompositions() -> dict[Any, Callable[..., Any]]:
    """Rewrites to core ATen, in which norms and attention are also ops of one result."""
    registry: Any = _decomp
    return {
        **registry.core_aten_decompositions(),
        **registry.get_decompositions([aten.native_layer_norm]),
        prims.convert_element_type.default: torch.Tensor.to,
        aten.var_mean.correction: _var_mean,
        aten._scaled_dot_product_flash_attention_for_cpu.default: _attention,
    }


def _var_mean(
    x: torch.Tensor,
    dim: Sequence[int] | None = None,
    *,
    correction: float | None = None,
    keepdim: bool = False,
) -> Any:
    if not dim or correction != 0 or not keepdim or x.dtype is not torch.float32:
        return NotImplemented
    mean = x.mean(list(dim), keepdim=True)
    deviation = x - mean
    return (deviation * deviation).mean(list(dim), keepdim=True), mean


def _attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: torch.Tensor | None = None,
    scale: float | None = None,
) -> Any:
    """PyTorch's own rewrite changes the strides, and lacks the log-sum-exp that gradients need."""
    if dropout_p or query.dtype is torch.float64:
        return NotImplemented
    if (group := query.shape[1] // key.shape[1]) != 1:
        key, value = key.repeat_interleave(group, 1), value.repeat_interleave(group, 1)
    scores = query.float() @ key.float().mT
    scores = scores * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        seen = torch.ones(scores.shape[-2:], dtype=torch.bool, device=scores.device).tril()
        scores = torch.where(seen, scores, -torch.inf)
    if attn_mask is not None:
        scores = scores + attn_mask
    # A row that is masked throughout gives zeros.
    peak = scores.amax(-1, keepdim=True)
    peak = torch.where(peak == -torch.inf, 0.0, peak)
    powers = (scores - peak).exp()
    total = powers.sum(-1, keepdim=True).clamp(min=1.0)
    result = ((powers / total) @ value.float()).to(query.dtype)
    order = axis_order(torch.empty_like(query))
    result = result.permute(order).contiguous().permute([order.index(each) for each in range(4)])
    return result, (peak + total.log()).squeeze(-1)
