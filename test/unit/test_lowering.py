"""What the lowering promises of its output, besides the right result."""

import re

import pytest
from xdsl.dialects import arith, scf

import xdsl_ascend as xa
from xdsl_ascend.dialect.ops import InstructionOp
from xdsl_ascend.dialect.scalars import DIVISIONS
from xdsl_ascend.dialect.target.hardware import CoreKind, Pipe
from xdsl_ascend.dialect.target.instructions.multiply import Mmad
from xdsl_ascend.dialect.target.instructions.sync import Lock, SyncPipe, Unlock
from xdsl_ascend.passes.verify.proof.recorder import Recorder


def w8a8(m, k, n, buffers=2):
    @xa.kernel
    def kernel(
        x: xa.i8[m, k], w: xa.i8[n, k], bias: xa.i32[n], scales: xa.f32[n], out: xa.f16[m, n]
    ):
        for i, j in xa.grid((m, n), (64, 64), blocks=2):
            acc = xa.alloc((64, 64), xa.i32, buffers=buffers)
            for s in xa.range(0, k, 64):
                a = xa.load(x[i : i + 64, s : s + 64], "l0a", buffers=buffers)
                b = xa.load(w[j : j + 64, s : s + 64].T, "l0b", buffers=buffers)
                xa.mmad(acc, a, b, first=s == 0, bias=bias[j : j + 64])
            xa.store(out[i : i + 64, j : j + 64], acc, scale=scales[j : j + 64])

    return xa.compile(kernel)


def multiplies_awaited(kernel, load):
    """For each such load of block 0, how many multiplies have to finish before it starts."""
    trace = Recorder(kernel.function, None, stops=None).record(0, (CoreKind.AIC, 0), 10**6)
    known, unlocked, issued, awaited = dict.fromkeys(Pipe, 0), {}, 0, []
    for call in (event.call.issued for event in trace.events):
        issued += isinstance(call, Mmad)
        if isinstance(call, Unlock):
            done = issued if call.on is Pipe.M else known[call.on]
            unlocked[call.mutex_id] = max(done, unlocked.get(call.mutex_id, 0))
        elif isinstance(call, Lock):
            known[call.on] = max(known[call.on], unlocked.get(call.mutex_id, 0))
        elif isinstance(call, SyncPipe) and call.on is Pipe.ALL:
            known = dict.fromkeys(Pipe, issued)
        elif call.name == load:
            awaited.append(known[call.pipe])
    return awaited


@pytest.mark.parametrize("buffers", [1, 2, 3])
def test_a_load_waits_only_for_the_multiply_that_read_its_slot(buffers):
    kernel = w8a8(64, 5 * 64, 4 * 64, buffers)
    slices = range(10)
    assert multiplies_awaited(kernel, "copy_l12l0a") == [max(0, i + 1 - buffers) for i in slices]
    from_gm = multiplies_awaited(kernel, "copy_gm2l1_nd2nz")
    assert max(from_gm) == 10 - 2 * buffers


def test_removing_any_one_lock_or_barrier_is_caught():
    lines = w8a8(100, 200, 150).ir.split("\n")
    orders = re.compile(r"ascend\.(lock|unlock|sync_pipe (?!ALL))")
    places = [place for place, line in enumerate(lines) if orders.search(line)]
    assert len(places) > 20
    for place in places:
        with pytest.raises(xa.CompileError):
            xa.compile("\n".join(lines[:place] + lines[place + 1 :]), werror=True)


def test_removing_any_one_section_is_caught_as_a_race():
    schedule = xa.Schedule(
        tile=(64, 64), k_l0=32, k_l1=64, accumulators=2, cores=1, resident="none"
    )
    lines = xa.matmul(200, 300, 150, schedule=schedule).ir.split("\n")
    locks = [place for place, line in enumerate(lines) if "ascend.lock" in line]
    kinds = []
    for place in locks:
        unlock = lines[place].strip().replace("lock", "unlock", 1)
        end = next(at for at in range(place, len(lines)) if lines[at].strip() == unlock)
        try:
            xa.compile("\n".join(e for at, e in enumerate(lines) if at not in (place, end)))
        except xa.CompileError as error:
            kinds.append({each.problem.kind.name for each in error.report.diagnostics})
    assert len(kinds) == len(locks) == 6
    assert all("race" in each for each in kinds)


def test_the_k_loop_holds_no_division_setting_full_barrier_or_invariant():
    (mmad,) = (op for op in w8a8(1000, 1000, 1000).module.walk() if op.name == "ascend.mmad")
    loop = mmad.parent_op()
    assert isinstance(loop, scf.ForOp)
    for op in loop.body.walk():
        assert not isinstance(op, (*DIVISIONS, arith.ConstantOp))
        if isinstance(op, InstructionOp):
            assert not op.instruction.sets
            assert op.arguments.get("on") != "ALL"
        elif op.results:
            assert any(loop.is_ancestor(each.owner) for each in op.operands)


def test_the_length_does_not_grow_with_the_problem():
    small, large = (w8a8(*sizes) for sizes in ((1000, 1000, 1000), (100_000, 50_000, 70_000)))
    counts = [sum(isinstance(op, InstructionOp) for op in e.module.walk()) for e in (small, large)]
    assert counts[0] == counts[1]
    assert abs(small.source.count(";") - large.source.count(";")) <= 3


def test_its_output_compiles_to_itself():
    kernel = w8a8(100, 200, 150)
    again = xa.compile(kernel.ir)
    assert again.ir == kernel.ir
