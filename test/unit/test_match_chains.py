"""Each random epilogue is refused, or its kernel keeps the promise of the `scales` policy."""

import re
from collections import Counter

import numpy as np
import pytest
from linalg_chains import DTYPES, chain_data, chain_ir, evaluate, random_chain

import xdsl_ascend as xa

REFUSALS = {"no-epilogue", "inexact-scale", "illegal-scale"}
CHAINS = 70


def steps_apart(got, expected):
    if np.issubdtype(got.dtype, np.integer):
        return np.abs(got.astype(np.int64) - expected.view(got.dtype))
    bits = f"int{got.dtype.itemsize * 8}"

    def rank(values):
        return np.abs(values).view(bits).astype(np.int64) * np.where(values < 0, -1, 1)

    return np.abs(rank(got) - rank(expected.astype(got.dtype)))


def outcome(rng, policy):
    operands, chain = random_chain(rng)
    text, (a, b, named) = chain_ir(operands, chain), chain_data(rng, operands)
    try:
        kernel = xa.compile(text, scales=policy)
        got = kernel(a, b, *named.values())
    except xa.CompileError as error:
        kinds = {e.problem.kind.name for e in error.report.diagnostics if e.severity == "error"}
        assert kinds <= REFUSALS, f"{error}\n{text}"
        return "refused"
    exact = ("keeps-nan", "narrowed-range")  # Neither allows a number to move.
    remarks = [e for e in kernel.report.diagnostics if e.problem.kind.name not in exact]
    lines = [
        text.splitlines()[e.location.line - 1] for e in remarks if "precise" in e.problem.kind.name
    ]
    skipped = {int(found[1]) - 1 for line in lines if (found := re.match(r"\s*%v(\d+) =", line))}
    expected = evaluate(chain, a, b, named, skipped)
    if operands == "i8" and got.dtype == DTYPES["f16"]:
        expected = np.clip(expected, -65504, 65504)
    allowed = 1 if remarks else 0
    if remarks and policy == "truncate" and not np.issubdtype(got.dtype, np.integer):
        allowed = 2**14 + 2 if got.dtype == np.float32 else 2
    assert not (remarks and policy == "exact"), text
    assert steps_apart(got, expected).max() <= allowed, f"{kernel.report}\n{text}"
    return "near" if remarks else "same"


@pytest.mark.parametrize("policy", ["nearest", "truncate", "exact"])
def test_chain_is_refused_or_keeps_the_promise(policy):
    rng = np.random.default_rng(list(policy.encode()))
    counts = Counter(outcome(rng, policy) for _ in range(CHAINS))
    assert counts["refused"] >= 20 and counts["same"] >= 5, counts
    assert counts["near"] >= (0 if policy == "exact" else 12), counts
