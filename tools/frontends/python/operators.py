"""The parts of an expression that Python lets no class overload, on run-time values."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, cast

from ....dialect.builder.control import Range
from ....dialect.builder.scalars import Condition, Traced, integer, maximum, minimum, truth_of
from ....dialect.builder.tiles import Matrix
from ....dialect.builder.trace import current, misuse
from ....dialect.diagnostics import Location
from .control import Control
from .merging import is_scalar
from .scopes import Scope

Thunk = Callable[[], object]


class _Key:
    def __getitem__(self, key: object) -> object:
        return key


class Operators(ABC):
    """Compiled expressions call these methods; see `expressions`."""

    key = _Key()

    def __init__(self, control: Control, scope: Scope) -> None:
        self.control, self.scope = control, scope

    @abstractmethod
    def invoke(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Calls what is no built-in that needs care."""

    def call(self, line: int, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        current().location = Location(self.scope.file, line)
        for each in (getattr(function, "__self__", None), *arguments, *keywords.values()):
            self.using(each)
        if function in (builtins.any, builtins.all) and len(arguments) == 1 and not keywords:
            return self._quantified(iter(arguments[0]), stops_at=function is builtins.any)
        if function in (min, max) and not keywords and arguments:
            items = tuple(arguments[0]) if len(arguments) == 1 else arguments
            if any(isinstance(each, Traced) for each in items):
                return reduce(minimum if function is min else maximum, items)
            return function(items)
        if any(isinstance(each, Traced) for each in arguments) and not keywords:
            if function is range:
                return Range.like_python(*arguments)
            if function in (int, bool) and len(arguments) == 1:
                return integer(arguments[0]) if function is int else truth_of(arguments[0])
            if function in (isinstance, type):
                stand_in = False if isinstance(arguments[0], Condition) else 0
                return function(stand_in, *arguments[1:])
        return self.invoke(function, arguments, keywords)

    def choose(self, test: object, chosen: Thunk, otherwise: Thunk) -> Any:
        return self.control.branch(truth_of(test), chosen, otherwise)

    def both(self, left: object, right: Thunk) -> Any:
        return self.choose(left, right, lambda: False if isinstance(left, Condition) else left)

    def either(self, left: object, right: Thunk) -> Any:
        return self.choose(left, lambda: True if isinstance(left, Condition) else left, right)

    def negate(self, value: object) -> object:
        truth = truth_of(value)
        return truth.negated() if isinstance(truth, Condition) else not truth

    def identical(self, left: object, right: object) -> bool:
        if (
            any(isinstance(each, Traced) for each in (left, right))
            and is_scalar(left)
            and is_scalar(right)
        ):
            raise misuse("'is' cannot compare a value that is known only at run time", "use ==")
        return left is right

    def contains(self, item: Any, container: Any) -> object:
        members = cast(Iterable[Any], container) if isinstance(container, tuple | list) else ()
        if isinstance(item, Traced) and isinstance(container, range) and container.step > 0:
            offset = integer(item) - container.start
            return (offset >= 0) & (item < container.stop) & (offset % container.step == 0)
        if any(isinstance(each, Traced) for each in (item, *members)):
            equals = (item == each for each in cast(Iterable[Any], container))
            return self._quantified(equals, stops_at=True)
        return item in container

    def item(self, container: Any, key: object) -> Any:
        if isinstance(key, Traced) and not isinstance(container, Matrix):
            raise misuse(
                f"a Python {type(container).__name__} cannot take an index from run time",
                "pass the table to the kernel as an xa.i32 array, or unroll the loop with range",
            )
        return container[key]

    def assign(self, name: str, value: object) -> object:
        self.scope[name] = value
        return value

    def changing(self, value: object) -> object:
        for each in self.control.watches[-1:]:
            each.require_own(value)
        return value

    def using(self, value: object) -> object:
        for each in self.control.watches[-1:]:
            each.require_no_outer_state([value])
        return value

    def _quantified(self, items: Iterator[object], *, stops_at: bool) -> object:
        """`any` or `all`. An item is evaluated only where those before it left the answer open."""
        for each in items:
            if isinstance(truth := truth_of(each), Condition):
                decides = truth if stops_at else truth.negated()
                return self.choose(
                    decides, lambda: stops_at, lambda: self._quantified(items, stops_at=stops_at)
                )
            if truth == stops_at:
                return stops_at
        return not stops_at
