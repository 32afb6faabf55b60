"""Which arrays of the source are in memory, and puts more of them there on request."""

from collections.abc import Callable, Sequence
from typing import cast

from xdsl.dialects import func
from xdsl.dialects.builtin import i32, i64

from ....dialect.analysis.affine import Atom, Value, unknowns_of, value_of_atom
from ....dialect.analysis.polynomials import ONE, Polynomial, product
from ....dialect.analysis.solver import equal
from ..arrays import Elements, Layer, Pieced, product_of
from ..positions import Indivisible, Positions
from ..region import is_storable, stored_element
from ..synthetic import from_halves
from ..terms import (
    Indices,
    Load,
    Node,
    NodeElement,
    Source,
    Sum,
    Term,
    flattened,
    rewritten,
    subterms,
    unknowns_in,
)
from .accesses import access_of, has_view, in_order, merged, size_of
from .constants import Constants
from .plan import Holding, MapStage, PartitionPlan, Stage, Write
from .reductions import joined
from .spaces import over

Destination = Callable[[Term, Indices], Load]
"""Where the element with these indices is stored. Its term gives a new array its type."""
AddStage = Callable[[Term, Load, list[Atom]], None]
"""Plans the kernel that makes one write for each value of the indices."""


class StoreFirst(Exception):
    """The kernel that is being planned is to start again, once this array is in memory."""

    def __init__(self, node: Node) -> None:
        self.node = node


