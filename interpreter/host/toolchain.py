"""Builds a program with the host's C++ compiler, once for each text."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...dialect.diagnostics import Kind, Location, Problem, Report, Severity, decode
from .compile_errors import report_errors
from .rewrite import INCLUDE, fingerprint, own_files, rewrite

TOOLCHAIN = Kind("toolchain", Severity.ERROR, "The host's C++ compiler is missing or unusable.")
JOINED_LINE = Kind("joined-line", Severity.ERROR, "A comment in GBK swallows the line after it.")

_RUNTIME = Path(__file__).parent / "runtime.cpp"
_FLAGS = ("-std=c++17", "-w", "-fPIE", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks")
# Unoptimised code builds fastest, and its line table is exact. addr2line cannot read all DWARF 5.
_PROGRAM_FLAGS = ("-O0", "-g1", "-gdwarf-4", "-pipe", "-pie", "-pthread")
_UNUSED_SECONDS = 7 * 24 * 3600

_BACKSLASH_BEFORE_CODE = re.compile(r"//.*[^\x00-\x7f]\\[ \t]*\n[ \t]*(?!//)\S")
_JOINED = JOINED_LINE(
    "this comment's last byte is a backslash to a C++ compiler, which then drops the next line",
    "save the file as UTF-8, or end the comment with a full stop",
)


class Program(NamedTuple):
    executable: Path
    preprocessed: str

    def line_of(self, offsets: Sequence[int]) -> Location | None:
        """The innermost of these stack frames that is in one of the program's own files."""
        if not offsets or not shutil.which("addr2line"):
            return None
        command = ["addr2line", "-e", str(self.executable), *map(hex, offsets)]
        listing = os.fsdecode(subprocess.run(command, capture_output=True).stdout)
        files = sorted(own_files(self.preprocessed), key=len, reverse=True)
        for path, line in re.findall(r"^(.*):([1-9]\d*)", listing, re.MULTILINE):
            for name in files:
                if path == name or path.endswith(f"/{name.removeprefix('./')}"):
                    return Location(name, int(line))
        return None


class _Failed(Exception):
    """The compiler refused its input. The argument is what it printed."""


def build(
    source: Path, options: Sequence[str], report: Report, *, portable: bool
) -> Program | None:
    """The built program, or `None` with the reason in `report`."""
    here = Location(str(source))
    compiler = _compiler()
    if isinstance(compiler, Problem):
        report.add(here, compiler)
        return None
    # The compiler would read a leading dash or at sign as an option.
    path = f"./{source}" if str(source)[0] in "-@" else str(source)
    preprocessed: str | None = None
    try:
        prelude = str(INCLUDE / "asc_host" / "language.h")
        preprocessed = _run(
            [*compiler, *_FLAGS, "-E", "-isystem", str(INCLUDE), "-include", prelude],
            ["-DASC_HOST_PORTABLE"] if portable else ["-isystem", str(INCLUDE / "newer")],
            [*options, "-x", "c++", path],
        ).decode("latin-1")
        if joined := [each for name in own_files(preprocessed) for each in _joined_lines(name)]:
            for location in joined:
                report.add(location, _JOINED)
            return None
        return Program(_executable(compiler, preprocessed), preprocessed)
    except _Failed as failure:
        files = None if preprocessed is None else own_files(preprocessed)
        report_errors(str(failure), here, files, report, portable=portable)
    except OSError as error:
        fix = "set CXX to a working compiler, and XDG_CACHE_HOME to a folder that you can write"
        report.add(here, TOOLCHAIN(f"cannot build the program: {error}", fix))
    return None


def _joined_lines(name: str) -> Generator[Location]:
    """The second byte of a GBK character can be that of a backslash."""
    if Path(name).is_file() and "\ufffd" in (text := decode(Path(name).read_bytes())):
        for found in _BACKSLASH_BEFORE_CODE.finditer(text):
            yield Location(name, text.count("\n", 0, found.start()) + 1)


def _compiler() -> list[str] | Problem:
    setting = os.environ.get("CXX", "").strip() or "c++"
    with suppress(ValueError):
        name, *flags = shlex.split(setting)
        if found := shutil.which(name):
            return [os.path.abspath(found), *flags]
    return TOOLCHAIN(
        f"running a .asc file needs a C++ compiler, and '{setting}' was not found",
        "install g++ 12 or clang++ 14, or later; or set CXX to one",
    )


def _run(*parts: Sequence[str], text: bytes = b"") -> bytes:
    command = [word for part in parts for word in part]
    environment = os.environ | {"LC_ALL": "C"}
    result = subprocess.run(command, input=text, capture_output=True, env=environment)
    if result.returncode:
        raise _Failed(os.fsdecode(result.stderr))
    return result.stdout


def _executable(compiler: list[str], preprocessed: str) -> Path:
    status = Path(compiler[0]).stat()
    recipe = repr((compiler, status.st_mtime, status.st_size, _FLAGS, _PROGRAM_FLAGS)).encode()
    ours = b"".join(path.read_bytes() for path in [_RUNTIME, *sorted(INCLUDE.glob("a*/*.h"))])

    def compile_runtime(output: str) -> None:
        _run(compiler, _FLAGS, ["-O1", "-isystem", str(INCLUDE), "-c", str(_RUNTIME), "-o", output])

    def compile_program(output: str) -> None:
        runtime = _cached(recipe + ours, ".o", compile_runtime)
        inputs = [str(runtime), "-x", "c++-cpp-output", "-", "-ldl", "-o", output]
        _run(compiler, _FLAGS, _PROGRAM_FLAGS, inputs, text=rewrite(preprocessed).encode("latin-1"))

    key = recipe + ours + fingerprint() + preprocessed.encode("latin-1")
    return _cached(key, "", compile_program)


def _cached(key: bytes, suffix: str, make: Callable[[str], None]) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(home).absolute() / "xdsl-ascend"
    path = folder / (hashlib.sha256(key).hexdigest()[:32] + suffix)
    with suppress(FileNotFoundError):
        os.utime(path)
        return path
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in folder.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                old.unlink()
    # A file appears whole or not at all, so concurrent runs need no lock.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        make(str(Path(scratch, path.name)))
        Path(scratch, path.name).replace(path)
    return path
