"""The arithmetic of an `ascend.vector` as a pure function of arrays, which any thread may call."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...dialect.target.elements import Element
from ...dialect.target.instructions.vector import Port, VectorFunction
from ...dialect.target.lanes import APPROXIMATE, REDUCTIONS, LaneProgram, Primitive, Step, needed
from .array_graph import Evaluation, Graph, Node, Shape
from .formats import code_dtype
from .lanes import Demand, Lanes, lane_dtype, node_of

P = Primitive
Marks = NDArray[np.uint8]

_COSTLY = (P.MADD, *APPROXIMATE)
"""These take longer than a look-up in a table."""


class Undefined(NamedTuple):
    """Where the marks of undefined input lanes end up. Of several marks, the largest stays."""

    outputs: list[Marks | None]
    """For each output, marks that broadcast to it, or `None` if it is defined."""
    reduced: list[int]
    """A mark for each reduction that gathers an undefined lane."""


class LaneFunction:
    """A vector function over a shape `(..., rows, columns)`, whose leading axes are a batch.

    An array holds elements or their codes: only its item size matters, and an int4 is a byte
    below 16. An input in memory is an array that broadcasts to the shape, with any strides. A
    scalar input is a number, or an array of numbers that broadcasts.
    """

    def __init__(self, description: type[VectorFunction]) -> None:
        self._inputs, self._outputs = description.inputs, description.outputs
        self._input_types = [_input_type(each) for each in self._inputs]
        program = description.program()
        self._programs = {-1: program, 0: program.without_corrections(), 1: program}
        """By the ulps that approximate results are moved."""
        self._evaluations: dict[tuple[tuple[Step, ...], int], Evaluation] = {}

    def __call__(self, inputs: Sequence[ArrayLike], shape: Shape, ulp: int) -> list[NDArray[Any]]:
        """The codes of each output. A reduction has one column."""
        out = [
            np.empty(shape if port.spans_columns else (*shape[:-1], 1), code_dtype(port.element))
            for port in self._outputs
        ]
        self._evaluate(self._programs[ulp].results, inputs, shape, ulp, out)
        return out

    def undefined(
        self, inputs: Sequence[ArrayLike], marks: Sequence[Marks | None], shape: Shape, ulp: int
    ) -> Undefined:
        """Follows the marks of each input's lanes, of which 0 means defined, to the outputs."""
        program = self._programs[ulp]
        selects = (each for each in program.steps if each.primitive is P.SELECT)
        masks = {each.operands[2]: np.empty(shape, np.bool_) for each in selects}
        if masks:
            self._evaluate(list(masks), inputs, shape, ulp, list(masks.values()))
        found: dict[Step, Marks] = {}
        reduced: list[int] = []
        for step in program.steps:
            if step.primitive is P.LOAD and (given := marks[step.literal]) is not None:
                found[step] = given
            if not any(each in found for each in step.operands):
                continue
            stale = [found.get(each, np.zeros((1, 1), np.uint8)) for each in step.operands]
            if step.primitive in REDUCTIONS:
                reduced += filter(None, [int(stale[0].max())])
                continue
            if step.primitive is P.SELECT:
                stale = [np.where(masks[step.operands[2]], stale[0], stale[1]), stale[2]]
            found[step] = reduce(np.maximum, stale)
        return Undefined([found.get(each) for each in program.results], reduced)

    def _evaluate(
        self,
        results: Sequence[Step],
        inputs: Sequence[ArrayLike],
        shape: Shape,
        ulp: int,
        out: Sequence[NDArray[Any]],
    ) -> None:
        if 0 in shape:
            return
        # Two threads may both prepare an evaluation, and then either serves.
        if (evaluation := self._evaluations.get(key := (tuple(results), ulp))) is None:
            evaluation = _Lowering(self._inputs, self._programs[ulp], results, ulp).evaluation()
            self._evaluations[key] = evaluation
        arrays = [
            np.array(given, type_, ndmin=2) if is_scalar else np.atleast_2d(given).view(type_)
            for given, (is_scalar, type_) in zip(inputs, self._input_types, strict=True)
        ]
        evaluation([*arrays, *_positions(*shape[-2:])], shape, out)


