"""Kernels whose loop bounds are loaded: grouped matmuls, and their unsound twins."""

import itertools
import random
from functools import cache

import numpy as np
import pytest
from machine_kernels import expand, kernel

import xdsl_ascend as xa
from xdsl_ascend.tools.cli import run
from xdsl_ascend.tools.crosscheck import sample_arguments

M, K, N, GROUPS, TILE = "m", 32, 80, 6, (32, 48)
UNWRITTEN = -7
HOSTILE = [
    [0] * 6,
    [-1, 5, -(2**63), 7, 0, 40],
    [3, 2**63 - 1, 2**63 - 1, 1, 1, 1],
    [2**32 + 1, 0, 0, 0, 0, 9],
    [60, 10, 60, -100, 60, 60],
]


def grouped(ends=False, on_vectors=False, blocks=5, m=M):
    result = xa.f32 if on_vectors else xa.i32

    @xa.kernel
    def experts(x: xa.i8[m, K], w: xa.i8[GROUPS, N, K], counts: xa.i64[GROUPS], out: result[m, N]):
        tiles = xa.grouped_tiles(counts, x.shape[0], N, TILE, ends=ends, blocks=blocks)
        for group, (top, bottom), (left, right) in tiles:
            acc = xa.alloc(TILE, xa.i32, buffers=2)
            a, b = xa.load(x[top:bottom, :], "l0a"), xa.load(w[group, left:right, :].T, "l0b")
            xa.mmad(acc, a, b, first=True)
            out[top:bottom, left:right] = acc.astype(xa.f32) if on_vectors else acc

    return experts


@cache
def compiled(**options):
    return xa.compile(grouped(**options))


def operands(rng, m):
    return rng.integers(-128, 128, (m, K), np.int8), rng.integers(
        -128, 128, (GROUPS, N, K), np.int8
    )


def expected(x, w, entries, ends):
    """Row by row: a row belongs to the first group that ends after it."""
    last_rows = entries if ends else list(itertools.accumulate(max(each, 0) for each in entries))
    out = np.full((len(x), N), UNWRITTEN)
    for row in range(len(x)):
        if (group := next((g for g, end in enumerate(last_rows) if row < end), None)) is not None:
            out[row] = w[group].astype(int) @ x[row].astype(int)
    return out


@pytest.mark.parametrize(("ends", "on_vectors"), [(False, False), (True, False), (False, True)])
def test_grouped_matmul_agrees_with_numpy_for_any_list(ends, on_vectors):
    rng, options = np.random.default_rng(ends), {"ends": ends, "on_vectors": on_vectors}
    drawn = [rng.choice([0, 0, 1, 5, 32, 45], GROUPS) for _ in range(4)]
    lists = [(each.cumsum() if ends else each).tolist() for each in drawn] + HOSTILE
    for entries, m in [*zip(lists, itertools.cycle([150, 97, 64])), (HOSTILE[1], 0)]:
        x, w = operands(rng, m)
        for runner in (compiled(**options), grouped(**options)):
            out = np.full((m, N), UNWRITTEN, np.float32 if on_vectors else np.int32)
            runner(x, w, np.int64(entries), out)
            np.testing.assert_array_equal(out, expected(x, w, entries, ends))
    assert not compiled(**options).report.diagnostics


def test_emitted_source_stays_inside_its_arrays_for_any_list(tmp_path):
    (path := tmp_path / "experts.asc").write_text(compiled().source)
    source, (x, w) = xa.load_asc(path), operands(np.random.default_rng(0), 97)
    for entries in [[3, 0, 45, 1, 0, 33], *HOSTILE]:
        out = np.full((97, N), UNWRITTEN, np.int32)
        source(x, w, np.int64(entries), out, 97, blocks=5)
        np.testing.assert_array_equal(out, expected(x, w, entries, ends=False))


def test_tiles_are_dealt_across_groups():
    """Six groups of two tiles take twelve blocks for one round, and six blocks for two."""
    counts = {"m": 6 * 32, "counts": 32}
    one, two = (compiled(blocks=each).profile(**counts).microseconds for each in (12, 6))
    first_group = compiled(blocks=12).profile(m=32, counts=32).microseconds
    assert one - first_group < (two - first_group) / 2


