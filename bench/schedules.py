"""Estimate the times of default kernels: python bench/schedules.py [--only TABLE...]

Each kernel is set against the floor, which is the roofline plus the time of an empty kernel, and
against the vendor's common-case schedule in the same timing model. Nothing is measured on a device.
"""

import argparse
import logging
import random
from collections.abc import Callable, Iterator
from itertools import product
from statistics import geometric_mean
from typing import Any, NamedTuple

import xdsl_ascend as xa
from xdsl_ascend.dialect.target import rates
from xdsl_ascend.dialect.target.elements import Element
from xdsl_ascend.dialect.target.hardware import DEFAULT_SOC, SOCS, Soc, Space, ceil_div, round_up

BF16 = {"a": "bf16", "out": "bf16"}
F16 = {"a": "f16", "out": "f16"}
W8A8 = {"a": "i8", "out": "f16", "bias": True, "scale": "column"}
DYNAMIC_W8A8 = {"a": "i8", "out": "bf16", "scale": "column", "row_scale": True}
SUMS = {"a": "i8", "out": "i32"}
DECODE = (1, 16, 64)
EXPERT_DECODE = (1, 8)
LAYOUTS = ("nk", "kn")
LONG = 30
"""Microseconds, next to which fixed costs are small."""
LAYERS: list[tuple[str, tuple[int, ...], int, int, dict[str, Any]]] = [
    ("Llama 3 8B, QKV", (*DECODE, 2048), 4096, 6144, BF16),
    ("Llama 3 8B, gate and up", (*DECODE, 2048), 4096, 28672, W8A8),
    ("Llama 3 8B, down", (*DECODE, 2048), 14336, 4096, BF16),
    ("Llama 3 8B, head", DECODE, 4096, 128256, BF16),
    ("Qwen3 32B, QKV", (*DECODE, 2048), 5120, 10240, W8A8),
    ("Qwen3 30B-A3B, expert", (*EXPERT_DECODE, 128), 2048, 1536, BF16),
    ("DeepSeek V3, compression", (*DECODE, 2048), 7168, 2112, W8A8),
    ("DeepSeek V3, expert gate and up", (*EXPERT_DECODE, 64), 7168, 4096, DYNAMIC_W8A8),
    ("DeepSeek V3, expert down", (*EXPERT_DECODE, 64), 2048, 7168, DYNAMIC_W8A8),
    ("BERT, feed-forward", (128, 512), 768, 3072, F16 | {"bias": "f16", "activation": "gelu"}),
    ("BERT, vocabulary", (128, 512), 768, 30522, F16 | {"bias": "f16"}),
    ("ViT, 12 x scores", (197,), 64, 197, F16 | {"batch": 12, "scale": 0.125}),
    ("ViT, 12 x values", (197,), 197, 64, F16 | {"batch": 12}),
]
"""A name, the values of M, then K, N and the options of `xa.matmul`."""


class Case(NamedTuple):
    name: str
    m: int
    k: int
    n: int
    options: dict[str, Any]

    def kernel(self, **more: Any) -> "xa.Kernel":
        return xa.matmul(self.m, self.k, self.n, **self.options | more)

    def on_the_cube(self) -> "Case":
        """With as much of the epilogue as the copy-out computes, like the vendor's kernels."""
        kept = {key: e for key, e in self.options.items() if key not in ("row_scale", "activation")}
        return self._replace(options=kept | {"scales": "nearest"})

    def element(self, role: str) -> Element:
        return next(e for e in Element if self.options[role] in (e.ir_name, e.name.lower()))


REQUANT = {"a": "i8", "out": "i8", "scale": 2.0**-10}
PEAKS = [
    Case("f16", 8192, 8192, 8192, F16),
    Case("int8 to int8", 8192, 8192, 8192, REQUANT),
    Case("W8A8", 4096, 8192, 8192, W8A8),
    Case("f16", 5000, 5000, 5000, F16),
    Case("f16", 4097, 4097, 4097, F16),
    Case("bf16", 3000, 7001, 9001, BF16),
    Case("int8 to int8", 8191, 8191, 8191, REQUANT),
    Case("W8A8", 6001, 7003, 5005, W8A8),
]

