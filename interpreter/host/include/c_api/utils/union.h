#pragma once

#include <cstdint>

union asc_fill_value_config {
    uint64_t config = 0;
    struct {
        uint64_t repeat : 15, reserved1 : 1;
        uint64_t blk_num : 15, reserved2 : 1;
        uint64_t dst_gap : 15, reserved3 : 17;
    };
};

union asc_ndim_pad_count_config {
    uint64_t config = 0;
    struct {
        uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
        uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
    };
};

union asc_load3d_v2_config {
    uint64_t config = 0;
    struct {
        uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1;
    };
};

union asc_l13d_fmatrix_config {
    uint64_t config = 0;
    struct {
        uint16_t l1_height, l1_width;
        uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
    };
};
