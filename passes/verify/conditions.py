"""Writes a condition on a launch's sizes and integers as an `ascend.require`."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialect.analysis.affine import Affine, Atom, Shape, Value, combine
from ...dialect.assertions import RequireOp
from ...dialect.kernel import KernelFunction
from ...dialect.scalars import INDEX, index_constant
from .proof.prover import Input


class _Written(NamedTuple):
    value: SSAValue
    text: str

    @property
    def operand(self) -> str:
        return f"({self.text})" if " " in self.text else self.text


def is_writable(expr: Value) -> bool:
    """Whether `ConditionWriter` can write it."""
    atoms = () if isinstance(expr, int) else (atom for atom, _ in expr.terms)
    return all(
        atom.shape not in (Shape.RATIO, Shape.MODULO, Shape.CHOICE)
        and all(map(is_writable, atom.parts))
        for atom in atoms
    )


class ConditionWriter:
    """Collects new ops in `ops`, and leaves it to the caller to insert them."""

    def __init__(self, kernel: KernelFunction, inputs: Mapping[Atom, Input]) -> None:
        self._kernel, self._inputs = kernel, inputs
        self.ops: list[Operation] = []
        self._written: dict[Value, _Written] = {}

    def require_one_negative(self, exprs: Sequence[Affine], reason: str) -> RequireOp:
        tests = [self._is_negative(each) for each in exprs]
        condition = reduce(
            lambda left, right: self._apply(arith.OrIOp, [left, right], i1),
            (each.value for each in tests),
        )
        text = " or ".join(each.text for each in tests)
        self.ops.append(op := RequireOp(condition, f"{text} ({reason})"))
        return op

    def _is_negative(self, expr: Affine) -> _Written:
        """With no negative factor on either side, and the constant on the right."""
        plus = combine([(atom, factor) for atom, factor in expr.terms if factor > 0], 0)
        if isinstance(plus, int):
            left, right = expr.constant - expr, expr.constant + 1
            predicate, sign = "sge", ">="
        else:
            left, right, predicate, sign = plus, plus - expr - 1, "sle", "<="
        first, second = self._expr(left), self._expr(right)
        self.ops.append(test := arith.CmpiOp(first.value, second.value, predicate))
        return _Written(test.result, f"{first.text} {sign} {second.text}")

    def _expr(self, expr: Value) -> _Written:
        if expr not in self._written:
            self._written[expr] = self._write(expr)
        return self._written[expr]

    def _write(self, expr: Value) -> _Written:
        if isinstance(expr, int):
            self.ops.append(constant := index_constant(expr))
            return _Written(constant.results[0], str(expr))
        *others, (atom, factor) = expr.terms
        if expr.constant:
            return self._sum(expr - expr.constant, expr.constant, expr.constant < 0)
        if others:
            return self._sum(combine(others, 0), combine([(atom, factor)], 0), factor < 0)
        if factor != 1:
            return self._binary(arith.MuliOp, "*", factor, combine([(atom, 1)], 0))
        match atom.shape, atom.parts:
            case Shape.QUOTIENT, (value, divisor):
                return self._binary(arith.FloorDivSIOp, "//", value, divisor)
            case Shape.REMAINDER, (value, int(divisor)):
                remainder = self._expr(value - divisor * (value // divisor)).value
                return _Written(remainder, f"{self._expr(value).operand} % {divisor}")
            case Shape.PRODUCT, (left, right):
                return self._binary(arith.MuliOp, "*", left, right)
            case Shape.MINIMUM, parts:
                left, right = map(self._expr, parts)
                least = self._apply(arith.MinSIOp, [left.value, right.value])
                return _Written(least, f"min({left.text}, {right.text})")
            case _:
                name = self._inputs[atom]
                return _Written(self._input(name), self._kernel.input_name(name))

    def _sum(self, first: Value, second: Value, is_negative: bool) -> _Written:
        left, right = self._expr(first), self._expr(-second if is_negative else second)
        op, sign = (arith.SubiOp, "-") if is_negative else (arith.AddiOp, "+")
        return _Written(
            self._apply(op, [left.value, right.value]), f"{left.text} {sign} {right.text}"
        )

    def _binary(self, op: type[Operation], sign: str, first: Value, second: Value) -> _Written:
        left, right = self._expr(first), self._expr(second)
        text = f"{left.operand} {sign} {right.operand}"
        return _Written(self._apply(op, [left.value, right.value]), text)

    def _input(self, name: Input) -> SSAValue:
        if isinstance(name, int):
            size = self._kernel.dynamic_sizes[name]
            array = next(each for each in self._kernel.parameters if size in each.shape)
            axis = self._expr(array.shape.index(size)).value
            return self._apply(memref.DimOp, [array.value, axis])
        if name.type == i1:
            return self._apply(arith.SelectOp, [name, self._expr(1).value, self._expr(0).value])
        return name if name.type == INDEX else self._apply(arith.IndexCastOp, [name])

    def _apply(
        self, op: type[Operation], operands: Sequence[SSAValue], type_: Attribute = INDEX
    ) -> SSAValue:
        self.ops.append(new := op.create(operands=operands, result_types=[type_]))
        return new.results[0]
