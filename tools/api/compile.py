"""`xa.compile`: from a program in any of its forms, through `ascend-lower`, to a `Kernel`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialect.diagnostics import CompileError, Location, Report, collecting, refuse
from ...dialect.kernel import kernels_of
from ...dialect.matmul import MatmulOp
from ...dialect.op_kinds import of_kind, ops_under
from ...dialect.ops import location_of
from ...dialect.schedule import Schedule
from ...dialect.target.hardware import DEFAULT_SOC, SOCS
from ...dialect.upstream import adopt
from ...passes.levels import Level, level_of
from ...passes.pipeline import LowerPass
from ...passes.verify.ops import check_ops
from ...passes.verify.placement import no_kernel
from ..frontends.mlir import is_python, new_context, parse_module, read_text
from ..frontends.onnx import imported, is_onnx
from .garbage import collecting_seldom
from .kernel import Kernel, log_report
from .limits import within_limits
from .options import Options

if TYPE_CHECKING:
    from ..frontends.python.program import TileProgram


def compile(
    source: "PathLike[str] | str | ModuleOp | TileProgram",
    *,
    scales: str = "exact",
    api: str = "portable",
    soc: str | None = None,
    schedule: Schedule | None = None,
    tune: bool = False,
    werror: bool = False,
    allow_unproved: bool = False,
) -> Kernel:
    """Lower and verify a program. Raises `CompileError`.

    A `Path` (of MLIR, Python or ONNX) is read, a `str` is IR text, a `ModuleOp` is copied and left
    unchanged, and an `@xa.kernel` function is translated.

    `scales` says how a scale is fitted to the hardware, `api`
    is the generation of the C API to write, and `soc` overrides the module's part. For linalg and
    `ascend.matmul`, `schedule` pins choices, and `tune` searches wider with the timing model.
    `werror` makes errors of warnings, and `allow_unproved` accepts a kernel that is neither proved
    nor shown to be faulty.
    """
    options = Options.checked(scales, soc, api, schedule, tune, allow_unproved)
    report = Report(werror)
    if isinstance(source, str | PathLike):
        text_or_path = source if isinstance(source, str) else Path(source)
        return logged(compile_text(text_or_path, options, report))
    if isinstance(source, ModuleOp):
        return logged(compile_module(_checked_copy(source, report), options, report))
    from ..frontends.python.program import TileProgram

    if not isinstance(cast(object, source), TileProgram):
        wanted = "a Path, IR text, a ModuleOp or an @xa.kernel function"
        raise TypeError(f"expected {wanted}, got {source!r}")
    return logged(_compile_program(source, options, report))


def _compile_program(program: "TileProgram", options: Options, report: Report) -> Kernel:
    with collecting(report), within_limits(program.location):
        # The pipeline reports a part that is unknown.
        module = program.translate(SOCS.get(options.soc or "", DEFAULT_SOC))
    return replace(compile_module(module, options, report), program=program)


@collecting_seldom()
def compile_text(source: Path | str, options: Options, report: Report) -> Kernel:
    """Compiles a file, or IR text. The kernel's diagnostics go to `report`, and not to the log."""
    if is_onnx(source):
        with imported(Path(source), report) as module:
            return compile_module(module, options, report)
    name, text = read_text(source, report)
    with collecting(report), within_limits(Location(name)):
        if is_python(source):
            from ..frontends.python.files import program_in

            return _compile_program(program_in(Path(source)), options, report)
        module = parse_module(new_context(), name, text, report)
    return compile_module(module, options, report)


@collecting_seldom()
def compile_module(module: ModuleOp, options: Options, report: Report) -> Kernel:
    """Lowers a module of well-formed ops in place, and makes it the kernel's."""
    pipeline = LowerPass(
        scales=options.scales.value,
        schedule=str(options.schedule or ""),
        tune=options.tune,
        allow_unproved=options.allow_unproved,
    )
    starts_as_matmul = level_of(module) is Level.MATMUL
    original: Callable[[], ModuleOp] | None = None
    schedules: list[Schedule] = []

    def observe(level: Level) -> None:
        # The cross-check has a reference for linalg, and one for tiles.
        nonlocal original
        if level is Level.MATMUL:
            schedules[:] = (op.pins for op in of_kind(MatmulOp, ops_under(module)))
            if starts_as_matmul:  # The last copy is scheduled, and far smaller than its tiles.
                original = partial(_tiled, module.clone())
        elif original is None and level in (Level.LINALG, Level.TILES):
            original = module.clone().clone

    with collecting(report), within_limits(Location(location_of(module).file)):
        pipeline.run(Context(), options.targeted(module), observe)
        if not kernels_of(module):
            raise refuse(location_of(module.body.block.first_op or module), no_kernel())
    return Kernel(
        module,
        options.api,
        report,
        logs=False,
        original=original,
        scales=options.scales,
        schedule=schedules[0] if len(schedules) == 1 else None,
    )


def _tiled(scheduled: ModuleOp) -> ModuleOp:
    """Writes the tile program of scheduled matmuls again. Its diagnostics are known already."""
    from ...passes.tile.matmul import TileMatmulPass

    with collecting(Report()):
        TileMatmulPass().apply(Context(), module := scheduled.clone())
    return module


def logged(kernel: Kernel) -> Kernel:
    """Sends what compiling found, and what the kernel's runs will find, to the logger."""
    log_report(kernel.report)
    return replace(kernel, logs=True)


def _checked_copy(source: ModuleOp, report: Report) -> ModuleOp:
    with collecting(report), within_limits(location_of(source)):
        adopt(module := source.clone())
        if not check_ops(module, report):
            raise CompileError(report)
    return module
