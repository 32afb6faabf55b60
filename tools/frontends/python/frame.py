"""Translates a call of a Python function into the kernel being written, statement by statement.

What is known when compiling is simply executed. A branch or a loop on a run-time value becomes one
of the kernel, and its body is executed once, on stand-ins for what varies.
"""

import ast
import copy
import inspect
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple, cast

from ....dialect.builder.control import Iterations, When, require
from ....dialect.builder.scalars import Condition, truth_of
from ....dialect.builder.trace import current, misuse
from ....dialect.diagnostics import CompileError, Location
from .control import Control, available
from .expressions import TRANSLATOR, compiled
from .merging import is_run_time
from .operators import FIRST_ARGUMENT, Operators
from .scopes import FLAGS, RESULT, RETURNED, SKIPS, STOPS, Scope
from .source import (
    Definition,
    assigned_names,
    definition_of,
    has_private_names,
    is_library,
    outlives_return,
    own_nodes,
    shared_names,
)

_DEBUGGING = {("builtins", "print"), ("builtins", "breakpoint"), ("pdb", "set_trace")}
"""A statement that calls one of these acts in an eager run, and is left out of the kernel."""
_HELD, _CASE = "<held>", "<case>"


class _Consumer(NamedTuple):
    """The body of a `for` over a generator. It runs at each `yield`."""

    body: Callable[[object], None]
    assigned: list[tuple[Scope, Collection[str]]]


class _Generator(Iterator[Any]):
    """A call of a generator function. A `for` translates its body; all else runs it as it is."""

    def __init__(self, translate: Callable[[_Consumer], object], native: Iterator[Any]) -> None:
        self._translate, self._native, self.is_fresh = translate, native, True

    def translate(self, consumer: _Consumer) -> None:
        self._native, self.is_fresh = iter(()), False
        self._translate(consumer)

    def __next__(self) -> Any:
        self.is_fresh = False
        return next(self._native)


def translate_call(
    control: Control,
    function: FunctionType,
    definition: Definition,
    arguments: Sequence[Any],
    keywords: dict[str, Any],
    consumer: _Consumer | None = None,
) -> Any:
    bound = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
    bound.apply_defaults()
    statements, assigned, shared, outlives = _facts_of(definition)
    own = assigned | bound.arguments.keys()
    scope = Scope(function, own, shared, control.note_outer, outlives_return=outlives)
    frame, caller = _Frame(control, scope, consumer), current().location
    control.note_outer(function)
    control.scopes.append(scope)
    scope[TRANSLATOR] = frame
    for name, value in bound.arguments.items():
        scope[name] = value
    scope.update({FIRST_ARGUMENT: next(iter(bound.arguments.values()), None)})
    frame.block(statements)
    current().location, result = caller, scope.pop(RESULT)
    scope.update(dict.fromkeys(FLAGS, False))
    if not outlives:
        control.scopes[:] = [each for each in control.scopes if each is not scope]
    return available(result)


@cache
def _facts_of(definition: Definition) -> tuple[list[ast.stmt], set[str], set[str], bool]:
    """Its statements, ending in a `return`, and what `source` finds out about its variables."""
    body = definition.body
    last = ast.Return() if isinstance(body, list) else ast.Return(body)
    statements = [*(body if isinstance(body, list) else ()), ast.copy_location(last, definition)]
    return (
        statements,
        assigned_names(statements),
        shared_names(definition),
        outlives_return(definition),
    )


@cache
def _assignment(target: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Assign([target], ast.Name(_HELD, ast.Load())), target)


def _leaves(statements: Iterable[ast.AST]) -> list[ast.Break | ast.Return]:
    """The statements that end the loop with this body early."""
    found: list[ast.Break | ast.Return] = []
    for each in statements:
        if isinstance(each, ast.Break | ast.Return):
            found.append(each)
        elif isinstance(each, ast.For | ast.While):
            found += (e for e in own_nodes(each.body) if isinstance(e, ast.Return))
            found += _leaves(each.orelse)
        elif not isinstance(each, ast.FunctionDef | ast.ClassDef):
            found += _leaves(ast.iter_child_nodes(each))
    return found


