import re
from pathlib import Path

import numpy as np
import pytest

import xdsl_ascend as xa

EXAMPLE = Path(__file__).parents[2] / "examples/quantized_matmul.mlir"
TEXT = EXAMPLE.read_text()

COPY_ROWS = """
func.func @copy_rows(%x: memref<?x32xi8> {ascend.dims = ["m"]},
    %y: memref<?x32xi8> {ascend.dims = ["m"]}, %bytes: i32)
    attributes {ascend.core = #ascend.core<aiv>} {
  %ub = memref.alloc() : memref<4x32xi8, #ascend.space<ub>>
  ascend.init
  ascend.copy_gm2ub %ub, %x, burst_len = %bytes
  ascend.sync_pipe ALL
  ascend.copy_ub2gm %y, %ub, burst_len = %bytes
  ascend.sync_pipe ALL
  func.return
}
"""


@pytest.fixture(scope="module")
def kernel():
    return xa.compile(EXAMPLE)


def matmul_data():
    random = np.random.default_rng(0)
    a, b = (random.integers(-50, 50, (rows, 128), np.int8) for rows in (48, 80))
    expected = xa.quantize(a.astype(np.int32) @ b.T, "REQ8", xa.pack_config(2**-10, 3))
    return a, b, expected


class Tensor:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array


def test_text_and_path_give_the_same_kernel(kernel):
    assert xa.compile(TEXT).source == kernel.source
    assert xa.compile(kernel.ir).ir == kernel.ir
    with pytest.raises(xa.CompileError, match=r"pass a pathlib\.Path"):
        xa.compile("kernel.mlir")
    assert xa.compile(TEXT, api="typed").source != kernel.source


def test_writes_in_place_through_views_and_protocols(kernel):
    a, b, expected = matmul_data()
    whole = np.full((80, 96), 77, np.int8)
    kernel(np.asfortranarray(a), Tensor(b), Tensor(whole[:, ::2].T))
    np.testing.assert_array_equal(whole[:, ::2].T, expected)
    assert (whole[:, 1::2] == 77).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a, b, out: (a, b), "takes 3 arguments, got 2"),
        (lambda a, b, out: (b, a, out), "%a has shape (48, 128), but the array has (80, 128)"),
        (lambda a, b, out: (a, b * 1.0, out), "%b holds int8, but the array holds float64"),
        (lambda a, b, out: (a, b, out.tolist()), "which a list cannot be"),
        (lambda a, b, out: (a, b, np.broadcast_to(out, out.shape)), "read-only array"),
        (lambda a, b, out: (a, b, a[:, :80]), "%out is written, and shares memory with %a"),
        (lambda a, b, out: ([[1], []], b, out), "%a cannot be read from this list"),
    ],
)
def test_bad_arguments(kernel, change, message):
    with pytest.raises(xa.CompileError, match=re.escape(message)):
        kernel(*change(*matmul_data()))


def test_run_time_sizes_scalars_and_faults():
    kernel = xa.compile(COPY_ROWS)
    x, y = np.ones((2, 32), np.int8), np.zeros((2, 32), np.int8)
    for arguments, message in [
        ((x, y[:1], 32), r"%y has shape \(m=2, 32\)"),
        ((x, y, 1.5), "%bytes is an i32, got 1.5"),
        ((x, y, 2**32), "cannot hold 4294967296"),
        ((x, y, 96), "out-of-bounds"),
    ]:
        with pytest.raises(xa.CompileError, match=message):
            kernel(*arguments)
        assert not y.any()
    kernel(x, y, np.int32(32))
    assert y.sum(axis=1).tolist() == [32, 0]


def test_warnings_of_a_run_are_kept_and_logged_once(caplog):
    text = TEXT.replace("offset = 3", "offset = %offset").replace("xi8>)", "xi8>, %offset: i32)")
    kernel = xa.compile(text)
    assert not kernel.report.diagnostics
    for _ in range(2):
        kernel(*matmul_data(), 300)
    assert "[offset-wraps]" in str(kernel.report)
    assert caplog.text.count("[offset-wraps]") == 1
    with pytest.raises(xa.CompileError, match="error: offset 300 acts as"):
        xa.compile(text, werror=True)(*matmul_data(), 300)


def test_options():
    assert xa.compile(TEXT, soc="ascend950pr_957B").function.soc.name == "950PR_957b"
    with pytest.raises(xa.CompileError, match="'Ascend910B4' is not an Ascend 950 part"):
        xa.compile(TEXT, soc="Ascend910B4")
    with pytest.raises(ValueError, match="did you mean 'typed'"):
        xa.compile(TEXT, api="type")


def test_a_run_needs_one_kernel():
    with pytest.raises(xa.CompileError, match="the file has no kernel"):
        xa.compile("func.func @f() { func.return }")
    with pytest.raises(xa.CompileError, match="@copy_rows is a second kernel"):
        xa.compile(TEXT + COPY_ROWS)()


def chain_of_calls(depth, calls_each=1):
    calls = (f"func.call @f{level + 1}() : () -> () " * calls_each for level in range(depth))
    first, *rest = (f"{{ {each} func.return }}" for each in (*calls, "ascend.init"))
    helpers = "".join(f"func.func @f{level}() {body}\n" for level, body in enumerate(rest, 1))
    return f"{helpers}func.func @f0() attributes {{ascend.core = #ascend.core<aic>}} {first}"


def nest_of_branches(depth):
    head = "func.func @f(%c: i1) attributes {ascend.core = #ascend.core<aic>} {"
    return f"{head} {'scf.if %c {' * depth} ascend.init {'}' * depth} func.return }}"


@pytest.mark.parametrize("program", [chain_of_calls, nest_of_branches])
def test_nesting_limit(program):
    assert "asc_init" in xa.compile(xa.compile(program(64)).ir).source
    for depth in (65, 200):
        with pytest.raises(xa.CompileError, match="nested more than 64 deep"):
            xa.compile(program(depth))


def test_calls_that_double_at_every_level_compile_without_a_proof():
    assert "asc_init" in xa.compile(chain_of_calls(64, 2), allow_unproved=True).source


def test_damaged_text_gives_only_diagnostics():
    random = np.random.default_rng(1)
    words = re.findall(r"[\w.%@#]+|\S|\s+", TEXT)
    refused = 0
    for _ in range(150):
        damaged = list(words)
        damaged[random.integers(len(words))] = words[random.integers(len(words))]
        try:
            xa.compile("".join(damaged))
        except xa.CompileError as error:
            assert re.search(r"^<text>:\d+:\d+: error: ", str(error), re.MULTILINE)
            refused += 1
    assert refused > 75
