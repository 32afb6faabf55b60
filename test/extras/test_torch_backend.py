"""`torch.compile(backend="xdsl_ascend")`, against PyTorch's eager run of the same code."""

import copy
import logging
import re
import warnings
from unittest.mock import Mock

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

import xdsl_ascend as xa
from xdsl_ascend.tools.frontends.torch import Placements, kernels
from xdsl_ascend.tools.frontends.torch.importer import torch_dialect_of

with warnings.catch_warnings(action="ignore"):
    from torchao import quantization

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:(torch|importlib|sys)")


@pytest.fixture(autouse=True)
def fresh_start():
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def compiled(function, dynamic=None, fullgraph=True, **options):
    placements = Placements()
    options["placements"] = placements
    settings = {"dynamic": dynamic, "options": options, "fullgraph": fullgraph}
    return torch.compile(function, backend="xdsl_ascend", **settings), placements


def check(ours, theirs, *inputs, **tolerances):
    assert_close(ours(*inputs), theirs(*inputs), check_stride=True, equal_nan=True, **tolerances)


def left_to_pytorch(placements):
    return {each.ops[0]: each.reason for each in placements.in_pytorch}


def test_equal_layers_share_a_kernel_that_takes_every_size():
    model = nn.Sequential(*(each for _ in range(2) for each in (nn.Linear(32, 32), nn.GELU())))
    ours, placements = compiled(model, dynamic=True, soc="950DT_9591")
    for sizes in (3, 5), (2, 19), (7, 2):
        check(ours, model, torch.randn(*sizes, 32))
    parts = [(each.module, each.ops, each.calls) for each in placements.on_kernels]
    assert parts == [("0", ["addmm", "gelu"], 3), ("2", ["addmm", "gelu"], 3)]
    assert "950DT_9591" in placements.kernels[0].ir
    assert str(placements) == "kernel 0: 0: addmm, gelu\nkernel 0: 2: addmm, gelu"


def test_only_equal_parts_share_an_import(monkeypatch):
    monkeypatch.setattr(kernels, "torch_dialect_of", imports := Mock(wraps=torch_dialect_of))

    def layers(x, *weights):
        first, same, scaled, swapped = (torch._int_mm(x, each).float() for each in weights)
        return first * 0.0, same * 0.0, scaled * -0.0, 0.0 - swapped

    inputs = torch.randint(-9, 9, (5, 32, 32), dtype=torch.int8).unbind()
    ours, _ = compiled(layers)
    for got, expected in zip(ours(*inputs), layers(*inputs), strict=True):
        assert torch.equal(got.view(torch.int32), expected.view(torch.int32))
    assert imports.call_count == 3


def test_sizes_become_dynamic_once_they_change():
    layer = nn.Linear(32, 16)
    ours, placements = compiled(layer)
    for rows in 3, 5, 9, 40:
        check(ours, layer, torch.randn(rows, 32))
    assert [each.calls for each in placements.on_kernels] == [1, 3]


def test_attention_with_run_time_batch_and_length():
    def attention(x, mask):
        q, k, v = x.unflatten(-1, (3, 2, 16)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)

    ours, placements = compiled(attention, dynamic=True)
    for batch, length in (4, 5), (3, 9):
        mask = torch.rand(batch, 1, length, length) < 0.7
        mask[0, 0, 1] = False
        check(ours, attention, torch.randn(batch, length, 96), mask)
    assert [(each.ops[0], each.calls) for each in placements.on_kernels] == [("bmm", 2)] * 2
    assert "exp" in placements.on_kernels[1].ops


@pytest.mark.parametrize(
    ("config", "matmul"),
    [("Int8DynamicActivationInt8WeightConfig", "_int_mm"), ("Int8WeightOnlyConfig", "mm")],
)
def test_torchao(config, matmul):
    model = nn.Sequential(nn.Linear(64, 32), nn.LayerNorm(32))
    quantization.quantize_(model, getattr(quantization, config)())
    ours, placements = compiled(model, dynamic=True)
    for sizes in (3, 5), (4, 7):
        check(ours, model, torch.randn(*sizes, 64))
    assert [(each.ops[0], each.calls) for each in placements.on_kernels] == [(matmul, 2)]
    assert placements.in_pytorch == []


@pytest.mark.parametrize(
    ("dtype", "shift", "is_restored"),
    [(torch.int8, 128, True), (torch.int8, 127, False), (torch.int32, 128, False)],
)
def test_a_matmul_shifted_to_uint8_is_exact_and_only_torchaos_shift_is_undone(
    dtype, shift, is_restored
):
    def layer(x, weight):
        sums = torch._int_mm((x.to(torch.int32) + shift).to(torch.uint8), weight)
        return sums - weight.sum(dim=0, keepdim=True, dtype=torch.int32) * 128

    x = torch.randint(-300, 300, (20, 64)).to(dtype)
    weight = torch.randint(-128, 128, (64, 32), dtype=torch.int8)
    ours, placements = compiled(layer)
    check(ours, layer, x, weight, rtol=0, atol=0)
    (part,) = placements.on_kernels
    assert part.ops[0] == "_int_mm"
    assert (part.ops == ["_int_mm"]) == is_restored


