"""The few figures that the manual shows, as a table and a chart."""

import re

GROUPS = ("kernel", "minilm", "compile", "ascend-compile", "ascend-run", "ascend-check")
FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
CHART = "performance.svg"

_SQUARE, _RAGGED = "2048 x 2048 x 2048", "2047 x 2053 x 2039"
_CHARTED = {
    "int8": f"i8, {_SQUARE}",
    "int8, ragged": f"i8, {_RAGGED}",
    "f16": f"f16, {_SQUARE}",
    "f16, ragged": f"f16, {_RAGGED}",
    "MXFP8": f"MXFP8, {_SQUARE}",
    "int8 with GELU": f"W8A8 with GELU, {_SQUARE}",
}
_TABLED = {
    "Simulating int8 2048³, a repeated call": f"A repeated call: i8, {_SQUARE}",
    "The same, its first call": f"A first call: i8, {_SQUARE}",
    "Simulating int8 16 x 4096 x 14336, a repeated call": "A repeated call: i8, 16 x 4096 x 14336",
    "MiniLM's linear layers in W8A8 through `torch.compile`, 256 tokens": (
        "MiniLM's linear layers through `torch.compile`, 256 tokens, static W8A8"
    ),
    "Compiling and proving W8A8 1024³, warm": "`compile(linalg).source`, W8A8 1024^3",
    "`ascend-compile` on that file": "`ascend-compile`, W8A8 1024^3",
    "`ascend-run` on that file and its inputs": "`ascend-run FILE.mlir -i .. -o ..`, W8A8 1024^3",
    "`ascend-check` on that file": "`ascend-check`, W8A8 1024^3",
}


def update(page, setting, rows):
    """Replaces the figures in the page, and the chart beside it."""
    by_work = {each.work: each for each in rows}
    lines = [
        setting,
        f"![The time of a simulated call, as a multiple of BLAS]({CHART})\n",
        "| Work | Time | Baseline | Its time | Ratio |",
        "|---|--:|---|--:|--:|",
        *(_line(label, by_work[work]) for label, work in _TABLED.items()),
    ]
    _draw(by_work, page.with_name(CHART))
    figures = "\n".join(["", *lines, "", ""])
    page.write_text(FIGURES.sub(lambda _: figures, page.read_text()))


def _line(label, row):
    ours, theirs = (re.sub(r" \(.*\)", "", each) for each in (row.ours, row.theirs))
    ratio = "" if row.ratio is None else f"{row.ratio:#.2g}".rstrip(".")
    return f"| {label} | {ours} | {row.baseline} | {theirs} | {ratio} |"


def _draw(by_work, path):
    import matplotlib
    from matplotlib.figure import Figure

    axes = Figure(figsize=(7.5, 3.8), layout="constrained").add_subplot()
    for shift, call, colour in ((-0.2, "repeated", "#3b82f6"), (0.2, "first", "#c3ccd6")):
        ratios = [by_work[f"A {call} call: {work}"].ratio for work in _CHARTED.values()]
        places = [each + shift for each in range(len(ratios))]
        bars = axes.barh(places, ratios, 0.38, color=colour, label=f"A {call} call")
        axes.bar_label(bars, fmt="%.1f", padding=3)
    axes.axvline(1, color="#1f2328", linewidth=1, linestyle="--", label="float32 BLAS")
    axes.set_yticks(range(len(_CHARTED)), list(_CHARTED))
    axes.invert_yaxis()
    axes.set_title("Simulating a 2048³ matmul with every check on", loc="left")
    axes.set_xlabel("Time, as a multiple of NumPy's float32 matmul")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": CHART}):
        axes.figure.savefig(path, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
