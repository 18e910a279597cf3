"""A bound for the errors of 95% of new samples, where the prediction interval gives each its own.

Like the interval, it is for a new season where the errors there are clearly larger.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from calfold.base.arrays import Floats
from calfold.base.rounding import decimals_for
from calfold.base.specimens import number_by_first_row
from calfold.methods.transforms import TRANSFORMS, UNBOUNDED
from calfold.metrics.inference import ALPHA, conformal_half_width
from calfold.results.tables.records import Record, records
from calfold.results.verdict.findings import Findings

_FEWEST_IN_A_RANGE = 15  # specimens
_LEAST_RATIO = 1.5  # of two bounds whose difference is worth stating
_MOST_RANGES = 4
_CUTS_TRIED = np.linspace(0.025, 0.975, 39)  # quantiles of the predictions


@dataclass(frozen=True)
class Margin:
    """The size that 95% of new samples' errors should stay within."""

    value: float  # in the response's unit
    source: str  # whose errors set it


@dataclass(frozen=True)
class LevelMargin:
    """The margin for predictions above `low` and up to `high`. The outer ranges have an infinite end."""

    low: float
    high: float
    value: float


def new_season_error(findings: Findings) -> Record | None:
    """Return the row of the RMSE in seasons that were left out, if it is clearly larger than the usual."""
    stated = findings.results.models[findings.response, findings.model].info.new_season_error
    return None if stated is None else findings.rmse(findings.model, stated.source)


def error_margin(findings: Findings) -> Margin | None:
    """Find the winner's margin from the calibration block, unless the prediction block belies it."""
    if findings.is_design:
        widths = run_margins(findings)
        return Margin(float(widths.max()), "design") if widths.max() < UNBOUNDED else None
    if findings.winner is None:
        return None
    margin = _calibration_margin(findings)
    held_out = findings.predicted(findings.winner, "prediction")
    if not len(held_out):
        return margin
    if margin is None:
        bound = _conformal_bound(held_out)
        return None if bound is None else Margin(bound, "prediction")
    bound = _raised_if_belied(margin.value, held_out)
    return margin if bound == margin.value else Margin(bound, "prediction")


def run_margins(findings: Findings) -> Floats:
    """Return how far a new run's interval reaches from its prediction: at each run, and at the best setting.

    A design's bound is the widest of them. Its runs lie mostly at the edge, where an average would not hold.
    """
    at_runs = findings.calibration.assess(findings.inputs)
    widths = np.maximum(at_runs.upper - at_runs.prediction, at_runs.prediction - at_runs.lower)
    for row in records(findings.results.tables.optimisation):
        if row["kind"] == "response" and row["name"] == findings.response:
            widths = np.append(widths, max(row["upper"] - row["value"], row["value"] - row["lower"]))
    return widths


def level_margins(findings: Findings) -> list[LevelMargin]:
    """Cut the predictions into ranges whose intervals clearly differ, and find each range's margin.

    Return none where one margin serves. A range's margin is the root mean square of its intervals'
    half-widths, unless its errors in either block belie that.
    """
    if findings.winner is None or findings.is_design:
        return []
    overall = _calibration_margin(findings)
    if overall is None:
        return []
    rows = _with_half_widths(findings, overall.source)
    if overall.source != "calibration":  # T² and Q of fitted rows are a little smaller than those of new ones
        relative = rows.assign(error=rows["error"] / rows["half_width"])
        rows["half_width"] *= _conformal_bound(relative) or 1
    cuts = _find_cuts(rows)
    if not cuts:
        return []
    held_out = findings.predicted(findings.model, "prediction")
    margins = []
    for low, high in pairwise([-np.inf, *cuts, np.inf]):
        own = _within(rows, low, high)
        value = _raised_if_belied(_rms(own["half_width"]), own)
        value = _raised_if_belied(value, _within(held_out, low, high))
        margins.append(LevelMargin(low, high, value))
    return margins


