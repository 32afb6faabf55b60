"""Random epilogues, near misses among them, as linalg text and as plain NumPy."""

from typing import NamedTuple

import ml_dtypes
import numpy as np

M, K, N = 16, 32, 32
DTYPES = {
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
ARGUMENTS = {"ibias": "i32", "fbias": "f32", "columns": "f32", "rows": "f32", "single": "f32"}
_AXES = {"ibias": "n", "fbias": "n", "columns": "n", "rows": "m", "single": ""}
_BINARY = {
    "add": ("arith.addi", "arith.addf", np.add),
    "sub": ("arith.subi", "arith.subf", np.subtract),
    "mul": ("arith.muli", "arith.mulf", np.multiply),
    "div": (None, "arith.divf", np.divide),
    "max": ("arith.maxsi", "arith.maximumf", np.maximum),
    "min": ("arith.minsi", "arith.minimumf", np.minimum),
    "maxnum": ("arith.maxsi", "arith.maxnumf", np.maximum),
}
_ROUNDINGS = {
    "roundeven": np.rint,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "floor": np.floor,
}


class Step(NamedTuple):
    """`with_` is a number, the name of an argument, or the type of a cast."""

    name: str
    with_: object = None


def random_chain(rng):
    """The type of the operands, and a sound epilogue that may then have been spoilt."""

    def pick(*options):
        return options[rng.integers(len(options))]

    def maybe(chance, *steps):
        return list(steps) if rng.random() < chance else []

    operands = pick("i8", "i8", "f16")
    is_integer = operands == "i8"
    relu = Step(pick("max", "maxnum", "select_gt", "select_lt"), 0)
    steps = maybe(0.4, Step("add", "ibias" if is_integer else "fbias")) + maybe(0.15, relu)
    steps += [Step("to", "f32"), *maybe(0.1, Step("to", pick("f16", "bf16")), Step("to", "f32"))]
    size = 2.0**-8 if is_integer else 2.0
    steps += pick(
        [Step("mul", size)],
        [Step("mul", size * 1.5)],
        [Step("mul", size * 1.2345)],
        [Step("mul", -size)],
        [Step("mul", size * 0.75), Step("div", 0.5)],
        [Step("mul", size * 0.31), *maybe(0.3, relu), Step("div", 0.27)],
        [Step("mul", "columns")],
        [Step("mul", "columns"), *maybe(0.3, relu), Step("mul", "single")],
    )
    steps += maybe(0.25, relu)
    if rng.random() < 0.35:
        steps.append(Step("to", pick("f16", "bf16", "f16", "f32")))
        steps += maybe(0.2, relu)
    else:
        (low, high), offset = pick((-128, 127), (0, 255)), pick(0, 3, -6, 119, -128, 140)
        clamp = [Step("max", offset if rng.random() < 0.15 else low), Step("min", high)]
        clamp = clamp[:: pick(1, -1)]
        early = [each._replace(with_=each.with_ - offset) for each in clamp]
        rounded, shift = Step("roundeven"), pick(Step("add", offset), Step("sub", -offset))
        narrow = Step("to_unsigned" if high > 127 else "to", "i8")
        steps += pick(
            [rounded, shift, *clamp, narrow],
            [rounded, Step("to", "i32"), shift, *clamp, narrow],
            [*early, rounded, shift, narrow],
            [rounded, *early, Step("to", "i16"), shift, narrow],
        )
    for _ in range(pick(0, 0, 1, 1, 2)):
        at = rng.integers(len(steps))
        name, with_ = steps[at]
        stray = pick(
            *(Step("mul", "rows"), Step("add", "fbias"), Step("add", 1), Step("add", 2)),
            *(Step("min", 100), Step("min", 0), Step("max", -127), Step("mul", -1), relu),
            *(Step("to", "f64"), Step("to", "bf16"), Step("to", "i16"), Step("roundeven")),
        )
        match pick("drop", "swap", "swap", "change", "change", "insert", "insert"):
            case "drop":
                del steps[at]
            case "swap":
                steps[at : at + 2] = steps[at : at + 2][::-1]
            case "change" if name == "roundeven":
                steps[at] = Step(pick("round", "floor"))
            case "change" if isinstance(with_, int):
                steps[at] = Step(name, with_ + pick(1, -1))
            case _:
                steps.insert(at, stray)
    return operands, _typed(steps, "i32" if is_integer else "f32")


def _typed(steps, type_):
    """The steps that can be written, each with the type that it finds."""
    kept = []
    for step in steps:
        is_float = "f" in type_
        if step.name.startswith("to"):
            if step.with_ != type_ and {step.with_, type_} != {"f16", "bf16"}:
                kept.append((step, type_))
                type_ = step.with_
        elif isinstance(step.with_, str):
            kept += [(step, type_)] * (ARGUMENTS[step.with_] == type_)
        elif is_float or (
            isinstance(step.with_, int) and abs(step.with_) <= np.iinfo(DTYPES[type_]).max
        ):
            kept.append((step, type_))
    return kept


def _cast_name(step, source):
    target, sign = step.with_, "ui" if step.name == "to_unsigned" else "si"
    widens = np.dtype(DTYPES[target]).itemsize > np.dtype(DTYPES[source]).itemsize
    if "f" in source:
        return f"fpto{sign}" if "f" not in target else "extf" if widens else "truncf"
    return "sitofp" if "f" in target else "extsi" if widens else "trunci"


def chain_ir(operands, chain):
    total = result = "i32" if operands == "i8" else "f32"
    lines = []
    for number, (step, type_) in enumerate(chain):
        old, new, is_float, result = f"%v{number}", f"%v{number + 1}", "f" in type_, type_
        other = f"%{step.with_}_at"
        if isinstance(step.with_, int | float):
            other = f"%c{number}"
            value = f"{float(DTYPES[type_](step.with_)):.17e}" if is_float else step.with_
            lines.append(f"{other} = arith.constant {value} : {type_}")
        if step.name.startswith("to"):
            result = step.with_
            lines.append(f"{new} = arith.{_cast_name(step, type_)} {old} : {type_} to {result}")
        elif step.name in _ROUNDINGS:
            lines.append(f"{new} = math.{step.name} {old} : {type_}")
        elif step.name in _BINARY:
            lines.append(f"{new} = {_BINARY[step.name][is_float]} {old}, {other} : {type_}")
        else:
            order = step.name[-2:]
            test = f"cmpf u{order}" if is_float else f"cmpi s{order}"
            values = f"{old}, {other}" if order == "gt" else f"{other}, {old}"
            lines.append(f"%t{number} = arith.{test}, {old}, {other} : {type_}")
            lines.append(f"{new} = arith.select %t{number}, {values} : {type_}")
    sizes = {"n": f"{N}x", "m": f"{M}x", "": ""}
    types = {name: f"tensor<{sizes[_AXES[name]]}{type_}>" for name, type_ in ARGUMENTS.items()}
    maps = ", ".join(f"affine_map<(m, n) -> ({e})>" for e in ("m, n", *_AXES.values(), "m, n"))
    a, b = f"tensor<{M}x{K}x{operands}>", f"tensor<{K}x{N}x{operands}>"
    sums, out = f"tensor<{M}x{N}x{total}>", f"tensor<{M}x{N}x{result}>"
    body = "\n    ".join(lines)
    return f"""
func.func @chain(%a: {a}, %b: {b}, {", ".join(f"%{n}: {t}" for n, t in types.items())}) -> {out} {{
  %zeros = arith.constant dense<{0 if total == "i32" else 0.0}> : {sums}
  %sums = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zeros : {sums}) -> {sums}
  %room = tensor.empty() : {out}
  %out = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}
      ins(%sums, {", ".join(f"%{name}" for name in types)} : {sums}, {", ".join(types.values())})
      outs(%room : {out}) {{
  ^bb0(%v0: {total}, {", ".join(f"%{n}_at: {t}" for n, t in ARGUMENTS.items())}, %old: {result}):
    {body}
    linalg.yield %v{len(chain)} : {result}
  }} -> {out}
  return %out : {out}
}}"""


def chain_data(rng, operands):
    """Sums that are exact in f32, and that reach past both ends of 8 bits once they are scaled."""
    if operands == "i8":
        a, b = (rng.integers(-128, 128, shape, np.int8) for shape in ((M, K), (K, N)))
        a[: M // 2] &= -16  # Their sums often fall on ties.
        b[:, : N // 2] &= -4
    else:
        a, b = (np.float16(rng.integers(-12, 13, shape) / 2) for shape in ((M, K), (K, N)))
    size = 2.0**-8 if operands == "i8" else 2.0
    signs = rng.choice([1, 1, -1], N) if rng.random() < 0.3 else 1
    named = {
        "ibias": rng.integers(-80, 80, N, np.int32) * 64,
        "fbias": np.float32(rng.integers(-40, 40, N) / 4),
        "columns": np.float32(rng.uniform(0.7, 1.4, N) * size * signs),
        "rows": np.float32(rng.uniform(0.7, 1.4, M)),
        "single": np.array(rng.uniform(0.7, 1.4) * np.min(signs), np.float32),
    }
    return a, b, named


def evaluate(chain, a, b, named, skipped=()):
    """The chain as written, but in f32 where a step whose number is in `skipped` would round."""
    value = a.astype(np.float64) @ b.astype(np.float64)
    value = value.astype(np.int32 if a.dtype == np.int8 else np.float32)
    with np.errstate(all="ignore"):
        for number, (step, type_) in enumerate(chain):
            dtype = DTYPES[step.with_ if step.name.startswith("to") else type_]
            if isinstance(step.with_, int | float):
                other = dtype(step.with_)
            elif step.with_ in named:
                other = named[step.with_][:, None] if step.with_ == "rows" else named[step.with_]
            if "f" in type_:
                value = value.astype(np.float64)
            if step.name in _ROUNDINGS:
                value = _ROUNDINGS[step.name](value)
            elif not step.name.startswith("to"):
                compute = _BINARY.get(step.name, _BINARY["max"])[2]
                value = compute(value, np.asarray(other).astype(value.dtype))
            if np.issubdtype(dtype, np.integer):
                value = value.astype(np.int64)
            is_narrow = dtype in (np.float16, ml_dtypes.bfloat16)
            only_picks = step.name.startswith(("max", "min", "select"))
            keeps_f32 = is_narrow and (
                number in skipped or (only_picks and number < len(chain) - 1)
            )
            value = value.astype(np.float32 if keeps_f32 else dtype)
    return value
