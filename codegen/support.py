"""The small functions that an emitted file defines when it needs them."""

from ..dialect.launcher import MAX_WORKSPACE, WORKSPACE_ALIGNMENT
from ..dialect.target.instructions.control import Init
from ..dialect.target.quant import OFFSET_MASK, OFFSET_SHIFT, SCALE_MASK, SIGNED_SHIFT
from ..dialect.target.registers import CTRL_FIELDS
from .expressions import INT64, Expression, IntegerRange

DATA_TAG_BYTES = 64
DATA_UNREADABLE, DATA_MISMATCHED = -1, -2
"""What a preparer returns if it cannot open its data file, and if that is the wrong file."""

_OF_TWO_INTEGERS = {
    "wrapping_add": "uint64_t(a) + uint64_t(b)",
    "wrapping_sub": "uint64_t(a) - uint64_t(b)",
    "wrapping_mul": "uint64_t(a) * uint64_t(b)",
    "wrapping_div": "b == -1 ? int64_t(-uint64_t(a)) : a / b",
    "wrapping_rem": "b == -1 ? 0 : a % b",
    "wrapping_shl": "uint64_t(a) << b",
    "floor_div": "b == -1 ? int64_t(-uint64_t(a)) : a / b - (a % b != 0 && (a < 0) != (b < 0))",
    "ceil_div": "b == -1 ? int64_t(-uint64_t(a)) : a / b + (a % b != 0 && (a < 0) == (b < 0))",
    "min_of": "a < b ? a : b",
    "max_of": "a < b ? b : a",
    "unsigned_div": "uint64_t(a) / uint64_t(b)",
    "unsigned_rem": "uint64_t(a) % uint64_t(b)",
    "unsigned_ceil_div": "uint64_t(a) / uint64_t(b) + (uint64_t(a) % uint64_t(b) != 0)",
    "unsigned_min": "uint64_t(a) < uint64_t(b) ? a : b",
    "unsigned_max": "uint64_t(a) < uint64_t(b) ? b : a",
    "unsigned_shr": "uint64_t(a) >> b",
}
_MODES = {
    register.name.lower(): f"{(1 << width) - 1}ull << {first}"
    for register, (first, width) in CTRL_FIELDS.items()
    if register in Init.sets
}

_ARITHMETIC = {
    name: (f"int64_t {name}(int64_t a, int64_t b)", f"return {result};")
    for name, result in _OF_TWO_INTEGERS.items()
}

DEFINITIONS = {
    **_ARITHMETIC,
    "float_bits": (
        "uint64_t float_bits(float value)",
        "union { float value; uint32_t bits; } word = {value};",
        "return word.bits;",
    ),
    "prequant_word": (
        "uint64_t prequant_word(float scale, uint16_t offset, bool is_signed)",
        f"const uint64_t cut_scale = float_bits(scale) & {SCALE_MASK:#x};",
        f"return cut_scale | uint64_t(offset & {OFFSET_MASK:#x}) << {OFFSET_SHIFT} | "
        f"uint64_t(is_signed) << {SIGNED_SHIFT};",
    ),
    "nz_para_word": (
        "uint64_t nz_para_word(uint64_t count, uint64_t n_stride, uint64_t c0_stride, "
        "uint64_t matrix_stride)",
        "return count | n_stride << 16 | c0_stride << 32 | matrix_stride << 48;",
    ),
    "channel_para_word": (
        "uint64_t channel_para_word(uint64_t src_nz_fractal_stride)",
        "return src_nz_fractal_stride << 48;",
    ),
    "set_vector_modes": (
        "uint64_t set_vector_modes()",
        "// Integers wrap, and each cast says whether it saturates. Returns the old CTRL.",
        "const uint64_t keep_inf_nan = 1ull << 48, saturate_integers = 1ull << 53;",
        "const uint64_t override_casts = 1ull << 60, old = asc_get_ctrl();",
        "asc_set_ctrl((old | keep_inf_nan) & ~(saturate_integers | override_casts));",
        "return old;",
    ),
    "reset_modes": (
        "void reset_modes()",
        "// The asc_init of CANN 9.1.0 leaves these fields of CTRL as they were.",
        *(f"const uint64_t {name} = {mask};" for name, mask in _MODES.items()),
        f"asc_set_ctrl(asc_get_ctrl() & ~({' | '.join(_MODES)}));",
    ),
}
"""The device's support functions: the signature of each, then its statements."""

