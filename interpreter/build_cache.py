"""The folder that keeps built programs and libraries between runs."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def cache_folder() -> Path:
    """It may not exist yet."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home).absolute() / "xdsl-ascend"


@contextmanager
def building(path: Path) -> Generator[Path]:
    """Gives a file name in a scratch folder, and moves that file to `path` if nothing is raised.

    So a file appears whole or not at all, and concurrent processes need no lock.
    """
    with TemporaryDirectory(dir=path.parent) as scratch:
        yield (built := Path(scratch, path.name))
        built.replace(path)
