"""An f16 matmul at the instruction level, with the knobs that the timing tests turn."""

import re
from dataclasses import dataclass

import pytest

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.target import rates
from xdsl_ascend.dialect.target.instructions.sync import CrossCore
from xdsl_ascend.interpreter.timing import Chip
from xdsl_ascend.interpreter.timing.from_ir import record
from xdsl_ascend.interpreter.timing.pipes import CoreClock
from xdsl_ascend.tools.frontends.mlir import new_context, parse_module


def unverified(text):
    """The kernel of IR text. A profile needs no proofs, and the tests need not wait for them."""
    return kernels_of(parse_module(new_context(), "kernel.mlir", text, Report()))[0]


class Forgetful(dict):
    def get(self, key):
        return None


def by_value(step):
    *where, what = step
    return (*where, type(what), vars(what)) if isinstance(what, CrossCore) else step


def contents(recording):
    return [
        [([*map(by_value, each.run.steps)], [*each.patches.values()]) for each in stream.rounds]
        for block in recording.blocks
        for stream in block
    ]


def assert_equals_the_full_walk(function):
    quick, walked = record(function, {}), record(function, {}, walk=True)
    assert contents(quick) == contents(walked)
    core_groups, run = Chip(quick).core_groups(rates.FITTED), CoreClock.run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CoreClock, "run", lambda clock, rounds, _: run(clock, rounds, Forgetful()))
        assert Chip(walked).core_groups(rates.FITTED) == core_groups


