"""Which samples are unlike the rest, and which pull on the fit."""

import itertools
import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.base.names import shorten
from calfold.base.wording import count
from calfold.figures.plot import Plot, mark_samples, new_axes
from calfold.figures.style import GUIDE, INK, SMALL
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.worst import LIMITS, ranked_samples, with_limits

_MOST_NAMED = 5
_PLACES = sorted(  # of a name: the gap across, the rise, and the side
    itertools.product((0.018, 0.08, 0.16, 0.3, 0.5), (0, 0.07, -0.07, 0.15, -0.15, 0.3, -0.3, 0.5), (1, -1)),
    key=lambda place: math.hypot(*place[:2]),
)
_DASHES = {"calibration": "--", "prediction": ":"}


def distances(findings: Findings) -> Plot:
    rows = with_limits(findings)
    limits = findings.rows("limits", model=findings.model).iloc[-1]
    axes = new_axes("Hotelling's T²", "Q, the squared distance from the model")
    for source, block in rows.groupby("source"):
        mark_samples(axes, block, "T2", "Q", str(source), f"{source}, n = {len(block):,}", len(rows))
    for source in rows["source"].unique():
        t2, q = LIMITS[source]
        axes.axvline(limits[t2], ls=_DASHES[source], **GUIDE)
        axes.axhline(limits[q], ls=_DASHES[source], **GUIDE)
    for place, column in enumerate(("T2", "Q")):
        name, limit = "xy"[place], rows[f"{column}_limit"].max()
        if rows[column].max() > 5 * limit and rows[column].min() > 0:
            axes.set(**{f"{name}scale": "log"})
        else:
            axes.set(**{f"{name}lim": np.array([-0.02, 1.08]) * (max(rows[column].max(), limit) or 1)})
    worst = ranked_samples(findings)
    far = worst[worst["excess"] > 1].nlargest(_MOST_NAMED, "excess")
    _name_samples(axes, pd.concat([worst[:1], far]).drop_duplicates("row"), "T2", "Q")
    return Plot(
        axes,
        "T² against Q",
        [f"{findings.response}, {findings.model}: {count(limits['dimensions'], 'dimension')}"],
        "T² is a sample's distance from the centre within the model's space, and Q its squared distance from "
        f"that space. Dashed lines are the {limits['level']:.0%} limits for the samples that were fitted."
        + " Dotted lines are those for new samples, which lie farther out." * (rows["source"].nunique() > 1)
        + f" The largest error is that of {shorten(worst['sample'][0])}.",
        rows.drop(columns="excess"),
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
    """As near its mark as other marks, lines and names allow. In fractions of the axes."""
    axes.autoscale_view()
    steps = np.linspace(0, 1, 60)[:, None]
    taken = []
    for line in axes.lines:
        places = (line.get_transform() - axes.transAxes).transform(line.get_xydata())
        taken.append(
            places if line.get_linestyle() == "None" else places[0] + steps * (places[1] - places[0])
        )
    places = (axes.transData - axes.transAxes).transform(rows[[x, y]].to_numpy(float))
    for sample, (across, up) in zip(rows["sample"], places, strict=True):
        name = shorten(sample, 14)
        others = np.vstack(taken)
        for gap, rise, side in _PLACES:
            start, level, reach = across + side * gap, up + rise, side * 0.019 * len(name)
            near = np.abs(others - (start + reach / 2, level)) < (abs(reach) / 2 + 0.008, 0.028)
            if 0 < start + reach < 1 and 0.03 < level < 0.98 and not near.all(axis=1).any():
                align = "left" if side > 0 else "right"
                axes.text(start, level, name, transform=axes.transAxes, size=SMALL - 1, ha=align, va="center")
                taken += [(start, level + edge) + steps * (reach, 0) for edge in (-0.02, 0.02)]
                if rise or gap > 0.05:
                    axes.plot(
                        [across, start], [up, level], transform=axes.transAxes, color=INK, lw=0.4, zorder=4
                    )
                break
