"""A plot before it is laid out, and the marks that several plots share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from calfold.base.arrays import Floats
from calfold.figures.style import MARKS, WIDTH

CROWDED = 1500  # samples; beyond it, marks are small, and stored in an SVG as one image
DPI = 300


@dataclass(frozen=True)
class Plot:
    """Drawn axes, with the words and the data that go with them, and hints for their layout."""

    axes: Axes
    title: str
    heading: Sequence[str]  # above the figure, on a page: what it shows, its source and its n
    caption: str
    data: pd.DataFrame
    samples: tuple[str, str] | None = None  # the columns of `data` that place each `sample`
    shape: float = 0.68  # the axes' height over their width
    counted: str = ""  # the axis, x or y, that takes whole numbers only
    rows: Sequence[str] = ()  # names in place of a y scale, from the top
    shades: tuple[ScalarMappable, str] | None = None  # a colour scale and its label
    x_ticks: Mapping[float, str] = field(default_factory=dict)  # in place of a numeric scale
    view: str = ""  # raw or preprocessed, where a page may add a sample's spectrum
    followed: Collection[int] = ()  # the rows that keep a pointer of their own in a crowd


Drawings = Iterable[tuple[str, Callable[[], Plot]]]  # functions that draw, each under its files' name


def new_axes(x: str, y: str = "") -> Axes:
    """Return empty axes with these labels, on a figure of their own."""
    figure = Figure(figsize=(WIDTH, WIDTH), dpi=DPI)
    FigureCanvasAgg(figure)
    return figure.add_axes((0, 0, 1, 1), xlabel=x, ylabel=y)


def mark_samples(axes: Axes, rows: pd.DataFrame, x: str, y: str, source: str, label: str, n: int) -> None:
    """Mark rows in the style of their source. Marks shrink with `n`, the samples of the whole plot."""
    style = MARKS[source].copy()
    if n > CROWDED:
        style.update(
            markersize=1.5, markeredgewidth=0, markerfacecolor=style["color"], alpha=0.5, rasterized=True
        )
    else:
        size = float(np.interp(n, [30, 300, CROWDED], [4.4, 3.2, 2.2]))
        style.update(markersize=size, markeredgewidth=size / 5.5, zorder=3)
    axes.plot(rows[x].to_numpy(float), rows[y].to_numpy(float), ls="", label=label, **style)


def is_wide(values: Floats, ratio: float = 30) -> bool:
    """Say whether a linear scale would squeeze most of these values into a corner."""
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() > ratio * values.min())


def padded(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Return the limits of an axis for these values, with a share of their range to spare at each end."""
    low = float(np.nanmin(values))
    high = float(np.nanmax(values))
    span = high - low
    if not span > 1e-9 * abs(high):  # the values are all alike
        span = abs(high) or 1
    return low - share * span, high + share * span
