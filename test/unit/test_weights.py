"""Large constants: their forms in IR, the data file, and the preparer that reads it."""

import os
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import check as ascend_check
from xdsl_ascend.tools.cli import compile as ascend_compile
from xdsl_ascend.tools.cli import opt as ascend_opt
from xdsl_ascend.tools.cli import run as ascend_run


def weights(k=1024, n=1040, seed=0):
    return np.random.default_rng(seed).integers(-128, 128, (k, n), np.int8)


def matmul(value, k, n, name="f", element="i8", total="i32"):
    x, w, y = f"tensor<4x{k}x{element}>", f"tensor<{k}x{n}x{element}>", f"tensor<4x{n}x{total}>"
    return f"""func.func @{name}(%x: {x}) -> {y} {{
      %w = arith.constant {value} : {w}
      %z = arith.constant dense<{"0" if total == "i32" else "0.0"}> : {y}
      %y = linalg.matmul ins(%x, %w : {x}, {w}) outs(%z : {y}) -> {y}
      return %y : {y}
    }}
    """


def in_hex(w, name="f"):
    return matmul(f'dense<"0x{w.tobytes().hex()}">', *w.shape, name)


def as_resource(w):
    blob = f'w: "0x01000000{w.tobytes().hex()}"'
    trailer = f"{{-# dialect_resources: {{ builtin: {{ {blob} }} }} #-}}"
    return matmul("dense_resource<w>", *w.shape) + trailer


W, X = weights(), weights(4, 1024, 1)
PRODUCT = X.astype(np.int32) @ W.astype(np.int32)


@pytest.mark.parametrize("form", [in_hex, as_resource])
def test_large_weights_go_to_the_data_file_and_survive_storage(form):
    kernel = xa.compile(form(W))
    assert len(kernel.source) < 20_000 and "int8_t[1024][1040] at byte 64" in kernel.source
    assert kernel.data_files()["f.asc.data"][64:] == W.tobytes()
    for each in kernel, xa.compile(kernel.ir), pickle.loads(pickle.dumps(kernel)):
        assert each.data_files() == kernel.data_files()
        assert np.array_equal(each(X), PRODUCT)


def test_a_string_holds_large_weights_too():
    kernel = xa.compile(in_hex(W))
    dense = f'dense<"0x{W.tobytes().hex().upper()}"> : tensor<1024x1040xi8>'
    assert dense in kernel.ir
    stored = xa.compile(kernel.ir.replace(dense, f'"{W.tobytes().hex()}"'))
    assert stored.data_files() == kernel.data_files()


def test_weights_of_one_mebibyte_stay_in_the_source():
    kernel = xa.compile(in_hex(weights(1024, 1024)))
    assert kernel.data_files() == {} and "fopen" not in kernel.source


def test_a_file_may_exceed_the_limit_on_code_and_is_not_copied_over_and_over(tmp_path):
    (path := tmp_path / "k.mlir").write_text(in_hex(w := weights(4096, 4096)))
    xa.compile(in_hex(W))  # Loads the modules.
    tracemalloc.start()
    data = xa.compile(path).data_files()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data["f.asc.data"][64:] == w.tobytes()
    assert peak < 5 * w.size


