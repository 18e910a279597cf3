"""The fitted response surface, over two factors or three parts of a mixture."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.ticker import MaxNLocator

from calfold.base.arrays import Floats
from calfold.base.rounding import decimals_for, number
from calfold.base.wording import labelled, series
from calfold.figures.designs.plane import Plane, beyond_region, draw_plane
from calfold.figures.designs.view import View
from calfold.figures.plot import Plot, padded
from calfold.figures.style import GREY, ORANGE, SMALL
from calfold.results.verdict.verdict import reach_verdict

_LABEL_BOX = {"fc": "white", "ec": "none", "alpha": 0.7, "pad": 0.8}


def contours(view: View, varied: Sequence[int]) -> Plot:
    """Plot the contours of the fitted response over the varied factors."""
    findings = view.findings
    plane = draw_plane(view, varied)
    z = view.predict(plane.settings)
    levels = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(*padded(z, 1e-6))
    bands = plane.fill(z, levels, cmap="Blues", alpha=0.6)
    lines = plane.contour(z, levels, colors=GREY, linewidths=0.4, linestyles="solid")
    names = view.names(varied)
    fitted = f"fitted {findings.response}"
    decimals = decimals_for(levels[1] - levels[0], 1)
    extremes = _mark_extremes(view, varied, plane, z, decimals + 1)
    _label_lines(plane.axes, lines, decimals)
    return Plot(
        plane.axes,
        f"Contours over {series(names)}",
        view.heading(),
        f"The {fitted}{view.held(varied)}. Beyond the region, it is an extrapolation. {extremes}".rstrip(),
        pd.DataFrame(np.column_stack([plane.settings[:, varied], z]), columns=[*names, fitted]),
        shape=1,
        shades=(bands, f"Fitted {labelled(findings.response, findings.unit)}"),
    )


def _mark_extremes(view: View, varied: Sequence[int], plane: Plane, z: Floats, decimals: int) -> str:
    """Mark the highest and lowest points of the grid within the region, and say where they are.

    A model that cannot predict gets none, and nor does a plot that marks the best setting.
    """
    inside = np.flatnonzero(beyond_region(view, plane.settings) <= 0)
    if view.point == "best setting" or not len(inside) or not reach_verdict(view.findings).status.predicts:
        return ""
    phrases = []
    for word, marker, pick in (("highest", "^", np.argmax), ("lowest", "v", np.argmin)):
        place = inside[pick(z[inside])]
        plane.axes.plot(
            plane.x.flat[place], plane.y.flat[place], marker, color=ORANGE, ms=5, label=word, zorder=5
        )
        values = zip(view.names(varied), plane.settings[place, varied], strict=True)
        where = series(f"{name} = {value:.3g}" for name, value in values)
        phrases.append(f"{word} ({number(z[place], decimals)}) near {where}")
    return f"Within it, the fit is {', and '.join(phrases)}."


def _label_lines(axes: Axes, lines: ContourSet, decimals: int) -> None:
    """Write each line's value where it is farthest from the marks and the other values.

    Matplotlib's clabel lets them collide.
    """
    to_fractions = axes.transLimits.transform  # of the axes
    marks = to_fractions(np.vstack([np.asarray(line.get_xydata())[:200] for line in axes.lines]))
    labels = np.empty((0, 2))
    for level, path in zip(lines.levels, lines.get_paths(), strict=True):
        text = number(level, decimals)
        size = np.array([0.03 + 0.025 * len(text), 0.07])
        points = np.asarray(path.vertices)
        places = to_fractions(points)
        to_labels = _clearance(places, labels, size)
        to_marks = _clearance(places, marks, size)
        to_edge = (np.minimum(places, 1 - places) / size).min(axis=1)
        free = np.flatnonzero((to_labels > 1) & (to_edge > 0.5))
        if not len(free):
            continue
        to_nearest = np.minimum.reduce([to_labels, to_marks, to_edge])
        best = free[to_nearest[free].argmax()]
        labels = np.vstack([labels, places[best]])
        x, y = points[best]
        axes.text(x, y, text, size=SMALL - 0.5, ha="center", va="center", bbox=_LABEL_BOX)


def _clearance(places: Floats, others: Floats, size: Floats) -> Floats:
    """Return how far each place is from the nearest of the others, in sizes of a label, up to 3."""
    return (np.abs(places[:, None] - others) / size).max(axis=2).min(axis=1, initial=3)
