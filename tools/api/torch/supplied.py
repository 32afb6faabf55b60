"""A kernel's constants and prepared scales in device memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ....dialect.interface import Origin
from ....dialect.kernel import EntryPoint, Parameter
from ....dialect.target.elements import Element
from ..preparation import Value, supplied_value
from .tensors import tensor_of

MOST_PREPARED = 1024
"""How many sets of factors a kernel remembers on a device, such as one for each layer."""

Supplied = dict[int, torch.Tensor | int | float]
"""Values by the position of their parameter."""


class SuppliedValues:
    """Uploads the constants once, and the prepared scales once for each value of their factors."""

    def __init__(
        self, function: EntryPoint, parameters: Sequence[Parameter], device: torch.device, npu: Any
    ) -> None:
        self._function, self._parameters = function, parameters
        self._device, self._npu = device, npu
        self._constants = self._uploaded(Origin.CONSTANT, {})
        self._prepared: dict[tuple[bytes, ...], Supplied] = {}
        self._captured: list[Supplied] = []
        """Those whose addresses are frozen in a captured graph, and so can never be freed."""

    def given(self, factors: Mapping[int, Value]) -> Supplied:
        # The key is the contents: a tensor can change without a new version, as through `.data`.
        key = tuple(np.asarray(each).tobytes() for each in factors.values())
        if (prepared := self._prepared.get(key)) is None:
            if len(self._prepared) >= MOST_PREPARED:
                self._npu.synchronize()  # Kernels on other streams may still read them.
                self._prepared.clear()
            prepared = self._prepared[key] = self._uploaded(Origin.PREPARED, factors)
        if prepared and self._npu.is_current_stream_capturing():
            self._captured.append(prepared)
        return self._constants | prepared

    def _uploaded(self, origin: Origin, factors: Mapping[int, Value]) -> Supplied:
        uploaded: Supplied = {}
        for each in (each for each in self._parameters if each.origin is origin):
            value = supplied_value(self._function, each, factors.__getitem__)
            if isinstance(value, np.ndarray):
                value = tensor_of(value, Element.UINT8).to(self._device)
            uploaded[each.position] = value
        return uploaded
