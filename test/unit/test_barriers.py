"""Barriers between blocks, as the prover, the witness and the machine judge them."""

import random
import re
from functools import cache

import machine_kernels
import pytest
from machine_kernels import INTER_FLAG, INTER_FLAGS_IN_A_LOOP, expand, kernel
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.passes.verify.proof.attempts import prove
from xdsl_ascend.passes.verify.proof.recorder import Recorder
from xdsl_ascend.passes.verify.proof.witness import Witness

BARRIER = "ascend.sync_inter_arrive FIX, 0\nascend.sync_inter_wait MTE2, 0\n"


def function_of(text):
    (function,) = kernels_of(read_module(text, Report()))
    return function


def is_proved_without_a_witness(text):
    return not prove(function_of(text))


def static_errors(text):
    try:
        xa.compile(text)
    except xa.CompileError as error:
        return {e.problem.kind.name for e in error.report.diagnostics if e.severity == "error"}
    return set()


def machine_errors(text):
    report, _ = machine_kernels.run(text)
    return {e.problem.kind.name for e in report.diagnostics if e.severity == "error"}


@pytest.mark.parametrize("sound", [INTER_FLAG, INTER_FLAGS_IN_A_LOOP], ids=["once", "loop"])
def test_exchange_between_vector_cores_is_proved(sound):
    assert is_proved_without_a_witness(expand(sound.text))


@pytest.mark.parametrize("row", ["%core", "%mirror"], ids=["own row", "another block's"])
def test_barrier_does_not_make_a_scalar_read_safe(row):
    read = f"""
    %three = arith.constant 3 : index
    %mirror = arith.subi %three, %core : index
    %entry = memref.load %work[{row}, %c0] : memref<4x32xi8>"""
    text = expand(INTER_FLAG.text).replace("inter_wait MTE2", "inter_wait S")
    text = text.replace("// fetch", read)
    assert static_errors(text) == machine_errors(text) == {"not-modelled"}


def with_rounds_at_run_time(text):
    text = re.sub(r".*// rounds\n", "", text)
    return text.replace("@kernel(", "@kernel(%rounds: index, ")


def test_count_of_barriers_may_be_an_argument():
    assert is_proved_without_a_witness(with_rounds_at_run_time(expand(INTER_FLAGS_IN_A_LOOP.text)))


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (r".*// \w+_again\n", "", "race"),
        ("arrive MTE3", "arrive V", "race"),
        ("arrive MTE2", "arrive V", "race"),
        ("inter_wait MTE2", "inter_wait V", "race"),
        ("inter_wait MTE3", "inter_wait V", "race"),
        ("sync_inter", "sync_subblock", "race"),
        ("%round = %c0", "%round = %block", "hang"),
        ("%round = %c0", "%round = %id", "hang"),
        ("blocks = 3", "blocks = 99", "out-of-range"),
    ],
)
def test_faulty_twin_of_the_loop(old, new, kind):
    text = re.sub(old, new, expand(INTER_FLAGS_IN_A_LOOP.text))
    assert kind in static_errors(text)
    assert kind in machine_errors(text)
    assert {kind, "unproved"} & static_errors(with_rounds_at_run_time(text))


@cache
def lowered_layers(rows):
    def layer(x, w, y):
        for i, j in xa.grid((x.shape[0], 64), (32, 32), blocks=4):
            acc = xa.alloc((32, 32), xa.i32)
            a = xa.load(x[i : i + 32, 0:64], "l0a", buffers=2)
            xa.mmad(acc, a, xa.load(w[j : j + 32, 0:64].T, "l0b"), first=True)
            xa.store(y[i : i + 32, j : j + 32], acc, scale=0.125)

    array = xa.i8[rows, 64]

    @xa.kernel
    def layers(x: array, w: xa.i8[64, 64], g: array, h: array, y: array):
        layer(x, w, h)
        layer(g, w, y)

    return xa.compile(layers).ir


def two_grids(rows, barrier):
    """A tile of the second grid loads what two blocks stored in the first."""
    text = lowered_layers(rows).replace("%g[", "%h[").replace("core<aic>", "core<mix>")
    second = [*re.finditer(r"^    scf.for", text, re.MULTILINE)][1].start()
    text = text[:second] + barrier + text[second:]
    text = text.replace("ascend.init", "%is_cube = ascend.is_aic scf.if %is_cube { ascend.init")
    return text.replace("func.return", "} func.return")


@pytest.mark.parametrize("rows", ["m", 200, 1 << 20])
@pytest.mark.parametrize(
    "barrier",
    [BARRIER, "ascend.sync_pipe ALL\n" + BARRIER.replace("FIX", "M").replace("MTE2", "S")],
    ids=["FIX to MTE2", "all pipes"],
)
def test_barrier_between_two_grids_is_proved(rows, barrier):
    assert is_proved_without_a_witness(two_grids(rows, barrier))
    assert not machine_errors(two_grids(200, barrier))


