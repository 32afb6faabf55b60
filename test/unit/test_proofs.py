"""Kernels that are too large to enumerate, or depend on inputs. Each says how it has to end."""

import re
from pathlib import Path

import pytest

import xdsl_ascend as xa


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("proofs").iterdir()), ids=lambda e: e.stem
)
def test_verdict(path):
    expected = re.match(r"// ([\w-]+)", path.read_text())[1]
    try:
        found = {e.problem.kind.name for e in xa.compile(path).report.diagnostics}
        verdicts = found & {"unproved"} or {"proved"}
    except xa.CompileError as error:
        verdicts = {e.problem.kind.name for e in error.report.diagnostics if e.severity == "error"}
    assert verdicts == {expected}
