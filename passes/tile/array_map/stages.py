"""Cuts the region of an `ascend.map` at its reductions, into stages of one tile map each."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from xdsl.ir import BlockArgument, Operation, SSAValue

from ....dialect.analysis.slicing import closure
from ....dialect.array_map import ArrayMapOp, ReduceOp
from ....dialect.attributes import element_of, pointer_of
from ....dialect.epilogue import EpilogueInput
from ....dialect.target.elements import Element
from ....dialect.target.operands import Pointer
from ....dialect.vector.region import ELEMENTS, is_costly

_WORTH_KEEPING = 4
"""With this many ops, computing a value again takes longer than a store and a load."""


class TileAxes(NamedTuple):
    """The index that a tile's rows run along, and that of its columns. `None` is a single one."""

    row: str | None
    column: str | None

    def among(self, indices: Collection[str]) -> "TileAxes":
        return TileAxes(*(each if each in indices else None for each in self))

    @property
    def reduced(self) -> "TileAxes":
        """The axes of a tile that holds the result of a reduction."""
        return self._replace(column=None) if self.column == "n" else self


class Result(NamedTuple):
    """A tile that a stage fills."""

    value: SSAValue
    element: Element
    output: EpilogueInput | None = None
    """The array that the tile is stored to. Without one, it stays in UB for later stages."""
    reduction: ReduceOp | None = None
    """The op that defines the value, if the stage computes it by reducing each row."""

    @property
    def yielded(self) -> SSAValue:
        """What the stage computes for each element."""
        return self.reduction.value if self.reduction else self.value


@dataclass(frozen=True)
class Stage:
    axes: TileAxes
    is_along_row: bool
    """Its work differs along `n` in a map that reduces, and along the columns in any other."""
    reads: Sequence[SSAValue]
    """Arguments of the region, and results of earlier stages."""
    ops: Sequence[Operation]
    results: Sequence[Result]
    filler: Result | None
    """A tile that nothing reads. It gives the map its width where no other tile has columns."""


def element_in(array: EpilogueInput) -> Element:
    return cast(Pointer, pointer_of(array.value.type)).element


def reductions_of(op: ArrayMapOp) -> list[ReduceOp]:
    """The reductions that an output depends on, in program order."""
    needed = set(_sources(cast(Operation, op.body.block.last_op).operands, lambda _: False))
    return [e for e in op.body.block.ops if isinstance(e, ReduceOp) and e.result in needed]


def stages_of(op: ArrayMapOp, axes: TileAxes, *, keeps_rows: bool) -> list[Stage]:
    """The stages in order. With `keeps_rows`, one may leave whole rows in UB for a later one."""
    return _Staging(op, axes, keeps_rows).stages


def _sources(values: Iterable[SSAValue], is_given: Callable[[SSAValue], bool]) -> list[SSAValue]:
    """The values and all that they are computed from, back to those that are given."""

    def operands(value: SSAValue) -> Sequence[SSAValue]:
        owner = value.owner
        return owner.operands if isinstance(owner, Operation) and not is_given(value) else ()

    return closure(values, operands)


def _tile_element(value: SSAValue) -> Element | None:
    """The element of a tile of any shape that can hold the value, if there is one."""
    element = element_of(value.type)
    return element if element in ELEMENTS and element is not Element.INT4 else None


