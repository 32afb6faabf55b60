"""Random small linalg functions whose sums are all integer, with their op-by-op NumPy results."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

DTYPES = {"i8": np.int8, "i32": np.int32, "f16": np.float16, "f32": np.float32}
_BINARY = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "addi": np.add,
    "subi": np.subtract,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "divf": np.divide,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}
_UNARY = {
    "arith.negf": np.negative,
    "math.absf": np.abs,
    "math.floor": np.floor,
    "math.roundeven": np.rint,
}
_STARTS = {"maximumf": -math.inf, "minimumf": math.inf, "addi": 0, "maxsi": -(2**31)}


class Tensor(NamedTuple):
    name: str
    shape: tuple
    """A run-time size is the name of its index value."""
    element: str
    is_unsigned: bool = False

    @property
    def type(self):
        sizes = "".join(f"{'?' if isinstance(each, str) else each}x" for each in self.shape)
        return f"tensor<{sizes}{self.element}>"


class Graph(NamedTuple):
    source: str
    draw: Callable
    """Gives the arguments, for a generator and the run-time sizes `batch` and `rows`."""
    evaluate: Callable
    """Gives the results for the arguments."""


def random_graph(seed):
    writer = _Writer(np.random.default_rng(seed))
    return Graph(writer.function(), writer.draw, writer.evaluate)


def _literal(number, element):
    if "f" not in element:
        return str(int(number))
    return f"0x{int(DTYPES[element](number).view(f'u{int(element[1:]) // 8}')):X}"


class _Writer:
    """Writes each op as text, beside the NumPy function that computes it."""

    def __init__(self, rng):
        self.rng, self.lines, self.steps, self.arguments = rng, [], [], []
        sizes = [self.pick("%batch", 2, 3), self.pick("%rows", "%rows", 1, 5, 16, 37)]
        shape = (*sizes[self.pick(0, 1) :], self.pick(16, 24, 32, 40, 72))
        x = self.argument(shape, self.pick("f32", "f32", "f16", "i8"))
        for axis, size in enumerate(shape):
            if isinstance(size, str):
                self.lines.append(f"%axis{axis} = arith.constant {axis} : index")
                self.lines.append(f"{size} = tensor.dim {x.name}, %axis{axis} : {x.type}")
        self.pool = [x]
        moves = (self.transposed, self.collapsed, self.expanded, self.sliced, self.joined)
        steps = (*[self.matmul, self.elementwise] * 3, *[self.normalised] * 2, self.quantised)
        for _ in range(rng.integers(2, 7)):
            step = self.pick(*moves) if self.chance(0.3) else self.pick(*steps)
            self.pool.append(step(self.pool[-1] if self.chance(0.8) else self.pick(*self.pool)))
        self.pool.append(self.reduced(self.pool[-1])[0] if self.chance(0.15) else self.pool[-1])
        others = [each for each in self.pool[1:-2] if self.chance(0.25)]
        self.results = list(dict.fromkeys([self.pool[-1], *others]))

    def function(self):
        arguments = ", ".join(f"{each.name}: {each.type}" for each, _ in self.arguments)
        names = ", ".join(each.name for each in self.results)
        types = ", ".join(each.type for each in self.results)
        body = "\n  ".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @graph({arguments}) -> ({types}) {{\n  {body}\n}}\n"

    def draw(self, rng, batch, rows):
        sizes = {"%batch": batch, "%rows": rows, "%batch_rows": batch * rows}
        return [make(rng, [sizes.get(e, e) for e in each.shape]) for each, make in self.arguments]

    def evaluate(self, arguments):
        values = {
            each.name: array for (each, _), array in zip(self.arguments, arguments, strict=True)
        }
        with np.errstate(all="ignore"):
            for result, compute, inputs in self.steps:
                array = np.asarray(compute(*(values[each.name] for each in inputs)))
                values[result.name] = array.astype(DTYPES[result.element])
        return [values[each.name] for each in self.results]

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def chance(self, share):
        return self.rng.random() < share

    # Leaves

    @staticmethod
    def _maker(element, low=None, high=None):
        usual = {"i8": (-128, 128), "i32": (-3000, 3000)}.get(element, (-4, 4))
        limits = usual if low is None else (low, high)
        return lambda rng, shape: np.asarray(
            (rng.uniform if "f" in element else rng.integers)(*limits, shape)
        ).astype(DTYPES[element])

    def argument(self, shape, element, *limits):
        tensor = Tensor(f"%arg{len(self.arguments)}", tuple(shape), element)
        self.arguments.append((tensor, self._maker(element, *limits)))
        return tensor

    def operand(self, shape, element, *limits):
        """An argument or a constant."""
        if str in map(type, shape) or self.chance(0.6):
            return self.argument(shape, element, *limits)
        return self.constant(self._maker(element, *limits)(self.rng, shape), element)

    def constant(self, numbers, element):
        array = np.asarray(numbers).astype(DTYPES[element])
        result = self.new(array.shape, element, lambda: array)
        data = array.tobytes().hex()
        self.lines.append(f'{result.name} = arith.constant dense<"0x{data}"> : {result.type}')
        return result

    # Ops

    def new(self, shape, element, compute, *inputs):
        result = Tensor(f"%v{len(self.steps)}", tuple(shape), element)
        self.steps.append((result, compute, inputs))
        return result

    def room(self, result, start=None):
        name, sizes = f"{result.name}_room", [e for e in result.shape if isinstance(e, str)]
        self.lines.append(f"{name} = tensor.empty({', '.join(sizes)}) : {result.type}")
        if start is None:
            return f"outs({name} : {result.type})"
        self.lines += [
            f"{name}_start = arith.constant {_literal(start, result.element)} : {result.element}",
            f"{name}_full = linalg.fill ins({name}_start : {result.element}) "
            f"outs({name} : {result.type}) -> {result.type}",
        ]
        return f"outs({name}_full : {result.type})"

    @staticmethod
    def ins(*tensors):
        names, types = (", ".join(getattr(e, part) for e in tensors) for part in ("name", "type"))
        return f"ins({names} : {types})"

    def generic(self, result, kept, inputs, body, start=None):
        """`inputs` pairs each tensor with its loops. `body` makes %r from %x0, %x1... and %old."""
        tensors, used = zip(*inputs, strict=True)
        loops = sorted({each for axes in (*used, kept) for each in axes})
        names = ", ".join(f"d{each}" for each in loops)
        maps = ", ".join(
            f"affine_map<({names}) -> ({', '.join(f'd{each}' for each in axes)})>"
            for axes in (*used, kept)
        )
        kinds = ", ".join('"parallel"' if each in kept else '"reduction"' for each in loops)
        elements = "".join(f"%x{at}: {each.element}, " for at, each in enumerate(tensors))
        outs = self.room(result, start)
        self.lines += [
            f"{result.name} = linalg.generic {{indexing_maps = [{maps}], "
            f"iterator_types = [{kinds}]}} {self.ins(*tensors)} {outs} {{",
            f"^bb0({elements}%old: {result.element}):",
            *(f"  {each}" for each in (*body, f"linalg.yield %r : {result.element}")),
            f"}} -> {result.type}",
        ]
        return result

    def mapped(self, x, element, op, compute):
        axes = range(len(x.shape))
        return self.generic(
            self.new(x.shape, element, compute, x), axes, [(x, axes)], [f"%r = {op}"]
        )

    def unary(self, name, x):
        return self.mapped(x, x.element, f"{name} %x0 : {x.element}", _UNARY[name])

    def binary(self, name, x, y, axes=()):
        """`y` is a number, or a tensor with the given axes of `x`."""
        y, every = y if isinstance(y, Tensor) else self.constant(y, x.element), range(len(x.shape))
        missing = [each for each in every if each not in axes]
        result = self.new(
            x.shape, x.element, lambda a, b: _BINARY[name](a, np.expand_dims(b, missing)), x, y
        )
        body = [f"%r = arith.{name} %x0, %x1 : {x.element}"]
        return self.generic(result, every, [(x, every), (y, axes)], body)

    def cast(self, x, element):
        if x.element == element:
            return x
        sign = "ui" if x.is_unsigned else "si"
        if "f" in x.element:
            name = "extf" if element == "f32" else "truncf"
        else:
            name = f"{sign}tofp" if "f" in element else f"ext{sign}"
        op = f"arith.{name} %x0 : {x.element} to {element}"
        return self.mapped(x, element, op, lambda a: a.view(np.uint8) if x.is_unsigned else a)

    def reduction(self, name, x, axes):
        kept = [each for each in range(len(x.shape)) if each not in axes]
        shape = [x.shape[each] for each in kept]
        result = self.new(shape, x.element, lambda a: _BINARY[name].reduce(a, tuple(axes)), x)
        if self.chance(0.3):
            outs = self.room(result, _STARTS[name])
            self.lines.append(
                f"{result.name} = linalg.reduce {{ arith.{name} }} {self.ins(x)} {outs} "
                f"dimensions = {list(axes)}"
            )
            return result, kept
        body = [f"%r = arith.{name} %x0, %old : {x.element}"]
        return self.generic(result, kept, [(x, range(len(x.shape)))], body, _STARTS[name]), kept

    # Steps of a layer

    def some_axes(self, x):
        every = list(range(len(x.shape)))
        return self.pick([], every[-1:], every[-1:], every[:-1], every, every[:1])

    def real(self, x):
        if "f" in x.element:
            return self.cast(x, "f32")
        size = 2.0**-5 if x.element == "i8" else 2.0**-14
        axes = self.some_axes(x)
        scale = self.operand([x.shape[each] for each in axes], "f32", size / 2, size)
        return self.binary("mulf", self.cast(x, "f32"), scale, axes)

    def elementwise(self, x):
        x = x if x.element == "i32" and self.chance(0.4) else self.real(x)
        if x.element == "f32" and self.chance(0.25):
            x = self.cast(x, "f16")
        names = [e for e in list(_BINARY)[:9] if e.endswith("f") == ("f" in x.element)]
        for _ in range(self.rng.integers(1, 4)):
            alike = [each for each in self.pool if each[1:3] == x[1:3]]
            if "f" in x.element and self.chance(0.25):
                x = self.unary(self.pick(*_UNARY), x)
            elif alike and self.chance(0.5):
                x = self.binary(self.pick(*names), x, self.pick(*alike), range(len(x.shape)))
            else:
                axes = self.some_axes(x)
                other = self.operand([x.shape[each] for each in axes], x.element)
                x = self.binary(self.pick(*names), x, other, axes)
        return x

    def reduced(self, x):
        x = self.cast(x, "i32") if x.element == "i8" else x
        every = list(range(len(x.shape)))
        names = ("maximumf", "minimumf") if "f" in x.element else ("addi", "addi", "maxsi")
        return self.reduction(
            self.pick(*names), x, self.pick(every[-1:], every, [self.pick(*every)])
        )

    def normalised(self, x):
        statistic, kept = self.reduced(x)
        name = "subf" if "f" in x.element else "subi"
        return self.binary(name, self.cast(x, statistic.element), statistic, kept)

    def quantised(self, x):
        x, every = self.real(x), list(range(len(x.shape)))
        if self.chance(0.5):
            step, axes = self.operand([], "f32", 0.02, 0.06), []
        else:
            sizes = self.unary("math.absf", x)
            peak, axes = self.reduction("maximumf", sizes, self.pick(every[-1:], every))
            step = self.binary("divf", self.binary("maximumf", peak, 1e-5), 127)
        x = self.unary("math.roundeven", self.binary("divf", x, step, axes))
        low = self.pick(-128, -128, 0)
        if offset := low + 128 + self.pick(0, 0, -9, 5):
            x = self.binary("addf", x, offset)
        x = self.binary("minnumf", self.binary("maxnumf", x, low), low + 255)
        op = f"arith.fpto{'si' if low else 'ui'} %x0 : f32 to i8"
        return self.mapped(x, "i8", op, lambda a: a.astype(np.int32))._replace(is_unsigned=not low)

    def centred(self, x, axes):
        """An operand of a matmul in i32, less its zero point if it has one."""
        wide = self.cast(x, "i32")
        if self.chance(0.5):
            return wide
        middle, axes = 128 * x.is_unsigned, self.pick([], axes)
        zero = self.operand([x.shape[each] for each in axes], "i8", middle - 12, middle + 12)
        zero = self.cast(zero._replace(is_unsigned=x.is_unsigned), "i32")
        return self.binary("subi", wide, zero, axes)

    def matmul(self, x):
        a = x if x.element == "i8" else self.quantised(x)
        *outer, k = range(len(a.shape))
        n = k + 1
        if len(outer) == 2 and self.chance(0.35):
            # Scores: each batch's rows with one another.
            b, b_axes, columns = self.quantised(x), [0, n, k], a.shape[1]
        else:
            columns, b_axes = self.pick(8, 16, 24, 33, 48), self.pick([k, n], [n, k])
            b = self.operand([a.shape[k] if each == k else columns for each in b_axes], "i8")
            b = b._replace(is_unsigned=self.chance(0.2))
        a, b = self.centred(a, outer), self.centred(b, [b_axes.index(n)])
        kept = [*outer, n]

        def product(left, right):
            return np.einsum(left, [*outer, k], right, b_axes, kept)

        result = self.new([*a.shape[:-1], columns], "i32", product, a, b)
        if b_axes == [1, 2] and self.chance(0.7):
            outs = self.room(result, 0)
            self.lines.append(
                f"{result.name} = linalg.matmul {self.ins(a, b)} {outs} -> {result.type}"
            )
        else:
            body = ["%p = arith.muli %x0, %x1 : i32", "%r = arith.addi %old, %p : i32"]
            self.generic(result, kept, [(a, [*outer, k]), (b, b_axes)], body, 0)
        if self.chance(0.3):
            result = self.binary("addi", result, self.operand([columns], "i32"), [k])
        return self.real(result) if self.chance(0.7) else result

    # Moves. One that does not suit the shape gives way to another step.

    def moved(self, x, shape, compute, *others):
        return self.new(shape, x.element, compute, x, *others)._replace(is_unsigned=x.is_unsigned)

    def transposed(self, x):
        order = self.rng.permutation(len(x.shape)).tolist()
        result = self.moved(x, [x.shape[each] for each in order], lambda a: a.transpose(order))
        outs = self.room(result)
        self.lines.append(
            f"{result.name} = linalg.transpose {self.ins(x)} {outs} permutation = {order}"
        )
        return result

    def collapsed(self, x):
        first, second, *rest = x.shape
        if not rest:
            return self.expanded(x)
        if (first, second) == ("%batch", "%rows"):
            size, line = "%batch_rows", "%batch_rows = arith.muli %batch, %rows : index"
            self.lines += [line] * (line not in self.lines)
        elif isinstance(first, int) and isinstance(second, int):
            size = first * second
        else:
            return self.transposed(x)
        result = self.moved(x, [size, *rest], lambda a: a.reshape(-1, *a.shape[2:]))
        groups = [[0, 1], *([each] for each in range(2, len(x.shape)))]
        self.lines.append(
            f"{result.name} = tensor.collapse_shape {x.name} {groups} : {x.type} into {result.type}"
        )
        return result

    def expanded(self, x):
        *outer, last = x.shape
        if isinstance(last, str) or last % 2 or len(outer) > 2:
            return self.transposed(x)
        shape = [*outer, 2, last // 2]
        result = self.moved(x, shape, lambda a: a.reshape(*a.shape[:-1], 2, -1))
        groups = [*([each] for each in range(len(outer))), [len(outer), len(outer) + 1]]
        self.lines.append(
            f"{result.name} = tensor.expand_shape {x.name} {groups} "
            f"output_shape [{', '.join(map(str, shape))}] : {x.type} into {result.type}"
        )
        return result

    def sliced(self, x):
        axes = [at for at, size in enumerate(x.shape) if isinstance(size, int) and size > 1]
        if not axes:
            return self.transposed(x)
        axis, shape, offsets = self.pick(*axes), list(x.shape), [0] * len(x.shape)
        shape[axis] = size = int(self.rng.integers(1, shape[axis]))
        offsets[axis] = start = int(self.rng.integers(x.shape[axis] - size + 1))
        result = self.moved(x, shape, lambda a: a.take(range(start, start + size), axis))
        self.lines.append(
            f"{result.name} = tensor.extract_slice {x.name}{offsets} "
            f"[{', '.join(map(str, shape))}] {[1] * len(shape)} : {x.type} to {result.type}"
        )
        return result

    def joined(self, x):
        axes = [at for at, size in enumerate(x.shape) if isinstance(size, int)]
        if not axes:
            return self.transposed(x)
        axis, shape = self.pick(*axes), list(x.shape)
        shape[axis] = self.pick(1, 8, 11)
        other = self.operand(shape, x.element)
        shape[axis] += x.shape[axis]
        result = self.moved(x, shape, lambda *parts: np.concatenate(parts, axis), other)
        self.lines.append(
            f"{result.name} = tensor.concat dim({axis}) {x.name}, {other.name} "
            f": ({x.type}, {other.type}) -> {result.type}"
        )
        return result
