"""Gives a kernel a temporary array, from the workspace of the launchers that run it."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import cast

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import ArrayAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import SymbolTable

from ....dialect.builder import DataType, tracing
from ....dialect.builder.program import declare
from ....dialect.builder.scalars import dimension, value_of
from ....dialect.interface import RESULT, add_argument, attributes_of
from ....dialect.kernel import DIMS, KernelFunction, Parameter
from ....dialect.launch import LAUNCHER, LaunchOp
from ....dialect.launcher import LauncherFunction, entry_points_of


def has_workspace(kernel: func.FuncOp) -> bool:
    """Whether each caller that reaches the kernel provides a workspace already."""
    launchers = [cast(func.FuncOp, each.parent_op()) for each in _launches_of(kernel)]
    has_temporaries = (LauncherFunction(each).temporaries for each in launchers)
    return bool(launchers) and not _is_entry_point(kernel) and all(has_temporaries)


def add_temporary(kernel: func.FuncOp, name: str, dtype: DataType) -> BlockArgument:
    """Moves the kernel's ops to a new kernel with one more argument, and returns that.

    The sizes of `dtype` are numbers, or names of the kernel's run-time sizes. If a user could run
    the kernel, a launcher takes its name. The kernel may have no prepared argument, since those
    refer to others by position.
    """
    old, launches = KernelFunction(kernel), _launches_of(kernel)
    parameters = [Parameter.of(each) for each in kernel.args]
    passed = [each for each in parameters if not each.is_supplied]
    own_name, functions = old.name, list[Operation]()
    if _is_entry_point(kernel):
        own_name = _unused_name(kernel, f"{old.name}_kernel")
        functions.append(launcher := _function(kernel, old.name, {LAUNCHER: UnitAttr()}))
        launches.append(_launch_with_own_arguments(launcher, old, passed))

    new = _function(kernel, own_name, kernel.attributes)
    new.sym_visibility = StringAttr("private")
    values = {each.value: _copy_argument(new, each) for each in passed}
    temporary = declare(new, name, dtype)
    values |= {each.value: _copy_argument(new, each) for each in parameters if each.is_supplied}
    for launch in launches:
        sizes = dict(zip(old.dynamic_sizes, launch.sizes, strict=True))
        dynamic = [sizes[each] for each in dtype.shape or () if isinstance(each, str)]
        allocation = memref.AllocOp(dynamic, [], temporary.type)
        allocation.memref.name_hint = name
        longer = LaunchOp(own_name, [*launch.arguments, allocation.memref], launch.sizes)
        allocation.location = longer.location = launch.location
        Rewriter.replace_op(launch, [allocation, longer])
    for argument, value in values.items():
        argument.replace_all_uses_with(value)
    Rewriter.erase_op(cast(Operation, new.body.block.last_op))
    Rewriter.inline_block(kernel.body.block, InsertPoint.at_end(new.body.block))
    Rewriter.replace_op(kernel, [*functions, new])
    return temporary


def _module_of(kernel: func.FuncOp) -> ModuleOp:
    return cast(ModuleOp, kernel.parent_op())


def _launches_of(kernel: func.FuncOp) -> list[LaunchOp]:
    launchers = (each for each in _module_of(kernel).ops if LAUNCHER in each.attributes)
    launches = (op for each in launchers for op in each.walk() if isinstance(op, LaunchOp))
    return [op for op in launches if op.callee.root_reference == kernel.sym_name]


def _is_entry_point(kernel: func.FuncOp) -> bool:
    return any(each.function is kernel for each in entry_points_of(_module_of(kernel)))


def _unused_name(kernel: func.FuncOp, stem: str) -> str:
    names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
    return next(each for each in names if SymbolTable.lookup_symbol(kernel, each) is None)


def _function(model: func.FuncOp, name: str, attributes: Mapping[str, Attribute]) -> func.FuncOp:
    """A function that only returns, at the location of `model`."""
    function = func.FuncOp(name, ((), ()))
    function.attributes = dict(attributes)
    function.body.block.add_op(end := func.ReturnOp())
    function.location = end.location = model.location
    return function


def _copy_argument(kernel: func.FuncOp, parameter: Parameter) -> SSAValue:
    """A launch passes a result like any other array. Each run-time size gets its name in full."""
    attributes = {key: e for key, e in attributes_of(parameter.value).items() if key != RESULT}
    if names := [StringAttr(each) for each in parameter.shape if isinstance(each, str)]:
        attributes[DIMS] = ArrayAttr(names)
    return add_argument(kernel, parameter.value.name_hint, parameter.value.type, attributes)


def _launch_with_own_arguments(
    launcher: func.FuncOp, kernel: KernelFunction, passed: Sequence[Parameter]
) -> LaunchOp:
    """Gives an empty launcher the kernel's arguments and results, and has it pass them on."""
    values = [
        add_argument(launcher, each.value.name_hint, each.value.type, attributes_of(each.value))
        for each in passed
    ]
    axes: dict[int | str, tuple[SSAValue, int]] = {}
    for value, parameter in zip(values, passed, strict=True):
        for axis, size in enumerate(parameter.shape):
            axes.setdefault(size, (value, axis))
    with tracing(launcher, kernel.soc) as trace:
        sizes = [value_of(dimension(*axes[each])) for each in kernel.dynamic_sizes]
        return trace.append(LaunchOp(kernel.name, values, sizes))
