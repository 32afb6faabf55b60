"""Python's operators, and the language's functions, on tiles and windows."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, NoReturn

from xdsl.dialects import arith, math
from xdsl.ir import Operation

from ..diagnostics import CompileError
from ..habits import (
    MULTIPLY,
    OWN_FUNCTIONS,
    in_place,
    instead_of_method,
    instead_of_type,
    reduce_with,
)
from ..target.elements import Element
from . import scalars
from .expressions import (
    F32,
    I32,
    MASK,
    Expression,
    apply,
    choose,
    common_type,
    compare,
    converted,
    is_float_scalar,
    limits,
    scalar,
    shifted,
    type_name,
)
from .scalars import describe
from .trace import current, is_tracing, misuse
from .types import DataType, element_named

_Op = type[Operation] | None
_OPS: dict[str, tuple[_Op, _Op, _Op, _Op]] = {
    "+": (arith.AddfOp, arith.AddiOp, arith.AddiOp, None),
    "-": (arith.SubfOp, arith.SubiOp, arith.SubiOp, None),
    "*": (arith.MulfOp, arith.MuliOp, arith.MuliOp, None),
    "/": (arith.DivfOp, None, None, None),
    "&": (None, arith.AndIOp, arith.AndIOp, arith.AndIOp),
    "|": (None, arith.OrIOp, arith.OrIOp, arith.OrIOp),
    "^": (None, arith.XOrIOp, arith.XOrIOp, arith.XOrIOp),
    "xa.maximum": (arith.MaximumfOp, arith.MaxSIOp, arith.MaxUIOp, arith.OrIOp),
    "xa.minimum": (arith.MinimumfOp, arith.MinSIOp, arith.MinUIOp, arith.AndIOp),
}
"""By `Expression.kind`."""
_FUNCTIONS: dict[str, type[Operation]] = {
    "exp": math.ExpOp,
    "log": math.LogOp,
    "erf": math.ErfOp,
    "tanh": math.TanhOp,
    "sqrt": math.SqrtOp,
    "rsqrt": math.RsqrtOp,
    "rint": math.RoundEvenOp,
    "floor": math.FloorOp,
    "ceil": math.CeilOp,
}
_NO_VALUES = "to see its values, call the kernel on NumPy arrays"


def _wrong_type(name: str, x: Expression) -> CompileError:
    takes_floats = name not in ("&", "|", "^", "~", "<<", ">>")
    given = "a mask" if x.element is MASK else f"a tile of {type_name(x.element)}"
    fix = f"convert it first, with .astype({'xa.f32' if takes_floats else 'xa.i32'})"
    return misuse(f"{name} cannot take {given}", fix)


def _alike(*values: object) -> list[Expression]:
    """The operands of one op, in their common type. Scalars take that of the tiles."""
    distinct = {id(each): each for each in values if isinstance(each, Elementwise)}
    tiles = {key: each.expression() for key, each in distinct.items()}
    of_scalars = F32 if any(map(is_float_scalar, values)) else I32
    element = reduce(common_type, [each.element for each in tiles.values()] or [of_scalars])
    return [
        converted(tiles[id(each)], element) if id(each) in tiles else scalar(each, element)
        for each in values
    ]


def _binary(name: str, *values: object) -> "Computed":
    left, right = _alike(*values)
    if name in ("<<", ">>"):
        if left.is_float or left.element is MASK:
            raise _wrong_type(name, left)
        return Computed(shifted(left, right, left=name == "<<"))
    if name not in _OPS:
        return Computed(compare(name, left, right))
    if (op := _OPS[name][left.kind]) is None:
        raise _wrong_type(name, left)
    return Computed(apply(op, left.element, left, right))


def _operator(name: str, *, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: object, other: object) -> "Computed":
        return _binary(name, other, self) if reflected else _binary(name, self, other)

    return method


def _augmented(symbol: str, operate: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """`x += y` is `x = x + y`. On an array argument that would pass for a write."""

    def method(self: "Elementwise", other: object) -> "Computed":
        if self.array_name:
            raise misuse(*in_place(self.array_name, symbol))
        result = operate(self, other)
        if not isinstance(self, Computed):
            current().unread[result.value] = current().location, symbol
        return result

    return method


def _reduction(name: str) -> Callable[..., "Computed"]:
    def method(
        self: "Elementwise", axis: object = None, *others: object, **options: object
    ) -> "Computed":
        if type(axis) is not int or axis not in (1, -1) or others or options.keys() - {"keepdims"}:
            message = "a kernel reduces each row of a tile, to a column"
            note = "it takes no argument but axis=1 and keepdims="
            raise misuse(message, reduce_with(name), note=note)
        x = self.expression()
        if name == "sum" or x.element is Element.INT4:
            x = converted(x, F32 if x.is_float else I32)
        return Computed(Expression.of_tile(x.new_tile(f"row_{name}", name)))

    return method


def _refusal(what: str, fix: str) -> Callable[..., NoReturn]:
    """A method for something that NumPy's arrays do, and a kernel's do not."""

    def refuse(self: object, *_: object, **__: object) -> NoReturn:
        raise misuse(f"a kernel cannot {what} {self!r}", fix)

    return refuse


class Elementwise(ABC):
    """What arithmetic takes: a window, a tile, or the result of more arithmetic."""

    ATTRIBUTES: ClassVar[str]
    INSTEAD: ClassVar[dict[str, str]] = {}
    """What to write for an attribute that only this kind of operand lacks."""

    @abstractmethod
    def expression(self) -> Expression:
        """The values that it holds now, in UB."""

    @property
    def array_name(self) -> str | None:
        """The name of the array argument that it is, unless it is a window or a tile."""
        return None

    def astype(self, dtype: object) -> "Computed":
        if (element := element_named(dtype)) is None:
            raise misuse(f"{dtype!r} is no element type", instead_of_type(dtype))
        return Computed(converted(self.expression(), element))

    sum, max, min = _reduction("sum"), _reduction("max"), _reduction("min")

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __and__ = __rand__ = _operator("&")
    __or__ = __ror__ = _operator("|")
    __xor__ = __rxor__ = _operator("^")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _operator("=="), _operator("!=")  # pyright: ignore[reportAssignmentType]

    def __pos__(self) -> "Computed":
        return Computed(self.expression())

    def __neg__(self) -> "Computed":
        x = self.expression()
        return Computed(apply(arith.NegfOp, x.element, x)) if x.is_float else 0 - Computed(x)

    def __abs__(self) -> "Computed":
        x = self.expression()
        op = (math.AbsFOp, math.AbsIOp, None, None)[x.kind]
        return Computed(x if op is None else apply(op, x.element, x))

    def __invert__(self) -> "Computed":
        if (x := self.expression()).is_float:
            raise _wrong_type("~", x)
        if x.element is MASK:
            return Computed(x) ^ Computed(compare("==", zero := scalar(0, I32), zero))
        return Computed(x) ^ sum(limits(x.element))  # All bits are set in that.

    def __pow__(self, exponent: object) -> "Computed":
        if not isinstance(exponent, int) or exponent != 2:
            fix = "multiply it out, or use xa.sqrt, xa.rsqrt or xa.exp"
            raise misuse("the only power of a tile is ** 2", fix)
        return _binary("*", self, self)

    __iadd__, __isub__ = _augmented("+", __add__), _augmented("-", __sub__)
    __imul__, __itruediv__ = _augmented("*", __mul__), _augmented("/", __truediv__)
    __ilshift__, __irshift__ = _augmented("<<", __lshift__), _augmented(">>", __rshift__)
    __iand__, __ior__ = _augmented("&", __and__), _augmented("|", __or__)
    __ixor__, __ipow__ = _augmented("^", __xor__), _augmented("**", __pow__)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not is_tracing():
            raise AttributeError(name)
        fix = self.INSTEAD.get(name) or instead_of_method(name)
        note = "" if fix else f"it has {self.ATTRIBUTES}, astype, sum, max and min"
        raise misuse(f"in a kernel, {self!r} has no '{name}'", fix or _NO_VALUES, note=note)

    __array_ufunc__ = None
    __hash__ = object.__hash__
    __matmul__ = __rmatmul__ = _refusal(
        "apply @ to", f'load the operands to "l0a" and "l0b", and {MULTIPLY}'
    )
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _refusal(
        "apply // or % to", "use >> and & on integers, or xa.floor(a / b) on floats"
    )
    __rpow__ = _refusal("raise to the power of", "use xa.exp")
    __round__ = _refusal("apply round to", "use xa.rint")
    __iter__ = __reversed__ = __contains__ = _refusal(
        "iterate over", "loop over its indices, and take windows"
    )
    __array__ = __int__ = __float__ = _refusal(
        "give Python the values of", f"{OWN_FUNCTIONS}; {_NO_VALUES}"
    )
    __call__ = __delitem__ = _refusal("do that with", "take a window with [...]")


@dataclass(frozen=True, repr=False, eq=False)
class Computed(Elementwise):
    """The result of arithmetic on tiles. It takes no room until it is stored."""

    value: Expression

    ATTRIBUTES: ClassVar = "shape, ndim, dtype"
    INSTEAD: ClassVar = {"T": 'write xa.load(value, "l1").T for the cube, or store to window.T'}
    ndim: ClassVar = 2

    def expression(self) -> Expression:
        return self.value

    @property
    def shape(self) -> tuple[int, int]:
        return self.value.shape

    @property
    def dtype(self) -> DataType:
        if self.value.element is MASK:
            raise misuse("a mask has no element type", "convert it, as in mask.astype(xa.u8)")
        return DataType(self.value.element)

    def __repr__(self) -> str:
        return "a computed tile ({} x {} {})".format(*self.shape, type_name(self.value.element))

    def __getitem__(self, key: object) -> "Computed":
        """NumPy's `x.max(axis=1)[:, None]`. A reduction is a column already."""
        if self.shape[1] != 1 or key not in ((slice(None), None), (..., None)):
            fix = 'slice what it is computed from, or xa.load(value, "ub")'
            raise misuse(f"a kernel cannot slice {self!r}", fix)
        return self

    __setitem__ = _refusal("store into", 'use xa.where, or a tile from xa.alloc(..., "ub")')
    __bool__ = _refusal(
        "branch on", "use xa.where, xa.maximum and xa.minimum, and & | ~ for and, or and not"
    )


