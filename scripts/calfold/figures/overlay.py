"""Where every goal is met, on one plane through the best setting."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from calfold.base.wording import printable, series
from calfold.figures.plot import Plot
from calfold.figures.style import BLUE, INK, ORANGE, PALE
from calfold.figures.surface import View, outside, plane, view_of
from calfold.results.tables.records import records
from calfold.results.verdict.findings import Findings

_COLOURS = (BLUE, ORANGE, "#1b7f5c", "#8e4a9e", "#a3262a", INK)
_BOUNDS = {"maximum": ["low"], "minimum": ["high"], "target": ["low", "high"]}


def overlay(view: View, varied: Sequence[int]) -> Plot:
    results, grid = view.findings.results, plane(view, varied)
    names = [view.design.factors[index].name for index in varied]
    data, margins = pd.DataFrame(grid.settings[:, varied], columns=names), [-outside(view, grid.settings)]
    goals = records(results.tables.optimisation.dropna(subset="goal"))
    for row, colour, dashes in zip(goals, itertools.cycle(_COLOURS), itertools.cycle(["-", "-.", ":", "--"])):
        data[f"fitted {row['name']}"] = z = view_of(Findings(results, row["name"])).predict(grid.settings)
        bounds = [row[side] for side in _BOUNDS[row["goal"]]]
        margins += [
            (z - row[side]) / (row["high"] - row["low"]) * (1 if side == "low" else -1)
            for side in _BOUNDS[row["goal"]]
        ]
        if crossed := [bound for bound in bounds if z.min() < bound < z.max()]:
            grid.contour(z, crossed, colors=colour, linewidths=1, linestyles=dashes)
            sign = {"maximum": "≥ ", "minimum": "≤ ", "target": ""}[row["goal"]]
            label = printable(f"{row['name'][:24]} {sign}{' to '.join(f'{bound:.4g}' for bound in bounds)}")
            grid.axes.plot([], [], dashes, color=colour, lw=1, label=label)
    data["acceptable"] = (least := np.min(margins, axis=0)) > 0
    if least.max() > 0:
        grid.fill(least, [0, np.inf], colors=[PALE], zorder=0)
    caption = f"In the shaded area, every response is acceptable{view.held(varied)}."
    return Plot(
        grid.axes, f"Overlay of the goals over {series(names)}", view.heading(), caption, data, shape=1
    )
