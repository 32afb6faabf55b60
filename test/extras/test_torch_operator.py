"""Kernels on torch tensors, and as PyTorch operators."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tensor_kernels import (
    assert_same,
    ffn,
    ffn_data,
    fp4,
    fp4_data,
    integers,
    layer,
    layer_data,
    window,
    window_data,
)

import xdsl_ascend as xa

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")


@pytest.mark.parametrize(
    ("operands", "result"),
    [
        (torch.bfloat16, torch.bfloat16),
        (torch.float8_e4m3fn, torch.float16),
        (torch.float8_e5m2, torch.float8_e4m3fn),
    ],
)
def test_views_give_a_tensor(operands, result):
    a, b = integers(32, 12, dtype=operands).T[1::2], integers(1, 16, dtype=operands).expand(32, 16)
    a.requires_grad_()
    kernel = xa.matmul(None, 32, 16, a=operands, out=result)
    assert_same(
        kernel(a, b).view(torch.uint8),
        (a.detach().float() @ b.float()).to(result).view(torch.uint8),
    )
    assert kernel(a, b).dtype is result and kernel(a[:0], b).shape == (0, 16)


def test_one_tensor_among_arrays_is_enough_and_bool_is_zero_or_one():
    (x, scale), _ = layer_data()
    expected = layer()((x > 0).char().numpy(), scale.numpy())
    assert isinstance(expected, np.ndarray) and expected.any()
    assert_same(layer()(x > 0, scale.numpy()), torch.from_numpy(expected))


def test_the_reference_arithmetic_reads_tensors():
    scales = torch.tensor([0.5, 3], dtype=torch.bfloat16, requires_grad=True)
    assert xa.unpack_config(xa.pack_config(scales)).scale.tolist() == [0.5, 3]


def test_packed_fp4_and_e8m0():
    arguments, expected = fp4_data()
    assert_same(fp4()(*arguments), expected)


def test_quantize_mx_gives_tensors_that_a_kernel_takes():
    a, b = integers(16, 64, dtype=torch.bfloat16), integers(64, 16, dtype=torch.bfloat16)
    left, right = xa.quantize_mx(a, torch.float4_e2m1fn_x2), xa.quantize_mx(b, xa.e2m1, axis=0)
    assert (left.elements.dtype, left.scales.dtype) == (
        torch.float4_e2m1fn_x2,
        torch.float8_e8m0fnu,
    )
    result = fp4()(left.elements, right.elements, left.scales, right.scales)
    assert_same(result, (a.float() @ b.float()).bfloat16())


def test_torch_types_in_a_python_kernel():
    @xa.kernel
    def narrow(x: xa.f32[8, 64], out: xa.bf16[8, 64]):
        xa.store(out, xa.load(x, "ub").astype(torch.bfloat16))

    x = integers(8, 64) / 7
    for run in (narrow, xa.compile(narrow)):
        run(x, out := torch.zeros(8, 64, dtype=torch.bfloat16))
        assert_same(out, x.bfloat16())
    with pytest.raises(ValueError, match=r"a cannot be 'torch\.float64'"):
        xa.matmul(16, 16, 16, a=torch.float64)


def test_autograd_sees_a_write_and_an_inspection_makes_none():
    (*inputs, out), expected = window_data()
    loss = (torch.ones(16, 16, requires_grad=True) * out).sum()
    assert window().inspect(*inputs, out, line=window().program.location.line + 7) and not out.any()
    window()(*inputs, out)
    assert_same(out, expected)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (torch.Tensor.float, "holds f16, but the tensor holds torch.float32"),
        (torch.Tensor.to_sparse, "is sparse"),
        (torch.Tensor.requires_grad_, "autograd would not see"),
        (lambda out: out.to("meta"), "on the device meta"),
        (lambda out: out[:1].expand(16, 16), "is expanded"),
    ],
)
def test_a_tensor_that_cannot_be_written(spoil, message):
    *inputs, out = window_data()[0]
    with pytest.raises(xa.CompileError, match=message):
        window()(*inputs, spoil(out))


@pytest.mark.parametrize(
    ("kernel", "data"),
    [(layer, layer_data), (ffn, ffn_data), (window, window_data), (fp4, fp4_data)],
)
def test_an_operator_passes_opcheck_and_is_traced_whole(kernel, data):
    operator = xa.torch_operator(kernel(), f"checked::{kernel.__name__}")
    checks = ["test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"]
    # The check of the schema compares arguments by arithmetic, which torch lacks for fp4 and fp8.
    torch.library.opcheck(
        operator, data()[0], test_utils=checks + ["test_schema"] * (kernel != fp4)
    )

    def model(*arguments):
        result = operator(*arguments)
        return (arguments[-1] if result is None else result) * 2

    arguments, expected = data()
    torch.compiler.reset()
    assert_same(torch.compile(model, backend="aot_eager", fullgraph=True)(*arguments), expected * 2)


def test_one_graph_serves_every_size():
    graphs = []
    xa.torch_operator(ffn(), "dynamic::ffn")

    @torch.compile(backend=lambda graph, _: graphs.append(graph) or graph, dynamic=True)
    def model(x, up, down):
        result = torch.ops.dynamic.ffn(x, up=up, down=down)
        return result + result.shape[0]

    for batch, m in (2, 3), (4, 5):
        arguments, expected = ffn_data(batch, m)
        assert_same(model(*arguments), expected + batch * m)
    assert len(graphs) == 1
    with pytest.raises(xa.CompileError, match=r"%up has shape \(96, 64\)"):
        torch.ops.dynamic.ffn(*(arguments[each].to("meta") for each in (0, 2, 1)))


def test_a_plain_call_is_left_out_of_the_graph():
    kernel, (arguments, expected) = layer(), layer_data()
    model = torch.compile(lambda *given: kernel(*given) * 2, backend="eager")
    assert_same(model(*arguments), expected * 2)


def test_npu_tensors():
    """The stand-in registers a device type, which no other test may see."""
    tests = Path(__file__).with_name("on_stand_in_npu.py")
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", tests], check=True
    )
