"""Lets the stages that differ only in their arrays run one kernel, which is lowered once."""

from collections.abc import Hashable, Iterable, Sequence
from io import StringIO
from typing import NamedTuple, cast

from xdsl.dialects import func
from xdsl.ir import Attribute, BlockArgument, SSAValue

from ....dialect.epilogue import ConvertOp
from ....dialect.interface import CONSTANT, PREPARED, attributes_of, replace_argument
from ....dialect.kernel import KernelFunction
from ....dialect.op_kinds import of_kind
from ....dialect.upstream.printer import UpstreamPrinter
from ..signature import fresh_name
from .views import StageLaunch


class PassedConstant(NamedTuple):
    """A constant of a stage, which the launcher holds and passes to a shared kernel."""

    name: str
    type: Attribute
    data: Attribute


def with_shared_kernels(
    launches: Iterable[StageLaunch],
) -> list[tuple[StageLaunch, list[PassedConstant]]]:
    """Each launch with the first kernel that equals its own, and the constants to pass to that.

    A kernel keeps its constants if all of its launches have the same.
    """
    groups: dict[Hashable, list[func.FuncOp]] = {}
    for each in (launches := list(launches)):
        groups.setdefault(_likeness(each.kernel), []).append(each.kernel)
    passed: dict[func.FuncOp, list[PassedConstant]] = {}
    for kernel, *others in groups.values():
        if any(each.arg_attrs != kernel.arg_attrs for each in others):
            passed |= {e: [*map(_passed, _opaque_constants(e))] for e in (kernel, *others)}
            for argument in _opaque_constants(kernel):
                replace_argument(argument, argument.type, {})
        _drop_disputed_names(kernel, others)
    shared = {each: group[0] for group in groups.values() for each in group}
    return [(e._replace(kernel=shared[e.kernel]), passed.get(e.kernel, [])) for e in launches]


class _NumberingPrinter(UpstreamPrinter):
    """Numbers all values, whatever their names."""

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self._ssa_values.setdefault(value, str(len(self._ssa_values)))
        self.print_string(f"%{name}")
        return name


def _likeness(kernel: func.FuncOp) -> Hashable:
    """All of a kernel but its names, its locations and the values of its opaque constants.

    The body is compared as text, since attributes take 0.0 and -0.0 for equal.
    """
    _NumberingPrinter(text := StringIO()).print_block(kernel.body.block)
    opaque = _opaque_constants(kernel)
    attributes = (None if e in opaque else tuple(attributes_of(e).items()) for e in kernel.args)
    return text.getvalue(), *attributes


def _opaque_constants(kernel: func.FuncOp) -> list[BlockArgument]:
    """The kernel's constants, unless the lowering looks at the values of one, as of a scale."""
    has_scale = any(op.scale for op in of_kind(ConvertOp, kernel.walk()))
    if has_scale or any(PREPARED in attributes_of(each) for each in kernel.args):
        return []
    return [each for each in kernel.args if CONSTANT in attributes_of(each)]


def _passed(argument: BlockArgument) -> PassedConstant:
    kernel = cast(func.FuncOp, argument.block.parent_op())
    name = f"{kernel.sym_name.data}_{argument.name_hint}"
    return PassedConstant(name, argument.type, attributes_of(argument)[CONSTANT])


def _drop_disputed_names(kernel: func.FuncOp, others: Sequence[func.FuncOp]) -> None:
    """Removes the names of a shared kernel's arguments on which its launches disagree."""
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
