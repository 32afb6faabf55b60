"""Pack and explain the 64-bit word that gives the copy-out its scale, offset and sign.

examples:
  ascend-quant pack 0.0123 --offset -3
  ascend-quant unpack 0x406040000000
  ascend-quant table scales.npy -o words.npy --scales truncate
"""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from ...dialect import faults
from ...dialect.diagnostics import Location, Report, refuse
from ...dialect.target.elements import Element
from ...dialect.target.instructions.copy_out_settings import offset_problem, word_problem
from ...dialect.target.quant import (
    OFFSET_MASK,
    OFFSET_RANGE,
    OFFSET_SHIFT,
    SIGNED_SHIFT,
    Scales,
    coefficient_defect,
    config_fields,
    config_word,
    float_bits,
    float_from_bits,
)
from ..frontends.files import name_of, write_files
from .command import SourceGuard, new_parser, run_command, scales_argument, werror_argument

_COMMAND = Location("ascend-quant")
_MAX_WORDS = 1 << 20


def main(arguments: Sequence[str] | None = None) -> int:
    parser = new_parser("ascend-quant", __doc__)
    add_action = parser.add_subparsers(dest="action", required=True).add_parser
    pack = add_action("pack", help="make the word for a scale, and show its fields")
    pack.add_argument("scale", metavar="SCALE", type=float, help="put -- before one such as -1e-3")
    pack.set_defaults(run=_pack)
    unpack = add_action("unpack", help="show what the hardware reads from a word")
    unpack.add_argument("word", metavar="WORD", type=_word, help="decimal, or hexadecimal with 0x")
    unpack.set_defaults(run=_unpack)
    table = add_action("table", help="turn one scale for each column into one word for each")
    add = table.add_argument
    add("file", metavar="SCALES.npy", type=Path, help="a vector of floats; - is standard input")
    add("-o", dest="output", metavar="OUT", type=Path, required=True, help="int64 .npy, or raw")
    add("--length", metavar="N", type=int, help="repeat the last word until there are N")
    table.set_defaults(run=_table)
    for each in (pack, table):
        add = each.add_argument
        add("--offset", metavar="N", type=_offset, default=0, help="the zero point (default: 0)")
        add("--unsigned", action="store_true", help="for a uint8 result, and not int8")
        # A word cannot hold more bits, so `exact` could only refuse.
        scales_argument(each, Scales.NEAREST)
    for each in (pack, unpack, table):
        werror_argument(each)

    def run(options: Namespace, report: Report) -> None:
        if options.action == "table":
            SourceGuard(parser, options.file).check([options.output])
        if options.action != "unpack" and (problem := offset_problem(options.offset)):
            report.add(_COMMAND, problem)
            report.raise_if_failed()
        options.run(options, report)

    return run_command(parser, run, arguments)


def _integer(text: str, low: int, high: int) -> int:
    try:
        number = int(text, 0)
    except ValueError:
        raise ArgumentTypeError(f"expected an integer, got {text!r}") from None
    if not low <= number <= high:
        raise ArgumentTypeError(f"{text} is not in [{low}, {high}]")
    return number


def _offset(text: str) -> int:
    return _integer(text, *OFFSET_RANGE)


def _word(text: str) -> int:
    """IR and tables hold words as int64."""
    return _integer(text, -(2**63), 2**64 - 1) % 2**64


def _pack(options: Namespace, report: Report) -> None:
    bits = _fitted(options.scale, Scales(options.scales), _COMMAND, "")
    word = config_word(bits, options.offset, not options.unsigned)
    print(_fields(word))
    error = _error(options.scale, bits)
    print(f"error    {error:+.3g} of {options.scale!r}, with --scales {options.scales}")


def _unpack(options: Namespace, report: Report) -> None:
    print(_fields(options.word))
    if problem := word_problem(options.word):
        report.add(_COMMAND, problem)


def _table(options: Namespace, report: Report) -> None:
    # These load NumPy and xDSL, which one word does without.
    import numpy as np

    from ...interpreter.numerics import dtype_of, pack_config
    from ..api.arrays import BAD_DATA
    from .array_files import array_contents, read_npy

    here, array = Location(name_of(options.file)), read_npy(options.file)
    if array.dtype == "V2":  # That is how NumPy saves bf16.
        array = array.view(dtype_of(Element.BF16)).astype(np.float32)
    is_vector = 0 < array.size == max(array.shape, default=1) <= _MAX_WORDS
    if array.dtype.kind != "f" or not is_vector:
        message = f"the file holds {array.dtype.name} in the shape {array.shape}"
        fix = f"save a vector of bf16, float16, float32 or float64, with 1 to {_MAX_WORDS} scales"
        raise refuse(here, BAD_DATA(message, fix))
    length = array.size if options.length is None else options.length
    if not array.size <= length <= _MAX_WORDS:
        message = f"--length is {length}, and the file has {array.size} scales"
        raise refuse(here, BAD_DATA(message, f"give a length from {array.size} to {_MAX_WORDS}"))
    scales: list[float] = array.astype(np.float64).ravel().tolist()
    policy = Scales(options.scales)
    bits = [_fitted(each, policy, here, f" for column {at}") for at, each in enumerate(scales)]
    fitted = np.pad(np.array(bits, np.uint32).view(np.float32), (0, length - len(bits)), "edge")
    words = np.asarray(pack_config(fitted, options.offset, not options.unsigned), "<i8")
    errors = [abs(_error(*each)) for each in zip(scales, bits, strict=True)]
    if worst := max(errors):
        message = (
            f"--scales {policy} changes {np.count_nonzero(errors)} of {len(errors)} scales, "
            f"most of all that of column {errors.index(worst)}: by {worst:.3g} of its value"
        )
        report.add(here, faults.SCALE_FITTED(message, "give reference code the same values"))
    write_files({options.output: array_contents(options.output, words)})


def _fitted(scale: float, policy: Scales, location: Location, where: str) -> int:
    """The bits that the hardware gets. As in the lowering, a scale is a float32 first."""
    bits = float_bits(scale)
    vanishes = scale != 0 and float_from_bits(bits) == 0
    # What is too small even for a subnormal is refused as one, and not taken for zero.
    if refusal := policy.defect(bits | vanishes):
        defect, fix = refusal
        is_inexact = policy is Scales.EXACT and not coefficient_defect(bits | vanishes)
        kind = faults.INEXACT_SCALE if is_inexact else faults.BAD_SCALE
        raise refuse(location, kind(f"the scale {scale!r}{where} is {defect}", fix))
    return policy.fitted_bits(bits)


def _error(scale: float, bits: int) -> float:
    """The relative error."""
    return (float_from_bits(bits) - scale) / scale if scale else 0.0


def _fields(word: int) -> str:
    bits, offset, signed = config_fields(word)
    scale = f"{bits >> 31} {bits >> 23 & 0xFF:08b} {bits >> 13 & 0x3FF:010b}"
    rows = [
        ("scale", "31..13", scale, repr(float_from_bits(bits))),
        ("offset", f"{SIGNED_SHIFT - 1}..{OFFSET_SHIFT}", f"{offset & OFFSET_MASK:09b}", offset),
        ("signed", SIGNED_SHIFT, signed, "int8" if signed else "uint8"),
    ]
    lines = [f"word     {word:#018x} = {word}"]
    lines += [f"{name:8} bits {at!s:6}  {field!s:21}  {value}" for name, at, field, value in rows]
    if ignored := word ^ config_word(bits, offset, signed):
        lines.append(f"ignored  {ignored:#018x}")
    return "\n".join(lines)
