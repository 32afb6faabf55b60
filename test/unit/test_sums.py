"""Gathered multiplies give what they would give one at a time, whenever L0C is looked at."""

import ml_dtypes
import numpy as np
import pytest

from xdsl_ascend.dialect.diagnostics import Location, Report
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import CUBE_KERNEL, Pipe, Space, round_up
from xdsl_ascend.dialect.target.instructions.control import Init, SetCtrl
from xdsl_ascend.dialect.target.instructions.copy_out import CopyL0c
from xdsl_ascend.dialect.target.instructions.multiply import Mmad
from xdsl_ascend.dialect.target.instructions.sync import SyncPipe
from xdsl_ascend.dialect.target.operands import Pointer
from xdsl_ascend.interpreter.machine import Machine, global_array, on_chip_array
from xdsl_ascend.interpreter.numerics.products import DEPTH

INT32 = np.iinfo(np.int32)
LARGEST = np.finfo(np.float32).max
ELEMENTS = {
    np.dtype(np.int8): Element.INT8,
    np.dtype(np.float16): Element.F16,
    np.dtype(ml_dtypes.bfloat16): Element.BF16,
    np.dtype(ml_dtypes.float8_e5m2): Element.E5M2,
    np.dtype(np.float32): Element.F32,
}


class Cube:
    """One core, whose L0A and L0B are refilled for every multiply."""

    def __init__(self, keep_inf_nan=None):
        self.report = Report()
        self._launch = Machine(self.report).launch(CUBE_KERNEL, 1, Location("test"))
        self._core = next(self._launch)
        self._arrays = {
            each: on_chip_array("", each, 0, each.capacity, Location("test")) for each in Space
        }
        self._issue(Init())
        self._ctrl = None if keep_inf_nan is None else self._core.ctrl
        if self._ctrl is not None:
            self._issue(SetCtrl(config=self._ctrl & ~(1 << 48) | keep_inf_nan << 48))

    def _issue(self, call, *addresses, line=1):
        self._core.issue(call, addresses, Location("test", line))
        self._core.issue(SyncPipe(on=Pipe.ALL), (), Location("test"))

    def put(self, space, data, stale=0):
        memory, data = self._core.chip.memory(space, 0), np.ravel(data).view(np.uint8)
        memory.data[: data.size], memory.stale[: data.size] = data, stale

    def mmad(self, a, b, *, at=0, line=1, b_at=0, **flags):
        """A is [m, k] and B is [n, k]. The padding holds ones."""
        for space, matrix in ((Space.L0A, a), (Space.L0B, b)):
            (rows, k), c0 = matrix.shape, 32 // matrix.itemsize
            padded = np.ones((round_up(rows, 16), round_up(k, c0)), matrix.dtype)
            padded[:rows, :k] = matrix
            self.put(space, padded.reshape(len(padded), -1, c0).transpose(1, 0, 2))
        element = ELEMENTS[a.dtype]
        self._sum = Element.INT32 if element is Element.INT8 else Element.F32
        call = Mmad(
            c_matrix=Pointer(Space.L0C, self._sum),
            a_matrix=Pointer(Space.L0A, element),
            b_matrix=Pointer(Space.L0B, element),
            **{"m": len(a), "k": a.shape[1], "n": len(b)} | flags,
        )
        offsets = {Space.L0C: at, Space.L0A: 0, Space.L0B: b_at}
        self._issue(call, *((self._arrays[s], each) for s, each in offsets.items()), line=line)

    def read(self, m, n, at=0):
        slabs = round_up(n, 16) // 16
        out = np.zeros((slabs, m, 16), self._sum.dtype_name)
        call = CopyL0c(
            dst=Pointer(Space.GM, self._sum),
            src=Pointer(Space.L0C, self._sum),
            n_size=16 * slabs,
            m_size=m,
            dst_stride=16 * m,
            src_stride=round_up(m, 16),
        )
        gm = global_array("out", out.reshape(-1).view(np.uint8), Location("test"), written=True)
        self._issue(call, (gm, 0), (self._arrays[Space.L0C], at))
        return out.transpose(1, 0, 2).reshape(m, -1)[:, :n]

    def finish(self):
        if self._ctrl is not None:
            self._issue(SetCtrl(config=self._ctrl))
        assert not [*self._launch]
        return [(each.problem.kind.name, each.location.line) for each in self.report.diagnostics]


def factors(rng, m, k, n, dtype=np.int8):
    a, b = (rng.integers(-4, 5, (rows, k)) for rows in (m, n))
    return a.astype(dtype), b.astype(dtype), a @ b.T


@pytest.mark.parametrize("dtype", ELEMENTS, ids=str)
@pytest.mark.parametrize(("m", "n"), [(32, 32), (5, 96), (40, 16)])
def test_a_chain_of_any_depths_is_right_wherever_it_is_read(dtype, m, n):
    rng, cube, total = np.random.default_rng(m), Cube(keep_inf_nan=True), 0
    for step, k in enumerate([32, 64, 7, 160, 33, *[128] * 10, 1, 96]):
        a, b, product = factors(rng, m, k, n, dtype)
        cube.mmad(a, b, c_matrix_init_val=step == 0)
        total += product
        if step in (1, 16):
            np.testing.assert_array_equal(cube.read(m, n), total)
    assert not cube.finish()


