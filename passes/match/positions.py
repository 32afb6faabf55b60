"""The indices of an arbitrary element, and how a position in row order falls apart into indices."""

from typing import cast

from xdsl.ir import Operation

from ...dialect.analysis.affine import Affine, Atom, Shape, Value, high_of, unknown
from ...dialect.analysis.polynomials import ONE, ZERO, Polynomial
from .terms import NO_MATMUL, Indices, Node, NoReading


class Indivisible(NoReading):
    """A position is divided, and its indices are too coarse to say what the quotient is.

    The cure is to take one of the indices as two, or else to read `node` from memory.
    """

    def __init__(self, op: Operation, position: Value, divisor: Value, node: Node | None) -> None:
        message = f"{op.name} cuts across an axis in a way that no strided copy can follow"
        fix = "pad the axis to a whole number of the parts that it is cut into"
        super().__init__(op, NO_MATMUL, message, fix)
        self.position, self.divisor, self.node = (
            Polynomial.of(position),
            Polynomial.of(divisor),
            node,
        )


class Positions:
    def __init__(self) -> None:
        self.extents: dict[Atom, Polynomial] = {}
        """The size of the axis that each index counts."""
        self.merged: dict[tuple[Value, Indices], Indices] = {}
        """For a position among axes of these sizes, the indices that a reshape has made it from."""
        self.reshaped: dict[Atom, Node] = {}
        """For a quotient or a remainder that a reshape has taken, the array that it reshapes."""

    def index(self, size: Value) -> Value:
        """An arbitrary index on an axis of this size."""
        index = unknown(0, max(high_of(size) - 1, 0))
        if isinstance(index, Affine):
            self.extents[cast(Atom, index.atom)] = Polynomial.of(size)
        return index

    def split(
        self,
        position: Value,
        sizes: Indices,
        op: Operation,
        node: Node | None = None,
        by_address: bool = False,
    ) -> Indices:
        """The indices of a row-major position in an array of these sizes.

        With `by_address` only the position in row order counts, so an index may overrun.
        """
        if len(sizes) == 1:
            return (position,)
        if isinstance(size := sizes[-1], int):
            outer, inner = position // max(size, 1), position % max(size, 1)
            for atom in Polynomial.of(outer).atoms | Polynomial.of(inner).atoms if node else ():
                if atom.shape in (Shape.QUOTIENT, Shape.REMAINDER):
                    self.reshaped.setdefault(atom, cast(Node, node))
        elif known := self.merged.get((position, sizes)):
            return known
        elif by_address:
            return *[0] * (len(sizes) - 1), position
        else:
            quotient, rest = divmod(Polynomial.of(position), Polynomial.of(size))
            if not (Polynomial.of(size) - ONE - self.largest(rest)).is_never_negative:
                raise Indivisible(op, position, size, node)
            outer, inner = quotient.value, rest.value
        return *self.split(outer, sizes[:-1], op, node, by_address), inner

    def largest(self, position: Polynomial) -> Polynomial:
        """The position when each index is its axis's last."""
        strides, offset = position.linear_in(self.extents)
        return offset + sum((by * (self.extents[e] - ONE) for e, by in strides.items()), ZERO)
