"""Kernels with each kind of interface, their tensors, and what PyTorch computes from those."""

from functools import cache
from pathlib import Path

import torch

import xdsl_ascend as xa

FFN = Path(__file__).parents[2] / "examples" / "ffn_launcher.mlir"
WEIGHTS = torch.arange(32 * 16).reshape(32, 16) % 7 - 3
LAYER = f"""
func.func @layer(%x: tensor<?x32xi8>, %scale: tensor<16xf32>) -> tensor<?x16xf16> {{
  %weights = arith.constant dense<{WEIGHTS.tolist()}> : tensor<32x16xi8>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %m = tensor.dim %x, %c0 : tensor<?x32xi8>
  %room = tensor.empty(%m) : tensor<?x16xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%room : tensor<?x16xi32>) -> tensor<?x16xi32>
  %sums = linalg.matmul ins(%x, %weights : tensor<?x32xi8>, tensor<32x16xi8>)
      outs(%zeros : tensor<?x16xi32>) -> tensor<?x16xi32>
  %result = tensor.empty(%m) : tensor<?x16xf16>
  %y = linalg.generic {{
      indexing_maps = [affine_map<(m, n) -> (m, n)>, affine_map<(m, n) -> (n)>,
                       affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]}}
      ins(%sums, %scale : tensor<?x16xi32>, tensor<16xf32>) outs(%result : tensor<?x16xf16>) {{
  ^bb0(%sum: i32, %s: f32, %unused: f16):
    %real = arith.sitofp %sum : i32 to f32
    %scaled = arith.mulf %real, %s : f32
    %half = arith.truncf %scaled : f32 to f16
    linalg.yield %half : f16
  }} -> tensor<?x16xf16>
  return %y : tensor<?x16xf16>
}}
"""


def integers(*shape, dtype=torch.int8):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randint(-4, 5, shape, generator=generator).to(dtype)


@cache
def layer():
    """A result, a run-time size, a constant and a prepared scale."""
    return xa.compile(LAYER, scales="nearest")


def layer_data(m=5):
    x, scale = integers(m, 32), 2.0 ** -(torch.arange(16) % 4)
    return (x, scale), (x.long() @ WEIGHTS * scale).half()


@cache
def ffn():
    """A launcher with a workspace and two sizes, whose result has their product."""
    return xa.compile(FFN)


def ffn_data(batch=2, m=3):
    x, up, down = integers(batch, m, 64), integers(96, 64), integers(32, 96)
    hidden = (x.long() @ up.long().T / 16).round().clamp(0, 127)
    return (x, up, down), (hidden @ down.float().T / 64).half().reshape(batch * m, 32)


@cache
def window():
    """A written argument, both kinds of scalar, and a requirement."""

    @xa.kernel
    def window(
        x: xa.i8[32, 32], first: xa.i32, w: xa.i8[32, 16], scale: xa.f32, out: xa.f16[16, 16]
    ):
        xa.require(first >= 0)
        xa.require(first <= 16)
        acc = xa.alloc((16, 16), torch.int32)
        xa.mmad(acc, xa.load(x[first : first + 16, :], "l0a"), xa.load(w, "l0b"), first=True)
        xa.store(out, acc, scale=scale)

    return xa.compile(window, scales="nearest")


def window_data(first=3):
    x, w, out = integers(32, 32), integers(32, 16), torch.zeros(16, 16, dtype=torch.float16).T
    return (x, first, w, 0.25, out), (x[first : first + 16].long() @ w.long() * 0.25).half()


@cache
def fp4():
    return xa.matmul(16, 64, 16, a=torch.float4_e2m1fn_x2, out=torch.bfloat16)


def fp4_data():
    """B is the transposed view of a packed [N, K], as `torch._scaled_mm` takes it."""
    values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    values = torch.cat([values, -values])
    generator = torch.Generator().manual_seed(0)
    pairs = torch.randint(0, 256, (2, 16, 32), generator=generator)
    scales = 2.0 ** torch.randint(-1, 2, (2, 16, 2), generator=generator)
    a, b = values[
        torch.stack([pairs % 16, pairs // 16], -1).flatten(-2)
    ] * scales.repeat_interleave(32, -1)
    packed = pairs.to(torch.uint8).view(torch.float4_e2m1fn_x2)
    return (packed[0], packed[1].T, *scales.to(torch.float8_e8m0fnu)), (a @ b.T).bfloat16()


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)
