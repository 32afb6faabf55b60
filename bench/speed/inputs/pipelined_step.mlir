        %start$step = arith.constant $start : index
        %k$step = arith.addi %k, %start$step : index
        %a_at$step = arith.addi %a_row, %k$step : index
        %b_at$step = arith.addi %b_row, %k$step : index
        ascend.sync_wait MTE1, MTE2, $slot
        ascend.copy_gm2l1_nd2nz %a_l1[%slot$slot], %a[%a_at$step], loop1_src_stride = $depth, n_value = 64, d_value = 64
        ascend.copy_gm2l1_nd2nz %b_l1[%slot$slot], %b[%b_at$step], loop1_src_stride = $depth, n_value = 64, d_value = 64
        ascend.sync_notify MTE2, MTE1, $slot
        ascend.sync_wait MTE2, MTE1, $slot
        ascend.sync_wait M, MTE1, $slot
        ascend.copy_l12l0a %a_l0[%slot$slot], %a_l1[%slot$slot], m_step = 4, k_step = 2, src_stride = 4, dst_stride = 4
        ascend.copy_l12l0b %b_l0[%slot$slot], %b_l1[%slot$slot], m_step = 4, k_step = 2, src_stride = 4, dst_stride = 4
        ascend.sync_notify MTE1, MTE2, $slot
        ascend.sync_notify MTE1, M, $slot
        ascend.sync_wait MTE1, M, $slot
        %first$step = arith.cmpi eq, %k$step, %c0 : index
        ascend.sync_pipe M
        ascend.mmad %acc, %a_l0[%slot$slot], %b_l0[%slot$slot], m = 64, k = 64, n = 64, c_matrix_init_val = %first$step
        ascend.sync_notify M, MTE1, $slot
