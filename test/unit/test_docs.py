import runpy
from pathlib import Path

import pytest

from xdsl_ascend.dialect.ops import OPS, QUERIES

DOCS = Path(__file__).parents[2] / "docs"
GENERATOR = runpy.run_path(str(DOCS / "generate.py"))


@pytest.mark.parametrize("page", GENERATOR["PAGES"])
def test_generated_page_is_current(page):
    written = (DOCS / page).read_text(encoding="utf-8")
    assert written == GENERATOR["text_of"](page), "run: python docs/generate.py"


def test_op_reference_describes_every_op():
    page = " ".join((DOCS / "ops.md").read_text(encoding="utf-8").split())
    for op in (*OPS.values(), *QUERIES):
        assert f"`{op.name.removeprefix('ascend.')}`" in page
        assert " ".join(op.__doc__.split()) in page, op.name
