"""The reference that evaluates a linalg source, as it was written, on plain arrays."""

from collections.abc import Generator, Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.traits import SymbolTable

from ...dialect import faults
from ...dialect.diagnostics import Location, Report, alternatives, collecting
from ...dialect.interface import Origin
from ...dialect.kernel import KernelFunction, Parameter
from ...dialect.ops import location_of
from ...dialect.target.elements import Element
from ...dialect.target.quant import Scales
from ...dialect.upstream.structured import StructuredOp
from ...interpreter.reference.linalg import Announced, Enclosure, promised
from ..api.kernel import Kernel
from .blocks import Block, blocks_of
from .reference import Run, Tally, Verdict
from .values import Numbers

_FITTING = {
    Scales.NEAREST: "the rounded scale",
    Scales.TRUNCATE: "the cut scale",
}


def linalg_reference(kernel: Kernel, runs: Sequence[Run], report: Report) -> Verdict | None:
    module = kernel.original() if kernel.original else None
    if module is None:
        return None
    source = cast(func.FuncOp, SymbolTable.lookup_symbol(module, kernel.function.name))
    ops = list(KernelFunction(source).walk())
    if not any(isinstance(op, StructuredOp) for op in ops):
        return None
    announced = _announced(kernel, {*map(location_of, module.walk())} - {*map(location_of, ops)})
    tally = Tally()
    for run in runs:
        with collecting(report):
            _judge(source, announced, run, tally)
    standard = f"exactly on {tally.exact} elements"
    if tally.bounded > 0:
        standard += f", and within bounds on {tally.bounded} that {_reasons(announced)} moves"
    if tally.unbounded:
        standard += f"; {tally.unbounded} more may be anything, as after an overflow"
    return Verdict("the linalg source on plain arrays", standard, tally.differences)


def _judge(source: func.FuncOp, announced: Announced, run: Run, tally: Tally) -> None:
    own = run.function.parameters_from(Origin.OWN)
    for block in blocks_of(source, list(map(_telling, own, run.arguments))):
        for parameter, bounds, got in _outputs(block, announced, run):
            if parameter.is_written:
                tally.count(got, bounds.is_inexact(), bounds.is_unknown())
            tally.judge(run, parameter, bounds, got, block.window)


def _announced(kernel: Kernel, elsewhere: set[Location]) -> Announced:
    """What is announced `elsewhere`, for the file's other functions, loosens nothing here."""
    fitted, skipped, keeps_nan = (
        {e.location for e in kernel.report.diagnostics if e.problem.kind is kind} - elsewhere
        for kind in (faults.SCALE_FITTED, faults.MORE_PRECISE, faults.KEEPS_NAN)
    )
    saturates = kernel.scales is not Scales.EXACT
    return Announced(skipped, kernel.scales if fitted else None, keeps_nan, saturates)


def _reasons(announced: Announced) -> str:
    reasons = [_FITTING[announced.scale_fitted]] if announced.scale_fitted else []
    reasons += ["a skipped rounding"] * bool(announced.more_precise)
    reasons = ["saturation"] * announced.saturates + reasons
    return alternatives(["a sum's order", "an approximated function", *reasons])


def _telling(parameter: Parameter, argument: Any) -> Any:
    """An i32 array that the kernel ignores may be a bias that it lost, so it is made large."""
    is_ignored = parameter.pointer and not (parameter.is_read or parameter.is_written)
    return argument << 12 if is_ignored and parameter.element is Element.INT32 else argument


def _outputs(
    block: Block, announced: Announced, run: Run
) -> Generator[tuple[Parameter, Enclosure, Numbers]]:
    """Each output, with the bounds that the source allows and the interpreter's result.

    A buffer that the kernel leaves alone is among them, since the source must then do so too.
    """
    own = run.function.parameters_from(Origin.OWN)
    source, arguments, window = block
    returned = cast(Operation, source.body.block.last_op).operands
    results = run.function.parameters_from(Origin.RESULT)
    # A function may also return the memref that it writes, and its kernel then has no result.
    values: dict[Parameter, SSAValue] = dict(zip(results, returned, strict=bool(results)))
    for parameter, value in zip(own, source.args, strict=True):
        if isinstance(value.type, MemRefType):
            values[parameter] = value
    after = dict(zip(own, arguments, strict=True)) | run.outputs
    unsigned = [value for each, value in values.items() if after[each].dtype.kind == "u"]
    bounds = promised(source, arguments, announced, unsigned)
    for parameter, value in values.items():
        dtype = np.float64 if parameter.element.is_float else np.int64
        yield parameter, bounds[value], after[parameter][*window, ...].astype(dtype)
