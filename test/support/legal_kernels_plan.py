"""What a seeded kernel does. The facts are restated here, so as not to lean on the package's."""

import random
from dataclasses import dataclass

HIF8, E4M3, E5M2 = "!ascend.hif8", "f8E4M3FN", "f8E5M2"
BITS = {"i4": 4, "f16": 16, "bf16": 16, "f32": 32, "i32": 32} | dict.fromkeys(
    ("i8", "ui8", HIF8, E4M3, E5M2), 8
)
FLOAT_PAIRS = [(a, b) for a in (E4M3, E5M2) for b in (E4M3, E5M2)] + [
    (each, each) for each in (HIF8, "f16", "bf16", "f32")
]
_SCALED = [
    ("i32", "DEQF16", "f16"),
    ("i32", "QS322BF16_PRE", "bf16"),
    ("i32", "REQ8", "i8"),
    ("i32", "REQ8", "ui8"),
    ("i32", "REQ4", "i4"),
    ("f32", "QF322F32_PRE", "f32"),
    ("f32", "QF322F16_PRE", "f16"),
    ("f32", "QF322BF16_PRE", "bf16"),
    ("f32", "QF322B8_PRE", "i8"),
    ("f32", "QF322B8_PRE", "ui8"),
    ("f32", "QF322S4_PRE", "i4"),
    ("f32", "QF322FP8_PRE", E4M3),
    ("f32", "QF322HIF8_PRE", HIF8),
    ("f32", "QF322HIF8_PRE_HYBRID", HIF8),
]
_PLAIN = [
    ("i32", "NoQuant", "i32"),
    ("f32", "NoQuant", "f32"),
    ("f32", "F322F16", "f16"),
    ("f32", "F322BF16", "bf16"),
]
CONVERSIONS = [*_PLAIN, *_SCALED, *((acc, f"V{mode}", result) for acc, mode, result in _SCALED)]
RELUS = ("NONE", "NORMAL", "SCALAR", "VECTOR")
ATOMICS = {"f32": "float", "f16": "float16", "bf16": "bfloat", "i32": "int32", "i8": "int8"}
SCALE_SOURCES = ("literal", "packed", "argument", "float in GM", "word in GM")
SECOND_COLUMNS = 24

# A destination, and the conversions that it takes. Repeats weight the draw.
_DESTINATIONS = [
    *[("GM", CONVERSIONS)] * 6,
    ("GM", [each for each in CONVERSIONS if each[2] in ("f32", "i32")]),
    *[("L1", CONVERSIONS), ("UB", CONVERSIONS)] * 2,
    ("second product", [each for each in CONVERSIONS if each[2] == "i8"]),
    ("split M", _PLAIN[:2]),
    ("split N", _PLAIN[:2]),
]


