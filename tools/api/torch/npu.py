"""Launches a kernel on NPU tensors, through ctypes and on torch_npu's current stream."""

import ctypes
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import torch
from xdsl.dialects.builtin import ModuleOp

from ....codegen.initialisation import initialisation_advice
from ....codegen.launcher import launchers_of
from ....dialect.diagnostics import CompileError, refuse
from ....dialect.interface import Origin
from ....dialect.kernel import EntryPoint, Parameter
from ....dialect.launch_plan import Stop, plan_launches
from ....dialect.ops import location_of
from ....interpreter.numerics import code_dtype, dtype_of
from ..arrays import match_shape, to_bytes
from ..binding import checked_array, checked_scalar
from ..preparation import Value
from .build import shared_library
from .faults import NPU_BUILD, NPU_LAUNCH
from .staging import checked_on, staged, write_back
from .supplied import SuppliedValues
from .tensors import array_shape, bits_of, empty_tensor


class NpuKernel:
    """An entry point's C launcher, and the values that it has on each device."""

    def __init__(self, module: ModuleOp, function: EntryPoint, source: str) -> None:
        self._function, self._source = function, source
        self._launcher = next(e for e in launchers_of(module) if e.function.name == function.name)
        self._location = location_of(function.function)
        self._needs_zeros = bool(initialisation_advice(self._launcher))
        self._supplied: dict[torch.device, SuppliedValues] = {}

    def __call__(self, arguments: Sequence[object], device: torch.device) -> list[torch.Tensor]:
        function, npu = self._function, cast(Any, torch).npu
        sizes: dict[str, int] = {}
        tensors: dict[int, torch.Tensor] = {}
        on_host: dict[int, Value] = {}
        for parameter, each in zip(function.parameters_from(Origin.OWN), arguments, strict=True):
            if parameter.pointer and parameter.is_on_device:
                tensors[parameter.position] = tensor = checked_on(device, each, parameter)
                match_shape(parameter, array_shape(tensor), sizes)
            if parameter.is_factor or not parameter.pointer:
                on_host[parameter.position] = _host_value(each, parameter, sizes)
        with npu.device(device):
            supplied = self._supplied_on(device, npu).given(
                {at: each for at, each in on_host.items() if function.parameters[at].is_factor}
            )
            known = {**on_host, **supplied}
            workspace = self._workspace(device, known, sizes)
            results = function.parameters_from(Origin.RESULT)
            tensors |= {each.position: self._result(each, sizes, device) for each in results}
            memory = {at: staged(each, function.parameters[at]) for at, each in tensors.items()}
            values = {**known, **memory}
            words = [_c_value(values[each.position], each) for each in self._launcher.passed]
            words += (sizes[each] for each in self._launcher.sizes)
            words += () if workspace is None else (workspace.data_ptr(), workspace.numel())
            launch = self._launch
            # torch_npu queues operators on the host, and a direct launch could overtake them.
            # Reading `npu_stream` empties that queue, so no operator may come after it.
            if status := launch(npu.current_stream().npu_stream, *words):
                raise self._refusal(f"{self._launcher.name} returned {status}", known, sizes)
            for at, tensor in tensors.items():
                if function.parameters[at].is_written and memory[at] is not tensor:
                    write_back(tensor, memory[at], function.parameters[at])
        return [tensors[each.position] for each in results]

    def _supplied_on(self, device: torch.device, npu: Any) -> SuppliedValues:
        if device not in self._supplied:
            new = SuppliedValues(self._function, self._launcher.supplied, device, npu)
            self._supplied.setdefault(device, new)  # Another thread may be using its own by now.
        return self._supplied[device]

    def _result(
        self, parameter: Parameter, sizes: Mapping[str, int], device: torch.device
    ) -> torch.Tensor:
        tensor = empty_tensor(parameter.element, parameter.shape_for(sizes), device)
        if self._needs_zeros:  # As on the model, where a result starts as zeros.
            bits_of(tensor).zero_()
        return tensor

    def _workspace(
        self, device: torch.device, known: Mapping[int, object], sizes: Mapping[str, int]
    ) -> torch.Tensor | None:
        if not self._launcher.has_workspace:
            return None
        if (size := self._workspace_size(*(sizes[each] for each in self._launcher.sizes))) < 0:
            raise self._refusal(f"{self._launcher.workspace_size} returned {size}", known, sizes)
        return torch.empty(size, dtype=torch.uint8, device=device)

    def _refusal(
        self, message: str, known: Mapping[int, object], sizes: Mapping[str, int]
    ) -> CompileError:
        """A status does not say which check failed, so the model's checks are run to find it."""
        function = self._function
        try:
            plan_launches(function, [known.get(e.position) for e in function.parameters], sizes)
        except Stop as stop:
            return refuse(location_of(stop.op), stop.problem)
        fix = f"look that aclError up in CANN's log, and check that the part is {function.soc.name}"
        return refuse(self._location, NPU_LAUNCH(message, fix))

    @cached_property
    def _library(self) -> ctypes.CDLL:
        path = shared_library(self._source, self._location)
        try:
            return ctypes.CDLL(str(path))
        except OSError as error:
            fix = "source set_env.sh of CANN, and keep XDG_CACHE_HOME where programs may run"
            raise refuse(self._location, NPU_BUILD(f"cannot load {error}", fix)) from None

    @cached_property
    def _launch(self) -> Any:
        types = (_c_type(each.c_type) for each in self._launcher.parameters)
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, *types)
        return prototype((self._launcher.name, self._library))

    @cached_property
    def _workspace_size(self) -> Any:
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(self._launcher.sizes))
        return prototype((self._launcher.workspace_size, self._library))


def _host_value(argument: object, parameter: Parameter, sizes: dict[str, int]) -> Value:
    """A scalar, or the bytes of a scale's factor. Reading one from the device waits for it."""
    if isinstance(argument, torch.Tensor):
        argument = argument.detach().cpu()
    if not parameter.pointer:
        return checked_scalar(argument, parameter)
    array = checked_array(argument, parameter)
    match_shape(parameter, array.shape, sizes)
    return to_bytes(array, parameter)


def _c_type(name: str) -> Any:
    return (
        ctypes.c_void_p if name.endswith("*") else getattr(ctypes, f"c_{name.removesuffix('_t')}")
    )


def _c_value(value: torch.Tensor | Value, parameter: Parameter) -> object:
    if isinstance(value, torch.Tensor):
        return value.data_ptr()
    if isinstance(value, float) and parameter.element.bits < 32:  # It travels as its bits.
        return (
            np.array(value, dtype_of(parameter.element)).view(code_dtype(parameter.element)).item()
        )
    return value
