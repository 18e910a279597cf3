"""A design's effects, its categorical factors, and the scale of its response."""

import itertools
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.special import chdtri

from calfold.base.wording import labelled, printable, series
from calfold.designs.analyse.effects import LENTH
from calfold.figures.plot import Plot, new_axes
from calfold.figures.style import BLUE, GUIDE, ORANGE, SHADES, SMALL
from calfold.figures.surface import View
from calfold.metrics.inference import ALPHA
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

_NAMED = 3, 8  # the least and the most of the largest effects


def half_normal(findings: Findings) -> Plot:
    rows = findings.rows("effects", model=findings.model)
    rows = rows.assign(size=rows["effect"].abs()).sort_values("size", kind="stable")
    count, active = len(rows), rows["active"].astype(bool)
    rows["quantile"] = [NormalDist().inv_cdf(0.5 + (place + 0.5) / (2 * count)) for place in range(count)]
    scale = fitted_scale(findings.response, findings.unit, findings.summary[findings.model]["transform"])
    axes, top = new_axes(f"Size of the effect on {scale}", "Half-normal quantile"), rows["quantile"].max()
    judged = rows[["method", "margin", "standard_error"]].dropna()
    for method, margin, error in judged.groupby("method").median().itertuples():
        axes.plot([0, error * top], [0, top], **GUIDE, label="noise")
        axes.axvline(margin, ls="--", **GUIDE, label="Lenth's margin" if method == LENTH else "95% margin")
    for own, label, marker, colour in ((~active, "inactive", "o", BLUE), (active, "active", "s", ORANGE)):
        if own.any():
            axes.plot(rows["size"][own], rows["quantile"][own], marker, color=colour, label=label)
    reach = 1.05 * max(rows["size"].max(), rows["margin"].fillna(0).max()) or 1
    named = rows.tail(int(np.clip(active.sum(), *_NAMED)))
    for term, size, quantile in named[["term", "size", "quantile"]].to_numpy():
        left = size > reach / 2
        axes.annotate(
            printable(term[:30]), (size, quantile), (-5 if left else 5, 0), textcoords="offset points",
            ha="right" if left else "left", va="center", size=SMALL,
        )  # fmt: skip
    axes.set(xlim=(0, reach), ylim=(0, 1.08 * top))
    caption = "Effects that are only noise follow the line. Active ones lie to the right of the margin."
    return Plot(axes, "Half-normal plot", [findings.heading(findings.model, "calibration")], caption, rows)


def level_means(view: View, varied: Sequence[int]) -> Plot:
    """Over the levels of one categorical factor, with a mark for each level of a second."""
    findings = view.findings
    names = [view.design.factors[index].name for index in varied]
    levels = [findings.results.predictors.levels[name] for name in names]
    known = (np.flatnonzero(np.isfinite(view.response.codes[index])) for index in varied)
    codes = np.array(list(itertools.product(*known)))
    z = view.predict(view.at(dict(zip(varied, codes.T * 1.0, strict=True))))
    axes = new_axes(f"Fitted {labelled(findings.response, findings.unit)}")
    for code, marker in zip(np.unique(codes[:, -1]) if varied[1:] else [None], itertools.cycle("os^Dv<>p")):
        own = slice(None) if code is None else codes[:, 1] == code
        label = None if code is None else printable(f"{names[1]} {levels[1][code]}"[:40])
        colour = BLUE if code is None else SHADES(code / (len(levels[1]) - 1))
        axes.plot(z[own], codes[own, 0], marker=marker, color=colour, lw=0.7 * len(varied[1:]), label=label)
    cells = {name: np.array(each)[own] for name, each, own in zip(names, levels, codes.T, strict=True)}
    data, rows = pd.DataFrame(cells).assign(fitted=z), [f"{names[0]} {level}" for level in levels[0]]
    caption = f"The fitted {findings.response}{view.held(varied)}."
    caption += " Lines that are not parallel show an interaction." * len(varied[1:])
    return Plot(axes, f"Response to {series(names)}", view.heading(), caption, data, rows=rows)


def box_cox(findings: Findings) -> Plot:
    rows = findings.rows("boxcox", model=findings.model)
    axes = new_axes("Power of the response", "Log-likelihood, less its highest")
    axes.plot(rows["power"], rows["log_likelihood"], color=BLUE)
    axes.axhline(-chdtri(1, ALPHA) / 2, ls="--", **GUIDE, label="95% limit")
    axes.set_ylim(max(rows["log_likelihood"].min(), -10) - 2, 0.5)
    caption = (
        "Powers above the line suit the runs: 1 is no transform, 0.5 the square root and 0 the logarithm."
    )
    return Plot(axes, "Box–Cox profile", [findings.heading(findings.model, "calibration")], caption, rows)
