import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import check as ascend_check
from xdsl_ascend.tools.cli import compile as ascend_compile
from xdsl_ascend.tools.cli import opt as ascend_opt
from xdsl_ascend.tools.cli import quant as ascend_quant
from xdsl_ascend.tools.cli import run as ascend_run
from xdsl_ascend.tools.frontends.files import write_files

EXAMPLE = Path(__file__).parents[2] / "examples/quantized_matmul.mlir"
TEXT = EXAMPLE.read_text()
PYTHON = (EXAMPLE.parent / "w8a8_tiles.py").read_text()


@pytest.mark.parametrize("command", [ascend_check, ascend_compile, ascend_opt, ascend_run])
def test_help_version_and_misuse(call, command):
    assert all(
        each in call(command, "--help")[1] for each in ("examples:", "linalg", "tile", ".py")
    )
    assert "(xdsl-ascend) 0." in call(command, "--version")[1]
    assert call(command, EXAMPLE, "--no-such-option")[0] == 2
    status, _, errors = call(command, "absent.mlir")
    assert status == 1
    assert errors.startswith("absent.mlir: error: cannot read the file")


@pytest.mark.parametrize(
    ("command", "words", "advice"),
    [
        (ascend_compile, [EXAMPLE, "--emit", "progam"], "did you mean 'program'?"),
        (ascend_compile, [EXAMPLE, "--emit", "x"], "use one of asc, mlir, program"),
        (ascend_run, [EXAMPLE, "--scales", "trunc"], "did you mean 'truncate'?"),
        (ascend_check, [EXAMPLE, "--api", "TYPED"], "did you mean 'typed'?"),
        (ascend_quant, ["pack", "1", "--scales", "near"], "did you mean 'nearest'?"),
        (ascend_quant, ["tabel"], "did you mean 'table'?"),
    ],
)
def test_an_unknown_choice_gets_the_nearest(call, command, words, advice):
    status, _, errors = call(command, *words)
    assert status == 2 and errors.endswith(f": cannot be '{words[-1]}'; {advice}\n")


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        f"// 量化矩阵乘\n{TEXT}".encode(),
        f"// 量化矩阵乘\n{TEXT}".encode("gbk"),
    ],
    ids=["bom", "crlf", "cr", "utf-8", "gbk"],
)
def test_files_as_people_save_them(call, data):
    Path("我的 kernel.MLIR").write_bytes(data)
    assert call(ascend_compile, "我的 kernel.MLIR") == (0, xa.compile(TEXT).source, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_python_files_as_people_save_them(call, encoding):
    Path("clean.py").write_text(PYTHON)
    Path("我的 tiles.PY").write_text(f"# 量化矩阵乘\n{PYTHON}", encoding, newline="\r\n")
    status, tiles, _ = call(ascend_opt, "我的 tiles.PY")
    assert (status, tiles) == call(ascend_opt, "clean.py")[:2]
    assert "ascend.tile.mmad" in tiles


@pytest.mark.parametrize(
    ("command", "name", "data", "message"),
    [
        (ascend_compile, "k.py", b"", "has 0 @xa.kernel functions"),
        (ascend_compile, "k.py", b"def f(", "SyntaxError"),
        (ascend_compile, "k.py", b"raise SystemExit(0)", "k.py:1: error: SystemExit"),
        (ascend_compile, "k.py", PYTHON.encode("utf-16"), "binary or UTF-16"),
        (ascend_run, "k.asc", "int main() {}".encode("utf-16"), "binary or UTF-16"),
        (ascend_check, "k.asc", b"int main() {}", "run it with ascend-run"),
        (ascend_opt, "k.ASC", b"int main() {}", "run it with ascend-run"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_other_kinds_of_file_fail_plainly(call, command, name, data, message):
    Path(name).write_bytes(data)
    status, output, errors = call(command, name)
    assert (status, output) == (1, "")
    assert message in errors and len(errors.splitlines()) <= 3


def test_the_header_has_the_build_line(call):
    line = "// Build: bisheng -c quantized_matmul.asc -o quantized_matmul.o --npu-arch=dav-3510"
    assert line in call(ascend_compile, EXAMPLE)[1].splitlines()


@pytest.mark.parametrize(
    ("name", "form", "line"),
    [
        ("layer.asc", "asc", "bisheng -c layer.asc -o layer.o "),
        ("my layer.ASC", "asc", "bisheng -c 'my layer.ASC' -o 'my layer.o' "),
        ("t.asc", "program", "bisheng t.asc -o t --npu-arch=dav-3510 && ./t\n"),
        ("a\nint b;.asc", "asc", "bisheng -c quantized_matmul.asc "),
    ],
)
def test_the_build_line_names_the_output_if_its_name_is_plain(call, name, form, line):
    assert call(ascend_compile, EXAMPLE, "--emit", form, "-o", name)[0] == 0
    assert line in Path(name).read_text()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["-o", "kept.npy", "--trace", "missing/t.json"], 1, "cannot write the file"),
        (["-i", "kept.npy", "b.npy", "--trace", "kept.npy"], 2, "would replace the input"),
        (["-o", "out.csv"], 1, "a .csv file is never written"),
    ],
)
def test_a_run_that_cannot_write_everything_writes_nothing(call, words, status, message):
    Path("kept.npy").write_text("old")
    got, _, errors = call(ascend_run, EXAMPLE, *words)
    assert got == status and message in errors
    assert {each.name: each.read_text() for each in Path().iterdir()} == {"kept.npy": "old"}


@pytest.mark.parametrize(("to", "message"), [(">/dev/full", "No space"), (">&-", "is closed")])
def test_standard_output_that_fails(to, message):
    command = Path(sys.executable).with_name("ascend-quant")
    done = subprocess.run(f"'{command}' pack 1 {to}", shell=True, capture_output=True, text=True)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr


def test_standard_input():
    command = [Path(sys.executable).with_name("ascend-compile"), "-", "--emit", "mlir"]
    done = subprocess.run(command, input=TEXT, capture_output=True, text=True, check=True)
    assert done.stdout == xa.compile(TEXT).ir


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no ops"),
        (TEXT.encode("utf-16"), "binary or UTF-16"),
        (b"\xff\xd8\xff", "Unexpected character"),
        (TEXT[:-3].encode(), "ends in the middle"),
        (TEXT.replace("signed = true", "signed = true = 1").encode(), "expected an op"),
        (b"#a = " + b"[" * 5000, "nested too deeply"),
        (b"%x = arith.constant " + b"9" * 5000 + b" : i8", "cannot parse this op"),
        (b" " * (16 * 2**20 + 1), "larger than 16 MiB"),
        (TEXT.replace("signed = true", "signed = false").encode(), "sign-bit"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_failure_is_short_and_keeps_the_old_output(call, data, message):
    Path("bad.mlir").write_bytes(data)
    Path("old.asc").write_text("old")
    status, output, errors = call(ascend_compile, "bad.mlir", "-o", "old.asc")
    assert (status, output, Path("old.asc").read_text()) == (1, "", "old")
    assert message in errors
    assert errors.startswith("bad.mlir:") and len(errors.splitlines()) <= 5


def test_warnings_fail_only_under_werror(call):
    Path("k.mlir").write_text(TEXT.replace("offset = 3", "offset = 300"))
    status, _, errors = call(ascend_compile, "k.mlir", "--werror", "-o", "k.asc")
    assert (status, errors.count("error: offset 300"), Path("k.asc").exists()) == (1, 1, False)
    status, _, errors = call(ascend_compile, "k.mlir", "-o", "k.asc")
    assert (status, errors.count("warning: offset 300"), Path("k.asc").exists()) == (0, 1, True)


@pytest.mark.parametrize("command", [ascend_compile, ascend_opt, ascend_run])
def test_the_program_is_never_the_output(call, command):
    Path("k.mlir").write_text(TEXT)
    assert call(command, "k.mlir", "-o", "./k.mlir")[0] == 2
    assert Path("k.mlir").read_text() == TEXT


def test_outputs_are_written_together_or_not_at_all(tmp_path):
    (first := tmp_path / "first").write_bytes(b"old")
    with pytest.raises(xa.CompileError, match="cannot write the file"):
        write_files({first: b"new", tmp_path / "absent/second": b"new"})
    assert (list(tmp_path.iterdir()), first.read_bytes()) == ([first], b"old")


def test_an_output_may_be_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to("file")
    (loop := tmp_path / "loop").symlink_to("loop")
    write_files({link: b"through", loop: b"over"})
    assert ((tmp_path / "file").read_bytes(), loop.read_bytes()) == (b"through", b"over")


def test_run_on_files(call):
    random = np.random.default_rng(0)
    a, b = (random.integers(-50, 50, (rows, 128), np.int8) for rows in (48, 80))
    expected = xa.quantize(a.astype(np.int32) @ b.T, "REQ8", xa.pack_config(2**-10, 3))
    np.save("a.npy", np.asfortranarray(a))
    b.tofile("b.BIN")
    assert call(ascend_run, EXAMPLE, "-i", "a.npy", "b.BIN", "-o", "out.npy") == (0, "", "")
    np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)
    assert call(ascend_run, EXAMPLE, "-i", "a.npy", "-i", "b.BIN", "-o", "out.bin")[0] == 0
    assert Path("out.bin").read_bytes() == expected.tobytes()
    for words, status, message in [
        (["-i", "a.npy"], 1, "takes 2 after -i, got 1"),
        (["-i", "a.npy", "a.npy"], 1, "%b has shape (80, 128)"),
        (["-o", "x.npy", "y.npy"], 1, "takes 1 after -o, got 2"),
        (["-i", "a.npy", "b.npz"], 1, "a .npz file is never loaded"),
        (["-DX"], 2, "for a .asc program"),
    ]:
        result = call(ascend_run, EXAMPLE, *words)
        assert result[0] == status and message in result[2]


def test_run_on_random_data_repeats(call):
    status, view, errors = first = call(ascend_run, EXAMPLE)
    assert (status, errors) == (0, "")
    assert view.startswith("%out : memref<48x80xi8>\n") and len(view.splitlines()) < 12
    assert call(ascend_run, EXAMPLE) == first


def test_emit_program(call):
    status, text, _ = call(ascend_compile, EXAMPLE, "--emit", "program")
    assert status == 0 and "main(" in text


def test_run_a_program(call):
    Path("headers").mkdir()
    Path("headers/greeting.h").write_text('#define GREETING "hello"\n')
    Path("main.ASC").write_text(
        '#include <stdio.h>\n#include "greeting.h"\n'
        'int main(int, char** words) { printf("%s %s", GREETING, words[1]); return STATUS; }\n'
    )
    result = call(ascend_run, "main.ASC", "-DSTATUS=7", "-I", "headers", "--", "-o")
    assert result[:2] == (1, "hello -o")
