"""The folder that keeps built objects, programs and libraries between runs.

An entry is one file. It appears by a rename, so concurrent processes need no lock. It ends with a
digest of its key and contents, where linkers and loaders do not look, so any damage is noticed.
"""

import atexit
import errno
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from .workspace import PREFIX, workspace

_DIGEST_BYTES = hashlib.sha256().digest_size
_UNUSED_SECONDS = 7 * 24 * 3600


def cache_folder(part: str = "") -> Path:
    """Makes the cache, or a folder in it. A temporary one stands in for one that is read-only."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    try:
        folder = _made(Path(home).absolute() / "xdsl-ascend", part)
        if os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            return folder
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
    return _made(_temporary_cache(), part)


def cached(folder: Path, key: bytes, suffix: str, make: Callable[[Path], None]) -> Path:
    """The path of the entry for `key`. If it is missing or damaged, `make` writes it.

    `make` gets a path in an empty folder, which it may use for other files too.
    """
    name = hashlib.sha256(key).hexdigest()[:32] + suffix
    path = folder / name
    if _is_intact(path):
        with suppress(OSError):
            os.utime(path)
        return path
    _drop_unused(folder)
    with workspace(folder) as scratch:
        make(built := scratch.folder / name)
        seal = _seal(name, built.read_bytes())
        with built.open("ab") as file:
            file.write(seal)
        built.chmod(stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)  # A rename replaces anything but a folder.
        built.replace(path)
    return path


def _made(root: Path, part: str) -> Path:
    for folder in (root, root / part):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / part


@cache
def _temporary_cache() -> Path:
    atexit.register((cleanup := ExitStack()).close)
    return cleanup.enter_context(workspace()).folder


def _seal(name: str, contents: bytes) -> bytes:
    return hashlib.sha256(name.encode() + contents).digest()


def _is_intact(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file() and path.stat().st_mode & stat.S_IXUSR:
            contents = path.read_bytes()
            return contents[-_DIGEST_BYTES:] == _seal(path.name, contents[:-_DIGEST_BYTES])
    return False


def _drop_unused(folder: Path) -> None:
    """A workspace is left over only if its keeper was killed too, as by a power cut."""
    for path in folder.iterdir():
        with suppress(OSError):
            if path.lstat().st_mtime < time.time() - _UNUSED_SECONDS:
                if path.name.startswith(PREFIX):
                    shutil.rmtree(path)
                else:
                    path.unlink()
