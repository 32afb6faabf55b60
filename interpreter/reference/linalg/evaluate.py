"""Walks a source function: its loops, its tensors and its memrefs."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, cast

import numpy as np
from xdsl.dialects import affine, arith, bufferization, cf, func, memref, scf, tensor
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, IntegerAttr, MemRefType, UnitAttr
from xdsl.dialects.utils import get_dynamic_index_list
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import SymbolTable
from xdsl.utils.exceptions import VerifyException

from ....dialect import faults
from ....dialect.diagnostics import refuse
from ....dialect.kernel import shape_of
from ....dialect.ops import location_of
from ....dialect.upstream.affine import MaxOp
from ....dialect.upstream.bufferization import MaterializeInDestinationOp, ToBufferOp, ToTensorOp
from ....dialect.upstream.scf import ForallOp
from ....dialect.upstream.structured import StructuredOp
from ....dialect.upstream.tensor import ReshapeOp
from ..enclosures import Enclosure, Move, Numbers
from .buffers import Buffer
from .formats import Unsupported, unknown_array
from .scalars import Relaxations, Scalars, constant, format_for
from .structured import Nest
from .sums import closed

Value = Enclosure | Buffer
Observed = Mapping[SSAValue, Callable[[tuple[int, ...]], Numbers | None]]
"""For some values: what a kernel computed for it, in the given shape, or `None` if that differs."""

_NEW = (tensor.EmptyOp, memref.AllocOp, memref.AllocaOp, bufferization.AllocTensorOp)
_SAME = (tensor.CastOp, memref.CastOp, memref.MemorySpaceCastOp, memref.AssumeAlignmentOp)
_COLLAPSES = (tensor.CollapseShapeOp, memref.CollapseShapeOp)
_EXPANSIONS = (tensor.ExpandShapeOp, memref.ExpandShapeOp)


class Aborted(Exception):
    """The source gives no result for this data: it asserts against it, or divides a size by 0."""

    def __init__(self, op: Operation, reason: str) -> None:
        super().__init__(reason)
        self.op = op


def evaluate(
    function: func.FuncOp, arguments: Sequence[Any], relaxations: Relaxations, observed: Observed
) -> dict[SSAValue, Enclosure]:
    """The function's results, its memref arguments' contents, and then the observed values.

    The evaluation goes on from what was observed, so each bound covers only the steps since the
    observed values before it. Raises `CompileError`, or `Aborted`.
    """
    with np.errstate(all="ignore"):
        walker = _Walker(relaxations, observed)
        given = [_argument(*each) for each in zip(function.args, arguments, strict=True)]
        returned = cast(Operation, function.body.block.last_op).operands
        buffers = (each for each in function.args if isinstance(each.type, MemRefType))
        wanted = dict.fromkeys((*returned, *buffers, *observed))
        walker.run_function(function.body.block, given, wanted)
        held = {each: walker.scalars.held(each) for each in wanted}
        held |= walker.replaced
        return {value: closed(each).simplified() for value, each in held.items()}


def _argument(parameter: SSAValue, argument: Any) -> Value:
    bounds = format_for(parameter).read(np.asarray(argument))
    return Buffer.holding(bounds) if isinstance(parameter.type, MemRefType) else bounds


class _Walker:
    def __init__(self, relaxations: Relaxations, observed: Observed) -> None:
        self.replaced: dict[SSAValue, Enclosure] = {}
        """The bounds of each value whose place an observed one has taken."""
        self._observed = observed
        self.scalars = Scalars(relaxations)
        self._values = self.scalars.values
        self._globals: dict[Operation, Buffer] = {}

    def run_function(
        self, block: Block, arguments: Iterable[Value], kept: Collection[SSAValue]
    ) -> None:
        """Forgets each value after its last use, since a layer has hundreds."""
        self._values.update(zip(block.args, arguments, strict=True))
        *ops, _ = block.ops
        last_users = {value: op for op in ops for inner in op.walk() for value in _values_at(inner)}
        expiring: dict[Operation, list[SSAValue]] = defaultdict(list)
        for value in last_users.keys() - kept:
            if isinstance(value.type, MemRefType):
                continue  # `to_buffer` may lead back to it.
            expiring[last_users[value]].append(value)
        for op in ops:
            self._run([op])
            for value in expiring[op]:
                self._values.pop(value, None)

    def call(self, block: Block, arguments: Iterable[Value]) -> list[Value]:
        self._values.update(zip(block.args, arguments, strict=True))
        *ops, end = block.ops
        self._run(ops)
        return [self._values[each] for each in end.operands]

    def _run(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            try:
                results = self._results(op)
            except Unsupported as error:
                message = f"{error} cannot be evaluated"
                raise refuse(location_of(op), faults.NOT_MODELLED(message, "")) from None
            except (IndexError, ValueError, VerifyException) as error:
                message = f"{op.name} does not fit its operands: {error}"
                raise refuse(location_of(op), faults.OUT_OF_BOUNDS(message, "")) from None
            self._values.update(zip(op.results, results, strict=True))
            for value in filter(self._observed.__contains__, op.results):
                self._observe(value)

    def _observe(self, value: SSAValue) -> None:
        """A memref may still be written, so it is only judged, at the end."""
        bounds = self.scalars.held(value)
        numbers = self._observed[value](bounds.shape)
        if numbers is not None and not isinstance(value.type, MemRefType):
            self.replaced[value] = closed(bounds)
            self._values[value] = format_for(value).read(numbers)

    def _results(self, op: Operation) -> Sequence[Value]:
        match op:
            case StructuredOp():
                outputs = Nest(op, self.scalars, self._run).outputs()
                if op.results:
                    return outputs
                for output, contents in zip(
                    op.outputs, [x.map(np.array) for x in outputs], strict=True
                ):
                    self._view(output).write(contents)
            case scf.ForOp():
                return self._for(op)
            case ForallOp():
                return self._forall(op)
            case scf.IfOp():
                region = op.true_region if self._number(op.cond) else op.false_region
                return self.call(region.block, ()) if region.blocks else ()
            case scf.ExecuteRegionOp():
                return self.call(op.regions[0].block, ())
            case func.CallOp():
                callee = cast(func.FuncOp, SymbolTable.lookup_symbol(op, op.callee))
                return self.call(callee.body.block, [self._values[each] for each in op.operands])
            case cf.AssertOp() if self._fails(op):
                is_on_elements = isinstance(op.parent_op(), StructuredOp)
                raise Aborted(op, op.msg.data) if is_on_elements else ValueError(op.msg.data)
            case arith.DivSIOp() | arith.DivUIOp() if self._divides_size_by_zero(op):
                raise Aborted(op, "division by zero")
            case cf.AssertOp() | memref.DeallocOp():
                pass
            case MaterializeInDestinationOp() if op.results:
                return [self.scalars.held(op.source).map(np.array)]
            case memref.CopyOp() | MaterializeInDestinationOp():
                _write(self._view(op.operands[1]), self.scalars.held(op.source).map(np.array))
            case memref.StoreOp():
                element = self._view(op.memref).map(self._element(op.indices))
                element.write(self.scalars.held(op.value))
            case _:
                return [self._result(op)]
        return ()

    def _result(self, op: Operation) -> Value:
        values, held = self._values, self.scalars.held
        if isinstance(op, _NEW):
            return self._new(op)
        if isinstance(op, _SAME):
            return values[op.operands[0]]
        if isinstance(op, _COLLAPSES + _EXPANSIONS):
            shape = self._new_shape(op)
            return values[op.operands[0]].map(lambda each: each.reshape(shape))
        match op:
            case tensor.DimOp() | memref.DimOp():
                return Enclosure.of(values[op.source].shape[self._number(op.index)])
            case affine.ApplyOp() | affine.MinOp() | MaxOp():
                numbers, dims = [self._number(each) for each in op.operands], op.map.data.num_dims
                choose = max if isinstance(op, MaxOp) else min
                return Enclosure.of(choose(op.map.data.eval(numbers[:dims], numbers[dims:])))
            case ToTensorOp():
                return held(op.memref).map(np.array)
            case ToBufferOp() if isinstance(origin := op.tensor.owner, ToTensorOp):
                return values[origin.memref]
            case ToBufferOp() | bufferization.CloneOp():
                return Buffer.holding(held(op.operands[0]))
            case ReshapeOp():
                sizes = self.scalars.numbers(op.shape).low.tolist()
                return held(op.source).map(lambda each: each.reshape(sizes))
            case tensor.ExtractSliceOp():
                return held(op.source).map(self._window(op, op.result)).map(np.array)
            case memref.SubviewOp():
                return values[op.source].map(self._window(op, op.result))
            case tensor.InsertSliceOp():
                whole = values[op.dest]
                if not (isinstance(whole, Buffer) and _is_last_use(op)):
                    whole = Buffer.holding(held(op.dest))
                _write(whole.map(self._window(op, op.source)), held(op.source))
                return whole
            case tensor.ExtractOp() | memref.LoadOp():
                return held(op.operands[0]).map(self._element(op.indices)).map(np.array)
            case tensor.SplatOp():
                shape = self._shape(op.result, op.dynamicSizes)
                return held(op.input).map(lambda each: np.broadcast_to(each, shape))
            case tensor.FromElementsOp():
                stacked = _joined(np.stack, map(self.scalars.numbers, op.elements))
                return stacked.map(lambda each: each.reshape(shape_of(op.result)))
            case tensor.ConcatOp():
                join = partial(np.concatenate, axis=op.dim.value.data)
                return _joined(join, map(self.scalars.numbers, op.inputs))
            case tensor.PadOp():
                return self._padded(op)
            case memref.GetGlobalOp():
                return self._global(op)
            case _:
                return self.scalars.compute(op)

    def _fails(self, op: cf.AssertOp) -> bool:
        """In a structured op's body the condition is an array, and it may not be known."""
        return bool((self.scalars.numbers(op.arg, unsigned=True).high == 0).any())

    def _divides_size_by_zero(self, op: Operation) -> bool:
        """An importer finds the -1 of a reshape so, which is undefined for an empty tensor."""
        if isinstance(op.parent_op(), StructuredOp) or shape_of(op.results[0]):
            return False
        divisor = self.scalars.numbers(op.operands[1])
        return bool(divisor.low == divisor.high == 0)

    def _padded(self, op: tensor.PadOp) -> Enclosure:
        source = self.scalars.held(op.source)
        lows = self._mixed(op.static_low.get_values(), op.low)
        highs = self._mixed(op.static_high.get_values(), op.high)
        if min((*lows, *highs), default=0) < 0:
            raise Unsupported("a negative padding")
        shape = [sum(each) for each in zip(lows, source.shape, highs, strict=True)]
        self.call(op.region.block, map(Enclosure.of, np.ix_(*map(np.arange, shape))))
        padding = self.scalars.held(cast(Operation, op.region.block.last_op).operands[0])
        whole = Buffer.holding(padding.map(lambda each: np.broadcast_to(each, shape)))
        inside = [slice(low, low + size) for low, size in zip(lows, source.shape, strict=True)]
        _write(whole.map(lambda each: each[*inside, ...]), source)
        return whole.contents()

    def _view(self, value: SSAValue) -> Buffer:
        return cast(Buffer, self._values[value])

    def _number(self, value: SSAValue | IntegerAttr | int) -> int:
        if not isinstance(value, SSAValue):
            return value if isinstance(value, int) else value.value.data
        is_index = isinstance(value.type, IndexType)  # Most are, and they need no wrapping.
        bounds = (self.scalars.held if is_index else self.scalars.numbers)(value).simplified()
        if not bounds.is_point or bounds.low.size != 1:
            raise Unsupported("an index or a condition that depends on the data")
        return int(bounds.low.item())

    def _mixed(self, entries: Sequence[int], values: Sequence[SSAValue]) -> list[int]:
        return [self._number(x) for x in get_dynamic_index_list(entries, values, DYNAMIC_INDEX)]

    def _shape(self, value: SSAValue, sizes: Sequence[SSAValue]) -> tuple[int, ...]:
        return tuple(self._mixed(shape_of(value), sizes))

    def _new(self, op: Any) -> Value:
        if isinstance(op, bufferization.AllocTensorOp) and op.copy:
            return self.scalars.held(op.copy)
        result = op.results[0]
        contents = unknown_array(format_for(result), self._shape(result, op.dynamic_sizes))
        return Buffer.holding(contents) if isinstance(result.type, MemRefType) else contents

    def _global(self, op: memref.GetGlobalOp) -> Buffer:
        definition = SymbolTable.lookup_symbol(op, op.name_)
        if not isinstance(definition, memref.GlobalOp):
            raise ValueError(f"there is no memref.global {op.name_}")
        if isinstance(definition.initial_value, UnitAttr):
            raise Unsupported("a global with no value")
        if definition not in self._globals:
            self._globals[definition] = Buffer.holding(constant(definition.initial_value))
        return self._globals[definition]

    def _new_shape(self, op: Any) -> list[int]:
        old = self._values[op.operands[0]].shape
        groups: list[list[int]] = [
            [each.value.data for each in group] for group in op.reassociation
        ]
        if isinstance(op, _COLLAPSES):
            return [math.prod(old[axis] for axis in group) for group in groups]
        shape = list(shape_of(op.results[0]))
        if sizes := op.operands[1:]:
            return self._mixed(op.static_output_shape.get_values(), sizes)
        for size, group in zip(old, groups, strict=True):
            rest = math.prod(shape[axis] for axis in group if shape[axis] != DYNAMIC_INDEX)
            for axis in group:
                shape[axis] = size // rest if shape[axis] == DYNAMIC_INDEX else shape[axis]
        return shape

    def _element(self, indices: Sequence[SSAValue]) -> Move:
        """Inside a structured op, the indices are whole arrays."""
        picks = [self.scalars.numbers(each).low for each in indices]
        if any((each < 0).any() for each in picks):
            raise IndexError("an index is negative")
        return lambda array: array[*(x if x.ndim else int(x) for x in picks), ...]

    def _window(self, op: Any, part: SSAValue) -> Move:
        """The slice that has the type of `part`, which may lack axes of size 1."""
        offsets, sizes, strides = (
            self._mixed(getattr(op, f"static_{name}").get_values(), getattr(op, name))
            for name in ("offsets", "sizes", "strides")
        )
        picks = [
            slice(offset, offset + size * stride, stride)
            for offset, size, stride in zip(offsets, sizes, strides, strict=True)
        ]
        shape, wanted = list[int](), shape_of(part)
        for size, written in zip(sizes, op.static_sizes.get_values(), strict=True):
            if written != 1 or wanted[len(shape) :][:1] == (1,):
                shape.append(size)

        def window(array: Numbers) -> Numbers:
            inside = array[*picks, ...]
            if min(offsets, default=0) < 0 or list(inside.shape) != sizes:
                raise IndexError(f"{sizes} elements at {offsets} leave {list(array.shape)}")
            return inside.reshape(shape)

        return window

    def _range(self, *bounds: SSAValue | IntegerAttr | int) -> range:
        return range(*map(self._number, bounds))

    def _for(self, op: scf.ForOp) -> list[Value]:
        """Runs a loop. A carried tensor gets a buffer, which `insert_slice` need not copy."""

        def own(parameter: SSAValue, value: Value) -> Value:
            if isinstance(parameter.type, MemRefType):
                return value
            if isinstance(value, Buffer):
                return Buffer.holding(value.contents())
            is_filled = any(isinstance(x.operation, tensor.InsertSliceOp) for x in parameter.uses)
            return Buffer.holding(value) if is_filled else value

        block = op.body.block
        carried = [
            own(x, self._values[y]) for x, y in zip(block.args[1:], op.iter_args, strict=True)
        ]
        for counter in self._range(op.lb, op.ub, op.step):
            yielded = self.call(block, [Enclosure.of(counter), *carried])
            carried = [
                old if new is old else own(parameter, new)
                for parameter, old, new in zip(block.args[1:], carried, yielded, strict=True)
            ]
        return carried

    def _forall(self, op: ForallOp) -> list[Buffer]:
        before = [self.scalars.held(each) for each in op.outputs]
        results = [Buffer.holding(each) for each in before]
        for iteration in product(*(self._range(*each) for each in op.bounds)):
            self.call(op.body.block, [*map(Enclosure.of, iteration), *before])
            for insert in op.in_parallel.body.ops:
                source, whole = insert.operands[:2]
                part = results[op.shared_outputs.index(whole)].map(self._window(insert, source))
                _write(part, self.scalars.held(source))
        return results


