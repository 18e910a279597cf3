"""Check samples over time: their table, the tests, and the verdict."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from calfold.base.arrays import Floats
from calfold.base.rounding import number
from calfold.base.wording import amount, count
from calfold.calibration.assessment import name_flags
from calfold.metrics.control import RULES, broken_rules, control_limits, standing_alarms
from calfold.metrics.inference import Estimate, line_estimates, mean_estimate, rmse_estimate, t_estimate


@dataclass(frozen=True, repr=False)
class Monitoring:
    about: dict[str, Any]  # the model's
    error: dict[str, Any]  # the value behind the limits, its n, and its origin in words
    table: pd.DataFrame  # a row for each check, in time order
    tests: pd.DataFrame
    distance_limits: tuple[float, float]  # of T² and Q
    notes: tuple[str, ...]

    @property
    def in_control(self) -> bool:
        return not self.table["alarm"].iloc[-1]

    @property
    def limits(self) -> tuple[float, float]:
        """Warning and action."""
        warning, action = control_limits(self.error["n"])
        return warning * self.error["value"], action * self.error["value"]

    @property
    def verdict(self) -> str:
        return f"{'In control' if self.in_control else 'Out of control'}. {self.grounds}"

    @property
    def grounds(self) -> str:
        table, alarm = self.table, self.table["alarm"].to_numpy()
        starts = np.flatnonzero(np.diff(alarm, prepend=False) & alarm)
        if self.in_control:
            text = f"{count(len(table), 'check')} up to {table['date'].iloc[-1]:%Y-%m-%d}"
            if not len(starts):
                return f"No rule is broken in {text}."
            passed = f"{count(len(starts), 'alarm')} came and went"
            return f"No alarm stands after {text}. {passed}, up to {table['date'][alarm].iloc[-1]:%Y-%m-%d}."
        since = table[starts[-1] :]
        rule = since["rules"].iloc[0].split(", ")[0]
        mean = amount(number(since["error"].mean()), self.about["unit"])
        return (
            f"The alarm was raised on {since['date'].iloc[0]:%Y-%m-%d} (sample {since['sample'].iloc[0]}): "
            f"{RULES[rule]}. "
            f"Over the {count(len(since), 'check')} from then on, reference − prediction averages {mean}."
        )


def chart_checks(checks: pd.DataFrame, error: float, n: float) -> pd.DataFrame:
    """Adds the rules that each check breaks, and whether an alarm stands after it."""
    z = checks["error"].to_numpy(float) / error
    rules = name_flags(broken_rules(z, n))
    return checks.assign(z=z, rules=rules, alarm=standing_alarms(z, rules != ""))


def run_tests(checks: pd.DataFrame, error: float, n: float) -> pd.DataFrame:
    """Over all the checks. A trend is the change from the first date to the last, along a straight line."""
    y, y_hat, e = (checks[name].to_numpy(float) for name in ("reference", "prediction", "error"))
    specimens = np.arange(len(e))
    days = (checks["date"] - checks["date"].iloc[0]).dt.total_seconds().to_numpy()
    time, df = days / (days[-1] or 1), len(e) - 1
    tests = {"bias": mean_estimate(e, specimens), "slope": line_estimates(y, y_hat, specimens)[0]}
    if df and e.std() > 0:
        sep = rmse_estimate((e - e.mean()) * math.sqrt(len(e) / df), specimens)
        p = float(fdtrc(df, min(n, 1e6), (sep.value / error) ** 2))
        tests["spread"] = Estimate(sep.value, sep.lower, sep.upper, p_value=p)
    tests["trend of error"] = _trend(time, e)
    for name in ("T2", "Q"):
        if checks[name].min() > 0:  # as a factor, since distances are skewed
            found = _trend(time, np.log(checks[name].to_numpy(float)))
            value, lower, upper = np.exp(np.minimum([found.value, found.lower, found.upper], 200))
            tests[f"trend of {name}"] = Estimate(value, lower, upper, p_value=found.p_value)
    rows = [{"test": name, "n": len(e)} | vars(each) for name, each in tests.items()]
    return pd.DataFrame(rows).drop(columns="method")


def _trend(time: Floats, values: Floats) -> Estimate:
    dt, df = time - time.mean(), len(time) - 2
    if df < 1 or not dt.any():
        return Estimate(math.nan)
    slope = float(dt @ values / (dt @ dt))
    variance = np.square(values - values.mean() - slope * dt).sum() / df
    return t_estimate(slope, math.sqrt(variance / (dt @ dt)), df, "")
