"""Follows def-use chains, forward and backward, through calls, loops, branches, views and selects.

Two relations link values. A value is *forwarded* to another that is the same number or a view of
the same memory: `sources_of` and `destinations_of` take one such step. A value *depends* on all
that it is computed from: `dependencies_of` and `dependents_of` take one such step.
`trace_backward` and `trace_forward` repeat a step until nothing new is found.
"""

from collections.abc import Callable, Generator, Hashable, Iterable
from functools import cache
from typing import TypeVar, cast

from xdsl.dialects import arith, func, memref, scf
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue, Use
from xdsl.traits import SymbolTable

from ..attributes import CORE

Node = TypeVar("Node", bound=Hashable)

_LOOP_BOUNDS = 3
"""The operands of `scf.for` before its initial values: lower bound, upper bound and step."""


def closure(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """`starts` and every node that they reach, each once, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found


def callee_of(call: func.CallOp) -> func.FuncOp:
    return cast(func.FuncOp, SymbolTable.lookup_symbol(call, call.callee))


def calls_to(function: func.FuncOp) -> list[func.CallOp]:
    if CORE in function.attributes:
        return []  # A kernel is launched, never called.
    calls = (op for op in function.get_toplevel_object().walk() if type(op) is func.CallOp)
    # Looking a symbol up searches the module, so the name is compared first.
    named = (op for op in calls if op.callee.root_reference.data == function.sym_name.data)
    return [op for op in named if callee_of(op) is function]


def reachable_functions(entry: func.FuncOp) -> list[func.FuncOp]:
    """`entry` and all the functions that it calls, each after its callees."""
    if entry.prev_op is None and entry.next_op is None:
        return [entry]  # The usual module has no other function, which saves the walk.
    seen: set[func.FuncOp] = set()

    def visit(function: func.FuncOp) -> Generator[func.FuncOp]:
        if function not in seen:
            seen.add(function)
            for op in function.walk():
                if isinstance(op, func.CallOp):
                    yield from visit(callee_of(op))
            yield function

    return list(visit(entry))


def sources_of(value: SSAValue) -> list[SSAValue]:
    """The values that may be forwarded to `value`, in one step."""
    index = cast(OpResult | BlockArgument, value).index
    match op := _defining_op(value):
        case memref.SubviewOp() | memref.CastOp():
            return [op.source]
        case arith.SelectOp():
            return [op.lhs, op.rhs]
        case scf.IfOp():
            return _yielded(op, index)
        case scf.ForOp():
            # The induction variable is the body's first argument, and has no source.
            carried = index - isinstance(value, BlockArgument)
            return [op.iter_args[carried], *_yielded(op, carried)] if carried >= 0 else []
        case func.CallOp():
            return _yielded(callee_of(op), index)
        case func.FuncOp():
            return [call.arguments[index] for call in calls_to(op)]
        case _:
            return []


def destinations_of(use: Use) -> list[SSAValue]:
    """The values that an operand may be forwarded to, in one step: the inverse of `sources_of`."""
    op, index = use.operation, use.index
    if not _forwards(type(op)):
        return []
    match op, op.parent_op():
        case memref.SubviewOp() | memref.CastOp(), _:
            return [] if index else list(op.results)
        case arith.SelectOp(), _:
            return list(op.results) if index else []
        case func.CallOp() as call, _:
            return [callee_of(call).args[index]]
        case scf.ForOp() as loop, _ if index >= _LOOP_BOUNDS:
            return _carried(loop, index - _LOOP_BOUNDS)
        case scf.YieldOp(), scf.ForOp() as loop:
            return _carried(loop, index)
        case scf.YieldOp(), scf.IfOp() as branch:
            return [branch.results[index]]
        case func.ReturnOp(), func.FuncOp() as function:
            return [call.res[index] for call in calls_to(function)]
        case _:
            return []


@cache
def _forwards(kind: type[Operation]) -> bool:
    """Most ops forward nothing, and `isinstance` is slow on ops."""
    views = memref.SubviewOp, memref.CastOp, arith.SelectOp
    return issubclass(kind, (*views, func.CallOp, func.ReturnOp, scf.ForOp, scf.YieldOp))


def dependencies_of(value: SSAValue) -> list[SSAValue]:
    """The values that `value` may be computed from, in one step."""
    op = _defining_op(value)
    if isinstance(value, OpResult):
        return [*value.op.operands, *sources_of(value)]
    if isinstance(op, scf.ForOp) and value is op.body.block.args[0]:
        return [op.lb, op.step]
    return sources_of(value)


def dependents_of(use: Use) -> list[SSAValue]:
    """The values that may be computed from an operand: the inverse of `dependencies_of`."""
    op = use.operation
    found = [*op.results, *destinations_of(use)]
    if isinstance(op, scf.ForOp) and use.index in (0, 2):
        found.append(op.body.block.args[0])
    return found


def trace_backward(
    values: Iterable[SSAValue],
    step: Callable[[SSAValue], Iterable[SSAValue]] = dependencies_of,
    stop: Callable[[SSAValue], object] = lambda value: False,
) -> list[SSAValue]:
    """`values` and all that they come from. A value where `stop` holds is listed, not followed."""
    return closure(values, lambda value: () if stop(value) else step(value))


def trace_forward(
    values: Iterable[SSAValue],
    step: Callable[[Use], Iterable[SSAValue]] = dependents_of,
    stop: Callable[[Use], object] = lambda use: False,
) -> list[SSAValue]:
    """`values` and all that come from them. A use where `stop` holds is not followed."""
    return closure(
        values, lambda value: (each for use in value.uses if not stop(use) for each in step(use))
    )


def roots(value: SSAValue) -> set[SSAValue]:
    """The allocations and kernel arguments that a memref may point into."""
    return {each for each in trace_backward([value], sources_of) if not sources_of(each)}


def backward_slice(ops: Iterable[Operation]) -> set[Operation]:
    """`ops` and the ops whose results they use, directly or not. It enters no region or callee."""
    return set(closure(ops, lambda op: (e.op for e in op.operands if isinstance(e, OpResult))))


def _defining_op(value: SSAValue) -> Operation | None:
    """The op that has `value` as a result, or as an argument of one of its blocks."""
    return value.block.parent_op() if isinstance(value, BlockArgument) else cast(OpResult, value).op


def _yielded(holder: Operation, index: int) -> list[SSAValue]:
    terminators = (block.last_op for region in holder.regions for block in region.blocks)
    return [each.operands[index] for each in terminators if each]


def _carried(loop: scf.ForOp, index: int) -> list[SSAValue]:
    return [loop.body.block.args[index + 1], loop.results[index]]
