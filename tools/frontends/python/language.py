"""A kernel's calls. Each writes ops when compiling, and acts at once in an eager run."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from numbers import Real
from typing import Any, ParamSpec

from ....dialect.builder import control, elementwise, groups, scalars, tiles
from ....dialect.builder.trace import TRACING, is_tracing, misuse
from ....dialect.diagnostics import refuse
from ....dialect.habits import advised, instead_of
from .source import caller_location

Arguments = ParamSpec("Arguments")


def _require_signature(
    name: str,
    signature: inspect.Signature,
    arguments: Sequence[object],
    keywords: Mapping[str, object],
) -> None:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        unknown = next((each for each in keywords if each not in signature.parameters), "")
        fix = instead_of(unknown) or f"use its parameters: {', '.join(signature.parameters)}"
        message = f"xa.{name}: {error}"
        raise (misuse(message, fix) if is_tracing() else advised(TypeError(message), fix)) from None


def _call(
    name: str, write: Callable[Arguments, object], plain: Callable[..., object] | None = None
) -> Callable[Arguments, Any]:
    """An eager run calls `plain`, or else its operation of this name. `write` has the signature."""
    signature = inspect.signature(write)

    @wraps(write, updated=())
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
        if is_tracing():
            _require_signature(name, signature, arguments, keywords)
            return write(*arguments, **keywords)
        from ....interpreter.reference.eager import operations  # It loads NumPy.

        if not operations.is_running():
            problem = TRACING("no kernel is running", "call this inside an @xa.kernel function")
            raise refuse(caller_location(), problem)
        _require_signature(name, signature, arguments, keywords)
        return (plain or getattr(operations, name))(*arguments, **keywords)

    call.__name__ = call.__qualname__ = name
    return call


def _on_integers(write: Callable[..., object], plain: Callable[..., object]) -> Callable[..., Any]:
    """On Python's own numbers these work anywhere."""

    @wraps(write)
    def call(*arguments: object) -> Any:
        return write(*arguments) if is_tracing() else plain(*arguments)

    return call


def _extreme(name: str, plain: Callable[..., object]) -> Callable[..., object]:
    def call(*values: object) -> object:
        from ....interpreter.reference.eager.operations import function

        are_numbers = all(isinstance(each, Real) for each in values)
        return plain(*values) if are_numbers else function(name, *values)

    return call


def _select(condition: object, chosen: object, otherwise: object) -> object:
    from ....interpreter.reference.eager.operations import holds

    return chosen if holds(condition) else otherwise


alloc = _call("alloc", tiles.alloc)
barrier = _call("barrier", tiles.barrier)
grid = _call("grid", control.Grid.over)
grouped_tiles = _call("grouped_tiles", groups.Groups.over, groups.tiles_on_numbers)
load = _call("load", tiles.load)
mmad = _call("mmad", tiles.mmad)
range = _call("range", control.Range.like_python)
require = _call("require", control.require)
store = _call("store", tiles.store)
when = _call("when", control.When)
maximum = _on_integers(elementwise.maximum, _extreme("maximum", max))
minimum = _on_integers(elementwise.minimum, _extreme("minimum", min))
select = _on_integers(scalars.select, _select)
where = _call("where", elementwise.where)
_function = _call("function", elementwise.function)
_in_f32 = _call("in_f32", elementwise.in_f32)


def _of_each_element(name: str, meaning: str) -> Callable[[Any], Any]:
    def call(x: Any) -> Any:
        return _function(name, x)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"{meaning}, for each element of a tile of floats."
    return call


exp = _of_each_element("exp", "e to the power of x")
log = _of_each_element("log", "The natural logarithm of x")
erf = _of_each_element("erf", "The error function of x")
tanh = _of_each_element("tanh", "The hyperbolic tangent of x")
sqrt = _of_each_element("sqrt", "The square root of x")
rsqrt = _of_each_element("rsqrt", "1 over the square root of x")
rint = _of_each_element("rint", "The whole number nearest to x, with ties to even")
floor = _of_each_element("floor", "The greatest whole number that is not above x")
ceil = _of_each_element("ceil", "The least whole number that is not below x")


def clip(x: Any, low: Any, high: Any) -> Any:
    """`x`, but at least `low` and at most `high`. Either may be `None`."""
    raised = x if low is None else maximum(x, low)
    return raised if high is None else minimum(raised, high)


def sigmoid(x: Any) -> Any:
    """1 / (1 + exp(-x)), computed in f32."""

    def formula(x: Any) -> Any:
        return 1 / (1 + exp(-x))

    return _in_f32("sigmoid", formula, x)


def silu(x: Any) -> Any:
    """x / (1 + exp(-x)), computed in f32."""

    def formula(x: Any) -> Any:
        return x / (1 + exp(-x))

    return _in_f32("silu", formula, x)


def gelu(x: Any) -> Any:
    """x / 2 * (1 + erf(x / sqrt(2))), computed in f32."""

    def formula(x: Any) -> Any:
        return x * 0.5 * (1 + erf(x * math.sqrt(0.5)))

    return _in_f32("gelu", formula, x)