def cd(value, divisor):
    return -(-value // divisor)


def up(value, multiple):
    return cd(value, multiple) * multiple


@dataclass(init=False)
class Plan:
    """Each block multiplies `batch` matrices of its own by one B, and copies them out at once."""

    a_type: str
    b_type: str
    accumulator: str
    hf32: str | None
    hif8_mode: bool
    bias: str | None
    bias_address: int
    mode: str
    result: str
    relu: str
    saturate: bool
    scale_source: str | None
    table_slots: tuple[int, int]
    destination: str
    sub_block: int
    layout: str
    channel_split: bool
    atomic: bool
    blocks: int
    batch: int
    m: int
    k: int
    n: int
    gemv: bool
    a_route: str
    b_route: str
    depth: int
    buffers: int
    sync: str
    unit_flag: bool
    dst_stride: int
    matrix_stride: int

    def __init__(self, seed):
        rng = random.Random(seed)
        self._choose_arithmetic(rng)
        self._choose_output(rng)
        self._choose_sizes(rng)
        self._choose_schedule(rng)

    def _choose_arithmetic(self, rng):
        self.destination, conversions = rng.choice(_DESTINATIONS)
        self.accumulator, self.mode, self.result = rng.choice(conversions)
        is_float = self.accumulator == "f32"
        pairs = [*FLOAT_PAIRS, (E4M3, E4M3), ("f32", "f32")] if is_float else [("i8", "i8")]
        self.a_type, self.b_type = rng.choice(pairs)
        roundings = [None, "NEAREST_EVEN", "NEAREST_AWAY"]
        self.hf32 = rng.choice(roundings) if self.a_type == "f32" else None
        self.hif8_mode = self.a_type == self.b_type == E4M3 and rng.random() < 0.5
        self.bias = rng.choice([None, None, "f32", "f16", "bf16"] if is_float else [None, "i32"])
        self.bias_address = 64 * rng.choice([0, 0, rng.randint(1, 40)]) if self.bias else 0
        relus = 1 if self.is_split else 2 if self.result == "i32" else 4
        self.relu = rng.choice(RELUS[:relus])
        self.saturate = rng.random() < 0.5
        is_scalar = (self.accumulator, self.mode, self.result) in _SCALED
        self.scale_source = rng.choice(SCALE_SOURCES) if is_scalar else None
        self.table_slots = rng.randint(0, 8), rng.randint(0, 8)

    def _choose_output(self, rng):
        layouts = 1 if self.destination == "second product" else 2 if self.is_split else 3
        self.layout = rng.choice(["Nz", "ND", "DN"][:layouts])
        to_gm = self.destination == "GM"
        self.channel_split = to_gm and self.result == "f32" and rng.random() < 0.4
        if self.channel_split:
            self.layout = "Nz"
        self.atomic = to_gm and self.result in ATOMICS and rng.random() < 0.4
        self.sub_block = rng.randint(0, 1)
        self.blocks = rng.choice([1, 1, 2, 3])
        self.batch = 1 if self.layout == "Nz" else rng.choice([1, 1, 2, 3])

    def _choose_sizes(self, rng):
        def size(most, step):
            return up(rng.choice([1, *(rng.randint(1, most) for _ in range(5))]), step)

        on_chip = self.destination != "GM"
        unit = 256 // BITS[self.result] if on_chip else 2 if self.result == "i4" else 1
        m_step = unit if self.layout == "DN" else 2 if self.destination == "split M" else 1
        n_step = {"ND": unit, "DN": 1, "Nz": 16 if self.width == 32 else self.width}[self.layout]
        if self.destination in ("split N", "second product"):
            n_step = 32
        self.m, self.k, self.n = size(70, m_step), size(150, 1), size(90, n_step)
        rows, columns = self.part
        gap = rng.choice([0, 0, 1, 3])
        if self.layout == "Nz":
            is_operand = self.destination == "second product"
            self.dst_stride = self.width * (up(rows, 16) if is_operand else rows + gap)
            lines = cd(columns, self.width)
        else:
            lines, run = (rows, columns) if self.layout == "ND" else (columns, rows)
            self.dst_stride = run + unit * gap
        self.matrix_stride = lines * self.dst_stride + unit * rng.choice([0, 2])

    def _choose_schedule(self, rng):
        self.gemv = self.m == 1 and rng.random() < 0.6
        self.a_route = "P" if self.gemv else rng.choice(["P", "T", "D"])
        self.b_route = rng.choice(["P", "T", "D", "trans"])
        self.depth = min(self.square * rng.choice([1, 2, 3, 4]), up(self.k, self.square))
        self.buffers = rng.choice([1, 2])
        self.sync = rng.choice(["events", "locks"])
        # The copy has to clear the flag of every fractal that the multiply wrote.
        is_covered = self.extents == (self.m, self.n) and not self.channel_split
        self.unit_flag = is_covered and rng.random() < 0.35

    @property
    def is_split(self):
        return self.destination.startswith("split")

    @property
    def to_ub(self):
        return self.is_split or self.destination == "UB"

    @property
    def per_column(self):
        return self.mode.startswith("V")

    @property
    def shares_output(self):
        """All blocks add to one result, which needs a sum that is exact in any order."""
        return self.atomic and self.mode == "NoQuant" and self.relu in RELUS[:2]

    @property
    def c0(self):
        return 256 // BITS[self.a_type]

    @property
    def square(self):
        return max(16, self.c0)

    @property
    def width(self):
        """The columns of one group of an Nz result."""
        return 8 if self.channel_split else max(16, 256 // BITS[self.result])

    @property
    def part(self):
        """The rows and columns that one memory receives."""
        halves = {"split M": (self.m // 2, self.n), "split N": (self.m, self.n // 2)}
        return halves.get(self.destination, (self.m, self.n))

    @property
    def image_size(self):
        """The elements that one memory holds of the result, with gaps."""
        return up(self.batch * self.matrix_stride, 64)

    def pitch(self, size, route):
        """An operand's rows in L0."""
        return up(size, 16 if route in ("P", "D") else self.square)

    @property
    def extents(self):
        """The multiply's m and n. A transposed 8-bit operand may need a fractal more."""
        return tuple(
            size if up(size, 16) == self.pitch(size, route) else self.pitch(size, route)
            for size, route in ((self.m, self.a_route), (self.n, self.b_route))
        )

    @property
    def apis(self):
        """The forms of the C API that have all the calls."""
        is_late = self.result in (E4M3, HIF8) or "QS322BF16" in self.mode or self.layout == "DN"
        typed_only = self.destination == "L1" and is_late and self.result != "i4"
        return ("typed",) if typed_only or self.bias_address else ("integer", "typed")
