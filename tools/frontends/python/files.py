"""Finds the tile program in a user's Python file, by running the file."""

import runpy
import sys
import traceback
from collections.abc import Generator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from ....dialect.builder.trace import TRACING
from ....dialect.diagnostics import CompileError, Location, refuse
from ....dialect.habits import explained
from .program import TileProgram


def program_in(path: Path) -> TileProgram:
    """Traces the file's kernel. Code under `if __name__ == "__main__"` does not run."""
    with _as_script(path):
        names = runpy.run_path(str(path))
        programs = {each for each in names.values() if isinstance(each, TileProgram)}
        if len(programs) == 1:
            return programs.pop()
    message = f"the file has {len(programs)} @xa.kernel functions"
    fix = "give each kernel a file of its own" if programs else "write one at its top level"
    raise refuse(Location(str(path)), TRACING(message, fix))


@contextmanager
def _as_script(path: Path) -> Generator[None]:
    """Lets the file import its neighbours, diverts its output, and reports its exceptions."""
    sys.path.insert(0, folder := str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            yield
    except CompileError:
        raise
    except (Exception, SystemExit) as error:
        own = [e for e in traceback.extract_tb(error.__traceback__) if e.filename == str(path)]
        line = own[-1].lineno if own else getattr(error, "lineno", 0)
        problem = TRACING(*explained(error))
        raise refuse(Location(str(path), line or 0), problem) from None
    finally:
        sys.path.remove(folder)