def test_int_mm_and_integer_work_are_exact():
    def layer(x, weight, bias, unsigned):
        sums = torch._int_mm(x, weight.T) + bias
        small = (sums / 512).round().clamp(-128, 127).to(torch.int8)
        large = (sums / 256).clamp(0, 255).to(torch.uint8)
        wrapped = small * 3, large + unsigned
        return sums, *wrapped, large > 130, large.amax(1), sums >= 2.5, small.clamp(-0.5, 2.5)

    x, weight = (torch.randint(-128, 128, (rows, 64), dtype=torch.int8) for rows in (20, 32))
    bias = torch.randint(-999, 999, (32,), dtype=torch.int32)
    ours, placements = compiled(layer)
    unsigned = torch.randint(0, 256, (32,), dtype=torch.uint8)
    check(ours, layer, x, weight, bias, unsigned, rtol=0, atol=0)
    assert placements.in_pytorch == []


def test_nan_and_infinity_go_where_pytorch_sends_them():
    def function(x, weight, special):
        y = x @ weight + special
        extrema = torch.maximum(y, x), torch.maximum(x, y), torch.minimum(y, x), y.amax(0)
        return *extrema, y.clamp(-1, 1), y.clamp(max=0), y.relu(), y**0.5, y == 0.1, y != 3, y >= x

    special = torch.tensor([torch.nan, torch.inf, -torch.inf, 0.1, 3, -2, 0, 0.5]).repeat(4, 2)
    ours, placements = compiled(function)
    check(ours, function, torch.randn(4, 16), torch.zeros(16, 16), special)
    assert placements.in_pytorch == []


def test_bf16_ops_round_once():
    def function(x, weight):
        y = x @ weight
        return functional.gelu(y * 0.1), y.softmax(-1), y.sum(-1), functional.layer_norm(y, [64])

    x = torch.randn(8, 64).bfloat16() * 10
    ours, placements = compiled(function)
    check(ours, function, x, torch.eye(64).bfloat16(), rtol=2**-7, atol=1e-6)
    assert placements.in_pytorch == []


def test_results_have_pytorchs_strides_and_aliases():
    def function(x, weight):
        y = x @ weight
        return y, y.T, y.T * 2, (y.T + 1).T.view(-1), y[1:, ::2]

    inputs = torch.randn(16, 8).T, torch.randn(16, 24)
    ours, _ = compiled(function)
    check(ours, function, *inputs)
    y, transposed, *_ = ours(*inputs)
    assert y.data_ptr() == transposed.data_ptr()


def test_a_transposed_result_of_a_kernel_keeps_its_strides():
    def function(x, weight, residual):
        return residual + x @ weight

    ours, placements = compiled(function)
    check(ours, function, torch.randn(8, 16), torch.randn(16, 24), torch.randn(24, 8).T)
    assert placements.on_kernels[0].ops == ["mm", "add"]


def test_a_refused_part_keeps_its_matmul_and_says_why(caplog):
    def function(x, weight):
        return (x.abs() ** 1.7 @ weight).relu().sin()

    ours, placements = compiled(function)
    with caplog.at_level(logging.WARNING, "xdsl_ascend"):
        check(ours, function, torch.rand(8, 16), torch.randn(16, 24))
    assert [each.ops for each in placements.on_kernels] == [["mm", "relu"]]
    reasons = left_to_pytorch(placements)
    assert reasons.keys() == {"abs", "pow", "sin"}
    assert re.match("refused: .*pow", reasons["pow"])
    assert reasons["sin"] == "kernels do not have this op"
    assert f"PyTorch runs 2 ops beside the mm of the top level: {reasons['pow']}" in caplog.text


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        (torch.ones(4, 4).double(), "do not compute in torch.float64"),
        (torch.ones(0, 4), "empty"),
        (torch.ones(4, 4).int(), "call torch._int_mm"),
        (torch.ones(4, 4).long(), "call torch._int_mm"),
    ],
)
def test_a_matmul_that_is_left_to_pytorch_is_logged(x, reason, caplog):
    ours, placements = compiled(lambda x: x @ x.T)
    assert_close(ours(x), x @ x.T)
    assert placements.on_kernels == []
    assert reason in left_to_pytorch(placements)["mm"]
    assert reason in caplog.text
    assert str(placements).endswith("\nno matmul ran on a kernel")


@pytest.mark.filterwarnings("ignore")
def test_a_model_that_cannot_be_traced_says_so():
    model = torch.ao.quantization.quantize_dynamic(nn.Sequential(nn.Linear(8, 8)))
    options = {"placements": (placements := Placements())}
    torch.compile(model, backend="xdsl_ascend", options=options)(torch.ones(2, 8))
    assert re.match("no matmul ran on a kernel: .*torchao", str(placements))


