builtin.module {
  func.func @matmul(%a: memref<2x64x40xi8>, %b: memref<2x2x48x32xi8>, %scale: memref<48xf32>, %out: memref<2x40x48xf16> {ascend.result}, %scale_words: memref<48xi64> {ascend.prepared = {times = [2 : i64], scales = "nearest"}}) attributes {ascend.core = #ascend.core<aic>, ascend.blocks = 2 : i64} {
    %scale_table = memref.alloc() {ascend.address = 0 : i64} : memref<1x512xi64, #ascend.space<fb>>
    %acc = memref.alloc() {ascend.address = 0 : i64} : memref<1x3072xi32, #ascend.space<l0c>>
    %a_l1 = memref.alloc() {ascend.address = 0 : i64} : memref<1x4096xi8, #ascend.space<l1>>
    %b_l1 = memref.alloc() {ascend.address = 4096 : i64} : memref<1x3072xi8, #ascend.space<l1>>
    %a_l0a = memref.alloc() {ascend.address = 0 : i64} : memref<1x4096xi8, #ascend.space<l0a>>
    %b_l0b = memref.alloc() {ascend.address = 0 : i64} : memref<1x3072xi8, #ascend.space<l0b>>
    %scale_words_l1 = memref.alloc() {ascend.address = 7168 : i64} : memref<1x48xi64, #ascend.space<l1>>
    %block = ascend.block_idx
    %c2560 = arith.constant 2560 : index
    %a_at = arith.muli %block, %c2560 : index
    %c3072 = arith.constant 3072 : index
    %b_at = arith.muli %block, %c3072 : index
    %c1920 = arith.constant 1920 : index
    %out_at = arith.muli %block, %c1920 : index
    ascend.init
    ascend.disable_dma_atomic
    ascend.lock MTE2, 0
    ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
    ascend.copy_gm2l1_nd2nz %a_l1, %a[%a_at], loop1_src_stride = 40, n_value = 64, d_value = 40
    ascend.copy_gm2l1 %b_l1, %b[%b_at], n_burst = 2, len_burst = 48, src_stride = 48, dst_stride = 48
    ascend.unlock MTE2, 0
    ascend.lock MTE1, 0
    ascend.lock MTE1, 1
    ascend.copy_l12l0a_transpose %a_l0a, %a_l1, m_step = 4, k_step = 2, src_stride = 4, dst_stride = 4
    ascend.copy_l12l0b %b_l0b, %b_l1, m_step = 3, k_step = 2, src_stride = 3, dst_stride = 3
    ascend.unlock MTE1, 1
    ascend.unlock MTE1, 0
    ascend.lock M, 1
    ascend.lock M, 2
    ascend.mmad %acc, %a_l0a, %b_l0b, m = 64, k = 64, n = 48, c_matrix_init_val = true
    ascend.unlock M, 2
    ascend.unlock M, 1
    ascend.lock MTE2, 3
    ascend.copy_gm2l1 %scale_words_l1, %scale_words, len_burst = 12
    ascend.unlock MTE2, 3
    ascend.lock FIX, 3
    ascend.copy_l12fb %scale_table, %scale_words_l1, len_burst = 6
    ascend.sync_pipe FIX
    ascend.unlock FIX, 3
    ascend.lock FIX, 2
    ascend.set_l0c_copy_config
    ascend.set_l0c_copy_nz_para
    ascend.copy_l0c %out[%out_at], %acc, n_size = 48, m_size = 40, dst_stride = 48, src_stride = 64, quant_pre_mode = VDEQF16, enable_nz2nd = true
    ascend.unlock FIX, 2
    ascend.sync_pipe ALL
    func.return
  }
}
