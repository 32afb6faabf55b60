"""Writes kernels of one `ascend.map`, and draws random ones together with their NumPy results."""

import math
import random
from typing import NamedTuple

import numpy as np

DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "i32": np.int32,
    "i16": np.int16,
    "i8": np.int8,
    "ui8": np.uint8,
}


class Array(NamedTuple):
    """An operand. With `margins`, it is a subview that leaves so many entries out on each axis."""

    name: str
    type: str
    axes: tuple[str, ...]
    margins: tuple[tuple[int, int], ...] = ()

    @property
    def lane(self):
        return self.type.removeprefix("u")

    def view_shape(self, sizes):
        return [sizes.get(each, 1) for each in self.axes]

    def shape(self, sizes):
        margins = self.margins or [(0, 0)] * len(self.axes)
        pairs = zip(self.view_shape(sizes), margins, strict=True)
        return [None if size is None else size + sum(margin) for size, margin in pairs]

    def view(self, whole):
        pairs = zip(self.margins, whole.shape, strict=False)
        return whole[(*(slice(first, size - last) for (first, last), size in pairs), ...)]


def array(text):
    """From such as "x f32 m n"."""
    name, type_, *axes = text.split()
    return Array(name, type_, tuple(axes))


def _memref(shape, type_, layout=""):
    return f"memref<{''.join(f'{each or chr(63)}x' for each in shape)}{type_}{layout}>"


def _subview(each, sizes):
    """The lines that define `%NAME_view`."""
    shape, lines, counts = each.shape(sizes), [], []
    whole = _memref(shape, each.type)
    for axis, size in enumerate(each.view_shape(sizes)):
        name = f"%{each.name}_{axis}"
        counts.append(str(size or f"{name}_size"))
        if size is None:
            lines += [
                f"{name}_axis = arith.constant {axis} : index",
                f"{name}_all = memref.dim %{each.name}, {name}_axis : {whole}",
                f"{name}_rest = arith.constant {sum(each.margins[axis])} : index",
                f"{name}_size = arith.subi {name}_all, {name}_rest : index",
            ]
    tails = [shape[axis + 1 :] for axis in range(len(shape))]
    strides = ["?" if None in tail else math.prod(tail) for tail in tails]
    starts = [first for first, _ in each.margins]
    offset = "?" if "?" in strides else int(np.dot(starts, strides))
    layout = f", strided<[{', '.join(map(str, strides))}], offset: {offset}>"
    view = _memref(each.view_shape(sizes), each.type, layout)
    picks = f"{starts} [{', '.join(counts)}] {[1] * len(shape)}"
    return [*lines, f"%{each.name}_view = memref.subview %{each.name}{picks} : {whole} to {view}"]


def map_kernel(inputs, outputs, sizes, body):
    """A size of `None` is known only at run time. In `body`, an element of x is `%x_in`."""
    arguments, lines, operands = [], [], {}
    for each in (*inputs, *outputs):
        shape = each.shape(sizes)
        margins = each.margins or [(0, 0)] * len(shape)
        names = [
            f'"{axis}{f"_and_{sum(margin)}" * any(margin)}"'
            for axis, margin, size in zip(each.axes, margins, shape, strict=True)
            if size is None
        ]
        dims = f" {{ascend.dims = [{', '.join(names)}]}}" if names else ""
        arguments.append(f"%{each.name}: {_memref(shape, each.type)}{dims}")
        lines += _subview(each, sizes) if each.margins else []
        operands[each] = f"%{each.name}{'_view' * bool(each.margins)}[{', '.join(each.axes)}]"
    ins = ", ".join(f"%{each.name}_in: {each.lane} = {operands[each]}" for each in inputs)
    outs = ", ".join(operands[each] for each in outputs)
    lines += [f"ascend.map {f'ins({ins})' * bool(ins)} outs({outs}) {{", body, "}", "func.return"]
    head = f"func.func @map({', '.join(arguments)}) attributes {{ascend.core = #ascend.core<aic>}}"
    return "\n".join([head + " {", *lines, "}"])


_BINARY = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "xori": np.bitwise_xor,
    "maxsi": np.maximum,
}