def test_profile_takes_the_counts():
    profile = compiled().profile
    times = [profile(m=600, counts=each).microseconds for each in (0, [9, 0, 0, 0, 0, 0], 100)]
    assert times[0] < times[1] < times[2] == profile(m=600, counts=np.full(6, 100)).microseconds


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, r"depends on counts(.|\n)*profile\(counts=\[N, \.\.\.\]\)"),
        ({"counts": [1, 2]}, r"has the shape \(6,\), but was given \(2,\)"),
        ({"counts": 1.5}, "an entry of counts cannot be 1.5"),
        ({"counts": 2**63}, "an entry of counts cannot be 9223372036854775808"),
    ],
)
def test_profile_says_what_is_wrong_with_the_counts(given, message):
    with pytest.raises(xa.CompileError, match=message):
        compiled().profile(m=64, **given)


def test_command_profiles_the_counts_of_its_inputs_or_of_size(tmp_path, capfd):
    (path := tmp_path / "experts.mlir").write_text(compiled().ir)
    files = [str(tmp_path / f"{name}.npy") for name in ("x", "w", "counts")]
    arrays = *operands(np.random.default_rng(0), 99), np.full(GROUPS, 16)
    for file, array in zip(files, arrays, strict=True):
        np.save(file, array)
    time = f"{compiled().profile(m=99, counts=16).microseconds:.2f} us"
    for options in (["--size", "m=99", "counts=16"], ["-i", *files]):
        assert run.main([str(path), "--profile", *options]) == 0
        assert time in capfd.readouterr().out


@pytest.mark.parametrize("ends", [False, True])
def test_cross_check_draws_lists_that_fill_most_rows(ends):
    entries = sample_arguments(compiled(ends=ends, m=400), 0)[2]
    assert 200 <= (entries.max() if ends else entries.sum()) <= 600
    assert len(set(entries)) > 2


def test_grouped_loop_refuses_what_blocks_cannot_share():
    @xa.kernel
    def leaves(counts: xa.i64[4], out: xa.f32[64, 32]):
        for group, _, _ in xa.grouped_tiles(counts, 64, 32, (32, 32)):
            if group == 2:
                break

    @xa.kernel
    def counts_tiles(counts: xa.i64[4], out: xa.f32[64, 32]):
        done = 0
        for _ in xa.grouped_tiles(counts, 64, 32, (32, 32)):
            out[done : done + 1, :] = 1.0
            done = 2 * done + 1

    @xa.kernel
    def takes_floats(counts: xa.f32[4], out: xa.f32[64, 32]):
        for _ in xa.grouped_tiles(counts, 64, 32, (32, 32)):
            pass

    for program, message in (
        (leaves, "one tile cannot end the grid"),
        (counts_tiles, "'done' would pass from one tile"),
        (takes_floats, "the groups' sizes cannot be the array 'counts'"),
    ):
        with pytest.raises(xa.CompileError, match=message):
            xa.compile(program)


def by_hand(stop_of, next_of):
    @xa.kernel
    def experts(x: xa.i8[M, 32], w: xa.i8[4, 32, 32], counts: xa.i32[4], out: xa.i32[M, 32]):
        start = 0
        for group in xa.range(4):
            stop = stop_of(start, counts[group], out.shape[0])
            for i in xa.grid(stop - start, 16, blocks=3):
                rows, acc = slice(start + i, min(start + i + 16, stop)), xa.alloc((16, 32), xa.i32)
                a, b = xa.load(x[rows, :], "l0a"), xa.load(w[group, :, :], "l0b")
                xa.mmad(acc, a, b, first=True)
                out[rows, :] = acc
            start = next_of(start, stop)

    return experts


def clamped(start, count, m):
    return min(start + max(count, 0), m)


def at_stop(start, stop):
    return stop


