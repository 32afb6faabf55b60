"""A picture of the slowest core's pipes over time, as SVG."""

import math
import textwrap
from collections.abc import Generator, Iterable
from html import escape

from ...dialect.target import rates
from ...dialect.target.hardware import Pipe
from ...interpreter.timing import Activity, Profile
from ...interpreter.timing.profile import lane_job, lane_name

_WIDTH, _MARGIN, _LEFT, _RIGHT, _TOP = 920, 24, 152, 840, 96
_ROW, _BAR = 44, 28
_NARROWEST = 2.0
"""Bars narrower than this many pixels are joined with their neighbours."""

_COLOURS = {
    Pipe.MTE2: "#3b82f6",
    Pipe.MTE1: "#14b8a6",
    Pipe.M: "#f59e0b",
    Pipe.FIX: "#d9569b",
    Pipe.V: "#84cc16",
    Pipe.MTE3: "#8b5cf6",
}
# The card is opaque, so the picture is legible even where the page's theme is not the system's.
_STYLE = """
text { font: 12px system-ui, Helvetica, Arial, sans-serif; fill: #59636e }
.strong { font-size: 13px; font-weight: 600; fill: #1f2328 }
.title { font-size: 17px }
.card { fill: #ffffff; stroke: #d1d9e0 }
.track { fill: #f3f5f7 }
.launch { fill: #dde2e7 }
.grid { stroke: #d1d9e0 }
.odd { opacity: 0.6 }
@media (prefers-color-scheme: dark) {
  text { fill: #9ba4ae }
  .strong { fill: #f0f6fc }
  .card { fill: #0d1117; stroke: #3d444d }
  .track { fill: #171d26 }
  .launch { fill: #2a313c }
  .grid { stroke: #3d444d }
}
"""


def timeline_svg(profile: Profile) -> str:
    activities = profile.activities
    used = {each.lane for each in activities}
    lanes = [each for each in profile.lanes if each in used]
    shown = max(each.end for each in activities) if profile.is_abridged else profile.microseconds
    scale, bottom = (_RIGHT - _LEFT) / shown, _TOP + _ROW * len(lanes)
    notes = textwrap.wrap(f"{profile.bottleneck} {profile.stall or ''}", 130)
    height = bottom + 50 + 18 * len(notes)

    title = f"{profile.name}: an estimated {profile.microseconds:.1f} µs"
    part = (
        f"the first {shown:.0f} µs of the slowest core" if profile.is_abridged else "slowest core"
    )
    subtitle = (
        f"{profile.share_of_peak:.1%} of the cube's peak · Ascend {profile.soc.name} · {part}"
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        f'viewBox="0 0 {_WIDTH} {height}" role="img">',
        f"<title>{_plain(title)}</title>",
        f"<style>{_STYLE}</style>",
        _box("card", 0.5, 0.5, _WIDTH - 1, height - 1, 10),
        _text(title, _MARGIN, 36, "strong title"),
        _text(f"{subtitle} · the shade changes with each tile", _MARGIN, 57),
        _text("busy", _WIDTH - _MARGIN, _TOP - 6, anchor="end"),
    ]
    for time in _ticks(shown):
        x = _LEFT + scale * time
        parts.append(f'<path class="grid" d="M{x:.1f} {_TOP}V{bottom + 4}"/>')
        parts.append(_text(f"{time:g} µs", x, bottom + 19, anchor="middle"))
    launch = scale * rates.LAUNCH_MICROSECONDS
    if launch > 20:
        parts.append(_text("launch", _LEFT, _TOP - 6))
    for row, lane in enumerate(lanes):
        y = _TOP + _ROW * row + (_ROW - _BAR) / 2
        parts += [
            _text(lane_name(lane), _MARGIN, y + 11, "strong"),
            _text(lane_job(lane), _MARGIN, y + 26),
            _text(f"{profile.lanes[lane]:.0%}", _WIDTH - _MARGIN, y + 19, "strong", "end"),
            _box("track", _LEFT, y, _RIGHT - _LEFT, _BAR),
            _box("launch", _LEFT, y, launch, _BAR),
            f'<g fill="{_COLOURS[lane[2]]}">',
        ]
        for start, end, is_odd in _bars((each for each in activities if each.lane == lane), scale):
            width = max(end - start - (0.8 if end - start > _NARROWEST else 0), 0.6)
            parts.append(_box("odd" * is_odd, _LEFT + start, y, width, _BAR, 1.5))
        parts.append("</g>")
    parts += (_text(each, _MARGIN, bottom + 48 + 18 * row) for row, each in enumerate(notes))
    return "\n".join([*parts, "</svg>", ""])


def _bars(activities: Iterable[Activity], scale: float) -> list[tuple[float, float, bool]]:
    """The start and the end of each bar in pixels, and whether its tile is an odd one."""
    bars: list[tuple[float, float, bool]] = []
    tile, is_odd = None, True
    for each in activities:
        if tile != (each.block, each.round):
            tile, is_odd = (each.block, each.round), not is_odd
        start, end = scale * each.start, scale * each.end
        if bars and end - start < _NARROWEST and start - bars[-1][1] < 0.5:
            first, last, was_odd = bars[-1]
            if was_odd == is_odd or last - first < _NARROWEST:
                bars[-1] = first, end, was_odd
                continue
        bars.append((start, end, is_odd))
    return bars


def _ticks(length: float) -> Generator[float]:
    power = 10.0 ** math.floor(math.log10(length / 10))
    step = next(each * power for each in (1, 2, 5, 10) if length / (each * power) <= 10)
    for count in range(int(length / step) + 1):
        yield count * step


def _box(style: str, x: float, y: float, width: float, height: float, radius: float = 3) -> str:
    place = f'x="{x:.1f}" y="{y:g}" width="{width:.1f}" height="{height:g}" rx="{radius:g}"'
    return f"<rect{_styled(style)} {place}/>"


def _text(text: str, x: float, y: float, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y:g}" text-anchor="{anchor}"'
    return f"<text{_styled(style)} {place}>{_plain(text)}</text>"


def _styled(style: str) -> str:
    return style and f' class="{style}"'


def _plain(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return escape("".join(each if each.isprintable() else " " for each in text))
