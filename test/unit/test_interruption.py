"""However a run ends, it leaves no folder, partial output, process or traceback.

A stand-in tool sends the signal, so that it arrives at a known moment.
"""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path
from signal import SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM

import pytest

from xdsl_ascend.interpreter.workspace import run_tool, workspace

EXAMPLE = Path(__file__).parents[2] / "examples/quantized_matmul.mlir"
BIN = Path(sys.executable).parent
STUCK_TOOL = """#!/bin/sh
case "$*" in *" -E "*) exec c++ "$@";; esac
exec 9> "{alive}"
: > "$TMPDIR/temporary"
sleep 600 &
kill -{number} {target}$COMMAND
wait
"""


@pytest.fixture(autouse=True)
def places(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable, name in (("TMPDIR", "tmp"), ("XDG_CACHE_HOME", "cache")):
        Path(name).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / name))
    Path("main.asc").write_text('#include <cstdio>\nint main() { puts("hello"); }\n')


def left_over():
    return [*Path("tmp").iterdir(), *Path().rglob(".xdsl-ascend-*")]


def heed_signals():
    """A shell starts background jobs with some of them ignored."""
    for each in (SIGHUP, SIGINT, SIGTERM):
        signal.signal(each, signal.SIG_DFL)


def run(*command, stdout=subprocess.PIPE):
    """The status and the errors. It waits for every keeper, since they share the errors' pipe."""
    done = subprocess.run(
        ["sh", "-c", 'export COMMAND=$$; exec "$@"', "sh", *command],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=120,
        start_new_session=True,
        preexec_fn=heed_signals,
    )
    return done.returncode, done.stderr


@pytest.fixture
def stuck_tool():
    """Installs a compiler that signals the command and hangs. Checks that it ends, child too."""
    os.mkfifo("alive")
    reader = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)

    def install(number, target=""):
        script = STUCK_TOOL.format(number=int(number), target=target, alive=Path.cwd() / "alive")
        Path("tool").write_text(script)
        Path("tool").chmod(0o755)
        return str(Path("tool").absolute())

    yield install
    assert select.select([reader], [], [], 60)[0] and os.read(reader, 1) == b""
    os.close(reader)


@pytest.mark.parametrize("target", ["", "-"], ids=["process", "group"])
@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGHUP, SIGKILL])
def test_a_signal_during_a_build(number, target, stuck_tool, monkeypatch):
    monkeypatch.setenv("CXX", stuck_tool(number, target))
    assert run(BIN / "ascend-run", "main.asc") == (-number, "")
    assert left_over() == [*Path("cache").glob("*/*")] == []


@pytest.mark.parametrize("number", [SIGTERM, SIGKILL])
def test_a_check_with_worker_processes(number, stuck_tool, monkeypatch):
    monkeypatch.setenv("CXX", stuck_tool(number))
    script = """
import os, xdsl_ascend.tools.crosscheck.compare as compare, xdsl_ascend.tools.cli.launch as launch
compare._SECONDS_TO_START_A_PROCESS, os.cpu_count = 1e-9, lambda: 2
compare._MOST_PROCESSES = 1
launch.ascend_check()"""
    assert run(sys.executable, "-c", script, EXAMPLE) == (-number, "")
    assert [*Path("tmp").iterdir()] == []


def test_a_library_call_cleans_up_with_no_signal_handler(stuck_tool, monkeypatch):
    monkeypatch.setenv("CXX", stuck_tool(SIGTERM))
    script = """
import pathlib, signal, xdsl_ascend.interpreter.host as host, xdsl_ascend.dialect.diagnostics as d
signal.signal = None
host.run_program(pathlib.Path("main.asc"), d.Report())"""
    assert run(sys.executable, "-c", script) == (-SIGTERM, "")
    assert left_over() == []


def compile_signalled_at(event, number, *words):
    """Runs ascend-compile, which gets the signal before each such audit event on a draft."""
    script = f"""
import os, sys, xdsl_ascend.tools.cli.launch as launch
def hook(event, arguments):
    if event == {event!r} and ".xdsl-ascend-" in str(arguments[0]):
        os.kill(os.getpid(), {int(number)})
sys.addaudithook(hook)
launch.ascend_compile()"""
    return run(sys.executable, "-c", script, EXAMPLE, *words)


@pytest.mark.parametrize(("event", "number"), [("open", SIGTERM), ("os.rename", SIGKILL)])
def test_an_interrupted_output_keeps_its_contents(event, number):
    Path("out.asc").write_text("old")
    assert compile_signalled_at(event, number, "-o", "out.asc") == (-number, "")
    assert (Path("out.asc").read_text(), left_over()) == ("old", [])


def test_an_interrupted_library_is_absent_or_whole():
    assert compile_signalled_at("open", SIGINT, "--library", "k", "-o", "a/b") == (-SIGINT, "")
    assert not Path("a").exists()
    assert compile_signalled_at("os.rename", SIGINT, "--library", "k", "-o", "a") == (-SIGINT, "")
    assert run(BIN / "ascend-compile", EXAMPLE, "--library", "k", "-o", "b") == (0, "")
    assert sorted(os.listdir("a")) == sorted(os.listdir("b"))


def test_a_signal_that_is_ignored_stays_ignored():
    Path("k.py").write_text(f"import os\nos.kill(os.getpid(), {int(SIGHUP)})\n")
    status, errors = run("nohup", BIN / "ascend-compile", "k.py")
    assert status == 1 and "kernel" in errors


@pytest.mark.parametrize(
    "words",
    [
        ("ascend-compile", EXAMPLE),
        ("ascend-quant", "pack", "1"),
        ("ascend-run", "--help"),
        ("ascend-run", "main.asc"),
    ],
    ids=["compile", "quant", "help", "program"],
)
def test_a_closed_output_pipe(words, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        assert run(BIN / words[0], *words[1:], stdout=output) == (-SIGPIPE, "")
    assert left_over() == []


def test_a_child_that_ignores_the_request_to_end_is_killed(monkeypatch):
    monkeypatch.setattr("xdsl_ascend.interpreter.workspace._SECONDS_TO_END", 0)
    with workspace(Path("tmp")) as scratch:
        command = ["sh", "-c", "trap '' TERM; sleep 600 & echo; wait"]
        child = scratch.start(command, stdout=subprocess.PIPE)
        child.stdout.readline()
        reader = os.dup(child.stdout.fileno())
    with open(reader, "rb") as output:
        assert (child.returncode, output.read(), left_over()) == (-SIGKILL, b"", [])


def test_a_tool_that_takes_too_long():
    with pytest.raises(subprocess.TimeoutExpired):
        run_tool(["sleep", "600"], timeout=0)
