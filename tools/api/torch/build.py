"""Builds emitted source as a shared library with `bisheng`, once for each text and toolkit."""

import hashlib
import os
import shutil
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

from ....codegen.source import COMPILER, build_command
from ....dialect.diagnostics import Location, refuse
from ....interpreter.build_cache import building, cache_folder
from .faults import NPU_BUILD

_SOURCE, _LIBRARY = "kernel.asc", "kernel.so"
_DIGEST_BYTES = hashlib.sha256().digest_size
_LINES_SHOWN = 20


def shared_library(source: str, at: Location) -> Path:
    """The library's path in the cache. One that is missing or damaged is built."""
    if (compiler := shutil.which(COMPILER)) is None:
        problem = NPU_BUILD(
            f"NPU tensors need {COMPILER}, which is not on PATH",
            "source set_env.sh of the CANN toolkit, or give CPU tensors to run on the model",
        )
        raise refuse(at, problem)
    _, *options = build_command(_SOURCE, _LIBRARY, "-shared", "-fPIC", "-x", "asc")
    command = [os.path.abspath(compiler), *options]
    try:
        key = hashlib.sha256(repr((source, options, _toolkit(command[0]))).encode()).digest()
        path = _private_folder(at) / f"{key.hex()}.so"
        if not _is_intact(path, key):
            _build(command, source, path, key, at)
    except OSError as error:
        fix = f"check that {COMPILER} runs, and set XDG_CACHE_HOME to a folder that you can write"
        raise refuse(at, NPU_BUILD(f"cannot build the kernel: {error}", fix)) from None
    return path


def _toolkit(compiler: str) -> object:
    """What tells toolkits apart. The compiler may be a link or a script that outlives one."""
    status, home = os.stat(compiler), os.environ.get("ASCEND_HOME_PATH")
    version = subprocess.run([compiler, "--version"], stdin=subprocess.DEVNULL, capture_output=True)
    places = [os.path.realpath(each) for each in (compiler, home) if each]
    return places, status.st_size, status.st_mtime_ns, version.stdout


def _private_folder(at: Location) -> Path:
    """The libraries run in this process, so nobody else may be able to replace one."""
    libraries = cache_folder() / "npu"
    for folder in (libraries.parent, libraries):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            problem = NPU_BUILD(
                f"other users can write to {folder}, so its libraries are not safe to load",
                "give it the mode 700, or set XDG_CACHE_HOME to a folder of your own",
            )
            raise refuse(at, problem)
    return libraries


def _seal(key: bytes, contents: bytes) -> bytes:
    """What follows a library in its file, where the loader does not look."""
    return hashlib.sha256(key + contents).digest()


def _is_intact(path: Path, key: bytes) -> bool:
    with suppress(OSError):
        contents = path.read_bytes()
        return contents[-_DIGEST_BYTES:] == _seal(key, contents[:-_DIGEST_BYTES])
    return False


def _build(command: list[str], source: str, path: Path, key: bytes, at: Location) -> None:
    with building(path) as sealed:
        scratch = sealed.parent
        (scratch / _SOURCE).write_text(source, encoding="utf-8")
        done = subprocess.run(
            command,
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        if done.returncode:
            said = done.stdout.splitlines()[:_LINES_SHOWN]
            problem = NPU_BUILD(
                "\n    ".join([f"{COMPILER} ended with status {done.returncode}", *said]),
                "the text is kernel.source, whose second line names the toolkits that it is for",
            )
            raise refuse(at, problem)
        contents = (scratch / _LIBRARY).read_bytes()
        sealed.write_bytes(contents + _seal(key, contents))
