"""Where each element of a copy out of L0C comes from and goes to."""

from collections.abc import Generator
from typing import NamedTuple

from ..effects import Convert, Window
from ..hardware import L0C_ROW, Space

L0C_COLUMNS = 16


class Step(NamedTuple):
    """One axis of a copy, and how far a step along it moves."""

    length: int
    dst_elements: int
    src_bytes: int
    columns: int = 0


class Piece(NamedTuple):
    """A part of a copy that is a plain loop nest."""

    steps: tuple[Step, ...]
    dst_element: int
    column: int


def row_major(columns: int, column_stride: int, src_stride: int, *outer: Step) -> list[Piece]:
    """ND and DN: whole groups of 16 columns, then the rest."""
    groups, rest = columns // L0C_COLUMNS, columns % L0C_COLUMNS
    across = Step(groups, L0C_COLUMNS * column_stride, L0C_ROW * src_stride, L0C_COLUMNS)
    done = groups * L0C_COLUMNS
    return [
        Piece((*outer, across, Step(L0C_COLUMNS, column_stride, 4, 1)), 0, 0),
        Piece((*outer, Step(rest, column_stride, 4, 1)), done * column_stride, done),
    ]


def blocked(
    rows: int, columns: int, width: int, dst_stride: int, src_stride: int
) -> Generator[Piece]:
    """Nz in groups of `width` columns. What is left over is packed at its own width."""
    slab = L0C_ROW * src_stride
    span = max(width, L0C_COLUMNS)
    spans, rest = columns // span, columns % span
    if width < L0C_COLUMNS:
        across = Step(spans, 2 * dst_stride, slab, span), Step(2, dst_stride, 4 * width, width)
    else:
        merged = width // L0C_COLUMNS
        across = (
            Step(spans, dst_stride, merged * slab, span),
            Step(merged, L0C_COLUMNS, slab, L0C_COLUMNS),
        )
    inner = Step(min(width, L0C_COLUMNS), 1, 4, 1)
    yield Piece((*across, Step(rows, width, L0C_ROW), inner), 0, 0)
    done = spans * span
    yield Piece((Step(rows, rest, L0C_ROW), Step(rest, 1, 4, 1)), done // width * dst_stride, done)


def convert(
    piece: Piece,
    bits: int,
    src_offset: int,
    sub_block: int | None,
    words_at: int | None,
    alphas_at: int | None,
) -> Convert:
    """`words_at` and `alphas_at` are the addresses of the copy's per-column tables."""
    steps = dst_steps = piece.steps
    if bits == 4:
        # The last axis with neighbours side by side pairs them up in bytes.
        at = max(index for index, step in enumerate(steps) if step.dst_elements == 1)
        pair = steps[at]
        pairs = Step(pair.length // 2, 2, 2 * pair.src_bytes, 2 * pair.columns)
        dst_steps = (*steps[:at], pairs, *steps[at + 1 :])
        steps = (*dst_steps, pair._replace(length=2))

    def table(space: Space, at: int | None, item: int) -> Window | None:
        axes = tuple((step.length, item * step.columns) for step in steps)
        return None if at is None else Window(space, at + item * piece.column, item, axes)

    def in_bytes(elements: int) -> int:
        return elements // 2 if bits == 4 else elements * (bits // 8)

    dst_axes = tuple((step.length, in_bytes(step.dst_elements)) for step in dst_steps)
    return Convert(
        Window("dst", in_bytes(piece.dst_element), max(bits // 8, 1), dst_axes, sub_block),
        Window("src", src_offset, 4, tuple((step.length, step.src_bytes) for step in steps)),
        table(Space.FB, words_at, 8),
        table(Space.FB_RELU, alphas_at, 4),
    )
