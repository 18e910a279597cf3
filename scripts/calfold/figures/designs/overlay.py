"""Where every goal is met, on one plane through the best setting."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.wording import printable, series
from calfold.figures.designs.plane import Plane, beyond_region, draw_plane
from calfold.figures.designs.view import View, view_of
from calfold.figures.plot import Plot
from calfold.figures.style import BLUE, INK, ORANGE, PALE
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_COLOURS = (BLUE, ORANGE, "#1b7f5c", "#8e4a9e", "#a3262a", INK)
_DASHES = ("-", "-.", ":", "--")
_BOUNDS = {"maximum": ["low"], "minimum": ["high"], "target": ["low", "high"]}  # that make a value acceptable
_SIGNS = {"maximum": "≥ ", "minimum": "≤ ", "target": ""}


def overlay(view: View, varied: Sequence[int]) -> Plot:
    """Plot the bounds of every goal over the varied factors, and shade where all are met."""
    results = view.findings.results
    plane = draw_plane(view, varied)
    names = view.names(varied)
    data = pd.DataFrame(plane.settings[:, varied], columns=names)
    margins = [-beyond_region(view, plane.settings)]  # each is positive where its bound is met
    goals = records(results.tables.optimisation.dropna(subset="goal"))
    for goal, colour, dashes in zip(goals, itertools.cycle(_COLOURS), itertools.cycle(_DASHES)):
        z = view_of(Findings(results, goal["name"])).predict(plane.settings)
        data[f"fitted {goal['name']}"] = z
        for side in _BOUNDS[goal["goal"]]:
            above = (z - goal[side]) / (goal["high"] - goal["low"])
            margins.append(above if side == "low" else -above)
        _draw_bounds(plane, z, goal, colour, dashes)
    least = np.min(margins, axis=0)
    data["acceptable"] = least > 0
    if least.max() > 0:
        plane.fill(least, [0, np.inf], colors=[PALE], zorder=0)
    title = f"Overlay of the goals over {series(names)}"
    caption = f"In the shaded area, every response is acceptable{view.held(varied)}."
    return Plot(plane.axes, title, view.heading(), caption, data, shape=1)


def _draw_bounds(plane: Plane, z: Floats, goal: Record, colour: str, dashes: str) -> None:
    """Draw the lines at which a fitted response z crosses its goal's bounds, if it does."""
    bounds = [goal[side] for side in _BOUNDS[goal["goal"]]]
    crossed = [bound for bound in bounds if z.min() < bound < z.max()]
    if not crossed:
        return
    plane.contour(z, crossed, colors=colour, linewidths=1, linestyles=dashes)
    numbers = " to ".join(f"{bound:.4g}" for bound in bounds)
    label = printable(f"{goal['name'][:24]} {_SIGNS[goal['goal']]}{numbers}")
    plane.axes.plot([], [], dashes, color=colour, lw=1, label=label)
