"""The inputs of a planned kernel, and its result from plain NumPy on unblocked arrays."""

import ml_dtypes
import numpy as np
from legal_kernels_plan import E4M3, E5M2, HIF8, RELUS, SECOND_COLUMNS, up

from xdsl_ascend import pack_config, quantize

DTYPES = {
    "i4": np.int8,
    "i8": np.int8,
    "ui8": np.uint8,
    "i32": np.int32,
    "i64": np.int64,
    "ui64": np.uint64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    E4M3: ml_dtypes.float8_e4m3fn,
    E5M2: ml_dtypes.float8_e5m2,
    HIF8: np.uint8,
}
_HIF8_CODES = np.array([0x00, 0x08, 0x10, 0x14, 0x20, 0x22, 0x24, 0x26], np.uint8)
"""Of 0 to 7."""
_TYPICAL = {"i4": 3, "i8": 40, "ui8": 40, "f16": 40000, E4M3: 250, HIF8: 20000}
"""Sizes that use a result's range. Some elements of the narrow floats overflow."""


def stored(values, type_):
    if type_ == HIF8:
        return _HIF8_CODES[np.abs(values)] | (values < 0).astype(np.uint8) << 7
    return values.astype(DTYPES[type_])


def hf32(values, rounding):
    """Integers, rounded to 11 significant bits."""
    step = 2.0 ** (np.frexp(values)[1] - 11)
    steps = np.abs(values) / step
    rounded = np.rint(steps) if rounding == "NEAREST_EVEN" else np.floor(steps + 0.5)
    return (np.sign(values) * rounded * step).astype(np.int64)


def offsets(layout, shape, dst_stride, matrix_stride, width):
    """Where each element of a (batch, rows, columns) result goes."""
    b, m, n = np.indices(shape)
    if layout == "ND":
        return b * matrix_stride + m * dst_stride + n
    if layout == "DN":
        return b * matrix_stride + n * dst_stride + m
    group = n // width
    return group * dst_stride + m * np.minimum(width, shape[2] - group * width) + n % width


class Data:
    """`arguments` maps each name to its IR element type and its value. `out` is the last."""

    def __init__(self, plan, seed):
        self.plan, self.rng, self.arguments = plan, np.random.default_rng(seed), {}
        sums = self._product()
        self._choose_scales(sums)
        result, other = (self._convert(sums, each) for each in (plan.saturate, not plan.saturate))
        self.overflows = result.tobytes() != other.tobytes()
        if plan.destination == "second product":
            weights = self.rng.integers(-128, 128, (SECOND_COLUMNS, plan.n))
            self._add("weights", "i8", weights)
            self.expected = (result[:, 0] @ weights.T).astype(np.int32)
            self._add("out", "i32", np.zeros_like(self.expected))
        else:
            self._lay_out(result)

    def _add(self, name, type_, values):
        self.arguments[name] = type_, np.ascontiguousarray(values, DTYPES[type_])

    def _product(self):
        """All values are integers and all sums stay below 2^24, so any order is exact."""
        plan, rng = self.plan, self.rng
        low, high = (-128, 128) if plan.a_type == "i8" else (-7, 8)
        a = rng.integers(low, high, (plan.blocks, plan.batch, plan.m, plan.k))
        b = rng.integers(low, high, (plan.k, plan.n))
        if plan.a_type == "f32":
            # Each product has one factor too wide for HF32.
            a[..., 0::2] = rng.integers(-4500, 4500, a[..., 0::2].shape)
            b[1::2] = rng.integers(-4500, 4500, b[1::2].shape)
        for name, type_, values in (
            ("a", plan.a_type, a if plan.a_route == "P" else a.swapaxes(2, 3)),
            ("b", plan.b_type, b.T if plan.b_route == "P" else b),
        ):
            codes = stored(values, HIF8 if plan.hif8_mode else type_)
            self._add(name, type_, codes.view(DTYPES[type_]))
        sums = hf32(a, plan.hf32) @ hf32(b, plan.hf32) if plan.hf32 else a @ b
        if plan.bias:
            bias = rng.integers(-200, 200, plan.n) * (50 if plan.bias == "i32" else 1)
            self._add("bias", plan.bias, bias)
            sums += bias
        return sums.astype(DTYPES[plan.accumulator])

    def _choose_scales(self, sums):
        plan, rng = self.plan, self.rng
        typical = _TYPICAL.get(plan.result, 1) / max(1, np.abs(sums).mean())
        is_scaled = plan.per_column or plan.scale_source
        power = 2.0 ** np.floor(np.log2(typical) - 0.5) if is_scaled else 0.5
        columns = up(plan.n, 16)
        scales, alphas = power * rng.integers(1024, 2048, (2, columns)) / 1024
        alphas *= rng.choice([0.25, 0.5, -0.5], columns)
        spread = {"i4": (-2, 3), "i8": (-20, 20), "ui8": (100, 150)}.get(plan.result, (0, 1))
        zero_points, self.signed = rng.integers(*spread, columns), plan.result != "ui8"
        self.words = pack_config(scales, zero_points, self.signed)
        self.alphas = alphas.astype(np.float32)
        self.scale, self.offset = float(scales[0]), int(zero_points[0])
        if plan.per_column:
            self._add("words", "ui64", self.words)
        if plan.relu == "VECTOR":
            self._add("alphas", "f32", self.alphas)
        if plan.scale_source == "argument":
            self.arguments["scale"] = "f32", self.scale
        elif plan.scale_source == "float in GM":
            self._add("scale", "f32", [0, self.scale])
        elif plan.scale_source == "word in GM":
            self._add("scale", "i64", [0, int(self.words[0])])

    def _convert(self, sums, saturate):
        plan = self.plan
        word = self.words[: plan.n] if plan.per_column else int(self.words[0])
        alpha = self.alphas[: plan.n] if plan.relu == "VECTOR" else self.alphas[0]
        result = quantize(sums, plan.mode, word, RELUS.index(plan.relu), alpha, saturate)
        return result.astype(DTYPES[plan.result], copy=False)

    def _lay_out(self, result):
        """`out` has an image for each block and memory. What the copy skips has to survive."""
        plan = self.plan
        shape = 1 if plan.shares_output else plan.blocks, 2 if plan.to_ub else 1, plan.image_size
        if plan.result == "i4":
            before = self.rng.integers(-8, 8, shape, np.int8)
        else:
            noise = self.rng.bytes(np.prod(shape) * result.itemsize)
            before = np.frombuffer(noise, result.dtype).reshape(shape).copy()
        if plan.shares_output:
            result = result.sum(0, result.dtype, keepdims=True)
        parts = {plan.sub_block if plan.to_ub else 0: result}
        if plan.is_split:
            parts = dict(enumerate(np.split(result, 2, 2 if plan.destination == "split M" else 3)))
        self.expected = before.copy()
        for memory, part in parts.items():
            at = offsets(
                plan.layout, part.shape[1:], plan.dst_stride, plan.matrix_stride, plan.width
            )
            if plan.atomic:
                # Opposite signs, so that no add overflows.
                held = self.rng.integers(1, 100, part.shape) * np.where(part < 0, 1, -1)
                before[:, memory, at] = held = held.astype(part.dtype)
                part = part + held
            self.expected[:, memory, at] = part
        self._add("out", plan.result, before)
