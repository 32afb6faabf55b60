import ast
import os
import shutil
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

from xdsl_ascend.dialect.definition import Ascend

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "tools": {"codegen", "passes", "interpreter", "dialect"},
    "codegen": {"dialect"},
    "passes": {"interpreter", "dialect"},
    "interpreter": {"dialect"},
    "dialect": set(),
}


def imports_of(path):
    package = ".".join(["xdsl_ascend", *path.relative_to(ROOT).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}" for each in node.names)


def test_imports_only_point_down():
    for layer, below in MAY_IMPORT.items():
        ours = (
            (path.name, name.split(".")[1])
            for path in (ROOT / layer).rglob("*.py")
            for name in imports_of(path)
            if name.startswith("xdsl_ascend.")
        )
        assert [each for each in ours if each[1] not in {layer, *below}] == [], layer


def test_no_modules_import_each_other_in_a_circle():
    """Imports in functions and under `TYPE_CHECKING` count too."""
    paths = [path for layer in MAY_IMPORT for path in (ROOT / layer).rglob("*.py")]
    modules = {}
    for path in (ROOT / "__init__.py", *paths):
        name = ".".join(["xdsl_ascend", *path.relative_to(ROOT).with_suffix("").parts])
        modules[name.removesuffix(".__init__")] = path

    def module_of(name):
        return name if name in modules else name.rpartition(".")[0]

    imports = {name: set(map(module_of, imports_of(path))) for name, path in modules.items()}
    assert "xdsl_ascend.passes.levels" in imports["xdsl_ascend.passes.pipeline"]
    TopologicalSorter(imports).prepare()  # Its CycleError names the modules of a circle.


def test_the_evaluation_of_linalg_shares_no_arithmetic_with_the_machine():
    def parts_used(*patterns):
        paths = (path for each in patterns for path in (ROOT / "interpreter").glob(each))
        names = (name for path in paths for name in imports_of(path))
        return {each.split(".")[2] for each in names if each.startswith("xdsl_ascend.interpreter.")}

    assert parts_used("reference/linalg/**/*.py", "reference/enclosures.py") == {"reference"}
    assert "reference" not in parts_used("machine/**/*.py", "numerics/**/*.py")


def test_each_job_loads_only_what_it_needs():
    script = """
import pathlib, sys, xdsl_ascend as xa
assert not {"xdsl", "numpy"} & set(sys.modules)
from xdsl_ascend.tools.cli import compile, run
assert not {"xdsl", "numpy"} & set(sys.modules)
assert compile.main(["examples/quantized_matmul.mlir"]) == 0
assert not {"numpy", "xdsl.dialects.linalg"} & set(sys.modules)
assert run.main(["examples/quantized_matmul.mlir"]) == 0
assert not {"xdsl_ascend.interpreter." + each for each in ("host", "reference")} & set(sys.modules)
assert all(getattr(xa, name) for name in xa.__all__)
assert "ml_dtypes" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_a_hand_written_program_runs_without_xdsl():
    script = "import sys, xdsl_ascend.interpreter.host; assert 'xdsl' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_round_trip_test_has_every_op():
    words = (ROOT / "test/lit/dialect/round_trip.mlir").read_text().split()
    assert [op.name for op in Ascend.operations if op.name not in words] == []


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    # A copy, because files left in build/ by an earlier wheel would hide an omission.
    source = tmp_path / "source"
    for layer in MAY_IMPORT:
        shutil.copytree(ROOT / layer, source / layer, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "py.typed"):
        shutil.copy(ROOT / name, source)
    files = (each.relative_to(source) for each in source.rglob("*") if each.is_file())
    wanted = {f"xdsl_ascend/{each.as_posix()}" for each in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = ["-m", "build", "--wheel", "--outdir", tmp_path, source]
    subprocess.run([sys.executable, *build], cwd=tmp_path, check=True)
    wheel, site = next(tmp_path.glob("*.whl")), tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted
        assert any(name.endswith("/licenses/LICENSE") for name in archive.namelist())

    def output(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    python, example = sys.executable, shutil.copy(ROOT / "examples/w8a8_linalg.mlir", tmp_path)
    output(python, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, wheel)
    assert str(site) in output(python, "-c", "import xdsl_ascend.tools as t; print(t.__file__)")
    output(site / "bin/ascend-compile", example, "--emit", "program", "-o", "test.asc")
    assert "[Success]" in output(site / "bin/ascend-run", "test.asc")
    assert "0x0000400040000000" in output(site / "bin/ascend-quant", "pack", "2")
