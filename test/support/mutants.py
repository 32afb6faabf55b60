"""Seeded one-step mutants of sound kernels, judged by the static checks and by the machine.

Run it for the counts of a long run: `python test/support/mutants.py COUNT [FIRST [SOURCE...]]`.
"""

import logging
import random
import sys
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import machine_kernels
import ml_dtypes  # noqa: F401  It gives NumPy the name bfloat16.
import numpy as np
import vector_kernels
import vector_tile_kernels
from legal_kernels import legal_kernel
from random_products import random_product
from reading import read_module
from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

import xdsl_ascend as xa
from xdsl_ascend.dialect import faults
from xdsl_ascend.dialect.diagnostics import CompileError, Report, Severity, collecting
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.ops import OFFSET, InstructionOp
from xdsl_ascend.dialect.target.hardware import ceil_div
from xdsl_ascend.dialect.target.operands import Choice, Flag, Integer, PointerOperand
from xdsl_ascend.dialect.vector.op import VectorOp
from xdsl_ascend.interpreter.simulation import run_kernel
from xdsl_ascend.passes.verify import VerifyPass
from xdsl_ascend.passes.verify.structure import structure_findings
from xdsl_ascend.tools.api.binding import Binding
from xdsl_ascend.tools.api.storage import module_text
from xdsl_ascend.tools.frontends.mlir import new_context

_MULTIPLIES = range(4, 60)


def generated(seed):
    case = legal_kernel(seed)
    return case.text, case.arguments


def written_by_hand(seed):
    text = machine_kernels.expand(
        random.Random(seed).choice([*machine_kernels.SOUND.values()]).text
    )
    arrays = machine_kernels.run(text)[1]
    return text, [np.zeros_like(e, np.int8) if e.dtype == np.uint8 else e for e in arrays]


def lowered(seed):
    """A product of a fixed size, with enough multiplies for loops, and still quick to run."""
    rng = random.Random(seed)
    while True:
        product = random_product(rng.randrange(1 << 32))
        (m, k, n), schedule = product.sizes, product.options["schedule"]
        rows, columns = schedule.tile if schedule else (64, 64)
        if m and ceil_div(m, rows) * ceil_div(n, columns) * ceil_div(k, 32) in _MULTIPLIES:
            return product.compile().ir, product.arguments


def vector_by_hand(seed):
    rng = random.Random(seed)
    text = rng.choice(vector_kernels.SOUND)(rng.randint(1, 200), rng.randint(1, 3))
    return text, machine_kernels.run(text)[1]


def vector_lowered(seed):
    rng = random.Random(seed)
    m, k, n = rng.randint(1, 100), rng.randint(1, 150), rng.randint(1, 100)
    make, *sizes = rng.choice(
        [
            (vector_tile_kernels.per_token_w8a8, k, n),
            (vector_tile_kernels.dynamic_w8a8, k, n),
            (vector_tile_kernels.row_quantisation, k, rng.randint(4, 16)),
            (vector_tile_kernels.softmax, n, 8, 100),
            (vector_tile_kernels.weight_only, k, n),
            (vector_tile_kernels.negated_in_place, k, n),
            (vector_tile_kernels.chained,),
        ]
    )
    kernel = xa.compile(make(m, *sizes))
    shapes = [(each.shape, each.pointer.element.dtype_name) for each in kernel.function.parameters]
    return kernel.ir, [np.ones(*each) for each in shapes]


SOURCES = [generated, written_by_hand, lowered, vector_by_hand, vector_lowered]


