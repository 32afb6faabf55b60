"""Random vector functions, with their results in plain NumPy, and kernels that run many of them.

The NumPy side follows MLIR's definitions on arrays of the ops' own types. It shares no arithmetic
with the package.
"""

import operator
from dataclasses import dataclass, field
from fractions import Fraction

import ml_dtypes
import numpy as np

DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
FLOATS = tuple(DTYPES)
INTEGERS = ("i1", "i4", "i8", "i16", "i32", "i64")
STORED = (*FLOATS, "i4", "i8", "ui8", "i16", "ui16", "i32", "ui32")
_WIDTHS = {"f32": 32, "f16": 16, "bf16": 16, "f8E4M3FN": 8, "f8E5M2": 8}
_POOL_BYTES = 16 << 10


def width(type_):
    return _WIDTHS.get(type_) or int(type_.lstrip("ui"))


def signed(numbers, bits):
    """Integers are arrays of Python's own, so that nothing overflows."""
    return (numbers + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def wide(x):
    return x.astype(np.float64)


def rounded(numbers, type_):
    """Rounds float64 once. ml_dtypes goes by way of float32, so that step rounds to odd."""
    single = numbers.astype(np.float32)
    if type_ != "f32":
        inexact = np.isfinite(single) & (single != numbers)
        bits = single.view(np.uint32) - (inexact & (np.abs(single) > np.abs(numbers)))
        single = (bits | inexact).view(np.float32)
    return single.astype(DTYPES[type_])


@dataclass
class Value:
    name: str
    type: str
    numbers: np.ndarray
    is_open: np.ndarray | bool = False
    """Where MLIR allows any result, or the manual states that the chip differs."""

    @property
    def unsigned(self):
        return self.numbers % (1 << width(self.type))


@dataclass
class Port:
    type: str
    axes: str | None
    pitch: int
    value: Value
    reduction: str = ""
    offset: int = 0
    """In elements of its pool in UB."""
    address: int = 0
    """In bytes of its array in GM."""

    @property
    def row_bytes(self):
        return -(-self.value.numbers.shape[1] * width(self.type) // 8)


def _extreme(pick, prefers_negative):
    def extreme(a, b):
        zero = np.where(np.signbit(a) == prefers_negative, a, b)
        return np.where(a == b, zero, pick(a, b))

    return extreme


def _fma(a, b, c):
    def one(x, y, z):
        plain = x * y + z
        if not np.isfinite(plain) or plain == 0:
            return plain
        error = Fraction(x) * Fraction(y) + Fraction(z) - Fraction(plain)
        return np.nextafter(plain, np.inf * error) if error and not _is_odd(plain) else plain

    return np.vectorize(one, otypes=[float])(a, b, c)


def _is_odd(number):
    return np.float64(number).view(np.uint64) & np.uint64(1)


_MAXIMUM, _MINIMUM = _extreme(np.maximum, False), _extreme(np.minimum, True)
FLOAT_OPS = {
    "arith.addf": (2, operator.add),
    "arith.subf": (2, operator.sub),
    "arith.mulf": (2, operator.mul),
    "arith.divf": (2, operator.truediv),
    "arith.maximumf": (2, _MAXIMUM),
    "arith.minimumf": (2, _MINIMUM),
    "arith.maxnumf": (2, _extreme(np.fmax, False)),
    "arith.minnumf": (2, _extreme(np.fmin, True)),
    "arith.negf": (1, operator.neg),
    "math.absf": (1, np.abs),
    "math.roundeven": (1, np.rint),
    "math.round": (1, lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x)),
    "math.floor": (1, np.floor),
    "math.ceil": (1, np.ceil),
    "math.trunc": (1, np.trunc),
    "math.copysign": (2, np.copysign),
    "math.clampf": (3, lambda x, low, high: _MAXIMUM(_MINIMUM(x, high), low)),
    "math.fma": (3, _fma),
}
APPROXIMATE_OPS = ("math.exp", "math.log", "math.sqrt", "math.rsqrt", "math.erf", "math.tanh")
INTEGER_OPS = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
    "arith.shli": operator.lshift,
    "arith.shrsi": operator.rshift,
    "arith.shrui": operator.rshift,
}
OTHER_OPS = (
    *("math.absi", "arith.cmpf", "arith.cmpi", "arith.select", "arith.bitcast", "arith.extf"),
    *("arith.truncf", "arith.extsi", "arith.extui", "arith.trunci", "arith.sitofp"),
    *("arith.uitofp", "arith.fptosi", "arith.fptoui"),
)
_ORDERS = {each: getattr(operator, each) for each in ("eq", "ne", "lt", "le", "gt", "ge")}


