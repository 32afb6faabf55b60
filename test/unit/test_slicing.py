"""Def-use chains through views, selects, branches, loops and calls."""

import pytest
from reading import read_module

from xdsl_ascend.dialect.analysis import slicing
from xdsl_ascend.dialect.diagnostics import Report

SOURCE = """
func.func @same(%given: memref<8xi8>) -> memref<8xi8> {
  func.return %given : memref<8xi8>
}
func.func @f(%a: memref<8xi8>, %b: memref<8xi8>, %c: memref<8xi8>, %flag: i1, %n: index)
    attributes {ascend.core = #ascend.core<aic>} {
  %one = arith.constant 1 : index
  %picked = arith.select %flag, %a, %b : memref<8xi8>
  %returned = func.call @same(%c) : (memref<8xi8>) -> memref<8xi8>
  %last = scf.for %i = %one to %n step %one iter_args(%carried = %picked) -> (memref<8xi8>) {
    %twice = arith.addi %i, %i : index
    %next = scf.if %flag -> (memref<8xi8>) {
      scf.yield %carried : memref<8xi8>
    } else {
      scf.yield %returned : memref<8xi8>
    }
    scf.yield %next : memref<8xi8>
  }
  %view = memref.subview %last[0] [4] [1] : memref<8xi8> to memref<4xi8, strided<[1]>>
  func.return
}
"""


@pytest.fixture(scope="module")
def values():
    ops = list(read_module(SOURCE, Report()).walk())
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    found = [*(each for op in ops for each in op.results), *(e for b in blocks for e in b.args)]
    return {each.name_hint: each for each in found}


def names(found):
    return {each.name_hint for each in found}


def test_a_view_has_every_array_that_can_reach_it_as_a_root(values):
    assert names(slicing.roots(values["view"])) == {"a", "b", "c"}
    assert names(slicing.roots(values["picked"])) == {"a", "b"}


def test_an_induction_variable_depends_on_start_and_step_but_is_a_copy_of_nothing(values):
    assert names(slicing.trace_backward([values["twice"]])) == {"twice", "i", "one"}
    assert slicing.sources_of(values["i"]) == []


def test_tracing_stops_where_it_is_told_to(values):
    picked, start = values["picked"], [values["view"]]
    back = slicing.trace_backward(start, slicing.sources_of, lambda value: value is picked)
    assert names(back) & {"picked", "a", "b", "c"} == {"picked", "c"}
    forward = slicing.trace_forward([values["a"]], stop=lambda use: use.operation.name == "scf.for")
    assert names(forward) == {"a", "picked"}


@pytest.mark.parametrize(
    ("backward", "forward"),
    [
        (slicing.sources_of, slicing.destinations_of),
        (slicing.dependencies_of, slicing.dependents_of),
    ],
)
def test_the_two_directions_agree(values, backward, forward):
    everything = values.values()
    up = {(a, b) for b in everything for a in slicing.trace_backward([b], backward)}
    down = {(a, b) for a in everything for b in slicing.trace_forward([a], forward)}
    assert up == down
