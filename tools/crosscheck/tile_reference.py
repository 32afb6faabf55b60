"""The reference that evaluates a tile program, as it was written, on plain arrays."""

import math
from collections.abc import Generator, Sequence

import numpy as np

from ...dialect.diagnostics import Report
from ...dialect.interface import Origin
from ...dialect.kernel import EntryPoint, Parameter
from ...dialect.launcher import entry_points_of
from ...dialect.tile_map import MapOp
from ...interpreter.reference.cube import anything
from ...interpreter.reference.enclosures import Enclosure
from ...interpreter.reference.tiles import evaluate_tiles, is_tile_program
from ..api.arrays import without_gaps
from ..api.binding import Binding
from ..api.kernel import Kernel
from .python_reference import evaluate_function
from .reference import Run, Tally, Verdict
from .values import Bytes, Numbers, codes_of, numbers_of


def tile_reference(kernel: Kernel, runs: Sequence[Run], report: Report) -> Verdict | None:
    originals = entry_points_of(kernel.original()) if kernel.original else []
    originals = [each for each in originals if each.name == kernel.function.name]
    # A Python function is its own reference, even if its translation has no tile op left.
    tiled = (
        originals or kernel.function.kernels
        if kernel.program
        else filter(_is_one_tile_program, originals)
    )
    if not (original := next(iter(tiled), None)):
        return None
    tally = Tally()
    for run in runs:
        for parameter, bounds, got in _outputs(kernel, original, run, report):
            least, most = anything(parameter.element).ends
            if parameter.is_written:
                tally.count(got, bounds.is_inexact(), (bounds.low == least) & (bounds.high == most))
            tally.judge(run, parameter, bounds, got)
    standard = f"exactly on {tally.exact} elements"
    if tally.bounded > 0:
        has_map = any(isinstance(op, MapOp) for op in original.walk())
        limit = "the stated error bounds" if has_map else "a float sum's rounding"
        standard += f", and within {limit} on {tally.bounded}"
    standard += tally.unjudged
    subject = "the tile program on plain arrays" + ", run as plain Python," * bool(kernel.program)
    return Verdict(subject, standard, tally.differences)


def _is_one_tile_program(entry: EntryPoint) -> bool:
    """Whether it is a tile program, or passes its arguments on to one, as a split K does."""
    launch, *others = entry.launches
    passes_them_on = all(
        given.shape == taken.shape and given.value.type == taken.value.type
        if isinstance(given, Parameter)
        else taken.is_written and set(entry.dynamic_sizes) >= set(launch.sizes)
        for given, taken in zip(launch.arguments, launch.kernel.parameters, strict=True)
    )
    return not others and passes_them_on and is_tile_program(launch.kernel)


def _outputs(
    kernel: Kernel, original: EntryPoint, run: Run, report: Report
) -> Generator[tuple[Parameter, Enclosure, Numbers]]:
    """Each output, with the tile program's bounds and the interpreter's result."""
    binding = Binding(original, run.arguments)

    def numbers(parameter: Parameter, data: Bytes) -> Numbers:
        element, shape = parameter.element, parameter.shape_for(binding.sizes)
        data = without_gaps(data, parameter, shape)
        return numbers_of(codes_of(data, element)[: math.prod(shape)], element).reshape(shape)

    # The lowering keeps the function's own arguments in place, and the results in order.
    results = (each.parameters_from(Origin.RESULT) for each in (original, run.function))
    moved = {old.position: new.position for old, new in zip(*results, strict=True)}
    values = [run.case.value(moved[i]) if i in moved else v for i, v in enumerate(binding.values)]
    arguments = [
        numbers(parameter, each) if isinstance(each, np.ndarray) else each
        for parameter, each in zip(original.parameters, values, strict=True)
    ]
    if kernel.program:
        outputs = evaluate_function(kernel.program, arguments, kernel.scales, report)
    else:
        (launch,) = original.launches
        sources = dict(enumerate(launch.arguments))
        own = {at: each.position for at, each in sources.items() if isinstance(each, Parameter)}

        def temporary(each: Parameter) -> Numbers:
            size = each.element.bytes(math.prod(each.shape_for(binding.sizes)))
            return numbers(each, np.zeros(size, np.uint8))

        given = [
            arguments[own[each.position]] if each.position in own else temporary(each)
            for each in launch.kernel.parameters
        ]
        held = evaluate_tiles(launch.kernel, given, binding.sizes, kernel.scales, report)
        outputs = {own[at]: each for at, each in held.items() if at in own}
    report.raise_if_failed()
    for index, bounds in outputs.items():
        parameter, data = original.parameters[index], run.results.get(moved.get(index, index))
        yield (
            parameter,
            bounds,
            np.asarray(arguments[index]) if data is None else numbers(parameter, data),
        )
