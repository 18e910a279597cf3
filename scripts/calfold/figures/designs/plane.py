"""The ground on which contours are drawn: a rectangle of two factors, or a triangle of three parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.contour import ContourSet
from matplotlib.ticker import MaxNLocator

from calfold.base.arrays import Floats
from calfold.base.wording import printable
from calfold.figures.designs.view import View
from calfold.figures.plot import new_axes, padded
from calfold.figures.style import GREY, INK, ORANGE, SMALL

_GRID = 41  # points along each side
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])  # of the triangle
_STAR: dict[str, Any] = {"marker": "*", "ms": 10, "mfc": ORANGE, "mec": INK, "mew": 0.5, "ls": ""}


@dataclass(frozen=True)
class Plane:
    """A grid of settings on new axes. Places are in the axes' coordinates."""

    axes: Axes
    x: Floats  # (grid, grid)
    y: Floats  # likewise
    settings: Floats  # (grid², factors)
    runs: Floats  # (n, 2): their places
    point: Floats  # (2,): the place of the view's setting

    def contour(self, z: Floats, levels: Any, **style: Any) -> ContourSet:
        """Draw the lines at which z, a value for each setting, crosses the levels."""
        return self.axes.contour(self.x, self.y, z.reshape(self.x.shape), levels, **style)

    def fill(self, z: Floats, levels: Any, **style: Any) -> ContourSet:
        """Shade the areas in which z, a value for each setting, lies between the levels."""
        return self.axes.contourf(self.x, self.y, z.reshape(self.x.shape), levels, **style)


def draw_plane(view: View, varied: Sequence[int]) -> Plane:
    """Lay a grid over two factors or three parts, and mark the region's edge, the runs and the setting."""
    plane = _rectangle(view, varied) if len(varied) == 2 else _triangle(view, varied)
    axes = plane.axes
    beyond = beyond_region(view, plane.settings)
    if beyond.min() < 0 < beyond.max():
        plane.contour(beyond, [0], colors=INK, linewidths=0.7, linestyles="dashed", zorder=3)
        axes.plot([], [], "--", color=INK, lw=0.7, label="edge of the region")
    runs = np.unique(plane.runs.round(9), axis=0)
    size = 4 if len(runs) < 100 else 1.5
    rasterized = len(runs) > 1000
    axes.plot(*runs.T, "o", mfc="white", mec=INK, ms=size, label="runs", rasterized=rasterized, zorder=4)
    if view.point:
        axes.plot(*plane.point, label=view.point, zorder=5, **_STAR)
    return plane


def _rectangle(view: View, varied: Sequence[int]) -> Plane:
    """Lay a grid over two factors, a little beyond their runs."""
    across, up = varied
    x, y = np.meshgrid(
        np.linspace(*padded(view.runs[:, across]), _GRID),
        np.linspace(*padded(view.runs[:, up]), _GRID),
    )
    axes = new_axes(view.label(across), view.label(up))
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()))
    settings = view.at({across: x.ravel(), up: y.ravel()})
    return Plane(axes, x, y, settings, view.runs[:, varied], view.setting[varied])


def _triangle(view: View, varied: Sequence[int]) -> Plane:
    """Lay a grid over three parts of a mixture. Each corner gives one part all that the others can spare."""
    factors = [view.design.factors[index] for index in varied]
    low = np.array([factor.low for factor in factors])
    spare = max(view.setting[varied].sum() - low.sum(), 1e-9)

    axes = new_axes("")
    axes.set(xlim=(-0.14, 1.14), ylim=(-0.24, 1.04))
    axes.set_axis_off()
    axes.fill(*_CORNERS.T, fc="none", ec=GREY, lw=0.6)
    for corner, factor in enumerate(factors):
        _draw_scale(axes, corner, factor.name, factor.low, spare)

    steps = np.linspace(0, 1, _GRID)
    along, up = np.meshgrid(steps, steps)
    shares = np.stack([(1 - up) * (1 - along), (1 - up) * along, up], axis=-1)  # (grid, grid, 3)
    places = shares @ _CORNERS
    amounts = (low + spare * shares).reshape(-1, 3)
    settings = view.at(dict(zip(varied, amounts.T, strict=True)))

    runs = view.runs[:, varied]
    above_low = runs[(runs > low).any(axis=1)] - low
    run_places = above_low / above_low.sum(axis=1, keepdims=True) @ _CORNERS
    point = (view.setting[varied] - low) / spare @ _CORNERS
    return Plane(axes, places[..., 0], places[..., 1], settings, run_places, point)


def _draw_scale(axes: Axes, corner: int, name: str, low: float, spare: float) -> None:
    """Draw a part's scale along the edge that leads to its corner, and the lines on which it is constant."""
    end, other, start = np.roll(_CORNERS, -corner, axis=0)
    outwards = start - other  # along those lines
    for amount in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, low + spare):
        share = (amount - low) / spare
        if -1e-9 < share < 1 + 1e-9:
            on_edge = start + share * (end - start)
            across = np.array([on_edge + 0.025 * outwards, other + share * (end - other)])
            axes.add_collection(LineCollection([across], colors=GREY, lw=0.25, zorder=2), autolim=False)
            x, y = on_edge + 0.075 * outwards
            axes.text(x, y, f"{amount:.4g}", size=SMALL - 0.5, ha="center", va="center")
    middle = (start + end) / 2
    x, y = middle + 0.19 * (middle - other) / np.linalg.norm(middle - other)
    axes.text(x, y, printable(name[:24]), rotation=(60, 0, -60)[corner], ha="center", va="center")


def beyond_region(view: View, settings: Floats) -> Floats:
    """Measure how far each setting is beyond the design's region, smoothly enough to draw its edge at 0."""
    X = view.model.inputs(np.nan_to_num(settings))
    factors = view.design.factors
    numeric = [index for index, factor in enumerate(factors) if not factor.levels]
    low = np.array([factors[index].low for index in numeric])
    high = np.array([factors[index].high for index in numeric])
    coded = np.abs(2 * X[:, numeric] - low - high) / (high - low)
    excess = np.column_stack([coded, np.sqrt(view.design.reach(X))]) - 1.001
    excess = np.hstack([excess, -2 * view.model.room(np.nan_to_num(settings)) - 0.001])
    # A bound that is met by the same amount over the whole plane would only flatten the measure.
    matters = (np.ptp(excess, axis=0) > 1e-9) | (excess[0] > 0)
    return excess[:, matters].max(axis=1, initial=-1)
