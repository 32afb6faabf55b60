"""The prover does no work twice, and what it leaves out changes no verdict."""

import pytest
from mutants import SOURCES, mutant
from reading import read_module

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.passes.verify import properties
from xdsl_ascend.passes.verify.proof import attempts, symbolic, verdict
from xdsl_ascend.passes.verify.proof.loops import LoopProof
from xdsl_ascend.passes.verify.proof.summaries import Summaries

GM, UB = "memref<4096xi8>", "memref<256xi8, #ascend.space<ub>>"
LOAD = "ascend.copy_gm2ub %u, %x[%at], burst_len = 32\nascend.sync_pipe ALL"
STORE = "ascend.copy_ub2gm %y, %u, burst_len = 32"
ROUND_TRIP = f"{LOAD}\n{STORE}\nascend.sync_pipe ALL"


def kernel(body, name="k", buffer=UB):
    return f"""func.func @{name}(%x: {GM}, %y: {GM}, %n: index)
        attributes {{ascend.core = #ascend.core<aiv>}} {{
      %at = arith.constant 0 : index
      %one = arith.constant 1 : index
      %two = arith.constant 2 : index
      %trips = arith.constant 1000 : index
      %u = memref.alloc() : {buffer}
      ascend.init
      ascend.disable_dma_atomic
      {body}
      ascend.sync_pipe ALL
      func.return
    }}"""


def nest(body, depth, stop="%trips"):
    for level in range(depth):
        body = f"scf.for %i{level} = %at to {stop} step %one {{\n{body}\n}}"
    return body


def call(level, at="%at"):
    return f"func.call @f{level}(%x, %y, %u, {at}) : ({GM}, {GM}, {UB}, index) -> ()"


def call_tree(leaf, depth):
    """Functions of which each calls the one before it twice."""
    bodies = [leaf, *(f"{call(level)}\n{call(level)}" for level in range(depth))]
    return "".join(
        f"func.func private @f{level}(%x: {GM}, %y: {GM}, %u: {UB}, %at: index) {{\n"
        f"{body}\nfunc.return\n}}\n"
        for level, body in enumerate(bodies)
    )


def failed_attempts(text):
    (only,) = kernels_of(read_module(text, Report()))
    return attempts.prove(only)


def test_deeply_nested_loops_are_proved():
    assert failed_attempts(kernel(nest(ROUND_TRIP, 24))) == []


def test_a_race_between_iterations_of_nested_loops_is_an_error():
    with pytest.raises(xa.CompileError, match=r"\[race\]"):
        xa.compile(kernel(nest(f"{LOAD}\n{STORE}", 24, "%two")))


def test_a_deep_tree_of_calls_is_proved():
    assert failed_attempts(call_tree(ROUND_TRIP, 24) + kernel(call(24))) == []


@pytest.mark.parametrize(
    ("later", "fault"),
    [
        (f"{STORE}\n{call(20)}", "race"),
        (f"%end = arith.constant 4096 : index\n{call(20, '%end')}", "out-of-bounds"),
    ],
    ids=["another state", "another argument"],
)
def test_a_sound_call_does_not_stand_for_a_faulty_one(later, fault):
    text = call_tree(ROUND_TRIP, 20) + kernel(f"{call(20)}\n{later}")
    (attempt,) = failed_attempts(text)
    assert fault in {kind.name for _, kind in attempt.left_open}


def test_a_walk_that_takes_too_many_steps_is_refused_with_a_way_out(monkeypatch):
    text = kernel(nest(ROUND_TRIP, 4, "%n"))
    xa.compile(text)
    monkeypatch.setattr(symbolic, "_STEPS", 300)
    monkeypatch.setattr(verdict, "_STEPS", 500)
    with pytest.raises(xa.CompileError, match=r"(?s)too many paths through.*join nested loops"):
        xa.compile(text)


@pytest.fixture
def proved_names(monkeypatch):
    names, prove = [], properties.prove_with_requirements
    monkeypatch.setattr(
        properties, "prove_with_requirements", lambda each: names.append(each.name) or prove(each)
    )
    return names


def test_kernels_that_differ_only_in_name_are_proved_once(proved_names):
    xa.compile(kernel(ROUND_TRIP, "first") + kernel(ROUND_TRIP, "second"))
    assert proved_names == ["first"]


def test_a_kernel_with_a_smaller_buffer_has_a_proof_of_its_own():
    small = UB.replace("256", "16")
    with pytest.raises(xa.CompileError, match=r"\[out-of-bounds\]"):
        xa.compile(kernel(ROUND_TRIP, "first") + kernel(ROUND_TRIP, "second", small))


def test_each_copy_of_a_faulty_kernel_is_reported():
    with pytest.raises(xa.CompileError) as raised:
        xa.compile(kernel(STORE, "first") + kernel(STORE, "second"))
    assert str(raised.value).count("[unwritten]") == 2


def test_a_tile_that_a_late_iteration_spoils_is_gone_after_the_loop():
    """No iteration reads the matrix, so the loop is not walked again when its head loses it."""

    def text(spoiled):
        l1 = "memref<2x4096xi8, #ascend.space<l1>>"
        return f"""func.func @k(%x: {GM}, %n: index)
            attributes {{ascend.core = #ascend.core<aic>}} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %l1 = memref.alloc() : {l1}
          %l0 = memref.alloc() : memref<4096xi8, #ascend.space<l0a>>
          ascend.init
          ascend.set_gm2l1_nz_para dst_nz_c0_stride = 32
          ascend.copy_gm2l1_nd2nz %l1, %x, loop1_src_stride = 64, n_value = 32, d_value = 64
          ascend.set_gm2l1_nz_para dst_nz_c0_stride = 64
          ascend.sync_pipe ALL
          scf.for %i = %c0 to %n step %c1 {{
            %slot = arith.remsi %i, %c2 : index
            %is_even = arith.cmpi eq, %slot, %c0 : index
            scf.if %is_even {{
              %is_late = arith.cmpi sgt, %i, %c1 : index
              scf.if %is_late {{
                ascend.copy_gm2l1_nd2nz %l1[{spoiled}], %x, loop1_src_stride = 64,
                    n_value = 32, d_value = 64
              }}
            }}
            ascend.sync_pipe ALL
          }}
          %slot = arith.remsi %n, %c2 : index
          %is_even = arith.cmpi eq, %slot, %c0 : index
          scf.if %is_even {{
            ascend.copy_l12l0a %l0, %l1, m_step = 2, k_step = 2, src_stride = 2, dst_stride = 2
          }}
          ascend.sync_pipe ALL
          func.return
        }}"""

    assert failed_attempts(text(spoiled=4096)) == []
    assert failed_attempts(text(spoiled=0)) != []


def test_mutants_leave_the_same_open_without_the_shortcuts(monkeypatch):
    def left_open(kernels):
        return [[(bool(e.stop), e.left_open) for e in attempts.prove(each)] for each in kernels]

    texts = (mutant(seed, SOURCES)[0] for seed in range(500, 512))
    kernels = [each for text in texts for each in kernels_of(read_module(text, Report()))]
    found = left_open(kernels)
    monkeypatch.setattr(LoopProof, "_drop_idle_tiles", lambda *_: None)
    monkeypatch.setattr(Summaries, "exits", lambda _, walk, op, path: walk(op, path))
    assert found == left_open(kernels)
    assert [] in found and any(found)
