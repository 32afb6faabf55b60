"""A random loop nest is one tiled matmul just when counting shows each multiplication once."""

import itertools
from collections import Counter
from typing import NamedTuple

import numpy as np
from matching import matched
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import CompileError, Report

ARRAYS = {"a": "mk", "b": "kn", "c": "mn"}
TILE = "memref<?x?xf32, strided<[?, 1], offset: ?>>"


class Loop(NamedTuple):
    """Its tile at `i` has `min(size, limit - i)` elements."""

    extent: int
    start: int
    end: int
    step: int
    size: int
    limit: int

    def indices(self):
        starts = range(self.start, self.end, self.step)
        tiles = (range(i, min(i + self.size, self.limit)) for i in starts)
        return list(itertools.chain(*tiles))

    def covers_once(self):
        return self.indices() == list(range(self.extent))


def random_loop(rng):
    extent, step = int(rng.integers(2, 40)), int(rng.choice([1, 4, 7, 16, 48]))
    loop = Loop(extent, 0, extent, step, step, extent)
    if rng.random() < 0.25:
        field = str(rng.choice(["start", "end", "step", "size", "limit"]))
        value = getattr(loop, field) + int(rng.choice([-step, -1, 1, step]))
        loop = loop._replace(**{field: max(value, 1)})
    return loop


def nest_ir(loops):
    types = {
        name: f"memref<{loops[rows].extent}x{loops[columns].extent}xf32>"
        for name, (rows, columns) in ARRAYS.items()
    }
    lines = [f"func.func @nest({', '.join(f'%{name}: {each}' for name, each in types.items())}) {{"]
    for axis, loop in loops.items():
        for field in ("start", "end", "step"):
            lines.append(f"%{axis}_{field} = arith.constant {getattr(loop, field)} : index")
        lines += [
            f"scf.for %{axis} = %{axis}_start to %{axis}_end step %{axis}_step {{",
            f"%{axis}s = affine.min affine_map<(i) -> ({loop.limit} - i, {loop.size})>(%{axis})",
        ]
    for name, (rows, columns) in ARRAYS.items():
        window = f"[%{rows}, %{columns}] [%{rows}s, %{columns}s] [1, 1]"
        lines.append(f"%{name}_tile = memref.subview %{name}{window} : {types[name]} to {TILE}")
    lines.append(f"linalg.matmul ins(%a_tile, %b_tile : {TILE}, {TILE}) outs(%c_tile : {TILE})")
    return "\n".join([*lines, "} } }", "return }"])


def assert_multiplies_the_slices(loops, rng):
    shapes = ([loops[axis].extent for axis in axes] for axes in ARRAYS.values())
    a, b, c = (rng.integers(-8, 8, shape).astype(np.float32) for shape in shapes)
    m, n, k = (loops[axis].indices() for axis in "mnk")
    expected = c.copy()
    expected[np.ix_(m, n)] += a[np.ix_(m, k)] @ b[np.ix_(k, n)]
    xa.compile(nest_ir(loops))(a, b, c)
    np.testing.assert_array_equal(c, expected)


def outcome(rng):
    loops = {str(axis): random_loop(rng) for axis in rng.permutation(list("mnk"))}
    module = read_module(nest_ir(loops), Report())
    is_sound = all(each.covers_once() for each in loops.values())
    try:
        matmul = matched(module)
    except CompileError:
        # A last pass with an empty tile is harmless, but need not be understood.
        has_idle_pass = any(each.end > each.extent for each in loops.values())
        assert not is_sound or has_idle_pass, loops
        return "refused"
    if not is_sound:  # With no second iteration, it is a matmul of slices, which has a launcher.
        assert all(
            len(range(e.start, e.end, e.step)) == 1 for e in loops.values() if not e.covers_once()
        )
        assert_multiplies_the_slices(loops, rng)
        return "sliced"
    cut = [e.step if len(range(0, e.end, e.step)) > 1 else None for e in map(loops.get, "mnk")]
    assert list(matmul.source_tiling.data[:3] if matmul.source_tiling else [None] * 3) == cut, loops
    return "accepted"


def test_nest_is_accepted_just_when_it_covers_the_product_once():
    rng = np.random.default_rng(0)
    counts = Counter(outcome(rng) for _ in range(150))
    assert min(counts["accepted"], counts["refused"]) >= 40, counts
