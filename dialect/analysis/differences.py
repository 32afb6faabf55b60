"""The integer lattice of the ways in which two solutions can differ."""

from collections.abc import Iterable, Sequence
from math import gcd

from .affine import Atom, Shape, Value, ratio, value_of_atom
from .solver import Facts, implies


class Differences:
    """Each atom's difference is an integer combination of some free numbers.

    An expression whose difference is always a multiple of more than its range has none. That
    equation removes a free number, which may do the same for another: so digits give their number.
    """

    def __init__(
        self,
        facts: Facts,
        same: frozenset[Atom],
        known: Sequence[Value],
        others: Iterable[Value],
    ) -> None:
        """The solutions agree on `same` and `known`. `others` may be asked about too."""
        self.same = same
        self.atoms: dict[Atom, None] = {}
        self._ranges: dict[Value, int] = dict.fromkeys(known, 0)
        for each in (*known, *others):
            self._enter(each)
        self._columns = [{atom: 1} for atom in self.atoms if atom not in same]
        """For each free number, what it adds to each atom."""
        while self._narrow():
            pass
        # Intervals see a number one round past its last tile, where the facts do not.
        for atom in self.atoms:
            if atom.shape is Shape.QUOTIENT and atom.high - atom.low == 1:
                itself = value_of_atom(atom)
                if not self.is_zero(itself) and implies(facts, atom.low - itself):
                    self._ranges[itself] = 0
        while self._narrow():
            pass

    def is_zero(self, value: Value) -> bool:
        return not any(self._row(value))

    def agree_on(self, value: Value) -> bool:
        """Like `is_zero`, term by term, for an expression that need not be among those given."""
        return isinstance(value, int) or all(self._agree_on(atom) for atom, _ in value.terms)

    def _agree_on(self, atom: Atom) -> bool:
        if atom in self.atoms and self.is_zero(value_of_atom(atom)):
            return True
        return all(map(self.agree_on, atom.parts)) if atom.parts else atom in self.same

    def _enter(self, value: Value) -> None:
        for atom, _ in () if isinstance(value, int) else value.terms:
            if atom in self.atoms:
                continue
            self.atoms[atom], itself = None, value_of_atom(atom)
            self._ranges.setdefault(itself, atom.high - atom.low)
            # The bounds inside a choice's outcome need not hold where it is not chosen.
            for part in atom.parts[:1] if atom.shape is Shape.CHOICE else atom.parts:
                self._enter(part)
            match atom.shape, atom.parts:
                case Shape.QUOTIENT, (whole, int(divisor)):
                    self._ranges.setdefault(whole - divisor * itself, divisor - 1)
                case Shape.REMAINDER, (whole, int(divisor)):
                    self._enter(whole // divisor)
                    self._ranges[whole - divisor * (whole // divisor) - itself] = 0
                case Shape.MODULO, parts:
                    self._enter(ratio(*parts))
                case _:
                    pass

    def _row(self, value: Value) -> list[int]:
        terms = () if isinstance(value, int) else value.terms
        return [sum([f * column.get(atom, 0) for atom, f in terms]) for column in self._columns]

    def _narrow(self) -> bool:
        before = len(self._columns)
        for expr, spread in list(self._ranges.items()):
            if (step := gcd(*(row := self._row(expr)))) > spread or not step:
                del self._ranges[expr]
                self._make_zero(row)
        for atom in self.atoms:
            if atom.shape in (Shape.MINIMUM, Shape.PRODUCT) and all(map(self.is_zero, atom.parts)):
                self._make_zero(self._row(value_of_atom(atom)))
            elif atom.shape is Shape.MODULO:
                whole, divisor, _ = atom.parts
                if all(map(self.is_zero, (value_of_atom(atom), ratio(*atom.parts), divisor))):
                    self._make_zero(self._row(whole))
        return len(self._columns) < before

    def _make_zero(self, row: list[int]) -> None:
        """Euclid's algorithm leaves one free number in the row, which must then be zero."""
        columns = self._columns
        while len(used := [place for place, factor in enumerate(row) if factor]) > 1:
            pivot = min(used, key=lambda place: abs(row[place]))
            for place in used:
                if place != pivot:
                    times, row[place] = divmod(row[place], row[pivot])
                    for atom, factor in columns[pivot].items():
                        columns[place][atom] = columns[place].get(atom, 0) - times * factor
        if used:
            del columns[used[0]]
