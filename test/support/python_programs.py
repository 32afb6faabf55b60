"""Seeded kernels with random Python control flow and helpers, whose integers all reach the result.

`mark(v)` adds a tile to the rows `16 * (v % 11)` of `out`, so `out` counts each value that is met.
As a script: python python_programs.py translate|compile COUNT [FIRST]
"""

import linecache
import logging
import random
import sys
from collections import Counter

import numpy as np

import xdsl_ascend as xa
from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.dialect.kernel import kernels_of
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC
from xdsl_ascend.dialect.target.quant import Scales
from xdsl_ascend.interpreter.reference.tiles import evaluate_tiles

PRELUDE = """
import xdsl_ascend as xa

def mark(out, acc, value):
    row = value % 11 * 16
    xa.store(out[row : row + 16], acc, accumulate=True)
"""
KERNEL = """
@xa.kernel
def program(x: xa.i8[16, 32], p: xa.i32, q: xa.i32, out: xa.i32[176, 16]):
    acc = xa.alloc((16, 16), xa.i32, unit_flag=False)
    xa.mmad(acc, xa.load(x, "l0a"), xa.load(x.T, "l0b"), first=True)
    a, b, c, f = p % 9 - 3, q % 5, 2, True
"""
HEADER = "out, acc, a, b"


class Writer:
    def __init__(self, seed):
        self.rng, self.helpers, self.count = random.Random(seed), [], 0

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def integer(self, names, depth=2):
        rng = self.rng
        if depth == 0 or rng.random() < 0.3:
            return rng.choice([*names, *names, str(rng.randint(-3, 6))])
        one, two = self.integer(names, depth - 1), self.integer(names, depth - 1)
        test, small = self.condition(names, depth - 1), rng.choice([2, 3, 5, -2])
        return rng.choice(
            [
                *(f"({one} {sign} {two})" for sign in ("+", "+", "-", "and", "or")),
                *(f"({one} {sign} {small})" for sign in ("*", "//", "%")),
                *(f"{call}({one}, {two})" for call in ("min", "max", "xa.maximum")),
                f"({one} if {test} else {two})",
                f"(7 // {one} if {one} != 0 else 1)",
                f"({test} + {one})",
                f"abs({one})",
            ]
        )

    def condition(self, names, depth=2):
        rng = self.rng
        one, two = self.integer(names, min(depth, 1)), rng.choice(names)
        if depth == 0 or rng.random() < 0.5:
            comparisons = [f"({one} {sign} {two})" for sign in ("<", "<=", "==", "!=", ">")]
            return rng.choice([*comparisons, "f", f"(0 <= {two} < 3)", f"({two} in (1, 4))"])
        left, right = self.condition(names, depth - 1), self.condition(names, depth - 1)
        joins = [f"({left} {sign} {right})" for sign in ("and", "or", "&", "|")]
        return rng.choice([*joins, f"(not {left})", f"any([{left}, {right}])"])

    def block(self, names, depth, exits):
        lines = []
        for _ in range(self.rng.randint(1, 3)):
            lines += self.statement(names, depth, exits)
        return [f"    {each}" for each in lines]

    def statement(self, names, depth, exits):
        rng, target = self.rng, self.rng.choice("abc")
        kinds = ["mark", "assign", "add", "flag", "swap"]
        kinds += ["if", "if", "when", "loop", "loop", "call", "inner", "exit", "exit"] * (depth > 0)
        match rng.choice(kinds):
            case "mark":
                return [f"mark(out, acc, {self.integer(names)})"]
            case "assign":
                return [f"{target} = {self.integer(names)} % 13"]
            case "add":
                return [f"{target} += {self.integer(names, 0)}"]
            case "flag":
                return [f"f = {rng.choice([self.condition(names, 1), 'False', 'not f'])}"]
            case "swap":
                return ["a, b = b, a"]
            case "exit":
                leave = rng.choice(exits).format(self.integer(names, 1))
                return [f"if {self.condition(names)}:", f"    {leave}"]
            case "if":
                lines = [f"if {self.condition(names)}:", *self.block(names, depth - 1, exits)]
                return lines + ["else:", *self.block(names, depth - 1, exits)] * rng.randint(0, 1)
            case "when":
                test = rng.choice(["", "~"]) + self.condition(names, 0)
                return [f"with xa.when({test}):", *self.block(names, depth - 1, exits)]
            case "loop":
                index, stop = self.name("i"), rng.choice(["3", "b % 4", "c % 3 + 1"])
                over = rng.choice(["xa.range({})", "xa.range(1, {} + 2, 2)", "range({}, 0, -1)"])
                inner = [*exits, "continue", "continue", "break"]
                body = self.block([*names, index], depth - 1, inner)
                orelse = ["else:", "    c += 1"] * (rng.random() < 0.2)
                return [f"for {index} in {over.format(stop)}:", *body, *orelse]
            case "call":
                name, body = self.name("helper"), self.block(list("abc"), depth - 1, ["return {}"])
                head = [f"def {name}({HEADER}, c=1):", "    f = a < b"]
                self.helpers += [*head, *body, "    return a + c", ""]
                return [f"{target} = {name}({HEADER}) % 7"]
            case _:
                name, body = self.name("inner"), self.block(names, depth - 1, ["return"])
                return [f"def {name}():", "    nonlocal a, b, c, f", *body, f"{name}()"]


def source(seed):
    writer = Writer(seed)
    body = [line for _ in range(2) for line in writer.block(list("abc"), 2, ["return"])]
    body.append("    mark(out, acc, a + 2 * b + 3 * c + 5 * f)")
    return PRELUDE + "\n".join(writer.helpers) + KERNEL + "\n".join(body) + "\n"


def from_cell(text, name):
    """Executes it as a notebook does: the source is only in `linecache`."""
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    exec(compile(text, name, "exec"), names := {"__name__": "cell"})
    return names


def _translated(program):
    """Evaluates the tile IR as it is, which is much faster than compiling it."""
    (function,) = kernels_of(program.translate(DEFAULT_SOC))

    def run(*arguments):
        results = evaluate_tiles(function, arguments, {}, Scales.NEAREST, report := Report())
        report.raise_if_failed()
        arguments[-1][...] = results[3].low if results else 0

    return run


def outcome(seed, *, compiles):
    """The kind of the error that refuses it, else "agrees". A difference is an assertion."""
    program = from_cell(source(seed), f"<cell {seed}>")["program"]
    x, rng = np.eye(16, 32, dtype=np.int8), random.Random(seed)
    try:
        kernel = xa.compile(program, allow_unproved=True) if compiles else _translated(program)
    except xa.CompileError as error:
        return next(e.problem.kind.name for e in error.report.diagnostics if e.severity == "error")
    for _ in range(6):
        p, q = rng.randint(-20, 20), rng.randint(-20, 20)
        expected, got = np.zeros((2, 176, 16), np.int32)
        program(x, p, q, expected)
        kernel(x, p, q, got)
        assert (got == expected).all(), f"seed {seed}, p = {p}, q = {q}\n{source(seed)}"
    return "agrees"


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[2:]), 0)[:2]
    logging.disable()
    seeds = range(first, first + count)
    print(Counter(outcome(each, compiles=sys.argv[1] == "compile") for each in seeds))
