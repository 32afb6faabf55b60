"""Proofs of kernels with work on the vector cores, against the machine and against faulty twins."""

import machine_kernels
import pytest
import vector_tile_kernels as tiles
from reading import read_module
from vector_kernels import SOUND, TWINS, vector_to_cube

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.passes.verify.proof.attempts import prove
from xdsl_ascend.passes.verify.proof.recorder import Recorder
from xdsl_ascend.passes.verify.proof.witness import Witness

# The last tile has one row, so the second vector core's share of it is empty.
SMALL = 97, 2


def function_of(text):
    (function,) = kernels_of(read_module(text, Report()))
    return function


def witnessed(text):
    function = function_of(text)
    witness = Witness(function, Recorder(function, lambda _: 0, None), 20_000)
    assert witness.is_whole
    return {problem.kind.name for _, problem in witness.found}


def met_by_the_machine(text):
    return {each.problem.kind.name for each in machine_kernels.run(text)[0].diagnostics}


@pytest.mark.parametrize("rows", [97, 1_000_001, None])
@pytest.mark.parametrize("sound", SOUND)
def test_sound_kernel_is_proved_without_a_witness(sound, rows):
    assert prove(function_of(sound(rows, 28))) == []


def with_some_k(text):
    condition = '%some = arith.cmpi sgt, %x.1, %c0 : index  ascend.require %some, "k > 0"'
    return text.replace("%block =", f"{condition}\n%block =")


LOWERED = {
    "per_token": tiles.per_token_w8a8(4097, 4096, 6145, (128, 256), tiles.GELU),
    "dynamic": tiles.dynamic_w8a8("m", 200, 1000),
    "softmax": tiles.softmax("m", "n", 8, 128),
    "rms_norm": tiles.rms_norm("m", 10_000, 8, 128),
    "ragged_weights": tiles.weight_only("m", 1000, 1001),
    "int4_weights": tiles.weight_only("m", 1000, "n", "i4"),
    "weights_of_any_size": with_some_k(tiles.weight_only("m", "k", "n")),
}


@pytest.mark.parametrize("name", LOWERED)
def test_large_tile_program_is_proved_without_a_witness(name):
    assert prove(xa.compile(LOWERED[name]).function) == []


def test_slabs_that_a_run_time_count_fills_are_followed():
    def filling(count):
        loop = f"%few = arith.minsi %m, %2 : index  scf.for %slab = %0 to {count}"
        text = vector_to_cube(None, 2).replace("scf.for %slab = %0 to %2", loop)
        return function_of(text.replace("burst_count = 2", "burst_count = %few"))

    def copies_unwritten_bytes(function):
        found = (each for attempt in prove(function) for each in attempt.prover.obligations)
        return any(each.op.name == "ascend.copy_l12l0a" for each in found)

    assert not copies_unwritten_bytes(filling("%few"))
    assert copies_unwritten_bytes(filling("%0"))


@pytest.mark.parametrize("sound", SOUND)
def test_sound_kernel_runs_cleanly(sound):
    assert met_by_the_machine(sound(*SMALL)) == witnessed(sound(*SMALL)) == set()


@pytest.mark.parametrize("twin", TWINS, ids=str)
def test_machine_and_witness_meet_the_fault_of_a_twin(twin):
    assert twin.fault in met_by_the_machine(twin.text(*SMALL)) & witnessed(twin.text(*SMALL))


@pytest.mark.parametrize("twin", TWINS, ids=str)
def test_twin_of_any_size_is_an_error(twin):
    with pytest.raises(xa.CompileError, match=rf"\[{twin.fault}\]"):
        xa.compile(twin.text(None, 2))
