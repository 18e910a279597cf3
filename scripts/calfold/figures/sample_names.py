"""Write samples' names beside their marks, where they cover nothing. Places are in fractions of the axes."""

import itertools
import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.base.arrays import Floats
from calfold.base.names import shorten
from calfold.figures.style import INK, SMALL

# Where a name may start, from its mark: the gap across, the rise, and the side (1 is the right).
_GAPS = (0.018, 0.08, 0.16, 0.3, 0.5)
_RISES = (0, 0.07, -0.07, 0.15, -0.15, 0.3, -0.3, 0.5)
_OFFSETS = sorted(itertools.product(_GAPS, _RISES, (1, -1)), key=lambda offset: math.hypot(*offset[:2]))

_LETTER = 0.019  # the width of one
_ALONG = np.linspace(0, 1, 60)[:, None]  # the points that stand for a line


def name_samples(axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    """Name each row's sample, as near its mark as other marks, lines and names allow.

    A column `ending` holds what follows each name.
    """
    axes.autoscale_view()
    taken = _drawn_points(axes)
    marks = (axes.transData - axes.transAxes).transform(rows[[x, y]].to_numpy(float))
    endings = rows["ending"] if "ending" in rows else [""] * len(rows)
    for sample, ending, (across, up) in zip(rows["sample"], endings, marks, strict=True):
        name = shorten(sample, 14) + ending
        for gap, rise, side in _OFFSETS:
            start = across + side * gap
            level = up + rise
            width = side * _LETTER * len(name)  # negative to the left
            if not _is_free(start, level, width, taken):
                continue
            align = "left" if side > 0 else "right"
            axes.text(start, level, name, transform=axes.transAxes, size=SMALL - 1, ha=align, va="center")
            if rise or gap > 0.05:  # too far to do without a line to its mark
                axes.plot([across, start], [up, level], transform=axes.transAxes, color=INK, lw=0.4, zorder=4)
            edges = [(start, level + edge) + _ALONG * (width, 0) for edge in (-0.02, 0.02)]
            taken = np.vstack([taken, *edges])
            break


def _drawn_points(axes: Axes) -> Floats:
    """Return the places (m, 2) of all the marks, and of points along each straight line."""
    points = []
    for line in axes.lines:
        places = (line.get_transform() - axes.transAxes).transform(line.get_xydata())
        if line.get_linestyle() == "None":
            points.append(places)
        else:
            points.append(places[0] + _ALONG * (places[1] - places[0]))
    return np.vstack(points)


def _is_free(start: float, level: float, width: float, taken: Floats) -> bool:
    """Say whether a name would lie within the axes, and clear of every point that is taken."""
    if not (0 < start + width < 1 and 0.03 < level < 0.98):
        return False
    centre = (start + width / 2, level)
    half_size = (abs(width) / 2 + 0.008, 0.028)
    covered = (np.abs(taken - centre) < half_size).all(axis=1)
    return not covered.any()
