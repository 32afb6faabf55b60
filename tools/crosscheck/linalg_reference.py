"""The reference that evaluates a linalg source, as it was written, on plain arrays."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import func
from xdsl.ir import Operation

from ...dialect import faults
from ...dialect.diagnostics import Location, Report, alternatives, collecting
from ...dialect.interface import Origin
from ...dialect.kernel import KernelFunction, Parameter
from ...dialect.ops import location_of
from ...dialect.target.elements import Element
from ...dialect.target.quant import Scales
from ...interpreter.reference.linalg import Aborted, Announced, is_unbounded, promised
from ..api.kernel import Kernel
from . import blocks
from .cases import Data
from .observations import observations_of, values_of
from .reference import Run, Tally, Verdict
from .sampling import NOTHING_COMPARED
from .source import linalg_source

_FITTING = {
    Scales.NEAREST: "the rounded scale",
    Scales.TRUNCATE: "the cut scale",
}


def linalg_reference(kernel: Kernel, runs: Sequence[Run], report: Report) -> Verdict | None:
    if (source := linalg_source(kernel)) is None:
        return None
    module, ops = cast(Operation, source.parent_op()), KernelFunction(source).walk()
    announced = _announced(kernel, {*map(location_of, module.walk())} - {*map(location_of, ops)})
    tally, judged, aborted = Tally(), dict[str, bool](), 0
    for run in runs:
        is_random = run.case.plan.data is Data.RANDOM and not run.case.plan.empty
        try:
            with collecting(report):
                counts = _judge(source, announced, run, tally)
        except Aborted as failure:
            if is_random:
                fix = "run it on arguments of your own, with ascend-run"
                problem = NOTHING_COMPARED(f"the source stops here on random data: {failure}", fix)
                report.add(location_of(failure.op), problem)
            aborted += 1
            continue
        for name, count in counts.items() if is_random else ():
            judged[name] = judged.get(name, False) or count > 0
    for name in (each for each, is_judged in judged.items() if not is_judged):
        problem = NOTHING_COMPARED(
            f"on random data the source allows anything for every element of %{name}",
            "look for an overflow, a conversion out of range or a read of an empty tensor",
        )
        report.add(location_of(source), problem)
    standard = f"exactly on {tally.exact} elements"
    if tally.bounded > 0:
        standard += f", and within bounds on {tally.bounded} that {_reasons(announced)} moves"
    standard += tally.unjudged
    if count := max(len(each.temporaries) for each in runs):
        standard += f" (of the results and {count} {'temporaries' if count > 1 else 'temporary'})"
    if aborted:
        standard += f"; the source gives no result in {aborted} of the {len(runs)} runs"
    return Verdict("the linalg source on plain arrays", standard, tally.differences)


def _judge(source: func.FuncOp, announced: Announced, run: Run, tally: Tally) -> Counter[str]:
    """Gives the number of elements of each result that the source puts any bound on."""
    arguments = list(map(_telling, run.function.parameters_from(Origin.OWN), run.arguments))
    observations, strays = observations_of(source, arguments, run)
    tally.differences += [(run, each) for each in strays]
    bounded = Counter[str]()
    for number, block in enumerate(_blocks(source, arguments, run)):
        copies = dict(zip(values_of(source), values_of(block.function), strict=True))
        parts = [each.within(copies[each.value], block.window) for each in observations]
        unsigned = {each.value for each in parts if each.is_unsigned}
        observed = {each.value: each.numbers for each in parts if each.is_checkpoint}
        bounds = promised(block.function, block.arguments, announced, unsigned, observed)
        for part in parts:
            limits = bounds[part.value]
            if (got := part.numbers(limits.shape, part.value in unsigned)) is None:
                tally.differences.append((run, part.misfit(limits.shape)))
            elif part.window or not number:  # One that is not cut is the same in every block.
                is_free = is_unbounded(part.value, limits)
                if part.is_written:
                    tally.count(got, limits.is_inexact(), is_free)
                if part.is_result and got.size:
                    bounded[part.name] += got.size - int(np.count_nonzero(is_free))
                tally.judge(run, part, limits, got, part.window)
    return bounded


def _blocks(source: func.FuncOp, arguments: Sequence[Any], run: Run) -> Iterable[blocks.Block]:
    """The source's types do not tell how large a run is, and a small one needs no cutting."""
    shapes = [*map(run.case.shape, run.function.parameters), *(e.shape for e in run.temporaries)]
    if max(map(math.prod, shapes), default=0) > blocks.BLOCK_ELEMENTS:
        return blocks.blocks_of(source, arguments)
    return [blocks.Block(source, arguments, ())]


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
