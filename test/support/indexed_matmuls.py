"""`ascend.matmul` kernels whose layouts are index lists, with their results from `np.einsum`."""

import random
from typing import NamedTuple

import numpy as np

_DTYPES = {"i8": np.int8, "i32": np.int32, "f16": np.float16, "f32": np.float32}
_LETTERS = {"b0": "x", "b1": "y", "b2": "z", "m": "m", "n": "n", "k": "k"}
_SIZES = (1, 2, 15, 16, 17, 33, 64, 70, 129)


class IndexedMatmul(NamedTuple):
    """Each layout is a string of indices, such as "b0 m b1 k"."""

    a: str
    b: str
    out: str
    sizes: dict
    dynamic: str = ""
    element: str = "f16"
    mask: str | None = None
    """The layout of an input that the vector cores add to the sums."""
    has_bias: bool = False
    has_names: bool = True
    """Whether `ascend.dims` says which run-time sizes are equal."""
    margin: int = 0
    """Makes each array a subview, with this many more entries before and after it on each axis."""
    schedule: str = ""

    @property
    def accumulator(self):
        return "i32" if self.element == "i8" else "f32"

    @property
    def arrays(self):
        """The indices and the element of each argument, by name."""
        arrays = {"a": (self.a, self.element), "b": (self.b, self.element)}
        if self.has_bias:
            arrays["bias"] = "n", self.accumulator
        if self.mask is not None:
            arrays["mask"] = self.mask, self.accumulator
        arrays["out"] = self.out, self.accumulator
        return {name: (layout.split(), element) for name, (layout, element) in arrays.items()}

    def _shape(self, indices, margin):
        dynamic, sizes = self.dynamic.split(), self.sizes | {"0": 1}
        return ["?" if each in dynamic else sizes[each] + 2 * margin for each in indices]

    def _declaration(self, name, indices, element):
        names = ", ".join(f'"{each}"' for each in indices if each in self.dynamic.split())
        dims = f" {{ascend.dims = [{names}]}}" if names and self.has_names else ""
        return f"%{name}: {_memref(self._shape(indices, self.margin), element)}{dims}"

    def _view(self, name, indices, element):
        whole, part = self._shape(indices, self.margin), self._shape(indices, 0)
        source, lines, sizes = _memref(whole, element), [], []
        for axis, size in enumerate(part):
            sizes.append(f"%{name}_size{axis}" if size == "?" else size)
            if size == "?":
                lines += [
                    f"%{name}_axis{axis} = arith.constant {axis} : index",
                    f"%{name}_dim{axis} = memref.dim %{name}, %{name}_axis{axis} : {source}",
                    f"{sizes[-1]} = arith.subi %{name}_dim{axis}, %margins : index",
                ]
        inner = [whole[axis + 1 :] for axis in range(len(whole))]
        strides = ["?" if "?" in each else int(np.prod(each)) for each in inner]
        offset = "?" if "?" in strides else self.margin * sum(strides)
        view = _memref(part, f"{element}, strided<{_listed(strides)}, offset: {offset}>")
        place = " ".join(map(_listed, ([self.margin] * len(part), sizes, [1] * len(part))))
        return [*lines, f"%{name}_view = memref.subview %{name}{place} : {source} to {view}"]

    @property
    def ir(self):
        arrays, sum_, view = self.arrays, self.accumulator, "_view" * bool(self.margin)
        lines = [f"%margins = arith.constant {2 * self.margin} : index"]
        for name, array in arrays.items() if self.margin else ():
            lines += self._view(name, *array)
        clauses = [f"{role}_layout = {_listed(arrays[role][0])}" for role in ("a", "b", "out")]
        clauses += [f"bias = %bias{view}"] * self.has_bias
        clauses += [f"schedule = #ascend.schedule<{self.schedule}>"] * bool(self.schedule)
        lines.append(f"ascend.matmul %a{view}, %b{view} into %out{view}, {', '.join(clauses)}")
        if self.mask is not None:
            lines += [
                f"epilogue(%sum: {sum_}, %e: {sum_} = %mask{view}{_listed(arrays['mask'][0])}) {{",
                f"%masked = arith.add{sum_[0]} %sum, %e : {sum_}",
                f"ascend.yield %masked : {sum_} }}",
            ]
        arguments = ", ".join(self._declaration(name, *each) for name, each in arrays.items())
        head = f"func.func @indexed({arguments}) attributes {{ascend.core = #ascend.core<aic>}} {{"
        return "\n".join([head, *lines, "func.return }"])

    def data(self, seed=0):
        """The arguments, and what `out` holds afterwards. Small integers make each sum exact."""
        rng, sizes, margin = np.random.default_rng(seed), self.sizes | {"0": 1}, self.margin
        arguments, terms = {}, {}
        for name, (indices, element) in self.arrays.items():
            shape = [sizes[each] + 2 * margin for each in indices]
            arguments[name] = rng.integers(-4, 5, shape).astype(_DTYPES[element])
            part = arguments[name][tuple(slice(margin, each - margin) for each in shape)]
            named = [each for each in indices if each != "0"]
            letters = "".join(_LETTERS[each] for each in named)
            terms[name] = part.reshape([sizes[each] for each in named]).astype(float), letters
        result, letters = terms.pop("out")
        ones = np.ones_like(result)

        def summed(*names):
            inputs = ",".join([*(terms[each][1] for each in names), letters])
            return np.einsum(f"{inputs}->{letters}", *(terms[each][0] for each in names), ones)

        total = summed("a", "b") + sum(summed(each) for each in ("bias", "mask") if each in terms)
        expected = arguments["out"].copy()
        written = expected[tuple(slice(margin, each - margin) for each in expected.shape)]
        written[...] = total.reshape(written.shape)
        return list(arguments.values()), expected


def _memref(shape, element):
    return f"memref<{''.join(f'{each}x' for each in shape)}{element}>"


def _listed(items):
    return f"[{', '.join(map(str, items))}]"


def random_indexed_matmul(seed):
    rng = random.Random(seed)
    batches = [f"b{each}" for each in range(rng.randint(0, 3))]
    matrix = [each for each in "mnk" if rng.random() < 0.9]
    sizes = {each: rng.choice(_SIZES) if each in matrix else 1 for each in "mnk"}
    sizes |= {each: rng.randint(1, 3) for each in batches}

    def layout(own, share, last=None):
        present = [each for each in own if each in matrix]
        last = last or rng.choice(present + ["0"] * (len(present) < 2))
        others = [each for each in present if each != last] + ["0"] * (rng.random() < 0.15)
        others += [each for each in batches if rng.random() >= share]
        return " ".join([*rng.sample(others, len(others)), last])

    has_mask, share = rng.random() < 0.5, rng.choice([0, 0.5, 0.5, 1])
    out = layout("mn", 0)
    own = rng.choice(["mn", "mn", "m", "n"])
    return IndexedMatmul(
        layout("mk", 0.2),
        layout("nk", 0.3),
        out,
        sizes,
        dynamic=" ".join(each for each in (*batches, *matrix) if rng.random() < share),
        element=rng.choice(["i8", "f16", "f32"]),
        mask=layout(own, 0.5, out.split()[-1] if own == "mn" else None) if has_mask else None,
        has_bias=rng.random() < 0.3,
        has_names=rng.random() < 0.8,
        margin=rng.choice([0, 0, 0, 1, 3]),
        schedule=rng.choice(["", "tile = 32x32, k_l1 = 64, k_l0 = 32, cores = 3"]),
    )
