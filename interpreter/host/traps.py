"""What to say when a C form does something other than it seems to. The header notices each."""

from collections.abc import Callable

from ...dialect import faults
from ...dialect.diagnostics import Kind, Problem, Severity
from .portable import PREQUANT_WORD

SHORT_FORM = Kind("short-form", Severity.WARNING, "A short form moves another size than it names.")
REVERSED = Kind("reversed", Severity.REMARK, "An old call's argument is the reverse of the enum.")

TRAPS: dict[str, Callable[..., Problem]] = {}


def _trap(explain: Callable[..., Problem]) -> Callable[..., Problem]:
    TRAPS[explain.__name__] = explain
    return explain


@_trap
def number_as_word(call: str, number: float) -> Problem:
    fixes = {
        "asc_set_l0c_copy_prequant": "put the scale in a variable of type float, and "
        f"pass the packed word, {PREQUANT_WORD}, or in newer toolkits three arguments",
        "asc_set_l0c2gm_relu_alpha": "pass the float's bits",
    }
    return faults.NUMBER_AS_WORD(
        f"{call} takes a packed word, so the float {number:g} is cut to an integer",
        fixes.get(call, "pass the bits, as an integer"),
    )


@_trap
def offset_is_real(number: float) -> Problem:
    return faults.WRONG_TYPE(
        f"the offset of asc_set_l0c_copy_prequant is an integer, but it gets the float {number:g}",
        "pass the float scale first, and then the integer offset",
    )


@_trap
def shift_overflows(bits: int) -> Problem:
    widen = "convert the value before the shift, as in uint64_t(value) << count"
    return faults.OUT_OF_RANGE(
        f"this shifts a {bits}-bit value by a count that is not in [0, {bits - 1}]",
        widen if bits < 64 else "keep the count in that range",
        note="C++ leaves the result undefined",
    )


@_trap
def size_doubled(size: int) -> Problem:
    return SHORT_FORM(
        f"the short form of asc_copy_l12fb moves {size // 32 * 64} bytes, not {size}",
        "write asc_copy_l12fb(dst, src, 1, size / 64, 0, 0)",
    )


@_trap
def remainder_dropped(call: str, size: int) -> Problem:
    return SHORT_FORM(
        f"the short form of {call} moves {size // 32 * 32} bytes, not {size}",
        "round the size up to a multiple of 32",
    )


@_trap
def size_wraps(call: str, size: int) -> Problem:
    return faults.OUT_OF_RANGE(
        f"the size of {call} must be at most 65535, got {size}, which wraps to {size % 65536}",
        f"use {call}_align, whose size is wider",
    )


@_trap
def step_not_shifted(word: int) -> Problem:
    return faults.NUMBER_AS_WORD(
        f"asc_set_l0c2gm_channel_para reads bits 48 to 63, which are zero in {word:#x}",
        "shift the step left by 48",
    )


@_trap
def reversed_rounding(mode: int) -> Problem:
    name, number = ("NEAREST_AWAY", 0) if mode else ("NEAREST_EVEN", 1)
    return REVERSED(
        f"asc_enable_hf32_trans({mode}) selects {name}, which is {number} in asc_hf32_round_mode",
        f"with a newer toolkit, write asc_set_hf32_round_mode(asc_hf32_round_mode::{name})",
    )


@_trap
def fill_of_other_type(value: str, element: str) -> Problem:
    return faults.UNCONFIRMED(
        f"what a {value} value does to a buffer of {element} is not documented; its bits are used",
        "pass the four-byte pattern as a uint32_t",
    )
