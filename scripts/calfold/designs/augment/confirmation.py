"""Confirmation runs at the best setting, and whether they bore out what was predicted without them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.base.rounding import decimals_for, number
from calfold.base.wording import amount
from calfold.base.wording import count as counted
from calfold.config.optimise import Goal
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.designs.augment.experiment import Experiment, Kind, NextRuns, experiment_of
from calfold.designs.augment.scope import Bounds
from calfold.designs.augment.winners import fit_winner
from calfold.designs.optimise.best_setting import WinningModel, find_best_setting
from calfold.designs.optimise.forecast import acceptable_range
from calfold.designs.optimise.region import over_settings
from calfold.methods.study import Study
from calfold.methods.transforms import TRANSFORMS
from calfold.metrics.inference import t_quantile
from calfold.split.block import Block
from calfold.validate.binding import model_inputs

TOPIC = "confirmation"
DEFAULT_RUNS = 3
_STEPS = 200  # across a range
_SAME = 0.05  # of a range: settings that differ by less may be one, as a dial was read


@dataclass(frozen=True)
class Confirmation:
    """The outcome of the last confirmation runs."""

    as_predicted: bool  # or better, for every goal
    acceptable: bool  # within every goal's bounds
    text: str

    @property
    def confirmed(self) -> bool:
        return self.as_predicted and self.acceptable


def best_setting(experiment: Experiment, winners: Mapping[str, WinningModel]) -> Floats | None:
    """Return the setting that a run of the study recommends, if it recommends any."""
    predictors = experiment.runs.predictors
    rows = find_best_setting(experiment.study, predictors, winners).rows
    values = [row.value for row in rows if row.kind == "factor"]
    if not values:
        return None
    codes = [
        predictors.levels[name].index(str(value)) if name in predictors.levels else value
        for name, value in zip(predictors.names, values, strict=True)
    ]
    return np.array(codes, dtype=float)


def confirmation_runs(experiment: Experiment, bounds: Bounds, setting: Floats, count: int | None) -> NextRuns:
    """Repeat one setting, rounded so that it can be set."""
    X = experiment.runs.X
    scope = bounds.scope(X.min(axis=0), X.max(axis=0), range(X.shape[1]), setting, _STEPS)
    rounded = scope.round(setting[None])
    if not len(rounded):
        raise InputError("The best setting cannot be rounded within data.constraints. Loosen them a little.")
    text = "Repeats of the best setting test the prediction. Set up each afresh."
    return NextRuns(Kind.CONFIRMATION, rounded.repeat(count or DEFAULT_RUNS, axis=0), (text,))


def judge_confirmation(experiment: Experiment) -> Confirmation | None:
    """Judge the last runs, if they are confirmation runs, by the models as they were before them."""
    X = experiment.runs.X
    is_repeat = np.array(experiment.purposes) == Kind.CONFIRMATION
    is_repeat &= (np.abs(X - X[-1]) <= _SAME * np.ptp(X, axis=0)).all(axis=1)
    rows = np.flatnonzero(np.logical_and.accumulate(is_repeat[::-1])[::-1])
    if not experiment.goals or not 0 < len(rows) < len(X):
        return None
    earlier = Experiment(experiment.study, experiment.runs.take(np.arange(rows[0])))
    as_predicted = True
    acceptable = True
    sentences = []
    used: set[int] = set()
    for response, goal in experiment.goals.items():
        y = experiment.runs.references[response][rows]
        measured = rows[np.isfinite(y)]
        if not len(measured):
            acceptable = False
            sentences.append(f"{response} was not measured.")
            continue
        winner = fit_winner(experiment.study, earlier.runs, response, experiment.study.models)
        model = over_settings(winner.fit.calibration, winner.runs, experiment.runs.predictors)
        used.update(filter(model.uses, range(X.shape[1])))
        transform = TRANSFORMS[winner.fit.calibration.transform]
        mean = float(transform.inverse(transform.forward(y[np.isfinite(y)]).mean()))
        low, high = _expected_mean(earlier, response, winner, X[measured])
        too_low = not mean >= low and goal.goal != "minimum"
        too_high = not mean <= high and goal.goal != "maximum"
        as_predicted = as_predicted and not (too_low or too_high)
        acceptable = acceptable and _is_acceptable(goal, mean)
        decimals = decimals_for(high - low)
        unit = experiment.study.data.responses[response].unit
        sentence = (
            f"{response} was {amount(number(mean, decimals), unit)}, where the earlier runs predicted "
            f"{number(low, decimals)} to {number(high, decimals)} (95%)"
        )
        sentences.append(sentence + ("." if _is_acceptable(goal, mean) else ", and misses its goal."))

    verdict = (
        "The best setting is confirmed" if as_predicted and acceptable else "The setting is not confirmed"
    )
    setting = experiment.in_words(X[-1], sorted(used) or range(X.shape[1]))
    place = f"Over {counted(len(rows), 'run')} at {setting}:"
    return Confirmation(as_predicted, acceptable, " ".join([f"{verdict}.", place, *sentences]))


def confirmation_notes(study: Study, runs: Block) -> list[Note]:
    """Say whether a study's last runs confirmed its best setting, if that was their purpose."""
    if study.optimise is None:
        return []
    found = judge_confirmation(experiment_of(study, runs))
    return [] if found is None else [Note(TOPIC, found.text, warning=not found.confirmed)]


def _is_acceptable(goal: Goal, value: float) -> bool:
    low, high = acceptable_range(goal)
    return low <= value <= high


def _surrounding_runs(experiment: Experiment, setting: Floats) -> Block:
    """Return the runs of the blocks that lie nearest around a setting.

    The shift of any other block, and of a path, takes up what the model lacks far from the setting.
    """
    X = experiment.runs.X
    numeric = experiment.numeric
    gaps = np.zeros(len(X))
    for block in np.unique(experiment.blocks):
        rows = experiment.blocks == block
        beyond = np.abs(setting - setting.clip(X[rows].min(axis=0), X[rows].max(axis=0)))
        gaps[rows] = (beyond[numeric] / np.ptp(X[:, numeric], axis=0)).max(initial=0)
    gaps[np.array(experiment.purposes) == Kind.ASCENT] = np.inf
    return experiment.runs.take(np.flatnonzero(gaps <= gaps.min() + _SAME))


def _expected_mean(
    earlier: Experiment, response: str, winner: WinningModel, settings: Floats
) -> tuple[float, float]:
    """Return the 95% interval for the mean of new runs. Their block may shift as others there have."""
    calibration = winner.fit.calibration
    analysis = winner.fit.analysis
    setting = settings.mean(axis=0)
    block = _surrounding_runs(Experiment(earlier.study, earlier.runs.measured(response)), setting)
    at_setting = np.tile(setting, (len(block.X), 1))
    X = np.unique(model_inputs(replace(block, X=at_setting), calibration.predictors), axis=0)
    if analysis.precision is None:  # the mean of several varies no more than one run does
        found = calibration.assess(X)
        return float(found.lower.min()), float(found.upper.max())
    precision = analysis.precision
    rows = np.column_stack([np.ones(len(X)), calibration.preprocess(X)])
    variances = np.square(rows @ precision.root).sum(axis=1) + precision.variance / len(settings)
    half_widths = t_quantile(precision.df.min()) * np.sqrt(variances)
    if isinstance(analysis, SurfaceAnalysis):
        half_widths *= analysis.widening
    z = calibration.predict(X)
    ends = TRANSFORMS[calibration.transform].inverse(np.concatenate([z - half_widths, z + half_widths]))
    return float(ends.min()), float(ends.max())
