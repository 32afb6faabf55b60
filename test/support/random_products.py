"""Seeded products: shapes, types, layouts, epilogues and schedules, each with its plain result."""

import random
from typing import NamedTuple

import numpy as np

import xdsl_ascend as xa
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.instructions.multiply import ACCUMULATORS
from xdsl_ascend.dialect.target.quant import QuantMode, Scaling
from xdsl_ascend.interpreter.numerics import dtype_of, encode

_SIZES = (1, 2, 15, 16, 17, 31, 33, 48, 64, 65, 100, 129, 200)


class RandomProduct(NamedTuple):
    sizes: tuple
    options: dict
    arguments: list
    expected: np.ndarray

    def compile(self, **more):
        """The kernel on the cube alone, unless `more` names another policy."""
        return xa.matmul(*self.sizes, **{"scales": "nearest"} | self.options | more)

    def matches(self, result):
        return result.shape == self.expected.shape and result.tobytes() == self.expected.tobytes()


def _schedule(rng, is_static, is_batched, through_ub):
    if rng.random() < 0.15:
        return None
    k_l0 = rng.choice([32, 32, 64, 96])
    resident = rng.choice(
        ["none"] * 4 + ["b"] * (not is_batched) + ["a"] * (is_static and not is_batched)
    )
    sides = [32, 64, 96] + [1, 8, 16, 20, 48] * (resident == "none")
    order = rng.choice(["rows", "columns", "bands", "blocks"]) if is_static else "rows"
    tile = rng.choice(sides), max(2, rng.choice(sides))
    cuts = rng.choice([(1, 1), (1, 1), (2, 1), (2, 2), (1, 3)])
    return xa.Schedule(
        tile=tile,
        k_l0=k_l0,
        k_l1=rng.choice([k_l0, 2 * k_l0, 3 * k_l0, k_l0 + 32]),
        l1_buffers=rng.randint(1, 4),
        l0_buffers=rng.randint(1, 2),
        accumulators=rng.randint(1, 2),
        unit_flag=rng.choice([None, None, False]),
        order=order,
        band=rng.randint(2, 4) if order == "bands" else None,
        block=tuple(rng.randint(1, 3) * each for each in tile) if order == "blocks" else None,
        tail_split=cuts if is_static and order != "blocks" else None,
        resident=resident,
        through_ub=through_ub,
        cores=rng.choice([1, 3, 4, 32]),
        serial=rng.random() < 0.1,
    )


def _typed(numbers, element):
    if element.is_float:
        return encode(numbers.astype(np.float32), element).view(dtype_of(element))
    return numbers.astype(element.dtype_name)


def random_product(seed):
    rng, data = random.Random(seed), np.random.default_rng(seed)
    mode = list(QuantMode)[seed % len(QuantMode)]
    accumulator, result = rng.choice(mode.conversions)
    left, right = rng.choice([pair for pair, sum_ in ACCUMULATORS.items() if sum_ is accumulator])
    m, k, n = (rng.choice(_SIZES) for _ in range(3))
    n += n % 2 * (result is Element.INT4)
    batch, is_static = rng.choice([None, None, None, 1, 3]), rng.random() < 0.8
    m = m if is_static or rng.random() < 0.8 else 0
    a_layout = rng.choice(["mk", "mk", "km"]) if is_static else "mk"
    b_layout = rng.choice(["kn", "nk", "nz"])
    schedule = _schedule(rng, is_static, batch == 3, seed % 4 == 1 and result is not Element.INT4)
    options = {"a": left.name.lower(), "b": right.name.lower(), "out": result.name.lower()}
    options |= {"a_layout": a_layout, "b_layout": b_layout, "batch": batch, "schedule": schedule}
    options |= {"mode": mode.name if "HYBRID" in mode.name else None, "relu": rng.random() < 0.3}
    outer = [batch] * bool(batch)
    a, b = data.integers(-4, 5, (*outer, m, k)), data.integers(-4, 5, (*outer, k, n))
    weights = _typed(b if b_layout == "kn" else b.swapaxes(-1, -2), right)
    arguments = [
        _typed(a if a_layout == "mk" else a.swapaxes(-1, -2), left),
        xa.pack_nz(weights, options["b"]) if b_layout == "nz" else weights,
    ]
    total = a @ b
    if rng.random() < 0.5:
        floats = [Element.F32, Element.F16, Element.BF16]
        element = accumulator if accumulator is Element.INT32 else rng.choice(floats)
        options["bias"] = element.name.lower()
        total = total + (bias := data.integers(-20, 21, n))
        arguments.append(_typed(bias, element))
    word = 0
    if mode.scaling is not Scaling.NONE:
        scales = (data.integers(512, 1024, n) / (16384 if result.bits == 4 else 2048)).astype("f4")
        scale = scales if mode.scaling is Scaling.PER_COLUMN else float(scales[0])
        options["scale"] = "column" if scale is scales else rng.choice([scale, "scalar"])
        arguments += [scale] * isinstance(options["scale"], str)
        offset = rng.randint(-3, 3) + 128 * (result is Element.UINT8) if mode.uses_offset else 0
        options["offset"] = offset
        word = xa.pack_config(scale, offset=offset, signed=result is not Element.UINT8)
    sums = total.astype(accumulator.dtype_name)
    expected = xa.quantize(sums, mode.name, word, relu=int(options["relu"]))
    return RandomProduct((m if is_static else None, k, n), options, arguments, expected)
