"""The matrix multiply."""

from collections.abc import Generator

from ... import faults
from ...diagnostics import Problem, alternatives
from ..effects import BlockedMatrix, Effect, Matrices, Multiply, Window
from ..elements import Element
from ..hardware import BLOCK, FRACTAL_ROWS, L0C_FRACTAL, L0C_ROW, Pipe, Space, ceil_div, round_up
from ..instruction import Api, Instruction, Spelling, rule
from ..operands import Pointer, captured, flag, integer, pointer, u16
from ..registers import Register
from .common import multiple_of, unit_flag

_FP8 = (Element.E4M3, Element.E5M2)
ACCUMULATORS = {
    (Element.INT8, Element.INT8): Element.INT32,
    **{(a, b): Element.F32 for a in _FP8 for b in _FP8},
    **{
        (each, each): Element.F32 for each in (Element.HIF8, Element.F16, Element.BF16, Element.F32)
    },
}
"""The accumulator of each legal pair of operands."""
OPERAND_TYPES = tuple(dict.fromkeys(a for a, _ in ACCUMULATORS))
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
        yield Multiply(
            c, a, b, None if self.c_matrix_init_val else bias if self.c_matrix_source else c
        )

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
        known = vars(self)
        if known.get("bias") == 0:
            return self.spelled("asc_mmad", f"{pointers} {sizes} c_matrix_source c_matrix_init_val")
        if api is not Api.TYPED:
            message = f"the {api} API reads the bias from address 0 only"
            return faults.NOT_MODELLED(message, "compile with --api typed, or leave 'bias' out")
        if known.get("c_matrix_source") is True and known.get("c_matrix_init_val") is False:
            return self.spelled("asc_mmad", f"{pointers} bias {sizes}")
        message = "the call that takes a bias address always starts from the bias"
        return faults.ILLEGAL_OPERANDS(message, "write c_matrix_source = true, and no init_val")

    @rule
    def types_pair_up(self) -> Problem | None:
        a, b = self.elements
        if (a, b) not in ACCUMULATORS:
            partners = [second for first, second in ACCUMULATORS if first is a]
            message = f"the cube cannot multiply {a} by {b}"
            return faults.WRONG_TYPE(message, f"make b_matrix {alternatives(partners)}")
        if (accumulator := ACCUMULATORS[a, b]) is not self.c_matrix.element:
            message = f"{a} products sum in {accumulator}, not {self.c_matrix.element}"
            return faults.WRONG_TYPE(message, f"make c_matrix {accumulator}")
        return None

    @rule
    def bias_is_aligned(self) -> Problem | None:
        return multiple_of(Space.BT.alignment, "bias", self.bias)