@dataclass
class Function:
    """One `ascend.vector`. Ops are added to it, and each value carries its NumPy result."""

    random: np.random.Generator
    rows: int
    columns: int
    inputs: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    values: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    has_run_time_sizes: bool = False

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def data(self, type_, shape):
        """A mixture of small numbers, ties, any bits at all, and the edges of the type."""
        bits, random = width(type_), self.random
        raw = random.integers(0, 1 << bits, shape, np.uint64, endpoint=False)
        kind = random.integers(6, size=shape)
        if type_ not in FLOATS:
            edges = [0, 1, -1, 1 << bits - 1, (1 << bits - 1) - 1, (1 << 24) + (1 << 16) + 1]
            special = np.array(edges, object)[random.integers(len(edges), size=shape)]
            small = random.integers(-40, 41, shape).astype(object)
            return signed(
                np.select([kind < 3, kind == 3], [small, special], raw.astype(object)), bits
            )
        edges = random.choice([0.0, -0.0, np.inf, -np.inf, np.nan, 1, 0.5, 2.0**31, 1e-40], shape)
        tame = [random.normal(0, 4, shape), random.integers(-300, 300, shape) / 2, edges]
        numbers = rounded(np.select([kind < 2, kind < 4, kind == 4], tame), type_)
        return np.where(kind == 5, raw.astype(f"u{bits // 8}").view(DTYPES[type_]), numbers)

    def input(self, type_, axes="mn", numbers=None):
        inside = type_.removeprefix("u")
        shape = self.rows if "m" in (axes or "") else 1, self.columns if "n" in (axes or "") else 1
        numbers = self.data(inside, shape) if numbers is None else numbers
        if axes is None and type_ == "f32":
            numbers = np.nan_to_num(numbers)
        value = Value(f"%x{len(self.inputs)}", inside, numbers)
        self.inputs.append(Port(type_, axes, self._pitch(type_, axes), value))
        self.values.append(value)
        return value

    def _pitch(self, type_, axes):
        block = 256 // width(type_)
        if axes == "mn":
            return (-(-self.columns // block) + int(self.random.integers(2))) * block
        return self.pick([1, block]) if axes == "m" else 0

    def emit(self, text, type_, numbers, operands=(), is_open=False):
        for each in operands:
            is_open = is_open | each.is_open
        value = Value(f"%v{len(self.lines)}", type_, numbers, is_open)
        self.lines.append(f"{value.name} = {text}")
        self.values.append(value)
        return value

    def constant(self, type_, number=None):
        if type_ in FLOATS:
            number = self.pick([0, 0.5, -2, 3, 0.1, 1.3, 96]) if number is None else number
            numbers = rounded(np.full((1, 1), number, float), type_)
            return self.emit(f"arith.constant {float(number):e} : {type_}", type_, numbers)
        number = self.data(type_, (1, 1)).item() if number is None else number
        text = str(bool(number)).lower() if type_ == "i1" else f"{number} : {type_}"
        numbers = signed(np.full((1, 1), number, object), width(type_))
        return self.emit(f"arith.constant {text}", type_, numbers)

    def some(self, type_):
        """A value of the type: mostly a recent one, else a new input, cast or constant."""
        known = [each for each in self.values if each.type == type_][-3:]
        if known and self.random.random() < 0.75:
            return self.pick(known)
        if self.random.random() < 0.25:
            return self.constant(type_)
        if type_ == "i1":
            return self.apply(self.pick(["arith.cmpf", "arith.cmpi"]))
        if type_ == "i64":
            high = self.integer_op("arith.muli", *(self._as_i64() for _ in range(2)))
            return self.pick([high, self.integer_op("arith.xori", high, self._as_i64())])
        axes = self.pick(["mn", "mn", "mn", "n", *["m", ""] * (type_ != "i4")])
        if type_ in ("f32", "i32", "i16", "i8") and self.random.random() < 0.1:
            return self.input(type_, None)
        return self.input(self._storage(type_), axes)

    def _as_i64(self):
        return self.cast(self.pick(["arith.extsi", "arith.extui"]), self.some("i32"), "i64")

    def _storage(self, type_):
        return self.pick([each for each in STORED if each.removeprefix("u") == type_])

    def float_op(self, name, *operands):
        type_, numbers = operands[0].type, [wide(each.numbers) for each in operands]
        names = [each.name for each in operands]
        text = "{} to [{}, {}]".format(*names) if name == "math.clampf" else ", ".join(names)
        if name in APPROXIMATE_OPS:
            return self.emit(f"{name} {text} : {type_}", type_, operands[0].numbers, operands, True)
        exact, is_open = FLOAT_OPS[name][1](*numbers), False
        if name == "arith.divf":
            is_open = (np.abs(exact) < 2.0**-126) & (exact != 0)
        elif name == "math.copysign":
            is_open = np.isnan(numbers[1])
        return self.emit(
            f"{name} {text} : {type_}", type_, rounded(exact, type_), operands, is_open
        )

    def integer_op(self, name, a, b):
        bits, is_open = width(a.type), False
        x, y = (each.unsigned if name.endswith("ui") else each.numbers for each in (a, b))
        if ".sh" in name:
            y, is_open = b.unsigned % bits, b.unsigned >= bits
        numbers = signed(INTEGER_OPS[name](x, y), bits)
        return self.emit(f"{name} {a.name}, {b.name} : {a.type}", a.type, numbers, (a, b), is_open)

    def compare(self, predicate, a, b):
        order = predicate[-2:]
        if a.type not in FLOATS:
            x, y = (each.unsigned if predicate[0] == "u" else each.numbers for each in (a, b))
            name, truth = "arith.cmpi", _ORDERS[order](x, y)
        else:
            x, y = wide(a.numbers), wide(b.numbers)
            unordered = np.isnan(x) | np.isnan(y)
            if predicate in ("true", "false", "ord", "uno"):
                truth = np.where(
                    unordered, predicate in ("true", "uno"), predicate in ("true", "ord")
                )
            else:
                truth = np.where(unordered, predicate[0] == "u", _ORDERS[order](x, y))
            name = "arith.cmpf"
        text = f"{name} {predicate}, {a.name}, {b.name} : {a.type}"
        return self.emit(text, "i1", -truth.astype(int).astype(object), (a, b))

    def select(self, test, a, b):
        text = f"arith.select {test.name}, {a.name}, {b.name} : {a.type}"
        return self.emit(
            text, a.type, np.where(test.numbers != 0, a.numbers, b.numbers), (test, a, b)
        )

    def cast(self, name, a, type_):
        bits, is_open = width(type_), False
        if name == "arith.bitcast" and type_ == "f32":
            numbers = a.numbers.astype(np.int32).view(np.float32)
        elif name == "arith.bitcast":
            numbers, is_open = a.numbers.view(np.int32).astype(object), np.isnan(a.numbers)
        elif type_ in FLOATS:
            numbers = rounded(wide(a.unsigned if name == "arith.uitofp" else a.numbers), type_)
        elif a.type in FLOATS:
            whole, low = (
                np.trunc(wide(a.numbers)),
                0 if name == "arith.fptoui" else -(1 << bits - 1),
            )
            is_open = ~((whole >= low) & (whole < low + (1 << bits)))
            numbers = signed(np.where(is_open, 0, whole).astype(np.int64).astype(object), bits)
        else:
            numbers = signed(a.unsigned if name == "arith.extui" else a.numbers, bits)
        return self.emit(f"{name} {a.name} : {a.type} to {type_}", type_, numbers, (a,), is_open)

    def apply(self, name, type_=None):
        """Adds one op on random operands. `type_` is theirs, for an op on one type."""
        real, whole = self.pick([*FLOATS, "f32", "f32"]), self.pick([*INTEGERS, "i32"])
        if name in FLOAT_OPS or name in APPROXIMATE_OPS:
            real = "f32" if name == "math.fma" else type_ or real
            count = FLOAT_OPS[name][0] if name in FLOAT_OPS else 1
            return self.float_op(name, *(self.some(real) for _ in range(count)))
        if name in INTEGER_OPS:
            a, b = (self.some(type_ or whole) for _ in range(2))
            if ".sh" in name:
                most = self.constant(a.type, width(a.type) - 1)
                count = self.constant(a.type, int(self.random.integers(width(a.type))))
                b = self.pick([count, self.integer_op("arith.andi", b, most)])
            return self.integer_op(name, a, b)
        return self._apply_other(name.split(".")[1], name, real, whole)

    def _apply_other(self, short, name, real, whole):
        if short == "absi":
            a = self.some(whole)
            numbers = signed(abs(a.numbers), width(whole))
            return self.emit(f"{name} {a.name} : {whole}", whole, numbers, (a,))
        if short == "cmpf":
            predicates = [*(kind + each for kind in "ou" for each in _ORDERS), "ord", "uno"]
            predicate = self.pick([*predicates, "true", "false"])
            return self.compare(predicate, self.some(real), self.some(real))
        if short == "cmpi":
            predicates = ["eq", "ne", *(kind + e for kind in "su" for e in list(_ORDERS)[2:])]
            return self.compare(self.pick(predicates), self.some(whole), self.some(whole))
        if short == "select":
            type_ = self.pick([real, whole])
            return self.select(self.some("i1"), self.some(type_), self.some(type_))
        if "fp" in short:
            pair = [self.pick(INTEGERS[:-1]), real]
            source, target = pair[::-1] if short.startswith("fp") else pair
        elif short == "bitcast":
            source, target = self.pick([("f32", "i32"), ("i32", "f32")])
        else:
            types = FLOATS if short.endswith("f") else INTEGERS
            pair = self.pick([(a, b) for a in types for b in types if width(a) < width(b)])
            source, target = pair if short.startswith("ext") else pair[::-1]
        return self.cast(name, self.some(source), target)

    def output(self, value, reduction="", type_=None):
        if value.type == "i64":
            top = self.integer_op("arith.shrui", value, self.constant("i64", 32))
            for half in (value, top):
                self.output(self.cast("arith.trunci", half, "i32"))
            return
        if value.type == "i1" or (value.type == "i4" and (self.columns % 2 or reduction)):
            value = self.cast("arith.extsi", value, "i8")
        type_, axes = type_ or self._storage(value.type), "m" if reduction else "mn"
        numbers, is_open = (
            np.broadcast_to(each, (self.rows, self.columns))
            for each in (value.numbers, value.is_open)
        )
        if reduction:
            numbers = _reduced(numbers, type_, reduction)
            is_open = is_open.any(1, keepdims=True) | (reduction == "sum" and type_ in FLOATS)
        stored = Value(value.name, value.type, numbers, is_open)
        self.outputs.append(Port(type_, axes, self._pitch(type_, axes), stored, reduction))


def _reduced(numbers, type_, reduction):
    if type_ in FLOATS:
        columns, combine = list(wide(numbers).T), {"max": _MAXIMUM, "min": _MINIMUM}
        result = columns[0]
        for column in columns[1:]:
            result = combine.get(reduction, np.add)(result, column)
        return rounded(result[:, None], type_)
    numbers = numbers % (1 << width(type_)) if type_.startswith("u") else numbers
    return signed(getattr(numbers, reduction)(1, keepdims=True), width(type_))


def random_function(seed, name=None, type_=None, *, is_exact=True):
    """A few random ops, of which the last is `name` if that is given."""
    random = np.random.default_rng(seed)
    columns = int(random.choice([1, 2, 7, 30, 64, 65, 100, 128, 130]))
    function = Function(random, int(random.integers(1, 4)), columns)
    function.has_run_time_sizes = random.random() < 0.3
    names = [*FLOAT_OPS, *INTEGER_OPS, *OTHER_OPS * 2, *APPROXIMATE_OPS * 3 * (not is_exact)]
    with np.errstate(all="ignore"):
        results = [function.apply(function.pick(names)) for _ in range(0 if name else 5)]
        results.append(function.apply(name or function.pick(names), type_))
        for value in results[-2:]:
            function.output(value)
        if random.random() < 0.4:
            function.output(function.pick(results), function.pick(["sum", "max", "min"]))
    return function


def every_op():
    """A function for each op on each type that it takes, and several for each of the others."""
    cases = [(name, each) for name in (*FLOAT_OPS, *APPROXIMATE_OPS) for each in FLOATS]
    cases += [(name, each) for name in INTEGER_OPS for each in INTEGERS]
    cases += [(name, None) for name in OTHER_OPS for _ in range(8)]
    return [random_function(seed, *each) for seed, each in enumerate(cases)]


class Batch:
    """A kernel that runs each function in turn, from one array of bytes in GM to another."""

    def __init__(self, functions, pool_bytes=_POOL_BYTES):
        self.functions, self._pool_bytes = functions, pool_bytes
        self._data, self.result_bytes, self._lines = bytearray(), 0, []
        for number, function in enumerate(functions):
            self._add(number, function)
        self.data = np.frombuffer(bytes(self._data) + b"\0", np.int8)
        used = {port.type for each in functions for port in (*each.inputs, *each.outputs)}
        pools = [
            f"%{each} = memref.alloc() : "
            f"memref<{pool_bytes * 8 // width(each)}x{each}, #ascend.space<ub>>"
            for each in sorted(used)
        ]
        self.text = "\n".join(
            [
                f"func.func @batch(%data: memref<{self.data.size}xi8>, %zero: index,",
                f"    %results: memref<{self.result_bytes}xi8>)",
                "    attributes {ascend.core = #ascend.core<aiv>} {",
                "%none = arith.constant 0 : index",
                "%is_zero = arith.cmpi eq, %zero, %none : index",
                'ascend.require %is_zero, "zero is 0"',
                "ascend.init",
                *pools,
                *self._lines,
                "func.return\n}\n",
            ]
        )

    def _add(self, number, function):
        ends, add = {}, self._lines.append
        for port in (*function.inputs, *function.outputs):
            if port.axes is not None:
                block = 256 // width(port.type)
                port.offset = ends.get(port.type, 0)
                size = max(port.pitch * function.rows, function.columns)
                ends[port.type] = port.offset + -(-size // block) * block
        operands = [self._load(f"%s{number}_{i}", each) for i, each in enumerate(function.inputs)]
        sizes = [function.rows, function.columns]
        for index, size in enumerate(sizes if function.has_run_time_sizes else ()):
            add(f"%c{number}_{index} = arith.constant {size} : index")
            sizes[index] = f"%n{number}_{index}"
            add(f"{sizes[index]} = arith.addi %c{number}_{index}, %zero : index")
        add("ascend.sync_pipe ALL")
        add(f"ascend.vector rows = {sizes[0]}, columns = {sizes[1]} ins({', '.join(operands)})")
        add(f"    outs({', '.join(map(_operand, function.outputs))}) {{")
        self._lines += function.lines
        yielded = [each.value for each in function.outputs]
        names, types = (", ".join(getattr(e, key) for e in yielded) for key in ("name", "type"))
        add(f"ascend.yield {names} : {types}\n}}\nascend.sync_pipe ALL")
        for port in function.outputs:
            port.address = self.result_bytes
            self.result_bytes += port.row_bytes * function.rows
            add(f"ascend.copy_ub2gm %results[{port.address}], {_copy(port, 'src', 'dst')}")
        add("ascend.sync_pipe ALL")

    def _load(self, name, port):
        value = port.value
        if port.axes is None:
            number = value.numbers.item()
            text = f"{number:.9e}" if port.type == "f32" else number
            self._lines.append(f"{name} = arith.constant {text} : {port.type}")
            return f"{value.name}: {value.type} = {name}"
        pool, rest = _copy(port, "dst", "src").split(", ", 1)
        self._lines.append(f"ascend.copy_gm2ub {pool}, %data[{len(self._data)}], {rest}")
        self._data += _to_bytes(value.numbers, port.type)
        return f"{value.name}: {value.type} = {_operand(port)}"

    def arguments(self):
        return self.data, 0, np.zeros(self.result_bytes, np.int8)

    def results(self, memory):
        """Each function with each of its outputs, and the numbers that `memory` holds for it."""
        for function in self.functions:
            for port in function.outputs:
                data = memory.view(np.uint8)[port.address :][: port.row_bytes * function.rows]
                yield function, port, _from_bytes(data.reshape(function.rows, -1).copy(), port.type)

    def mismatches(self, memory):
        """A description of each output that differs from NumPy's where that is not open."""
        found = []
        for function, port, got in self.results(memory):
            wanted = port.value.numbers
            if port.type in FLOATS:
                with np.errstate(invalid="ignore"):
                    got, wanted = wide(got), wide(wanted)
                same = (got == wanted) & (np.signbit(got) == np.signbit(wanted))
                same |= np.isnan(got) & np.isnan(wanted)
            else:
                same = got == wanted
            if len(wrong := np.argwhere(~(same | port.value.is_open))):
                at = tuple(wrong[0])
                given = [
                    f"{each.value.name} = {np.broadcast_to(each.value.numbers, got.shape)[at]}"
                    for each in function.inputs
                    if not port.reduction
                ]
                summary = f"{port.value.name}{port.reduction} is {got[at]}, not {wanted[at]}"
                found.append("\n".join([summary, *given, *function.lines]))
        return found


def _operand(port):
    text = f"%{port.type}[{port.offset}]" + f" along {port.axes}" * bool(port.axes)
    text += f" pitch {port.pitch}" * ("m" in port.axes)
    return text + f" reduce {port.reduction}" * bool(port.reduction)


def _copy(port, in_ub, in_gm):
    strides = (
        f"{in_ub}_stride = {port.pitch * width(port.type) // 8}, {in_gm}_stride = {port.row_bytes}"
    )
    bursts = f"burst_count = {len(port.value.numbers)}, burst_len = {port.row_bytes}"
    return f"%{port.type}[{port.offset}], {bursts}, {strides}"


def _to_bytes(numbers, type_):
    if type_ in FLOATS:
        return numbers.tobytes()
    if type_ != "i4":
        return numbers.astype(f"i{width(type_) // 8}").tobytes()
    nibbles = np.pad(numbers.astype(np.int8) & 15, [(0, 0), (0, numbers.shape[1] % 2)])
    return (nibbles[:, 0::2] | nibbles[:, 1::2] << 4).tobytes()


def _from_bytes(data, type_):
    if type_ in FLOATS:
        return data.view(DTYPES[type_])
    if type_ != "i4":
        return data.view(f"i{width(type_) // 8}").astype(object)
    return signed(np.stack([data & 15, data >> 4], -1).reshape(len(data), -1).astype(object), 4)