HOST_DEFINITIONS = {
    **_ARITHMETIC,
    "bits_of_float": (
        "uint32_t bits_of_float(float value)",
        "uint32_t bits;",
        "__builtin_memcpy(&bits, &value, sizeof bits);",
        "return bits;",
    ),
    "float_of_bits": (
        "float float_of_bits(uint32_t bits)",
        "float value;",
        "__builtin_memcpy(&value, &bits, sizeof value);",
        "return value;",
    ),
    "float_of_bf16": (
        "float float_of_bf16(uint32_t bits)",
        "return float_of_bits(bits << 16);",
    ),
    "float_of_f16": (
        "float float_of_f16(uint32_t bits)",
        "const uint32_t exponent = (bits >> 10) & 0x1f, fraction = bits & 0x3ff;",
        "const uint32_t rebased = exponent == 0x1f ? 0xff : exponent + 112;",
        "const float normal = float_of_bits((rebased << 23) | (fraction << 13));",
        "const float size = exponent ? normal : float(fraction) / 16777216.0f;",
        "return bits >> 15 ? -size : size;",
    ),
    "is_legal_scale": (
        "bool is_legal_scale(uint32_t bits)",
        "const uint32_t exponent = (bits >> 23) & 0xff;",
        "return exponent ? exponent != 0xff : (bits & 0x7fffff) == 0;",
    ),
    "read_data_file": (
        "int read_data_file(const char* path, long size, const char* tag, long offset, void* to, "
        "size_t count)",
        'std::FILE* file = std::fopen(path, "rb");',
        f"if (!file) return {DATA_UNREADABLE};",
        f"char found[{DATA_TAG_BYTES}];",
        "const bool is_read = std::fread(found, 1, sizeof found, file) == sizeof found &&",
        "    __builtin_memcmp(found, tag, sizeof found) == 0 &&",
        "    std::fseek(file, 0, SEEK_END) == 0 && std::ftell(file) == size &&",
        "    std::fseek(file, offset, SEEK_SET) == 0 && std::fread(to, 1, count, file) == count;",
        "std::fclose(file);",
        f"return is_read ? 0 : {DATA_MISMATCHED};",
    ),
    **{
        f"size_{name}": (
            f"int64_t size_{name}(int64_t a, int64_t b)",
            "int64_t result;",
            "if (a < 0 || b < 0) return -1;",
            f"return __builtin_{builtin}_overflow(a, b, &result) ? INT64_MAX : result;",
        )
        for name, builtin in (("sum", "add"), ("product", "mul"))
    },
    "extend_workspace": (
        "int64_t extend_workspace(int64_t end, int64_t start, int64_t count, int64_t bits)",
        "// The end once an array lies at start. After one failure it stays -1.",
        f"const int64_t limit = {MAX_WORKSPACE:#x}, alignment = {WORKSPACE_ALIGNMENT};",
        "if (end < 0 || count < 0 || count > limit) return -1;",
        "const int64_t bytes = (count * bits + 7) / 8;",
        "const int64_t own_end = (start + bytes + alignment - 1) / alignment * alignment;",
        "return own_end > limit ? -1 : own_end > end ? own_end : end;",
    ),
    "lacks_vector_cores": (
        "bool lacks_vector_cores(int64_t needed)",
        "int32_t device = 0;",
        "int64_t count = 0;",
        "if (aclrtGetDevice(&device) != ACL_SUCCESS) return false;",
        "const auto cores = ACL_DEV_ATTR_VECTOR_CORE_NUM;",
        "if (aclrtGetDeviceInfo(uint32_t(device), cores, &count) != ACL_SUCCESS) return false;",
        "return count < needed;",
    ),
}
"""The host's support functions, likewise. Each may call those before it."""


def support_call(name: str, *arguments: Expression, bounds: IntegerRange = INT64) -> Expression:
    c_type = DEFINITIONS[name][0].split()[0]
    return Expression(f"{name}({', '.join(map(str, arguments))})", c_type, bounds)
