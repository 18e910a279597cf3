"""Choose an axis's ticks and their labels."""

import math
from copy import copy

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from calfold.base.arrays import Floats
from calfold.base.rounding import decimals_for, number, scientific


def set_ticks(axis: Axis, most: int, whole: bool = False) -> list[str]:
    """Give an axis about `most` round ticks or fewer, at `whole` numbers if asked. Return their labels."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 10 * low:
        ticks = _logarithmic_ticks(low, high, most)
        decimals = [decimals_for(tick, 1) for tick in ticks]
    else:
        ticks, step = _even_ticks(low, high, most, whole)
        decimals = [decimals_for(step, 1)] * len(ticks)
    pairs = list(zip(ticks, decimals, strict=True))
    labels = [number(tick, places) if tick else "0" for tick, places in pairs]
    if any("e" in label for label in labels):  # if one needs an exponent, all get one
        labels = [scientific(tick, places) if tick else "0" for tick, places in pairs]
    axis.set_minor_locator(NullLocator())
    axis.set_major_locator(FixedLocator(ticks.tolist()))
    axis.set_major_formatter(FixedFormatter(labels))
    return labels


def _logarithmic_ticks(low: float, high: float, most: int) -> Floats:
    """Return powers of ten between low and high, and three times each where the range is short."""
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    ticks = decades if high > 300 * low else np.outer(decades, [1, 3]).ravel()
    ticks = ticks[(low <= ticks) & (ticks <= high)]
    return ticks[:: math.ceil(len(ticks) / most)]


def _even_ticks(low: float, high: float, most: int, whole: bool) -> tuple[Floats, float]:
    """Return evenly spaced round numbers between low and high, and the step between them."""
    ticks = np.array(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
    step = ticks[1] - ticks[0]
    ticks = ticks[(low - 1e-9 * step <= ticks) & (ticks <= high + 1e-9 * step)]
    ticks[np.abs(ticks) < step / 2] = 0  # which rounding error may have moved
    return ticks, step


def fix_ticks(figure: Figure) -> None:
    """Put plain marks and text in place of live ticks, which would take a quarter of each rendering."""
    for axes in figure.axes:
        if axes.axison:
            _fix_axis(figure, axes.xaxis)
            _fix_axis(figure, axes.yaxis)


def _fix_axis(figure: Figure, axis: Axis) -> None:
    """Copy an axis's first tick to each of its places, and hide the axis. One with a grid stays live."""
    tick = axis.majorTicks[0]
    places = axis.get_majorticklocs()
    if tick.gridline.get_visible():
        return
    on_far_side = tick.label2.get_visible()  # as on a colour bar
    marks = tick.tick2line if on_far_side else tick.tick1line
    label = tick.label2 if on_far_side else tick.label1
    edge = np.full(len(places), 1 if on_far_side else 0)
    points = np.column_stack([places, edge] if isinstance(axis, XAxis) else [edge, places])
    marks.set(data=points.T, linestyle="")
    figure.add_artist(marks)
    names = axis.get_major_formatter().format_ticks(places.tolist())
    for point, name in zip(points, names, strict=True):
        text = copy(label)
        text.set(position=tuple(point), text=name)
        figure.add_artist(text)
    axis.set_visible(False)
