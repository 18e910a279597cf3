"""Give a plot its ticks, heading and margins. Text is measured once, and stays outside the axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from calfold.figures.plot import Plot
from calfold.figures.style import GREY, INK, SIZE, SMALL, WIDTH
from calfold.figures.text import widest, wrap
from calfold.figures.ticks import set_ticks

# Lengths are in points, and places count from the figure's bottom left corner.
_PAGE_WIDTH = WIDTH * 72
_EDGE = 4.0  # left blank all round
_TICK = 5.0  # from an axis to its ticks' labels
_LINE = 10.0  # the height of a line of text
_BAR = 6.0  # the width of a colour bar
_BAR_GAP = 8  # between the axes and a colour bar
_HEADING_SIZE = SMALL + 0.5


@dataclass(frozen=True)
class _ColourBar:
    """A colour scale to the right of the axes."""

    axes: Axes
    label: list[str]
    label_offset: float  # from the right edge of the plot's axes


@dataclass(frozen=True)
class _Page:
    """A figure of known height, on which things are placed in points."""

    figure: Figure
    height: float

    def place(self, axes: Axes, left: float, bottom: float, width: float, height: float) -> None:
        """Move axes to a rectangle."""
        shares = (left / _PAGE_WIDTH, bottom / self.height, width / _PAGE_WIDTH, height / self.height)
        axes.set_position(shares)

    def write(self, x: float, y: float, lines: Sequence[str], **style: Any) -> None:
        """Write lines of text at a place."""
        self.figure.text(x / _PAGE_WIDTH, y / self.height, "\n".join(lines), linespacing=1.25, **style)


def lay_out(plot: Plot, headed: bool = False) -> Figure:
    """Size a plot's margins to their text, and write its labels, its legend and, if asked, its heading."""
    axes = plot.axes
    figure = axes.figure
    assert isinstance(figure, Figure)

    # Across: the margins take what their text needs, and the axes take the rest.
    row_names = [wrap(name, 105 if len(name) < 60 else 140, SMALL, most=4) for name in plot.rows]
    y_ticks = _set_y_ticks(plot, row_names)
    y_label = wrap(axes.get_ylabel(), 190 * plot.shape, SIZE)
    left = _EDGE + _LINE * len(y_label) + 3 + widest(y_ticks) + _TICK
    x_ticks = _set_x_ticks(plot)
    bar = _add_colour_bar(plot, figure)
    if bar is None:
        right = _EDGE + max(widest(x_ticks) / 2, 4)
    else:
        right = bar.label_offset + _LINE * len(bar.label) + _EDGE
    width = _PAGE_WIDTH - left - right
    if not plot.x_ticks and len(x_ticks) * (widest(x_ticks) + 6) > width:  # the labels would touch
        set_ticks(axes.xaxis, 2, plot.counted == "x")

    # Upwards: the figure is as high as its contents.
    x_label = wrap(axes.get_xlabel(), width + 2 * min(left, right) - 2 * _EDGE, SIZE)
    bottom = _EDGE + _LINE * len(x_label) + 3 + SMALL + _TICK
    height = _height_of_rows(row_names) if row_names else width * plot.shape
    heading = [wrap(part, _PAGE_WIDTH - 2 * _EDGE, _HEADING_SIZE) for part in plot.heading] if headed else []
    legend_columns, legend_rows = _legend_grid(axes)
    top = _EDGE + _LINE * sum(map(len, heading)) + (_LINE + 1) * legend_rows
    top += 9 if heading or legend_rows else 3
    page = _Page(figure, bottom + height + top)
    figure.set_size_inches(WIDTH, page.height / 72)
    page.place(axes, left, bottom, width, height)

    _clear_axis_labels(figure)
    middle = bottom + height / 2
    page.write(left + width / 2, bottom - _TICK - SMALL - 4, x_label, ha="center", va="top")
    page.write(_EDGE, middle, y_label, ha="left", va="center", ma="center", rotation=90)
    if bar is not None:
        page.place(bar.axes, left + width + _BAR_GAP, bottom, _BAR, height)
        page.write(left + width + bar.label_offset, middle, bar.label, va="center", ma="center", rotation=90)
    below_heading = _write_heading(page, heading)
    if legend_columns:
        _add_legend(page, below_heading - 3, legend_columns)
    return figure