class _Frame(Operators):
    def __init__(self, control: Control, scope: Scope, consumer: _Consumer | None) -> None:
        super().__init__(control, scope)
        self._consumer = consumer

    def invoke(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        kind = type(cast(object, function))
        if isinstance(function, partial):
            inner = cast("partial[Any]", function)
            return self.invoke(inner.func, (*inner.args, *arguments), inner.keywords | keywords)
        if isinstance(function, MethodType):
            return self.invoke(function.__func__, (function.__self__, *arguments), keywords)
        if isinstance(method := inspect.getattr_static(kind, "__call__", None), FunctionType):
            return self.invoke(method, (function, *arguments), keywords)
        is_plain_class = kind is type and function.__new__ is object.__new__
        if is_plain_class and isinstance(initialise := function.__init__, FunctionType):
            instance = object.__new__(function)
            self.invoke(initialise, (instance, *arguments), keywords)
            return instance
        definition = _translatable(function) if isinstance(function, FunctionType) else None
        if definition is None:
            return function(*arguments, **keywords)
        translate = partial(translate_call, self.control, function, definition, arguments, keywords)
        if inspect.isgeneratorfunction(function):
            return _Generator(translate, function(*arguments, **keywords))
        return translate()

    def block(self, statements: Sequence[ast.stmt]) -> None:
        for place, statement in enumerate(statements):
            if self.scope[SKIPS] is not False:
                self.control.unless_skipped(self.scope, partial(self.block, statements[place:]))
                return
            self._locate(statement)
            self._statement(statement)
            for each in self.control.watches[-1:]:
                each.require_unchanged()

    def _locate(self, node: ast.stmt | ast.expr) -> None:
        current().location = Location(self.scope.file, node.lineno)

    def _evaluate(self, node: ast.expr | ast.stmt) -> Any:
        return eval(compiled(node, self.scope.file), self.scope)

    def _bind(self, target: ast.expr, value: object) -> None:
        self.scope.update({_HELD: value})
        self._evaluate(_assignment(target))
        del self.scope[_HELD]

    def _statement(self, node: ast.stmt) -> None:
        scope = self.scope
        match node:
            case ast.If(test, body, orelse):
                self.choose(
                    self._evaluate(test), partial(self.block, body), partial(self.block, orelse)
                )
            case ast.For():
                self._for(node)
            case ast.While():
                self._unrolled(node, self._iterations_of(node), lambda _: self.block(node.body))
            case ast.With(items, body):
                self._with(items, body)
            case ast.Try():
                self._try(node)
            case ast.FunctionDef(name, decorator_list=decorators):
                wrappers = [self._evaluate(each) for each in decorators]
                self._evaluate(node)
                for each in reversed(wrappers):
                    scope[name] = self.call(node.lineno, each, scope[name])
            case ast.Match():
                self._match(node)
            case ast.Continue():
                scope[SKIPS] = True
            case ast.Break():
                scope[SKIPS] = scope[STOPS] = True
            case ast.Return(value):
                scope[RESULT] = value and self._evaluate(value)
                scope.update(dict.fromkeys(FLAGS, True))
            case ast.Global(names) | ast.Nonlocal(names):
                scope.declare_outer(names)
            case ast.Assert(test, message):
                self._assert(test, message)
            case ast.AnnAssign(target, _, value):
                if value is not None:
                    self._bind(target, self._evaluate(value))
            case ast.Expr(ast.Yield(value)) if self._consumer:
                self._consumer.body(value and self._evaluate(value))
            case ast.Expr(ast.YieldFrom(value)) if self._consumer:
                self._each(node, self._evaluate(value), self._consumer.body, [])
            case ast.Expr(ast.Call(function)) if self._is_for_debugging(function):
                pass
            case _:
                self._evaluate(node)

    def _is_for_debugging(self, callee: ast.expr) -> bool:
        base = callee.value if isinstance(callee, ast.Attribute) else callee
        function = self._evaluate(callee) if isinstance(base, ast.Name) else None
        return (
            getattr(function, "__module__", ""),
            getattr(function, "__name__", ""),
        ) in _DEBUGGING

    def _assert(self, test: ast.expr, message: ast.expr | None) -> None:
        holds = truth_of(self._evaluate(test))
        if isinstance(holds, Condition):
            text = message.value if isinstance(message, ast.Constant) else ast.unparse(test)
            require(holds, str(text))
        elif not holds:
            raise AssertionError(self._evaluate(message) if message else ast.unparse(test))

    def _for(self, node: ast.For) -> None:
        def body(value: object) -> None:
            self._bind(node.target, value)
            self.block(node.body)

        values = self.using(self._evaluate(node.iter))
        if inspect.isgeneratorfunction(iterate := getattr(values, "__iter__", None)):
            values = self.invoke(iterate, (), {})
        self._each(node, values, body, [node.target, *node.body])

    def _each(
        self, node: ast.stmt, values: Any, body: Callable[[object], None], parts: list[ast.AST]
    ) -> None:
        """A loop of any kind. `parts` are the syntax of what `body` executes."""
        scope, leaves = self.scope, _leaves(parts)
        names = assigned_names(parts)
        assigned = [(scope, cast(Collection[str], names))]
        assigned += self._consumer.assigned if self._consumer else ()
        if isinstance(values, _Generator) and values.is_fresh and not leaves:
            values.translate(_Consumer(partial(self._iterate, body), assigned))
        elif isinstance(values, Iterations):
            if leaves and values.is_shared_out:
                self._locate(leaves[0])
                raise misuse(
                    "the blocks run a grid's tiles side by side, so one tile cannot end the grid",
                    "skip the tile with continue, or make the grid smaller",
                )
            names |= self._flags_set_by(leaves)
            self.control.loop(values, assigned, partial(self._iterate, body))
        else:
            self._unrolled(node, values, body)
            return
        self._end_loop(node)

    def _flags_set_by(self, leaves: list[ast.Break | ast.Return]) -> set[str]:
        returns = [each for each in leaves if isinstance(each, ast.Return)]
        if not returns:
            return {STOPS} if leaves else set()
        has_result = any(each.value for each in returns)
        constants = (getattr(each.value, "value", None) for each in returns)
        seed = False if all(isinstance(each, bool) for each in constants) else 0
        self.scope[RESULT] = seed if has_result else None
        return {STOPS, RETURNED, *[RESULT] * has_result}

    def _iterate(self, body: Callable[[object], None], value: object) -> None:
        self.scope[SKIPS] = self.scope[STOPS]
        self.control.unless_skipped(self.scope, partial(body, value))
        self.scope[SKIPS] = False

    def _unrolled(
        self, node: ast.stmt, values: Iterable[object], body: Callable[[object], None]
    ) -> None:
        for value in values:
            current().spend()
            self._iterate(body, value)
            self._locate(node)
            if self.scope[STOPS] is True:
                break
            if self.scope[STOPS] is not False and not isinstance(values, Collection):
                raise misuse(
                    "whether this loop ends is known only at run time, so it cannot be unrolled",
                    "loop over a range or a list, and leave it with break",
                )
        self._end_loop(node)

    def _iterations_of(self, node: ast.While) -> Iterator[None]:
        while True:
            if isinstance(holds := truth_of(self._evaluate(node.test)), Condition):
                raise misuse(
                    "a kernel has no while loop on a run-time condition",
                    "loop with xa.range up to a bound, and leave it with break",
                )
            if not holds:
                return
            yield

    def _end_loop(self, node: ast.stmt) -> None:
        scope = self.scope
        stopped = scope[STOPS]
        scope[SKIPS] = scope[STOPS] = scope[RETURNED]
        if orelse := getattr(node, "orelse", None):
            self.choose(stopped, lambda: None, partial(self._resume, orelse))

    def _resume(self, statements: Sequence[ast.stmt]) -> None:
        self.scope.update(dict.fromkeys(FLAGS, False))
        self.block(statements)

    def _with(self, items: list[ast.withitem], body: list[ast.stmt]) -> None:
        if not items:
            self.block(body)
            return
        manager, rest = self._evaluate(items[0].context_expr), partial(self._with, items[1:], body)
        if isinstance(manager, When):
            self.control.branch(manager.condition, rest, lambda: None)
            return
        with ExitStack() as stack:
            entered = stack.enter_context(manager)
            if target := items[0].optional_vars:
                self._bind(target, entered)
            rest()

    def _try(self, node: ast.Try) -> None:
        try:
            self.block(node.body)
        except CompileError:
            raise
        except Exception as error:
            catches = (
                e for e in node.handlers if not e.type or isinstance(error, self._evaluate(e.type))
            )
            if (handler := next(catches, None)) is None:
                self._finally(node)
                raise
            self.scope.update({handler.name: error} if handler.name else {})
            self.block(handler.body)
        else:
            self.block(node.orelse)
        self._finally(node)

    def _finally(self, node: ast.Try) -> None:
        flags = {each: self.scope[each] for each in FLAGS}
        self._resume(node.finalbody)
        if self.scope[SKIPS] is not False:
            raise misuse("a kernel cannot leave a finally clause early", "move that out of it")
        self.scope.update(flags)

    def _match(self, node: ast.Match) -> None:
        """Python chooses the case, so the subject has to be known when compiling."""
        if is_run_time(subject := self._evaluate(node.subject)):
            raise misuse("match cannot take a run-time value", "write it with if and elif")
        chooser = copy.deepcopy(node)
        chooser.subject = ast.Name(_HELD, ast.Load())
        self.scope.update({_HELD: subject})
        for number, case in enumerate(chooser.cases):
            choice = ast.Assign([ast.Name(_CASE, ast.Store())], ast.Constant(number))
            case.body = [ast.copy_location(choice, node)]
        self._evaluate(chooser)
        del self.scope[_HELD]
        if (number := self.scope.pop(_CASE, None)) is not None:
            self.block(node.cases[int(number)].body)


def _translatable(function: FunctionType) -> Definition | None:
    """Any other function is called as it is. If it meets a run-time branch or loop, that fails."""
    is_compiled_here = function.__name__ == "<lambda>" and isinstance(function.__globals__, Scope)
    definition = None if is_compiled_here or is_library(function) else definition_of(function)
    return None if definition is None or has_private_names(definition) else definition
