"""The fitted response along one factor, whether numeric or categorical."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from calfold.base.wording import labelled, printable, series
from calfold.figures.designs.view import View
from calfold.figures.plot import Plot, mark_samples, new_axes
from calfold.figures.style import BLUE, ORANGE, SHADES

_POINTS = 205  # along a curve
_MARKERS = "os^Dv<>p"


def curve(view: View, varied: Sequence[int]) -> Plot:
    """Plot the runs and the fitted response over one factor, or over the first of a mixture's two parts."""
    findings = view.findings
    index = varied[0]
    factor = view.design.factors[index]
    x = np.linspace(factor.low, factor.high, _POINTS)
    values = {index: x}
    if len(varied) == 2:
        values[varied[1]] = view.setting[varied].sum() - x
    z = view.predict(view.at(values))

    shown = findings.results.shown[findings.response]
    runs = pd.DataFrame({"sample": shown.samples, "setting": view.runs[:, index]})
    runs["reference"] = shown.references
    axes = new_axes(view.label(index), labelled(findings.response, findings.unit))
    axes.plot(x, z, color=BLUE, label="fitted")
    mark_samples(axes, runs, "setting", "reference", "calibration", "runs", len(runs))
    return Plot(
        axes,
        f"Response to {factor.name}",
        view.heading(),
        f"The line is the fitted {findings.response}{view.held(varied)}.",
        pd.concat([runs, pd.DataFrame({"setting": x, "fitted": z})]),
        samples=("setting", "reference"),
    )


def interaction(view: View, varied: Sequence[int]) -> Plot:
    """Plot the fitted response over one factor, at the lowest and the highest setting of another."""
    findings = view.findings
    across, other = (view.design.factors[index] for index in varied)
    x = np.linspace(across.low, across.high, _POINTS)
    axes = new_axes(view.label(varied[0]), f"Fitted {labelled(findings.response, findings.unit)}")
    lines = []
    for level, colour, dashes in ((other.low, BLUE, "-"), (other.high, ORANGE, "--")):
        z = view.predict(view.at({varied[0]: x, varied[1]: np.full(len(x), level)}))
        axes.plot(x, z, dashes, color=colour, label=printable(f"{other.name[:24]} = {level:.4g}"))
        lines.append(pd.DataFrame({across.name: x, other.name: level, f"fitted {findings.response}": z}))
    caption = (
        f"The fitted {findings.response}{view.held(varied)}. Lines that are not parallel show an interaction."
    )
    return Plot(
        axes, f"Interaction of {series(view.names(varied))}", view.heading(), caption, pd.concat(lines)
    )


def level_means(view: View, varied: Sequence[int]) -> Plot:
    """Plot the fitted response at each level of one categorical factor, and of a second if one is given."""
    findings = view.findings
    names = view.names(varied)
    levels = [findings.results.predictors.levels[name] for name in names]
    known = [np.flatnonzero(np.isfinite(view.model.codes[index])) for index in varied]
    codes = np.array(list(itertools.product(*known)))  # (combinations, varied factors)
    z = view.predict(view.at(dict(zip(varied, codes.T.astype(float), strict=True))))

    axes = new_axes(f"Fitted {labelled(findings.response, findings.unit)}")
    caption = f"The fitted {findings.response}{view.held(varied)}."
    if len(varied) == 1:
        axes.plot(z, codes[:, 0], marker="o", color=BLUE, lw=0)
    else:
        for code, marker in zip(known[1], itertools.cycle(_MARKERS)):
            at_level = codes[:, 1] == code
            label = printable(f"{names[1]} {levels[1][code]}"[:40])
            colour = SHADES(code / (len(levels[1]) - 1))
            axes.plot(z[at_level], codes[at_level, 0], marker=marker, color=colour, lw=0.7, label=label)
        caption += " Lines that are not parallel show an interaction."

    data = pd.DataFrame({name: np.array(levels[i])[codes[:, i]] for i, name in enumerate(names)})
    data["fitted"] = z
    rows = [f"{names[0]} {level}" for level in levels[0]]
    return Plot(axes, f"Response to {series(names)}", view.heading(), caption, data, rows=rows)