MX_SHAPES = ((8192, 8192, 8192), (8192, 16384, 8192), (16384, 16384, 16384))
MX_LAYOUTS = (("nk", "rows"), ("kn", "pairs"))
"""B and its scales, as frameworks hand them over."""
GROUPED = {"out": "f16", "scale": "column", "row_scale": True, "activation": "gelu"}
GROUP_COUNTS = [1024] * 8


def in_both_layouts(case: Case) -> list[Case]:
    return [case._replace(options=case.options | {"b_layout": each}) for each in LAYOUTS]


def real_cases() -> Iterator[Case]:
    for name, rows, k, n, options in LAYERS:
        yield from (Case(name, m, k, n, options) for m in rows)


def random_cases(count: int, seed: int) -> Iterator[Case]:
    """Sizes from 64 to 8192, half of them aligned. One in six is a batch of smaller matmuls."""
    rng = random.Random(seed)
    for _ in range(count):
        batch, multiple = rng.choice([None] * 5 + [rng.randint(2, 64)]), rng.choice([1, 64])
        m, k, n = (round_up(int(2 ** rng.uniform(6, 10 if batch else 13)), multiple) for _ in "mkn")
        options = rng.choice([F16, BF16, W8A8, REQUANT, SUMS]) | {"b_layout": rng.choice(LAYOUTS)}
        yield Case("", m, k, n, options | ({"batch": batch} if batch else {})).on_the_cube()


