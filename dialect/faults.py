"""The faults that the op verifiers, the passes and the simulator have in common."""

from .diagnostics import Kind, Severity

_ERROR, _WARNING, _REMARK = Severity.ERROR, Severity.WARNING, Severity.REMARK

INVALID_IR = Kind("invalid-ir", _ERROR, "The IR does not parse, or an op is malformed.")
NOT_MODELLED = Kind("not-modelled", _ERROR, "A call, op or feature is not supported.")
UNCONFIRMED = Kind(
    "unconfirmed", _WARNING, "The kernel relies on what the vendor's documents leave unclear."
)
LIMIT = Kind("limit", _ERROR, "The input is past one of the stated limits.")

OUT_OF_RANGE = Kind("out-of-range", _ERROR, "An operand does not fit its field.")
WRONG_TYPE = Kind("wrong-type", _ERROR, "A pointer has the wrong element type or memory.")
ILLEGAL_OPERANDS = Kind("illegal-operands", _ERROR, "A call cannot combine these operands.")
SELF_OVERLAP = Kind("self-overlap", _ERROR, "One call writes a byte twice, or over its own source.")

TEN_BITS = "the hardware keeps 10 mantissa bits"
"""The note on a scale that changes."""

MODE_TYPE = Kind(
    "mode-type", _ERROR, "A conversion mode does not match the source or destination type."
)
BAD_SCALE = Kind("bad-scale", _ERROR, "A scale or ReLU coefficient is inf, NaN or subnormal.")
NUMBER_AS_WORD = Kind("number-as-word", _ERROR, "A number is passed where a config word belongs.")
SIGN_BIT = Kind("sign-bit", _ERROR, "A config word's sign bit disagrees with the result's type.")
OFFSET_WRAPS = Kind("offset-wraps", _WARNING, "An offset of 256 to 511 acts as a negative one.")
OFFSET_IGNORED = Kind("offset-ignored", _WARNING, "An offset reaches a mode that ignores it.")
SCALE_TRUNCATED = Kind("scale-truncated", _REMARK, "A scale changes when cut to 10 mantissa bits.")
SCALE_FITTED = Kind("scale-fitted", _REMARK, "The lowering fits a scale into 10 mantissa bits.")
INEXACT_SCALE = Kind(
    "inexact-scale", _ERROR, "A scale cannot be applied as the `scales` policy asks."
)
BAD_SCHEDULE = Kind(
    "bad-schedule", _ERROR, "A pinned schedule parameter does not suit the program."
)
MORE_PRECISE = Kind("more-precise", _REMARK, "The kernel skips a rounding that its source makes.")
KEEPS_NAN = Kind("keeps-nan", _REMARK, "The kernel passes on a NaN that its source replaces.")
SATURATED = Kind("saturated", _ERROR, "A sum or partial sum in L0C overflows int32.")
MAY_SATURATE = Kind("may-saturate", _WARNING, "Some operand values would overflow an int32 sum.")

UNSET_REGISTER = Kind("unset-register", _ERROR, "A call reads a register that nothing has set.")
NO_INIT = Kind("no-init", _WARNING, "A call depends on a mode that this kernel never sets.")
MODE_LEFT_ON = Kind("mode-left-on", _WARNING, "A mode is still switched on when the kernel ends.")
WRONG_CORE = Kind("wrong-core", _ERROR, "A call is on a core, or in a kernel, that cannot run it.")

MISALIGNED = Kind("misaligned", _ERROR, "An address is not aligned as the call requires.")
OUT_OF_BOUNDS = Kind("out-of-bounds", _ERROR, "An access leaves its array or its memory.")
CAPACITY = Kind("capacity", _ERROR, "The arrays of a memory do not fit in it.")
OVERLAP = Kind("overlap", _ERROR, "A buffer is overwritten through another while it is live.")
UNWRITTEN = Kind("unwritten", _ERROR, "Bytes that nothing wrote reach a result.")
MISSING_SCALES = Kind(
    "missing-scales", _ERROR, "An MX operand has no scales, or those of the operand before it."
)
STALE_PADDING = Kind("stale-padding", _ERROR, "An MX multiply sums padding from an earlier tile.")
PITCH = Kind("pitch", _ERROR, "A buffer is read with another pitch than it was written with.")
GEMV_LAYOUT = Kind("gemv-layout", _ERROR, "The GEMV flag disagrees with the layout of A.")

RACE = Kind("race", _ERROR, "Two accesses share a byte, one writes, and nothing orders them.")
HANG = Kind("hang", _ERROR, "A wait can never end.")
PIPE_PAIR = Kind("pipe-pair", _ERROR, "The core lacks the pipe, or an event between the two pipes.")
EVENT_MISUSE = Kind("event-misuse", _ERROR, "An event is notified again before its wait.")
LOCK_MISUSE = Kind("lock-misuse", _ERROR, "A lock and its unlock do not pair up.")
FLAG_MISUSE = Kind("flag-misuse", _ERROR, "A cross-core flag overflows, or has two purposes.")
LEFT_SET = Kind("left-set", _ERROR, "An event, lock or flag is still set when the kernel ends.")
