"""Control charts."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from calfold.base.rounding import number
from calfold.base.wording import amount, labelled
from calfold.figures.plot import Plot, mark_samples, new_axes, padded
from calfold.figures.style import GUIDE, INK, ORANGE
from calfold.service.monitor.monitoring import Monitoring


def _over_time(found: Monitoring, y: str) -> tuple[Axes, pd.DataFrame, dict[float, str]]:
    """The axes, the checks with their `day`, and the dates to label."""
    start = found.table["date"].iloc[0].normalize()
    data = found.table.assign(day=(found.table["date"] - start) / pd.Timedelta(days=1))
    axes = new_axes("Date", y)
    axes.set_xlim(padded(np.append(data["day"], [0, 1])))
    days = np.unique(np.linspace(0, data["day"].iloc[-1], 4).astype(int)).tolist()
    return axes, data, {day: f"{start + pd.Timedelta(days=day):%Y-%m-%d}" for day in days}


def error_chart(found: Monitoring) -> Plot:
    unit, (warning, action) = found.info.unit, found.limits
    axes, data, ticks = _over_time(found, labelled("Reference − prediction", unit))
    axes.axhline(0, **GUIDE)
    for name, limit, style in (("warning", warning, "--"), ("action", action, "-")):
        line: dict[str, Any] = GUIDE | {"linestyle": style, "color": ORANGE}
        axes.axhline(limit, label=name, **line)
        axes.axhline(-limit, **line)
    mark_samples(axes, data[~data["alarm"]], "day", "error", "cv", "", len(data))
    if data["alarm"].any():
        mark_samples(axes, data[data["alarm"]], "day", "error", "prediction", "alarm stands", len(data))
    reach = max(action, data["error"].abs().max())
    axes.set_ylim(padded(np.array([-reach, reach])))
    return Plot(
        axes,
        "Errors by date",
        [f"{found.info.response}: check samples, n = {len(data):,}"],
        f"The limits are ±{number(warning)} and ±{amount(number(action), unit)}.",
        data[["date", "day", "sample", "error", "rules", "alarm"]],
        ("day", "error"),
        x_ticks=ticks,
    )


def distance_chart(found: Monitoring) -> Plot:
    axes, data, ticks = _over_time(found, "Distance over its limit")
    axes.axhline(1, **GUIDE)
    shown = [np.array([0.1, 2])]
    for name, limit in zip(("T2", "Q"), found.distance_limits, strict=True):
        data[name] = data[name].where(data[name] > 0) / (limit or np.nan)
        if data[name].notna().any():
            mark_samples(axes, data, "day", name, "cv", name.replace("2", "²"), 2 * len(data))
            if name == "Q":
                axes.lines[-1].set(marker="s", color=INK, markerfacecolor=INK, markersize=2.4)
            shown.append(data[name].dropna().to_numpy(float))
    low, high = np.exp(padded(np.log(np.hstack(shown))))
    axes.set(yscale="log", ylim=(low, high))
    return Plot(
        axes,
        "T² and Q by date",
        [f"The checks' distances from the calibration, n = {len(data):,}"],
        "T² says how extreme a sample's make-up is. Q is the part of its spectrum that the model lacks, "
        "and rises with a change of instrument or ingredient. Above the line, a check is outside.",
        data[["date", "day", "sample", "T2", "Q"]],
        ("day", "Q"),
        x_ticks=ticks,
    )
