"""Gives the cube the scales of an MX operand, which it takes only in pairs along K."""

from collections.abc import Callable
from typing import cast

from ....dialect.analysis.affine import Atom, Value, minimum, value_of_atom
from ....dialect.analysis.polynomials import ONE, Polynomial
from ..microscaled import E8M0
from ..positions import Positions
from ..terms import Constant, Indices, Load, Term
from .accesses import access_of, is_whole, view_of
from .contractions import CubeOperand, blocks_in
from .memory import AddStage, Memory
from .plan import BlockScales, PartitionPlan
from .spaces import over

_PAIR = Polynomial.of(2)


def block_scales(
    operand: CubeOperand,
    lines: list[Atom],
    depth: Value,
    memory: Memory,
    positions: Positions,
    plan: PartitionPlan,
    add_stage: AddStage,
) -> BlockScales:
    """The MX scales of an operand, as the cube loads them.

    `lines` are the operand's indices but for K. The scales are copied only if they must be.
    """
    scale_at, count = cast("Callable[[Value], Term]", operand.block_scale), blocks_in(depth)
    pairs = (count + 1) // 2
    pair, half = positions.index(pairs), positions.index(2)
    along = [cast(Atom, each.atom) for each in (pair, half) if not isinstance(each, int)]
    padded = memory.resolved(scale_at(minimum(2 * pair + half, count - 1)))
    if memory.constants.is_constant(padded):
        return BlockScales(memory.copy(padded, lines + along), [tuple(along)])
    if count == 2 * pairs and (found := _in_place(padded, lines, along, positions)):
        return found
    sizes = [positions.extents[each].value for each in lines]
    copy, at = plan.new_temporary(E8M0, (*sizes, 2 * pairs)), tuple(map(value_of_atom, lines))
    op = padded.op

    def write(first: Value, term_at: Callable[[Value], Term], size: Value) -> None:
        def stage(block: Indices, blocks: list[Atom]) -> None:
            to = Load(op, E8M0, copy, (*at, first + block[0]))
            add_stage(term_at(block[0]), to, lines + blocks)

        over((size,), positions, stage)

    if count != 2 * pairs:  # The spare scale meets only zeros, but it must not be NaN.
        write(2 * pairs - 1, lambda _: Constant(op, E8M0, 1.0), 1)
    # A long block that K cuts short is copied apart from the whole ones.
    rest = count % operand.repeats if isinstance(count, int) else 0
    if rest:
        write(count - rest, lambda _: scale_at(count - rest), rest)
    if count != rest:
        write(0, scale_at, count - rest)
    return BlockScales(Load(op, E8M0, copy, (*at, 2 * pair + half)), [tuple(along)])


def _in_place(
    term: Term, lines: list[Atom], along: list[Atom], positions: Positions
) -> BlockScales | None:
    """The load, if its array is row-major or pair-major as it is."""
    if not isinstance(term, Load) or any(e.parts for e in Polynomial.of(term.address).atoms):
        return None
    strides = access_of(term, positions).strides
    if strides.keys() != {*lines, *along} or strides[along[-1]] != ONE:
        return None
    is_row_major = len(along) == 1 or strides[along[0]] == _PAIR
    if not is_row_major and [strides[each] for each in lines] != [_PAIR]:
        return None
    groups = [tuple(along)] if is_row_major else [(each,) for each in along]
    view = view_of(term, [*((each,) for each in lines), *groups], positions)
    return BlockScales(term, groups) if is_whole(view) else None
