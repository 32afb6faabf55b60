"""The static checks against the machine, on sound kernels with one thing changed."""

import machine_kernels
import pytest
from machine_faults import FAULTS
from mutants import judge

import xdsl_ascend as xa

SEEDS = 60


@pytest.mark.parametrize("name", machine_kernels.SOUND)
def test_sound_kernel_gets_no_error_or_warning(name):
    xa.compile(machine_kernels.expand(machine_kernels.SOUND[name].text), werror=True)


# Its fault is in the caller's data.
@pytest.mark.parametrize("name", sorted(FAULTS.keys() - {"sign_bit_in_a_table"}))
def test_fault_of_the_machine_is_found_without_running(name):
    with pytest.raises(xa.CompileError):
        xa.compile(FAULTS[name].text, werror=True)


@pytest.mark.parametrize("share", range(3))
def test_static_checks_catch_what_the_machine_does_and_no_more(share):
    outcomes = {seed: judge(seed) for seed in range(share * SEEDS, (share + 1) * SEEDS)}
    for seed, outcome in outcomes.items():
        assert not outcome.is_missed, f"seed {seed}\n{outcome.reports}"
        assert not outcome.is_false_alarm, f"seed {seed}\n{outcome.reports}"
    verdicts = [each.static for each in outcomes.values() if each.machine == "fault"]
    assert len(verdicts) > SEEDS / 2
    assert verdicts.count("error") >= 0.95 * len(verdicts)
