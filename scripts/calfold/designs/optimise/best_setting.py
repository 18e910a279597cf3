"""The setting of the factors that best meets a study's goals, and what to expect there."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name
from calfold.base.notes import Note
from calfold.base.randomness import generator
from calfold.base.wording import series
from calfold.calibration.result import Fit
from calfold.config.optimise import Goal
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.designs.optimise.desirability import find_ramps, with_bounds
from calfold.designs.optimise.region import Region, find_region, over_settings
from calfold.designs.optimise.search import most_desirable
from calfold.methods.fitted import FittedRegressor
from calfold.methods.gp import KernelSum
from calfold.methods.study import Study
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import t_quantile
from calfold.read.dataset import Predictors

_MOST_FACTORS = 50
_AT_EDGE = 1e-6  # of a range


@dataclass(frozen=True)
class WinningModel:
    """The model that predicts one response, with the runs that it was fitted on."""

    name: str
    fit: Fit
    runs: Floats  # as the model takes them
    references: Floats


@dataclass(frozen=True)
class SettingRow:
    """A row of optimisation.csv: a factor, a response, or the overall desirability. NaN does not apply."""

    name: str
    kind: str
    value: float | str = math.nan
    response: str = ""
    model: str | float = math.nan
    unit: str | float = math.nan
    goal: str | float = math.nan
    low: float | None = math.nan
    target: float | None = math.nan
    high: float | None = math.nan
    importance: float = math.nan
    desirability: float = math.nan
    mean_lower: float = math.nan
    mean_upper: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    at_edge: bool | float = math.nan


@dataclass(frozen=True)
class Alternative:
    """A row of alternatives.csv: one factor's value at a lesser optimum."""

    rank: int
    desirability: float
    name: str
    value: float | str
    response: str = ""


@dataclass(frozen=True)
class BestSetting:
    """What the optimisation found."""

    rows: list[SettingRow]
    alternatives: list[Alternative]
    notes: list[Note]


def find_best_setting(study: Study, factors: Predictors, winners: Mapping[str, WinningModel]) -> BestSetting:
    """Find the most desirable setting by each response's winner. Without `optimise`, nothing is found."""
    if study.optimise is None:
        return BestSetting([], [], [])
    if factors.kind != "named" or len(factors.names) > _MOST_FACTORS:
        raise InputError(
            f"optimise needs named factors, and at most {_MOST_FACTORS}. List them under data.predictors."
        )
    goals = {find_name(name, winners, "optimise.goals"): goal for name, goal in study.optimise.goals.items()}
    models = {name: over_settings(each.fit.calibration, each.runs, factors) for name, each in winners.items()}
    region = find_region([models[name] for name in goals], factors, study.optimise.limits)
    ramps = find_ramps(list(goals.values()), [winners[name].references for name in goals])
    optima = most_desirable(region, ramps, generator(study.seed, "optimise"))
    best = optima[0]
    d = ramps.desirabilities(region.predict(optima))  # (optima, goals)
    d = (d / np.maximum(d[0], 1)).clip(0, 1)  # a best that beats every run is the new 1
    overall = (d**ramps.weights).prod(axis=1)
    desirabilities = dict(zip(goals, d[0].tolist(), strict=True))

    rows = [_factor_row(study, factors, region, index, value) for index, value in enumerate(best)]
    at_edge = any(row.at_edge is True for row in rows) or _is_at_full_reach(region, best)
    for name, winner in winners.items():
        unit = study.data.responses[name].unit
        row = SettingRow(name, "response", response=name, model=winner.name, unit=unit)
        X = models[name].inputs(best[None])
        if np.isfinite(X).all():  # a response without a goal may lack the level
            row = _with_prediction(row, winner.fit, X)
        if name in goals:
            row = _with_goal(row, goals[name], desirabilities[name], winner.references)
        rows.append(row)
    rows.append(SettingRow("desirability", "desirability", overall[0], at_edge=at_edge))

    alternatives = [
        Alternative(place + 1, overall[place], name, _in_words(factors, name, value))
        for place in range(1, len(optima))
        for name, value in zip(factors.names, optima[place], strict=True)
    ]
    return BestSetting(rows, alternatives, _missed_goals(desirabilities))


