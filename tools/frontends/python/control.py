"""Runs pieces of a Python function inside the kernel's branches and loops."""

import re
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import contextmanager
from typing import Any, TypeVar

from xdsl.ir import Block

from ....dialect.builder.control import Iterations, inside
from ....dialect.builder.scalars import Condition, Truth, is_same
from ....dialect.builder.trace import current, misuse
from ....dialect.diagnostics import CompileError, Location
from ....dialect.habits import explained
from .merging import UNBOUND, Branch, Loop
from .mutations import Watch
from .scopes import FLAGS, RESULT, RETURNED, SKIPS, Scope, Unavailable, restore, saved

Value = TypeVar("Value")


def as_refusal(error: Exception) -> CompileError:
    """For an exception of the user's code, at the line that is being translated."""
    if isinstance(error, CompileError):
        return error
    if isinstance(error, TypeError) and re.search(r"'(BlockArgument|OpResult)'", str(error)):
        fix = "apply each to the tile, as in x * s * t or x / s; or pass the result to the kernel"
        return misuse("a kernel cannot compute with run-time floats alone", fix)
    text, fix = explained(error)
    text, count = re.subn(r"'?\b(Index|Condition|Inverted|_Origin)\b'?", "'run-time value'", text)
    if count and not fix:
        fix = "on run-time values, use only + - * // %, comparisons, min, max and abs"
    refusal = misuse(text, fix)
    refusal.__cause__ = error
    return refusal


class Control:
    def __init__(self) -> None:
        self.scopes: list[Scope] = []
        """Of every call that may still be running, or whose inner functions may still be called."""
        self.watches: list[Watch] = []
        """One for each open branch or loop of the kernel."""
        self.loops: list[Loop] = []
        """All that are finished."""

    def note_outer(self, value: object, holder: object = None) -> None:
        """For a value that is read from outside a function. `scopes` are watched as it is."""
        for each in () if any(scope is holder for scope in self.scopes) else self.watches:
            each.add([value])

    @contextmanager
    def _region(self, block: Block, origin: Location) -> Generator[None]:
        values = (value for scope in self.scopes for value in scope.variables())
        self.watches.append(Watch(values, origin))
        count = len(self.scopes)
        try:
            with inside(block):
                yield
            self.watches[-1].require_unchanged()
        except Exception as error:
            # A handler around the region cannot take it: it is raised only on some paths.
            raise as_refusal(error) from error.__cause__ or error
        self.watches.pop()
        del self.scopes[count:]

    def branch(
        self, condition: Truth, chosen: Callable[[], object], otherwise: Callable[[], object]
    ) -> Any:
        """`chosen() if condition else otherwise()`, with the variables that either assigns."""
        if not isinstance(condition, Condition):
            return chosen() if condition else otherwise()
        branch, origin = Branch(condition), current().location
        scopes = self.scopes.copy()
        before, ends, values = saved(scopes), list[list[dict[str, Any]]](), list[object]()
        for block, arm in zip(branch.arms, (chosen, otherwise), strict=True):
            restore(scopes, before)
            with self._region(block, origin):
                values.append(arm())
            ends.append(saved(scopes))
        restore(scopes, [_merged(branch, *each) for each in zip(scopes, *ends, strict=True)])
        value = branch.merge(*values)
        return available(value)

    def unless_skipped(self, scope: Scope, run: Callable[[], object]) -> None:
        """Runs it where no `continue`, `break` or `return` has been reached."""
        skips = scope[SKIPS]

        def skipped() -> None:
            scope.update({each: True for each in FLAGS if is_same(scope[each], skips)})

        def not_skipped() -> None:
            scope.update(dict.fromkeys(FLAGS, False))
            run()

        if isinstance(skips, Condition):
            self.branch(skips.negated(), not_skipped, skipped)
        elif not skips:
            run()

    def loop(
        self,
        iterations: Iterations,
        assigned: Collection[tuple[Scope, Collection[str]]],
        body: Callable[[Any], None],
    ) -> None:
        """`assigned` has all the variables that `body` may assign, which gets the loop's index."""
        op, index, number, count = iterations.open()
        loop, scopes = Loop(op, number, count, current().location), self.scopes.copy()
        names = {id(each): set(each.shared) for each in scopes}
        for scope, own in assigned:
            names[id(scope)].update(own)
        variables = [
            (each, name) for each in scopes for name in sorted(names[id(each)]) if each.owns(name)
        ]

        def values() -> list[object]:
            return [scope.get(name, UNBOUND) for scope, name in variables]

        def assign(values: Iterable[object]) -> None:
            for (scope, name), value in zip(variables, values, strict=True):
                scope.pop(name, None) if value is UNBOUND else scope.update({name: value})

        before = values()
        entered = list(map(loop.enter, (name for _, name in variables), before))
        with self._region(op.body.block, loop.origin):
            assign(entered)
            if isinstance(item := index(), Iterations):
                self.loop(item, assigned, body)
            else:
                body(item)
        assign(list(map(loop.leave, before, entered, values())))
        loop.finish()
        self.loops.append(loop)


def available(value: Value) -> Value:
    if isinstance(value, Unavailable):
        raise value.refusal(RESULT)
    return value


def _merged(branch: Branch, scope: Scope, *arms: dict[str, Any]) -> dict[str, Any]:
    """Where just one arm has returned, only its flags and its result still matter."""
    if not scope.outlives_return and sum(arm[RETURNED] is True for arm in arms) == 1:
        kept = (*FLAGS, RESULT)
        arms = tuple(
            {k: v for k, v in e.items() if k in kept} if e[RETURNED] is True else e for e in arms
        )
    names = dict.fromkeys(name for arm in arms for name in arm)
    return {name: branch.merge(*(arm.get(name, UNBOUND) for arm in arms)) for name in names}
