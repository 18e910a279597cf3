"""Which samples are unlike the rest, and which pull on the fit."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.figures.plot import Plot, mark_samples, new_axes
from calfold.figures.style import GUIDE, SMALL
from calfold.read.names import shorten
from calfold.report.findings import Findings
from calfold.report.wording import count

_MOST_NAMED = 5


def distances(findings: Findings) -> Plot:
    rows = findings.rows("diagnostics", model=findings.model)
    limits = findings.rows("limits", model=findings.model).iloc[-1]
    axes = new_axes("Hotelling's T²", "Q, the squared distance from the model")
    for source, block in rows.groupby("source"):
        mark_samples(axes, block, "T2", "Q", str(source), f"{source}, n = {len(block):,}", len(rows))
    axes.axvline(limits["T2_calibration"], ls="--", **GUIDE)
    axes.axhline(limits["Q"], ls="--", **GUIDE)
    for name, column, limit in (("x", "T2", limits["T2_calibration"]), ("y", "Q", limits["Q"])):
        if rows[column].max() > 20 * limit and rows[column].min() > 0:
            axes.set(**{f"{name}scale": "log"})
        else:
            axes.set(**{f"{name}lim": np.array([-0.02, 1.08]) * (max(rows[column].max(), limit) or 1)})
    excess = np.maximum(rows["T2"] / limits["T2_calibration"], rows["Q"] / limits["Q"])
    _name_samples(axes, rows.loc[excess[excess > 1].nlargest(_MOST_NAMED).index], "T2", "Q")
    return Plot(
        axes,
        "T² against Q",
        [f"{findings.response}, {findings.model}: {count(limits['dimensions'], 'dimension')}"],
        "T² is a sample's distance from the centre within the model's space, and Q its squared distance from "
        f"that space. Dashed lines are the calibration block's {limits['level']:.0%} limits, so about one "
        "ordinary sample in a hundred lies beyond each.",
        rows.assign(T2_limit=limits["T2_calibration"], Q_limit=limits["Q"]),
        ("T2", "Q"),
        shape=0.8,
    )


def influence(findings: Findings) -> Plot:
    rows = findings.rows("diagnostics", model=findings.model, source="calibration")
    x, y = "leverage", "studentized_residual"
    axes = new_axes("Leverage", "Studentized residual")
    mark_samples(axes, rows, x, y, "calibration", "", len(rows))
    for level in (-3, 0, 3):
        axes.axhline(level, ls="--" if level else "-", **GUIDE)
    reach = 1.12 * max(rows[y].abs().max(), 3)
    axes.set(xlim=(0, 1.08 * rows[x].max()), ylim=(-reach, reach))
    flagged = rows[rows["flag"].str.contains("residual|influence")]
    _name_samples(axes, flagged.loc[flagged[y].abs().nlargest(_MOST_NAMED).index], x, y)
    return Plot(
        axes,
        "Residuals against leverage",
        [findings.heading(findings.model, "calibration")],
        "A sample far to the right and far from zero pulls the fit towards itself. Dashed lines are at ±3.",
        rows,
        (x, y),
        shape=0.8,
    )


def _name_samples(axes: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    """In the order given, leaving out a name that would run into an earlier one."""
    axes.autoscale_view()
    places = (axes.transData - axes.transAxes).transform(rows[[x, y]].to_numpy(float))
    taken: list[tuple[float, float, float]] = []
    for sample, (across, up) in zip(rows["sample"], places, strict=True):
        name = shorten(sample, 14)
        length, leftward = 0.025 * len(name) + 0.02, across > 0.6
        start = across - length * leftward
        if all(
            abs(up - height) > 0.06 or start > end or start + length < begin for begin, end, height in taken
        ):
            taken.append((start, start + length, up))
            side, shift = ("right", -0.018) if leftward else ("left", 0.018)
            axes.text(
                across + shift, up, name, transform=axes.transAxes, size=SMALL - 1, ha=side, va="center"
            )