@pytest.mark.parametrize("value", ["dense<3>", 'dense<"0x03">'])
def test_a_splat_is_never_expanded(value):
    xa.compile(matmul(value, 32, 32))  # Loads the modules.
    tracemalloc.start()
    kernel = xa.compile(matmul(value, 1024, 102400))
    texts = kernel.source, kernel.ir, xa.compile(kernel.ir).source, pickle.dumps(kernel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 << 20 and max(map(len, texts)) < 100_000 and not kernel.data_files()


@pytest.mark.parametrize("element", ["f16", "bf16", "f8E4M3FN"])
def test_a_large_splat_has_its_value_in_every_form(call, element):
    Path("k.mlir").write_text(matmul("dense<-1.5>", 1024, 1040, element=element, total="f32"))
    assert call(ascend_compile, "k.mlir", "--emit", "mlir", "-o", "stored.mlir")[0] == 0
    (constant,) = (e for e in xa.compile(Path("stored.mlir")).function.parameters if e.is_supplied)
    bits = {"f16": b"\x00\xbe", "bf16": b"\xc0\xbf", "f8E4M3FN": b"\xbc"}[element]
    assert constant.constant == bits * 1024 * 1040
    if element == "f16":
        status, output, _ = call(ascend_check, "k.mlir")
        assert status == 0 and "agrees with the linalg source" in output


@pytest.mark.parametrize(
    ("digits", "message"),
    [
        ("01" * 1023, "has 1023 bytes, but tensor<32x32xi8> needs 1024"),
        ("01" * 1023 + "0", "two hexadecimal digits for each byte"),
        ("01" * 1023 + "0g", "two hexadecimal digits for each byte"),
        ("01" * 1023 + "\\q", "no closing quote, or a bad escape"),
        ("01" * 1023 + "\n01", "no closing quote, or a bad escape"),
    ],
    ids=["short", "odd", "letter", "escape", "line"],
)
def test_bad_digits_are_refused_at_their_line(digits, message):
    with pytest.raises(xa.CompileError, match=f"<text>:2:.*{message}"):
        xa.compile(matmul(f'dense<"0x{digits}">', 32, 32))


def test_the_program_takes_only_its_own_data_file(call, capfd):
    name = 'a "b\\ é.asc'
    for file, w in ("other.asc", weights(seed=2)), (name, W):
        Path("k.mlir").write_text(in_hex(w))
        assert call(ascend_compile, "k.mlir", "--emit", "program", "-o", file)[0] == 0
    Path(name).rename("k.asc")
    own = (data := Path(f"{name}.data")).read_bytes()
    assert call(ascend_run, "k.asc")[0] == 0
    for wrong in own[:-1], own + b"\0", b"", Path("other.asc.data").read_bytes(), None:
        data.unlink() if wrong is None else data.write_bytes(wrong)
        status, _, errors = call(ascend_run, "k.asc")
        assert status == 1 and "lacks the data file" in errors + capfd.readouterr().err


def test_the_data_file_needs_a_place_and_comes_with_its_source(call):
    Path("k.mlir").write_text(in_hex(W))
    for command in [ascend_compile], [ascend_opt, "-p", "ascend-lower", "-t", "asc"]:
        status, output, errors = call(*command, "k.mlir")
        assert (status, output) == (1, "") and "[needs-data-file]" in errors
    assert call(ascend_compile, "k.mlir", "-o", os.devnull)[0] == 0
    Path("k.asc.data").mkdir()
    assert call(ascend_compile, "k.mlir", "-o", "k.asc")[0] == 1
    assert not Path("k.asc").exists()


def test_each_function_of_a_file_runs_with_its_own_weights(call):
    other = weights(1024, 17, 3)
    Path("k.mlir").write_text(in_hex(other, "first") + in_hex(W, "second"))
    kernel = xa.compile(Path("k.mlir"))
    assert kernel.names == ["first", "second"]
    assert np.array_equal(pickle.loads(pickle.dumps(kernel.select("second")))(X), PRODUCT)
    np.save("x.npy", X)
    assert call(ascend_run, "k.mlir", "--function", "first", "-i", "x.npy", "-o", "y.npy")[0] == 0
    assert np.array_equal(np.load("y.npy"), X.astype(np.int32) @ other.astype(np.int32))
    assert "--function NAME" in call(ascend_run, "k.mlir")[2]
    assert "did you mean 'second'" in call(ascend_run, "k.mlir", "--function", "secnd")[2]
    status, output, _ = call(ascend_check, "k.mlir")
    assert status == 0 and output.count("agrees with the linalg source") == 2
    status, output, _ = call(ascend_check, "k.mlir", "--function", "second")
    assert status == 0 and "@second" in output and "@first" not in output
