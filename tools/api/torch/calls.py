"""A call of a kernel that has tensors among its arguments."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch

from ....dialect.interface import Origin
from ....dialect.kernel import EntryPoint
from ..binding import own_parameters
from .tensors import PACKED_FP4, check_tensor, fp4_codes, store_fp4_codes, tensor_of

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray


def run_on_model(
    function: EntryPoint, arguments: Sequence[object], run: "Callable[..., list[NDArray[Any]]]"
) -> list[torch.Tensor]:
    """`run` takes arrays and CPU tensors with an entry for each element, and gives the results."""
    given = list(arguments)
    written: list[tuple[torch.Tensor, torch.Tensor]] = []
    for parameter, tensor in zip(own_parameters(function, arguments), arguments, strict=True):
        if parameter.pointer and isinstance(tensor, torch.Tensor):
            check_tensor(tensor, parameter)
            unpacked = fp4_codes(tensor) if tensor.dtype is PACKED_FP4 else tensor
            given[parameter.position] = unpacked
            written += [(tensor, unpacked)] * parameter.is_written
    arrays = run(*given)
    for tensor, unpacked in written:
        if unpacked is not tensor:
            store_fp4_codes(tensor, unpacked)
        torch.autograd.graph.increment_version(tensor)
    return [*map(tensor_of, arrays, function.parameters_from(Origin.RESULT))]
