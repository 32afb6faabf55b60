"""The parts of an expression that Python lets no class overload, on run-time values."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, cast

from ....dialect.builder.control import Range
from ....dialect.builder.elementwise import Elementwise
from ....dialect.builder.scalars import Condition, Traced, integer, maximum, minimum, truth_of
from ....dialect.builder.trace import current, misuse
from ....dialect.diagnostics import CompileError, Location, Report, collecting
from ....dialect.habits import OWN_FUNCTIONS, instead_of
from .control import Control
from .merging import is_run_time, is_scalar
from .scopes import Scope

Thunk = Callable[[], object]

FIRST_ARGUMENT = "<self>"


def _is_numpy(function: object) -> bool:
    homes = getattr(function, "__module__", None), type(function).__module__
    return any(str(each).startswith("numpy") for each in homes)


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
        if function is super and not arguments:
            return cast(Any, super)(self.scope["__class__"], self.scope[FIRST_ARGUMENT])
        if function in (min, max) and not keywords and arguments:
            items = tuple(arguments[0]) if len(arguments) == 1 else arguments
            if any(isinstance(each, Traced) for each in items):
                return reduce(minimum if function is min else maximum, items)
            return function(items)
        if any(isinstance(each, Traced) for each in arguments) and not keywords:
            if _is_numpy(function):
                raise misuse(
                    "NumPy cannot take a run-time integer", "use Python's min, max and abs"
                )
            if function is range:
                return Range.like_python(*arguments)
            if function in (int, bool) and len(arguments) == 1:
                return integer(arguments[0]) if function is int else truth_of(arguments[0])
            if function in (isinstance, type):
                stand_in = False if isinstance(arguments[0], Condition) else 0
                return function(stand_in, *arguments[1:])
        tile = next((each for each in arguments if isinstance(each, Elementwise)), None)
        if tile is None or not _is_numpy(function):
            return self.invoke(function, arguments, keywords)
        try:
            # A few work, such as np.shape. What the others try on the tile is not for the report.
            with collecting(Report()):
                return self.invoke(function, arguments, keywords)
        except (TypeError, CompileError):
            name = getattr(function, "__name__", "function")
            fix = instead_of(name) or OWN_FUNCTIONS
            raise misuse(f"NumPy's {name} cannot take {tile!r}", fix) from None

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

    def equal(self, left: Any, right: Any) -> Any:
        is_tuple = type(left) is tuple and type(right) is tuple
        lefts, rights = cast("tuple[tuple[object, ...], ...]", (left, right))
        if is_tuple and is_run_time((lefts, rights)) and len(lefts) == len(rights):
            return self._quantified(map(self.equal, lefts, rights), stops_at=False)
        # A run-time scale on the left would compare by identity.
        return right == left if isinstance(right, Elementwise) else left == right

    def unequal(self, left: Any, right: Any) -> Any:
        if isinstance(right, Elementwise):
            return right != left
        return self.negate(self.equal(left, right)) if type(left) is tuple else left != right

    def contains(self, item: Any, container: Any) -> object:
        members = cast(Iterable[Any], container) if isinstance(container, tuple | list) else ()
        if isinstance(item, Traced) and isinstance(container, range) and container.step > 0:
            offset = integer(item) - container.start
            return (offset >= 0) & (item < container.stop) & (offset % container.step == 0)
        if is_run_time((item, *members)):
            equals = (self.equal(item, each) for each in cast(Iterable[Any], container))
            return self._quantified(equals, stops_at=True)
        return item in container

    def item(self, container: Any, key: object) -> Any:
        if isinstance(key, Traced) and not isinstance(container, Elementwise):
            raise misuse(
                f"a Python {type(container).__name__} cannot take an index from run time",
                "pass the table to the kernel as an xa.i32 array, or unroll the loop with range",
            )
        return cast(Any, container)[key]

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
