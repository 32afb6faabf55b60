"""The example that goes from a safetensors checkpoint to checked kernels."""

import runpy
import sys
from pathlib import Path

import pytest
import torch

import xdsl_ascend as xa

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/checkpoint_to_kernel.py"))


def test_each_scheme_agrees_with_its_formula_and_joins_a_library(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", "--library", str(tmp_path)])
    EXAMPLE["main"]()
    assert capsys.readouterr().out.count("agrees with the formula") == 3
    assert (tmp_path / "kernels.h").read_text().count("int launch_model_layers_0_mlp_") == 3


def test_wrongly_packed_weights_do_not_pass(tmp_path, monkeypatch):
    EXAMPLE["write_checkpoint"](tmp_path)
    pack_nz = xa.pack_nz
    monkeypatch.setattr(xa, "pack_nz", lambda weights: pack_nz(weights.flip(1)))
    with pytest.raises(SystemExit, match="differ from the formula of W8A8"):
        next(EXAMPLE["checked_kernels"](tmp_path, "gate_proj"))


@pytest.mark.parametrize(
    "dtype", [torch.int8, torch.bfloat16, torch.float8_e4m3fn, torch.float4_e2m1fn_x2], ids=str
)
def test_a_tensor_is_packed_as_its_bytes_are(dtype):
    data = torch.arange(-120, 120, dtype=torch.int8).reshape(3, 80)
    expected = torch.from_numpy(xa.pack_nz(data.numpy()))
    weights = data.view(dtype)
    for packed in (xa.pack_nz(weights), xa.pack_nz(weights.T, dtype, axis=0)):
        assert packed.dtype is dtype
        assert torch.equal(packed.view(torch.int8), expected)


@pytest.mark.parametrize(
    ("name", "size", "route"),
    [
        ("m.pt", 8, "torch.compile"),
        ("m.PTH", 3 << 30, "torch.compile"),
        ("m.safetensors", 8, "xa.matmul"),
    ],
)
def test_a_checkpoint_is_sent_to_its_route(tmp_path, name, size, route):
    with (tmp_path / name).open("wb") as file:
        file.truncate(size)
    with pytest.raises(xa.CompileError, match=f"checkpoint cannot be read.*\n  fix: .*{route}"):
        xa.compile(tmp_path / name)