@lru_cache(maxsize=256)
def _positions(rows: int, columns: int) -> Sequence[Lanes]:
    return np.indices((rows, columns), np.int32, sparse=True)


def _input_type(port: Port) -> tuple[bool, np.dtype[Any]]:
    """Whether an input is a scalar, and the type of its array."""
    if port.axes is None:
        return True, np.dtype("f4" if port.element is Element.F32 else "i4")
    return False, code_dtype(port.element)


class _Lowering:
    """Turns the steps that some results need into a graph of NumPy functions."""

    def __init__(
        self, ports: Sequence[Port], program: LaneProgram, results: Sequence[Step], ulp: int
    ) -> None:
        self._ports, self._results, self._ulp, self._graph = ports, results, ulp, Graph()
        self._inputs = [Node(frozenset(port.axes or "")) for port in ports]
        self._row, self._column = Node(frozenset("m")), Node(frozenset("n"))
        self._steps = needed(program.steps, results)
        self._demands = dict.fromkeys(results, Demand.NAN_PAYLOAD)
        for step in reversed(self._steps):
            demand = self._demands[step].of_operands(step)
            for each in step.operands:
                self._demands[each] = max(demand, self._demands.get(each, demand))

    def evaluation(self) -> Evaluation:
        nodes: dict[Step, Node] = {}
        tables = self._tables()
        for step in self._steps:
            if step in tables:
                source, table = tables[step]
                nodes[step] = self._graph(_looked_up, table, nodes[source])
            else:
                nodes[step] = self._node(step, [nodes[each] for each in step.operands])
        inputs = [*self._inputs, self._row, self._column]
        return Evaluation(self._graph, inputs, [nodes[each] for each in self._results])

    def _node(self, step: Step, operands: Sequence[Node]) -> Node:
        if step.primitive in (P.ROW, P.COLUMN):
            return self._row if step.primitive is P.ROW else self._column
        if step.primitive in (P.LOAD, P.SCALAR):
            node = self._inputs[step.literal]
            if step.primitive is P.SCALAR or _is_narrow(step):
                return node
            if self._ports[step.literal].element.bits < 32:
                return self._graph(np.ndarray.astype, node, lane_dtype(step.type))
            return self._graph(np.ndarray.view, node, lane_dtype(step.type))
        if step.primitive in REDUCTIONS:
            operands = [*operands, self._column]
        return node_of(self._graph, step, operands, self._demands[step], self._ulp)

    def _tables(self) -> dict[Step, tuple[Step, Node]]:
        """The costly steps that depend on one narrow float alone, such as the GELU of an f16.

        Each has that source, and its own value for every code of the source.
        """
        sources: dict[Step, Step | None] = {}  # A constant has no entry.
        costly: set[Step] = set()
        for step in self._steps:
            operands, reduces = step.operands, step.primitive in REDUCTIONS
            found = {sources[each] for each in operands if each in sources}
            if step.primitive is P.CONSTANT or (operands and not found and not reduces):
                continue
            is_derived = len(found) == 1 and None not in found and not reduces
            sources[step] = found.pop() if is_derived else step if _is_narrow(step) else None
            if is_derived and (step.primitive in _COSTLY or costly.intersection(operands)):
                costly.add(step)
        wanted = {sources[each] for each in costly}
        values: dict[Step, Node] = {}  # The graph folds these, since they are all constants.
        for step in self._steps:
            if step not in sources or sources[step] in wanted - {step}:
                values[step] = self._node(step, [values[each] for each in step.operands])
            elif step in wanted:
                values[step] = self._graph(_every_code, step.type)
        return {each: (cast(Step, sources[each]), values[each]) for each in costly}


def _is_narrow(step: Step) -> bool:
    return step.type is not None and step.type.bits < 32


def _every_code(element: Element) -> Lanes:
    return np.arange(1 << element.bits, dtype=code_dtype(element))[None, :]


def _looked_up(table: Lanes, codes: Lanes) -> Lanes:
    return table.take(codes, mode="clip")  # A table of one entry is the same for every code.


@lru_cache(maxsize=256)
def lane_function(description: type[VectorFunction]) -> LaneFunction:
    """The function of an op's description, prepared once."""
    return LaneFunction(description)
