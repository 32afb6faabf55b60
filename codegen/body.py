"""Prints the body of one function as C++ statements."""

import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast as assume

from xdsl.dialects import func, memref, scf
from xdsl.dialects.builtin import f32, i1
from xdsl.ir import Block, Operation, SSAValue

from ..dialect import faults
from ..dialect.analysis.slicing import callee_of
from ..dialect.analysis.views import subviews_to
from ..dialect.arguments import Argument
from ..dialect.assertions import ASSERTIONS
from ..dialect.attributes import pointer_of
from ..dialect.diagnostics import Problem, Report, refuse
from ..dialect.kernel import Buffer, element_steps
from ..dialect.op_kinds import OpKinds, ops_under
from ..dialect.ops import (
    BlockIdxOp,
    BlockNumOp,
    InstructionOp,
    IsAicOp,
    IsAivOp,
    QueryOp,
    SubBlockIdOp,
    location_of,
)
from ..dialect.scalars import INDEX, SCALAR_OPS, width_of
from ..dialect.target.hardware import MAX_BLOCKS, Space
from ..dialect.target.instruction import Api
from ..dialect.target.operands import Pointer
from ..dialect.vector.op import VectorOp
from .arithmetic import linear, scalar_expression
from .calls import CallPrinter
from .expressions import Expression, IntegerRange, Precedence, number
from .legend import legend_of
from .names import Names, role_of
from .pointers import advanced, buffer_start, c_type_of
from .stages import describe_stage, stages_in
from .vector import write_vector_call
from .writer import Writer

_LONGEST_INLINED = 48
_SCALAR = OpKinds(SCALAR_OPS)
_MEMREF_OPS = (memref.SubviewOp, memref.CastOp, memref.DimOp, memref.LoadOp)
_ALLOCATION = OpKinds([memref.AllocOp, memref.AllocaOp])
_OMITTED_IF_UNUSED = OpKinds([*_SCALAR, QueryOp, *_MEMREF_OPS, *_ALLOCATION, *ASSERTIONS])
_QUERIES: dict[type[Operation], tuple[str, IntegerRange]] = {
    BlockIdxOp: ("block", IntegerRange(0, MAX_BLOCKS - 1)),
    BlockNumOp: ("blocks", IntegerRange(1, MAX_BLOCKS)),
    SubBlockIdOp: ("sub_block", IntegerRange(0, 1)),
}


@dataclass(frozen=True)
class Helper:
    name: str
    spaces: Sequence[Space]
    """The memories that the function allocates in. Their arrays are its last parameters."""


@dataclass(frozen=True)
class Unit:
    """What the functions of one kernel share."""

    buffers: Mapping[SSAValue, Buffer]
    api: Api
    helpers: dict[Operation, Helper]
    report: Report


