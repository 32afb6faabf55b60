"""Runs a few calls on the machine, over memories full of noise, and shows every byte."""

import numpy as np

from xdsl_ascend.dialect.diagnostics import Location, Report
from xdsl_ascend.dialect.target.hardware import MIXED_KERNEL, CoreKind, Pipe, Space
from xdsl_ascend.dialect.target.instructions.control import Init, SetCtrl
from xdsl_ascend.dialect.target.instructions.sync import SyncPipe
from xdsl_ascend.interpreter.machine import Machine, global_array, on_chip_array

_HERE = Location("bench")
_GM_BYTES = 1 << 16
_rng = np.random.default_rng(0)
_NOISE = {
    space: _rng.integers(0, 256, _GM_BYTES if space is Space.GM else space.capacity, np.uint8)
    for space in Space
}


class Bench:
    """A memory goes by its space, and the UB of vector core 1 by `(Space.UB, 1)`.

    `before` may be changed until `run`. `expected` starts as a copy of it, for `move` to change.
    """

    def __init__(self):
        self.before = {space: noise.copy() for space, noise in _NOISE.items()}
        self.before[Space.UB, 1] = self.before[Space.UB][::-1].copy()

    def put(self, space, array, at=0):
        data = np.frombuffer(array.tobytes(), np.uint8)
        self.before[space][at : at + data.size] = data

    def run(self, *calls, vector_core=None, keep_inf_nan=True, diagnostics=()):
        """A call's pointers are at 0, unless it comes as `(call, address, ...)`."""
        report, gm = Report(), self.before[Space.GM].copy()
        arrays = {space: on_chip_array("", space, 0, space.capacity, _HERE) for space in Space}
        arrays[Space.GM] = global_array("gm", gm, _HERE, written=True)
        runner = (CoreKind.AIC, 0) if vector_core is None else (CoreKind.AIV, vector_core)
        for core in Machine(report).launch(MIXED_KERNEL, 1, _HERE):
            if (core.kind, core.sub_block) != runner:
                continue
            memories = {
                key: core.chip.memory(*(key if isinstance(key, tuple) else (key, 0)))
                for key in self.before
                if key is not Space.GM
            }
            for key, memory in memories.items():
                memory.data[:], memory.stale[:] = self.before[key], 0
            ctrl = core.ctrl
            mode = SetCtrl(config=ctrl & ~(1 << 48) | keep_inf_nan << 48)
            for each in (Init(), mode, *calls, SetCtrl(config=ctrl)):
                call, *offsets = each if isinstance(each, tuple) else (each, 0, 0, 0)
                spaces = [getattr(call, operand.name).space for operand in call.pointers]
                addresses = tuple(zip(map(arrays.get, spaces), offsets, strict=False))
                core.issue(call, addresses, _HERE)
                core.issue(SyncPipe(on=Pipe.ALL), (), _HERE)
        assert [each.problem.kind.name for each in report.diagnostics] == [*diagnostics], report
        self.after = {key: memory.data for key, memory in memories.items()} | {Space.GM: gm}
        self.undefined = {key: memory.stale != 0 for key, memory in memories.items()}
        self.expected = {key: data.copy() for key, data in self.before.items()}
        self._expected_undefined = {key: np.zeros_like(v) for key, v in self.undefined.items()}
        return self

    def move(self, dst, at, src, start, size):
        self.write(dst, at, self.before[src][start : start + size].tobytes())

    def write(self, dst, at, data):
        self.expected[dst][at : at + len(data)] = np.frombuffer(data, np.uint8)

    def spoil(self, dst, start, end):
        self._expected_undefined[dst][start:end] = True

    def check(self):
        """Every byte of every memory is as expected, and only spoiled ones are undefined."""
        for key, expected in self.expected.items():
            differs = self.after[key] != expected
            if key is not Space.GM:
                spoiled = self._expected_undefined[key]
                differs = differs & ~spoiled | (self.undefined[key] != spoiled)
            assert not differs.any(), f"{key} differs at {np.flatnonzero(differs)[:16]}"
