"""What a `.asc` program's author is told, and that following it mends the program."""

import re
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import CAUSES_OF_RACES, Kind, Location, Report
from xdsl_ascend.dialect.faults import UNSET_REGISTER
from xdsl_ascend.dialect.target.registers import Register
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.interpreter.host.c_fixes import spell_fixes_in_c
from xdsl_ascend.interpreter.host.portable import NEWER_NAMES

ROOT = Path(__file__).resolve().parents[2]
PREQUANT = "asc_set_l0c_copy_prequant(scale, offset, true);"
MMAD = "asc_mmad(acc, a_l0, b_l0, ROWS, K, N, 0, true, false, true);"
QUANTISED = (
    (ROOT / "examples/hand_written/matmul.asc")
    .read_text()
    .replace("int32_t* c", "int8_t* c, float scale, int offset")
    .replace("NoQuant", "REQ8")
    .replace("asc_set_l0c2gm_nz2nd", f"{PREQUANT} asc_set_l0c2gm_nz2nd")
)


@pytest.fixture
def run(tmp_path):
    """Gives a kernel's diagnostics. One that has none must have the right results."""

    def run(text, blocks=3, **options):
        (source := tmp_path / "k.asc").write_text(text)
        a, b = np.ones((48, 64), np.int8), np.ones((32, 64), np.int8)
        kernel, c = xa.load_asc(source, werror=True, **options), np.zeros((48, 32), np.int8)
        try:
            kernel(a, b, c, 0.25, -25, blocks=blocks)
        except xa.CompileError as error:
            return error.report.diagnostics
        assert (c == -9).all()
        return []

    return run


def test_pasting_each_fix_makes_a_kernel_portable(run):
    lines = QUANTISED.split("\n")
    for each in run(QUANTISED, portable=True):
        line, word = lines[each.location.line - 1], each.problem.fix.partition(": ")[2]
        call = re.search(r"(asc_\w+)\((.*?)\)", line)
        names = dict.fromkeys(re.findall(r"\b(?:\w+_(?:num|stride|signed)|scale|offset)\b", word))
        for name, value in zip(names, call[2].split(", "), strict=True):
            word = re.sub(rf"\b{name}\b", value, word)
        lines[each.location.line - 1] = line.replace(call[0], f"{call[1]}({word})")
    text = "\n".join(lines)
    (found,) = run(text, portable=True)
    assert found.problem.kind.name == "no-init" and not run(text)
    reset = found.problem.fix.partition(" and then ")[2]
    for start in (f"asc_init(); {reset};", f"{reset}; asc_init();"):
        assert not run(text.replace("asc_init();", start), portable=True)


@pytest.mark.parametrize("shift", ["(offset & 0x1FF) << 37", "1 << 46", "1ull >> (89 + offset)"])
def test_a_shift_that_overflows_is_an_error_at_its_line(run, shift):
    (found,) = run(QUANTISED.replace("asc_init();", f"asc_init(); const uint64_t word = {shift};"))
    assert found.location.line == 12 and "this shifts a" in found.problem.message


def test_a_whole_float_is_an_offset_and_a_shift_that_is_not_reached_is_harmless(run):
    text = QUANTISED.replace(
        "scale, offset, true);", "scale, -25.0f, true); if (!c) offset <<= 40;"
    )
    assert not run(text)


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        ("(scale, offset,", "(offset, scale,", "wrong-type", "gets the float 0.25"),
        ("(scale, offset,", "(offset, 2.0f,", "wrong-type", "gets the float 2"),
        (PREQUANT, "", "unset-register", "put an asc_set_l0c_copy_prequant before"),
        ("asc_set_l0c2gm_nz2nd(1, 0, 0);", "", "unset-register", "an asc_set_l0c2gm_nz2nd"),
        ("asc_init();", "", "no-init", "start the kernel with asc_init()"),
        ('"c_api/asc_simd.h"', '"own.h"', "compile-error", "give its folder with -I"),
    ],
)
def test_advice(run, old, new, kind, words):
    (found,) = run(QUANTISED.replace(old, new))
    assert found.problem.kind.name == kind
    assert words in f"{found.problem.message} {found.problem.fix}"


def test_every_setter_is_named_as_portable_mode_takes_it():
    report = Report()
    for each in Register:
        report.add(Location(each.name), UNSET_REGISTER("", f"use {each.setter}"))
    spell_fixes_in_c(report)
    names = {each.problem.fix.removeprefix("use ") for each in report.diagnostics}
    assert all(each.startswith("asc_") for each in names)
    # No older call sets the padding.
    assert names & NEWER_NAMES.keys() == {"asc_set_gm2l1_padding"}


def test_a_race_of_small_multiplies_gives_the_rule(run):
    (found,) = run(QUANTISED.replace(MMAD, MMAD + MMAD.replace("true);", "false);")))
    assert found.problem.fix == "put a barrier, asc_sync_pipe(PIPE_M) between the two"
    assert re.search("fewer than 10 whole fractals.* has 2$", found.problem.notes[-1].message)


def test_an_overrun_comes_before_the_races_that_it_brings(run):
    assert Kind.catalogue.keys() >= CAUSES_OF_RACES
    text = re.sub(".*PIPE_MTE2, PIPE_MTE1.*", "", QUANTISED)
    found = run(text.replace("c + row * N", "c + row * N + 1"))
    assert [each.problem.kind.name for each in found] == ["out-of-bounds", "race", "race"]


def test_a_stride_of_zero_is_not_said_to_be_truncated(run):
    for stride, is_truncated in ((0, False), (1 << 16, True)):
        (found,) = run(QUANTISED.replace("(1, 1, ROWS, 0)", f"(1, 1, {stride}, 0)"))
        assert bool(found.problem.notes) == is_truncated


@pytest.mark.parametrize(
    ("blocks", "words"),
    [(None, "say how many blocks"), (0, "at least one block"), (2, "512 of the 1536 bytes of 'c'")],
)
def test_too_few_blocks(run, blocks, words):
    (found,) = run(QUANTISED, blocks)
    assert words in f"{found.problem.message} {found.problem.fix}"


def test_an_error_in_a_c_file_says_that_it_is_compiled_as_cpp(tmp_path):
    (source := tmp_path / "app.c").write_text("int main() { void* p = 0; char* q = p; }")
    assert run_program(source, report := Report()) == 1
    assert "note: a .c file is compiled as C++" in str(report)
