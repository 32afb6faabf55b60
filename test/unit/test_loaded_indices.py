"""Accesses at indices that a kernel loads, and faults in one iteration of a long loop."""

import pytest
from machine_kernels import expand, kernel

import xdsl_ascend as xa


def errors(body, blocks=1):
    start = """
  %u = alloc 4096xi8 in ub
  %c32 = arith.constant 32 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  ascend.copy_gm2ub %u, %a, burst_len = 4096
  ascend.sync_pipe ALL
"""
    parameters = "%a: memref<4096xi8>, %table: memref<65xi32>, %out: memref<64x32xi8>"
    try:
        xa.compile(expand(kernel(parameters, start + body, "aiv", blocks)))
    except xa.CompileError as error:
        return [each.problem for each in error.report.diagnostics if each.severity == "error"]
    return []


def load(name, index):
    return (
        f"{name}_entry = memref.load %table[{index}] : memref<65xi32>\n"
        f"{name} = arith.index_cast {name}_entry : i32 to index\n"
    )


READ_PAGE = "%at = arith.muli %page, %c64 : index ascend.copy_gm2ub %u, %a[%at], burst_len = 64"
GUARDS = {
    "clamped": "%low = arith.maxsi %x, %c0 : index %page = arith.minsi %low, LAST : index READ",
    "unsigned minimum": "%page = arith.minui %x, LAST : index READ",
    "unsigned remainder": (
        "%count = arith.addi LAST, %c1 : index %page = arith.remui %x, %count : index READ"
    ),
    "selected": (
        "%ok = arith.cmpi ule, %x, LAST : index %page = arith.select %ok, %x, %c0 : index READ"
    ),
    "skipped": (
        "%ok = arith.cmpi ule, %x, LAST : index %page = arith.addi %x, %c0 : index\n"
        "scf.if %ok { READ }"
    ),
}


def paged(guard, last):
    read = guard.replace("LAST", last).replace("READ", READ_PAGE)
    return f"scf.for %i = %c0 to %c64 step %c1 {{ {load('%x', '%i')} {read} ascend.sync_pipe ALL }}"


@pytest.mark.parametrize("name", GUARDS)
def test_page_is_proved_in_bounds_only_under_a_guard_that_fits(name):
    assert not errors(paged(GUARDS[name], "%c63"))
    assert "reads bytes" in errors(paged(GUARDS[name], "%c64"))[0].message


@pytest.mark.parametrize("name", ["unsigned minimum", "unsigned remainder", "selected", "skipped"])
def test_signed_guard_lets_a_negative_page_through(name):
    signed = GUARDS[name].replace("ui ", "si ").replace("ule", "sle")
    assert "reads bytes" in errors(paged(signed, "%c63"))[0].message


@pytest.mark.parametrize(("share", "is_proved"), [("%c16", True), ("%c32", False)])
def test_loaded_rows_are_apart_if_clamped_to_the_share_of_the_block(share, is_proved):
    body = f"""
  %block = ascend.block_idx
  %next = arith.addi %block, %c1 : index
  %first = arith.muli %block, %c16 : index
  %end = arith.addi %first, {share} : index
  {load("%x", "%block")} {load("%y", "%next")}
  %low = arith.maxsi %x, %first : index
  %high = arith.minsi %y, %end : index
  scf.for %row = %low to %high step %c1 {{
    %at = arith.muli %row, %c32 : index
    ascend.copy_ub2gm %out[%at], %u, burst_len = 32
  }}
"""
    assert ["another block" in each.message for each in errors(body, 3)] == [True] * (not is_proved)


def long_loop(odd_one, otherwise=""):
    return f"""
  %count = arith.constant 1000000 : index
  %odd_one = arith.constant {odd_one} : index
  scf.for %i = %c0 to %count step %c1 {{
    ascend.copy_gm2ub %u, %a, burst_len = 32
    %is_usual = arith.cmpi ne, %i, %odd_one : index
    scf.if %is_usual {{ ascend.sync_pipe ALL }} else {{ {otherwise} }}
    ascend.copy_ub2gm %out, %u, burst_len = 32
    ascend.sync_pipe ALL
  }}
"""


@pytest.mark.parametrize("index", [54_321, 999_999])
def test_race_in_one_late_iteration_is_named(index):
    (race,) = errors(long_loop(index))
    assert race.kind.name == "race"
    assert f"with index {index}" in race.notes[-1].message
    assert not errors(long_loop(index, "order MTE2, MTE3, 0"))
    assert not errors(long_loop(1_000_000))


def test_iterations_that_the_witness_jumps_over_may_order_what_it_sees():
    """Squares are beyond the solver, so it cannot name the one iteration that drains the pipes."""
    body = """
  %count = arith.constant 1000000 : index
  %last = arith.constant 999999 : index
  %square = arith.constant 250000000000 : index
  ascend.copy_gm2ub %u, %a, burst_len = 32
  scf.for %i = %c0 to %count step %c1 {
    %product = arith.muli %i, %i : index
    %bits = arith.xori %product, %square : index
    %drains = arith.cmpi eq, %bits, %c0 : index
    scf.if %drains { ascend.sync_pipe ALL }
    %stores = arith.cmpi eq, %i, %last : index
    scf.if %stores { ascend.copy_ub2gm %out, %u, burst_len = 32 }
  }
"""
    assert {each.kind.name for each in errors(body)} == {"unproved"}
