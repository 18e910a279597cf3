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
from calfold.designs.optimise.desirability import Ramps, find_ramps, with_bounds
from calfold.designs.optimise.forecast import can_fail, forecast
from calfold.designs.optimise.region import Region, find_region, over_settings
from calfold.designs.optimise.search import Chance, most_desirable
from calfold.methods.study import Study
from calfold.read.dataset import Predictors

_MOST_FACTORS = 50
_AT_EDGE = 1e-6  # of a range
_WORTH_MOVING = 0.05  # the gain in chance for which the most desirable setting is given up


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
    chance: float = math.nan  # that one run meets this goal or, in the last row, all of them


@dataclass(frozen=True)
class Alternative:
    """A row of alternatives.csv: one factor's value at another optimum."""

    rank: int
    desirability: float
    name: str
    value: float | str
    chance: float
    response: str = ""


@dataclass(frozen=True)
class BestSetting:
    """What the optimisation found."""

    rows: list[SettingRow]
    alternatives: list[Alternative]
    notes: list[Note]


def find_best_setting(
    study: Study, factors: Predictors, winners: Mapping[str, WinningModel], recommended: bool = True
) -> BestSetting:
    """Find the best setting by each response's winner. Without `optimise`, nothing is found.

    One that will not be `recommended`, since its models cannot predict, gets no chance and no advice.
    """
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
    bounded = {name: goal for name, goal in goals.items() if recommended and can_fail(goal)}

    def chance_of(name: str, settings: Floats) -> Floats:
        return forecast(winners[name].fit, models[name].inputs(settings)).chance(bounded[name])

    def chance(settings: Floats) -> Floats:
        """Take the responses' errors as independent: a design has too few runs to show their correlation."""
        if not bounded:
            return np.full(len(settings), np.nan)
        return np.prod([chance_of(name, settings) for name in bounded], axis=0)

    optima = most_desirable(region, ramps, generator(study.seed, "optimise"))
    d = ramps.desirabilities(region.predict(optima[:1]))[0]
    ones = np.maximum(d, 1)  # a best that beats every run is the new 1
    if d.min() > 0:
        optima = _with_safer_first(region, ramps, optima, chance, generator(study.seed, "optimise"))
    best = optima[0]
    chances = chance(optima)
    d = (ramps.desirabilities(region.predict(optima)) / ones).clip(0, 1)  # (optima, goals)
    overall = (d**ramps.weights).prod(axis=1)
    desirabilities = dict(zip(goals, d[0].tolist(), strict=True))

    rows = [_factor_row(study, factors, region, index, value) for index, value in enumerate(best)]
    at_edge = any(row.at_edge is True for row in rows) or _is_at_region_edge(region, best)
    for name, winner in winners.items():
        unit = study.data.responses[name].unit
        row = SettingRow(name, "response", response=name, model=winner.name, unit=unit)
        X = models[name].inputs(best[None])
        if np.isfinite(X).all():  # a response without a goal may lack the level
            row = _with_prediction(row, winner.fit, X)
        if name in goals:
            row = _with_goal(row, goals[name], desirabilities[name], winner.references)
        if name in bounded:
            row = replace(row, chance=chance_of(name, best[None])[0])
        rows.append(row)
    rows.append(SettingRow("desirability", "desirability", overall[0], at_edge=at_edge, chance=chances[0]))

    alternatives = [
        Alternative(place + 1, overall[place], name, _in_words(factors, name, value), chances[place])
        for place in range(1, len(optima))
        for name, value in zip(factors.names, optima[place], strict=True)
    ]
    return BestSetting(rows, alternatives, _missed_goals(desirabilities) if recommended else [])


def _with_safer_first(
    region: Region, ramps: Ramps, optima: Floats, chance: Chance, rng: np.random.Generator
) -> Floats:
    """Put first the setting with the highest desirability times chance, if it is clearly the safer one."""
    to_beat = chance(optima[:1])[0] + _WORTH_MOVING
    if not to_beat < 1:
        return optima
    safer = most_desirable(region, ramps, rng, chance)[:1]
    if chance(safer)[0] < to_beat:
        return optima
    is_other = ~np.isclose(optima, safer, rtol=0, atol=0.01 * (region.high - region.low)).all(axis=1)
    return np.vstack([safer, optima[is_other]])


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


def _is_at_region_edge(region: Region, setting: Floats) -> bool:
    """Tell whether a setting that was free to move is on a bound, or has the most extreme run's leverage."""
    if all(index in region.levels for index in np.flatnonzero(region.high - region.low)):
        return False
    room = region.edge_room if region.mixture else region.room  # a pure part has full leverage
    return bool((room(setting[None]) < _AT_EDGE).any())


def _with_prediction(row: SettingRow, fit: Fit, X: Floats) -> SettingRow:
    """Add the prediction at one setting, with the 95% intervals of the mean and of one confirmation run."""
    found = forecast(fit, X)
    mean_lower, mean_upper = np.ravel(found.interval(found.mean_error))
    lower, upper = np.ravel(found.interval(found.run_error))
    value = found.prediction()[0]
    return replace(row, value=value, mean_lower=mean_lower, mean_upper=mean_upper, lower=lower, upper=upper)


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
