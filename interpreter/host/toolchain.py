"""Builds a program with the host's C++ compiler, once for each text."""

import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...dialect.diagnostics import Kind, Location, Problem, Report, Severity, decode
from ..build_cache import cache_folder, cached
from ..workspace import run_tool
from .choice import choose_kernel
from .compile_errors import is_in_headers, report_errors
from .entry import Entry
from .rewrite import (
    INCLUDE,
    KernelHead,
    fingerprint,
    has_vector_code,
    kernels_in,
    own_code,
    own_files,
    rewrite,
)
from .unmodelled import unmodelled_calls

TOOLCHAIN = Kind("toolchain", Severity.ERROR, "The host's C++ compiler is missing or unusable.")
JOINED_LINE = Kind("joined-line", Severity.ERROR, "A comment in GBK swallows the line after it.")

MAX_SOURCE_BYTES = 1 << 30

_RUNTIME = Path(__file__).parent / "runtime.cpp"
_VECTOR_RUNTIME = Path(__file__).parent / "vector_runtime"
_REGISTER_CALLS = INCLUDE / "registers" / "registers.h"
_FLAGS = ("-std=c++17", "-w", "-fPIE", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks")
# Unoptimised code builds fastest, and its line table is exact. addr2line cannot read all DWARF 5.
_PROGRAM_FLAGS = ("-O0", "-g1", "-gdwarf-4", "-pipe", "-pthread")
# runtime.cpp has the handler, so the link needs no library of the sanitiser's.
_CHECKS = ("-fsanitize=shift-exponent",)

_BACKSLASH_BEFORE_CODE = re.compile(r"//.*[^\x00-\x7f]\\[ \t]*\n[ \t]*(?!//)\S")
_JOINED = JOINED_LINE(
    "this comment's last byte is a backslash to a C++ compiler, which then drops the next line",
    "save the file as UTF-8, or end the comment with a full stop",
)


class Program(NamedTuple):
    executable: Path
    preprocessed: str
    """The text of all its source files."""
    kernel: KernelHead | None
    """What it calls in place of its `main`."""

    def line_of(self, offsets: Sequence[int]) -> Location | None:
        """The innermost of these stack frames that is in one of the program's own files."""
        if not offsets or not shutil.which("addr2line"):
            return None
        command = ["addr2line", "-e", str(self.executable), *map(hex, offsets)]
        listing = os.fsdecode(run_tool(command).stdout)
        files = sorted(own_files(self.preprocessed), key=len, reverse=True)
        for path, line in re.findall(r"^(.*):([1-9]\d*)", listing, re.MULTILINE):
            for name in files:
                if path == name or path.endswith(f"/{name.removeprefix('./')}"):
                    return Location(name, int(line))
        return None


class _Unit(NamedTuple):
    """One source file, and how to rewrite it."""

    preprocessed: str
    unmodelled: list[str]
    entry: KernelHead | None
    keeps_main: bool


class _Failed(Exception):
    """The compiler refused its input. The argument is what it printed."""


def build(
    sources: Sequence[Path],
    options: Sequence[str],
    report: Report,
    entry: Entry | None,
    *,
    portable: bool,
) -> Program | None:
    """The built program, or `None` with the reason in `report`."""
    here = Location(str(sources[0]))
    compiler = _compiler()
    if isinstance(compiler, Problem):
        report.add(here, compiler)
        return None
    preprocessed: str | None = None
    try:
        preludes = ["language.h", *(["entry.h"] if entry else [])]
        flags = [
            word for each in preludes for word in ("-include", str(INCLUDE / "asc_host" / each))
        ]
        flags += ["-DASC_HOST_PORTABLE"] if portable else ["-isystem", str(INCLUDE / "newer")]
        texts = [_preprocess(compiler, [*flags, *options], each) for each in sources]
        preprocessed = "".join(texts)
        if joined := [each for name in own_files(preprocessed) for each in _joined_lines(name)]:
            for location in joined:
                report.add(location, _JOINED)
            return None
        heads = [kernels_in(each) if entry else [] for each in texts]
        kernel = entry and choose_kernel(sum(heads, list[KernelHead]()), entry.kernel, entry.blocks)
        if isinstance(kernel, Problem):
            report.add(here, kernel)
            return None
        units = [
            _Unit(text, _undeclared(text, portable), _if_among(kernel, own), entry is None)
            for text, own in zip(texts, heads, strict=True)
        ]
        return Program(_executable(compiler, units), preprocessed, kernel)
    except _Failed as failure:
        files = None if preprocessed is None else own_files(preprocessed)
        report_errors(str(failure), here, files, report, portable=portable)
    except OSError as error:
        fix = "set CXX to a working compiler, and XDG_CACHE_HOME to a folder that you can write"
        report.add(here, TOOLCHAIN(f"cannot build the program: {error}", fix))
    return None


def _preprocess(compiler: list[str], flags: Sequence[str], source: Path) -> str:
    # The compiler would read a leading dash or at sign as an option.
    path = f"./{source}" if str(source)[0] in "-@" else str(source)
    words = ["-E", "-isystem", str(INCLUDE), *flags, "-x", "c++", path]
    text = _run(compiler, _FLAGS, words).decode("latin-1")
    # Only the files that need the register calls pay for compiling them.
    if has_vector_code(text):
        text = _run(compiler, _FLAGS, words, ["-include", str(_REGISTER_CALLS)]).decode("latin-1")
    return text


def _if_among(kernel: KernelHead | None, heads: Sequence[KernelHead]) -> KernelHead | None:
    """The chosen kernel is one of a file's, but for the template arguments in its name."""
    bare = kernel and kernel._replace(name=kernel.name.partition("<")[0])
    return kernel if bare in heads else None


def _undeclared(preprocessed: str, portable: bool) -> list[str]:
    """The vendor's calls that a file makes and that no header here has."""
    code = own_code(preprocessed)
    used = unmodelled_calls(portable=portable).intersection(re.findall(r"\basc_\w+", code))
    in_all, in_own = (
        Counter[str](re.findall(r"asc_\w+(?=\s*[({])", each)) for each in (preprocessed, code)
    )
    return sorted(name for name in used if in_all[name] == in_own[name] and not is_in_headers(name))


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
    result = run_tool(command, text, variables={"LC_ALL": "C"})
    if result.returncode:
        raise _Failed(os.fsdecode(result.stderr))
    return result.stdout


def _executable(compiler: list[str], units: Sequence[_Unit]) -> Path:
    folder, status = cache_folder(), Path(compiler[0]).stat()
    settings = _FLAGS, _PROGRAM_FLAGS, _CHECKS
    recipe = repr((compiler, status.st_mtime, status.st_size, settings)).encode()
    ours = b"".join(path.read_bytes() for path in [_RUNTIME, *sorted(INCLUDE.glob("a*/*.h"))])

    runtimes = {_RUNTIME: ours}
    if any(has_vector_code(each.preprocessed) for each in units):
        sources = [*_VECTOR_RUNTIME.iterdir(), _REGISTER_CALLS.with_name("runtime.h")]
        text = b"".join(path.read_bytes() for path in sorted(sources))
        runtimes[_VECTOR_RUNTIME / "functions.cpp"] = ours + text

    def compile_runtime(source: Path, output: Path) -> None:
        flags = ["-O1", "-ffp-contract=off", "-isystem", str(INCLUDE)]
        _run(compiler, _FLAGS, flags, ["-c", str(source), "-o", str(output)])

    def key_of(unit: _Unit) -> bytes:
        return recipe + fingerprint() + repr(unit[1:]).encode() + unit[0].encode("latin-1")

    def compile_unit(unit: _Unit, output: Path) -> None:
        text = rewrite(unit.preprocessed, unit.unmodelled, unit.entry, keeps_main=unit.keeps_main)
        inputs = ["-c", "-x", "c++-cpp-output", "-", "-o", str(output)]
        _run(compiler, _FLAGS, _PROGRAM_FLAGS, _CHECKS, inputs, text=text.encode("latin-1"))

    def link(output: Path) -> None:
        objects = [
            cached(folder, recipe + text, ".o", partial(compile_runtime, source))
            for source, text in runtimes.items()
        ]
        objects += (cached(folder, key_of(e), ".o", partial(compile_unit, e)) for e in units)
        inputs = ["-pie", *map(str, objects), "-ldl", "-o", str(output)]
        _run(compiler, _FLAGS, _PROGRAM_FLAGS, inputs)

    return cached(folder, b"".join([*runtimes.values(), *map(key_of, units)]), "", link)