def _tile(value: object, name: str) -> Expression:
    if not isinstance(value, Elementwise):
        fix = "give a tile or a window, or for a number use Python's math module"
        raise misuse(f"{name} cannot take {describe(value)}", fix)
    return value.expression()


def _floats(value: object, name: str) -> Expression:
    if not (x := _tile(value, name)).is_float:
        raise _wrong_type(name, x)
    return x


def function(name: str, x: object) -> Computed:
    """`xa.exp` or another of its kind."""
    operand = _floats(x, f"xa.{name}")
    return Computed(apply(_FUNCTIONS[name], operand.element, operand))


def in_f32(name: str, formula: Callable[[Any], Any], x: object) -> Computed:
    """A formula on floats of any type, which rounds to that type only at the end."""
    operand = _floats(x, f"xa.{name}")
    return Computed(converted(formula(Computed(converted(operand, F32))).value, operand.element))


def where(mask: object, chosen: object, otherwise: object) -> Computed:
    """`chosen` where the mask holds, and `otherwise` elsewhere. Two numbers give f32 or i32."""
    if not isinstance(mask, Elementwise) or (holds := mask.expression()).element is not MASK:
        fix = "compare tiles, as in x != 0; for a condition on integers, use an if statement"
        raise misuse(f"xa.where needs a mask, got {describe(mask)}", fix)
    return Computed(choose(holds, *_alike(chosen, otherwise)))


def _has_tile(*values: object) -> bool:
    return any(isinstance(each, Elementwise) for each in values)


def maximum(left: object, right: object) -> Any:
    """The greater of two integers, or of each pair of elements. A NaN wins, as in NumPy."""
    if _has_tile(left, right):
        return _binary("xa.maximum", left, right)
    return scalars.maximum(left, right)


def minimum(left: object, right: object) -> Any:
    """The lesser of two integers, or of each pair of elements. A NaN wins, as in NumPy."""
    if _has_tile(left, right):
        return _binary("xa.minimum", left, right)
    return scalars.minimum(left, right)
