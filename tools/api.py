"""`compile` and `Kernel`: the Python API."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.passes import ModulePass
from xdsl.printer import Printer

from ..dialect.diagnostics import Kind, Note, Report, Severity, choose_from, collecting, refuse
from ..dialect.instruction import Api
from ..dialect.interface import Scales
from ..dialect.kernel import SOC, KernelFunction, kernels_of
from ..dialect.ops import location_of
from ..passes.verify import VerifyPass
from ..passes.verify.placement import no_kernel
from ..passes.verify.target import canonical_part
from .reader import new_context, parse_module, read_text

if TYPE_CHECKING:
    from ..interpreter.timing import Profile

SEVERAL_KERNELS = Kind("several-kernels", Severity.ERROR, "A file to run has more than one kernel.")

PIPELINE: tuple[ModulePass, ...] = (VerifyPass(),)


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
        from ..codegen import kernel_source

        with collecting(self.new_report()) as report:
            text = kernel_source(self.module, self.api)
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
        from ..interpreter.ir_driver import run_kernel
        from .binding import Binding

        with collecting(self.new_report()) as report:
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
        from ..interpreter.timing import estimate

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
    source: PathLike[str] | str,
    *,
    api: str = "integer",
    soc: str | None = None,
    werror: bool = False,
) -> Kernel:
    """Verify a program: a `Path` is read, and a `str` is IR text. Raises `CompileError`.

    `api` is the generation of the C API to write, `soc` overrides the module's part, and `werror`
    makes errors of warnings.
    """
    if api not in tuple(Api):
        raise ValueError(f"api cannot be {api!r}; {choose_from(str(api), Api)}")
    report = Report(werror)
    module = compile_module(source if isinstance(source, str) else Path(source), soc, report)
    _log(report)
    return Kernel(module, Api(api), report)


def compile_module(source: Path | str, soc: str | None, report: Report) -> ModuleOp:
    context = new_context()
    module = parse_module(context, *read_text(source, report), report)
    if soc is not None:
        module.attributes[SOC] = StringAttr(canonical_part(soc))
    with collecting(report):
        for each in PIPELINE:
            each.apply(context, module)
        if not kernels_of(module):
            raise refuse(location_of(module.body.block.first_op or module), no_kernel())
    return module


def module_text(module: ModuleOp, *, generic: bool = False) -> str:
    text = StringIO()
    Printer(text, print_generic_format=generic).print_op(module)
    return f"{text.getvalue()}\n"


def _log(report: Report) -> None:
    if text := str(report):
        import logging  # Slow to load, and most programs have nothing to log.

        logging.getLogger("xdsl_ascend").warning("%s", text.rstrip("\n"))