def test_the_placements_say_how_to_call_a_library_of_the_kernels(tmp_path):
    model = nn.Sequential(nn.Linear(32, 32), nn.Linear(32, 32), nn.Linear(32, 16))
    quantization.quantize_(model, quantization.Int8DynamicActivationInt8WeightConfig())
    ours, placements = compiled(model)
    expected = ours(x := torch.randn(5, 32))
    xa.write_library(placements.kernels, tmp_path)
    assert (tmp_path / "kernels.h").read_text().count("int launch_part_") == 2
    values = {"args.0": x} | model.state_dict()
    for name in "012":
        weight = values[f"{name}.weight"]
        values |= {f"{name}.weight.qdata": weight.qdata, f"{name}.weight.scale": weight.scale}
    for each in placements.on_kernels:
        *arguments, result = each.tensors.values()
        values[result] = each.kernel(*(values[name] for name in arguments))
    assert torch.equal(values[result], expected)


def test_weights_and_modules_have_the_models_names_after_a_graph_break():
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.fc = nn.Linear(32, 32, bias=False)

        def forward(self, x):
            return self.fc(x * 0 if x.sum() > 1e9 else x)

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.fc, self.x = nn.Linear(32, 32, bias=False), nn.Parameter(torch.randn(32, 32))
            self.blocks = nn.ModuleDict({"q-proj": Block()})

        def forward(this, x):
            return this.blocks["q-proj"](this.fc(x @ this.x))

    ours, placements = compiled(model := Net(), fullgraph=False)
    check(ours, model, torch.randn(5, 32))
    first, *others = placements.on_kernels
    assert {"x", "x (input)"} < set(first.tensors.values())
    weights = [(e.module, *model.state_dict().keys() & e.tensors.values()) for e in others]
    assert weights == [("fc", "fc.weight"), ("blocks.q-proj.fc", "blocks.q-proj.fc.weight")]


def test_gradients():
    model = nn.Sequential(nn.Linear(16, 24), nn.Tanh())
    twin = copy.deepcopy(model)
    ours, placements = compiled(model)
    inputs = [torch.linspace(-1, 1, 128).view(8, 16).requires_grad_() for _ in range(2)]
    with torch.enable_grad():
        for function, x in zip((ours, twin), inputs, strict=True):
            function(x).square().sum().backward()
    gradients = [[each.grad for each in m.parameters()] for m in (model, twin)]
    assert_close([inputs[0].grad, gradients[0]], [inputs[1].grad, gradients[1]])
    assert [each.calls for each in placements.on_kernels] == [1, 1, 1]


def test_gradients_of_causal_attention_with_grouped_heads():
    def attention(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)

    inputs = [torch.randn(2, heads, 5, 16, requires_grad=True) for heads in (4, 2, 2)]
    ours, placements = compiled(attention)
    with torch.enable_grad():
        results = [each(*inputs) for each in (ours, attention)]
        gradients = [torch.autograd.grad(each.square().sum(), inputs) for each in results]
    assert_close((results[0], gradients[0]), (results[1], gradients[1]))
    assert [each.calls for each in placements.on_kernels] == [1, 1]


def test_mutated_inputs():
    def step(state, weight):
        before = state @ weight
        state[:4].add_(before[4:])
        return before + state @ weight

    state, weight = torch.randn(8, 16), torch.randn(16, 16)
    twin = state.clone()
    ours, placements = compiled(step)
    assert_close((ours(state, weight), state), (step(twin, weight), twin))
    assert len(placements.on_kernels) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sok": "x"}, "no option 'sok'; did you mean 'soc'"),
        ({"soc": "Ascend910"}, "soc cannot be 'Ascend910'"),
        ({"scales": "near"}, "did you mean 'nearest'"),
        ({"placements": []}, r"must be a Placements\(\)"),
    ],
)
def test_a_wrong_option_is_an_error(options, message):
    with pytest.raises(Exception, match=message):
        torch.compile(torch.mm, backend="xdsl_ascend", options=options)(*torch.ones(2, 4, 4))


def test_a_scalars_softmax_and_a_factor_of_zero_stay_in_pytorch():
    def function(a, b, c):
        return (a @ b).squeeze().softmax(-1), torch.addmm(c, a / 0, b, alpha=0)

    check(compiled(function)[0], function, torch.randn(1, 8), torch.randn(8, 1), torch.randn(1, 1))


def test_an_int32_is_rounded_to_a_16_bit_scales_type_first():
    def function(a, b, scale):
        return torch._int_mm(a, b) * scale

    a, b = (torch.randint(-128, 128, shape, dtype=torch.int8) for shape in ((32, 64), (64, 32)))
    ours, placements = compiled(function)
    check(ours, function, a, b, torch.rand(32, dtype=torch.float16), rtol=0, atol=0)
    assert not placements.in_pytorch


def test_a_negated_view_is_an_operand():
    negated = torch.randn(4, 8, dtype=torch.complex64).conj().imag
    check(compiled(torch.mm)[0], torch.mm, negated, torch.randn(8, 3))


def test_sizes_that_a_kernel_refuses_run_in_pytorch(caplog):
    def function(a, b):
        return torch._int_mm(a, b)

    a, b = (torch.ones(shape, dtype=torch.int8) for shape in ((3, 140000), (140000, 2)))
    check(compiled(function, dynamic=True)[0], function, a, b)
    assert "its kernel refuses these sizes" in caplog.text
