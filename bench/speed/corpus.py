"""Rows for the slowest compiles: every program of some folders, for each of its kernels."""

from contextlib import suppress

import xdsl_ascend as xa
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.tools.frontends.python.files import program_in

from .compiling import from_nothing
from .measure import Seconds, compared
from .programs import EXAMPLES, w8a8_linalg


def _programs(folder):
    """Each file with what to compile. A script runs here, so that its own work is not timed."""
    for path in sorted(folder.iterdir()):
        if path.suffix == ".mlir":
            yield path, path
        elif path.suffix == ".py" and "@xa.kernel" in path.read_text():
            with suppress(xa.CompileError):  # A script may hold several kernels.
                yield path, program_in(path)


def _kernel_count(program):
    """Compiles it to source. A program that is refused has none."""
    try:
        kernel = xa.compile(program)
        return len(kernels_of(kernel.module)) if kernel.source else 0
    except xa.CompileError:
        return 0


def every_program(timer, _peers, folders=()):
    """The programs of examples/ and of `folders`, whose Python files are run."""
    static = from_nothing(_kernel_count, lambda: w8a8_linalg(1024))
    for path, program in (each for folder in (EXAMPLES, *folders) for each in _programs(folder)):
        count = _kernel_count(program)
        ours = from_nothing(_kernel_count, lambda program=program: program)
        whole, baseline = timer.medians(ours, static)
        outcome = {0: ", refused", 1: ""}.get(count, f", for each of {count} kernels")
        work = f"`compile({path.parent.name}/{path.name}).source`{outcome}"
        share = Seconds(*(each / max(count, 1) for each in whole))
        yield compared(work, share, "static W8A8 1024^3", baseline, 10)
