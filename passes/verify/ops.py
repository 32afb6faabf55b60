"""Each op's own verifier, with every fault at its line. xDSL's stops at the first."""

from collections.abc import Generator, Hashable, Iterable

from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.traits import IsTerminator, NoTerminator

from ...dialect import faults
from ...dialect.diagnostics import Note, Problem, Report
from ...dialect.ops import InstructionOp, location_of
from ...dialect.scalars import COMPARISONS, SCALAR_OPS

Findings = Iterable[tuple[Operation, Problem]]

_SCALAR_OPS = frozenset(SCALAR_OPS)
_MAX_REMEMBERED = 4096
_verified: set[Hashable] = set()
"""The signatures of the scalar ops that have passed their verifier."""


def add_findings(findings: Findings, report: Report) -> set[Operation]:
    """Adds the findings to the report, and returns the ops that had any."""
    ops: set[Operation] = set()
    for op, problem in findings:
        report.add(location_of(op), problem)
        ops.add(op)
    return ops


def note(op: Operation, message: str) -> Note:
    return Note(location_of(op), message)


def check_ops(module: ModuleOp, report: Report) -> bool:
    """Reports malformed ops and bad values. Returns whether all ops are well-formed."""
    ops = list(module.walk())
    malformed = add_findings(_malformations(module, ops), report)
    for op in ops:
        if isinstance(op, InstructionOp) and malformed.isdisjoint(
            (op, *(operand.owner for operand in op.operands))
        ):
            add_findings(((op, problem) for problem in op.known_call().problems()), report)
    return not malformed


def _malformations(module: ModuleOp, ops: list[Operation]) -> Findings:
    redefinitions = list(_redefinitions(module))
    yield from redefinitions
    for op in ops:
        # The module's own verifier would repeat a redefinition, without its line.
        if not (op is module and redefinitions):
            yield from ((op, problem) for problem in _op_malformations(op))


def _redefinitions(module: ModuleOp) -> Findings:
    first: dict[str, Operation] = {}
    for op in (op for block in module.body.blocks for op in block.ops):
        name = op.get_attr_or_prop("sym_name")
        if isinstance(name, StringAttr) and first.setdefault(name.data, op) is not op:
            earlier = note(first[name.data], "first defined here")
            yield op, faults.INVALID_IR(f"@{name.data} is defined twice", "rename one", earlier)


def _verify(op: Operation) -> None:
    """Most ops are scalar, and differ only in operands. Their verifiers look only at types."""
    if type(op) not in _SCALAR_OPS or op.attributes or op.regions or op.successors:
        op.verify_()
        return
    signature = type(op), op.operand_types, op.result_types, *op.properties.items()
    if signature not in _verified:
        op.verify_()
        if len(_verified) == _MAX_REMEMBERED:
            _verified.clear()
        _verified.add(signature)


def _op_malformations(op: Operation) -> Generator[Problem]:
    if op.successors and not op.has_trait(IsTerminator):
        yield faults.INVALID_IR(f"{op.name} cannot branch", "remove its successors")
    if isinstance(op, InstructionOp):
        yield from op.malformations()
        return
    try:
        _verify(op)
    except Exception as error:  # xDSL's verifiers also assert, and index what may be missing.
        reason = " ".join(str(error).split())[:300] or "it is malformed, or out of place"
        yield faults.INVALID_IR(f"{op.name}: {reason}", "")
        return
    if isinstance(op, arith.CmpiOp) and op.predicate.value.data not in range(len(COMPARISONS)):
        yield faults.INVALID_IR("arith.cmpi has no such predicate", "name one, such as eq or slt")
    if op.regions and not op.has_trait(NoTerminator):
        ends = (block.last_op for region in op.regions for block in region.blocks)
        if not all(end and end.has_trait(IsTerminator) for end in ends):
            fix = "end it with func.return" if op.name == "func.func" else "add one"
            yield faults.INVALID_IR(f"the body of this {op.name} has no terminator", fix)
