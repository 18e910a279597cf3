"""Models against each other, against other folds, and against chance."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.base.arrays import Floats
from calfold.base.rounding import p_statement
from calfold.base.wording import labelled
from calfold.figures.plot import Plot, is_wide, new_axes
from calfold.figures.style import BLUE, INK, MARKS, ORANGE, PALE
from calfold.results.verdict.findings import Findings
from calfold.results.wording import SOURCES

_BINS = 60


def models_compared(findings: Findings) -> Plot:
    """Plot each model's RMSE with its interval, in cross-validation and on the prediction block."""
    models = list(findings.summary)
    validated = [model for model in models if findings.rmse(model, "cv")]
    all_have_double_cv = all(findings.rmse(model, "double-cv") for model in validated)
    sources = ("double-cv" if all_have_double_cv else "cv", "prediction")
    rmse_rows = [findings.rmse(model, source) for source in sources for model in models]
    data = pd.DataFrame([row for row in rmse_rows if row])

    axes = new_axes(labelled("RMSE", findings.unit))
    by_source = data.groupby("source", sort=False)
    for index, (source, rows) in enumerate(by_source):
        offset = 0.32 * (index - (by_source.ngroups - 1) / 2)
        y = rows["model"].map(models.index) + offset
        style = MARKS[str(source)].copy()
        if "markerfacecolor" in style:  # an open mark hides the bar behind it
            style["markerfacecolor"] = "white"
        axes.hlines(y, rows["lower"], rows["upper"], color=style["color"], linewidth=1)
        label = f"{SOURCES[str(source)]}, n = {rows['n'].iloc[0]:,}"
        axes.plot(rows["value"], y, ls="", ms=4.4, label=label, **style)
    _scale_errors(axes, data[["value", "upper"]].to_numpy(float))
    return Plot(
        axes,
        "Models compared",
        [f"{findings.response}: each model at its chosen setting"],
        "Bars are 95% intervals. The models predict the same samples, so a paired test can tell two of them "
        "apart even where their bars overlap.",
        data,
        rows=_names(findings, models),
    )


def repeat_spread(findings: Findings) -> Plot:
    """Plot each model's RMSECV in each repeat of cross-validation, and pooled over them."""
    rows = findings.rows("predictions", source="cv")
    squares = (rows["error"] ** 2).groupby([rows["model"], rows["repeat"]], sort=False)
    data = (squares.mean(skipna=False) ** 0.5).rename("RMSECV").reset_index()
    models = list(findings.summary)
    axes = new_axes(labelled("RMSECV", findings.unit))
    axes.plot(data["RMSECV"], data["model"].map(models.index), ls="", label="one repeat", **MARKS["cv"])
    pooled = [row["RMSECV"] for row in findings.summary.values()]
    axes.plot(pooled, range(len(models)), "|", color=INK, ms=11, mew=1, label="pooled")
    _scale_errors(axes, data["RMSECV"].to_numpy(float))
    n = findings.summary[findings.model]["n_calibration"]
    repeats = data["repeat"].nunique()
    return Plot(
        axes,
        "Spread over repeats",
        [f"{findings.response}: cross-validation, {repeats} repeats, n = {n:,}"],
        "Each repeat deals the same samples into new folds. The spread shows the luck of the folds, "
        "and is no confidence interval.",
        data,
        rows=_names(findings, models),
    )


def permutation_test(findings: Findings) -> Plot:
    """Plot a histogram of the shuffles' RMSECV, with a line at the winner's own."""
    rows = findings.rows("permutations", model=findings.model)
    shuffled = rows["RMSECV"].dropna().to_numpy(float)
    observed = rows["observed"].iloc[0]
    axes = new_axes(labelled("RMSECV", findings.unit), "Shuffles")
    both = np.append(shuffled, observed)
    if is_wide(both, 100):
        axes.set_xscale("log")
        edges = np.geomspace(both.min(), both.max(), _BINS + 1)
    else:
        edges = np.linspace(0, both.max() * 1.02 or 1, _BINS + 1)
    counts, _ = np.histogram(shuffled, edges)
    axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.45, label="shuffled")
    axes.axvline(observed, color=ORANGE, linewidth=1.4, label="as measured")
    p = p_statement(findings.summary[findings.model]["permutation_p"])
    heading = findings.heading(findings.model, "cv")
    tested = ""
    if findings.is_blend:
        heading = f"{findings.response}, PLS on two chains: cross-validation"
        tested = (
            f" The test is of PLS, which stands in for the blend {findings.model}, so its RMSECV is its own."
        )
    if findings.calibration.predictors.blocks:
        tested += " It gives the spectra and covariates equal weights, which may change the RMSECV."
    return Plot(
        axes,
        "Permutation test",
        [heading, f"{len(rows):,} shuffles, {p}"],
        f"The references were shuffled {len(rows):,} times, and the selection was repeated each time ({p}). "
        f"A model that has learnt something lies to the left of nearly all shuffles.{tested}",
        rows.rename(columns={"observed": "RMSECV_observed"}),
        counted="y",
    )


def _scale_errors(axes: Axes, values: Floats) -> None:
    """Scale the x axis from zero, or logarithmically if the errors differ widely, and give it a grid."""
    axes.grid(axis="x", color=PALE, linewidth=0.4)
    if is_wide(values):
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, 1.06 * np.nanmax(values) or 1)


def _names(findings: Findings, models: list[str]) -> list[str]:
    """Return the models' names, with the winner marked if it had a rival."""
    if len(models) == 1:
        return models
    return [f"{model} (winner)" if model == findings.winner else model for model in models]
