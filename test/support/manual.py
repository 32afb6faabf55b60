"""Runs every code block of a page, in a scratch folder that has `examples/` and `bench/`.

| Block | Test |
|---|---|
| Any, after `<!-- file: NAME -->` | Is saved under that name, for the page's commands to use |
| `python` | All of a page run first, as one script |
| `console` | Each `$` command runs, and must print the lines shown. `...` stands for any text |
| `sh` | Runs as a script, with a stand-in `bisheng`. Installation is left to `.ci/run` |
| `mlir` with a `func.func` | Compiles, or passes its `RUN:` line |
| `text` | Is a diagram or a formula, and no code |
| Any other | Is an excerpt: one output, or one file in the folder, must have all of its lines |
"""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import stand_in_bisheng

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    DOCS.parent / "README.md",
    *sorted(DOCS.glob("*.md")),
    *DOCS.parent.glob("examples/*/*.md"),
]
WITH_EXTRAS = [
    DOCS / f"{name}.md" for name in ("model", "onnx", "torch", "torch-operators", "checkpoints")
]
INSTALLS = re.compile(r"(?m)^(make|git clone|python3 -m venv|\S*pip install) .*$")
_BLOCK = re.compile(r"(?ms)^(?: *<!-- file: (\S+) -->\n+)? *```(\w*)\n(.*?)^ *```$")


class Block(NamedTuple):
    file: str
    language: str
    text: str


def blocks_of(page):
    found = _BLOCK.findall(page.read_text(encoding="utf-8"))
    return [Block(file, language, textwrap.dedent(text)) for file, language, text in found]


def name_of(page):
    return str(page.relative_to(DOCS.parent))


def run(command, folder, tools=(), *, fails=False):
    path = os.pathsep.join([*map(str, tools), os.path.dirname(sys.executable), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "text": True}
    done = subprocess.run(
        ["bash", "-ec", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )
    assert done.returncode == fails, f"{command}\n{done.stdout}"
    return done.stdout


def missing_from(output, shown):
    """The lines that the output lacks, whatever their spacing."""
    output = re.sub(r" +", " ", output)

    def pattern(line):
        return ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))

    return [line for line in shown if not re.search(pattern(line), output)]


def run_console(text, folder):
    for step in re.split(r"(?m)^\$ ", text.replace("\\\n", ""))[1:]:
        command, *shown = step.split("\n")
        output = run(command, folder, fails=any(": error: " in each for each in shown))
        assert not missing_from(output, shown), f"{missing_from(output, shown)} in\n{output}"
        yield output


def run_snippets(page, tmp_path):
    (folder := tmp_path / "page").mkdir()
    for name in ("examples", "bench"):
        shutil.copytree(DOCS.parent / name, folder / name)
    stand_in_bisheng.install(tmp_path)
    blocks, outputs, excerpts = [], [], []
    for block in blocks_of(page):
        if block.file:
            (folder / block.file).write_text(block.text, encoding="utf-8")
        else:
            blocks.append(block)
    if script := "".join(each.text for each in blocks if each.language == "python"):
        (folder / "snippets.py").write_text(script, encoding="utf-8")
        outputs.append(run("python snippets.py", folder))
    for _, language, text in blocks:
        if language == "console":
            outputs += run_console(text, folder)
        elif language == "sh":
            outputs.append(run(INSTALLS.sub("", text), folder, [tmp_path]))
        elif language == "mlir" and "func.func" in text and "..." not in text:
            (folder / "snippet.mlir").write_text(text)
            test = re.search(r"RUN: (.*)", text)
            command = test[1] if test else "ascend-compile %s"
            outputs.append(run(command.replace("%s", "snippet.mlir"), folder))
        elif language not in ("python", "text"):
            excerpts.append(text.splitlines())
    files = (each for each in folder.rglob("*") if each.is_file() and each.name != "snippets.py")
    sources = [*outputs, *(each.read_text(errors="replace") for each in files if _is_short(each))]
    for shown in excerpts:
        missing = min((missing_from(source, shown) for source in sources), key=len)
        assert not missing, f"no output or file has the excerpt; the nearest lacks {missing}"


def _is_short(file):
    return file.stat().st_size < 1 << 18
