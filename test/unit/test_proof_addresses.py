"""Two vector cores' stores are proved apart only where they are, in arrays of run-time pitch."""

import pytest

from xdsl_ascend.dialect.analysis.affine import minimum, unknown
from xdsl_ascend.dialect.analysis.solver import NO_FACTS, assume
from xdsl_ascend.passes.verify.proof.boxes import Box, meet_in_one_block


@pytest.mark.parametrize("margin", [0, 3])
@pytest.mark.parametrize("overlap", [0, 1])
def test_the_second_half_of_a_tile_may_not_start_inside_the_first(margin, overlap):
    m, n, tile = unknown(1, 9999), unknown(4, 9999), unknown(0, 999, depth=1)
    rows = minimum(16, m - 16 * tile)
    half = (rows + 1) // 2

    def box(start, count):
        facts = assume(NO_FACTS, rows - 1, count - 1)
        return Box(4 * (16 * tile + margin + start) * n, 16, ((count, 4 * n),), facts, (), (tile,))

    first, second = box(0, half), box(half - overlap, rows - half)
    assert meet_in_one_block(first, second, {}, same_op=False) == bool(overlap)
