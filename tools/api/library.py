"""`xa.write_library`: many kernels as sources that link together, with one C header."""

import re
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import cast

from ...codegen.launcher import Launcher, launchers_of
from ...codegen.library import LibrarySource, cmake_text, header_text
from ...dialect.diagnostics import Kind, Location, Note, Report, Severity, collecting
from ...dialect.ops import location_of
from .kernel import Kernel
from .limits import within_limits
from .owned_files import update_folder

NAME_CLASH = Kind("name-clash", Severity.ERROR, "Two kernels of a library have the same name in C.")

Member = tuple[str | None, Kernel]
"""A kernel, and the name that replaces its own."""

_LONGEST_NAME = 100


def write_library(
    kernels: Mapping[str, Kernel] | Iterable[Kernel],
    folder: PathLike[str] | str,
    name: str = "kernels",
) -> list[Path]:
    """Write a source for each kernel, any data files, `NAME.h` and `NAME.cmake`; give their paths.

    In a mapping, the key `up` makes the launcher `launch_up`. If that kernel has several functions,
    the key is a prefix to their names. In a list, kernels keep their own names.

    Raises `CompileError` and writes nothing if two names clash, or if a file is in the way that an
    earlier call for this library did not write.
    """
    if not isinstance(cast(object, kernels), Iterable):
        raise TypeError(f"kernels must be a list of kernels or a dict of them, got {kernels!r}")
    members: list[Member]
    if isinstance(kernels, Mapping):
        named = cast(Mapping[str, Kernel], kernels)
        members = [(checked_name(key), each) for key, each in named.items()]
    else:
        members = [(None, each) for each in kernels]
    if not members:
        raise ValueError("a library needs at least one kernel")
    for _, each in members:
        if not isinstance(cast(object, each), Kernel):
            raise TypeError(f"expected a Kernel from xa.compile or xa.matmul, got {each!r}")
    return write_members(members, Path(folder), checked_name(name), Report())


def checked_name(name: object) -> str:
    """A name that serves as it is in C, in CMake and for a file. Raises `ValueError`."""
    pattern = "[A-Za-z](_?[A-Za-z0-9])*"
    if isinstance(name, str) and len(name) <= _LONGEST_NAME and re.fullmatch(pattern, name):
        return name
    raise ValueError(
        f"{name!r} cannot be a name in a library; give up to {_LONGEST_NAME} ASCII letters and "
        "digits, with a letter first and single underscores between them"
    )


def write_members(members: Sequence[Member], folder: Path, name: str, report: Report) -> list[Path]:
    with collecting(report):
        sources = [LibrarySource(_launchers(*each), each[1].api) for each in members]
        _check_names([each for source in sources for each in source.launchers], report)
        files: dict[str, bytes] = {}
        for source, (_, kernel) in zip(sources, members, strict=True):
            report.sources |= kernel.report.sources
            with within_limits(location_of(kernel.module)):
                files |= source.files()
        files[f"{name}.h"] = header_text(name, sources).encode()
        files[f"{name}.cmake"] = cmake_text(name, sources).encode()
        report.raise_if_failed()
        update_folder(folder, files, f"{name}.sha256", report)
    return [folder / each for each in files]


def _launchers(name: str | None, kernel: Kernel) -> list[Launcher]:
    """Those of the functions that the kernel can run, so `select` leaves the others out."""

    def chosen(renamed: Mapping[str, str]) -> list[Launcher]:
        return [e for e in launchers_of(kernel.module, renamed) if e.function.name in kernel.names]

    own = chosen({})
    if name is None:
        return own
    return chosen({e.function.name: f"{name}_{e.stem}" if own[1:] else name for e in own})


def _check_names(launchers: Sequence[Launcher], report: Report) -> None:
    """Every symbol and file of a source is named for a stem. Some file systems ignore case."""

    def place(launcher: Launcher) -> Location:
        return location_of(launcher.function.function)

    seen: dict[str, Launcher] = {}
    for each in launchers:
        if (first := seen.setdefault(each.stem.lower(), each)) is not each:
            problem = NAME_CLASH(
                f"@{each.function.name} would be {each.name}, and the library has a {first.name}",
                'name each kernel: write_library({"up": ..., "down": ...}, folder) in Python, '
                "or NAME=FILE on the command line",
                Note(place(first), f"that one is @{first.function.name}, here"),
            )
            report.add(place(each), problem)
    report.raise_if_failed()