class Memory:
    def __init__(
        self, function: func.FuncOp, positions: Positions, plan: PartitionPlan, add_stage: AddStage
    ) -> None:
        self._positions, self._plan, self._add_stage = positions, plan, add_stage
        self.constants = Constants(function, positions)
        self._in_passing: dict[Node, tuple[Stage, Term]] = {}
        """The arrays that a planned kernel computes without storing them, and its term for each."""
        self._conversions: dict[tuple[Node, object], Node] = {}
        self.overwritten: dict[object, Source] = {}
        """The arguments that the function writes."""
        self._copies: dict[object, Source] = {}

    def resolved(self, root: Term) -> Term:
        """The term with a load for each part that is in memory, and with its constants folded."""

        def replacement(term: Term) -> Term | None:
            if term.place:
                if term.has_sum and term.place.node in self._in_passing:
                    self._keep(term.place.node)
                if term.place.node.stored:
                    return term.place.node.at(term.place.indices)
            if isinstance(term, Load) and term.source.argument in self.overwritten:
                return self._before_writes(term)
            if isinstance(term, Load) and term.type == i64 and term.source.argument:
                return None if term.source.is_scalar else _in_halves(term)
            if isinstance(term, Sum) and term.size in (0, 1):
                return self.resolved(joined(term, term.summand(0)) if term.size else term.start)
            return self.constants.simplified(term)

        return rewritten(root, replacement)

    def note_in_passing(self, stage: Stage) -> None:
        """Lets later kernels have the arrays that this one computes whole on its way."""
        rows = set(stage.indices) - set(cast(MapStage, stage).row)
        for term in (part for each in stage.writes for part in subterms(each.term)):
            is_new = term.place and not term.place.node.stored and is_storable(term.type)
            if term.place and is_new and self._is_whole(term.place, rows):
                self._in_passing.setdefault(term.place.node, (stage, term))

    def _is_whole(self, place: NodeElement, rows: set[Atom]) -> bool:
        """Whether a kernel with these rows comes to each element of the place's array once."""
        (node, indices), count = place, product(map(Polynomial.of, place.node.shape))
        used = unknowns_of(*indices) & self._positions.extents.keys()
        if not used >= rows or size_of(used, self._positions) != count:
            return False
        address = Polynomial.of(flattened(indices, node.shape))
        strides, offset = address.linear_in(self._positions.extents)
        sizes = {atom for each in strides.values() for atom in each.atoms}
        is_linear = not offset and all(e.unknowns.isdisjoint(strides) for e in sizes)
        return is_linear and self._positions.largest(address) == count - ONE

    def _keep(self, node: Node) -> None:
        stage, term = self._in_passing.pop(node)
        if not node.stored:
            node.stored = self._temporary_for(node, term)
            stage.writes.append(
                Write(term, cast(Load, node.at(cast(NodeElement, term.place).indices)))
            )

    def _temporary_for(self, node: Node, term: Term) -> Source:
        stored_element(term)
        array = self._plan.new_temporary(term.type, node.shape)
        if node.value:
            self._plan.holdings[array] = Holding(node.value)
        return array

    def _before_writes(self, load: Load) -> Load:
        """Loads an argument that the function overwrites from a copy, which is made first."""
        argument = self.overwritten[load.source.origin]
        if argument.origin not in self._copies:
            copy = self._copies[argument.origin] = self._plan.new_temporary(
                load.type, argument.shape
            )

            def stage(at: Indices, indices: list[Atom]) -> MapStage:
                old, new = (Load(load.op, load.type, each, at) for each in (argument, copy))
                return MapStage(load.op, indices, [Write(old, new)], [])

            self._plan.stages.insert(0, over(argument.shape, self._positions, stage))
        copy = Source(self._copies[argument.origin].origin, load.source.shape)
        return Load(load.op, load.type, copy, load.indices)

    def write(self, at: Elements, shape: Indices, to: Destination) -> None:
        """Plans the kernels that compute each element, and store it where `to` says."""

        def stage(position: Indices, indices: list[Atom]) -> None:
            term = at(position)
            self._add_stage(term, to(term, position), indices)

        while True:
            try:
                return over(shape, self._positions, stage)
            except StoreFirst as request:
                self.store(request.node)
            except Pieced as pieced:
                self.store(pieced.node, pieced.layers)
            except Indivisible as indivisible:
                if indivisible.node is None or indivisible.node.stored:
                    raise
                self.store(indivisible.node)

    def write_pieces(
        self, layers: Sequence[Layer], shape: Indices, to: Destination, *, has_base: bool = True
    ) -> None:
        """Writes each layer in turn. The first is left out if it is a base that the rest hide."""
        for layer in layers[has_base and _tile(layers[1:], shape) :]:
            if all(span.size != 0 for span in layer.window):
                self._write_piece(layer, to)

    def _write_piece(self, layer: Layer, to: Destination) -> None:
        def moved(position: Indices) -> Indices:
            return tuple(a + span.start for a, span in zip(position, layer.window, strict=True))

        sizes = tuple(span.size for span in layer.window)
        self.write(lambda at: layer.at(moved(at)), sizes, lambda term, at: to(term, moved(at)))

    def store(self, node: Node, layers: Sequence[Layer] = ()) -> None:
        """Puts an array in a temporary. One that was written in pieces comes with its layers."""
        if node in self._in_passing:
            self._keep(node)
        if node.stored:
            return
        made: list[Source] = []

        def to(term: Term, position: Indices) -> Load:
            made[:] = made or [self._temporary_for(node, term)]
            return Load(node.op, term.type, made[0], position)

        if layers:
            self.write_pieces(layers, node.shape, to)
        else:
            self.write(node.at, node.shape, to)
        node.stored = made[0]

    def cut(self, term: Term) -> Load:
        """Stores the array that the term is an element of, and loads the term from there."""
        if term.place is None:
            return self.copy(term, self.indices_of(term))
        self.store(term.place.node)
        return cast(Load, term.place.node.at(term.place.indices))

    def cut_converted(self, base: Term, convert: Callable[[Term], Term], how: object) -> Load:
        """As `cut`, for an array that is stored with another element type. `how` names that."""
        node, indices = cast(NodeElement, base.place)
        new = Node(node.op, node.shape, lambda position: convert(node.at(position)))
        self.store(new := self._conversions.setdefault((node, how), new))
        return cast(Load, new.at(indices))

    def copy(self, term: Term, indices: list[Atom]) -> Load:
        """Stores the term in a new dense array, which has an axis for each of the indices."""
        extents = [self._positions.extents[each].value for each in indices]
        can_fold = self.constants.is_constant(term) and all(isinstance(e, int) for e in extents)
        if can_fold and isinstance(array := self.constants.array(term, indices), Load):
            return array
        stored_element(term)
        temporary = self._plan.new_temporary(term.type, tuple(extents))
        to = Load(term.op, term.type, temporary, tuple(map(value_of_atom, indices)))
        self._add_stage(term, to, indices)
        return to

    def staged(self, load: Load, *, is_written: bool) -> tuple[Load, Stage] | None:
        """A dense stand-in for an access that has no view, and the copy between the two.

        An axis of 40 has none for its first 32 entries as 2 x 16, though it has one for 32.
        """
        positions, access = self._positions, access_of(load, self._positions)
        groups = merged(in_order(access.strides), [access], positions)
        if len(groups) == len(access.strides) or has_view(load, positions):
            return None
        sizes = tuple(size_of(each, positions).value for each in groups)
        dense, whole = (
            self._plan.new_temporary(load.type, sizes),
            tuple(map(positions.index, sizes)),
        )
        steps = (at * access.strides[e[-1]].value for at, e in zip(whole, groups, strict=True))
        flat = Source(load.source.origin, (product_of(load.source.shape),))
        ends = [
            Load(load.op, load.type, flat, (sum(steps, access.offset.value),)),
            Load(load.op, load.type, dense, whole),
        ]
        write = Write(*ends[:: -1 if is_written else 1])
        indices = tuple(
            flattened(tuple(map(value_of_atom, e)), [positions.extents[i].value for i in e])
            for e in groups
        )
        copy = MapStage(load.op, in_order(unknowns_of(*whole)), [write], [])
        return Load(load.op, load.type, dense, indices), copy

    def indices_of(self, term: Term) -> list[Atom]:
        return in_order(unknowns_in(term) & self._positions.extents.keys())


def _in_halves(load: Load) -> Term:
    pairs = Source(load.source.origin, (*load.source.shape, 2))
    low, high = (Load(load.op, i32, pairs, (*load.indices, half)) for half in (0, 1))
    return from_halves(low, high, load.op)


def _tile(layers: Sequence[Layer], shape: Indices) -> bool:
    """Whether the layers follow one another along one axis, and fill the array."""
    for axis, size in enumerate(shape):
        others = [at for at in range(len(shape)) if at != axis]
        if all(
            e.window[at].start == 0 and equal(e.window[at].size, shape[at])
            for e in layers
            for at in others
        ):
            ends = {Polynomial.of(e.window[axis].start): sum(e.window[axis]) for e in layers}
            reached: Value = 0
            while (start := Polynomial.of(reached)) in ends:
                reached = ends.pop(start)
            if equal(reached, size):
                return True
    return False
