"""What a function requires of its arguments' dynamic sizes."""

import math
from collections import Counter
from collections.abc import Generator, Hashable
from itertools import product
from typing import cast

from xdsl.ir import BlockArgument, Operation

from ...dialect.analysis.affine import (
    Affine,
    Atom,
    Value,
    factors_of,
    substitute,
    unknown,
    unknowns_of,
    value_of_atom,
)
from ...dialect.analysis.polynomials import Factors, Polynomial
from ...dialect.analysis.solver import equal
from ...dialect.diagnostics import Kind, Problem, Severity
from ...dialect.kernel import MAX_SIZE
from .arrays import product_of
from .positions import Positions

NARROWED = Kind(
    "narrowed-argument", Severity.WARNING, "A kernel takes less than an argument's type allows."
)


class SizesMerged(Exception):
    """Two sizes have turned out to be equal. What was worked out before has to be done again."""


def as_product(size: Value) -> tuple[Factors, int] | None:
    """A size as dynamic factors and a constant, or `None` if it is no such product.

    The factors keep the order of the reshape's axes, which a `Polynomial` forgets.
    """
    (factors, constant), *others = Polynomial.of(size).terms or [((), 0)]
    if others or any(each.parts for each in factors):
        return None
    written = factors_of(size.terms[0][0]) if isinstance(size, Affine) else ()
    places = {each: at for at, part in enumerate(written) for each in unknowns_of(part)}
    return tuple(sorted(factors, key=lambda each: places.get(each, 0))), constant


def _cancelled(own: tuple[Factors, int], other: tuple[Factors, int]) -> tuple[Factors, int]:
    """The product `own`, without the factors that it has in common with `other`."""
    kept = Counter(own[0]) - Counter(other[0])
    return tuple(kept.elements()), own[1] // (math.gcd(own[1], other[1]) or 1)


def _constants_in(value: Value) -> Generator[int]:
    yield abs(value if isinstance(value, int) else value.constant)
    for atom, _ in () if isinstance(value, int) else value.terms:
        for part in atom.parts:
            yield from _constants_in(part)


def same_size(left: Value, right: Value) -> bool:
    """As `equal`, and whatever the order of a product's factors."""
    return Polynomial.of(left) == Polynomial.of(right) or equal(left, right)


class Sizes:
    """The dynamic sizes of a function's arguments.

    Each `?` starts as an unknown of its own. A requirement replaces one in all of them.
    """

    def __init__(self) -> None:
        self._values: dict[Hashable, Value] = {}
        self.positions = Positions()
        self.warnings: list[tuple[Operation, Problem]] = []
        self.tied_by: dict[Hashable, Operation] = {}
        """The last op that has changed each size."""

    def of(self, key: Hashable, name: str = "") -> Value:
        """The dynamic size with this key. An argument's size has the key `(argument, axis)`.

        Sizes with the same name are one.
        """
        return self._values.setdefault(key, self.of(name) if name else unknown(0, MAX_SIZE))

    def is_dynamic(self, size: Value) -> bool:
        """Whether the size is an argument's `?`, and nothing made from one."""
        return not isinstance(size, int) and size in self._values.values()

    def are_fixed_by_arguments(self, *sizes: Value) -> bool:
        """Whether no loop counter has a part in the values."""
        return unknowns_of(*sizes) <= unknowns_of(*self._values.values())

    def require_equal(self, left: Value, right: Value, op: Operation) -> bool:
        """Makes the equality a condition on the arguments. Returns false if it cannot be one."""
        if same_size(left, right):
            return True
        first, second = as_product(left), as_product(right)
        if not self.are_fixed_by_arguments(left, right):
            return False
        if first is None or second is None:
            self._require_within_table(left, right, op)
            return self._require_equal_sums(Polynomial.of(left) - Polynomial.of(right), op)
        first, second = _cancelled(first, second), _cancelled(second, first)
        for (old, old_constant), (new, constant) in ((second, first), (first, second)):
            if old_constant == 1 and len(old) == 1 and constant >= 0:
                value = constant * product_of([*map(value_of_atom, new)])
                raise self._replaced({old[0]: value}, op)
        (kept, constant), (replaced, other_constant) = first, second
        if constant == other_constant and len(kept) == len(replaced):
            message = (
                f"{op.name} needs only two products of sizes to be equal, "
                "but the kernel needs each pair of their factors to be"
            )
            self.warnings.append((op, NARROWED(message, "give both arrays the same leading sizes")))
            pairs = zip(replaced, kept, strict=True)
            raise self._replaced({old: value_of_atom(new) for old, new in pairs}, op)
        return False

    def _require_within_table(self, left: Value, right: Value, op: Operation) -> None:
        """Bounds S, if that makes the two equal: `table[:S]` has min(S, its length) rows."""
        for size, most in product(
            unknowns_of(left, right), sorted({*_constants_in(left - right)}, reverse=True)
        ):
            bounded = {size: unknown(0, most)} if 1 < most < size.high else {}
            if bounded and same_size(substitute(left, bounded), substitute(right, bounded)):
                raise self._replaced(bounded, op)

    def require_at_most(self, size: Value, most: int, op: Operation) -> None:
        """Makes `size <= most` a condition on the arguments, if `size` is a `?` plus a constant."""
        if isinstance(size, Affine) and self.is_dynamic(bare := size - size.constant):
            atom, high = cast(Affine, bare).atom, most - size.constant
            if atom and 1 < high < atom.high:
                raise self._replaced({atom: unknown(0, high)}, op)

    def _require_equal_sums(self, gap: Polynomial, op: Operation) -> bool:
        """Solves for a size that stands alone, as a mask's length does beside a sum of two."""
        for factors, by in reversed(gap.terms):
            if len(factors) == 1 and not factors[0].parts:
                rest = Polynomial(((factors, by),)) - gap
                new = rest.exact_quotient(Polynomial.of(by))
                if (
                    new is not None
                    and factors[0] not in unknowns_of(new.value)
                    and new.is_never_negative
                ):
                    raise self._replaced({factors[0]: new.value}, op)
        return False

    def require_multiple(self, size: Value, divisor: int, op: Operation) -> None:
        """Makes the size a multiple of `divisor`, if it has a single `?` in it."""
        factors, constant = as_product(size) or ((), 0)
        if len(factors) != 1 or not self.are_fixed_by_arguments(size):
            return
        if (missing := divisor // math.gcd(constant, divisor)) > 1:
            (old,) = factors
            raise self._replaced({old: missing * unknown(0, old.high // missing)}, op)

    def _replaced(self, replacements: dict[Atom, Value], op: Operation) -> SizesMerged:
        for key, old in self._values.items():
            self._values[key] = new = substitute(old, replacements)
            if new != old:
                self.tied_by[key] = op
                if isinstance(new, int):
                    self._warn_of_static_size(key, new, op)
        return SizesMerged()

    def _warn_of_static_size(self, key: Hashable, size: int, op: Operation) -> None:
        match key:
            case (BlockArgument() as argument, int(axis)):
                message = (
                    f"axis {axis} of argument {argument.index} is '?', but {op.name} needs it "
                    f"to be {size}, so the kernel takes no other size"
                )
                fix = f"write {size} in the argument's type, or change this op if others must work"
                self.warnings.append((op, NARROWED(message, fix)))
            case _:
                pass
