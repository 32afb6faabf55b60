"""The static checks against the machine, on sound kernels with one thing changed."""

import pytest
from mutants import judge

SEEDS = 60


@pytest.mark.parametrize("share", range(3))
def test_static_checks_catch_what_the_machine_does_and_no_more(share):
    outcomes = {seed: judge(seed) for seed in range(share * SEEDS, (share + 1) * SEEDS)}
    for seed, outcome in outcomes.items():
        assert not outcome.is_missed, f"seed {seed}\n{outcome.reports}"
        assert not outcome.is_false_alarm, f"seed {seed}\n{outcome.reports}"
    verdicts = [each.static for each in outcomes.values() if each.machine == "fault"]
    assert len(verdicts) > SEEDS / 2
    assert verdicts.count("error") >= 0.95 * len(verdicts)