@pytest.mark.parametrize(
    ("barrier", "kind"),
    [
        ("ascend.sync_pipe ALL\n", "race"),
        (BARRIER.replace("FIX", "M"), "race"),
        (BARRIER.replace("MTE2", "MTE1"), "race"),
        (BARRIER.replace("FIX", "M") + "ascend.sync_pipe ALL\n", "race"),
        (
            "%one = arith.constant 1 : index %takes_part = arith.cmpi ne, %block, %one : index\n"
            f"scf.if %takes_part {{ {BARRIER} }}\n",
            "hang",
        ),
    ],
    ids=["none", "arrives early", "waits late", "drains too late", "skipped"],
)
def test_faulty_barrier_between_two_grids(barrier, kind):
    assert kind in machine_errors(two_grids(200, barrier))
    for rows in (200, "m"):
        assert kind in static_errors(two_grids(rows, barrier))


@pytest.mark.parametrize(("pipe", "errors"), [("MTE2", set()), ("V", {"race"})])
def test_barrier_of_the_vector_cores_passes_on_what_the_cube_core_stored(pipe, errors):
    text = two_grids(200, BARRIER.replace("\n", "\nascend.sync_block_arrive FIX, 1\n", 1))
    fetch = f"""
    }} else {{
      %row = alloc 64xi8 in ub
      ascend.sync_block_wait {pipe}, 1
      ascend.sync_inter_arrive MTE2, 2
      ascend.sync_inter_wait MTE2, 2
      ascend.copy_gm2ub %row, %h, burst_len = 64
      ascend.sync_pipe ALL
    }} func.return"""
    text = text.replace("} func.return", expand(fetch))
    assert is_proved_without_a_witness(text) == (not errors)
    assert static_errors(text) == machine_errors(text) == errors


def random_exchange(seed):
    """Vector cores that read and write each other's rows, among barriers that mostly fit."""
    rng = random.Random(seed)

    def pipe(*likely):
        return rng.choice([*likely * 12, "MTE2", "MTE3", "V"])

    def step(flag):
        row = rng.choice(["%at", "%at", "%opposite"])
        call, own = rng.choice(
            [
                (f"ascend.copy_ub2gm %work[{row}], %row, burst_len = 32", "MTE3"),
                (f"ascend.copy_gm2ub %other, %work[{row}], burst_len = 32", "MTE2"),
            ]
        )
        guard = rng.choice(["", "", "%is_first", "%is_last"])
        call = f"scf.if {guard} {{ {call} }}" if guard else call
        arrive, wait = (
            f"ascend.sync_inter_arrive {pipe(own)}",
            f"ascend.sync_inter_wait {pipe('S')}",
        )
        barrier = f"{arrive}, {flag}\n{wait}, {flag}"
        drain = "ascend.sync_pipe ALL"
        return rng.choice(
            [
                *[f"{call}\n{barrier}"] * 10,
                f"{call}\n{drain}",
                f"{arrive}, {flag}\n{call}\n{wait}, {flag}\n{drain}",
                f"{call}\nscf.if %is_first {{ {drain} }}\n{barrier.replace(own, 'V', 1)}\n{drain}",
                f"{call}\nscf.if %is_first {{ {barrier} }}",
            ]
        )

    steps = [step(rng.randrange(3)) for _ in range(rng.randint(2, 4))]
    if rng.random() < 0.6:
        first = rng.randrange(len(steps))
        last = rng.randrange(first, len(steps))
        bound = rng.choice(["%c0", "%c1", "%c2", "%c4", "%c4", "%c4", "%block"])
        steps[first] = f"scf.for %round = %c0 to {bound} step %c1 {{\n{steps[first]}"
        steps[last] += "\n}"
    body = """
  %row = alloc 32xi8 in ub
  %other = alloc 32xi8 in ub
  %is_vector = ascend.is_aiv
  scf.if %is_vector {
    %width = arith.constant 32 : index
    %last = arith.constant 160 : index
    %block = ascend.block_idx
    %id = ascend.get_sub_block_id
    %is_first = arith.cmpi eq, %block, %c0 : index
    %is_last = arith.cmpi eq, %block, %c2 : index
    %pair = arith.muli %block, %c2 : index
    %core = arith.addi %pair, %id : index
    %at = arith.muli %core, %width : index
    %opposite = arith.subi %last, %at : index
    ascend.copy_gm2ub %row, %a[%at], burst_len = 32
    ascend.sync_pipe ALL
STEPS
  }
""".replace("STEPS", "\n".join(steps))
    return expand(kernel("%a: memref<6x32xi8>, %work: memref<6x32xi8>", body, "mix", 3))


def outcome(seed):
    """Whether the prover proves it, the witness finds a fault, and the machine finds one."""
    text = random_exchange(seed)
    function = function_of(text)
    witness = Witness(function, Recorder(function, None, stops=None), 20_000)
    return not prove(function), bool(witness.found), bool(machine_errors(text))


def test_prover_and_witness_agree_with_the_machine():
    outcomes = {seed: outcome(seed) for seed in range(60)}
    for seed, (is_proved, is_witnessed, faults) in outcomes.items():
        assert is_witnessed == faults, seed
        assert not (is_proved and faults), seed
    assert sum(each[0] for each in outcomes.values()) >= 15
    assert sum(each[2] for each in outcomes.values()) >= 15
