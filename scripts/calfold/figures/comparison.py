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


def models_compared(findings: Findings) -> Plot:
    models = list(findings.summary)
    checked = all(findings.rmse(model, "double-cv") for model in models if findings.rmse(model, "cv"))
    sources = ("double-cv" if checked else "cv", "prediction")
    data = pd.DataFrame(
        [row for source in sources for model in models if (row := findings.rmse(model, source))]
    )
    axes, groups = new_axes(labelled("RMSE", findings.unit)), data.groupby("source", sort=False)
    for index, (source, rows) in enumerate(groups):
        y = rows["model"].map(models.index) + 0.32 * (index - (groups.ngroups - 1) / 2)
        style = MARKS[str(source)]
        axes.hlines(y, rows["lower"], rows["upper"], color=style["color"], linewidth=1)
        label = f"{SOURCES[str(source)]}, n = {rows['n'].iloc[0]:,}"
        style = style | {"markerfacecolor": "white"} if "markerfacecolor" in style else style
        axes.plot(rows["value"], y, ls="", ms=4.4, label=label, **style)
    _from_zero(axes, data[["value", "upper"]].to_numpy(float))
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
    rows = findings.rows("predictions", source="cv")
    squares = (rows["error"] ** 2).groupby([rows["model"], rows["repeat"]], sort=False)
    data = (squares.mean(skipna=False) ** 0.5).rename("RMSECV").reset_index()
    models, axes = list(findings.summary), new_axes(labelled("RMSECV", findings.unit))
    axes.plot(data["RMSECV"], data["model"].map(models.index), ls="", label="one repeat", **MARKS["cv"])
    pooled = [row["RMSECV"] for row in findings.summary.values()]
    axes.plot(pooled, range(len(models)), "|", color=INK, ms=11, mew=1, label="pooled")
    _from_zero(axes, data["RMSECV"].to_numpy(float))
    n, repeats = findings.summary[findings.model]["n_calibration"], data["repeat"].nunique()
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
    rows, summary = findings.rows("permutations", model=findings.model), findings.summary[findings.model]
    shuffled, observed = rows["RMSECV"].dropna().to_numpy(float), rows["observed"].iloc[0]
    axes = new_axes(labelled("RMSECV", findings.unit), "Shuffles")
    both = np.append(shuffled, observed)
    if wide := is_wide(both, 100):
        axes.set_xscale("log")
    edges = np.geomspace(both.min(), both.max(), 61) if wide else np.linspace(0, both.max() * 1.02 or 1, 61)
    axes.stairs(np.histogram(shuffled, edges)[0], edges, fill=True, color=BLUE, alpha=0.45, label="shuffled")
    axes.axvline(observed, color=ORANGE, linewidth=1.4, label="as measured")
    p = p_statement(summary["permutation_p"])
    return Plot(
        axes,
        "Permutation test",
        [findings.heading(findings.model, "cv"), f"{len(rows):,} shuffles, {p}"],
        f"The references were shuffled {len(rows):,} times, and the selection was repeated each time ({p}). "
        "A model that has learnt something lies to the left of nearly all shuffles.",
        rows.rename(columns={"observed": "RMSECV_observed"}),
        counted="y",
    )


def _from_zero(axes: Axes, values: Floats) -> None:
    axes.grid(axis="x", color=PALE, linewidth=0.4)
    if is_wide(values):
        axes.set_xscale("log")
    else:
        axes.set_xlim(0, 1.06 * np.nanmax(values) or 1)


def _names(findings: Findings, models: list[str]) -> list[str]:
    return [model + " (winner)" * (model == findings.winner and len(models) > 1) for model in models]
