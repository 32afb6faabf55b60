"""IR that release 0.1.0 printed, at both levels and in both forms, with its results then."""

import json
from pathlib import Path

import pytest
from stored_ir import digest

import xdsl_ascend as xa

FOLDER = Path(__file__).with_name("format_1")
RESULTS = json.loads((FOLDER / "results.json").read_text())


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.mlir")), ids=lambda path: path.stem)
def test_it_opens_and_gives_the_same_results(path):
    assert digest(xa.compile(path)) == RESULTS[path.name.partition(".")[0]]