def _nearby(number, rng):
    return rng.choice(
        [0, number + 1, number - 1, number * 2, number // 2, number + 16, number + 32]
    )


def _delete(op, rng):
    Rewriter.erase_op(op)


def _move(op, rng):
    others = list(op.get_toplevel_object().body.walk())
    place = others.index(op) + rng.choice([-8, -4, -3, -2, -1, 2, 3, 4, 5, 9])
    target = others[min(max(place, 1), len(others) - 1)]
    if not op.is_ancestor(target):
        op.detach()
        Rewriter.insert_op(op, InsertPoint.before(target))


def _alter_vector(op, rng):
    """Changes the rows, the columns, or the place or the pitch of one operand."""
    sizes, ports = {"rows": op.rows, "columns": op.columns}, list(op.ports.values())
    index = rng.choice([i for i, each in enumerate(ports) if not each.is_scalar])
    field = rng.choice([*sizes, "offset", *["pitch"] * bool(ports[index].pitch)])
    old = sizes[field] if field in sizes else getattr(ports[index], field)
    new = abs(_nearby(old if isinstance(old, int) else 1, rng))
    if field in sizes:
        sizes[field] = new
    else:
        ports[index] = ports[index]._replace(**{field: new})
    inputs, outputs = ports[: len(op.inputs)], ports[len(op.inputs) :]
    body = op.detach_region(op.body)
    Rewriter.replace_op(op, VectorOp(**sizes, inputs=inputs, outputs=outputs, body=body))


def _alter(op, rng):
    if isinstance(op, VectorOp):
        _alter_vector(op, rng)
        return
    arguments = op.arguments
    operand = rng.choice([each for each in op.instruction.operands.values() if not each.reserved])
    name = operand.name + OFFSET * isinstance(operand, PointerOperand)
    old = arguments.get(name, 0 if isinstance(operand, PointerOperand) else operand.default)
    if isinstance(operand, Choice):
        arguments[name] = rng.choice(list(operand.enum))
    elif isinstance(operand, Flag):
        arguments[name] = rng.random() < 0.5 if isinstance(old, SSAValue) else not old
    elif isinstance(operand, PointerOperand):
        arguments[name] = rng.choice([0, 1, 16, 256, 512, 4096])
    elif isinstance(operand, Integer):
        arguments[name] = _nearby(old if isinstance(old, int) else 1, rng) % 2**64
    else:
        arguments[name] = rng.choice([float("nan"), float("inf"), 1e-40, 3.0])
    Rewriter.replace_op(op, op.of(arguments))


def _alter_scalar(op, rng):
    """Gives one use of a value a nearby number, in a loop's bounds or in index arithmetic."""
    index = rng.randrange(3 if isinstance(op, scf.ForOp) else 2)
    old = op.operands[index]
    number = old.owner.value.value.data if isinstance(old.owner, arith.ConstantOp) else 1
    Rewriter.insert_op(
        new := arith.ConstantOp(IntegerAttr(_nearby(number, rng), old.type)), InsertPoint.before(op)
    )
    op.operands[index] = new.result


def mutant(seed, sources):
    """The text of a changed kernel that the machine can take, and its arguments."""
    rng = random.Random(seed)
    text, arguments = rng.choice(sources)(seed)
    while True:
        module = read_module(text, Report())
        before = module_text(module)
        calls = [op for op in module.walk() if isinstance(op, InstructionOp)]
        vectors = [op for op in calls if isinstance(op, VectorOp)]
        scalars = [
            op
            for op in module.walk()
            if isinstance(op, scf.ForOp | arith.SignlessIntegerBinaryOperation | arith.CmpiOp)
            and str(op.operands[0].type) == "index"
        ]
        mutate, ops = rng.choice(
            [
                (_delete, calls),
                (_move, calls),
                *[(_alter, [op for op in calls if op.instruction.operands])] * 2,
                *[(_alter, vectors)] * bool(vectors),
                *[(_alter_scalar, scalars)] * bool(scalars),
            ]
        )
        mutate(rng.choice(ops), rng)
        with suppress(CompileError):
            after = module_text(module)
            if after != before and not list(structure_findings(read_module(after, Report()))):
                return after, arguments


class Outcome(NamedTuple):
    static: str
    """error, unproved or proved"""
    machine: str
    """fault, data, warning or clean"""
    text: str
    reports: str

    @property
    def is_missed(self):
        return self.machine == "fault" and self.static == "proved"

    @property
    def is_false_alarm(self):
        return self.static == "error" and self.machine == "clean"


def judge(seed, sources=SOURCES):
    text, arguments = mutant(seed, sources)
    static = Report(sources={"<text>": text})
    module = read_module(text, static)
    with suppress(CompileError), collecting(static):
        VerifyPass(allow_unproved=True).apply(new_context(), module)
    (kernel,) = kernels_of(module)
    machine = Report(sources=static.sources)
    binding = Binding(kernel, arguments)
    with np.errstate(all="ignore"):
        run_kernel(kernel, binding.values, binding.sizes, machine)
    said = {each.severity for each in static.diagnostics}
    verdict = "error" if Severity.ERROR in said else "proved"
    if verdict != "error" and any(e.problem.kind.name == "unproved" for e in static.diagnostics):
        verdict = "unproved"
    errors = [each for each in machine.diagnostics if each.severity is Severity.ERROR]
    lines = text.split("\n")
    if errors:
        is_data = all(_reads_a_table(each, lines) for each in errors)
        run = "data" if is_data else "fault"
    else:
        warns = any(each.severity is Severity.WARNING for each in machine.diagnostics)
        run = "warning" if warns else "clean"
    return Outcome(verdict, run, text, f"static:\n{static}machine:\n{machine}")


def _reads_a_table(diagnostic, lines):
    """Such a fault is in the values that reach FB, which are the caller's data."""
    kinds = faults.BAD_SCALE, faults.NUMBER_AS_WORD, faults.SIGN_BIT
    line = lines[diagnostic.location.line - 1]
    return diagnostic.problem.kind in kinds and ("mode = V" in line)


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[1:3]), 0)[:2]
    chosen = [each for each in SOURCES if each.__name__ in sys.argv[3:]] or SOURCES
    logging.disable()
    counts = Counter()
    for seed in range(first, first + count):
        outcome = judge(seed, chosen)
        counts[outcome[:2]] += 1
        if outcome.is_missed or outcome.is_false_alarm:
            print(f"seed {seed}\n{outcome.reports}", flush=True)
    for (static, machine), number in sorted(counts.items()):
        print(f"{number:6}  static: {static:9} machine: {machine}")
