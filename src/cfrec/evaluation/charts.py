"""A small inline-SVG chart of points and lines."""

from collections.abc import Callable, Sequence
from html import escape
from math import ceil, floor, log, log10
from typing import NamedTuple

_WIDTH, _HEIGHT = 420, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 404, 12, 254


class Series(NamedTuple):
    colour: str
    points: list[tuple[float, float, str]]  # x, y, and what hovering shows; "" for no dot
    level: bool = False  # one value for every x


def chart(
    series: Sequence[Series], x_label: str, y_label: str, log_ticks: Sequence[float] = ()
) -> str:
    """With `log_ticks`, x is logarithmic."""
    points = [point for each in series for point in each.points]
    x_ticks = log_ticks or _round_ticks([x for x, _, _ in points])
    y_ticks = _round_ticks([y for _, y, _ in points])
    to_x = _scale(x_ticks, _LEFT + 10, _RIGHT - 10, log if log_ticks else float)
    to_y = _scale(y_ticks, _BOTTOM, _TOP, float)
    label = escape(f"{y_label} by {x_label}")
    parts = [f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">']
    for tick in y_ticks:
        parts.append(f'<path class="grid" d="M{_LEFT} {to_y(tick):.1f}H{_RIGHT}"/>')
        parts.append(_text(_LEFT - 6, to_y(tick) + 4, f"{tick:g}", "end"))
    parts += [_text(to_x(tick), _BOTTOM + 17, f"{tick:g}") for tick in x_ticks]
    parts.append(_text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, x_label))
    parts.append(f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 12, y_label)}</g>')
    for each in series:
        stroke = f'fill="none" stroke="{each.colour}" stroke-width="2"'
        if each.level:
            path = f"M{_LEFT} {to_y(each.points[0][1]):.1f}H{_RIGHT}"
            parts.append(f'<path {stroke} stroke-dasharray="6 4" d="{path}"/>')
            continue
        line = " ".join(f"{to_x(x):.1f},{to_y(y):.1f}" for x, y, _ in each.points)
        parts.append(f'<polyline {stroke} points="{line}"/>')
        parts += [
            f'<circle cx="{to_x(x):.1f}" cy="{to_y(y):.1f}" r="4" fill="{each.colour}">'
            f"<title>{escape(hover)}</title></circle>"
            for x, y, hover in each.points
            if hover
        ]
    return "".join(parts) + "</svg>"


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def _scale(
    ticks: Sequence[float], start: float, end: float, bend: Callable[[float], float]
) -> Callable[[float], float]:
    low, span = bend(ticks[0]), bend(ticks[-1]) - bend(ticks[0])
    return lambda value: start + (end - start) * ((bend(value) - low) / span if span else 0.5)


def _round_ticks(values: list[float]) -> list[float]:
    """From zero, so that differences look as large as they are."""
    top = round(max(values), 9) or 1
    magnitude = 10.0 ** floor(log10(top / 5))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor * 6 >= top)
    return [step * tick for tick in range(ceil(top / step) + 1)]
