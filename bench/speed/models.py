"""Rows for a model's layers through `torch.compile`, beside PyTorch's own float32."""

from functools import partial
from importlib.util import find_spec

from .measure import Row, calling

_TOKENS, _HIDDEN, _WIDE, _LAYERS = 256, 384, 1536, 6
_SHAPES = [*[(_HIDDEN, _HIDDEN)] * 4, (_HIDDEN, _WIDE), (_WIDE, _HIDDEN)] * _LAYERS
"""The inputs and outputs of each linear layer of all-MiniLM-L6-v2."""
_STATIC_STEP = 4 / 127


def _per_row_steps(x):
    return (x.abs().amax(-1, keepdim=True) / 127).clamp(min=1e-8)


def _rounded(x):
    import torch

    return x.round().clamp(-127, 127).to(torch.int8)


def _float32(weights, inputs):
    import torch

    pairs = zip(weights, inputs, strict=True)
    return [torch.nn.functional.linear(x, weight, bias) for (weight, bias), x in pairs]


def _quantised(weight, bias):
    steps = _per_row_steps(weight)
    return _rounded(weight / steps), steps.flatten(), bias


def _w8a8(weights, inputs, is_dynamic):
    """Each layer quantises its float32 input: by one fixed step, or by one for each token."""
    import torch

    outputs = []
    for (weight, weight_steps, bias), x in zip(weights, inputs, strict=True):
        step = _per_row_steps(x) if is_dynamic else _STATIC_STEP
        sums = torch._int_mm(_rounded(x * (1 / step)), weight.T)
        outputs.append(sums.float() * step * weight_steps + bias)
    return outputs


def _work(kind):
    return f"MiniLM's linear layers through `torch.compile`, {_TOKENS} tokens, {kind} W8A8"


def minilm(timer, _peers):
    baseline, kinds = "PyTorch's float32", ("static", "dynamic")
    if not (find_spec("torch") and find_spec("iree")):
        yield from (Row(_work(each), "not installed", baseline, target=4) for each in kinds)
        return
    import torch

    from xdsl_ascend.tools.frontends.torch import Placements

    generator = torch.Generator().manual_seed(0)
    normal = partial(torch.randn, generator=generator)
    weights = [(normal(n, k) / k**0.5, normal(n)) for k, n in _SHAPES]
    quantised = [_quantised(*each) for each in weights]

    def inputs():
        return ([normal(_TOKENS, k) for k, _ in _SHAPES],)

    for kind in kinds:
        options = {"placements": (placements := Placements())}
        layers = partial(_w8a8, is_dynamic=kind == "dynamic")
        compiled = torch.compile(layers, backend="xdsl_ascend", dynamic=False, options=options)
        ours = calling(partial(compiled, quantised), inputs)
        row = timer.row(_work(kind), ours, baseline, calling(partial(_float32, weights), inputs), 4)
        if placements.in_pytorch or not all(each.calls for each in placements.on_kernels):
            raise SystemExit(f"some of the work ran in PyTorch:\n{placements}")
        yield row