def _set_y_ticks(plot: Plot, row_names: list[list[str]]) -> list[str]:
    """Label the y axis with numbers, or with the rows' wrapped names from the top. Return all the lines."""
    axes = plot.axes
    if not row_names:
        return set_ticks(axes.yaxis, 6, plot.counted == "y")
    axes.set_yticks(range(len(row_names)), ["\n".join(lines) for lines in row_names], linespacing=1.1)
    axes.set_ylim(len(row_names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0, pad=_TICK)
    axes.spines["left"].set_visible(False)
    return [line for lines in row_names for line in lines]


def _set_x_ticks(plot: Plot) -> list[str]:
    """Label the x axis with numbers, unless the plot has ticks of its own. Return the labels."""
    if not plot.x_ticks:
        return set_ticks(plot.axes.xaxis, 4 if plot.rows else 6, plot.counted == "x")
    labels = list(plot.x_ticks.values())
    plot.axes.set_xticks(list(plot.x_ticks), labels)
    return labels


def _add_colour_bar(plot: Plot, figure: Figure) -> _ColourBar | None:
    """Add and measure the plot's colour bar, if it has one. It is moved into place later."""
    if plot.shades is None:
        return None
    colours, label = plot.shades
    axes = figure.colorbar(colours, cax=figure.add_axes((0, 0, 1, 1))).ax
    axes.spines["outline"].set_visible(False)
    ticks = set_ticks(axes.yaxis, 5)
    return _ColourBar(axes, wrap(label, 150 * plot.shape, SIZE), _BAR_GAP + _BAR + _TICK + widest(ticks) + 4)


def _height_of_rows(row_names: list[list[str]]) -> float:
    """Return the height of axes in which each row has room for the longest name. Few rows get more."""
    for_text = 8 * max(map(len, row_names)) + 6
    least = 20 if len(row_names) < 8 else 13
    return (len(row_names) + 0.2) * max(for_text, least)


def _clear_axis_labels(figure: Figure) -> None:
    """Leave the labels to the figure, since an axis would search for its label's place at every rendering."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_text("")
            axis.set_label_coords(0, 0)


def _write_heading(page: _Page, heading: list[list[str]]) -> float:
    """Write the heading's parts from the top, all but the first in grey. Return where it ends."""
    y = page.height - _EDGE
    for index, lines in enumerate(heading):
        for line in lines:
            y -= _LINE
            page.write(_EDGE, y + 2.5, [line], size=_HEADING_SIZE, color=GREY if index else INK)
    return y


def _legend_grid(axes: Axes) -> tuple[int, int]:
    """Return as many columns of the legend as fit across the page, and the rows that they need."""
    _, labels = axes.get_legend_handles_labels()
    widths = [widest([label]) + 3.4 * SMALL for label in labels]
    for columns in range(len(widths), 0, -1):
        stacks = np.array_split(widths, columns)
        if columns == 1 or sum(stack.max() for stack in stacks) < _PAGE_WIDTH - _EDGE:
            return columns, len(stacks[0])
    return 0, 0


def _add_legend(page: _Page, top: float, columns: int) -> None:
    """Add the legend. Its marks are solid and of full size, even where those of a crowd are not."""
    corner = (_EDGE / _PAGE_WIDTH, top / page.height)
    legend = page.figure.legend(loc="upper left", bbox_to_anchor=corner, ncols=columns)
    for handle in legend.get_lines():
        handle.set(alpha=1, rasterized=False, markersize=max(handle.get_markersize(), 3.6))
