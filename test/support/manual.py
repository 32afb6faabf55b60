"""Runs the commands and the snippets of the manual."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    DOCS.parent / "README.md",
    *sorted(DOCS.glob("*.md")),
    *DOCS.parent.glob("examples/*/*.md"),
]
WITH_EXTRAS = [DOCS / name for name in ("onnx.md", "torch.md", "torch-operators.md")]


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


def run_snippets(page, tmp_path):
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
