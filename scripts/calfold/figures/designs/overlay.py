"""Where every goal is met, on one plane through the best setting."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.names import find_name
from calfold.base.wording import printable, series
from calfold.config.optimise import Goal
from calfold.designs.optimise.forecast import acceptable_range, can_fail
from calfold.figures.designs.plane import Plane, beyond_region, draw_plane
from calfold.figures.designs.view import View, view_of
from calfold.figures.plot import Plot
from calfold.figures.style import BLUE, INK, ORANGE, PALE
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings

_COLOURS = (BLUE, ORANGE, "#1b7f5c", "#8e4a9e", "#a3262a", INK)
_DASHES = ("-", "-.", ":", "--")


def overlay(view: View, varied: Sequence[int]) -> Plot:
    """Plot the bounds of every goal over the varied factors, and shade where all are met."""
    results = view.findings.results
    plane = draw_plane(view, varied)
    names = view.names(varied)
    data = pd.DataFrame(plane.settings[:, varied], columns=names)
    margins = [-beyond_region(view, plane.settings)]  # each is positive where its bound is met
    styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_DASHES))
    for (name, goal), (colour, dashes) in zip(bounded_goals(results).items(), styles, strict=False):
        z = view_of(Findings(results, name)).predict(plane.settings)
        data[f"fitted {name}"] = z
        low, high = acceptable_range(goal)
        margins.append(np.minimum(z - low, high - z) / (np.ptp(z) or 1))
        _draw_bounds(plane, z, name, goal, colour, dashes)
    least = np.min(margins, axis=0)
    data["acceptable"] = least > 0
    if least.max() > 0:
        plane.fill(least, [0, np.inf], colors=[PALE], zorder=0)
    title = f"Overlay of the goals over {series(names)}"
    caption = f"In the shaded area, every limit that was set is met{view.held(varied)}."
    return Plot(plane.axes, title, view.heading(), caption, data, shape=1)


def bounded_goals(results: Results) -> dict[str, Goal]:
    """Return, by response, the goals for which the study says what is unacceptable."""
    goals = results.study.optimise.goals if results.study.optimise else {}
    responses = results.study.data.responses
    return {
        find_name(name, responses, "optimise.goals"): goal for name, goal in goals.items() if can_fail(goal)
    }


def _draw_bounds(plane: Plane, z: Floats, name: str, goal: Goal, colour: str, dashes: str) -> None:
    """Draw the lines at which a fitted response z crosses its goal's bounds, if it does."""
    low, high = acceptable_range(goal)
    crossed = [bound for bound in (low, high) if z.min() < bound < z.max()]
    if not crossed:
        return
    plane.contour(z, crossed, colors=colour, linewidths=1, linestyles=dashes)
    if np.isinf(high):
        limits = f"≥ {low:.4g}"
    elif np.isinf(low):
        limits = f"≤ {high:.4g}"
    else:
        limits = f"{low:.4g} to {high:.4g}"
    plane.axes.plot([], [], dashes, color=colour, lw=1, label=printable(f"{name[:24]} {limits}"))
