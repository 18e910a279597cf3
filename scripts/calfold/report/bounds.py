"""The bound for one result in words: overall, by level, and in a new season."""

import math
from collections.abc import Sequence

import numpy as np

from calfold.base.rounding import decimals_for, estimate, number
from calfold.base.wording import amount, count, series
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.margin import LevelMargin, Margin, level_margins, new_season_error


def stated_bound(findings: Findings, margin: Margin) -> str:
    """Write the bound as "±1.2" or, where it varies with the level, as "±0.40–3.1"."""
    values = [level.value for level in level_margins(findings)]
    if not values:
        return f"±{printed_bound(margin.value)}"
    return f"±{printed_bound(min(values))}–{printed_bound(max(values))}"


def describe_levels(findings: Findings) -> str:
    """Give the bound for each range of the prediction, if they differ."""
    levels = level_margins(findings)
    if not levels:
        return ""
    bounds = [f"±{printed_bound(level.value)} {_describe_range(level)}" for level in levels]
    return f"The bound follows the level: {series(bounds)}."


def describe_new_season(findings: Findings, has_bound: bool) -> str:
    """Give the error in a new season beside the usual one, if it is clearly larger."""
    error = new_season_error(findings)
    new_season = findings.calibration.new_season
    if error is None or new_season is None:
        return ""
    usual = findings.rmse(findings.model, "double-cv") or findings.rmse(findings.model, "cv")
    assert usual is not None
    larger = amount(estimate(error), findings.unit)
    smaller = amount(estimate(usual), findings.unit)
    if new_season.column is None:
        errors = (
            f"Neighbouring rows are alike, as in a log, and flatter the model. RMSECV is {smaller} with a "
            f"row's neighbours in the fit, but {larger} when whole runs of rows are left out "
            f"(n = {error['n']:,})."
        )
        bound = "The bound, and each new sample's interval, are for a new run."
    else:
        column = new_season.column
        errors = (
            f"The error is larger for a new {column}: RMSECV is {larger} when each {column} is left out "
            f"(n = {error['n']:,}), and {smaller} for one that the model has seen."
        )
        bound = f"The bound is for a new {column}. So is a sample's interval, unless its {column} was seen."
    return f"{errors} {bound}" if has_bound else errors


def describe_bound_in_test(findings: Findings, margin: Margin) -> str:
    """Say how the bound fared in the prediction block, or that it comes from there."""
    rows = findings.predicted(findings.model, "prediction")
    if rows.empty:
        return ""
    samples = count(len(rows), "sample")
    levels = level_margins(findings) or [LevelMargin(-math.inf, math.inf, margin.value)]
    if margin.source == "prediction":
        verb = "comes from" if len(levels) == 1 else "allows for"
        text = f"The bound {verb} the {samples} kept aside as a test."
        if findings.calibration.interval.half_width is not None:
            text += " Each sample's own interval does not, and may be too narrow for samples like them."
        return text
    inside = (rows["error"].abs() <= printed_bounds(levels, rows["prediction"].tolist())).sum()
    return f"Of the {samples} kept aside as a test, {inside:,} fell within the bound."


def printed_bounds(levels: Sequence[LevelMargin], predictions: Sequence[float]) -> list[float]:
    """Return the bound that a reader would look up for each prediction."""
    places = np.searchsorted([level.high for level in levels], predictions)
    return [rounded_up(levels[place].value) for place in places]


def _describe_range(level: LevelMargin) -> str:
    low = f"{level.low:.12g}".replace("-", "−")
    high = f"{level.high:.12g}".replace("-", "−")
    if math.isinf(level.low):
        return f"for results up to {high}"
    if math.isinf(level.high):
        return f"above {low}"
    return f"from {low} to {high}"


def printed_bound(bound: float) -> str:
    """Write a bound without its sign."""
    return number(rounded_up(bound), decimals_for(bound))


def rounded_up(bound: float) -> float:
    """Round a bound to two digits: upwards, so that it still holds."""
    scale = 10.0 ** decimals_for(bound)
    return math.ceil(bound * scale) / scale