def _values_at(op: Operation) -> list[SSAValue]:
    """The values that the op defines or reads. A select reads what its condition compares."""
    arguments = [each for region in op.regions for block in region.blocks for each in block.args]
    test = op.cond.owner if isinstance(op, arith.SelectOp) else None
    compared = test.operands if isinstance(test, Operation) else ()
    return [*op.operands, *op.results, *arguments, *compared]


def _joined(join: Callable[[Any], Numbers], parts: Iterable[Enclosure]) -> Enclosure:
    ends = zip(*(each.ends for each in parts), strict=True)
    return Enclosure.of(*map(join, ends)).simplified()


def _write(part: Buffer, contents: Enclosure) -> None:
    if part.shape != contents.shape:
        raise ValueError(f"{list(contents.shape)} elements are to fill {list(part.shape)}")
    part.write(contents)


def _is_last_use(op: tensor.InsertSliceOp) -> bool:
    """Whether its loop carries the tensor, and has until now only copied parts of it."""
    block = cast(Block, op.parent)
    if op.dest.owner is not block or not isinstance(op.parent_op(), scf.ForOp):
        return False
    others = (use.operation for use in op.dest.uses if use.operation is not op)
    return all(
        isinstance(each, tensor.ExtractSliceOp | tensor.DimOp)
        and each.parent is block
        and block.get_operation_index(each) < block.get_operation_index(op)
        for each in others
    )