class RandomMap:
    """A map in i32, which wraps, so that every order of a sum gives the same bits."""

    def __init__(self, seed, dynamic_share=0.3):
        self._draw = draw = random.Random(seed)
        self.indices = draw.sample(
            ["n", "n", "m", "b0", "b1"], draw.choice([0, 1, 2, 2, 3, 3, 4, 5])
        )
        self.indices = sorted(set(self.indices))
        self.sizes = {
            name: None if draw.random() < dynamic_share else size
            for name, size in self._sizes().items()
        }
        self.inputs = [self._array(f"x{at}", self._some()) for at in range(draw.randint(0, 3))]
        self._steps = [(f"%{each.name}_wide", "input", each) for each in self.inputs]
        along = {name: set(each.axes) - {"0"} for name, _, each in self._steps}
        for at in range(draw.randint(1, 8)):
            kind = draw.choice([*_BINARY, "select", "sum", "max", "min", "index"])
            if kind == "index" or not along:
                kind, operands = "index", draw.choice([*self.indices, "n"])
                indices = {operands} & set(self.indices)
            else:
                count = 1 if kind in ("sum", "max", "min") else 2
                operands = [draw.choice(list(along)[-3:]), draw.choice(list(along))][:count]
                indices = set.union(*(along[each] for each in operands)) - {"n" * (count == 1)}
            self._steps.append((f"%v{at}", kind, operands))
            along[f"%v{at}"] = indices
        self._yielded = [list(along)[-1], *draw.choices(list(along), k=draw.randint(0, 2))]
        self.outputs = [
            self._array(f"y{at}", along[each] | (self._some() if draw.random() < 0.5 else set()))
            for at, each in enumerate(self._yielded)
        ]

    def _sizes(self):
        sizes = {name: self._draw.choice([1, 2, 3, 5]) for name in self.indices}
        for name in self._draw.sample(self.indices, min(2, len(self.indices))):
            sizes[name] = self._draw.choice([1, 2, 7, 33, 64, 65, 130])
        if math.prod(sizes.values()) < 8 and self.indices:
            sizes[self._draw.choice(self.indices)] = self._draw.choice([1500, 9001])
        return sizes

    def _some(self):
        return {each for each in self.indices if self._draw.random() < 0.75}

    def _array(self, name, indices):
        draw, axes = self._draw, sorted(indices)
        if draw.random() < 0.3:
            draw.shuffle(axes)
        if draw.random() < 0.15:
            axes.insert(draw.randint(0, len(axes)), "0")
        margins = [draw.choice([(0, 0), (1, 0), (0, 3), (2, 1)]) for _ in axes]
        is_view = draw.random() < 0.2
        return Array(name, draw.choice(list(DTYPES)), tuple(axes), tuple(margins) * is_view)

    @property
    def text(self):
        lines = []
        for name, kind, operands in self._steps:
            if kind == "input":
                cast = {"f": "fptosi", "u": "extui", "i": "extsi"}[operands.type[0]]
                element = f"%{operands.name}_in"
                widened = f"{cast} {element} : {operands.lane} to"
                same = f"ori {element}, {element} :"
                lines.append(f"{name} = arith.{same if operands.lane == 'i32' else widened} i32")
            elif kind == "index":
                lines.append(f"{name} = ascend.index {operands}")
            elif kind == "select":
                lines.append(f"{name}_is = arith.cmpi slt, {', '.join(operands)} : i32")
                lines.append(f"{name} = arith.select {name}_is, {', '.join(operands)} : i32")
            elif kind in _BINARY:
                lines.append(f"{name} = arith.{kind} {', '.join(operands)} : i32")
            else:
                lines.append(f"{name} = ascend.reduce {kind} {operands[0]} : i32")
        values = []
        for value, each in zip(self._yielded, self.outputs, strict=True):
            cast = "sitofp" if each.type[0] == "f" else "trunci"
            values.append(value if each.type == "i32" else f"%{each.name}_out")
            if each.type != "i32":
                lines.append(f"{values[-1]} = arith.{cast} {value} : i32 to {each.lane}")
        lines.append(
            f"ascend.yield {', '.join(values)} : {', '.join(e.lane for e in self.outputs)}"
        )
        return map_kernel(self.inputs, self.outputs, self.sizes, "\n".join(lines))

    def case(self):
        """Arguments with new run-time sizes, and what the outputs must hold afterwards."""
        named = {axis for each in (*self.inputs, *self.outputs) for axis in each.axes}
        drawn = self._sizes()
        fixed = math.prod(each or 1 for each in self.sizes.values())
        sizes = dict.fromkeys(("b0", "b1", "m", "n"), 1)
        for name in sorted(named - {"0"}):
            sizes[name] = self.sizes[name] or (drawn[name] if fixed * drawn[name] < 20_000 else 2)
            fixed *= 1 if self.sizes[name] else sizes[name]
        data = np.random.default_rng(self._draw.getrandbits(32))
        arguments = {
            each: data.integers(0, 100, each.shape(sizes)).astype(DTYPES[each.type])
            for each in (*self.inputs, *self.outputs)
        }
        order, values = list(sizes), {}
        for name, kind, operands in self._steps:
            if kind == "input":
                given = operands.view(arguments[operands]).astype(np.int32)
                axes = [each for each in operands.axes if each != "0"]
                given = given.reshape([sizes[each] for each in axes])
                shape = [sizes[each] if each in axes else 1 for each in order]
                value = given.transpose([axes.index(e) for e in order if e in axes]).reshape(shape)
            elif kind == "index":
                value = np.indices(list(sizes.values()), np.int32)[order.index(operands)]
            elif kind == "select" or kind in _BINARY:
                value = _BINARY.get(kind, np.minimum)(*(values[each] for each in operands))
            else:
                value = getattr(np, kind)(values[operands[0]], -1, keepdims=True).astype(np.int32)
            values[name] = np.broadcast_to(value, list(sizes.values()))
        expected = [arguments[each].copy() for each in self.outputs]
        for value, each, whole in zip(self._yielded, self.outputs, expected, strict=True):
            kept = [name for name in order if name in each.axes]
            part = values[value][(*(slice(None) if name in kept else 0 for name in order), ...)]
            part = part.transpose([kept.index(name) for name in each.axes if name != "0"])
            with np.errstate(over="ignore"):
                each.view(whole)[...] = part.reshape(each.view_shape(sizes)).astype(whole.dtype)
        return list(arguments.values()), expected
