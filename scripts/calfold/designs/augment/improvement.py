"""Runs of the highest expected improvement, by kriging (Jones, Schonlau and Welch 1998)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.rounding import number
from calfold.base.wording import amount, series
from calfold.designs.augment.experiment import Experiment, Kind, NextRuns
from calfold.designs.augment.scope import Bounds, Scope
from calfold.designs.optimise.desirability import Ramps, find_ramps
from calfold.methods.fitted import FittedRegressor
from calfold.methods.gp import Gp, KernelSum
from calfold.read.dataset import level_codes
from calfold.validate.binding import bind_model
from calfold.validate.choice import Choice
from calfold.validate.model import Model

DEFAULT_RUNS = 4
_MOST_RUNS = 500  # that are kriged
_STEPS = 1000  # across a range
_CANDIDATES = 1024
_DRAWS = 128  # of the responses, where the expectation has no formula


@dataclass(frozen=True)
class Kriging:
    """One response's Gaussian process, as a function of the study's factors."""

    model: Model
    fitted: FittedRegressor
    process: KernelSum
    codes: dict[int, Floats]  # by categorical factor: the model's code for each of the study's levels

    def mean(self, settings: Floats) -> Floats:
        """Predict on the fitted scale."""
        return self.process.predict(self._columns(settings))

    def sd(self, settings: Floats) -> Floats:
        """Return the standard deviation of the predicted mean."""
        return self.process.mean_sd(self._columns(settings))

    def believing(self, setting: Floats) -> Self:
        """Pretend that a run has given just its prediction: the mean stays, and the doubt there is gone."""
        process = self.process
        point = (self._columns(setting[None]) - process.centre) * process.rotations
        points = np.vstack([process.points, point])
        coefficients = np.append(process.coefficients, 0)
        return replace(self, process=replace(process, points=points, coefficients=coefficients))

    def _columns(self, settings: Floats) -> Floats:
        inputs = settings.copy()
        for index, codes in self.codes.items():
            inputs[:, index] = codes[settings[:, index].astype(int)]
        return self.fitted.preprocessing.apply(inputs, self.model.predictors)


def improvement_runs(experiment: Experiment, bounds: Bounds, count: int | None) -> NextRuns:
    """Choose runs one by one, each as if those before it had come out as predicted."""
    X = experiment.runs.X
    if len(X) > _MOST_RUNS:
        raise InputError(f"Expected improvement takes up to {_MOST_RUNS} runs, and there are {len(X):,}.")
    scope = bounds.scope(X.min(axis=0), X.max(axis=0), range(X.shape[1]), X[0], _STEPS)
    processes = [krige(experiment, response) for response in experiment.responses]
    rng = experiment.generator("expected improvement")
    ramps = None
    if experiment.goals:
        ramps = find_ramps(list(experiment.goals.values()), [each.model.y for each in processes])
    made = X[bounds.allow(X)]
    chosen = []
    gains = []
    for _ in range(count or DEFAULT_RUNS):
        setting, gain = _next_run(processes, ramps, scope, made, rng)
        chosen.append(setting)
        gains.append(gain)
        made = np.vstack([made, setting])
        processes = [each.believing(setting) for each in processes]
    reasons = _explain(experiment, ramps, gains[0])
    return NextRuns(Kind.IMPROVEMENT, np.array(chosen), reasons)


def krige(experiment: Experiment, response: str) -> Kriging:
    """Fit a length scale for each factor, with the transform and the kernel of the study's own `gp`."""
    study = experiment.study
    declared = next((model for model in study.models.values() if isinstance(model, Gp)), Gp(method="gp"))
    kernels = declared.kernels or ("matern52",)  # RBF is too sure of what lies between the runs
    method = Gp(method="gp", metric="ard", kernels=kernels[:1], transform=declared.transform)
    model = bind_model(experiment.runs, response, method, study.folds, study.seed)
    fitted = model.fit(Choice(0, 0, np.nan, np.nan))
    assert isinstance(fitted, FittedRegressor) and isinstance(fitted.regression, KernelSum)
    codes = {
        experiment.names.index(name): level_codes(levels, model.predictors.levels[name])
        for name, levels in experiment.runs.predictors.levels.items()
    }
    return Kriging(model, fitted, fitted.regression, codes)


