"""One 24 x 64 by 64 x 48 product with a choice of epilogue, as IR text."""

from xdsl_ascend.dialect.target.quant import QuantMode, Scaling

M, K, N = 24, 64, 48
SCALAR_MODES = [each for each in QuantMode if each.scaling is Scaling.SCALAR]


def matmul_ir(mode, prequant, *, parameters="", prologue="", options=""):
    accumulator, result = (each.ir_name for each in mode.conversions[0])
    operand, size = ("i8", 1) if accumulator == "i32" else ("f16", 2)
    slabs = K * size // 32
    return f"""
func.func @matmul(%a: memref<{M}x{K}x{operand}>, %b: memref<{N}x{K}x{operand}>,
    %out: memref<{M}x{N}x{result}>{parameters}) attributes {{ascend.core = #ascend.core<aic>}} {{
  %a_l1 = memref.alloc() : memref<32x{K}x{operand}, #ascend.space<l1>>
  %b_l1 = memref.alloc() : memref<{N}x{K}x{operand}, #ascend.space<l1>>
  %a_l0 = memref.alloc() : memref<32x{K}x{operand}, #ascend.space<l0a>>
  %b_l0 = memref.alloc() : memref<{N}x{K}x{operand}, #ascend.space<l0b>>
  %acc = memref.alloc() : memref<32x{N}x{accumulator}, #ascend.space<l0c>>
  ascend.init
  %ctrl = ascend.get_ctrl
  %bit = arith.constant {1 << 48} : i64
  %ieee = arith.ori %ctrl, %bit : i64
  ascend.set_ctrl %ieee
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
  ascend.copy_gm2l1_nd2nz %a_l1, %a, loop1_src_stride = {K * size}, n_value = {M}, d_value = {K}
  ascend.set_gm2l1_nz_para dst_nz_c0_stride = {N}
  ascend.copy_gm2l1_nd2nz %b_l1, %b, loop1_src_stride = {K * size}, n_value = {N}, d_value = {K}
  ascend.sync_pipe ALL
  ascend.copy_l12l0a %a_l0, %a_l1, m_step = 2, k_step = {slabs}, src_stride = 2, dst_stride = 2
  ascend.copy_l12l0b %b_l0, %b_l1, m_step = 3, k_step = {slabs}, src_stride = 3, dst_stride = 3
  ascend.sync_pipe ALL
  ascend.mmad %acc, %a_l0, %b_l0, m = {M}, k = {K}, n = {N}, c_matrix_init_val = true
  {prologue}
  ascend.sync_pipe ALL
  {prequant and "ascend.set_prequant " + prequant}
  ascend.set_l0c_copy_nz_para
  ascend.copy_l0c %out, %acc, n_size = {N}, m_size = {M}, dst_stride = {N}, src_stride = 32,
    quant_pre_mode = {mode.name}, enable_nz2nd = true{options}
  ascend.sync_pipe ALL
  ascend.set_ctrl %ctrl
  func.return
}}
"""
