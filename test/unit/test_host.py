"""Running .asc programs: results, faults at their lines, and the build."""

import csv
import io
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.target.instruction import Instruction
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.interpreter.host.portable import NEWER_NAMES, NEWER_OVERLOADS
from xdsl_ascend.interpreter.host.rewrite import INCLUDE
from xdsl_ascend.interpreter.machine import Core

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT.parent / "shared/manual/example.asc"
CASES = ROOT / "test/lit/host/Inputs/cases.asc"
RELEASES = ROOT.parent / "shared/reference/calls-by-release.csv"
CROSS_COMPILER = "aarch64-linux-gnu-g++"
ASCEND_RUN = Path(sys.executable).with_name("ascend-run")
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


@pytest.fixture(params=["c++", "clang++", CROSS_COMPILER])
def every_host(request, monkeypatch):
    """Builds with each compiler that is installed, and runs aarch64 programs under qemu."""
    compiler = request.param
    tools = [compiler, "qemu-aarch64"] if compiler == CROSS_COMPILER else [compiler]
    if not all(map(shutil.which, tools)):
        pytest.skip(f"needs {' and '.join(tools)}")
    monkeypatch.setenv("CXX", compiler)
    if compiler == CROSS_COMPILER:
        popen = subprocess.Popen

        def emulated(command, executable=None, **keywords):
            if executable:
                command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", executable, *command[1:]]
            return popen(command, **keywords)

        monkeypatch.setattr(subprocess, "Popen", emulated)


@pytest.mark.skipif(not EXAMPLE.exists(), reason="the manual's example is not here")
def test_manual_example_passes_on_every_host(every_host):
    status, output, report = run(EXAMPLE)
    assert (status, str(report)) == (0, "") and "[Success]" in output


@pytest.mark.skipif(not EXAMPLE.exists(), reason="the manual's example is not here")
def test_manual_example_fails_with_another_scale(tmp_path):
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


def test_stray_accesses_are_caught_on_every_host(every_host):
    for case in "sound", "store", "scalar_past", "deref", "device", "null":
        assert found(run(CASES, arguments=[case])[2]) == EXPECTED[case], case


