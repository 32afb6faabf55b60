import re
import runpy

import pytest
from manual import DOCS, PAGES, WITH_EXTRAS, blocks_of, name_of, run_snippets

from xdsl_ascend.dialect import Ascend
from xdsl_ascend.dialect.ops import OPS, QUERIES
from xdsl_ascend.passes import PASSES

GENERATOR = runpy.run_path(str(DOCS / "generate.py"))


@pytest.mark.parametrize("page", GENERATOR["PAGES"])
def test_generated_page_is_current(page):
    written = (DOCS / page).read_text(encoding="utf-8")
    assert written == GENERATOR["text_of"](page), "run: python docs/generate.py"


def test_op_reference_describes_every_op():
    page = " ".join((DOCS / "ops.md").read_text(encoding="utf-8").split())
    for op in Ascend.operations:
        assert f"`{op.name.removeprefix('ascend.')}`" in page
    for op in (*OPS.values(), *QUERIES):
        assert " ".join(op.__doc__.split()) in page, op.name


def test_every_pass_is_described():
    page = (DOCS / "passes.md").read_text(encoding="utf-8")
    assert [name for name in PASSES if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize(
    "page", [each for each in PAGES if blocks_of(each) and each not in WITH_EXTRAS], ids=name_of
)
def test_commands_and_snippets_work(page, tmp_path):
    run_snippets(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", e).lower().replace(" ", "-") for e in headings]