@dataclass
class TimedMatmul:
    m: int
    k: int
    n: int
    tile: int = 256
    k_l1: int = 256
    buffers: int = 2
    blocks: int = 32
    unit_flag: bool = False
    direction: str = "n"
    dynamic_m: bool = False
    soc: str = "950PR_9589"

    @property
    def kernel(self):
        return unverified(self.text)

    @property
    def text(self):
        m, k, n, tile, k_l1, buffers = self.m, self.k, self.n, self.tile, self.k_l1, self.buffers
        rows, dims = ("?", '{ascend.dims = ["m"]}') if self.dynamic_m else (m, "")
        own, flagged = ("//", "") if self.unit_flag else ("", "//")
        body = f"""
  {f"%m = memref.dim %a, %c0 : memref<?x{k}xf16>" if self.dynamic_m else f"%m = addi %c{m}, %c0"}
  %a1 = memref.alloc() : memref<{buffers * tile * k_l1}xf16, #ascend.space<l1>>
  %b1 = memref.alloc() : memref<{buffers * tile * k_l1}xf16, #ascend.space<l1>>
  %a0 = memref.alloc() : memref<{buffers * tile * 64}xf16, #ascend.space<l0a>>
  %b0 = memref.alloc() : memref<{buffers * tile * 64}xf16, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<{tile * tile}xf32, #ascend.space<l0c>>
  ascend.init
  ascend.set_mmad_direction_{self.direction}
  ascend.set_l0c_copy_nz_para
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = {tile}
  %block = ascend.block_idx
  %tiles_m = ceildivsi %m, %c{tile}
  %tiles = muli %tiles_m, %c{-(-n // tile)}
  %loads = scf.for %t = %block to %tiles step %c{self.blocks} iter_args(%before = %c0) -> (index) {{
    %i = remui %t, %tiles_m
    %j = divui %t, %tiles_m
    %row = muli %i, %c{tile}
    %column = muli %j, %c{tile}
    %m_left = subi %m, %row
    %rows = minsi %m_left, %c{tile}
    %after = scf.for %chunk = %c0 to %c{-(-k // k_l1)} step %c1
        iter_args(%count = %before) -> (index) {{
      %n_left = subi %c{n}, %column
      %columns = minsi %n_left, %c{tile}
      %k_at = muli %chunk, %c{k_l1}
      %k_left = subi %c{k}, %k_at
      %depth = minsi %k_left, %c{k_l1}
      %slot = remui %count, %c{buffers}
      %l1_at = muli %slot, %c{tile * k_l1}
      %a_row = muli %row, %c{k}
      %a_at = addi %a_row, %k_at
      %b_row = muli %column, %c{k}
      %b_at = addi %b_row, %k_at
      ascend.lock MTE2, %slot
      ascend.copy_gm2l1_nd2nz %a1[%l1_at], %a[%a_at], loop1_src_stride = {2 * k},
          n_value = %rows, d_value = %depth
      ascend.copy_gm2l1_nd2nz %b1[%l1_at], %b[%b_at], loop1_src_stride = {2 * k},
          n_value = %columns, d_value = %depth
      ascend.unlock MTE2, %slot
      ascend.lock MTE1, %slot
      %m_step = ceildivsi %rows, %c16
      %n_step = ceildivsi %columns, %c16
      %steps = ceildivsi %depth, %c64
      scf.for %step = %c0 to %steps step %c1 {{
        %inside = muli %step, %c64
        %left = subi %k_left, %inside
        %size = minsi %left, %c64
        %slab = muli %step, %c4
        %slabs = ceildivsi %size, %c16
        %half = andi %step, %c{min(buffers, 2) - 1}
        %l0_at = muli %half, %c{tile * 64}
        %mutex = addi %half, %c8
        ascend.lock MTE1, %mutex
        ascend.copy_l12l0a %a0[%l0_at], %a1[%l1_at], k_start_position = %slab, m_step = %m_step,
            k_step = %slabs, src_stride = {tile // 16}, dst_stride = %m_step
        ascend.copy_l12l0b %b0[%l0_at], %b1[%l1_at], k_start_position = %slab, m_step = %n_step,
            k_step = %slabs, src_stride = {tile // 16}, dst_stride = %n_step
        ascend.unlock MTE1, %mutex
        %first = cmpi eq, %left, %c{k}
        %last = cmpi sle, %left, %c64
        %flag = select %last, %c{3 * self.unit_flag}, %c{2 * self.unit_flag}
        ascend.lock M, %mutex
        ascend.mmad %acc, %a0[%l0_at], %b0[%l0_at], m = %rows, k = %size, n = %columns,
            c_matrix_init_val = %first, unit_flag_mode = %flag
        ascend.unlock M, %mutex
      }}
      ascend.unlock MTE1, %slot
      %next = addi %count, %c1
      scf.yield %next : index
    }}
    %rest = subi %c{n}, %column
    %width = minsi %rest, %c{tile}
    %fractals = ceildivsi %rows, %c16
    %pitch = muli %fractals, %c16
    %out_row = muli %row, %c{n}
    %out_at = addi %out_row, %column
    {own} ascend.sync_notify M, FIX, 0
    {own} ascend.sync_wait M, FIX, 0
    ascend.copy_l0c %out[%out_at], %acc, n_size = %width, m_size = %rows, dst_stride = {n},
        {flagged} unit_flag_mode = ENABLE_UPDATE,
        src_stride = %pitch, enable_nz2nd = true
    {own} ascend.sync_notify FIX, M, 0
    {own} ascend.sync_wait FIX, M, 0
    scf.yield %after : index
  }}
  ascend.sync_pipe ALL"""
        body = re.sub(r"= (\w+ (\w+, )?%.*)", r"= arith.\1 : index", body)
        numbers = sorted(set(re.findall(r"%c(\d+)", body)))
        constants = "".join(f"\n  %c{each} = arith.constant {each} : index" for each in numbers)
        return f"""module attributes {{ascend.soc = "{self.soc}"}} {{
func.func @matmul(%a: memref<{rows}x{k}xf16> {dims}, %b: memref<{n}x{k}xf16>,
                  %out: memref<{rows}x{n}xf32> {dims})
    attributes {{ascend.core = #ascend.core<aic>, ascend.blocks = {self.blocks}}} {{
{constants}{body}
  func.return
}}}}"""
