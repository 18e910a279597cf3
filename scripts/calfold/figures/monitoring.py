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

_DATES_SHOWN = 4


def error_chart(monitoring: Monitoring) -> Plot:
    """Plot each check's error by date, between the warning and the action limits."""
    unit = monitoring.info.unit
    warning, action = monitoring.limits
    checks = _with_days(monitoring.table)
    axes = _date_axes(checks, labelled("Reference − prediction", unit))
    axes.axhline(0, **GUIDE)
    for name, limit, dashes in (("warning", warning, "--"), ("action", action, "-")):
        line: dict[str, Any] = GUIDE | {"linestyle": dashes, "color": ORANGE}
        axes.axhline(limit, label=name, **line)
        axes.axhline(-limit, **line)
    mark_samples(axes, checks[~checks["alarm"]], "day", "error", "cv", "", len(checks))
    if checks["alarm"].any():
        mark_samples(axes, checks[checks["alarm"]], "day", "error", "prediction", "alarm stands", len(checks))
    reach = max(action, checks["error"].abs().max())
    axes.set_ylim(padded(np.array([-reach, reach])))
    return Plot(
        axes,
        "Errors by date",
        [f"{monitoring.info.response}: check samples, n = {len(checks):,}"],
        f"The limits are ±{number(warning)} and ±{amount(number(action), unit)}.",
        checks[["row", "date", "day", "sample", "error", "rules", "alarm"]],
        samples=("day", "error"),
        x_ticks=_date_ticks(checks),
    )


def distance_chart(monitoring: Monitoring) -> Plot:
    """Plot each check's T² and Q by date, as multiples of their limits."""
    checks = _with_days(monitoring.table)
    axes = _date_axes(checks, "Distance over its limit")
    axes.axhline(1, **GUIDE)
    t2_limit, q_limit = monitoring.distance_limits
    checks["T2"] = _over_limit(checks["T2"], t2_limit)
    checks["Q"] = _over_limit(checks["Q"], q_limit)
    marks = 2 * len(checks)
    if checks["T2"].notna().any():
        mark_samples(axes, checks, "day", "T2", "cv", "T²", marks)
    if checks["Q"].notna().any():
        mark_samples(axes, checks, "day", "Q", "cv", "Q", marks)
        axes.lines[-1].set(marker="s", color=INK, markerfacecolor=INK, markersize=2.4)
    in_view = np.append(checks[["T2", "Q"]].to_numpy(float), [0.1, 2])
    low, high = np.exp(padded(np.log(in_view)))
    axes.set(yscale="log", ylim=(low, high))
    return Plot(
        axes,
        "T² and Q by date",
        [f"The checks' distances from the calibration, n = {len(checks):,}"],
        "T² says how extreme a sample's make-up is. Q is the part of its spectrum that the model lacks, "
        "and rises with a change of instrument or ingredient. Above the line, a check is outside.",
        checks.melt(["row", "date", "day", "sample"], ["T2", "Q"], "distance", "over_limit"),
        samples=("day", "over_limit"),
        x_ticks=_date_ticks(checks),
    )


def _over_limit(distances: pd.Series, limit: float) -> pd.Series:
    """Divide distances by their limit. Where either is zero, give NaN, which a logarithmic scale omits."""
    return distances.where(distances > 0) / (limit or np.nan)


def _with_days(checks: pd.DataFrame) -> pd.DataFrame:
    """Add `day`, the days since the midnight before the first check, and `row`, the place by date."""
    start = checks["date"].iloc[0].normalize()
    return checks.assign(row=np.arange(len(checks)) + 1, day=(checks["date"] - start) / pd.Timedelta(days=1))


def _date_axes(checks: pd.DataFrame, label: str) -> Axes:
    """Return empty axes that span the checks' days, and at least one whole day."""
    axes = new_axes("Date", label)
    axes.set_xlim(padded(np.append(checks["day"], [0, 1])))
    return axes


def _date_ticks(checks: pd.DataFrame) -> dict[float, str]:
    """Return a few evenly spread days, each with its date."""
    start = checks["date"].iloc[0].normalize()
    days = np.unique(np.linspace(0, checks["day"].iloc[-1], _DATES_SHOWN).astype(int)).tolist()
    return {day: f"{start + pd.Timedelta(days=day):%Y-%m-%d}" for day in days}
