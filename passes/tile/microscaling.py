"""What an MX matmul asks of its tiles: scales for both operands, and a K that can be padded."""

from collections.abc import Generator

from ...dialect import faults
from ...dialect.analysis.affine import Value, residues
from ...dialect.analysis.solver import Facts, assume, implies
from ...dialect.diagnostics import Kind, Note, Problem, Severity
from ...dialect.ops import location_of
from ...dialect.target.elements import FP4, Element
from ...dialect.target.hardware import Space
from ...dialect.tiles import LoadOp, MmadOp, has_scales, loads_into, tile_of
from .context import BAD_TILE

NO_SCALES = Kind("no-scales", Severity.ERROR, "An operand of an MX multiply has no scales.")

_GIVE_SCALES = "give its load a window of e8m0 as 'scales', with 1.0 for an unscaled block"


def load_problems(op: LoadOp) -> Generator[Problem]:
    (_, _, element, space), scales = tile_of(op.dst), op.scales_window
    is_operand = space in (Space.L0A, Space.L0B)
    if scales is None:
        if is_operand and element in FP4:
            yield NO_SCALES(f"an operand of {element.ir_name} needs scales", _GIVE_SCALES)
    elif not is_operand:
        yield BAD_TILE(f"a load to {space} takes no scales", "give them to the load to L0A or L0B")
    elif scales.pointer != (Space.L1, Element.E8M0):
        fix = f"load them into a tile of {Element.E8M0.ir_name} in L1 first"
        yield faults.WRONG_TYPE(f"the scales cannot be {scales.base.type}", fix)
    if op.transposed and space is Space.L1:
        if element is Element.E8M0:
            fix = "give an array [rows, 2 * pairs], or a pair-major one [pairs, rows, 2]"
            yield BAD_TILE("scales move in pairs along K, so they cannot be transposed", fix)
        elif element in FP4:
            message = f"{element.ir_name} cannot be transposed on the way to L1"
            yield BAD_TILE(message, "transpose it from L1 to L0")


def missing_scales(op: MmadOp) -> Generator[Problem]:
    """A load without scales would leave those of an earlier tile in force."""
    if has_scales(op.a) or has_scales(op.b):
        for name, operand in (("a", op.a), ("b", op.b)):
            for load in (each for each in loads_into(operand) if each.scales is None):
                note = Note(location_of(load), "loaded without them here")
                yield NO_SCALES(
                    f"this is an MX multiply, but {name} has no scales", _GIVE_SCALES, note
                )


def is_whole_or_last(facts: Facts, size: Value, left: Value, multiple: int) -> bool:
    """Whether a window's size is a multiple, except where it takes all that is `left`."""
    if residues(size, multiple) == {0} or implies(facts, size - left):
        return True
    inside = assume(facts, left - size - 1)
    return inside is None or implies(inside, -(size % multiple))