@pytest.mark.parametrize(("name", "dtype"), [("half", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_16_bit_floats_round_to_nearest_even_on_every_host(every_host, tmp_path, name, dtype):
    every_value = np.arange(1 << 16, dtype=np.uint16).view(dtype).astype(np.float32)
    infinity = int(np.argmax(every_value == np.inf))
    codes = np.arange(infinity)
    low = every_value[:infinity].astype(np.float64)
    ties = low + np.append(np.diff(low), low[-1] - low[-2]) / 2
    # A double just beside a tie would become the tie if it went through float.
    values = [low, np.nextafter(ties, 0), ties, np.nextafter(ties, np.inf), [1e-320, 1e300, np.inf]]
    nearest = np.concatenate([codes, codes, codes + codes % 2, codes + 1, [0, infinity, infinity]])
    values = np.concatenate(values)
    np.concatenate([values, -values, [np.nan]]).tofile(tmp_path / "values")

    report, output, source = Report(), io.BytesIO(), CASES.with_name("float16.asc")
    assert run_program(source, report, arguments=[name], cwd=tmp_path, stdout=output) == 0, report
    narrow = np.frombuffer(output.getvalue(), np.uint16, 2 * values.size + 1)
    np.testing.assert_array_equal(narrow[:-1], np.concatenate([nearest, nearest | 0x8000]))
    assert np.isnan(every_value[narrow[-1]])
    wide = np.frombuffer(output.getvalue()[narrow.nbytes :], np.float32)
    is_number = ~np.isnan(every_value)
    assert wide[is_number].tobytes() == every_value[is_number].tobytes()
    assert np.isnan(wide[~is_number]).all()


def test_gm_takes_only_the_address_space_of_live_allocations():
    def set_limits():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    def run_limited(source, argument):
        return subprocess.run(
            [ASCEND_RUN, source, "--", argument],
            capture_output=True,
            text=True,
            preexec_fn=set_limits,
            # BLAS reserves memory for each core of the host.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )

    fits = run_limited(CASES.with_name("memory.asc"), "256")
    assert (fits.returncode, fits.stderr) == (0, "")
    too_large = run_limited(CASES.with_name("memory.asc"), "4096").stderr
    assert re.search(r"memory.asc:\d+: error: .*cannot allocate 4294967296 bytes", too_large)
    assert "[out-of-bounds]" in run_limited(CASES, "scalar_past").stderr


@pytest.mark.parametrize("part", range(3))
def test_portable_mode_refuses_newer_spellings_only(every_host, part):
    source = CASES.with_name("portable.asc")
    text = source.read_text()
    section = re.split(r"#(?:if PART|elif PART|else\n(?=    PAIR))", text)[1 + part]
    expected = [
        (number, "not-portable", re.search(r"PAIR\((\w+)", line)[1])
        for number, line in enumerate(text.splitlines(), 1)
        if line.startswith("    PAIR") and line in section
    ]
    report = run(source, options=[f"-DPART={part}", "-DNEWER"], portable=True)[2]
    errors = [(each.location.line, each.problem) for each in report.diagnostics]
    assert [(at, each.kind.name, each.message.split()[0]) for at, each in errors] == expected
    assert expected and run(source, options=[f"-DPART={part}"], portable=True)[0] == 0
    assert run(source, options=[f"-DPART={part}", "-DNEWER"])[0] == 0


def declared_in(namespace):
    """The numbers of arguments that each call takes in one namespace of the headers."""
    text = "".join(path.read_text() for path in INCLUDE.rglob("*.h"))
    block = rf"namespace asc_host::{namespace} {{\n(.*?)\n}}  // namespace"
    text = "".join(re.findall(block, text, re.DOTALL))
    pack = r"sizeof\.\.\.\(T\) == (\d+)> = 0>\n(.*?)T\.\.\."
    text = re.sub(pack, lambda found: found[2] + ",".join("T" * int(found[1])), text)
    counts = defaultdict(set)
    for name, inside in re.findall(r"\w (asc_(?!host)\w+)\(([^()]*)\) {", text):
        parameters = [each for each in inside.split(",") if each and "ASC_HOST_SITE" not in each]
        counts[name] |= set(range(len(parameters) - inside.count("="), len(parameters) + 1))
    for call in re.findall(r"#define (asc_\w+)_sync\(", text):
        counts[f"{call}_sync"] = counts[call]
    for twin, count in re.findall(r"ASC_HOST_TWIN_OF_ONE_FORM\((\w+), (\d+)\)", text):
        counts[twin] = {int(count)}
    return dict(counts), set(re.findall(r"(?:enum class|using) (asc_\w+)", text))


@pytest.mark.skipif(not RELEASES.exists(), reason="the table of releases is not here")
def test_portable_mode_declares_what_every_release_has():
    released = defaultdict(set)
    for row in csv.DictReader(RELEASES.read_text().splitlines()):
        name, _ = row.pop("call"), row.pop("9.0.0")
        released[name] = set.intersection(*({*map(int, each.split())} for each in row.values()))
    portable, newer = declared_in("api")[0], declared_in("newer")[0]
    assert portable["asc_lock"] == {2, 3} and newer["asc_set_gm2l1_nz_para"] == {4}
    released["asc_mem_bar"] = {1}  # A macro in every release, and the table lists functions.
    # A register call stays declared, and a mark makes it an error in portable mode.
    text = "".join(path.read_text() for path in INCLUDE.rglob("*.h"))
    for name in re.findall(r'ASC_HOST_NEWER\("(\w+)", "[^"]*"\)\s+\S+ \1\(', text):
        newer[name] = portable.pop(name, set())
    for name in portable | newer:
        call = name.removesuffix("_sync") if name != "asc_sync" else name
        modelled = portable.get(call, set()) | newer.get(call, set())
        assert portable.get(name, set()) == modelled & released[name], name


def test_all_that_portable_mode_hides_has_an_older_spelling():
    portable, (calls, types) = declared_in("api")[0], declared_in("newer")
    folder = INCLUDE / "newer"
    headers = {str(path.relative_to(folder)) for path in folder.rglob("*.h")}
    assert set(NEWER_NAMES) == (calls.keys() - portable.keys()) | types | headers
    assert calls.keys() & portable.keys() <= NEWER_OVERLOADS.keys() <= portable.keys()
    tried = set(re.findall(r"PAIR\((asc_\w+)", CASES.with_name("portable.asc").read_text()))
    assert tried == (NEWER_NAMES.keys() | NEWER_OVERLOADS.keys()) - headers


def test_header_issues_every_instruction():
    text = "".join(path.read_text() for path in INCLUDE.rglob("*.h"))
    assert set(re.findall(r'issue\(at, "(\w+)"', text)) == set(Instruction.by_name)


def test_generations_of_a_call_issue_the_same_instruction(every_host, monkeypatch):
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
    command = [ASCEND_RUN, tmp_path / "endless.asc"]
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
