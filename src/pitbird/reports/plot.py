"""A plot of values over time, as inline SVG that `page.css` colours."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from markupsafe import Markup

from pitbird.units import format_duration

Tone = Literal["good", "warn", "bad", "unsure"]

_WIDTH, _HEIGHT = 920, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 896, 16, 224
_TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_MOST_TIME_STEPS = 8
_MOST_DOTS = 60
_COLOURS = 4
_LABEL_ROWS = 4


class Series(NamedTuple):
    name: str
    points: Sequence[tuple[float, float | None]]
    """Seconds from the start, and a value of zero or more. None is a gap, which no line crosses."""


class Threshold(NamedTuple):
    label: str
    value: float
    tone: Tone = "bad"


class Marker(NamedTuple):
    label: str
    at_s: float
    tone: Tone = "unsure"


class _Scale(NamedTuple):
    start_s: float
    end_s: float
    top: float

    def x(self, at_s: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (at_s - self.start_s) / (self.end_s - self.start_s), 1)

    def y(self, value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / self.top, 1)


def time_plot(
    title: str,
    series: Sequence[Series],
    format_value: Callable[[float], str],
    thresholds: Sequence[Threshold] = (),
    markers: Sequence[Marker] = (),
) -> Markup:
    """The axes start at zero and make room for every point, threshold and marker. `title` is for screen readers."""
    times = [0.0, *(at_s for one in series for at_s, _ in one.points), *(marker.at_s for marker in markers)]
    values = [value for one in series for run in _unbroken_runs(one) for _, value in run]
    highest = max([*values, *(threshold.value for threshold in thresholds)], default=0) or 1
    ticks = _ticks(highest, format_value)
    scale = _Scale(min(times), max(*times, min(times) + 1), ticks[-1])
    shapes = [
        *_value_axis(scale, ticks, format_value),
        *_time_axis(scale),
        *(_threshold(scale, threshold) for threshold in thresholds),
        *(_marker(scale, marker, position % _LABEL_ROWS) for position, marker in enumerate(markers)),
        *(_line(scale, one, position % _COLOURS, format_value) for position, one in enumerate(series)),
    ]
    legend = Markup().join(
        Markup('<span class="series-{}">{}</span>').format(position % _COLOURS, one.name)
        for position, one in enumerate(series)
    )
    return Markup(
        '<figure class="plot"><svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>'
        "<figcaption>{}</figcaption></figure>"
    ).format(_WIDTH, _HEIGHT, title, Markup().join(shapes), legend)


def _unbroken_runs(series: Series) -> Iterator[list[tuple[float, float]]]:
    for is_known, run in groupby(series.points, key=lambda point: point[1] is not None and math.isfinite(point[1])):
        if is_known:
            yield [(at_s, value) for at_s, value in run if value is not None]


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next((power * factor for factor in (1, 2, 5) if power * factor >= least), power * 10)


def _ticks(highest: float, format_value: Callable[[float], str]) -> list[float]:
    """From zero to the first round value that holds `highest`, far enough apart for their labels to differ."""
    step = round_step(highest / 4)
    while format_value(step) == format_value(0):
        step = round_step(step * 1.5)
    top = step * max(1, math.ceil(round(highest / step, 9)))
    return [count * step for count in range(round(top / step) + 1)]


def _value_axis(scale: _Scale, ticks: Sequence[float], format_value: Callable[[float], str]) -> Iterator[Markup]:
    for tick in ticks:
        y = scale.y(tick)
        yield _rule("grid", _LEFT, y, _RIGHT, y) + _text(format_value(tick), _LEFT - 8, y + 4, "end")


def _time_axis(scale: _Scale) -> Iterator[Markup]:
    least = (scale.end_s - scale.start_s) / _MOST_TIME_STEPS
    step = next((step for step in _TIME_STEPS_S if step >= least), math.ceil(least / 3600) * 3600)
    for count in range(math.ceil(scale.start_s / step), math.floor(scale.end_s / step) + 1):
        label = "−" * (count < 0) + format_duration(abs(count) * step)
        yield _text(label, scale.x(count * step), _BOTTOM + 20, "middle")


def _threshold(scale: _Scale, threshold: Threshold) -> Markup:
    y = scale.y(threshold.value)
    return _group(threshold.tone, _rule("rule", _LEFT, y, _RIGHT, y) + _text(threshold.label, _RIGHT, y - 5, "end"))


def _marker(scale: _Scale, marker: Marker, row: int) -> Markup:
    x, y = scale.x(marker.at_s), _TOP + 14 * (row + 1)
    label = _text(marker.label, x + 5, y, "start") if x < _WIDTH * 0.75 else _text(marker.label, x - 5, y, "end")
    return _group(marker.tone, _rule("rule", x, _TOP, x, _BOTTOM) + label)


def _line(scale: _Scale, series: Series, colour: int, format_value: Callable[[float], str]) -> Markup:
    shapes = Markup()
    for run in _unbroken_runs(series):
        shapes += Markup('<path d="M{}"/>').format(" ".join(f"{scale.x(at_s)},{scale.y(value)}" for at_s, value in run))
        # A point between two gaps has no line to show it.
        for at_s, value in run if len(run) == 1 or len(series.points) <= _MOST_DOTS else ():
            shapes += Markup('<circle cx="{}" cy="{}" r="3.5"><title>{}: {}</title></circle>').format(
                scale.x(at_s), scale.y(value), series.name, format_value(value)
            )
    return _group(f"series-{colour}", shapes)


def _group(kind: str, shapes: Markup) -> Markup:
    return Markup('<g class="{}">{}</g>').format(kind, shapes)


def _rule(kind: str, x1: float, y1: float, x2: float, y2: float) -> Markup:
    return Markup('<line class="{}" x1="{}" y1="{}" x2="{}" y2="{}"/>').format(kind, x1, y1, x2, y2)


def _text(text: str, x: float, y: float, anchor: str) -> Markup:
    return Markup('<text x="{:g}" y="{:g}" text-anchor="{}">{}</text>').format(x, y, anchor, text)
