"""The rows of optimisation.csv: the best setting, and what to expect there."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name
from calfold.base.notes import Note
from calfold.base.randomness import generator
from calfold.base.wording import series
from calfold.calibration.result import Fit
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.designs.optimise.desirability import find_ramps, most_desirable, predict_all, with_bounds
from calfold.designs.optimise.region import find_region, over_settings
from calfold.methods.fitted import FittedRegressor
from calfold.methods.gp import KernelSum
from calfold.methods.study import Study
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import t_quantile
from calfold.read.dataset import Predictors
from calfold.results.outcome import ResponseOutcome
from calfold.results.results import Shown

_MOST_FACTORS = 50


def optimisation_tables(
    study: Study, factors: Predictors, outcomes: Sequence[ResponseOutcome], shown: Mapping[str, Shown]
) -> tuple[dict[str, list[dict[str, Any]]], list[Note]]:
    if study.optimise is None:
        return {}, []
    if factors.kind != "named" or len(factors.names) > _MOST_FACTORS:
        raise InputError(
            f"optimise needs named factors, and at most {_MOST_FACTORS}. List them under data.predictors."
        )
    by_name = {outcome.name: outcome for outcome in outcomes}
    goals = {find_name(name, by_name, "optimise.goals"): goal for name, goal in study.optimise.goals.items()}
    models = {name: each.winner.model or next(iter(each.models)) for name, each in by_name.items()}
    fits = {name: by_name[name].models[model].fit for name, model in models.items()}
    responses = {
        name: over_settings(fit.calibration, shown[name].inputs[models[name]], factors)
        for name, fit in fits.items()
    }
    region = find_region([responses[name] for name in goals], factors, study.optimise.limits)
    ramps = find_ramps(list(goals.values()), [shown[name].references for name in goals])
    optima = most_desirable(region, ramps, generator(study.seed, "optimise"))
    found = ramps.desirabilities(predict_all(region, optima))
    found = (found / np.maximum(found[0], 1)).clip(0, 1)  # a best that beats every run is the new 1
    best, d, overall = optima[:1], found[0], (found**ramps.weights).prod(axis=1)

    rows: list[dict[str, Any]] = []
    for index, (name, value) in enumerate(zip(factors.names, best[0], strict=True)):
        row: dict[str, Any] = {"name": name, "kind": "factor", "unit": study.factor_unit(name)}
        if index in region.levels:
            rows.append(row | {"value": factors.levels[name][int(value)]})
            continue
        low, high = region.low[index], region.high[index]
        edge = low < high and min(value - low, high - value) < 1e-6 * (high - low)
        if (mixture := region.mixture) and index in mixture.parts:  # nothing is beyond none or all of a part
            edge = edge and 1e-6 < value / mixture.total < 1 - 1e-6
        rows.append(row | {"value": value, "low": low, "high": high, "at_edge": bool(edge)})
    for name, response in responses.items():
        row = {"name": name, "kind": "response", "response": name, "model": models[name]}
        row |= {"unit": study.data.responses[name].unit}
        if np.isfinite(X := response.inputs(best)).all():  # a response without a goal may lack the level
            row |= _predicted(fits[name], X)
        if name in goals:
            own = float(d[list(goals).index(name)])
            values = np.append(shown[name].references, [row["value"]] * (own == 1))  # it may beat every run
            row |= with_bounds(goals[name], values).model_dump() | {"desirability": own}
        rows.append(row)
    spans = (row["high"] - row["low"] for row in rows[: len(factors.names)] if "low" in row)
    moves = not region.mixture and any(spans)
    edge = any(row.get("at_edge") for row in rows) or (moves and region.reach(best).max() > 1 - 1e-6)
    rows.append({"name": "desirability", "kind": "desirability", "value": overall[0], "at_edge": bool(edge)})
    others = [
        {"response": "", "rank": rank, "desirability": overall[rank - 1], "name": name}
        | {"value": factors.levels[name][int(value)] if name in factors.levels else value}
        for rank, setting in enumerate(optima[1:], start=2)
        for name, value in zip(factors.names, setting, strict=True)
    ]
    notes = []
    if missed := [name for name, each in zip(goals, d, strict=True) if not each]:
        text = (
            f"No setting in the region meets every goal: at the nearest, {series(missed)} would be "
            "unacceptable. Relax the goals or the limits, or add runs beyond the region."
        )
        notes.append(Note("optimise", text, warning=True))
    return {"optimisation": [{"response": ""} | row for row in rows], "alternatives": others}, notes


def _predicted(fit: Fit, X: Floats) -> dict[str, float]:
    """With the 95% intervals of the mean and of one confirmation run."""
    model, found = fit.calibration, fit.calibration.assess(X)
    Z, inverse = model.preprocess(X), TRANSFORMS[model.transform].inverse
    z, run, reach = model.predict(X), [found.lower[0], found.upper[0]], math.nan
    analysis = fit.analysis
    if (precision := analysis.precision) is not None:
        error, t = float(np.linalg.norm(np.append(1, Z) @ precision.root)), t_quantile(precision.df.min())
        reach = t * error
        if isinstance(analysis, SurfaceAnalysis):
            reach *= analysis.widening
            if analysis.is_split_plot:  # a confirmation run has a whole plot of its own
                run = list(inverse(z + np.array([-t, t]) * math.sqrt(error**2 + precision.variance)))
    elif isinstance(model.model, FittedRegressor) and isinstance(model.model.regression, KernelSum):
        reach = t_quantile(model.domain.n - 1) * model.model.regression.mean_sd(Z)[0]
    lower, upper = inverse(z + np.array([-reach, reach]))
    intervals = {"mean_lower": lower, "mean_upper": upper, "lower": run[0], "upper": run[1]}
    return {"value": found.prediction[0]} | intervals
