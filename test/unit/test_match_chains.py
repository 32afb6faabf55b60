"""The kernel of each random epilogue keeps the promise of the `scales` policy."""

import re
from collections import Counter

import numpy as np
import pytest
from linalg_chains import DTYPES, chain_data, chain_ir, evaluate, random_chain

import xdsl_ascend as xa
from xdsl_ascend.tools.crosscheck import check, compare
from xdsl_ascend.tools.crosscheck.linalg_reference import linalg_reference

CHAINS = 40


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
        is_negative = policy != "exact" and "but a ReLU follows" in str(error)
        assert is_negative or "f64" in str(error), f"{error}\n{text}"
        return "refused"
    exact = ("keeps-nan", "narrowed-range")  # Neither allows a number to move.
    remarks = [e for e in kernel.report.diagnostics if e.problem.kind.name not in exact]
    lines = [
        text.splitlines()[e.location.line - 1] for e in remarks if "precise" in e.problem.kind.name
    ]
    skipped = {int(found[1]) - 1 for line in lines if (found := re.match(r"\s*%v(\d+) =", line))}
    expected = evaluate(chain, a, b, named, skipped)
    is_split = "ascend.vector" in kernel.ir
    if is_split or policy == "exact":
        assert not kernel.report.diagnostics, text
        last = evaluate(chain[:-1], a, b, named, skipped)
        if chain[-1][0].with_ == "i8" and last.dtype.kind == "f" and last.min() > 127:
            with pytest.raises(xa.CompileError, match="allows anything"):  # It is all poison.
                check(kernel)
            return "undefined"
        assert "agrees with the linalg source" in check(kernel), text
    elif operands == "i8" and got.dtype == DTYPES["f16"]:
        expected = np.clip(expected, -65504, 65504)
    allowed = 1 if remarks else 0
    if remarks and policy == "truncate" and not np.issubdtype(got.dtype, np.integer):
        allowed = 2**14 + 2 if got.dtype == np.float32 else 2
    assert steps_apart(got, expected).max() <= allowed, f"{kernel.report}\n{text}"
    return "split" if is_split else "near" if remarks else "same"


@pytest.mark.parametrize("policy", ["nearest", "truncate", "exact"])
def test_chain_keeps_the_promise(policy, monkeypatch):
    monkeypatch.setattr(compare, "REFERENCES", [linalg_reference])
    rng = np.random.default_rng(list(policy.encode()))
    counts = Counter(outcome(rng, policy) for _ in range(CHAINS))
    assert counts["refused"] <= 4 and counts["split"] >= 10 and counts["same"] >= 2, counts
    assert counts["near"] >= (0 if policy == "exact" else 6), counts
