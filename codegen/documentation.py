"""The comments that document the host functions, in a source file and in a library's header."""

from collections.abc import Sequence

from ..dialect.assertions import CheckInBoundsOp, RequireOp
from ..dialect.kernel import KernelFunction
from ..dialect.ops import location_of
from .data_file import DataFile
from .initialisation import initialisation_advice
from .launch_function import WORKSPACE_ADDRESS_MULTIPLE
from .launcher import HostParameter, Launcher
from .preparer import loader_summary, preparer_parameters, preparer_summary
from .writer import Writer


def describe_preparer(launcher: Launcher, out: Writer) -> None:
    out.comment(preparer_summary(launcher))
    _describe(preparer_parameters(launcher), out)


def describe_loader(launcher: Launcher, data: DataFile, out: Writer) -> None:
    out.comment(loader_summary(launcher, data))
    held = data.held(launcher.supplied)
    places = (f"{launcher.array_type(each)} at byte {data.offsets[each.value]}" for each in held)
    out.table([*zip(map(launcher.name_of, held), places, strict=True)])


def describe_launcher(launcher: Launcher, out: Writer) -> None:
    _describe_launches(launcher, out)
    _describe(launcher.parameters, out)
    for advice in initialisation_advice(launcher):
        out.comment(advice)


def describe_conditions(launcher: Launcher, out: Writer) -> None:
    """Lists what the launcher refuses, what the kernels clamp, and what is unproved."""
    function = launcher.function
    parts = [*dict.fromkeys([function, *function.kernels])]
    # A kernel's conditions name its own sizes, which may not be the launcher's.
    labels = {e: "" if e is function else f"in {launcher.launcher_of(e).stem}: " for e in parts}
    _list(
        "It queues nothing and returns ACL_ERROR_INVALID_PARAM unless:",
        [
            labels[each]
            + (op.message.data or f"the requirement on line {location_of(op).line} holds")
            for each in parts
            for op in each.launch_checks
            if isinstance(op, RequireOp)
        ],
        out,
    )
    checks = (op for op in function.walk() if isinstance(op, CheckInBoundsOp))
    _list(
        "These indices depend on integers in its arrays. One that is out of range is clamped, "
        "which gives a wrong result and no error:",
        [*dict.fromkeys(f"{op.subject.data} (line {location_of(op).line})" for op in checks)],
        out,
    )
    unproved = [labels[kernel] + each for kernel in function.kernels for each in kernel.unproved]
    _list("UNPROVED: it was compiled with --allow-unproved.", unproved, out)


def describe_workspace(launcher: Launcher, out: Writer) -> None:
    out.comment(
        f"{launcher.workspace_size}({', '.join(launcher.sizes.values())}) gives the workspace's "
        "bytes, or -1 for sizes that are out of range. The workspace is in use until the kernels "
        "have finished. One that is too small, or not at a multiple of "
        f"{WORKSPACE_ADDRESS_MULTIPLE} bytes, is refused with ACL_ERROR_INVALID_PARAM, and so is a "
        "computed size that is out of range."
    )


def _describe_launches(launcher: Launcher, out: Writer) -> None:
    def blocks(kernel: KernelFunction) -> str:
        return f"{kernel.blocks} block{'s' * (kernel.blocks > 1)}"

    function = launcher.function
    if isinstance(function, KernelFunction):
        out.comment(
            f"{launcher.name} queues {blocks(function)} on a stream, and returns the status of "
            "that launch."
        )
    else:
        kernels = (each.kernel for each in function.launches)
        listed = ", ".join(
            f"{launcher.launcher_of(each).stem} ({blocks(each)})" for each in kernels
        )
        out.comment(
            f"{launcher.name} queues these kernels on a stream, in order: {listed}. It stops at "
            "a launch that fails, and returns the status of the last that it made."
        )
    if (most := max((e.blocks for e in function.kernels if e.cores.mixed), default=0)) > 1:
        out.comment(
            f"{'A' if launcher.has_workspace else 'The'} kernel is a mixed one, so on a part with "
            f"fewer than {most} cube cores it queues nothing and returns ACL_ERROR_INVALID_PARAM. "
            "Name that part with --soc."
        )


def _list(heading: str, items: Sequence[str], out: Writer) -> None:
    if items:
        out.comment(heading)
    for each in items:
        out.comment(f"  - {each}", hang=4)


def _describe(parameters: Sequence[HostParameter], out: Writer) -> None:
    out.table([(each.name, each.meaning) for each in parameters])