def vendor_schedule(case: Case, soc: Soc = DEFAULT_SOC) -> "xa.Schedule":
    """What MatMulV3 picks for large shapes, shrunk to fit."""
    size = case.element("a").bytes()
    tile = min(case.m, 256), min(case.n, 256)
    rows, columns = (round_up(each, 32 if size == 1 else 16) for each in tile)
    k_l0 = 128 // size
    room = Space.L1.capacity - 1024 * ("bias" in case.options)
    steps = min(4, room // (2 * (rows + columns) * 128))
    tiles = ceil_div(case.m, 256) * ceil_div(case.n, 256) * case.options.get("batch", 1)
    spare = tiles % soc.cube_cores if tiles > soc.cube_cores else 0
    down = across = 1
    while spare and spare * (down + 1) * across <= soc.cube_cores:
        down += 1
        is_wide = case.options.get("b_layout") == "nk" or size * tile[1] // across > 128
        across += is_wide and spare * down * (across + 1) <= soc.cube_cores
    return xa.Schedule(
        tile=tile,
        k_l0=min(k_l0, case.k),
        k_l1=min(steps * k_l0, case.k),
        l1_buffers=2,
        l0_buffers=2,
        accumulators=2 if 2 * 4 * rows * columns <= Space.L0C.capacity else 1,
        order="bands",
        band=4,
        tail_split=(down, across),
        resident="none",
        through_ub=False,
    )


def vendor_kernel(case: Case, soc: Soc) -> "xa.Kernel":
    return case.on_the_cube().kernel(soc=soc.name, schedule=vendor_schedule(case, soc))


def floor(case: Case, soc: Soc = DEFAULT_SOC) -> float:
    """Microseconds: the larger of cube time and HBM time, plus the model's empty kernel.

    Results count only as far as L2 cannot hold them, since the model leaves them there too.
    """
    element, batch = case.element("a"), case.options.get("batch", 1)
    per_cycle = 16 * 16 * rates.cube_depth(element) * soc.cube_cores
    cube = batch * case.m * case.k * case.n / per_cycle
    read = element.bytes(batch * (case.m + case.n) * case.k)
    written = max(0, case.element("out").bytes(batch * case.m * case.n) - soc.l2_bytes)
    roofline = max(cube, (read + written) / soc.hbm_rate)
    return (roofline + rates.FITTED.block_start) / soc.mhz + rates.LAUNCH_MICROSECONDS


def unvalidated(case: Case, schedule: Any) -> list[str]:
    """The features of a kernel that no published run covers, mostly by the names of their pins."""
    features = {
        "int8": case.element("a").bytes() == 1,
        "tile": schedule.tile != (256, 256),
        "accumulators": schedule.accumulators > 1,
        "l1_buffers": schedule.l1_buffers > 2,
        "resident": schedule.resident != "none",
        "through_ub": schedule.through_ub,
        "k_l1_a": schedule.k_l1_a is not None,
        "k_split": (schedule.k_split or 1) > 1,
    }
    return [name for name, applies in features.items() if applies]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


class Estimates(NamedTuple):
    """The microseconds of one layer."""

    case: Case
    floor: float
    default: float
    with_workspace: float
    on_the_cube: float
    vendor: float
    uncovered: str
    """What no published run covers, in the default kernel or in that with a workspace."""

    @classmethod
    def of(cls, case: Case, soc: Soc, tune: bool) -> "Estimates":
        options: dict[str, Any] = {"soc": soc.name, "tune": tune}
        kernels = [
            case.kernel(**options),
            case.kernel(**options, schedule=xa.Schedule(workspace=True)),
            case.on_the_cube().kernel(**options),
            vendor_kernel(case, soc),
        ]
        features = (name for each in kernels[:2] for name in unvalidated(case, each.schedule))
        default, with_workspace, on_the_cube, vendor = (e.profile().microseconds for e in kernels)
        times = default, with_workspace, on_the_cube, vendor
        return cls(case, floor(case, soc), *times, ", ".join(dict.fromkeys(features)))

    @property
    def epilogue(self) -> float:
        """What the whole, exact epilogue costs over the one that the copy-out can compute."""
        return self.default - self.on_the_cube

    @property
    def label(self) -> str:
        name, m, k, n, options = self.case
        return f"{name}, {m} x {k} x {n}, {options['b_layout']}"


def print_speed_ups(gains: list[float]) -> None:
    mean, slower = geometric_mean(gains), sum(each < 0.995 for each in gains)
    print(f"Speed-up of {len(gains)} kernels over the vendor's common case:")
    print(f"  geometric mean {mean:.3f}, {min(gains):.3f} to {max(gains):.3f}; {slower} are slower")


def print_layers(soc: Soc, tune: bool) -> None:
    figures = "µs", "Of the floor", "With a workspace", "Epilogue, µs", "Epilogue", "Speed-up"
    print_heading("Layer, M x K x N, B", *figures, "In no published run")
    rows: list[Estimates] = []
    for case in (each for layer in real_cases() for each in in_both_layouts(layer)):
        rows.append(row := Estimates.of(case, soc, tune))
        shares = (f"{row.floor / each:.1%}" for each in (row.default, row.with_workspace))
        epilogue = f"{row.epilogue:+.2f}", f"{row.epilogue / row.on_the_cube:+.1%}"
        gain = f"{row.vendor / row.on_the_cube:.2f}"
        print_row(row.label, f"{row.default:.1f}", *shares, *epilogue, gain, row.uncovered)
    print("\nShare of the floor, in geometric mean:")
    for title, group in {
        "kernels": rows,
        f"kernels of at least {LONG} µs": [each for each in rows if each.default >= LONG],
        f"kernels of under {LONG} µs": [each for each in rows if each.default < LONG],
    }.items():
        default = geometric_mean(each.floor / each.default for each in group)
        split = geometric_mean(each.floor / each.with_workspace for each in group)
        print(f"  {len(group)} {title}: {default:.1%}, and {split:.1%} with a workspace")
    print("The costliest epilogues on the vector cores, against a conversion in the copy-out:")
    for title, group in {
        "scales": [each for each in rows if "activation" not in each.case.options],
        "GELU": [each for each in rows if "activation" in each.case.options],
    }.items():
        longest = max(group, key=lambda each: each.epilogue)
        largest = max(group, key=lambda each: each.epilogue / each.on_the_cube)
        for each in {each.label: each for each in (longest, largest)}.values():
            share = each.epilogue / each.on_the_cube
            print(f"  {title}: {each.epilogue:+.2f} µs, {share:+.1%}, for {each.label}")
    print_speed_ups([each.vendor / each.on_the_cube for each in rows])


def print_peaks(soc: Soc, tune: bool) -> None:
    print_heading("Types", "M x K x N", "nk", "kn", "Vendor, nk", "Vendor, kn")
    for large in PEAKS:
        cases = in_both_layouts(large.on_the_cube())
        kernels = [each.kernel(soc=soc.name, tune=tune) for each in cases]
        kernels += [vendor_kernel(each, soc) for each in cases]
        shares = (f"{each.profile().share_of_peak:.1%}" for each in kernels)
        print_row(large.name, f"{large.m} x {large.k} x {large.n}", *shares)


def print_mx(soc: Soc, tune: bool) -> None:
    print_heading("Types", "M x K x N", *(f"{b}, scales in {scales}" for b, scales in MX_LAYOUTS))
    for (name, type_), shape in product((("MXFP8", "e4m3"), ("MXFP4", "e2m1")), MX_SHAPES):
        case = Case(name, *shape, {"a": type_, "mx": True, "out": "bf16"})
        kernels = (
            case.kernel(soc=soc.name, tune=tune, b_layout=b, b_scales_layout=scales)
            for b, scales in MX_LAYOUTS
        )
        shares = (f"{each.profile().share_of_peak:.1%}" for each in kernels)
        print_row(name, " x ".join(map(str, shape)), *shares)


def print_grouped(soc: Soc, tune: bool) -> None:
    """The vendor's sample of a grouped W8A8 matmul: K is 1024, and N 8192."""
    print_heading("B", "Tile", "Order", "µs", "Share of the peak")
    for layout in ("nz", *LAYOUTS):
        options: dict[str, Any] = GROUPED | {"b_layout": layout, "soc": soc.name, "tune": tune}
        kernel = xa.matmul(None, 1024, 8192, groups=len(GROUP_COUNTS), **options)
        profile, chosen = kernel.profile(m=sum(GROUP_COUNTS), counts=GROUP_COUNTS), kernel.schedule
        assert chosen is not None and chosen.tile is not None
        figures = f"{profile.microseconds:.1f}", f"{profile.share_of_peak:.1%}"
        print_row(layout, "{} x {}".format(*chosen.tile), chosen.order, *figures)


def print_random(soc: Soc, tune: bool, seed: int) -> None:
    gains: list[tuple[float, Case]] = []
    for case in random_cases(200, seed):
        ours = case.kernel(soc=soc.name, tune=tune)
        vendor = vendor_kernel(case, soc)
        gains.append((vendor.profile().microseconds / ours.profile().microseconds, case))
    print_speed_ups([gain for gain, _ in gains])
    _, worst = min(gains, key=lambda each: each[0])
    print(f"  the least is for {worst.m} x {worst.k} x {worst.n}, {worst.options}")


def main() -> None:
    tables: dict[str, Callable[[Soc, bool], None]] = {
        "layers": print_layers,
        "peaks": print_peaks,
        "mx": print_mx,
        "grouped": print_grouped,
        "random": lambda soc, tune: print_random(soc, tune, options.seed),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, help="tables to print")
    parser.add_argument("--tune", action="store_true", help="tuned kernels, not the default ones")
    parser.add_argument("--soc", choices=SOCS, default=DEFAULT_SOC.name, metavar="NAME")
    parser.add_argument("--seed", type=int, default=0, help="of the random shapes")
    options = parser.parse_args()
    logging.disable()  # The vendor's schedule is larger than some shapes, which gets remarks.
    for name in options.only:
        tables[name](SOCS[options.soc], options.tune)
        print()


if __name__ == "__main__":
    main()
