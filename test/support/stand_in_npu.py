"""Stands in for torch_npu. Importing it gives the process a device type "npu", for good.

As there, an operator only joins a queue on the host, which reading `npu_stream` empties. A launch
runs at once, so it overtakes what is still queued, and then reads memory that holds 0x7f. Kernels
run from their emitted source, on the model.
"""

import ctypes
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import torch
from torch.utils import backend_registration
from torch.utils._pytree import tree_map_only

from xdsl_ascend.dialect.diagnostics import Report, collecting
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.interpreter.host.entry import Data, Entry

aten = torch.ops.aten
LAUNCH_FAILED = 507015


class Stream:
    def __init__(self, handle):
        self.handle = handle

    @property
    def npu_stream(self):
        npu.empty_queue()
        return self.handle


class Npu(backend_registration._DummyBackendModule):
    """`torch.npu`, and a record of what was asked of it."""

    def __init__(self):
        self.index, self.queue, self.allocations = 0, [], []
        self.streams = [Stream(0x1234_0000_0000 + each) for each in range(2)]
        self.launches, self.uploads, self.waits = [], 0, 0
        self.fails = self.is_capturing = False

    def empty_queue(self):
        while self.queue:
            self.queue.pop(0)()

    def synchronize(self):
        self.waits += 1
        self.empty_queue()

    def is_current_stream_capturing(self):
        return self.is_capturing

    def current_stream(self):
        return self.streams[self.index]

    @contextmanager
    def device(self, device):
        before, self.index = self.index, device.index
        try:
            yield
        finally:
            self.index = before

    def allocate(self, size, strides, dtype, device):
        host = torch.empty_strided(size, strides, dtype=dtype)
        memory = torch.empty(0, dtype=torch.uint8).set_(host.untyped_storage()).fill_(0x7F)
        self.allocations.append(memory)
        return NpuTensor(
            host, torch.device("npu", self.index if device.index is None else device.index)
        )


class NpuTensor(torch.Tensor):
    """Its memory is that of the CPU tensor `host`."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    storage_format = 2

    def __new__(cls, host, device):
        layout = {"strides": host.stride(), "storage_offset": host.storage_offset()}
        self = cls._make_wrapper_subclass(
            cls, host.shape, dtype=host.dtype, device=device, **layout
        )
        self.host = host
        return self

    def __repr__(self):
        return f"NpuTensor({tuple(self.shape)}, {self.dtype})"

    def data_ptr(self):
        return self.host.data_ptr()

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if op.namespace != "aten":
            # PyTorch turned this method off for the call, but the operator's own body needs it.
            with torch.overrides.enable_reentrant_dispatch():
                backend = torch.DispatchKeySet(torch.DispatchKey.PrivateUse1)
                return op.redispatch(backend, *args, **kwargs)
        found = []
        hosts = tree_map_only(cls, lambda each: found.append(each.device) or each.host, args)
        device = kwargs.pop("device", None) or found[0]

        def run():
            return op(*hosts, **kwargs)

        if op.is_view or op is aten._unsafe_view.default:
            return tree_map_only(torch.Tensor, lambda each: cls(each, device), run())
        if device.type == "cpu" or (op is aten.copy_.default and args[0].is_cpu):
            npu.synchronize()
            return run()
        if op is aten.copy_.default and args[1].is_cpu:
            npu.uploads += 1
            npu.synchronize()
            run()
            return args[0]
        if op._schema.is_mutable:
            npu.queue.append(run)
            return args[0]
        early = run()  # Only its layout counts.
        result = npu.allocate(early.shape, early.stride(), early.dtype, device)
        npu.queue.append(lambda: result.host.copy_(run()))
        return result


def _empty_strided(size, strides, *, dtype=None, device=None, **_):
    return npu.allocate(size, strides, dtype, device)


def _empty(size, **options):
    return _empty_strided(size, torch.empty(size, device="meta").stride(), **options)


def _memory(address, others):
    """The bytes from an address to the end of its allocation, or to the next array in that."""
    for each in npu.allocations:
        if 0 <= (start := address - each.data_ptr()) < len(each):
            ends = (other - each.data_ptr() for other in others if other > address)
            return each.numpy()[start : min(ends, default=None)]
    assert address == 0, f"{address:#x} is not in device memory"
    return np.empty(0, np.uint8)


@ctypes.CFUNCTYPE(
    ctypes.c_int,
    ctypes.c_char_p,
    ctypes.c_char_p,
    ctypes.c_int,
    ctypes.c_void_p,
    ctypes.POINTER(ctypes.c_void_p),
    ctypes.POINTER(ctypes.c_size_t),
)
def _launch(source, name, blocks, stream, places, sizes):
    def bind(parameters, _):
        raw = [ctypes.string_at(places[at], sizes[at]) for at in range(len(parameters))]
        pairs = zip(parameters, raw, strict=True)
        pointers = {
            at: int.from_bytes(e, "little") for at, (p, e) in enumerate(pairs) if p.is_pointer
        }
        npu.launches[-1].pointers = [*pointers.values()]
        return [
            Data(
                _memory(pointers[at], pointers.values())
                if at in pointers
                else np.frombuffer(each, np.uint8).copy()
            )
            for at, each in enumerate(raw)
        ]

    npu.launches.append(SimpleNamespace(stream=stream, device=npu.index, overtook=len(npu.queue)))
    if npu.fails:
        return LAUNCH_FAILED
    with TemporaryDirectory() as folder, collecting(Report()) as report:
        (path := Path(folder, "kernel.asc")).write_bytes(source)
        # A relative name gives the same text for each launch, and so one build.
        with chdir(folder):
            status = run_program(Path(path.name), report, entry=Entry(name.decode(), blocks, bind))
    print(report, end="")
    return LAUNCH_FAILED if status or report.failed else 0


class _Library(ctypes.CDLL):
    """Connects each library of the stand-in compiler to this device as it is loaded."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        if hasattr(self, "stand_in_launch"):
            address = ctypes.cast(_launch, ctypes.c_void_p).value
            ctypes.c_void_p.in_dll(self, "stand_in_launch").value = address


npu = Npu()
backend_registration._setup_privateuseone_for_python_backend("npu", npu)
_factories = torch.library.Library("aten", "IMPL")
_factories.impl("empty.memory_format", _empty, "PrivateUse1")
_factories.impl("empty_strided", _empty_strided, "PrivateUse1")
sys.modules["torch_npu"] = SimpleNamespace(get_npu_format=lambda tensor: tensor.storage_format)
ctypes.CDLL = _Library