class _Staging:
    def __init__(self, op: ArrayMapOp, axes: TileAxes, keeps_rows: bool) -> None:
        self._block, self._axes, self._variation = op.body.block, axes, op.variation
        self._held: set[SSAValue] = set(self._block.args)
        self.stages: list[Stage] = []
        reductions = reductions_of(op)
        self._inner = "n" if reductions else axes.column
        """The index that a row runs along. It need not be an axis of the tiles."""
        self._spanned = frozenset(each for each in (*axes, self._inner) if each)
        pairs = zip(cast(Operation, self._block.last_op).operands, op.outputs, strict=True)
        stored = [Result(value, element_in(output), output) for value, output in pairs]
        while reductions:
            ready = [each for each in reductions if self._is_ready(each.value)]
            reductions = [each for each in reductions if each not in ready]
            results = [
                Result(e.result, cast(Element, _tile_element(e.result)), None, e) for e in ready
            ]
            later = [*(each.value for each in reductions), *(each.value for each in stored)]
            self._add([*results, *self._worth_keeping(ready, later if keeps_rows else [])])
        # All stores come last, so an output may be the array that an input is read from.
        self._add(stored)

    def _is_held(self, value: SSAValue) -> bool:
        return value in self._held

    def _computed_for(self, values: Iterable[SSAValue]) -> list[SSAValue]:
        return [each for each in _sources(values, self._is_held) if each not in self._held]

    def _is_ready(self, value: SSAValue) -> bool:
        return not any(isinstance(each.owner, ReduceOp) for each in self._computed_for([value]))

    def _indices_of(self, result: Result) -> frozenset[str]:
        """Those that the result is computed along, of the tiles' axes and the row's index."""
        if result.output is not None:
            return self._spanned.intersection(result.output.axes)
        indices = self._spanned & self._variation[result.value]
        return indices | {"n"} if result.reduction else indices

    def _first_of(self, values: Iterable[SSAValue], wanted: Collection[SSAValue]) -> list[Result]:
        """Those of `wanted` that the values would be computed from, if tiles held them all."""
        elements = {each: element for each in wanted if (element := _tile_element(each))}
        sources = _sources(values, lambda each: each in self._held or each in elements)
        return [Result(each, elements[each]) for each in sources if each in elements]

    def _worth_keeping(self, reductions: list[ReduceOp], later: list[SSAValue]) -> list[Result]:
        """The values along the row that these reductions compute, and `later` values need again."""

        def is_dear(value: SSAValue) -> bool:
            along_row = [e for e in self._computed_for([value]) if "n" in self._variation[e]]
            ops = [cast(Operation, each.owner) for each in along_row]
            return len(ops) >= _WORTH_KEEPING or any(map(is_costly, ops))

        computed = self._computed_for(each.value for each in reductions)
        solved = {each.result for each in reductions}
        shared = self._first_of(later, {*computed, *solved})
        return [each for each in shared if each.value not in solved and is_dear(each.value)]

    def _once_for_each_row(self, values: list[SSAValue]) -> list[Result]:
        """The work for these values that differs from row to row, but not along one."""
        wanted = self._spanned - {self._inner}
        computed = self._computed_for(values) if wanted else []
        same_along_row = {e for e in computed if self._spanned & self._variation[e] == wanted}
        return self._first_of(values, same_along_row)

    def _add(self, results: Sequence[Result]) -> None:
        """Adds a stage for each shape. Smaller tiles come first, since larger ones may use them."""
        shapes = dict.fromkeys(map(self._indices_of, results))
        for indices in sorted(shapes, key=lambda each: (self._inner in each, len(each))):
            own = [each for each in results if self._indices_of(each) == indices]
            axes, values = self._axes.among(indices), [each.yielded for each in own]
            if is_along_row := self._inner in indices:
                self._add(self._once_for_each_row(values))
            sources = _sources(values, self._is_held)
            owners = {each.owner for each in sources if each not in self._held}
            reads = sorted((each for each in sources if each in self._held), key=_argument_order)
            ops = [each for each in self._block.ops if each in owners]
            is_wide = any(axes.column in self._variation[each] for each in reads)
            lacks_width = axes.column == "n" and not is_wide and all(e.reduction for e in own)
            filler = Result(values[0], own[0].element) if lacks_width else None
            self.stages.append(Stage(axes, is_along_row, reads, ops, own, filler))
            self._held.update(each.value for each in own if each.output is None)


def _argument_order(value: SSAValue) -> tuple[bool, int]:
    return (False, value.index) if isinstance(value, BlockArgument) else (True, 0)
