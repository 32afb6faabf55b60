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