def _calibration_margin(findings: Findings) -> Margin | None:
    """Find the margin in the way of the model's prediction intervals, from the calibration block alone."""
    interval = findings.calibration.interval
    if interval.half_width is None:
        return None
    by_season = new_season_error(findings)
    if by_season is None and interval.method == "t":
        return Margin(_rms(_with_half_widths(findings, "calibration")["half_width"]), "calibration")
    source = "double-cv" if by_season is None else by_season["source"]
    bound = _conformal_bound(findings.predicted(findings.predictor(source), source))
    return None if bound is None else Margin(bound, source)


def _with_half_widths(findings: Findings, source: str) -> pd.DataFrame:
    """Return a source's predictions, each with the half-width of its interval in the response's unit."""
    calibration = findings.calibration
    transform = TRANSFORMS[calibration.transform]
    rows = findings.predicted(findings.model, source)
    diagnostics = findings.rows("diagnostics", model=findings.model, source="calibration")
    t2, q = diagnostics[["T2", "Q"]].to_numpy(float).T
    z = transform.forward(rows["prediction"].to_numpy(float))
    widths = calibration.half_widths(z, t2, q)
    return rows.assign(half_width=(transform.inverse(z + widths) - transform.inverse(z - widths)) / 2)


def _find_cuts(rows: pd.DataFrame) -> list[float]:
    """Choose round values of the prediction at which the half-widths change most, one after the other."""
    y_hat = rows["prediction"].to_numpy(float)
    decimals = decimals_for(float(y_hat.std()))
    candidates = np.unique(np.quantile(y_hat, _CUTS_TRIED).round(decimals)).tolist()
    cuts: list[float] = []
    while len(cuts) + 1 < _MOST_RANGES:
        trials = [sorted([*cuts, cut]) for cut in candidates if cut not in cuts]
        misfits = [_misfit(rows, trial) for trial in trials]
        if not np.isfinite(misfits).any():
            break
        cuts = trials[int(np.argmin(misfits))]
    return cuts


def _misfit(rows: pd.DataFrame, cuts: list[float]) -> float:
    """Sum the half-widths' squares about their range's mean; infinity if a range is not worth stating."""
    ranges = np.searchsorted(cuts, rows["prediction"].to_numpy(float))
    specimens = rows["sample_unit"].to_numpy(int)
    half_widths = rows["half_width"].to_numpy(float)
    sizes = []
    misfit = 0.0
    for index in range(len(cuts) + 1):
        inside = ranges == index
        if len(np.unique(specimens[inside])) < _FEWEST_IN_A_RANGE:
            return np.inf
        sizes.append(_rms(half_widths[inside]))
        misfit += float(half_widths[inside].var() * inside.sum())
    if all(max(pair) > _LEAST_RATIO * min(pair) for pair in pairwise(sizes)):
        return misfit
    return np.inf


def _within(rows: pd.DataFrame, low: float, high: float) -> pd.DataFrame:
    return rows[rows["prediction"].between(low, high, inclusive="right")]


def _raised_if_belied(bound: float, predictions: pd.DataFrame) -> float:
    """Return the bound or, if too many of these errors pass it, their own."""
    if not len(predictions):
        return bound
    sizes = predictions["error"].abs()
    specimens = predictions["sample_unit"].nunique()
    beyond = round((sizes > bound).mean() * specimens)
    if bdtrc(beyond - 1, specimens, ALPHA) < ALPHA:  # a binomial test of the stated 5%
        return _conformal_bound(predictions) or float(sizes.max())
    return bound


def _conformal_bound(predictions: pd.DataFrame) -> float | None:
    """Return the 95% bound on the size of these errors, or None if they are too few to give one."""
    specimens = number_by_first_row(predictions["sample_unit"].tolist())
    return conformal_half_width(predictions["error"].to_numpy(float), specimens)


def _rms(values: Floats | pd.Series) -> float:
    return float(np.sqrt(np.nanmean(np.square(values))))
