"""The matrix multiply, plain and microscaled."""

from collections.abc import Generator, Mapping
from typing import ClassVar

from ... import faults
from ...diagnostics import Problem, alternatives
from ..effects import BlockedMatrix, Effect, Matrices, Multiply, Window
from ..elements import FP4, FP8, Element
from ..hardware import (
    BLOCK,
    FRACTAL,
    FRACTAL_ROWS,
    L0C_FRACTAL,
    L0C_ROW,
    MX_PAIR,
    Pipe,
    Space,
    ceil_div,
    round_up,
)
from ..instruction import Api, Instruction, Spelling, rule
from ..operands import Pointer, captured, flag, integer, pointer, u16
from ..registers import Register
from .common import multiple_of, unit_flag

ACCUMULATORS = {
    (Element.INT8, Element.INT8): Element.INT32,
    **{(a, b): Element.F32 for a in FP8 for b in FP8},
    **{
        (each, each): Element.F32 for each in (Element.HIF8, Element.F16, Element.BF16, Element.F32)
    },
}
"""The accumulator of each legal pair of operands."""
OPERAND_TYPES = tuple(dict.fromkeys(a for a, _ in ACCUMULATORS))
MX_ACCUMULATORS = {(a, b): Element.F32 for kind in (FP8, FP4) for a in kind for b in kind}
"""The same for operands with MX scales."""
MX_OPERAND_TYPES = (*FP8, *FP4)
MX_FP8_ALIGNMENT = 2 * FRACTAL
MAX_EXTENT = 4095
SELF_ORDERING_TILES = ((1, 10), (2, 5), (3, 4), (4, 3), (5, 2), (10, 1))
"""The least rows and columns of whole fractals that make ten."""


def is_self_ordering(m: int, n: int) -> bool:
    """Whether a multiply of this size may follow one into the same tile with no barrier between."""
    return any(
        m >= FRACTAL_ROWS * rows and n >= FRACTAL_ROWS * columns
        for rows, columns in SELF_ORDERING_TILES
    )


