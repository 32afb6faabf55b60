import os
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from xdsl_ascend.dialect import Ascend
from xdsl_ascend.dialect.ops import OPS, QUERIES
from xdsl_ascend.passes import PASSES

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    DOCS.parent / "README.md",
    *sorted(DOCS.glob("*.md")),
    *DOCS.parent.glob("examples/*/*.md"),
]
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


def blocks_of(page):
    found = re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```$", page.read_text(encoding="utf-8"))
    return [(language, textwrap.dedent(text)) for language, text in found]


def run(command, folder):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "text": True}
    done = subprocess.run(
        command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )
    return done.returncode, done.stdout


def name_of(page):
    return str(page.relative_to(DOCS.parent))


@pytest.mark.parametrize("page", [each for each in PAGES if blocks_of(each)], ids=name_of)
def test_commands_and_snippets_work(page, tmp_path):
    """A console block shows real output, cut short by `...`. An sh block may need other tools."""
    shutil.copytree(DOCS.parent / "examples", tmp_path / "examples")
    blocks = blocks_of(page)
    if script := "".join(text for language, text in blocks if language == "python"):
        (tmp_path / "snippets.py").write_text(script, encoding="utf-8")
        status, output = run("python snippets.py", tmp_path)
        assert status == 0, output
    for language, text in blocks:
        steps = []
        if language == "console":
            steps = [
                each.split("\n") for each in re.split(r"(?m)^\$ ", text.replace("\\\n", ""))[1:]
            ]
        elif language == "sh":
            steps = [
                [each]
                for each in text.replace("\\\n", "").split("\n")
                if each.startswith("ascend-")
            ]
        elif language == "mlir" and "func.func" in text:
            (tmp_path / "snippet.mlir").write_text(text)
            test = re.search(r"RUN: (.*)", text)
            steps = [[(test[1] if test else "ascend-compile %s").replace("%s", "snippet.mlir")]]
        for command, *shown in steps:
            status, output = run(command, tmp_path)
            assert status == any(": error: " in each for each in shown), output
            for line in shown:
                assert re.search(
                    ".*".join(map(re.escape, map(str.strip, line.split("...")))), output
                ), output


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
