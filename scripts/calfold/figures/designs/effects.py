"""A design's effects, and the scale of its response."""

from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import chdtri

from calfold.base.wording import printable
from calfold.designs.analyse.effects import LENTH
from calfold.figures.coefficients import MOST_TERMS, by_term
from calfold.figures.plot import Plot, new_axes
from calfold.figures.style import BLUE, GUIDE, ORANGE, SMALL
from calfold.metrics.inference import ALPHA
from calfold.results.verdict.findings import Findings
from calfold.results.wording import fitted_scale

_FEWEST_NAMED = 3  # of the largest effects
_MOST_NAMED = 8


def half_normal(findings: Findings) -> Plot:
    """Plot the sizes of a two-level design's effects against the quantiles that noise would give them."""
    rows = findings.rows("effects", model=findings.model)
    rows = rows.assign(size=rows["effect"].abs()).sort_values("size", kind="stable")
    m = len(rows)
    rows["quantile"] = [NormalDist().inv_cdf(0.5 + (rank + 0.5) / (2 * m)) for rank in range(m)]
    top = rows["quantile"].max()
    right = 1.05 * max(rows["size"].max(), rows["margin"].fillna(0).max()) or 1

    scale = fitted_scale(findings.response, findings.unit, findings.summary[findings.model]["transform"])
    axes = new_axes(f"Size of the effect on {scale}", "Half-normal quantile")
    is_active = rows["active"].astype(bool)
    margin_decides = is_active.equals(rows["size"] > rows["margin"])  # a reduction may differ
    judged = rows[["method", "margin", "standard_error"]].dropna()
    for method, margin, error in judged.groupby("method").median().itertuples():
        axes.plot([0, error * top], [0, top], **GUIDE, label="noise")
        if margin_decides:
            label = "Lenth's margin" if method == LENTH else "95% margin"
            axes.axvline(margin, ls="--", **GUIDE, label=label)
    inactive = rows[~is_active]
    if len(inactive):
        label = "inactive" if len(judged) else "effect"
        axes.plot(inactive["size"], inactive["quantile"], "o", color=BLUE, label=label)
    active = rows[is_active]
    if len(active):
        axes.plot(active["size"], active["quantile"], "s", color=ORANGE, label="active")
    _name_effects(axes, rows.tail(int(np.clip(len(active), _FEWEST_NAMED, _MOST_NAMED))), right / 2)
    axes.set(xlim=(0, right), ylim=(0, 1.08 * top))
    caption = "Effects that are only noise follow a line from the origin."
    if margin_decides and len(judged):
        caption += " Active ones lie to the right of the margin."
    return Plot(axes, "Half-normal plot", [findings.heading(findings.model, "calibration")], caption, rows)


def _name_effects(axes: Axes, rows: pd.DataFrame, middle: float) -> None:
    """Write each effect's term beside its mark, on the side that faces the middle of the plot."""
    for term, size, quantile in rows[["term", "size", "quantile"]].to_numpy():
        to_the_left = size > middle
        axes.annotate(
            printable(term[:30]),
            xy=(size, quantile),
            xytext=(-5 if to_the_left else 5, 0),
            textcoords="offset points",
            ha="right" if to_the_left else "left",
            va="center",
            size=SMALL,
        )


def effect_sizes(findings: Findings) -> Plot:
    """Plot a two-level design's effects with their 95% intervals, the largest first."""
    rows = findings.rows("effects", model=findings.model)
    rows = rows.sort_values("effect", key=abs, ascending=False, kind="stable")
    shown = rows.head(MOST_TERMS)
    scale = fitted_scale(findings.response, findings.unit, findings.summary[findings.model]["transform"])
    axes = by_term(shown["effect"], f"Effect on {scale}", guide=0)
    places = np.arange(len(shown))
    effects, margins = shown[["effect", "margin"]].to_numpy(float).T
    axes.hlines(places, effects - margins, effects + margins, color=BLUE, linewidth=1)
    is_active = shown["active"].to_numpy(bool)
    if is_active.any():
        axes.plot(effects[is_active], places[is_active], "s", color=ORANGE, label="active")
    caption = f"The change in {scale} from each contrast's low runs to its high, with 95% intervals."
    if len(shown) < len(rows):
        caption += f" The {len(shown)} largest of {len(rows):,} are shown."
    heading = [findings.heading(findings.model, "calibration")]
    return Plot(axes, "Effects", heading, caption, rows, rows=shown["term"].tolist())


def box_cox(findings: Findings) -> Plot:
    """Plot the log-likelihood of each power of the response, with its 95% limit."""
    rows = findings.rows("boxcox", model=findings.model)
    axes = new_axes("Power of the response", "Log-likelihood, less its highest")
    axes.plot(rows["power"], rows["log_likelihood"], color=BLUE)
    axes.axhline(-chdtri(1, ALPHA) / 2, ls="--", **GUIDE, label="95% limit")
    axes.set_ylim(max(rows["log_likelihood"].min(), -10) - 2, 0.5)
    caption = (
        "Powers above the line suit the runs: 1 is no transform, 0.5 the square root and 0 the logarithm."
    )
    return Plot(axes, "Box–Cox profile", [findings.heading(findings.model, "calibration")], caption, rows)
