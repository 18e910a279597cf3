"""A plot before it is laid out, and the marks that several plots share."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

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


def new_axes(x: str, y: str = "") -> Axes:
    figure = Figure(figsize=(WIDTH, WIDTH), dpi=DPI)
    FigureCanvasAgg(figure)
    return figure.add_axes((0, 0, 1, 1), xlabel=x, ylabel=y)


def mark_samples(axes: Axes, rows: pd.DataFrame, x: str, y: str, source: str, label: str, n: int) -> None:
    """`n` counts the samples of every series in the plot."""
    size = float(np.interp(n, [30, 300, CROWDED], [4.4, 3.2, 2.2]))
    style: dict[str, Any] = MARKS[source] | {"markersize": size}
    if n > CROWDED:
        style |= {"markersize": 1.5, "markeredgewidth": 0, "markerfacecolor": style["color"], "alpha": 0.5}
    else:
        style |= {"markeredgewidth": size / 5.5, "zorder": 3}
    axes.plot(
        rows[x].to_numpy(float), rows[y].to_numpy(float), ls="", label=label, rasterized=n > CROWDED, **style
    )


def is_wide(values: Floats, ratio: float = 30) -> bool:
    """Whether a linear scale would squeeze most of these values into a corner."""
    values = values[np.isfinite(values)]
    return bool(len(values) and values.min() > 0 and values.max() > ratio * values.min())


def padded(values: Floats, share: float = 0.05) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = share * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
    return low - margin, high + margin
