"""`compile` and `Kernel`: the Python API."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialect import faults
from ...dialect.diagnostics import (
    CompileError,
    Kind,
    Location,
    Note,
    Report,
    Severity,
    collecting,
    refuse,
)
from ...dialect.kernel import KernelFunction, kernels_of
from ...dialect.ops import location_of
from ...dialect.target.hardware import DEFAULT_SOC, SOCS, Soc
from ...dialect.target.instruction import Api
from ...dialect.target.quant import Scales
from ...dialect.upstream.printer import UpstreamPrinter
from ...passes.levels import Level, level_of
from ...passes.verify import VerifyPass
from ...passes.verify.ops import add_findings
from ...passes.verify.placement import no_kernel
from ...passes.verify.target import part_findings
from ..frontends.mlir import is_python, new_context, parse_module, read_text
from .limits import within_limits
from .options import Options

if TYPE_CHECKING:
    from ...dialect.builder import TileProgram
    from ...interpreter.timing import Profile
    from ...passes.schedule.product import Product
    from ...passes.schedule.schedule import Plan, Schedule
    from .tuning import Read

SEVERAL_KERNELS = Kind("several-kernels", Severity.ERROR, "A file to run has more than one kernel.")


@dataclass(frozen=True, eq=False)
class Kernel:
    """A verified kernel. Call it with one array or number for each argument of the function."""

    module: ModuleOp = field(repr=False)
    api: Api
    report: Report = field(repr=False)
    """The warnings and remarks of compiling it, and of every run so far."""
    logs: bool = field(default=True, repr=False)
    """Whether new ones also go to the logger `xdsl_ascend`."""
    original: Callable[[], ModuleOp] | None = field(default=None, repr=False)
    """Reads the program again as it was before the lowering, if it was lowered."""
    scales: Scales = Scales.NEAREST
    schedule: "Schedule | None" = None
    """What the compiler chose, pins included. Nothing if the program has its own loops."""

    @cached_property
    def function(self) -> KernelFunction:
        first, *others = kernels_of(self.module)
        if others:
            problem = SEVERAL_KERNELS(
                f"@{others[0].name} is a second kernel, so it is not clear which one to run",
                "give each kernel a file of its own",
                Note(location_of(first.function), "the first is here"),
            )
            with collecting(self.new_report()):
                raise refuse(location_of(others[0].function), problem)
        return first

    @cached_property
    def source(self) -> str:
        """The `.asc` text. Raises `CompileError` if the chosen C API lacks one of the calls."""
        return self.source_for("")

    def source_for(self, file: str) -> str:
        """`source`, with the name of a file in its `bisheng` line."""
        from ...codegen import kernel_source

        with collecting(self.new_report()) as report, within_limits(location_of(self.module)):
            text = kernel_source(self.module, self.api, file)
        self.conclude(report)
        return text

    @cached_property
    def ir(self) -> str:
        return module_text(self.module)

    def __call__(self, *arguments: object) -> Any:
        """Run in the interpreter, and return the function's result, or a tuple of several.

        Written arguments change in place, unless the run faults.
        """
        # These load NumPy, which compiling does without.
        from ...interpreter.blas import one_blas_thread
        from ...interpreter.ir_driver import run_kernel
        from .binding import Binding

        with collecting(self.new_report()) as report, one_blas_thread():
            binding = Binding(self.function, arguments)
            run_kernel(self.function, binding.values, binding.sizes, report)
        self.conclude(report)
        binding.write_back()
        results = binding.results()
        return tuple(results) if len(results) > 1 else next(iter(results), None)

    def profile(self, /, **sizes: int) -> "Profile":
        """Estimate the time on the target part. It needs no data, and checks nothing.

        Name each dynamic size, and each integer argument that the time depends on.
        """
        from ...interpreter.timing.from_ir import estimate

        with collecting(self.new_report()):
            return estimate(self.function, sizes)

    def new_report(self) -> Report:
        """Each run has its own, so that one fault does not fail the runs after it."""
        return Report(self.report.werror, self.report.sources)

    def conclude(self, report: Report) -> None:
        """Raise the errors of a `new_report`, or else keep and log what is new in it."""
        report.raise_if_failed()
        news = self.report.merge(report)
        if self.logs:
            _log(news)


def compile(
    source: "PathLike[str] | str | TileProgram",
    *,
    scales: str = "nearest",
    api: str = "portable",
    soc: str | None = None,
    schedule: "Schedule | None" = None,
    tune: bool = False,
    werror: bool = False,
    allow_unproved: bool = False,
) -> Kernel:
    """Lower and verify a program. Raises `CompileError`.

    A `Path` is read, a `str` is IR text, and an `@xa.kernel` function is traced. `scales` says how
    a scale is fitted to the hardware, `api` is the generation of the C API to write, and `soc`
    overrides the module's part. For linalg, `schedule` pins choices, and `tune` searches wider with
    the timing model. `werror` makes errors of warnings, and `allow_unproved` accepts a kernel that
    is neither proved nor shown to be faulty.
    """
    options = Options.checked(scales, soc, api, schedule, tune, allow_unproved)
    report = Report(werror)
    if isinstance(source, str | PathLike):
        return logged(
            compile_text(source if isinstance(source, str) else Path(source), options, report)
        )
    from ...dialect.builder import TileProgram

    if not isinstance(cast(object, source), TileProgram):
        raise TypeError(f"expected a Path, IR text or an @xa.kernel function, got {source!r}")
    with collecting(report), within_limits(source.location):
        return logged(_compile_traced(source.trace, options, report))


def _compile_traced(trace: Callable[[Soc], ModuleOp], options: Options, report: Report) -> Kernel:
    module = options.targeted(trace(SOCS.get(options.soc or "", DEFAULT_SOC)))
    return lowered(lambda: (module, []), module.clone().clone, options, report)


def compile_text(source: Path | str, options: Options, report: Report) -> Kernel:
    name, text = read_text(source, report)
    with collecting(report), within_limits(Location(name)):
        if not is_python(source):
            return _compile_ir(name, text, options, report)
        from ..frontends.python_files import trace_file

        return _compile_traced(partial(trace_file, Path(source)), options, report)


def _compile_ir(name: str, text: str, options: Options, report: Report) -> Kernel:
    def parse(report: Report) -> ModuleOp:
        return options.targeted(parse_module(new_context(), name, text, report))

    unused = [parse(report)]
    if level_of(unused[0]) is Level.INSTRUCTIONS:
        _require_no_schedule(unused[0], options, report)
        return _verified(unused[0], None, options, report)
    from ...passes.pipeline import products_in

    def read() -> "tuple[ModuleOp, list[Product]]":
        module = unused.pop() if unused else parse(Report())
        return module, products_in(module, options.scales)

    return lowered(read, lambda: parse(Report()), options, report)


def lowered(
    read: "Read",
    original: Callable[[], ModuleOp],
    options: Options,
    report: Report,
) -> Kernel:
    """`read` gives a fresh module each time, and the products that its kernels have to compute."""
    from ...passes.pipeline import lower_tiles
    from ...passes.tile.advice import advise_on_tiles
    from ...passes.tile.matmul import write_tiles

    with collecting(report):
        module, products = read()
        if not products:
            _require_no_schedule(module, options, report)
        add_findings(part_findings(module), report)
        report.raise_if_failed()
        plans = [_plan(each, read, place, options) for place, each in enumerate(products)]
        for product, plan in zip(products, plans, strict=True):
            write_tiles(product, plan)
        lower_tiles(module, options.scales)
    try:
        kernel = _verified(module, original, options, report)
    except CompileError as error:
        if not products:
            advise_on_tiles(error.report)
        raise CompileError(error.report) from None
    return replace(kernel, schedule=plans[0].schedule if len(plans) == 1 else None)


def _plan(product: "Product", read: "Read", place: int, options: Options) -> "Plan":
    from ...passes.schedule.schedule import Schedule
    from ...passes.schedule.search import Search

    search = Search(product, options.schedule or Schedule())
    if not options.tune:
        return search.best()
    from .tuning import fastest_plan

    return fastest_plan(search, read, place, options)


def _require_no_schedule(module: ModuleOp, options: Options, report: Report) -> None:
    if options.schedule or options.tune:
        message = "this program has its own loops, so there is no schedule to choose"
        report.add(location_of(module), faults.BAD_SCHEDULE(message, "leave the option out"))


def _verified(
    module: ModuleOp, original: Callable[[], ModuleOp] | None, options: Options, report: Report
) -> Kernel:
    with collecting(report):
        VerifyPass(options.allow_unproved).apply(Context(), module)
        if not kernels_of(module):
            raise refuse(location_of(module.body.block.first_op or module), no_kernel())
    return Kernel(module, options.api, report, False, original, options.scales)


def logged(kernel: Kernel) -> Kernel:
    """Sends what compiling found, and what its runs will find, to the logger."""
    _log(kernel.report)
    return replace(kernel, logs=True)


def module_text(module: ModuleOp, *, generic: bool = False) -> str:
    text = StringIO()
    UpstreamPrinter(text, print_generic_format=generic).print_op(module)
    return f"{text.getvalue()}\n"


def _log(report: Report) -> None:
    if text := str(report):
        import logging  # Slow to load, and most programs have nothing to log.

        logging.getLogger("xdsl_ascend").warning("%s", text.rstrip("\n"))
