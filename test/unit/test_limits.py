"""Input past a limit gets a diagnostic. Without its check, each case here would crash or hang."""

from pathlib import Path

import pytest

import xdsl_ascend as xa
from xdsl_ascend.interpreter.host.rewrite import rewrite
from xdsl_ascend.tools.cli import check as ascend_check
from xdsl_ascend.tools.cli import compile as ascend_compile
from xdsl_ascend.tools.cli import opt as ascend_opt
from xdsl_ascend.tools.cli import run as ascend_run

ROOT = Path(__file__).parents[2]
TILES = (ROOT / "test/lit/lower/Inputs/w8a8.mlir").read_text()
LINALG = (ROOT / "examples/w8a8_linalg.mlir").read_text()
PYTHON = (ROOT / "examples/w8a8_tiles.py").read_text()
LOAD = "ascend.tile.load %a, %x[%i, %k]\n"


def squares(count):
    chain = "".join(f"%i{n + 1} = arith.muli %i{n}, %i{n} : index\n" for n in range(count))
    return TILES.replace(LOAD, chain.replace("%i0", "%i") + LOAD.replace("%i", f"%i{count}"))


@pytest.mark.parametrize("command", [[ascend_compile], [ascend_opt, "-p", "ascend-lower"]])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (squares(1000), "too deep to follow"),
        (TILES.replace(LOAD, LOAD * 600), "606 tile ops, and the limit is 512"),
        (TILES.replace("x200x", f"x{2**64}x"), "does not fit 64 bits"),
        (TILES.replace("constant 100", f"constant {2**64 + 100}"), "does not fit 64 bits"),
        (TILES.replace("64x72xi32, l0c", "64x72xui8, l0c"), "L0C cannot hold uint8_t"),
    ],
    ids=["chain", "tile ops", "size", "constant", "accumulator"],
)
def test_the_lowering_refuses(call, command, text, message):
    Path("k.mlir").write_text(text)
    status, output, errors = call(*command, "k.mlir")
    assert (status, output) == (1, "") and message in errors


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ([ascend_run], "%x is larger than 4 GiB"),
        ([ascend_check], "%x is larger than 4 GiB"),
        ([ascend_compile, "--emit", "program"], "%x is larger than 4 GiB"),
        ([ascend_run, "--profile"], "more than 2000000 iterations"),
    ],
)
def test_a_huge_shape_compiles_but_does_not_run(call, command, message):
    Path("k.mlir").write_text(LINALG.replace("<64x", "<2000000000x"))
    status, _, errors = call(*command, "k.mlir")
    assert status == 1 and message in errors


def test_tracing_ends(monkeypatch):
    monkeypatch.setattr("xdsl_ascend.dialect.builder.trace.MAX_STEPS", 100)

    @xa.kernel
    def endless(out: xa.i32[16, 16]):
        while True:
            xa.alloc((16, 16), xa.i32)

    with pytest.raises(xa.CompileError, match="more than 100 ops"):
        xa.compile(endless)


def test_an_index_may_be_used_twice_at_each_step(call):
    steps = "        for _ in range(40):\n            i = i + i % 256\n"
    Path("k.py").write_text(PYTHON.replace("        acc = ", f"{steps}        acc = "))
    assert call(ascend_compile, "k.py")[0] == 0


def test_an_on_chip_array_may_follow_long_headers():
    headers = '# 1 "/usr/include/a.h" 1 3\n' + "int f();\n" * 100_000
    assert "int (&l1)[4] = " in rewrite(f'{headers}# 2 "k.asc" 2\n__cbuf__ int l1[4];\n')