def test_int8_stays_exact_past_the_depth_that_float32_holds():
    cube, a = Cube(), np.full((16, 96), 127, np.int8)
    a[:, 0] = 126
    steps = 3 * DEPTH // 96 + 1
    for step in range(steps):
        cube.mmad(a, a, c_matrix_init_val=step == 0)
    assert (cube.read(16, 16) == steps * (95 * 127**2 + 126**2)).all()
    assert not cube.finish()


def test_sums_that_take_turns_stay_apart():
    rng, cube, totals = np.random.default_rng(0), Cube(), {0: 0, 1024: 0, 2048: 0}
    for step in range(3):
        for at in totals:
            a, b, product = factors(rng, 16, 32, 16)
            cube.mmad(a, b, at=at, c_matrix_init_val=step == 0)
            totals[at] += product
    np.testing.assert_array_equal(cube.read(16, 48), np.hstack([*totals.values()]))
    assert not cube.finish()


@pytest.mark.parametrize("restarts", [False, True])
def test_a_multiply_into_part_of_a_tile_comes_after_the_earlier_ones(restarts):
    rng, cube = np.random.default_rng(0), Cube()
    (*wide, total), (*narrow, part), (*last, more) = (factors(rng, 16, 32, n) for n in (32, 16, 32))
    cube.mmad(*wide, c_matrix_init_val=True)
    cube.mmad(*narrow, at=1024, c_matrix_init_val=restarts)
    cube.mmad(*last)
    total[:, 16:] = part + (0 if restarts else total[:, 16:])
    np.testing.assert_array_equal(cube.read(16, 32), total + more)
    assert not cube.finish()


def test_the_bias_is_read_when_the_multiply_runs():
    cube, (a, b, product) = Cube(), factors(np.random.default_rng(0), 16, 32, 16)
    cube.put(Space.BT, np.arange(16, dtype=np.int32))
    cube.mmad(a, b, c_matrix_source=True)
    cube.put(Space.BT, np.zeros(16, np.int32))
    np.testing.assert_array_equal(cube.read(16, 16), product + np.arange(16))
    assert not cube.finish()


def test_each_integer_multiply_saturates_by_itself():
    cube, ones = Cube(), np.ones((16, 32), np.int8)
    cube.put(Space.BT, np.full(16, INT32.max - 5, np.int32))
    cube.mmad(ones, ones, c_matrix_source=True)
    cube.mmad(ones, -ones)
    assert (cube.read(16, 16) == INT32.max - 32).all()
    assert cube.finish() == [("saturated", 1)]


@pytest.mark.parametrize("depth", [32, 64, 192])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("excess", [0, 1])
def test_a_sum_that_comes_back_is_reported_however_k_is_cut(depth, sign, excess):
    """It climbs for 96 elements of K, to the limit or one past it, and then falls as far."""
    cube, a = Cube(), np.ones((16, 192), np.int8)
    b = sign * np.repeat(np.int8([1, -1]), 96) * a
    bias = np.zeros(16, np.int32)
    bias[9] = (INT32.max if sign > 0 else INT32.min) + sign * (excess - 96)
    cube.put(Space.BT, bias)
    for line, k in enumerate(range(0, 192, depth), 1):
        cube.mmad(a[:, k : k + depth], b[:, k : k + depth], line=line, c_matrix_source=k == 0)
    total = cube.read(16, 16)
    assert cube.finish() == [("saturated", 95 // depth + 1)] * excess
    assert excess or (total == bias).all()


def test_a_saturation_is_reported_even_if_nothing_reads_the_sum():
    cube, ones = Cube(), np.ones((16, 32), np.int8)
    cube.put(Space.BT, np.full(16, INT32.max, np.int32))
    cube.mmad(ones, ones, c_matrix_source=True)
    assert cube.finish() == [("saturated", 1)]


def test_the_padding_of_a_tile_may_saturate():
    cube, ones = Cube(), np.ones((16, 32), np.int8)
    cube.put(Space.BT, np.int32([0] * 9 + [INT32.max] * 7))
    cube.mmad(ones, ones[:9], c_matrix_source=True)
    assert not cube.finish()


@pytest.mark.parametrize(
    ("keep_inf_nan", "expected", "findings"),
    [(True, np.inf, []), (False, LARGEST - 2.0**127, []), (None, np.inf, [2, 3])],
)
def test_each_float_multiply_overflows_by_itself(keep_inf_nan, expected, findings):
    cube, a = Cube(keep_inf_nan), np.eye(16, 8, dtype=np.float32)
    for line, factor in enumerate((1, 1, -1), 1):
        cube.mmad(a * 2.0**127, a * factor, line=line, c_matrix_init_val=line == 1)
    assert cube.read(16, 16)[0, 0] == expected
    assert [line for _, line in cube.finish()] == findings


@pytest.mark.parametrize("m", [16, 5])
def test_an_undefined_operand_late_in_a_chain_spoils_the_sum(m):
    cube, (a, b, _) = Cube(), factors(np.random.default_rng(0), m, 32, 16)
    cube.mmad(a, b, c_matrix_init_val=True)
    cube.mmad(a, b, b_at=4096)
    cube.mmad(a, b)
    cube.read(m, 16)
    assert [kind for kind, _ in cube.finish()] == ["unwritten"]


def test_a_narrower_multiply_in_a_chain_leaves_its_padding_undefined():
    cube, (a, b, _) = Cube(), factors(np.random.default_rng(0), 16, 32, 16)
    cube.mmad(a, b, c_matrix_init_val=True)
    cube.mmad(a, b[:9])
    cube.read(16, 16)
    assert [kind for kind, _ in cube.finish()] == ["unwritten"]
