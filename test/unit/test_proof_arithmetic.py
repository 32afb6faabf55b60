"""The prover's expressions for masks and signed divisions, against the ops on numbers."""

import pytest
from xdsl.dialects import arith

from xdsl_ascend.dialect.analysis.affine import evaluate, unknown
from xdsl_ascend.dialect.analysis.arithmetic import result_in_a_proof
from xdsl_ascend.dialect.scalars import index_constant


@pytest.mark.parametrize(
    ("kind", "constants", "expected"),
    [
        (arith.AndIOp, (0, 6, 0b1011010, 96, -1, -32, -11), lambda a, b: a & b),
        (arith.DivSIOp, (1, 7, 32), lambda a, b: int(a / b)),
        (arith.RemSIOp, (1, 7, 32), lambda a, b: a - b * int(a / b)),
    ],
)
def test_an_op_on_an_unknown_of_either_sign(kind, constants, expected):
    value, op = unknown(-200, 200), kind(index_constant(0), index_constant(0))
    for constant in constants:
        result = result_in_a_proof(op, (value, constant), frozenset())
        for number in range(-200, 201):
            assert evaluate(result, {value.atom: number}) == expected(number, constant)
