"""The program that asks a device our open questions."""

import io
import re
from pathlib import Path

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.interpreter.host import run_program

ROOT = Path(__file__).resolve().parents[2]
PROBE = ROOT / "examples/probe/probe.asc"
VECTOR_PROBE = PROBE.with_name("vector.asc")


def run(source):
    report, output = Report(), io.BytesIO()
    status = run_program(source, report, stdout=output, portable=True)
    assert str(report) == ""
    *answers, verdict = output.getvalue().decode().splitlines()
    return status, answers, verdict


def altered(folder, *changes, source=PROBE):
    text = source.read_text()
    for old, new in changes:
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / source.name).write_text(text)
    return folder / source.name


def test_model_gives_each_answer_of_the_manual():
    status, answers, verdict = run(PROBE)
    assert (status, verdict) == (0, "[Success] 25 of 25 answers are as modelled")
    line = r"^(H\d+) .* (\w+) +0x(\w+) as modelled$"
    given = sorted(re.findall(line, "\n".join(answers), re.MULTILINE), key=lambda x: int(x[0][1:]))
    row = r"^\| (H\d+) \|.*?\| `(\w+)`.*\| (\S+) \| \S+ \|$"
    rows = re.findall(row, (ROOT / "docs/numerics.md").read_text(), re.MULTILINE)
    assert len(rows) == 22
    for (name, mode, digits), expected in zip(given, rows, strict=True):
        assert (name, mode) == expected[:2]
        assert int(digits, 16) == int(expected[2], 0) % 16 ** len(digits)


def test_other_answers_are_named(tmp_path):
    source = altered(tmp_path, ("116, 115}", "115, 116}"), ("9, 127}", "8, 127}"))
    status, answers, verdict = run(source)
    assert (status, verdict) == (1, "[Failed] 23 of 25 answers are as modelled")
    first, second = (each for each in answers if not each.endswith("as modelled"))
    assert re.fullmatch("H1 .* 0x74 DIFFERS from the model's 0x73: the known alternative", first)
    assert re.fullmatch("H18 .* 0x09 DIFFERS from the model's 0x08: an unforeseen answer", second)


def test_wrong_accumulator_is_not_taken_for_an_answer(tmp_path):
    source = altered(tmp_path, ("each = question.accumulator;", "each = 0;"))
    status, answers, verdict = run(source)
    assert (status, verdict) == (1, "[Failed] 1 of 25 answers are as modelled")
    assert sum("NOT ASKED: L0C held 0x00000000" in each for each in answers) == 24


def test_model_gives_each_answer_about_the_vector_cores(monkeypatch):
    # No answer may hang on the last bit of a quotient, which the manual does not promise.
    for ulp in "-1", "0", "1":
        monkeypatch.setenv("ASCEND_VECTOR_ULP", ulp)
        status, _, verdict = run(VECTOR_PROBE)
        assert (status, verdict) == (0, "[Success] 21 of 21 answers are as modelled")


def test_fusing_compiler_is_noticed(tmp_path):
    fused = "result = a, asc_madd(result, b, c, all)"
    change = "asc_add(result, product, c, all)", fused
    status, answers, _ = run(altered(tmp_path, change, source=VECTOR_PROBE))
    assert status == 1
    assert answers[0].endswith(
        "0x33800000 DIFFERS from the model's 0x00000000: the known alternative"
    )
