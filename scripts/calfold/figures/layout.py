"""Give a plot its ticks, heading and margins. Text is measured once, and stays outside the axes."""

import textwrap
from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from calfold.base.rounding import decimals_for, number, scientific
from calfold.base.wording import printable
from calfold.figures.plot import Plot
from calfold.figures.style import GREY, INK, SIZE, SMALL, WIDTH

# Lengths are in points.
_PAGE, _EDGE, _TICK, _LINE, _BAR = WIDTH * 72, 4.0, 5.0, 10.0, 6.0


def lay_out(plot: Plot, headed: bool = False) -> Figure:
    axes, figure = plot.axes, plot.axes.figure
    assert isinstance(figure, Figure)
    if plot.rows:
        names = [_wrap(name, 105 if len(name) < 60 else 140, SMALL, most=4) for name in plot.rows]
        axes.set_yticks(range(len(names)), ["\n".join(name) for name in names], linespacing=1.1)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0, pad=_TICK)
        axes.spines["left"].set_visible(False)
        y_ticks = [line for name in names for line in name]
    else:
        y_ticks = _set_ticks(axes.yaxis, 6, plot.counted == "y")
    y_label = _wrap(axes.get_ylabel(), 190 * plot.shape, SIZE)
    left = _EDGE + _LINE * len(y_label) + 3 + _widest(y_ticks) + _TICK
    if x_ticks := list(plot.x_ticks.values()):
        axes.set_xticks(list(plot.x_ticks), x_ticks)
    else:
        x_ticks = _set_ticks(axes.xaxis, 4 if plot.rows else 6, plot.counted == "x")
    right = _EDGE + max(_widest(x_ticks) / 2, 4)
    if plot.shades:
        bar = figure.colorbar(plot.shades[0], cax=figure.add_axes((0, 0, 1, 1)))
        bar.ax.spines["outline"].set_visible(False)
        bar_label = _wrap(plot.shades[1], 150 * plot.shape, SIZE)
        bar_ticks = 8 + _BAR + _TICK + _widest(_set_ticks(bar.ax.yaxis, 5)) + 4
        right = bar_ticks + _LINE * len(bar_label) + _EDGE
    width = _PAGE - left - right
    if not plot.x_ticks and len(x_ticks) * (_widest(x_ticks) + 6) > width:
        _set_ticks(axes.xaxis, 2, plot.counted == "x")
    x_label = _wrap(axes.get_xlabel(), width + 2 * min(left, right) - 2 * _EDGE, SIZE)
    bottom = _EDGE + _LINE * len(x_label) + 3 + SMALL + _TICK
    height = width * plot.shape
    if plot.rows:
        height = (len(names) + 0.2) * max(8 * max(map(len, names)) + 6, 20 if len(names) < 8 else 13)

    heading = [_wrap(part, _PAGE - 2 * _EDGE, SMALL + 0.5) for part in plot.heading if headed]
    columns, legend_rows = _legend_grid(axes)
    top = _EDGE + _LINE * sum(map(len, heading)) + (_LINE + 1) * legend_rows
    top += 9 if heading or legend_rows else 3
    page = bottom + height + top
    figure.set_size_inches(WIDTH, page / 72)
    axes.set_position((left / _PAGE, bottom / page, width / _PAGE, height / page))

    def write(x: float, y: float, lines: Sequence[str], **style: Any) -> None:
        figure.text(x / _PAGE, y / page, "\n".join(lines), linespacing=1.25, **style)

    # As figure text, since an axis would search for its label's place at every rendering.
    for axis in (each for drawn in figure.axes for each in (drawn.xaxis, drawn.yaxis)):
        axis.set_label_text("")
        axis.set_label_coords(0, 0)
    write(left + width / 2, bottom - _TICK - SMALL - 4, x_label, ha="center", va="top")
    write(_EDGE, bottom + height / 2, y_label, ha="left", va="center", ma="center", rotation=90)
    if plot.shades:
        bar.ax.set_position(((left + width + 8) / _PAGE, bottom / page, _BAR / _PAGE, height / page))
        write(left + width + bar_ticks, bottom + height / 2, bar_label, va="center", ma="center", rotation=90)
    y = page - _EDGE
    for index, lines in enumerate(heading):
        for line in lines:
            y -= _LINE
            write(_EDGE, y + 2.5, [line], size=SMALL + 0.5, color=GREY if index else INK)
    if columns:
        legend = figure.legend(
            loc="upper left", bbox_to_anchor=(_EDGE / _PAGE, (y - 3) / page), ncols=columns
        )
        for handle in legend.get_lines():
            handle.set(alpha=1, rasterized=False, markersize=max(handle.get_markersize(), 3.6))
    return figure


