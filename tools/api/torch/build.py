"""Builds emitted source as a shared library with `bisheng`, once for each text and toolkit."""

import os
import shutil
import stat
import subprocess
from functools import partial
from pathlib import Path

from ....codegen.source import COMPILER, build_command
from ....dialect.diagnostics import Location, refuse
from ....interpreter.build_cache import cache_folder, cached
from ....interpreter.workspace import run_tool
from .faults import NPU_BUILD

_SOURCE, _LIBRARY = "kernel.asc", "kernel.so"
_LINES_SHOWN = 20


def shared_library(source: str, at: Location) -> Path:
    """The library's path in the cache. One that is missing or damaged is built."""
    if (compiler := shutil.which(COMPILER)) is None:
        problem = NPU_BUILD(
            f"NPU tensors need {COMPILER}, which is not on PATH",
            "source set_env.sh of the CANN toolkit, or give CPU tensors to run on the simulator",
        )
        raise refuse(at, problem)
    _, *options = build_command(_SOURCE, _LIBRARY, "-shared", "-fPIC", "-x", "asc")
    command = [os.path.abspath(compiler), *options]
    try:
        key = repr((source, options, _toolkit(command[0]))).encode()
        return cached(_private_folder(at), key, ".so", partial(_build, command, source, at))
    except OSError as error:
        fix = f"check that {COMPILER} runs, and set XDG_CACHE_HOME to a folder that you can write"
        raise refuse(at, NPU_BUILD(f"cannot build the kernel: {error}", fix)) from None


def _toolkit(compiler: str) -> object:
    """What tells toolkits apart. The compiler may be a link or a script that outlives one."""
    status, home = os.stat(compiler), os.environ.get("ASCEND_HOME_PATH")
    version = run_tool([compiler, "--version"])
    places = [os.path.realpath(each) for each in (compiler, home) if each]
    return places, status.st_size, status.st_mtime_ns, version.stdout


def _private_folder(at: Location) -> Path:
    """The libraries run in this process, so nobody else may be able to replace one."""
    libraries = cache_folder("npu")
    for folder in (libraries.parent, libraries):
        status = folder.stat()
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            problem = NPU_BUILD(
                f"other users can write to {folder}, so its libraries are not safe to load",
                "give it the mode 700, or set XDG_CACHE_HOME to a folder of your own",
            )
            raise refuse(at, problem)
    return libraries


def _build(command: list[str], source: str, at: Location, output: Path) -> None:
    output.with_name(_SOURCE).write_text(source, encoding="utf-8")
    done = run_tool(command, cwd=output.parent, stderr=subprocess.STDOUT)
    if done.returncode:
        said = done.stdout.decode(errors="replace").splitlines()[:_LINES_SHOWN]
        problem = NPU_BUILD(
            "\n    ".join([f"{COMPILER} ended with status {done.returncode}", *said]),
            "use a toolkit that the second line of kernel.source names, or another api=",
        )
        raise refuse(at, problem)
    output.with_name(_LIBRARY).replace(output)
