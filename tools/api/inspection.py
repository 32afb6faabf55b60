"""`inspect`, for a kernel of any origin."""

from collections.abc import Callable, Sequence
from copy import copy

from ...dialect.diagnostics import CompileError, Location, Report, refuse
from ...interpreter.machine.inspection import Inspector, Watch
from ...interpreter.machine.snapshots import Snapshot


def snapshots_of(
    kernel: Callable[..., object],
    arguments: Sequence[object],
    place: Location,
    name: str | None,
    block: int,
    log: Callable[[Report], None],
) -> list[Snapshot]:
    """Runs a kernel with one watch. A fault is raised only if it leaves nothing to show."""
    watch = Watch(place, name, block)
    inspector = Inspector([watch])
    try:
        kernel(*map(copy, arguments), inspector=inspector)
    except CompileError as error:
        if inspector.problem(watch):
            raise
        log(error.report)
    if problem := inspector.problem(watch):
        raise refuse(place, problem)
    return watch.snapshots
