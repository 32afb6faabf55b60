"""Running .asc programs: results, faults at their lines, and the build."""

import io
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.instruction import Instruction
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.interpreter.host.rewrite import INCLUDE
from xdsl_ascend.interpreter.machine import Core

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT.parent / "shared/manual/example.asc"
CASES = ROOT / "test/lit/host/Inputs/cases.asc"
EVENT = "PIPE_M, PIPE_MTE1, EVENT_ID0"
EXPECTED = {"sound": set()}
for number, line in enumerate(CASES.read_text().splitlines(), 1):
    for case, kinds in re.findall(r"(?://|;) expect (\w+) ([a-z -]+)", line):
        EXPECTED[case] = {(number, kind) for kind in kinds.split()}


def run(source, **keywords):
    report, output = Report(), io.BytesIO()
    status = run_program(source, report, stdout=output, **keywords)
    return status, output.getvalue().decode(), report


def found(report):
    return {(each.location.line, each.problem.kind.name) for each in report.diagnostics}


@pytest.mark.skipif(not EXAMPLE.exists(), reason="the manual's example is not here")
def test_manual_example_passes_and_fails_with_another_scale(tmp_path):
    status, output, report = run(EXAMPLE)
    assert (status, str(report)) == (0, "") and "[Success]" in output
    changed = tmp_path / "changed.asc"
    changed.write_text(EXAMPLE.read_text().replace("prequant(SCALE,", "prequant(4.0f,"))
    status, output, report = run(changed)
    assert (status, str(report)) == (1, "") and "[Failed]" in output


@pytest.mark.parametrize("case", EXPECTED)
def test_each_fault_is_reported_at_its_line_and_alone(case):
    status, _, report = run(CASES, arguments=[case])
    assert found(report) == EXPECTED[case], str(report)
    kinds = {kind for _, kind in EXPECTED[case]}
    assert (status == 3) == ("acl-misuse" in kinds)
    assert status != 0 or "crash" not in kinds or case == "exits"


def test_header_issues_every_instruction():
    text = "".join(path.read_text() for path in INCLUDE.rglob("*.h"))
    assert set(re.findall(r'issue\(at, "(\w+)"', text)) == set(Instruction.by_name)


def test_generations_of_a_call_issue_the_same_instruction(monkeypatch):
    calls = []
    monkeypatch.setattr(
        Core,
        "issue",
        lambda _, call, addresses, at: calls.append((call.name, vars(call), addresses)),
    )
    source = CASES.with_name("generations.asc")
    assert run(source)[0] == 0
    assert len(calls) == 2 * source.read_text().count("    SAME(")
    assert calls[::2] == calls[1::2]


def test_odd_encodings_and_paths(tmp_path):
    folder = tmp_path / '算子 "a" b'
    folder.mkdir()
    (folder / "内核.h").write_bytes(
        '#include "c_api/asc_simd.h"\r\n// 中文注释\r\n'.encode("gbk")
        + b"__global__ __cube__ void k() {\r\n  asc_set_l0c_copy_prequant(0.5f);\r\n}\r\n"
    )
    text = '#include "内核.h"\r\nint main() { k<<<1>>>(); fclose(fopen("made", "w")); }\r\n'
    (folder / "main.asc").write_bytes(text.encode("utf-8-sig"))
    status, _, report = run(folder / "main.asc", cwd=tmp_path)
    assert [each.location for each in report.diagnostics] == [(str(folder / "内核.h"), 4, 0)]
    assert status == 0 and (tmp_path / "made").exists()


def test_a_gbk_comment_that_swallows_a_line_is_named(tmp_path):
    text = "int main() {\n  // 搬運\n  return 0;\n}\n"
    (source := tmp_path / "main.asc").write_text(text, "gbk")
    (found,) = run(source)[2].diagnostics
    assert (found.location.line, found.problem.kind.name) == (2, "joined-line")
    for saved in (text.encode(), text.replace("運", "運。").encode("gbk")):
        source.write_bytes(saved)
        assert not run(source)[2].diagnostics


