"""`Kernel`: a compiled kernel, which can be printed, run, profiled and pickled."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, NoReturn, cast

from xdsl.dialects.builtin import ModuleOp

from ...dialect.diagnostics import (
    Kind,
    Location,
    Note,
    Report,
    Severity,
    choose_from,
    collecting,
    refuse,
)
from ...dialect.habits import no_grid
from ...dialect.kernel import EntryPoint, KernelFunction
from ...dialect.launch_plan import Stop, checked_sizes, workspace_size
from ...dialect.launcher import LauncherFunction, entry_points_of
from ...dialect.ops import location_of
from ...dialect.schedule import Schedule
from ...dialect.target.instruction import Api
from ...dialect.target.quant import Scales
from .garbage import collecting_seldom
from .limits import within_limits
from .storage import StoredModule, module_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from torch import Tensor
    from xdsl.dialects import memref

    from ...interpreter.machine.inspection import Inspector
    from ...interpreter.machine.snapshots import Snapshot
    from ...interpreter.timing import LauncherProfile, Profile
    from ..frontends.python.program import TileProgram
    from .torch.npu import NpuKernel

SEVERAL_KERNELS = Kind("several-kernels", Severity.ERROR, "A file to run has more than one kernel.")
NO_SUCH_KERNEL = Kind("no-such-kernel", Severity.ERROR, "A file has no kernel of the given name.")
WORKSPACE_SIZE = Kind(
    "workspace-size", Severity.ERROR, "A size that a workspace needs is missing or wrong."
)


@dataclass(frozen=True, eq=False)
class Kernel:
    """A verified kernel or launcher. Call it with an array or a number for each argument.

    Arguments go by position or by name.
    """

    module: ModuleOp = field(repr=False)
    api: Api
    report: Report = field(repr=False)
    """The warnings and remarks of compiling it, and of every run so far."""
    logs: bool = field(default=True, repr=False)
    """Whether new diagnostics also go to the logger `xdsl_ascend`."""
    original: Callable[[], ModuleOp] | None = field(default=None, repr=False)
    """Gives a copy of the linalg or the tile program that was lowered, if there was one."""
    scales: Scales = Scales.EXACT
    schedule: Schedule | None = None
    """The matmul's schedule, pins included. `None` if the program has its own loops."""
    program: "TileProgram | None" = field(default=None, repr=False)
    """The Python function that it was translated from. A pickle leaves that out."""
    chosen: str | None = None
    """The function to run, if the module has several."""

    @property
    def names(self) -> list[str]:
        """The functions that it can run: the module's launchers and kernels, or the chosen one."""
        return [each.name for each in self._functions]

    @property
    def _functions(self) -> list[EntryPoint]:
        return [each for each in entry_points_of(self.module) if self.chosen in (None, each.name)]

    def select(self, name: str) -> "Kernel":
        """The kernel that runs one function. Its source, data and IR are still the whole file's."""
        names = [each.name for each in entry_points_of(self.module)]
        if name not in names:
            problem = NO_SUCH_KERNEL(f"there is no kernel @{name}", choose_from(name, names))
            with collecting(self.new_report()):
                raise refuse(Location(location_of(self.module).file), problem)
        return replace(self, chosen=name)

    @cached_property
    def function(self) -> EntryPoint:
        first, *others = self._functions
        if others:
            problem = SEVERAL_KERNELS(
                f"@{others[0].name} is a second kernel, so it is not clear which one to run",
                f"name one of {', '.join(self.names)} with --function NAME, or kernel.select(NAME)",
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

    def data_files(self, file: str = "") -> dict[str, bytes]:
        """The large constants that `source_for(file)` reads, by file name. Often there are none."""
        from ...codegen.source import data_file_of

        data = data_file_of(self.module, file)
        return {data.name: data.contents()} if data else {}

    @cached_property
    def ir(self) -> str:
        return module_text(self.module)

    def __call__(
        self, /, *given: object, inspector: "Inspector | None" = None, **named: object
    ) -> Any:
        """Run in the interpreter, and return the function's result, or a tuple of several.

        Written arguments change in place, unless the run faults. If an argument is a torch tensor,
        so are the results. On NPU tensors, the kernel is built and launched on their device.
        """
        arguments = self._in_order(given, named)
        if not any(map(is_tensor, arguments)):
            return returned(self.trace(*arguments, inspector=inspector)[0])
        call = self.call_on_tensors
        if "torch._dynamo" in sys.modules:  # torch.compile would trace into the interpreter.
            call = sys.modules["torch"].compiler.disable(call)
        return returned(call(arguments, inspector))

    def __getitem__(self, grid: object) -> NoReturn:
        raise no_grid()

    def _in_order(self, given: Sequence[object], named: Mapping[str, object]) -> Sequence[object]:
        if not named and (self.program is None or len(given) >= len(self.program.types)):
            return given
        from .binding import in_order

        with collecting(self.new_report()):
            python = signature(self.program.body) if self.program else None
            return in_order(self.function, python, given, named)

    def call_on_tensors(
        self, arguments: Sequence[object], inspector: "Inspector | None" = None
    ) -> "list[Tensor]":
        """Run like a call, and return the results as a list of torch tensors."""
        from .torch.calls import call_on_tensors

        with collecting(self.new_report()):
            return call_on_tensors(
                self.function,
                arguments,
                lambda arrays: self.trace(*arrays, inspector=inspector)[0],
                lambda tensors, device: self._on_npu(tensors, device),
            )

    @cached_property
    def _on_npu(self) -> "NpuKernel":
        from .torch.npu import NpuKernel

        return NpuKernel(self.module, self.function, self.source)

    def trace(
        self, /, *given: object, inspector: "Inspector | None" = None, **named: object
    ) -> "tuple[list[NDArray[Any]], list[tuple[memref.AllocOp, NDArray[Any]]]]":
        """Run like a call. Return the results, and each temporary as its last launch left it."""
        # These load NumPy, which compiling does without.
        from ...interpreter.simulation import run_kernel
        from .arrays import array_of
        from .binding import Binding

        with collecting(self.new_report()) as report, collecting_seldom():
            binding = Binding(self.function, self._in_order(given, named))
            held = run_kernel(self.function, binding.values, binding.sizes, report, inspector)
        self.conclude(report)
        binding.write_back()
        return binding.results(), [
            (temporary.op, array_of(data, temporary.element, shape))
            for (temporary, shape), data in held.items()
        ]

    def inspect(
        self,
        /,
        *given: object,
        line: int,
        name: str | None = None,
        block: int = 0,
        file: str = "",
        **named: object,
    ) -> "list[Snapshot]":
        """Run on copies of the arguments, and return a snapshot of each visit to a source line.

        `name` is a buffer, a register or "registers"; by default, what the line writes is taken.
        `file` is needed for a line outside the kernel's own file. Faults are logged, not raised.
        """
        from .inspection import snapshots_of

        place = Location(file or location_of(self.function.function).file, line)
        # A shallow copy of a tensor shares its memory.
        arguments = [
            cast(Any, e).detach().to("cpu", copy=True) if is_tensor(e) else e
            for e in self._in_order(given, named)
        ]
        return snapshots_of(self, arguments, place, name, block, log_report)

    def profile(self, /, **sizes: "ArrayLike") -> "Profile | LauncherProfile":
        """Estimate the time on the target part. It needs no data, and checks nothing.

        Name each dynamic size, and each integer argument or array of integers that the time
        depends on, such as a grouped matmul's counts. One integer stands for all entries of an
        array. A launcher's estimate is the sum of its `launches`.
        """
        from ...interpreter.timing.from_ir import estimate, estimate_launcher

        with collecting(self.new_report()):
            if isinstance(self.function, LauncherFunction):
                return estimate_launcher(self.function, sizes)
            return estimate(cast(KernelFunction, self.function), sizes)

    def workspace_size(self, /, **sizes: int) -> int:
        """The bytes of workspace that the emitted launcher needs. Name each dynamic size."""
        function = self.function
        with collecting(self.new_report()):
            sizes = checked_sizes(function, sizes, {}, WORKSPACE_SIZE)
            if missing := [each for each in function.dynamic_sizes if each not in sizes]:
                problem = WORKSPACE_SIZE(
                    f"the workspace of @{function.name} needs the size {', '.join(missing)}",
                    f"call workspace_size({', '.join(f'{e}=N' for e in function.dynamic_sizes)})",
                )
                raise refuse(location_of(function.function), problem)
            try:
                return workspace_size(function, sizes)
            except Stop as stop:
                raise refuse(location_of(stop.op), stop.problem) from None

    def __getstate__(self) -> dict[str, Any]:
        """Pickles the IR as text, since its linked ops would overflow Python's stack."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        state["program"] = None
        state["module"] = StoredModule.of(self.module)
        state["original"] = self.original and StoredModule.of(self.original()).load
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, module=state["module"].load())
        for each in self.report.diagnostics:  # Kinds are compared by identity.
            kind = each.problem.kind
            each.problem = each.problem._replace(kind=Kind.catalogue.get(kind.name, kind))

    def new_report(self) -> Report:
        """A report for one run, so that a fault in it does not fail the runs after it."""
        return Report(self.report.werror, self.report.sources)

    def conclude(self, report: Report) -> None:
        """Raise the errors of a `new_report`, or else keep and log what is new in it."""
        report.raise_if_failed()
        news = self.report.merge(report)
        if self.logs:
            log_report(news)


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")  # Whoever holds a tensor has loaded it.
    return torch is not None and isinstance(value, torch.Tensor)


def returned(results: Sequence[object]) -> Any:
    """What a call gives: the one result, a tuple of several, or `None`."""
    return tuple(results) if len(results) > 1 else next(iter(results), None)


def log_report(report: Report) -> None:
    if text := str(report):
        import logging  # Slow to load, and most programs have nothing to log.

        logging.getLogger("xdsl_ascend").warning("%s", text.rstrip("\n"))
