"""Plots of a prediction table. They need no model, so `calfold score` draws them too."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.base.rounding import estimate, interval, number, supported_decimals
from calfold.base.wording import amount, capital, labelled, series
from calfold.config.study import Conventions
from calfold.figures.plot import Plot, mark_samples, new_axes, padded
from calfold.figures.style import GUIDE, MARKS
from calfold.figures.suspects import mark_suspects
from calfold.results.tables.records import Record
from calfold.results.verdict.findings import rmse_row
from calfold.results.wording import difference

_COLUMNS = ["source", "row", "sample", "reference", "prediction", "error"]


@dataclass(frozen=True)
class Predicted:
    """One source's predictions of one response."""

    response: str
    unit: str
    subject: str  # opens the heading
    source: str
    label: str  # the source in words
    rows: pd.DataFrame
    metrics: Mapping[str, Record]
    remark: str = ""
    suspects: pd.DataFrame | None = None  # the rows of suspects.csv for its block

    @property
    def kind(self) -> str:
        """Return what its errors are called: "residual" or "prediction error"."""
        return str(self.rows["kind"].iloc[0])

    @property
    def counted(self) -> str:
        """Return the source in words, with its n."""
        return f"{self.label}, n = {len(self.rows):,}"


def predicted_against_reference(shown: Predicted) -> Plot:
    """Plot the predictions against the references, on equal axes with the 1:1 line."""
    verb = "Fitted" if shown.source == "calibration" else "Predicted"
    quantity = labelled(shown.response, shown.unit)
    axes = new_axes(f"Reference {quantity}", f"{verb} {quantity}")
    limits = padded(shown.rows[["reference", "prediction"]].to_numpy(float))
    axes.plot(limits, limits, **GUIDE)
    mark_samples(axes, shown.rows, "reference", "prediction", shown.source, "", len(shown.rows))
    axes.set(xlim=limits, ylim=limits)
    crosses = ""
    if shown.suspects is not None:
        crosses = mark_suspects(axes, shown.rows, shown.suspects, limits)
    rmse = rmse_row(shown.metrics)
    r2 = shown.metrics["R2"]
    error = f"{rmse['metric']} = {amount(estimate(rmse), shown.unit)}"
    bias = amount(number(shown.metrics["bias"]["value"], supported_decimals(rmse)), shown.unit)
    bounds = f" (95% interval {interval(rmse)})" if interval(rmse) else ""
    return Plot(
        axes,
        f"{verb} against reference {shown.response}: {shown.label}",
        [f"{shown.subject}: {shown.counted}", f"{error},  bias = {bias},  R² = {estimate(r2)}"],
        f"{len(shown.rows):,} samples; {error}{bounds}. The line is 1:1. {shown.remark}{crosses}".rstrip(),
        shown.rows[_COLUMNS],
        samples=("reference", "prediction"),
        shape=1,
    )


def errors_against_prediction(shown: Sequence[Predicted], conventions: Conventions) -> Plot:
    """Plot each source's errors against its predictions."""
    verb = "Fitted" if shown[-1].source == "calibration" else "Predicted"
    axes, data = _errors(shown, "prediction", f"{verb} {labelled(shown[0].response, shown[0].unit)}")
    caption = (
        "A curve points to a missing term or transform, and a funnel to errors that grow with the level."
    )
    title = f"{_kinds(shown)}s against the prediction"
    return Plot(axes, title, _heading(shown, conventions), caption, data, ("prediction", "error"))


def errors_in_order(shown: Sequence[Predicted], conventions: Conventions) -> Plot:
    """Plot each source's errors in the order of the data's rows."""
    axes, data = _errors(shown, "row", "Row in the data")
    caption = "If the rows are in the order of measurement, a trend or a step points to drift."
    title = f"{_kinds(shown)}s in run order"
    return Plot(axes, title, _heading(shown, conventions), caption, data, ("row", "error"), counted="x")


def normal_quantiles(shown: Sequence[Predicted], conventions: Conventions) -> Plot:
    """Plot each source's sorted errors against the quantiles of a normal distribution."""
    axes = new_axes("Normal quantile", labelled(_kinds(shown), shown[0].unit))
    tables = []
    total = sum(len(each.rows) for each in shown)
    for each in shown:
        rows = each.rows[_COLUMNS].sort_values("error")
        n = len(rows)
        positions = (np.arange(1, n + 1) - 3 / 8) / (n + 1 / 4)  # Blom's
        rows["normal_quantile"] = list(map(NormalDist().inv_cdf, positions.tolist()))
        ends = rows["normal_quantile"].to_numpy()[[0, -1]]
        line = rows["error"].mean() + rows["error"].std() * ends
        axes.plot(ends, line, **GUIDE | {"color": MARKS[each.source]["color"]})
        mark_samples(axes, rows, "normal_quantile", "error", each.source, each.counted, total)
        tables.append(rows)
    caption = (
        "A line is the normal distribution with the same mean and standard deviation. "
        "Ends that bend away from it mean heavy tails: a few large errors then dominate the RMSE."
    )
    heading = _heading(shown, conventions)
    return Plot(axes, "Normal Q–Q plot", heading, caption, pd.concat(tables), ("normal_quantile", "error"))


ErrorPlot = Callable[[Sequence[Predicted], Conventions], Plot]
ERROR_PLOTS: dict[str, ErrorPlot] = {
    "errors": errors_against_prediction,
    "errors-order": errors_in_order,
    "errors-qq": normal_quantiles,
}


def _errors(shown: Sequence[Predicted], x: str, label: str) -> tuple[Axes, pd.DataFrame]:
    """Draw the errors against the column `x`, on a scale that is even about zero. Return their rows too."""
    axes = new_axes(label, labelled(_kinds(shown), shown[0].unit))
    data = pd.concat([each.rows[_COLUMNS] for each in shown])
    axes.axhline(0, **GUIDE)
    for each in shown:
        mark_samples(axes, each.rows, x, "error", each.source, each.counted, len(data))
    errors = data["error"].to_numpy(float)
    axes.set_ylim(padded(np.append(errors, -errors)))
    return axes, data


def _kinds(shown: Sequence[Predicted]) -> str:
    """Name the errors that are shown, such as "Residual or prediction error"."""
    distinct = dict.fromkeys(each.kind for each in shown)
    return capital(series(distinct, "or"))


def _heading(shown: Sequence[Predicted], conventions: Conventions) -> list[str]:
    return [f"{shown[-1].subject}: {difference(conventions)}"]
