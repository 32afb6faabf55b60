"""The list of diagnostics is generated without the extras, and must not depend on them."""

import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_extras_add_no_diagnostic_to_the_list():
    text_of = runpy.run_path(str(DOCS / "generate.py"))["text_of"]
    assert text_of("diagnostics.md") == (DOCS / "diagnostics.md").read_text(encoding="utf-8")