@pytest.mark.parametrize(
    ("stop_of", "next_of", "is_sound"),
    [
        (clamped, at_stop, True),
        (lambda start, count, m: start + max(min(count, m - start), 0), at_stop, True),
        (lambda start, end, m: min(max(end, start), m), at_stop, True),
        (clamped, lambda start, stop: max(stop - 1, start), False),
        (clamped, lambda start, stop: (start + stop) // 2, False),
        (lambda start, end, m: min(max(end, 0), m), at_stop, False),
        (lambda start, count, m: max(min(start + count, m), 0), at_stop, False),
        (lambda start, count, m: start + max(count, 0), at_stop, False),
    ],
    ids=["counts", "rest", "ends", "overlap", "halfway", "unsorted", "negative", "overrun"],
)
def test_hand_written_groups_are_proved_only_if_they_lie_apart(stop_of, next_of, is_sound):
    if is_sound:
        assert not xa.compile(by_hand(stop_of, next_of)).report.diagnostics
        return
    with pytest.raises(xa.CompileError, match="race"):
        xa.compile(by_hand(stop_of, next_of))


ROWS, BLOCKS = 12, 2
OPS = {"addi": int.__add__, "subi": int.__sub__, "minsi": min, "maxsi": max}
SOUND = {
    "initial": ("addi", "c0", "c0"),
    "slot": ("addi", "group", "c0"),
    "low": ("maxsi", "entry", "c0"),
    "end": ("addi", "start", "low"),
    "stop": ("minsi", "end", "rows"),
    "first": ("addi", "start", "block"),
    "next": ("addi", "stop", "c0"),
}
"""Each block stores every second row of a group, from `first` up to `stop`."""


def mutant(seed):
    """`SOUND`, with an op or an operand of one or two lines replaced."""
    rng, program = random.Random(seed), dict(SOUND)
    for name in rng.sample([*SOUND], rng.choice([1, 1, 2])):
        earlier = [*SOUND][2 : [*SOUND].index(name)]
        inside = [] if name in ("initial", "slot") else ["start", "entry", "group", *earlier]
        line, at = list(program[name]), rng.randrange(3)
        line[at] = rng.choice(["c0", "c1", "block", "rows", *inside] if at else [*OPS])
        program[name] = tuple(line)
    return program


def is_proved(program):
    lines = {k: f"%{k} = arith.{op} %{a}, %{b} : index" for k, (op, a, b) in program.items()}
    body = f"""
  %u = alloc 32xi8 in ub
  %rows = arith.constant {ROWS} : index
  %groups = arith.constant 3 : index
  %blocks = arith.constant {BLOCKS} : index
  %width = arith.constant 32 : index
  %block = ascend.block_idx
  ascend.copy_gm2ub %u, %a, burst_len = 32
  ascend.sync_pipe ALL
  {lines.pop("initial")}
  %total = scf.for %group = %c0 to %groups step %c1 iter_args(%start = %initial) -> (index) {{
    {lines.pop("slot")}
    %word = memref.load %table[%slot] : memref<4xi32>
    %entry = arith.index_cast %word : i32 to index
    {" ".join(lines.values())}
    scf.for %row = %first to %stop step %blocks {{
      %at = arith.muli %row, %width : index
      ascend.copy_ub2gm %out[%at], %u, burst_len = 32
      ascend.sync_pipe ALL
    }}
    scf.yield %next : index
  }}
"""
    parameters = f"%a: memref<32xi8>, %table: memref<4xi32>, %out: memref<{ROWS}x32xi8>"
    try:
        xa.compile(expand(kernel(parameters, body, "aiv", BLOCKS)))
    except xa.CompileError:
        return False
    return True


def has_fault(program, table):
    """Whether an access is out of bounds, or two blocks store one row."""
    owners = {}
    for block in range(BLOCKS):
        values = {"c0": 0, "c1": 1, "rows": ROWS, "block": block}

        def compute(*names, values=values):
            for name in names:
                op, left, right = program[name]
                values[name] = OPS[op](values[left], values[right])
            return values[names[-1]]

        values["start"] = compute("initial")
        for values["group"] in range(3):
            if compute("slot") not in range(len(table)):
                return True
            values["entry"] = table[values["slot"]]
            values["start"] = compute("low", "end", "stop", "first", "next")
            for row in range(values["first"], values["stop"], BLOCKS):
                if row not in range(ROWS) or owners.setdefault(row, block) != block:
                    return True
    return False


def is_faulty(program):
    return any(has_fault(program, each) for each in itertools.product((-3, 0, 1, 4, 20), repeat=4))


@pytest.mark.parametrize(
    "change",
    [
        {"initial": ("addi", "c0", "block")},
        {"slot": ("addi", "group", "block")},
        {"next": ("addi", "stop", "block")},
        {"next": ("subi", "stop", "c1")},
        {"low": ("addi", "entry", "c0")},
        {"stop": ("addi", "end", "c0")},
    ],
    ids=["first_start", "entry", "next_start", "overlap", "no_low_clamp", "no_high_clamp"],
)
def test_unsound_twin_is_not_proved(change):
    assert is_faulty(SOUND | change)
    assert not is_proved(SOUND | change)


def test_no_mutant_with_a_fault_is_proved():
    proved = [each for each in (SOUND, *map(mutant, range(24))) if is_proved(each)]
    assert proved[0] == SOUND
    assert len(proved) > 3
    assert not any(map(is_faulty, proved))