def _next_run(
    processes: list[Kriging], ramps: Ramps | None, scope: Scope, made: Floats, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Return the best run, and its expected gain in desirability. Where none gains, it is the least known."""
    starts = np.vstack([scope.widen(rng.choice(scope.space.sample, _CANDIDATES, replace=False)), made])
    if ramps is not None:
        # The best so far is taken from the fit, so that a lucky run does not set the mark.
        known = made if len(made) else starts
        means = np.column_stack([each.model.transform.inverse(each.mean(known)) for each in processes])
        draws = rng.normal(size=(_DRAWS // 2, len(processes)))
        gain = partial(expected_gain, processes, ramps, ramps.score(means).max(), np.vstack([draws, -draws]))
        found = scope.round(scope.best(gain, starts, rng))
        gains = gain(found)
        if gains.max(initial=0) > 0:
            return found[gains.argmax()], float(gains.max())

    def doubt(settings: Floats) -> Floats:
        return np.sum([np.square(each.sd(settings) / each.model.z.std()) for each in processes], axis=0)

    return scope.round(np.vstack([scope.best(doubt, starts, rng), starts[:_CANDIDATES]]))[0], 0.0


def expected_gain(
    processes: list[Kriging], ramps: Ramps, best: float, draws: Floats, settings: Floats
) -> Floats:
    """Return E max(desirability − best, 0) at each setting. `draws` (m, responses) are standard normal."""
    from scipy.special import ndtr

    means = np.column_stack([each.mean(settings) for each in processes])
    sds = np.column_stack([each.sd(settings) for each in processes])
    if _is_straight(ramps) and processes[0].model.method.transform == "none":
        # Desirability is then normal too: EI = s (u Φ(u) + φ(u)), with u = (mean − best) / s.
        s = np.maximum(sds[:, 0] / abs(ramps.one[0] - ramps.zero[0]), 1e-12)
        u = (ramps.lines(means)[:, 0] - best) / s
        return np.asarray(s * (u * ndtr(u) + np.exp(-u * u / 2) / np.sqrt(2 * np.pi)))
    Z = (means[:, None] + sds[:, None] * draws).reshape(-1, len(processes))
    Y = np.column_stack([each.model.transform.inverse(z) for each, z in zip(processes, Z.T, strict=True)])
    return np.maximum(ramps.score(Y) - best, 0).reshape(len(settings), -1).mean(axis=1)


def _is_straight(ramps: Ramps) -> bool:
    """Tell whether there is one goal, of which more is always better."""
    return len(ramps.owner) == 1 and bool(np.isinf(ramps.cap[0]))


def _explain(experiment: Experiment, ramps: Ramps | None, gain: float) -> tuple[str, ...]:
    if ramps is None:
        return (
            "The study has no goals, so these runs lie where kriging knows least. "
            "To search for the best setting, add optimise.goals.",
        )
    if not gain:
        return ("Kriging expects no setting to beat the best run, so these runs lie where it knows least.",)
    expected = f"{number(gain)} in desirability"
    if len(ramps.owner) == 1:
        unit = experiment.study.data.responses[experiment.responses[0]].unit
        expected = amount(number(gain * abs(ramps.one[0] - ramps.zero[0])), unit)
    return (
        f"These runs have the highest expected improvement in {series(experiment.responses)}: kriging "
        "predicts well for them, or knows little there.",
        f"The first is expected to gain {expected} on the best so far. Once that is too little to matter, "
        "finish with --type confirmation.",
    )
