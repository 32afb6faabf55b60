"""A kernel's calls. Each writes ops when compiling, and acts at once in an eager run."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, ParamSpec

from ....dialect.builder import control, scalars, tiles
from ....dialect.builder.trace import TRACING, is_tracing, misuse
from ....dialect.diagnostics import refuse
from .source import caller_location

Arguments = ParamSpec("Arguments")


def _require_signature(
    name: str,
    write: Callable[..., object],
    arguments: Sequence[object],
    keywords: Mapping[str, object],
) -> None:
    signature = inspect.signature(write)
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise misuse(f"xa.{name}: {error}", f"it takes {', '.join(signature.parameters)}") from None


def _call(name: str, write: Callable[Arguments, object]) -> Callable[Arguments, Any]:
    @wraps(write, updated=())
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
        if is_tracing():
            _require_signature(name, write, arguments, keywords)
            return write(*arguments, **keywords)
        from ....interpreter.reference.eager import operations  # It loads NumPy.

        if not operations.is_running():
            problem = TRACING("no kernel is running", "call this inside an @xa.kernel function")
            raise refuse(caller_location(), problem)
        return getattr(operations, name)(*arguments, **keywords)

    call.__name__ = call.__qualname__ = name
    return call


def _on_integers(write: Callable[..., object], plain: Callable[..., object]) -> Callable[..., Any]:
    """On Python's own numbers these work anywhere."""

    @wraps(write)
    def call(*arguments: object) -> Any:
        return write(*arguments) if is_tracing() else plain(*arguments)

    return call


def _select(condition: object, chosen: object, otherwise: object) -> object:
    from ....interpreter.reference.eager.operations import holds

    return chosen if holds(condition) else otherwise


alloc = _call("alloc", tiles.alloc)
barrier = _call("barrier", tiles.barrier)
grid = _call("grid", control.Grid.over)
load = _call("load", tiles.load)
mmad = _call("mmad", tiles.mmad)
range = _call("range", control.Range.like_python)
require = _call("require", control.require)
store = _call("store", tiles.store)
when = _call("when", control.When)
maximum = _on_integers(scalars.maximum, max)
minimum = _on_integers(scalars.minimum, min)
select = _on_integers(scalars.select, _select)