class Mmad(Instruction):
    """Multiply `m` x `k` in L0A by `k` x `n` in L0B into L0C.

    There are no strides: the pitches are `m` and `n`, rounded up to 16. The sum starts from zero
    with `c_matrix_init_val`, else from the bias table with `c_matrix_source`, else from L0C.
    """

    pipe = Pipe.M
    reads_tables = has_layout = True
    accumulators: ClassVar[Mapping[tuple[Element, Element], Element]] = ACCUMULATORS
    c_matrix: Pointer = pointer(Space.L0C, of=(Element.INT32, Element.F32), alignment=L0C_FRACTAL)
    a_matrix: Pointer = pointer(Space.L0A, of=OPERAND_TYPES)
    b_matrix: Pointer = pointer(Space.L0B, of=OPERAND_TYPES)
    m: int = u16("rows", high=MAX_EXTENT)
    k: int = u16("elements", high=MAX_EXTENT)
    n: int = u16("columns", high=MAX_EXTENT)
    unit_flag_mode: int = unit_flag()
    disable_gemv: bool = flag("with one row, A is still in Nz, not a plain row", default=True)
    c_matrix_source: bool = flag("start from the bias", default=False)
    c_matrix_init_val: bool = flag("start from zero", default=False)
    bias: int = integer(
        "uint64_t", 0, Space.BT.capacity - 1, "bytes into the bias table; typed API only", default=0
    )

    as_hif8: int = captured(Register.HIF8, lambda mmad: mmad.elements == (Element.E4M3,) * 2)
    hf32: int = captured(Register.HF32, lambda mmad: mmad.elements[0] is Element.F32)
    ties_away: int = captured(Register.HF32_TIES_AWAY, lambda mmad: mmad.elements[0] is Element.F32)
    keep_inf_nan: int = captured(Register.KEEP_INF_NAN, lambda mmad: mmad.elements[0].is_float)

    @property
    def elements(self) -> tuple[Element, Element]:
        return self.a_matrix.element, self.b_matrix.element

    @property
    def depth(self) -> int:
        """The bytes in a row of A."""
        return self.a_matrix.element.bytes(self.k)

    @property
    def is_gemv(self) -> bool:
        return not self.disable_gemv and self.m == 1

    @property
    def accumulates(self) -> bool:
        return not self.c_matrix_init_val and not self.c_matrix_source

    @property
    def orders_itself(self) -> bool:
        return is_self_ordering(self.m, self.n)

    def effects(self) -> Generator[Effect]:
        if self.m == 0 or self.k == 0 or self.n == 0:
            return
        matrices, slabs = self.matrices(), ceil_div(self.depth, BLOCK)

        def tile(name: str, slabs: int) -> Window:
            pitch, row, _, _ = matrices[name]
            return Window(name, 0, row, ((slabs, pitch), (pitch // row, row)))

        c = tile("c_matrix", ceil_div(self.n, FRACTAL_ROWS))
        a, b = tile("a_matrix", slabs), tile("b_matrix", slabs)
        bias = Window(Space.BT, self.bias, 4 * round_up(self.n, FRACTAL_ROWS))
        start = None if self.c_matrix_init_val else bias if self.c_matrix_source else c
        yield Multiply(c, a, b, start, self.scale_windows())

    def scale_windows(self) -> tuple[Window, ...]:
        return ()

    def matrices(self) -> Matrices:
        rows, columns = round_up(self.m, FRACTAL_ROWS), round_up(self.n, FRACTAL_ROWS)
        depth = self.depth
        return {
            "c_matrix": BlockedMatrix(L0C_ROW * rows, L0C_ROW, self.m, 4 * self.n),
            "a_matrix": BlockedMatrix(BLOCK * (1 if self.is_gemv else rows), BLOCK, self.m, depth),
            "b_matrix": BlockedMatrix(BLOCK * columns, BLOCK, self.n, depth),
        }

    def spelling(self, api: Api) -> Spelling | Problem:
        pointers, sizes = "c_matrix a_matrix b_matrix", "m k n unit_flag_mode disable_gemv"
        known, function = vars(self), f"asc_{self.name}"
        if known.get("bias") == 0:
            return self.spelled(function, f"{pointers} {sizes} c_matrix_source c_matrix_init_val")
        if api is not Api.TYPED:
            message = f"the {api} API reads the bias from address 0 only"
            return faults.NOT_MODELLED(message, "compile with --api typed, or leave 'bias' out")
        if known.get("c_matrix_source") is True and known.get("c_matrix_init_val") is False:
            return self.spelled(function, f"{pointers} bias {sizes}")
        message = "the call that takes a bias address always starts from the bias"
        return faults.ILLEGAL_OPERANDS(message, "write c_matrix_source = true, and no init_val")

    @rule
    def types_pair_up(self) -> Problem | None:
        a, b = self.elements
        if (a, b) not in self.accumulators:
            partners = [second for first, second in self.accumulators if first is a]
            message = f"the cube cannot multiply {a} by {b}"
            return faults.WRONG_TYPE(message, f"make b_matrix {alternatives(partners)}")
        if (accumulator := self.accumulators[a, b]) is not self.c_matrix.element:
            message = f"{a} operands accumulate in {accumulator}, not {self.c_matrix.element}"
            return faults.WRONG_TYPE(message, f"make c_matrix {accumulator}")
        return None

    @rule
    def bias_is_aligned(self) -> Problem | None:
        return multiple_of(Space.BT.alignment, "bias", self.bias)


class MmadMx(Mmad):
    """Multiply as `mmad` does, with a scale for each 32 elements along K of A and of B.

    The scales are those that `copy_l12l0a_mx` and `copy_l12l0b_mx` loaded for the two pointers.
    `k` is a multiple of 64, and padding takes part, so it must be zero. fp8 operands are aligned to
    1024 bytes.
    """

    accumulators = MX_ACCUMULATORS
    scale_pointers: ClassVar = {"a_scales": "a_matrix", "b_scales": "b_matrix"}
    c_matrix: Pointer = pointer(Space.L0C, of=(Element.F32,), alignment=L0C_FRACTAL)
    a_matrix: Pointer = pointer(Space.L0A, of=MX_OPERAND_TYPES)
    b_matrix: Pointer = pointer(Space.L0B, of=MX_OPERAND_TYPES)

    def scale_windows(self) -> tuple[Window, ...]:
        return tuple(
            Window(name, 0, 2, ((width // BLOCK, pitch), (pairs, BLOCK), (FRACTAL_ROWS, 2)))
            for name, (pitch, _, pairs, width) in self._scale_matrices().items()
        )

    def _scale_matrices(self) -> Matrices:
        """Scales are in slabs of 16 lines, in which a row is one pair for each line."""
        pairs = self.k // MX_PAIR
        return {
            name: BlockedMatrix(BLOCK * pairs, BLOCK, pairs, BLOCK * ceil_div(lines, FRACTAL_ROWS))
            for name, lines in zip(self.scale_pointers, (self.m, self.n), strict=True)
        }

    def matrices(self) -> Matrices:
        return super().matrices() | self._scale_matrices()

    def address_problems(self, addresses: Mapping[str, int]) -> Generator[Problem]:
        for name, space in (("a_matrix", Space.L0A), ("b_matrix", Space.L0B)):
            if self.a_matrix.element in FP8 and addresses[name] % MX_FP8_ALIGNMENT == FRACTAL:
                yield faults.MISALIGNED(
                    f"{name} is at byte {addresses[name]} of {space}, "
                    f"but fp8 with MX scales must be aligned to {MX_FP8_ALIGNMENT}",
                    f"make its address and its offset multiples of {MX_FP8_ALIGNMENT} bytes",
                )

    @rule
    def whole_pairs(self) -> Problem | None:
        problem = multiple_of(MX_PAIR, "k", self.k)
        return problem and problem._replace(fix="round k up, and pad both operands with zeros")

    @rule
    def no_gemv(self) -> Problem | None:
        if not self.is_gemv:
            return None
        message = "the layout of MX scales in GEMV mode is not documented"
        return faults.NOT_MODELLED(message, "pass true for disable_gemv")

    @rule
    def no_hif8(self) -> Problem | None:
        if self.elements != (Element.E4M3,) * 2 or not self.as_hif8:
            return None
        message = "what HiF8 mode does to an MX multiply is not documented"
        return faults.NOT_MODELLED(message, "switch it off with disable_hif8")
