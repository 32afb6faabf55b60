from collections import Counter

import pytest
from fuzzing import outcome


@pytest.mark.parametrize(
    ("level", "count"), [("instructions", 100), ("tiles", 200), ("linalg", 60), ("python", 20)]
)
def test_a_mutant_compiles_or_gets_a_diagnostic(level, count, tmp_path):
    outcomes = Counter(outcome(level, seed, tmp_path) for seed in range(count))
    # Mutants that all died in the parser would try nothing behind it.
    assert outcomes["compiled"] and len(outcomes) > 2


def test_rewriting_keeps_lines_and_foreign_code(tmp_path):
    assert "rewritten" in {outcome("asc", seed, tmp_path) for seed in range(200)}
