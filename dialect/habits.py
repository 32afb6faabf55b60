"""What a Python kernel writes in place of the habits of Triton, NumPy and PyTorch.

The compiler and an eager run both take their advice from here. It loads neither xDSL nor NumPy.
"""

from typing import TypeVar

from .target.elements import Element
from .target.quant import LARGEST_FLOATS

Error = TypeVar("Error", bound=BaseException)

_FIX = "\n  fix: "
_TYPES = {
    "float32": "f32",
    "float": "f32",
    "float16": "f16",
    "half": "f16",
    "bfloat16": "bf16",
    "int32": "i32",
    "int": "i32",
    "int8": "i8",
    "uint8": "u8",
    "float8e4nv": "e4m3",
    "float8_e4m3fn": "e4m3",
    "float8e5": "e5m2",
    "float8_e5m2": "e5m2",
}

CONSTANTS = "take a constant from a global, or from a function that makes the kernel"
FILL_FIRST = "load, multiply or store into it first"
MULTIPLY = "call xa.mmad(acc, a, b, first=...), which updates acc in place"
NO_RESULT = f"if the None comes from xa.mmad, leave out the assignment: {MULTIPLY}"
NAMED_SIZE = "if the string names a dynamic size, read that size from an array, as in x.shape[1]"
OWN_FUNCTIONS = (
    "use xa's functions and types in place of NumPy's, such as xa.exp, xa.mmad and .astype(xa.f16)"
)
REDUCE_CHUNKS = "to sum a long row, reduce each chunk first"
_REDUCE_COLUMNS = "to reduce each column, loop over the rows and combine them in a tile of one row"


def scale_rows(sums: Element, result: Element) -> str:
    """Arithmetic that rounds and saturates as `scale=` does, or else an empty string."""
    value = "acc.astype(xa.f32) * s[i : i + 64, None]"
    if not result.is_float:
        rounded = f"xa.rint({value})"
    elif result is Element.F16 and not sums.is_float:
        rounded = f"xa.clip({value}, -{LARGEST_FLOATS[result]}, {LARGEST_FLOATS[result]})"
    else:
        rounded = value
    # The vector cores cannot convert to HiF8.
    return f"to scale each row, store {rounded} with no scale=" * (result is not Element.HIF8)


def reduce_with(name: str) -> str:
    return f"to reduce each row, write .{name}(axis=1) after the tile; {_REDUCE_COLUMNS}"


def in_place(array: str, symbol: str) -> tuple[str, str]:
    """The message and the fix for `array += x`, which in NumPy would write the array."""
    message = f"{symbol}= makes a new result, and would leave the array '{array}' as it is"
    fix = (
        f"to change the array, write {array}[...] {symbol}= ...; "
        f"for a new result, write {array} = {array} {symbol} (...)"
    )
    return message, fix


def instead_of(name: str) -> str:
    """The fix for a function, attribute or keyword that kernels lack, or else an empty string."""
    value = "1" if name.startswith("ones") else "value"
    fixes = {
        "@ dot matmul mm dot_scaled": MULTIPLY,
        "ones ones_like full full_like": (
            f'allocate a tile with xa.alloc(shape, dtype, "ub"), and write tile[...] = {value}'
        ),
        "zeros zeros_like empty empty_like": (
            'use xa.alloc(shape, dtype) for an accumulator, which first= clears, or with "ub" for '
            "a tile, and write tile[...] = 0"
        ),
        "program_id num_programs swizzle2d": (
            "loop over the tiles' origins, as in: for i, j in xa.grid(out.shape, (128, 128))"
        ),
        "[grid] num_warps": "call kernel(...) with no grid, and loop with xa.grid inside it",
        "arange mask other make_block_ptr advance boundary_check": (
            "take a slice, such as x[i : i + 128], which stops at the array's edge"
        ),
        "cdiv": "write (a + b - 1) // b, or step by the tile's size, as in xa.range(0, K, 128)",
        "static_range": "use Python's range, which is unrolled",
        "static_assert device_assert": "use assert",
        "static_print device_print": "use print, and call the kernel without compiling it",
        "num_stages": "give buffers=2 to each xa.load",
        "atomic_add": "call xa.store(window, acc, accumulate=True)",
        "jit": "mark the function with @xa.kernel",
        "constexpr": CONSTANTS,
        "autotune Config heuristics": (
            "make the kernel in a function of its tile sizes, and compare each one's .profile()"
        ),
        "to cast type": "write tile.astype(dtype), with the type that you want",
        "trans transpose permute t": "write .T on a window",
        "reshape view": "give the argument that shape, and slice its last axis and any one other",
        "expand_dims unsqueeze broadcast_to": "write s[i : i + 64, None] for a column",
        "sum max min": reduce_with(name),
        "amax amin": reduce_with(name[1:]),
        "mean": "for the mean of each row, divide .sum(axis=1) by the row's length",
        "abs absolute": "write abs(tile)",
        "square": "write tile * tile",
        "relu": "write xa.maximum(tile, 0), or give relu=True to xa.store",
        "clamp": "call xa.clip",
        "round": "call xa.rint",
        "exp log erf tanh sqrt rsqrt rint floor ceil sigmoid clip where maximum minimum": (
            f"call xa.{name}"
        ),
        "int64 long": "for an array argument, use xa.i64; for arithmetic that fits it, use xa.i32",
        " ".join(_TYPES): f"use xa.{_TYPES.get(name)}",
    }
    return fixes.get(next((each for each in fixes if name in each.split()), ""), "")


def instead_of_method(name: str) -> str:
    """The fix for an attribute that tiles lack. In PyTorch, `x.half()` converts."""
    return f"write tile.astype(xa.{_TYPES[name]})" if name in _TYPES else instead_of(name)


def instead_of_type(given: object) -> str:
    """The fix for what is no element type, such as `np.float32` or `"float16"`."""
    name = getattr(given, "__name__", str(given))
    return instead_of(name) if name in _TYPES else "give one such as xa.i32 or xa.f32"


def advised(error: Error, fix: str) -> Error:
    """The exception with a `fix:` line under its message, unless `fix` is empty."""
    if fix and _FIX not in str(error):
        error.args = (f"{error}{_FIX}{fix}",)
    return error


def fix_for(error: BaseException) -> str:
    """The fix for an exception that Python itself raises at one of these habits, if it is one."""
    if not isinstance(error, TypeError | AttributeError):
        return ""
    if "'NoneType'" in str(error):
        return NO_RESULT
    return NAMED_SIZE * ("'str'" in str(error) or "concatenate str" in str(error))


def explained(error: BaseException) -> tuple[str, str]:
    """An exception's message and its fix, for a diagnostic."""
    message, _, advice = str(error).partition(_FIX)
    return f"{type(error).__name__}: {message}", advice or fix_for(error)


def no_attribute(subject: str, name: str, *, is_tile: bool = False) -> AttributeError:
    fix = instead_of_method(name) if is_tile else instead_of(name)
    return advised(AttributeError(f"{subject} has no attribute {name!r}"), fix)


def no_grid() -> TypeError:
    return advised(TypeError("a kernel takes no launch grid"), instead_of("[grid]"))
