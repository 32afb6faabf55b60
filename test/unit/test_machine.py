"""The machine's checks, on IR that no static check has seen."""

import machine_kernels as sound
import numpy as np
import pytest
from machine_faults import FAULTS

from xdsl_ascend.dialect.diagnostics import Location, Report
from xdsl_ascend.dialect.target.hardware import MIXED_KERNEL, Pipe
from xdsl_ascend.dialect.target.instructions.sync import SyncNotify, SyncWait
from xdsl_ascend.interpreter.machine import Machine


@pytest.mark.parametrize("name", sound.SOUND)
def test_sound_kernel_is_silent_and_right(name):
    twin = sound.SOUND[name]
    report, (*inputs, out) = sound.run(sound.expand(twin.text))
    assert not report.diagnostics, str(report)
    np.testing.assert_array_equal(out, twin.formula(*inputs))


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_reported_and_nothing_else(name):
    fault = FAULTS[name]
    report, _ = sound.run(fault.text)
    found = {}
    for each in report.diagnostics:
        kind, message, fix, notes, _ = each.problem
        noted_line = next((place.line for place, _ in notes if place), None)
        facts = (text for place, text in notes if place is None)
        found[kind.name, each.location.line, noted_line] = "; ".join([message, *facts, fix])
    expected = {
        (each.kind, fault.line(each.label), each.note and fault.line(each.note)): each.words
        for each in fault.expected
    }
    assert found.keys() == expected.keys(), str(report)
    for key, words in expected.items():
        assert all(phrase in found[key] for phrase in words.split(" ... ")), found[key]


@pytest.mark.parametrize(
    ("name", "count"),
    [("l0_refilled_while_read", 3), ("l1_read_at_another_pitch", 4), ("atomic_left_on", 3)],
)
def test_repeated_fault_is_reported_once_with_a_count(name, count):
    report, _ = sound.run(FAULTS[name].text)
    assert {each.count for each in report.diagnostics} == {count}
    assert str(report).count(f"({count} times)") == len(FAULTS[name].expected)


@pytest.mark.parametrize("name", ["array_sized_without_its_padding", "ragged_sum_never_started"])
def test_call_in_several_pieces_counts_once(name):
    report, _ = sound.run(FAULTS[name].text)
    assert {each.count for each in report.diagnostics} == {1}


@pytest.mark.parametrize(("consumer", "kinds"), [(Pipe.FIX, set()), (Pipe.MTE2, {"pipe-pair"})])
def test_helper_that_serves_a_legal_pair_does_not_hide_an_illegal_one(consumer, kinds):
    report, helper = Report(), Location("helper.h", 1)
    for core in Machine(report).launch(MIXED_KERNEL, 1, Location("kernel.asc")):
        for each in (Pipe.MTE1, consumer):
            for call in (SyncNotify, SyncWait):
                core.issue(call(producer=Pipe.M, consumer=each, id=0), (), helper)
    assert {each.problem.kind.name for each in report.diagnostics} == kinds


@pytest.mark.parametrize(
    "name",
    [
        "l1_refilled_while_read",
        "loop_not_drained",
        "loop_not_primed",
        "notified_twice",
        "nested_lock",
        "array_too_small",
        "misaligned_tile",
        "unit_flag_never_set",
        "block_flag_never_sent",
    ],
)
def test_run_goes_on_after_an_error(name):
    report, (*inputs, out) = sound.run(FAULTS[name].text)
    assert report.failed
    np.testing.assert_array_equal(out, FAULTS[name].twin.formula(*inputs))