def test_cache_serves_concurrent_runs_and_sees_a_changed_header(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    source, header = tmp_path / "main.asc", tmp_path / "value.h"
    source.write_text('#include "value.h"\nint main() { return VALUE; }\n')
    header.write_text("#define VALUE 5\n")

    def built():
        return {path: path.stat().st_ino for path in (tmp_path / "cache").glob("*/*")}

    with ThreadPoolExecutor(2) as pool:
        assert [each[0] for each in pool.map(run, [source] * 2)] == [5, 5]
    before = built()
    assert run(source)[0] == 5 and built() == before
    header.write_text("#define VALUE 6\n")
    assert run(source)[0] == 6


def test_missing_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    status, _, report = run(CASES)
    assert status == 1 and "needs a C++ compiler, and 'no-such-compiler'" in str(report)


def test_missing_main(tmp_path):
    (tmp_path / "kernel.asc").write_text("__global__ __cube__ void kernel() {}\n")
    status, _, report = run(tmp_path / "kernel.asc")
    assert status == 1 and "has no main function" in str(report)


@pytest.mark.parametrize(
    ("body", "kind", "count"),
    [
        (f"asc_sync_notify({EVENT}); asc_sync_wait({EVENT}); asc_sync();", None, 0),
        (f"asc_sync_wait({EVENT});", "hang", 50),
        ("asc_fill_l1(l1 + 16 * i, 0, block);", None, 0),
        ("asc_fill_l1(l1 + 16 * (i + 10), 0, block);", "out-of-bounds", 10),
        ("asc_fill_l1(l1, 0, block);", "race", 49),
    ],
)
def test_fault_in_a_loop_is_reported_once_with_its_count(tmp_path, body, kind, count):
    (tmp_path / "loop.asc").write_text(
        '#include "c_api/asc_simd.h"\n'
        "__global__ __cube__ void loop(asc_fill_value_config block) { __cbuf__ half l1[800];\n"
        f"for (int i = 0; i < 50; ++i) {{ {body} }} }}\n"
        "int main() { loop<<<1>>>(asc_fill_value_config{0x10001}); }\n"
    )
    status, _, report = run(tmp_path / "loop.asc")
    assert status == 0 and found(report) == ({(3, kind)} if kind else set()), str(report)
    assert [each.count for each in report.diagnostics] == ([count] if kind else [])


def test_threads_take_turns(tmp_path):
    (tmp_path / "threads.asc").write_text(
        '#include <thread>\n#include "c_api/asc_simd.h"\n'
        "__global__ __cube__ void add(int* sum) { asc_init(); *sum += block_idx; }\n"
        "int main() { int sum = 0;\n"
        "auto work = [&] { for (int i = 0; i < 200; ++i) add<<<3>>>(&sum); };\n"
        'std::thread other(work); work(); other.join(); printf("%d", sum); }\n'
    )
    status, output, report = run(tmp_path / "threads.asc")
    assert (status, output, str(report)) == (0, "1200", "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_endless_kernel_ends_with_the_command(tmp_path, ending):
    (tmp_path / "endless.asc").write_text(
        '#include <unistd.h>\n#include "c_api/asc_simd.h"\n'
        "__global__ __cube__ void endless() { asc_set_l0c_copy_prequant(0.5f);\n"
        'puts("running"); fflush(stdout); sleep(20); puts("survived"); fflush(stdout); }\n'
        "int main() { endless<<<1>>>(); }\n"
    )
    command = [Path(sys.executable).with_name("ascend-run"), tmp_path / "endless.asc"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with this signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "running\n"
        process.send_signal(ending)
        output, errors = process.communicate()
    assert output == "" and ("number-as-word" in errors) == (ending == signal.SIGINT)
