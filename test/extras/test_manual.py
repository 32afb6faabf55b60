"""The pages of the manual that need an extra, and those that must not depend on one."""

import runpy

import pytest
from manual import DOCS, WITH_EXTRAS, name_of, run_snippets


@pytest.mark.parametrize("page", WITH_EXTRAS, ids=name_of)
def test_commands_and_snippets_work(page, tmp_path):
    run_snippets(page, tmp_path)


def test_the_extras_add_no_diagnostic_to_the_list():
    text_of = runpy.run_path(str(DOCS / "generate.py"))["text_of"]
    assert text_of("diagnostics.md") == (DOCS / "diagnostics.md").read_text(encoding="utf-8")
