"""Which samples are unlike the rest, and which pull on the fit."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from calfold.base.wording import count
from calfold.figures.plot import Plot, mark_samples, new_axes
from calfold.figures.style import GUIDE
from calfold.figures.suspects import name_suspects
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.worst import with_limits


def distances(findings: Findings) -> Plot:
    """Plot each sample's T² against its Q, with the limits, and name the suspects."""
    rows = with_limits(findings)
    limits = findings.rows("limits", model=findings.model).iloc[-1]
    axes = new_axes("Hotelling's T²", "Q, the squared distance from the model")
    for source, block in rows.groupby("source"):
        mark_samples(axes, block, "T2", "Q", str(source), f"{source}, n = {len(block):,}", len(rows))
    _draw_limits(axes, limits["T2_calibration"], limits["Q_calibration"], "--")
    caption = (
        "T² is a sample's distance from the centre within the model's space, and Q its squared distance from "
        f"that space. Dashed lines are the {limits['level']:.0%} limits for the samples that were fitted."
    )
    if (rows["source"] == "prediction").any():
        _draw_limits(axes, limits["T2_new"], limits["Q"], ":")
        caption += " Dotted lines are those for new samples, which lie farther out."
    axes.set(**_distance_scale("x", rows["T2"], rows["T2_limit"].max()))
    axes.set(**_distance_scale("y", rows["Q"], rows["Q_limit"].max()))

    name_suspects(axes, rows, findings.rows("suspects"), "T2", "Q")
    return Plot(
        axes,
        "T² against Q",
        [f"{findings.response}, {findings.model}: {count(limits['dimensions'], 'dimension')}"],
        caption,
        rows.drop(columns="excess"),
        samples=("T2", "Q"),
        shape=0.8,
    )


def _draw_limits(axes: Axes, t2: float, q: float, dashes: str) -> None:
    axes.axvline(t2, ls=dashes, **GUIDE)
    axes.axhline(q, ls=dashes, **GUIDE)


def _distance_scale(axis: str, values: pd.Series, limit: float) -> dict[str, Any]:
    """Return the settings of the "x" or "y" axis: from zero, or logarithmic if a sample is far out."""
    if values.max() > 5 * limit and values.min() > 0:
        return {f"{axis}scale": "log"}
    top = max(values.max(), limit) or 1
    return {f"{axis}lim": (-0.02 * top, 1.08 * top)}


def influence(findings: Findings) -> Plot:
    """Plot each calibration sample's studentized residual against its leverage, and name the suspects."""
    rows = findings.rows("diagnostics", model=findings.model, source="calibration")
    x = "leverage"
    y = "studentized_residual"
    axes = new_axes("Leverage", "Studentized residual")
    mark_samples(axes, rows, x, y, "calibration", "", len(rows))
    for level in (-3, 0, 3):
        axes.axhline(level, ls="--" if level else "-", **GUIDE)
    reach = 1.12 * max(rows[y].abs().max(), 3)
    axes.set(xlim=(0, 1.08 * rows[x].max()), ylim=(-reach, reach))
    name_suspects(axes, rows, findings.rows("suspects"), x, y)
    return Plot(
        axes,
        "Residuals against leverage",
        [findings.heading(findings.model, "calibration")],
        "A sample far to the right and far from zero pulls the fit towards itself. Dashed lines are at ±3.",
        rows,
        samples=(x, y),
        shape=0.8,
    )