def fix_ticks(figure: Figure) -> None:
    """Plain marks and text in place of live ticks, which would take a quarter of each rendering."""
    for axis in (each for axes in figure.axes for each in (axes.xaxis, axes.yaxis)):
        tick, places = axis.majorTicks[0], axis.get_majorticklocs()
        if tick.gridline.get_visible():
            continue
        far = int(tick.label2.get_visible())  # as on a colour bar
        marks, label = ((tick.tick1line, tick.label1), (tick.tick2line, tick.label2))[far]
        points = np.column_stack([places, np.full(len(places), far)])
        points = points if axis.axis_name == "x" else points[:, ::-1]
        marks.set(data=points.T, linestyle="")
        figure.add_artist(marks)
        for point, name in zip(points, axis.get_major_formatter().format_ticks(places.tolist()), strict=True):
            text = copy(label)
            text.set(position=tuple(point), text=name)
            figure.add_artist(text)
        axis.set_visible(False)


def _legend_grid(axes: Axes) -> tuple[int, int]:
    """As many columns as fit, and the rows that they need."""
    widths = [_widest([label]) + 3.4 * SMALL for label in axes.get_legend_handles_labels()[1]]
    for columns in range(len(widths), 0, -1):
        stacks = np.array_split(widths, columns)
        if columns == 1 or sum(stack.max() for stack in stacks) < _PAGE - _EDGE:
            return columns, len(stacks[0])
    return 0, 0


def _set_ticks(axis: Axis, most: int, whole: bool = False) -> list[str]:
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 10 * low:
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        ticks = decades if high > 300 * low else np.outer(decades, [1, 3]).ravel()
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        ticks = ticks[:: -(-len(ticks) // most)]
        places = [decimals_for(tick, 1) for tick in ticks]
    else:
        ticks = np.array(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
        step = ticks[1] - ticks[0]
        ticks = ticks[(low - 1e-9 * step <= ticks) & (ticks <= high + 1e-9 * step)]
        ticks[np.abs(ticks) < step / 2] = 0
        places = [decimals_for(step, 1)] * len(ticks)
    labels = [number(tick, place) if tick else "0" for tick, place in zip(ticks, places, strict=True)]
    if any("e" in label for label in labels):
        labels = [scientific(tick, place) if tick else "0" for tick, place in zip(ticks, places, strict=True)]
    axis.set_minor_locator(NullLocator())
    axis.set_major_locator(FixedLocator(ticks.tolist()))
    axis.set_major_formatter(FixedFormatter(labels))
    return labels


@cache
def _ruler() -> RendererAgg:
    return RendererAgg(1, 1, 72)


@cache
def _length(text: str, size: float) -> float:
    return _ruler().get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def _widest(lines: Sequence[str], size: float = SMALL) -> float:
    return max((_length(line, size) for line in lines), default=0)


def _wrap(text: str, room: float, size: float, most: int = 3) -> list[str]:
    text = printable(text)
    lines, characters = [text] if text else [], min(len(text), 100)
    while (widest := _widest(lines, size)) > room and characters > 4:
        characters = max(min(characters - 1, int(max(map(len, lines)) * room / widest) + 2), 4)
        lines = textwrap.wrap(text, characters, max_lines=most, placeholder="…", break_on_hyphens=False)
    return lines
