"""NPU tensors, against stand-ins. test_torch_operator.py runs this in a process of its own."""

import os
import weakref
from dataclasses import replace

import pytest
import stand_in_bisheng
import torch
from stand_in_npu import LAUNCH_FAILED, Stream, npu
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
from xdsl.parser import Parser

import xdsl_ascend as xa
from xdsl_ascend.dialect.kernel import Parameter
from xdsl_ascend.tools.api.torch import supplied
from xdsl_ascend.tools.api.torch.staging import staged, write_back
from xdsl_ascend.tools.api.torch.tensors import PACKED_FP4, bits_of
from xdsl_ascend.tools.frontends.mlir import new_context


@pytest.fixture(scope="module", autouse=True)
def toolkit(tmp_path_factory):
    stand_in_bisheng.install(folder := tmp_path_factory.mktemp("toolkit"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def fresh_device():
    npu.__dict__.update(launches=[], uploads=0, waits=0, fails=False, is_capturing=False)


def produced(arguments, device="npu:0"):
    """The tensors as outputs of operators that are still in the queue."""

    def moved(tensor):
        return bits_of(tensor).to(device).clone().view(tensor.dtype)

    return [moved(each) if torch.is_tensor(each) else each for each in arguments]


def test_a_launcher_gets_its_sizes_and_workspace_and_does_not_wait():
    arguments, expected = ffn_data()
    given, npu.waits = produced(arguments, "npu:1"), 0
    result = ffn()(*given)
    seen = [(each.stream, each.device, each.overtook) for each in npu.launches]
    assert seen == [(npu.streams[1].handle, 1, 0)] * 2
    assert (npu.waits, npu.index, result.device) == (0, 0, torch.device("npu:1"))
    assert npu.launches[0].pointers[:2] == [each.data_ptr() for each in given[:2]]
    assert_same(result.cpu(), expected)


def test_the_stream_is_read_last_and_on_every_call(monkeypatch):
    for first, handle in (3, 2**40 + 1), (9, 2**40 + 2):
        monkeypatch.setattr(npu, "streams", [Stream(handle)])
        arguments, expected = window_data(first)
        x, *others, out = produced(arguments)
        window()(x.T.contiguous().T, *others, out)  # Both of these need a copy.
        assert (npu.launches[-1].stream, npu.launches[-1].overtook) == (handle, 0)
        assert_same(out.cpu(), expected)


def test_the_stand_in_punishes_a_stream_handle_that_was_saved_earlier(monkeypatch):
    monkeypatch.setattr(Stream, "npu_stream", 1)
    arguments, expected = window_data()
    window()(*(given := produced(arguments)))
    assert npu.launches[0].overtook and not torch.equal(given[-1].cpu(), expected)


def test_constants_are_uploaded_once_and_scales_when_they_change(toolkit, monkeypatch):
    (x, scale), expected = layer_data()
    kernel, (x,) = replace(layer()), produced([x])
    npu.uploads = 0
    assert_same(kernel(x, scale).cpu(), expected)
    assert npu.uploads == 2
    builds, npu.waits = stand_in_bisheng.builds(toolkit), 0
    result = kernel(x[1:], scale.clone())
    assert (npu.uploads, npu.waits) == (2, 0)
    assert_same(result.cpu(), expected[1:])
    monkeypatch.setattr(supplied, "MOST_PREPARED", 1)
    scale.data *= 2
    on_device, npu.uploads = scale.to("npu:0"), 0
    assert_same(kernel(x, on_device).cpu(), expected * 2)
    assert npu.uploads == 1
    npu.fails = True
    with pytest.raises(xa.CompileError, match=f"launch_layer returned {LAUNCH_FAILED}"):
        replace(kernel)(x, scale)
    assert stand_in_bisheng.builds(toolkit) == builds
    with pytest.raises(xa.CompileError, match="illegal-scale"):
        kernel(x, scale / 0)


def test_packed_fp4_through_an_operator():
    arguments, expected = fp4_data()
    operator = xa.torch_operator(fp4(), "stand_in::fp4")
    assert_same(operator(*produced(arguments)).cpu(), expected)


def test_rows_past_the_last_group_are_zero_as_on_the_model():
    kernel = xa.matmul(16, 32, 16, groups=2)
    arguments = integers(16, 32), integers(2, 32, 16), torch.tensor([3, 4])
    assert_same(kernel(*produced(arguments)).cpu(), kernel(*arguments))


def nz(tensor):
    tensor.storage_format = 29
    return tensor


@pytest.mark.parametrize(
    ("position", "spoil", "message"),
    [
        (2, lambda given: given[2].cpu(), "%w is on cpu, but the kernel runs on npu:0"),
        (2, lambda given: given[2].to("npu:1"), "%w is on npu:1, but"),
        (2, lambda given: given[2].cpu().numpy(), "%w is no tensor"),
        (2, lambda given: given[2].half(), "%w holds i8, but the tensor holds torch.float16"),
        (2, lambda given: given[2].T, r"%w has shape \(32, 16\)"),
        (2, lambda given: nz(given[2]), "storage format 29"),
        (1, lambda given: 2**32, "cannot hold 4294967296"),
        (1, lambda given: 17, "first = 17 breaks this requirement"),
        (4, lambda given: given[0].view(torch.float16)[:16], "shares memory with %x"),
        (4, lambda given: given[4][:1].expand(16, 16), "is expanded"),
    ],
)
def test_refusals_launch_nothing(position, spoil, message):
    given = produced(window_data()[0])
    given[position] = spoil(given)
    with pytest.raises(xa.CompileError, match=message):
        window()(*given)
    assert npu.launches == []


def test_scales_that_a_captured_graph_reads_are_never_freed(monkeypatch):
    monkeypatch.setattr(supplied, "MOST_PREPARED", 1)
    function, (_, scale) = layer().function, layer_data()[0]
    prepared = [each for each in function.parameters if each.expression]
    values, held = supplied.SuppliedValues(function, prepared, torch.device("npu:0"), npu), []
    for factor, npu.is_capturing in (1, True), (2, False), (4, False):
        given = values.given({1: (scale * factor).numpy().view("uint8")})
        held += map(weakref.ref, given.values())
    assert [each() is not None for each in held] == [True, False, True]


@pytest.mark.parametrize(
    ("type_", "given", "memory"),
    [
        ("2x2xi4", torch.tensor([[1, 7], [-8, -1]], dtype=torch.int8).T, [0x81, 0xF7]),
        ("1x3xf4E2M1FN", torch.tensor([[1, 15, 9]], dtype=torch.uint8), [0xF1, 0x09]),
        (
            "4x2xf4E2M1FN",
            torch.tensor([[0x21, 0x43], [0x65, 0x87]]).byte().view(PACKED_FP4).T,
            [0x51, 0x62, 0x73, 0x84],
        ),
        ("2x2xi8, strided<[3, 1]>", torch.tensor([[1, 2], [3, 4]]).char(), [1, 2, 0x7F, 3, 4]),
    ],
)
def test_a_copy_in_the_kernels_layout_and_back(type_, given, memory):
    text = f"func.func private @f(%x: memref<{type_}>) {{ func.return }}"
    parameter = Parameter.of(Parser(new_context(), text).parse_op().args[0])
    (tensor,) = produced([given])
    copy = staged(tensor, parameter)
    bits_of(tensor).zero_()
    write_back(tensor, copy, parameter)
    assert_same(bits_of(tensor).cpu(), bits_of(given))
    assert copy.host.untyped_storage().tolist() == memory
