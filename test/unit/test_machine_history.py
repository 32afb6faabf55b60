"""What the machine remembers of earlier calls, and what it may forget."""

import numpy as np
import pytest

from xdsl_ascend.dialect.diagnostics import Location, Report
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import VECTOR_KERNEL, Pipe, Space
from xdsl_ascend.dialect.target.instructions.control import Init
from xdsl_ascend.dialect.target.instructions.sync import SyncPipe
from xdsl_ascend.dialect.target.instructions.ub_copies import CopyGm2ub, CopyUb2gm
from xdsl_ascend.dialect.target.operands import Pointer
from xdsl_ascend.interpreter.machine import Machine, global_array, on_chip_array
from xdsl_ascend.interpreter.machine import core as core_module

HERE = Location("test")
IN_GM, IN_UB = Pointer(Space.GM, Element.VOID), Pointer(Space.UB, Element.VOID)
LOAD = CopyGm2ub(dst=IN_UB, src=IN_GM, burst_len=32)
STORE = CopyUb2gm(dst=IN_GM, src=IN_UB, burst_len=32)
UB = on_chip_array("ub", Space.UB, 0, 32, HERE), 0


def issue(core, call, *addresses, line=1):
    core.issue(call, addresses, Location("test", line))
    core.issue(SyncPipe(on=Pipe.ALL), (), HERE)


def test_ended_blocks_are_forgotten_but_for_one_access_from_each_line():
    report, blocks = Report(), 200
    gm = global_array("gm", np.zeros(32, np.uint8), HERE, written=True)
    for core in Machine(report).launch(VECTOR_KERNEL, blocks, HERE):
        issue(core, Init())
        issue(core, LOAD, UB, (gm, 0), line=2 if core.block == 77 else 1)
        assert len(gm.memory.region(0, 32, (), writes=False).reads) <= 3
        if core.block == blocks - 1:
            issue(core, STORE, (gm, 0), UB, line=3)
    problems = [each.problem for each in report.diagnostics]
    assert {(each.kind.name, each.notes[0].location.line) for each in problems} == {
        ("race", 1),
        ("race", 2),
    }


@pytest.mark.parametrize("passes", [1, 3])
def test_transfers_that_are_not_kept_still_run_and_are_checked(monkeypatch, passes):
    monkeypatch.setattr(core_module, "_FIRST_TRANSFERS", 2)
    monkeypatch.setattr(core_module, "_CACHE_ENTRIES", 30)
    report, given = Report(), np.random.default_rng(0).integers(0, 256, 640, np.uint8)
    source = global_array("source", given, HERE, written=True)
    target = global_array("target", copied := np.zeros_like(given), HERE, written=True)
    for core in Machine(report).launch(VECTOR_KERNEL, 1, HERE):
        issue(core, Init())
        for at in [*range(0, 640, 32)] * passes:
            issue(core, LOAD, UB, (source, at))
            issue(core, STORE, (target, at), UB)
        core.issue(LOAD, (UB, (source, 608)), HERE)
        core.issue(STORE, ((target, 608), UB), HERE)
    assert (copied == given).all()
    assert [each.problem.kind.name for each in report.diagnostics] == ["race"]
