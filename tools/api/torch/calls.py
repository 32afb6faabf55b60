"""A call of a kernel on tensors. Their device decides between the model and the NPU."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from ....dialect.interface import Origin
from ....dialect.kernel import EntryPoint, Parameter
from ..arrays import bad_argument
from ..binding import own_parameters
from .tensors import check_overlaps, check_tensor, store_codes, tensor_of, unpacked

OnModel = Callable[[Sequence[object]], list[NDArray[Any]]]
OnNpu = Callable[[Sequence[object], torch.device], list[torch.Tensor]]


def call_on_tensors(
    function: EntryPoint, arguments: Sequence[object], on_model: OnModel, on_npu: OnNpu
) -> list[torch.Tensor]:
    """Checks the tensors among the arguments, runs the kernel, and gives its results."""
    pairs = zip(own_parameters(function, arguments), arguments, strict=True)
    tensors = [(parameter, each) for parameter, each in pairs if isinstance(each, torch.Tensor)]
    for parameter, tensor in tensors:
        if tensor.device.type not in ("cpu", "npu"):
            message = f"is on the device {tensor.device}, where the kernel cannot run"
            raise bad_argument(parameter, message, "give a CPU or an NPU tensor")
        if parameter.pointer:
            check_tensor(tensor, parameter)
    check_overlaps(tensors)
    device = device_of([each for _, each in tensors])
    if device.type == "npu":
        results = on_npu(arguments, device)
    else:
        results = _run_on_model(function, arguments, tensors, on_model)
    # Autograd must notice if a tensor that it saved has changed.
    torch.autograd.graph.increment_version(
        [tensor for each, tensor in tensors if each.is_written and not tensor.is_inference()]
    )
    return results


def device_of(tensors: Sequence[torch.Tensor]) -> torch.device:
    """The device of a call. Scalars and the factors of scales may stay on the CPU beside it."""
    return next((each.device for each in tensors if not each.is_cpu), torch.device("cpu"))


def _run_on_model(
    function: EntryPoint,
    arguments: Sequence[object],
    tensors: Sequence[tuple[Parameter, torch.Tensor]],
    run: OnModel,
) -> list[torch.Tensor]:
    entries = {parameter.position: unpacked(tensor) for parameter, tensor in tensors}
    arrays = run([entries.get(at, each) for at, each in enumerate(arguments)])
    for parameter, tensor in tensors:
        if parameter.is_written and entries[parameter.position] is not tensor:
            store_codes(tensor, entries[parameter.position])
    results = function.parameters_from(Origin.RESULT)
    return [tensor_of(array, each.element) for array, each in zip(arrays, results, strict=True)]