class Body:
    def __init__(self, unit: Unit, names: Names, out: Writer) -> None:
        self.unit, self.names, self.out = unit, names, out
        self.values: dict[SSAValue, Expression] = {}
        self.arrays: dict[Space, Expression] = {}
        self.shapes: dict[SSAValue, list[Expression]] = {}
        self._unused: set[Operation] = set()

    def variable(self, value: SSAValue, hint: str | None = None) -> Expression:
        """A new name that stands for `value` from here on."""
        name = self.names.fresh(hint or value.name_hint or role_of(value))
        bounds = IntegerRange.of_width(width_of(value.type))
        self.values[value] = Expression(name, c_type_of(value.type), bounds)
        return self.values[value]

    def define(self, value: SSAValue, expression: Expression, hint: str | None = None) -> None:
        variable = self.variable(value, hint)
        if expression.bounds.within(variable.bounds):
            self.values[value] = variable._replace(bounds=expression.bounds)
        const = "" if variable.c_type.endswith("*") else "const "
        self.out.line(f"{const}{variable.c_type} {variable} = {expression};")

    def write(self, function: func.FuncOp) -> None:
        for op in reversed(ops_under(function)):
            users = (use.operation for each in op.results for use in each.uses)
            if _OMITTED_IF_UNUSED.has(op) and self._unused.issuperset(users):
                self._unused.add(op)
        self._statements(function.body.block)

    def legend(self, function: func.FuncOp) -> list[tuple[str, str]]:
        """The meaning of each mutex and flag of a function that has been written."""
        return legend_of(function, self._array_name, lambda each: self._index(each).bounds)

    def _array_name(self, pointer: SSAValue) -> str:
        array, _ = subviews_to(pointer)
        return self.values[array].text if array in self.values else array.name_hint or "a buffer"

    def _statements(self, block: Block, yielded_to: Sequence[Expression] = ()) -> None:
        stages, follows_allocation = stages_in(block), False
        for op in block.ops:
            if op in self._unused:
                continue
            if op in stages or follows_allocation != _ALLOCATION.has(op):
                self.out.blank()
            if work := stages.get(op):
                self.out.comment(describe_stage(work, self._array_name))
            follows_allocation = _ALLOCATION.has(op)
            if isinstance(op, scf.YieldOp):
                self._assign(yielded_to, self._operands(op))
            else:
                self.statement(op)

    def statement(self, op: Operation) -> None:
        match op:
            case _ if _SCALAR.has(op):
                self._bind(op.results[0], scalar_expression(op, self._operands(op)))
            case VectorOp():
                write_vector_call(op, self.unit.helpers[op].name, self._index, self.names, self.out)
            case InstructionOp():
                self._instruction(op)
            case scf.ForOp():
                self._loop(op)
            case scf.IfOp():
                self._branch(op)
            case func.CallOp():
                self._call(op)
            case func.ReturnOp():
                for result in self._operands(op):
                    self.out.line(f"return {result};")
            case memref.AllocOp() | memref.AllocaOp():
                buffer = self.unit.buffers[op.memref]
                self.define(op.memref, buffer_start(buffer, self.arrays), buffer.name)
            case IsAicOp() | IsAivOp():
                self.values[op.results[0]] = Expression(op.c_expression, "bool")
            case QueryOp():
                # Named, so that it has our type and is read where the IR reads it.
                hint, bounds = _QUERIES.get(type(op), ("ctrl", IntegerRange.of_width(64)))
                query = Expression(op.c_expression, "", bounds)
                self.define(op.results[0], query, op.results[0].name_hint or hint)
            case memref.LoadOp():
                array = self.values[op.memref].operand(Precedence.ATOM)
                hint = op.res.name_hint or f"{self._array_name(op.memref)}_entry"
                self.define(op.res, Expression(f"{array}[{self._offset(op)}]", ""), hint)
            case memref.SubviewOp():
                self._subview(op)
            case memref.CastOp():
                self.values[op.dest] = self.values[op.source]
            case memref.DimOp():
                axis = assume(int, self.values[op.index].constant)
                self.values[op.result] = self.shapes[op.source][axis]
            case _:
                message = f"{op.name} cannot be written as C++"
                raise refuse(location_of(op), faults.NOT_MODELLED(message, "run ascend-verify"))

    def _operands(self, op: Operation) -> list[Expression]:
        return [self.values[each] for each in op.operands]

    def _bind(self, value: SSAValue, expression: Expression) -> None:
        """Names a pure value, unless it is as clear when written at its uses."""
        owner, user = assume(Operation, value.owner), value.get_user_of_unique_use()
        is_trivial = not owner.operands or re.fullmatch(r"-?\w+", expression.text)
        is_local = user is not None and user.parent is owner.parent
        # Floats are named, because a compiler may fuse the roundings of one expression.
        is_short = len(expression.text) <= _LONGEST_INLINED and value.type != f32
        # What the IR does not name says more as a formula than under an invented name.
        is_formula = value.type in (INDEX, i1) and not value.name_hint
        is_inlined = is_formula or (is_local and not isinstance(user, memref.CastOp))
        if is_trivial or (is_short and is_inlined):
            self.values[value] = expression
        else:
            self.define(value, expression)

    def _subview(self, op: memref.SubviewOp) -> None:
        pointer, offset = assume(Pointer, pointer_of(op.source.type)), self._offset(op)
        self._bind(op.result, advanced(self.values[op.source], pointer, offset))

    def _offset(self, op: memref.SubviewOp | memref.LoadOp) -> Expression:
        return linear([(self._index(index), stride) for index, stride in element_steps(op)])

    def _index(self, index: Argument) -> Expression:
        return self.values[index] if isinstance(index, SSAValue) else number(int(index))

    def _instruction(self, op: InstructionOp) -> None:
        call = CallPrinter(op, self.unit.api, self.values.__getitem__)
        spelling = call.known.spelling(self.unit.api)
        if isinstance(spelling, Problem):
            self.unit.report.add(location_of(op), spelling)
            return
        arguments = call.arguments(spelling)
        if spelling.union:
            c_type, fields = spelling.union
            arguments.append(name := self.names.fresh("config"))
            self.out.line(f"{c_type} {name};")
            for field in fields:
                self.out.line(f"{name}.{field.name} = {call.argument(field)};")
        functions = [each for each in (spelling.function, spelling.packer) if each]
        self.out.listing("(".join(functions) + "(", arguments, ")" * len(functions) + ";")
        if spelling.followed_by:
            self.out.line(f"{spelling.followed_by}();")

    def _call(self, op: func.CallOp) -> None:
        helper = self.unit.helpers[callee_of(op)]
        arguments = [*self._operands(op), *(self.arrays[each] for each in helper.spaces)]
        opening = f"{helper.name}("
        if op.res and op.res[0].uses:
            result = self.variable(op.res[0])
            opening = f"{result.c_type} {result} = {opening}"
        self.out.listing(opening, [each.text for each in arguments], ");")

    def _loop(self, op: scf.ForOp) -> None:
        index, *carried = op.body.block.args
        low, high, step, *initial = self._operands(op)
        variables = [self.variable(each) for each in carried]
        for variable, value in zip(variables, initial, strict=True):
            self.out.line(f"{variable.c_type} {variable} = {value};")
        self.values.update(zip(op.results, variables, strict=True))
        with self._scope():
            name = self.names.fresh(index.name_hint or "i")
            bounds = IntegerRange(low.bounds.low, max(low.bounds.low + 1, high.bounds.high - 1))
            self.values[index] = Expression(name, "int64_t", bounds)
            test = f"{name} < {high.operand(Precedence.SUM)}"
            advance = f"++{name}" if step.constant == 1 else f"{name} += {step}"
            with self.out.braces(f"for (int64_t {name} = {low}; {test}; {advance})"):
                self._statements(op.body.block, variables)

    def _branch(self, op: scf.IfOp) -> None:
        variables = [self.variable(each) for each in op.results]
        for variable in variables:
            self.out.line(f"{variable.c_type} {variable};")
        condition = self.values[op.cond]
        # The core tests bring their own parentheses.
        is_core_test = isinstance(op.cond.owner, IsAicOp | IsAivOp)
        self.out.line(f"if {condition} {{" if is_core_test else f"if ({condition}) {{")
        with self._scope(), self.out.indented():
            self._statements(op.true_region.block, variables)
        for block in op.false_region.blocks:
            if variables or any(not isinstance(each, scf.YieldOp) for each in block.ops):
                self.out.line("} else {")
                with self._scope(), self.out.indented():
                    self._statements(block, variables)
        self.out.line("}")

    def _assign(self, variables: Sequence[Expression], values: Sequence[Expression]) -> None:
        """A parallel assignment. A value that reads an earlier target is saved first."""
        changes: dict[str, str] = {}
        for variable, value in zip(variables, values, strict=True):
            text = value.text
            if changes.keys() & set(re.findall(r"\w+", text)):
                text = self.names.fresh(variable.text, "_next")
                self.out.line(f"{variable.c_type} {text} = {value};")
            if text != variable.text:
                changes[variable.text] = text
        for name, text in changes.items():
            self.out.line(f"{name} = {text};")

    @contextmanager
    def _scope(self) -> Generator[None]:
        outer, self.names = self.names, self.names.inner()
        yield
        self.names = outer
