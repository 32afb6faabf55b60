"""Proofs of kernels with work on the vector cores, against the machine and against faulty twins."""

import machine_kernels
import pytest
from reading import read_module
from vector_kernels import SOUND, TWINS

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
