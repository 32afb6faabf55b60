"""Caches the results of walks through loops and calls, so that nesting does not multiply work."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, NamedTuple

from xdsl.dialects import func, scf
from xdsl.ir import Operation, SSAValue

from ....dialect.analysis.slicing import callee_of
from ....dialect.analysis.solver import Facts
from .evaluator import Path
from .obligations import Obligation
from .state import State
from .symbolic import SymbolicWalker

Paths = list[Path[State]]


class _Summary(NamedTuple):
    exits: list[tuple[Facts, State, list[Any]]]
    """Each with the op's results."""
    obligations: list[Obligation]
    clean_visits: set[Operation]


class Summaries:
    """The results of earlier walks, by the state in which they started.

    A walk that starts as an earlier one did ends as that did, and leaves the same open.
    """

    def __init__(self, prover: SymbolicWalker, site_uses: Callable[[], int]) -> None:
        """`site_uses` counts the steps that depend on the calls and iterations leading to them."""
        self._prover, self._site_uses = prover, site_uses
        self._inputs = cache(_inputs_of)
        self._known: dict[Hashable, _Summary] = {}

    def exits(
        self, walk: Callable[[Operation, Path[State]], Paths], op: Operation, path: Path[State]
    ) -> Paths:
        if (found := self._inputs(op)) is None:
            return walk(op, path)
        prover, obligations, (code, inputs) = self._prover, self._prover.obligations, found
        values = tuple([path[each] for each in inputs])
        key = code, values, path.facts, path.state.contents(), len(prover.iterations), *path.cores
        if (summary := self._known.get(key)) is not None:
            return self._repeated(summary, op, path)
        (earlier, visits), site_uses = obligations.mark(), self._site_uses()
        ends = walk(op, path)
        if self._site_uses() == site_uses:
            exits = [(e.facts, e.state.copy(), [e[each] for each in op.results]) for e in ends]
            left_open = list(dict.fromkeys(obligations[earlier:]))
            self._known[key] = _Summary(exits, left_open, set(obligations.clean_visits[visits:]))
        return ends

    def _repeated(self, summary: _Summary, op: Operation, path: Path[State]) -> Paths:
        self._prover.obligations.extend(summary.obligations)
        self._prover.obligations.clean_visits += summary.clean_visits
        self._prover.tile_uses.note(path.state.tiles)
        ends: Paths = []
        for facts, state, results in summary.exits:
            ends.append(end := Path(path.values.copy(), facts, path.cores, state.copy()))
            end.assign(op.results, results)
            self._prover.tile_uses.note(state.tiles)
        return ends


def _inputs_of(op: Operation) -> tuple[Operation, list[SSAValue]] | None:
    """The code that a call or an outer loop runs, and the values that it takes from outside."""
    if isinstance(op, func.CallOp):
        return callee_of(op), list(op.arguments)
    if not isinstance(op, scf.ForOp):
        return None
    ops = list(op.walk())
    if not any(type(each) in (scf.ForOp, func.CallOp) for each in ops[1:]):
        return None
    inside = {*ops, *(each.parent for each in ops[1:])}
    used = dict.fromkeys(value for each in ops for value in each.operands)
    return op, [each for each in used if each.owner not in inside]
