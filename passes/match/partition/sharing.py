"""Lets the stages that differ only in their arrays run one kernel, which is lowered once."""

from collections.abc import Hashable, Iterable, Sequence
from io import StringIO

from xdsl.dialects import func
from xdsl.ir import SSAValue

from ....dialect.kernel import KernelFunction
from ....dialect.upstream.printer import UpstreamPrinter
from ..signature import fresh_name
from .views import Launch


def with_shared_kernels(launches: Iterable[Launch]) -> list[Launch]:
    """Each launch with the first kernel that equals its own."""
    groups: dict[Hashable, list[func.FuncOp]] = {}
    for each in (launches := list(launches)):
        groups.setdefault(_likeness(each.kernel), []).append(each.kernel)
    for kernel, *others in groups.values():
        _drop_disputed_names(kernel, others)
    shared = {each: group[0] for group in groups.values() for each in group}
    return [each._replace(kernel=shared[each.kernel]) for each in launches]


class _NumberingPrinter(UpstreamPrinter):
    """Numbers all values, whatever their names."""

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._ssa_values.setdefault(value, str(len(self._ssa_values)))
        self.print_string(f"%{name}")
        return name


def _likeness(kernel: func.FuncOp) -> Hashable:
    """All of a kernel but its names and its locations.

    The body is compared as text, since attributes take 0.0 and -0.0 for equal.
    """
    _NumberingPrinter(text := StringIO()).print_block(kernel.body.block)
    return text.getvalue(), kernel.arg_attrs


def _drop_disputed_names(kernel: func.FuncOp, others: Sequence[func.FuncOp]) -> None:
    """An argument that is named after one launch's array would mislead about the others."""
    disputed = [
        each
        for each in kernel.args
        if any(other.args[each.index].name_hint != each.name_hint for other in others)
    ]
    for each in disputed:
        each.name_hint = None
    parameters = KernelFunction(kernel).parameters if disputed else []
    for each in disputed:
        role = "out" if parameters[each.index].is_written else "input"
        each.name_hint = fresh_name(role, [e.name_hint or "" for e in kernel.args])
