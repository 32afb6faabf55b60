"""The arithmetic of the copy out of L0C, and the number formats. See docs/numerics.md."""

from .api import Config, pack_config, quantize, unpack_config
from .copy_out import convert
from .formats import (
    E8M0_BIAS,
    E8M0_NAN,
    as_array,
    code_dtype,
    decode,
    dtype_of,
    encode,
    pack_int4,
    round_hf32,
    transpose_nibbles,
    unpack_int4,
)

__all__ = [
    "E8M0_BIAS",
    "E8M0_NAN",
    "Config",
    "as_array",
    "code_dtype",
    "convert",
    "decode",
    "dtype_of",
    "encode",
    "pack_config",
    "pack_int4",
    "quantize",
    "round_hf32",
    "transpose_nibbles",
    "unpack_config",
    "unpack_int4",
]
