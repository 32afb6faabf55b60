"""Limits how many ops the evaluation of a function runs, counting those of its callees."""

from xdsl.dialects import func
from xdsl.ir import Operation
from xdsl.traits import SymbolTable

from ...dialect import faults
from .terms import Refusal

_MAX_STEPS = 100_000


class StepsLeft:
    def __init__(self) -> None:
        self._left = _MAX_STEPS
        self._lengths: dict[Operation | None, int] = {}

    def take(self, op: Operation) -> None:
        """Counts one op. A call that is sure to run too many is refused before it starts."""
        if self._least_steps(op) > self._left:
            message = f"the function and its callees run more than {_MAX_STEPS} ops"
            raise Refusal(op, faults.LIMIT, message, "compile it in parts")
        self._left -= 1

    def _least_steps(self, op: Operation) -> int:
        if not isinstance(op, func.CallOp):
            return 1
        if (callee := SymbolTable.lookup_symbol(op, op.callee)) not in self._lengths:
            blocks = callee.body.blocks if isinstance(callee, func.FuncOp) else ()
            body = list(blocks[0].ops)[:-1] if blocks else []
            self._lengths[callee] = sum(map(self._least_steps, body))
        return 1 + self._lengths[callee]
