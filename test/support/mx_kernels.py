"""MX matmuls written as instructions, and their results in plain NumPy."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

_E1M2 = np.array([sign * code / 4 for sign in (1, -1) for code in range(8)])
DTYPES = {
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "!ascend.e1m2": np.uint8,
}


def up(value, multiple):
    return -(-value // multiple) * multiple


@dataclass
class Operand:
    """A or B, with `lines` rows or columns. A transposed one is stored with K as its outer axis."""

    name: str
    type: str
    lines: int
    k: int
    transposed: bool = False
    pair_major: bool = False

    def __post_init__(self):
        self.per_byte = 1 if self.type.startswith("f8") else 2
        self.c0, self.depth = 32 * self.per_byte, up(self.k, 64)
        self.pairs = self.depth // 64
        self.pitch = up(self.lines, self.c0 if self.transposed else 16)
        self.extent = self.lines if self.pitch == up(self.lines, 16) else self.pitch

    def arguments(self):
        x, lines, pairs = self.name, self.lines, self.pairs
        shape = f"{self.k}x{lines}" if self.transposed else f"{lines}x{self.k}"
        scales = f"{pairs}x{lines}x2" if self.pair_major else f"{lines}x{2 * pairs}"
        return f"%{x}: memref<{shape}x{self.type}>, %{x}_scales: memref<{scales}xf8E8M0FNU>"

    def to_l1(self):
        x, lines, k, depth, pitch = self.name, self.lines, self.k, self.depth, self.pitch
        rows, row = (k, lines) if self.transposed else (lines, k)
        row //= self.per_byte
        load, stride = ("nd2nz", lines) if self.pair_major else ("dn2nz", self.pairs)
        text = f"""
  %{x}_l1 = memref.alloc() : memref<{pitch}x{depth}x{self.type}, #ascend.space<l1>>
  %{x}_l0 = memref.alloc() : memref<{pitch}x{depth}x{self.type}, #ascend.space<l0{x}>>
  %{x}_s = memref.alloc() : memref<{up(lines, 16)}x{depth // 32}xf8E8M0FNU, #ascend.space<l1>>
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = {self.pairs}
  ascend.copy_gm2l1_{load} %{x}_s, %{x}_scales, loop1_src_stride = {2 * stride},
      n_value = {self.pairs}, d_value = {lines}
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = {depth if self.transposed else pitch}
  ascend.copy_gm2l1_nd2nz %{x}_l1, %{x}, loop1_src_stride = {row}, n_value = {rows}, d_value = {row}
"""
        if self.transposed and k < depth:
            sizes = f"repeat = {pitch // self.c0}, blk_num = {depth - k}, dst_gap = {k}"
            text += f"  ascend.fill_l1 %{x}_l1[{self.c0 * k}], value = 0, {sizes}\n"
        elif up(k, self.c0) < depth:
            start = pitch * (depth - 32)
            text += f"  ascend.fill_l1 %{x}_l1[{start}], value = 0, blk_num = {pitch}\n"
        return text

    def to_l0(self):
        x, groups, pairs = self.name, self.pitch // 16, self.pairs
        rows, slabs = (self.depth, self.pitch) if self.transposed else (self.pitch, self.depth)
        return (
            f"  ascend.copy_l12l0{x}{'_transpose' * self.transposed} %{x}_l0, %{x}_l1, "
            f"m_step = {rows // 16}, k_step = {slabs // self.c0}, src_stride = {rows // 16}, "
            f"dst_stride = {groups}\n"
            f"  ascend.copy_l12l0{x}_mx %{x}_l0, %{x}_s, x_step = {up(self.lines, 16) // 16}, "
            f"y_step = {pairs}, src_stride = {pairs}, dst_stride = {pairs}\n"
        )

    def draw(self, random):
        """Elements and scale bytes, both with a row for each line."""
        shape = self.lines, self.k
        if self.per_byte == 2:
            elements = random.integers(0, 16, shape, np.uint8).view(DTYPES[self.type])
        else:
            elements = random.integers(-8, 9, shape).astype(DTYPES[self.type])
        return elements, random.integers(126, 129, (self.lines, 2 * self.pairs), np.uint8)

    def stored(self, elements, scales):
        if self.pair_major:
            scales = scales.reshape(self.lines, -1, 2).transpose(1, 0, 2)
        elements = elements.T if self.transposed else elements
        return elements.copy(), scales.copy().view(ml_dtypes.float8_e8m0fnu)


def values(elements, scales):
    numbers = _E1M2[elements] if elements.dtype == np.uint8 else elements.astype(np.float64)
    return numbers * 2.0 ** (scales.astype(int) - 127).repeat(32, axis=1)[:, : elements.shape[1]]


def kernel_text(a, b):
    m, n = a.lines, b.lines
    return f"""
func.func @mx({a.arguments()}, {b.arguments()}, %out: memref<{m}x{n}xf32>)
    attributes {{ascend.core = #ascend.core<aic>}} {{
  %acc = memref.alloc() : memref<{a.pitch}x{b.pitch}xf32, #ascend.space<l0c>>
  ascend.init
  ascend.disable_hif8
{a.to_l1()}{b.to_l1()}
  ascend.sync_notify MTE2, MTE1, 0
  ascend.sync_wait MTE2, MTE1, 0
{a.to_l0()}{b.to_l0()}
  ascend.sync_notify MTE1, M, 0
  ascend.sync_wait MTE1, M, 0
  ascend.mmad_mx %acc, %a_l0, %b_l0, m = {a.extent}, k = {a.depth}, n = {b.extent},
      c_matrix_init_val = true
  ascend.sync_notify M, FIX, 0
  ascend.sync_wait M, FIX, 0
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = {n}, m_size = {m}, dst_stride = {n},
      src_stride = {a.pitch}, enable_nz2nd = true
  ascend.sync_pipe ALL
  func.return
}}
"""
