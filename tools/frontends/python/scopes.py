"""The variables of the functions that are being translated."""

from collections.abc import Callable, Collection
from types import CellType, FunctionType
from typing import Any, NamedTuple

from ....dialect.builder.scalars import give_name
from ....dialect.builder.tiles import Matrix
from ....dialect.builder.trace import current, misuse
from ....dialect.diagnostics import CompileError, Location, Note

# The state of control flow is kept in variables too, so that branches and loops merge it as they
# do any other. No Python name clashes with these.
SKIPS = "<skips>"
"""The rest of the innermost loop's body, or else of the function, is not executed."""
STOPS = "<stops>"
"""The innermost loop makes no further iteration."""
RETURNED = "<returned>"
RESULT = "<result>"
FLAGS = SKIPS, STOPS, RETURNED


class Unavailable(NamedTuple):
    """The value of a variable that differs at run time in a way that a kernel cannot hold."""

    reason: str
    fix: str
    origin: Location
    note: str = ""

    def refusal(self, name: str) -> CompileError:
        subject = "the result" if name == RESULT else f"'{name}'"
        origin = Note(self.origin, "it arises here")
        return misuse(f"{subject} {self.reason}", self.fix, origin, note=self.note)


class Scope(dict[str, Any]):
    """The variables of one call. Python evaluates expressions with it as their globals."""

    def __init__(
        self,
        function: FunctionType,
        own: Collection[str],
        shared: Collection[str],
        on_outer_read: Callable[[object, object], None],
        *,
        outlives_return: bool,
    ) -> None:
        """`own` are the function's local names, and `shared` those that inner functions assign."""
        super().__init__(dict.fromkeys(FLAGS, False))
        self.file, self.shared = function.__code__.co_filename, shared
        self.outlives_return = outlives_return
        """An inner function or a `finally` clause may read its variables after a `return`."""
        self._own, self._on_outer_read = own, on_outer_read
        self._outer = function.__globals__
        self._cells = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )
        self._declared: set[str] = set()
        self["__builtins__"] = function.__builtins__

    def declare_outer(self, names: Collection[str]) -> None:
        """For `global` and `nonlocal`."""
        self._declared.update(names)

    def variables(self) -> list[object]:
        return [value for name, value in self.items() if name != "__builtins__"]

    def owns(self, name: str) -> bool:
        return name in (*FLAGS, RESULT) or (name in self._own and name not in self._declared)

    def __getitem__(self, name: str) -> Any:
        if isinstance(value := super().__getitem__(name), Unavailable):
            raise value.refusal(name)
        return value

    def __missing__(self, name: str) -> Any:
        if self.owns(name):
            raise UnboundLocalError(f"the local variable '{name}' has no value here")
        cell: CellType | None = self._cells.get(name)
        value = self._outer[name] if cell is None else cell.cell_contents
        self._on_outer_read(value, self._outer)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(value, Matrix):
            value.take_name(name)
        give_name(value, name)
        if name not in self._declared:
            super().__setitem__(name, value)
        elif isinstance(outer := self._outer, Scope):
            outer.assign_for_inner(name, value)
        else:
            self._assign_outside(name, value)

    def assign_for_inner(self, name: str, value: Any) -> None:
        if name not in self._own:
            self._declared.add(name)
        self[name] = value

    def _assign_outside(self, name: str, value: Any) -> None:
        if len(current().blocks) > 1:
            raise misuse(
                f"'{name}' lives outside the kernel, so a loop or branch of it cannot assign it",
                "keep it in a local variable, and pass it to and from helpers",
            )
        if name in self._cells:
            self._cells[name].cell_contents = value
        else:
            self._outer[name] = value


Variables = list[dict[str, Any]]
"""A copy of each of several scopes."""


def saved(scopes: Collection[Scope]) -> Variables:
    return [dict(dict[str, Any].items(each)) for each in scopes]


def restore(scopes: Collection[Scope], variables: Variables) -> None:
    for scope, own in zip(scopes, variables, strict=False):
        scope.clear()
        scope.update(own)