def _in_words(factors: Predictors, name: str, value: float) -> float | str:
    """Return a categorical factor's level in place of its code."""
    return factors.levels[name][int(value)] if name in factors.levels else value


def _factor_row(study: Study, factors: Predictors, region: Region, index: int, value: float) -> SettingRow:
    name = factors.names[index]
    row = SettingRow(name, "factor", _in_words(factors, name, value), unit=study.factor_unit(name))
    if index in region.levels:
        return row
    low = region.low[index]
    high = region.high[index]
    at_edge = low < high and min(value - low, high - value) < _AT_EDGE * (high - low)
    if region.mixture and index in region.mixture.parts:  # nothing is beyond none or all of a part
        at_edge = at_edge and _AT_EDGE < value / region.mixture.total < 1 - _AT_EDGE
    return replace(row, low=low, high=high, at_edge=bool(at_edge))


def _is_at_full_reach(region: Region, setting: Floats) -> bool:
    """Tell whether a setting that was free to move has the leverage of the most extreme run."""
    free = [index for index in np.flatnonzero(region.high - region.low) if index not in region.levels]
    if region.mixture or not free:
        return False
    return bool(region.reach(setting[None]).max() > 1 - _AT_EDGE)


def _with_prediction(row: SettingRow, fit: Fit, X: Floats) -> SettingRow:
    """Add the prediction at one setting, with the 95% intervals of the mean and of one confirmation run."""
    calibration = fit.calibration
    analysis = fit.analysis
    found = calibration.assess(X)
    z = calibration.predict(X)
    Z = calibration.preprocess(X)
    inverse = TRANSFORMS[calibration.transform].inverse

    def interval(half_width: float) -> list[float]:
        return list(inverse(z + np.array([-half_width, half_width])))

    lower = found.lower[0]
    upper = found.upper[0]
    mean_half_width = math.nan
    if analysis.precision is not None:
        error = float(np.linalg.norm(np.append(1, Z) @ analysis.precision.root))
        t = t_quantile(analysis.precision.df.min())
        mean_half_width = t * error
        if isinstance(analysis, SurfaceAnalysis):
            mean_half_width *= analysis.widening
            if analysis.is_split_plot:  # a confirmation run has a whole plot of its own
                lower, upper = interval(t * math.sqrt(error**2 + analysis.precision.variance))
    elif isinstance(calibration.model, FittedRegressor):
        regression = calibration.model.regression
        if isinstance(regression, KernelSum):
            mean_half_width = t_quantile(calibration.domain.n - 1) * regression.mean_sd(Z)[0]
    mean_lower, mean_upper = interval(mean_half_width)
    return replace(
        row, value=found.prediction[0], mean_lower=mean_lower, mean_upper=mean_upper, lower=lower, upper=upper
    )


def _with_goal(row: SettingRow, goal: Goal, desirability: float, references: Floats) -> SettingRow:
    """Add a response's goal, with the bounds that applied, and how well the setting meets it."""
    values = references
    if desirability == 1:  # the setting may beat every run
        values = np.append(references, row.value)
    return replace(row, **with_bounds(goal, values).model_dump(), desirability=desirability)


def _missed_goals(desirabilities: Mapping[str, float]) -> list[Note]:
    missed = [name for name, desirability in desirabilities.items() if not desirability]
    if not missed:
        return []
    text = (
        f"No setting in the region meets every goal: at the nearest, {series(missed)} would be "
        "unacceptable. Relax the goals or the limits, or add runs beyond the region."
    )
    return [Note("optimise", text, warning=True)]
