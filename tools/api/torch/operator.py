"""`xa.torch_operator`: a kernel as a PyTorch operator, which `torch.compile` can trace."""

import keyword
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from xdsl.dialects.builtin import AnyFloat, i1

from ....dialect.diagnostics import collecting
from ....dialect.interface import Origin
from ....dialect.kernel import EntryPoint, Parameter
from ..kernel import Kernel, returned

if TYPE_CHECKING:
    from torch import Tensor
    from torch._library.custom_ops import CustomOpDef

_IDENTIFIER = "[A-Za-z][A-Za-z0-9_]*"


def torch_operator(kernel: Kernel, name: str) -> "CustomOpDef":
    """Registers a kernel under a name such as "mylib::linear", and returns the operator.

    The operator takes the kernel's arguments, a tensor for each array, and runs as a call of the
    kernel does. It is also `torch.ops.mylib.linear`. It has no gradient.
    """
    if not isinstance(cast(object, kernel), Kernel):
        raise TypeError(f"expected a Kernel from xa.compile or xa.matmul, got {kernel!r}")
    if not re.fullmatch(f"{_IDENTIFIER}::{_IDENTIFIER}", name):
        raise ValueError(f'an operator\'s name has the form "mylib::linear", got {name!r}')
    try:
        import torch
    except ImportError as error:
        message = 'xa.torch_operator needs PyTorch; run pip install ".[torch]" in a clone'
        raise ImportError(message) from error
    function = kernel.function
    own = function.parameters_from(Origin.OWN)
    names = _argument_names(own)
    arguments = ", ".join(f"{_schema_type(e)} {names[e.position]}" for e in own)
    results = ", ".join("Tensor" for _ in function.parameters_from(Origin.RESULT))

    def run(*arguments: object) -> Any:
        return returned(kernel.call_on_tensors(arguments))

    def trace(*arguments: object) -> Any:
        with collecting(kernel.new_report()):
            return returned(_fake_results(function, arguments))

    operator = torch.library.custom_op(
        name,
        run,
        mutates_args=[names[each.position] for each in own if each.is_written],
        schema=f"({arguments}) -> {results if results == 'Tensor' else f'({results})'}",
    )
    cast(Any, operator).register_fake(trace)
    return operator


def _argument_names(own: Sequence[Parameter]) -> list[str]:
    """The parameters' names, or their positions if a schema cannot have all of those."""
    names = [each.name for each in own]
    is_legal = all(
        re.fullmatch(_IDENTIFIER, each) and not keyword.iskeyword(each) and each != "self"
        for each in names
    )
    is_distinct = len({*names}) == len(names)
    return names if is_legal and is_distinct else [f"arg{each.position}" for each in own]


def _schema_type(parameter: Parameter) -> str:
    if parameter.pointer:
        return f"Tensor(a{parameter.position}!)" if parameter.is_written else "Tensor"
    type_ = parameter.value.type
    return "float" if isinstance(type_, AnyFloat) else "bool" if type_ == i1 else "SymInt"


def _fake_results(function: EntryPoint, arguments: Sequence[Any]) -> "list[Tensor]":
    """Results without data. A size may be a symbol, even one whose value depends on data."""
    import torch
    from torch.fx.experimental.symbolic_shapes import expect_true

    from ..arrays import wrong_shape
    from .calls import device_of
    from .tensors import array_shape, check_tensor, empty_tensor

    sizes: dict[str, int] = {}
    arrays = [each for each in function.parameters_from(Origin.OWN) if each.pointer]
    for parameter in arrays:
        check_tensor(tensor := arguments[parameter.position], parameter)
        shape, found = array_shape(tensor), dict(sizes)
        fits = len(shape) == len(parameter.shape) and all(
            expect_true(size == (found.setdefault(want, size) if isinstance(want, str) else want))
            for want, size in zip(parameter.shape, shape, strict=True)
        )
        if not fits:
            raise wrong_shape(parameter, shape, sizes)
        sizes = found
    device = device_of([each for each in arguments if isinstance(each, torch.Tensor)])
    results = function.parameters_from(Origin.RESULT)
    return [empty_tensor(each.element, each.shape_for(sizes), device) for each in results]
