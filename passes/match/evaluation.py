"""Evaluates a function symbolically, to learn what it returns and what it writes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, cast

from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    MemRefType,
    ShapedType,
    TensorType,
    i1,
)
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import SymbolTable

from ...dialect import faults
from ...dialect.analysis.affine import Affine, Value, high_of
from ...dialect.analysis.solver import Facts, assume, implies
from ...dialect.kernel import shape_of
from ...dialect.upstream.scf import ForallOp
from ...dialect.upstream.structured import StructuredOp, element_of
from .arrays import Array, AxisRange, Buffer, Elements, Layer, Slice, refusing, whole
from .counting import counted
from .loops import Loop, iterations
from .sizes import Sizes
from .steps_left import StepsLeft
from .structured import Nest, Scalar, check_overlaps, may_have_effects, scalar_term
from .synthetic import inlined
from .terms import (
    BAD_TILING,
    ELSEWHERE,
    NO_MATMUL,
    Constant,
    Indices,
    Node,
    Position,
    Refusal,
    Term,
)
from .views import (
    concatenated,
    constant_array,
    mixed_list,
    regrouped,
    require_type,
    reshaped,
    slice_of,
)

Known = Array | Scalar | Value
"""A tensor is a `Buffer` that is never written. Sizes and positions are affine expressions."""


@dataclass
class Evaluation:
    """The symbolic evaluation of one call of a function."""

    sizes: Sizes
    memory: list[Buffer]
    """Every memref that has been made."""
    steps: StepsLeft
    loops: frozenset[object] = frozenset()
    facts: Facts = frozenset()

    def __post_init__(self) -> None:
        self._values: dict[SSAValue, Known] = {}

    def run(self, block: Block, arguments: Sequence[Known]) -> list[Known]:
        self._values.update(zip(block.args, arguments, strict=True))
        *body, end = block.ops
        for op in body:
            self.steps.take(op)
            self._values.update(zip(op.results, self._results(op), strict=True))
        if end.successors:
            raise _unknown(end)
        return [self._known(each, end) for each in end.operands]

    def _known(self, value: SSAValue, user: Operation) -> Known:
        if value not in self._values:
            message = f"{user.name} uses a value that is not defined above it"
            raise Refusal(user, faults.INVALID_IR, message, "move the definition up")
        return self._values[value]

    def _array(self, value: SSAValue, user: Operation) -> Array:
        known = self._known(value, user)
        if callable(known) or isinstance(known, int | Affine):
            raise Refusal(user, NO_MATMUL, f"{value.type} has no known shape", "give it a rank")
        return known

    def _scalar(self, value: SSAValue, user: Operation) -> Scalar:
        known = self._known(value, user)
        if isinstance(known, int):
            return lambda: Constant(user, value.type, known)
        if isinstance(known, Affine):
            return lambda: Position(user, value.type, known)
        if callable(known):
            return known
        message = f"{user.name} computes an element from a whole array"
        at = refusing(Refusal(user, NO_MATMUL, message, f"do this step {ELSEWHERE}"))
        return partial(at, ())

    def _number(self, value: SSAValue | int, user: Operation) -> Value:
        known = value if isinstance(value, int) else self._known(value, user)
        if isinstance(known, int | Affine):
            return known
        message = f"{user.name} depends on a number that is known only at run time"
        fix = "make sizes and positions from constants, loop counters and the arguments' shapes"
        raise Refusal(user, NO_MATMUL, message, fix)

    def _new(self, value: SSAValue, shape: Indices, at: Elements, op: Operation) -> Buffer:
        buffer = Buffer.of(shape, at, op)
        if isinstance(value.type, MemRefType):
            self.memory.append(buffer)
        return buffer

    def _made(
        self, op: Operation, shape: Indices, at: Elements, value: SSAValue | None
    ) -> Elements:
        """The elements of what `op` computes. Outside loops, a kernel may store them."""
        return at if self.loops else Node(op, shape, at, value).at

    def _shape(self, op: Operation, dynamic: Sequence[SSAValue]) -> Indices:
        static = shape_of(op.results[0])
        if static.count(DYNAMIC_INDEX) != len(dynamic):
            raise _unknown(op)
        given = (self._number(each, op) for each in dynamic)
        return tuple(next(given) if size == DYNAMIC_INDEX else size for size in static)

    def _results(self, op: Operation) -> Sequence[Known]:
        if isinstance(op, StructuredOp):
            return self._structured(op)
        if isinstance(op, scf.ForOp | ForallOp):
            return self._loop(op)
        if isinstance(op, arith.ConstantOp) and isinstance(op.value, IntegerAttr):
            number: int = cast(Any, op.value).value.data
            return [number % 2 if op.result.type == i1 else number]
        if isinstance(op, func.CallOp):
            return self._call(op)
        if op.name == "cf.assert":
            return self._assertion(op)
        if op.name == "memref.dealloc":
            return []
        if (results := self._on_arrays(op)) is not None:
            return results
        if may_have_effects(op) or not op.results:
            raise _unknown(op)
        return [self._computed(op, each) for each in op.results]

    def _on_arrays(self, op: Operation) -> Sequence[Known] | None:
        fields, number = cast(Any, op), partial(self._number, user=op)

        def array(position: int) -> Array:
            return self._array(op.operands[position], op)

        def copied(source: Array) -> Buffer:
            return self._new(op.results[0], source.shape, source.read(whole(source.shape)), op)

        match op.name:
            case "arith.constant" if _is_dense(fields.value):
                return [constant_array(op, fields.value)]
            case "memref.get_global":
                table: Any = SymbolTable.lookup_symbol(op, fields.name_)
                if not (getattr(table, "constant", None) and _is_dense(table.initial_value)):
                    raise _unknown(op)
                return [constant_array(op, table.initial_value)]
            case "tensor.empty" | "memref.alloc" | "memref.alloca" | "bufferization.alloc_tensor":
                if getattr(op, "copy", None):
                    return [copied(self._array(fields.copy, op))]
                message = f"the result depends on elements of this {op.name} that nothing wrote"
                fix = "fill it first, with zero if a matmul adds to it"
                at = refusing(Refusal(op, NO_MATMUL, message, fix))
                return [self._new(op.results[0], self._shape(op, fields.dynamic_sizes), at, op)]
            case "tensor.splat" | "tensor.from_elements" if len(op.operands) == 1:
                scalar = self._scalar(op.operands[0], op)
                return [Buffer.of(self._shape(op, ()), lambda _: scalar(), op)]
            case "tensor.dim" | "memref.dim":
                axis, shape = number(op.operands[1]), array(0).shape
                return [shape[axis]] if isinstance(axis, int) and 0 <= axis < len(shape) else None
            case "tensor.cast" | "memref.cast" | "memref.assume_alignment":
                return [self._cast(op, array(0), each) for each in op.results]
            case "tensor.extract" | "memref.load":
                at = array(0).read(whole(array(0).shape))
                return [partial(at, tuple(map(number, op.operands[1:])))]
            case "memref.subview":
                return [slice_of(array(0), op, op.results[0], number, self.facts, self.sizes)]
            case "tensor.extract_slice":
                view = slice_of(array(0), op, op.results[0], number, self.facts, self.sizes)
                return [array(0) if view is array(0) else copied(view)]
            case "tensor.insert_slice":
                return [self._inserted(op, array(1))]
            case "tensor.pad":
                return [self._padded(op, array(0))]
            case "tensor.concat":
                parts = [self._array(each, op) for each in op.operands]
                return [concatenated(parts, fields.dim.value.data, op, self.sizes)]
            case "memref.collapse_shape" | "memref.expand_shape":
                return [regrouped(array(0), op, self._output_shape(op), self.sizes)]
            case "tensor.collapse_shape" | "tensor.expand_shape":
                return [copied(regrouped(array(0), op, self._output_shape(op), self.sizes))]
            case "tensor.reshape":
                return [copied(reshaped(array(0), op, self._listed_sizes(op), self.sizes))]
            case "bufferization.to_buffer" if _made_by(op.operands[0], "bufferization.to_tensor"):
                return [self._array(cast(Operation, op.operands[0].owner).operands[0], op)]
            case "bufferization.to_tensor" | "bufferization.to_buffer" | "bufferization.clone":
                return [copied(array(0))]
            case "bufferization.materialize_in_destination" if op.results:
                self._require_same_shape(op, array(0), array(1))
                return [array(0)]
            case "memref.copy" | "bufferization.materialize_in_destination":
                self._store(op, array(0), array(1))
                return []
            case _:
                return None

    def _size_or_none(self, value: SSAValue | int, user: Operation) -> Value | None:
        known = value if isinstance(value, int) else self._known(value, user)
        return known if isinstance(known, int | Affine) else None

    def _output_shape(self, op: Operation) -> list[Value | None]:
        """The result shape of an `expand_shape`, which MLIR 18 leaves out."""
        static, dynamic = shape_of(op.results[0]), iter(op.operands[1:])
        entries = (next(dynamic, None) if each == DYNAMIC_INDEX else each for each in static)
        return [None if each is None else self._size_or_none(each, op) for each in entries]

    def _listed_sizes(self, op: Operation) -> list[Value | None]:
        """The elements of the shape operand of a `tensor.reshape`."""
        listed = op.operands[1].owner
        if _made_by(op.operands[1], "tensor.from_elements"):
            return [self._size_or_none(each, op) for each in cast(Operation, listed).operands]
        if isinstance(listed, arith.ConstantOp) and _is_dense(listed.value):
            return list(cast(Any, listed.value).iter_values())
        return [None] * len(shape_of(op.results[0]))

    def _cast(self, op: Operation, array: Array, result: SSAValue) -> Array:
        if len(shape_of(result)) != len(array.shape):
            raise _unknown(op)
        require_type(array, op, result, self.sizes)
        return array

    def _require_same_shape(self, op: Operation, first: Array, second: Array) -> None:
        sizes = zip(first.shape, second.shape, strict=False)
        if len(first.shape) != len(second.shape) or not all(
            self.sizes.require_equal(*pair, op) for pair in sizes
        ):
            message = f"the operands of {op.name} differ in size"
            raise Refusal(op, BAD_TILING, message, "give both tiles the same size")

    def _store(self, op: Operation, source: Array, target: Array) -> None:
        self._require_same_shape(op, source, target)
        if source != target:
            target.write(Layer(whole(target.shape), source.read(whole(source.shape)), op))

    def _inserted(self, op: Operation, into: Array) -> Buffer:
        result, source = into.root.copy(), op.operands[0]
        target = slice_of(
            result, op, source, partial(self._number, user=op), self.facts, self.sizes
        )
        self._store(op, self._array(source, op), target)
        return result

    def _padded(self, op: Operation, source: Array) -> Buffer:
        *body, end = op.regions[0].block.ops
        for inner in body:
            self._values.update(zip(inner.results, self._results(inner), strict=True))
        filler = self._scalar(end.operands[0], op)
        low, high = (
            mixed_list(op, name, partial(self._number, user=op)) for name in ("low", "high")
        )
        shape = tuple(a + size + b for a, size, b in zip(low, source.shape, high, strict=True))
        result, window = Buffer.of(shape, lambda _: filler(), op), map(AxisRange, low, source.shape)
        self._store(op, source, Slice(result, tuple(window), tuple(range(len(shape)))))
        return result

    def _computed(self, op: Operation, result: SSAValue) -> Known:
        """A scalar, or a tensor with the same scalar work on each element."""
        operands = [self._known(each, op) for each in op.operands]
        if isinstance(op, arith.SelectOp) and isinstance(operands[0], int):
            return operands[1 if operands[0] else 2]
        # This is how torch broadcasts two batch sizes. A kernel shares only a static 1.
        is_broadcast = isinstance(op, arith.MaxUIOp) and all(
            isinstance(e, Affine) for e in operands
        )
        if is_broadcast and self.sizes.require_equal(*cast("tuple[Value, Value]", operands), op):
            return operands[0]
        if all(isinstance(each, int | Affine) for each in operands) and not op.regions:
            number = counted(op, cast("list[Value]", operands), self.facts)
            if number is not None:
                return number
        if not isinstance(result.type, ShapedType):
            values = {each: self._scalar(each, op) for each in op.operands}
            return cache(lambda: scalar_term(op, lambda each: values[each](), result))
        arrays = [each for each in operands if isinstance(each, Buffer)]
        is_elementwise = op.dialect_name() in ("arith", "math", "builtin")
        if not (is_elementwise and arrays and len(arrays) == len(operands)):
            shape = (self.sizes.of((result, axis)) for axis in range(len(shape_of(result))))
            sizes = zip(shape_of(result), shape, strict=True)
            known = tuple(other if size == DYNAMIC_INDEX else size for size, other in sizes)
            return Buffer.of(known, refusing(_unknown(op)), op)
        for other in arrays[1:]:
            self._require_same_shape(op, arrays[0], other)
        reads = [each.read(whole(each.shape)) for each in arrays]

        def at(indices: Indices) -> Term:
            return inlined(op, element_of(result), tuple(read(indices) for read in reads))

        return Buffer.of(arrays[0].shape, self._made(op, arrays[0].shape, cache(at), result), op)

    def _assertion(self, op: Operation) -> list[Known]:
        condition = op.operands[0]
        known, test = self._known(condition, op), condition.owner
        if isinstance(known, int | Affine) and implies(self.facts, known - 1):
            return []
        if isinstance(test, arith.CmpiOp) and test.predicate.value.data == 0:
            left, right = (self._size_or_none(each, test) for each in test.operands)
            if left is not None and right is not None and self.sizes.require_equal(left, right, op):
                return []
        message = "this assertion may fail, and a kernel cannot report that"
        raise Refusal(op, NO_MATMUL, message, "check it on the host, and remove it here")

    def _call(self, op: func.CallOp) -> list[Known]:
        callee = SymbolTable.lookup_symbol(op, op.callee)
        if not isinstance(callee, func.FuncOp) or len(callee.body.blocks) != 1:
            message = f"{op.callee} has no body of one block in this file"
            raise Refusal(op, NO_MATMUL, message, "define it here, with no branches")
        inner = Evaluation(self.sizes, self.memory, self.steps, self.loops, self.facts)
        return inner.run(callee.body.block, [self._known(each, op) for each in op.operands])

    def _structured(self, op: StructuredOp) -> list[Known]:
        def operand(value: SSAValue, user: Operation = op) -> Array | Scalar:
            is_array = isinstance(value.type, ShapedType)
            return self._array(value, user) if is_array else self._scalar(value, user)

        operands = [operand(each) for each in op.operands]
        captured: dict[SSAValue, Array | Scalar] = {}
        defined: set[SSAValue] = set(op.body.args)
        for inner in op.body.ops:
            captured |= {e: operand(e, inner) for e in inner.operands if e not in defined}
            defined.update(inner.results)
        nest = Nest(op, operands, captured, self.sizes, self.loops)
        outputs = cast("list[Array]", operands[len(op.inputs) :])
        results = [*op.results] or [None] * len(outputs)
        written = [
            (each, self._made(op, each.shape, nest.output(i, each.shape), results[i]))
            for i, each in enumerate(outputs)
        ]
        if op.results:
            return [Buffer.of(each.shape, at, op) for each, at in written]
        check_overlaps(op, operands)
        for each, at in written:
            each.write(Layer(whole(each.shape), at, op))
        return []

    def _loop(self, op: scf.ForOp | ForallOp) -> list[Known]:
        if isinstance(op, ForallOp):
            bounds, given = op.bounds, op.outputs
        else:
            bounds, given = [(op.lb, op.ub, op.step)], op.iter_args

        def body(counters: list[Value], carried: list[Known]) -> list[Known]:
            if len(counters) < len(bounds):
                start, end, step = (self._number(each, op) for each in bounds[len(counters)])
                return self._passes(
                    op, start, end, step, carried, lambda i, c: body([*counters, i], c)
                )
            yielded = self.run(op.body.block, [*counters, *carried])
            if isinstance(op, scf.ForOp):
                return yielded
            shared = dict(zip(op.shared_outputs, cast("list[Array]", carried), strict=True))
            for insert in op.in_parallel.body.ops:
                target = cast(Any, insert.operands[1])
                shared[target] = self._inserted(insert, shared[target])
            return list(shared.values())

        return body([], [self._known(each, op) for each in given])

    def _passes(
        self,
        op: Operation,
        start: Value,
        end: Value,
        step: Value,
        given: list[Known],
        body: Callable[[Value, list[Known]], list[Known]],
    ) -> list[Known]:
        if not isinstance(step, int) or step < 1:
            message = f"the step of this {op.name} is not a positive constant"
            raise Refusal(op, BAD_TILING, message, "use tiles of a constant size")
        count = iterations(end - start, step)
        if high_of(count) < 1:
            return given
        if high_of(count) == 1:
            if not implies(self.facts, end - start - 1):
                message = f"this {op.name} may run no iteration at all"
                raise Refusal(op, BAD_TILING, message, "loop from 0 to the size of an axis")
            return body(start, given)
        loop, outer = (
            Loop(op, end - start, step, isinstance(op, ForallOp)),
            (self.loops, self.facts),
        )
        counter = start + loop.number * step
        self.loops |= {loop}
        self.facts = assume(self.facts, end - counter - 1) or self.facts
        memory = {each: loop.enter(each) for each in self.memory}
        for buffer, carry in memory.items():
            buffer.layers = carry.entered
        types = enumerate(op.result_types)
        tensors = {
            i: loop.enter(cast(Buffer, given[i])) for i, e in types if isinstance(e, TensorType)
        }
        inside = list(given)
        for position, carry in tensors.items():
            inside[position] = Buffer(carry.before.shape, carry.entered)
        results = body(counter, inside)
        self.loops, self.facts = outer
        for buffer, carry in memory.items():
            buffer.layers = loop.leave(carry, buffer.layers).layers
        for position, result in enumerate(results):
            if position in tensors:
                results[position] = loop.leave(tensors[position], cast(Buffer, result).layers)
            elif result != given[position]:
                message = f"this {op.name} changes a value other than a tensor between iterations"
                raise Refusal(op, BAD_TILING, message, "write the arithmetic as linalg ops")
        return results


def _made_by(value: SSAValue, name: str) -> bool:
    return isinstance(value.owner, Operation) and value.owner.name == name


def _is_dense(attribute: object) -> bool:
    return isinstance(attribute, DenseIntOrFPElementsAttr)


def _unknown(op: Operation) -> Refusal:
    fix = f"keep the function to linalg ops, views and loops over tiles; do the rest {ELSEWHERE}"
    return Refusal(op, NO_MATMUL, f"this {op.name} is not supported", fix)
