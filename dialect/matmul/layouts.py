"""The layout of a matmul's array: which index runs along each of its axes."""

import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast, get_args

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException

from ..diagnostics import alternatives, choose_from
from ..epilogue import EpilogueInput
from ..tiles import flattened_at

Role = Literal["a", "b", "out"]
Operand = Literal["a", "b"]
ALayout = Literal["mk", "km"]
BLayout = Literal["kn", "nk", "nz"]
OutLayout = Literal["mn", "nm"]
IndexList = tuple[str, ...]
"""An index for each axis: `m`, `n`, `k`, a batch index (`b0`, `b1`...), or `0` for a size of 1."""
GROUP = "g"
"""The batch index of a grouped matmul, which picks the matrix for each group of rows."""
LINE_INDICES: dict[Operand, str] = {"a": "m", "b": "n"}
"""An operand's lines run along K: the rows of A, and the columns of B."""

LAYOUT_NAMES: dict[Role, tuple[str, ...]] = {
    "a": get_args(ALayout),
    "b": get_args(BLayout),
    "out": get_args(OutLayout),
}
"""The first of each is the default, and spells the indices of the array's rows and columns."""


class IndexedArray(NamedTuple):
    """An array of a matmul, and the index on each axis of the matrices that it holds."""

    value: SSAValue
    indices: IndexList
    flatten: int | None = None
    """The array is one matrix, whose rows are counted by this many axes."""
    is_nz: bool = False
    """The last three axes hold one matrix, in slabs."""
    is_scales: bool = False
    """It holds MX scales, so each entry along `k` stands for a block of elements."""
    is_pair_major: bool = False
    """The last three axes hold one matrix of MX scales, as [pairs, lines, 2]."""

    @classmethod
    def of_input(cls, given: EpilogueInput) -> "IndexedArray":
        """An epilogue's input that is an array."""
        if given.flatten is None:
            return cls(given.value, tuple(given.axes))
        return cls(given.value, tuple(e if e in given.axes else "0" for e in "mn"), given.flatten)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size along each of `indices`. Those of an array in `nz` include padding."""
        stored = cast(MemRefType, self.value.type).get_shape()
        sizes = flattened_at(self.flatten, [math.inf if e == DYNAMIC_INDEX else e for e in stored])
        if self.is_nz or self.is_pair_major:
            *outer, slabs, lines, width = sizes
            sizes = [*outer, lines, slabs * width]
        return tuple(DYNAMIC_INDEX if each == math.inf else int(each) for each in sizes)

    @property
    def counted(self) -> IndexList:
        """What each axis counts: its index, but for the `scales` or `pairs` of them along K."""
        if self.is_pair_major:
            return (*self.indices[:-2], "pairs", self.indices[-2], "0")
        return (*self.indices[:-1], "scales") if self.is_scales else self.indices

    def size(self, index: str) -> int:
        """The size along an index, which is 1 if the array lacks it."""
        return self.shape[self.indices.index(index)] if index in self.indices else 1

    @property
    def batch_indices(self) -> IndexList:
        return tuple(filter(is_batch_index, self.indices))

    @property
    def row_axis(self) -> int | None:
        """The axis before the last that has one of the matrix's indices, if there is one."""
        axes = enumerate(self.indices[:-1])
        return next((axis for axis, index in axes if index in ("m", "n", "k")), None)

    @property
    def has_adjacent_rows(self) -> bool:
        """Whether no batch lies between one row of a matrix and the next."""
        return self.row_axis is None or not any(map(is_batch_index, self.indices[self.row_axis :]))

    def stored_order(self, rows: str, columns: str) -> tuple[str, str]:
        """The matrix's two indices, with the one on the last axis second.

        If that axis has `0`, it stands for the index that the array lacks.
        """
        last = self.indices[-1]
        is_turned = last == rows or (last != columns and columns in self.indices)
        return (columns, rows) if is_turned else (rows, columns)

    def with_batch_axes(self, names: Sequence[str]) -> "IndexedArray":
        """Gives the axes before `indices` the last of these batch indices, as NumPy broadcasts.

        An axis that is shared gets `0`.
        """
        sizes = self.shape[: -len(self.indices)]
        # An axis too many gets an index that the verifier refuses.
        named = zip([*["b"] * len(sizes), *names][len(names) :], sizes, strict=True)
        batch = ("0" if size == 1 else index for index, size in named)
        return self._replace(indices=(*batch, *self.indices)[-len(self.shape) :])


def batch_indices(count: int) -> IndexList:
    return tuple(f"b{number}" for number in range(count))


def is_batch_index(index: str) -> bool:
    return index.startswith("b") or index == GROUP


def verify_layout_name(role: Role, name: str) -> None:
    if name not in LAYOUT_NAMES[role]:
        advice = choose_from(name, LAYOUT_NAMES[role])
        raise VerifyException(f"{role}_layout cannot be {name}; {advice}")


def verify_index_list(role: Role, indices: IndexList, shape: Sequence[int]) -> None:
    """Checks all that does not depend on the matmul's other arrays."""
    matrix, named = tuple(LAYOUT_NAMES[role][0]), [each for each in indices if each != "0"]
    batch = sorted(each for each in named if re.fullmatch("b(0|[1-9][0-9]*)", each))
    if len(indices) != len(shape):
        fix = f"give an index for each of the {len(shape)} axes of {role}"
    elif not {*matrix, *batch, *[GROUP] * (role == "b")} >= set(named):
        fix = f"index {role} by {alternatives([*matrix, 'b0, b1...', '0'])}"
    elif len(set(named)) < len(named):
        fix = "name each index once"
    elif any(index == "0" and size != 1 for index, size in zip(indices, shape, strict=True)):
        fix = "keep 0 for an axis of size 1"
    elif indices[-1] not in (matrix if set(matrix) <= set(named) else (*matrix, "0")):
        fix = f"put {alternatives(matrix)} on the last axis, or 0 if one of them is missing"
    elif role == "out" and batch != sorted(batch_indices(len(batch))):
        fix = "number the batch indices from b0, without a gap"
    else:
        return
    raise VerifyException(f"{role}_layout cannot be [{', '.join(indices)}]; {fix}")
