"""Score every candidate of a model, and keep the errors of the chain that leads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.config.study import CRITERIA
from calfold.engine.least_squares import aliased_columns
from calfold.metrics.definitions import information_criteria
from calfold.models.catalogue import Model
from calfold.preprocessing.chain import fit_chains
from calfold.split.units import rows_by_label
from calfold.validate.out_of_fold import Trial, out_of_fold

_EXACT_FIT = -1e300  # the criterion where RSS is zero


@dataclass(frozen=True)
class Task:
    """Rows to cross-validate, for the response or for m shuffles of it."""

    rows: Ints | slice
    Y: Floats  # (n, m), in the original unit
    folds: Ints  # (repeats, n)


@dataclass(frozen=True)
class Search:
    """The cross-validation of one response over a model's candidates."""

    rmsecv: Floats  # (chains, settings); NaN where a fold allowed no fit
    chain: int  # the leader
    score: float  # what it leads by: its lowest RMSECV, or its criterion; infinite if none could be scored
    predictions: Floats  # (repeats, n, settings) of that chain
    y: Floats
    units: Ints


def search(
    model: Model, tasks: Sequence[Task], rule: str, chains: Sequence[int] | None = None
) -> list[Search]:
    """A search for each response of each task. The lowest RMSECV leads, unless the rule is aic or bic."""
    wanted = {
        index: model.chains[index] for index in (range(len(model.chains)) if chains is None else chains)
    }
    trials, owners = [], []
    for number, task in enumerate(tasks):
        Y = model.transform.forward(task.Y)
        trials += [
            Trial(task.rows, Y, model.units[task.rows], rows_by_label(labels)) for labels in task.folds
        ]
        owners += [number] * len(task.folds)
    boards = [_Board(model, task, rule) for task in tasks]
    for chain, trial, predictions in out_of_fold(model.regressor, wanted, model.X, model.axis, trials):
        boards[owners[trial]].enter(chain, model.transform.inverse(predictions))
    return [each for board in boards for each in board.searches()]


class _Board:
    """Holds one chain's predictions for each response, so that memory does not grow with the chains."""

    def __init__(self, model: Model, task: Task, rule: str) -> None:
        (n, m), settings = task.Y.shape, len(model.regressor.settings)
        self.task, self.units = task, model.units[task.rows]
        self.rmsecv = np.full((m, len(model.chains), settings), np.nan)
        self.chain, self.score = np.zeros(m, dtype=np.intp), np.full(m, np.inf)
        self.predictions = np.full((m, len(task.folds), n, settings), np.nan)
        self.repeats: dict[int, list[Floats]] = {}
        self.criteria = None
        if rule in CRITERIA:
            self.criteria = np.array([criteria(model, task.rows, y)[rule] for y in task.Y.T])

    def enter(self, chain: int, predictions: Floats) -> None:
        self.repeats.setdefault(chain, []).append(predictions)
        if len(self.repeats[chain]) < len(self.task.folds):
            return
        stacked = np.stack(self.repeats.pop(chain))  # (repeats, n, m, settings)
        errors = self.task.Y[:, :, None] - stacked
        rmsecv = np.sqrt(np.einsum("rnms,rnms->ms", errors, errors) / (len(errors) * errors.shape[1]))
        self.rmsecv[:, chain] = rmsecv
        score = np.fmin.reduce(rmsecv, axis=1)
        if self.criteria is not None:
            score = np.where(np.isnan(score), np.nan, np.nan_to_num(self.criteria[:, chain], nan=_EXACT_FIT))
        tied = is_tie(score, self.score)
        leads = np.flatnonzero(np.where(tied, chain < self.chain, score < self.score))
        self.chain[leads], self.score[leads] = chain, score[leads]
        self.predictions[leads] = stacked.transpose(2, 0, 1, 3)[leads]

    def searches(self) -> list[Search]:
        return [
            Search(
                self.rmsecv[i], int(self.chain[i]), float(self.score[i]), self.predictions[i], y, self.units
            )
            for i, y in enumerate(self.task.Y.T)
        ]


def is_tie(a: Floats | float, b: Floats | float) -> np.ndarray:
    """Equal but for rounding, which must not make a choice."""
    return np.isclose(a, b, rtol=1e-10, atol=0)


def first_lowest(scores: Floats) -> int:
    """The earliest of the lowest scores; NaN never is."""
    return int(np.argmax(is_tie(scores, np.fmin.reduce(scores))))


def criteria(model: Model, rows: Ints | slice, y: Floats) -> dict[str, Floats]:
    """AIC and BIC of a least-squares model on the fitted scale, for each chain; NaN without full rank."""
    z = model.transform.forward(y)
    values = np.full((len(model.chains), 2), np.nan)
    fits = fit_chains(model.chains, model.X[rows], model.axis, z, model.units[rows], model.regressor.scale)
    for chain, (_, X) in enumerate(fits):
        if not aliased_columns(X):
            rss = float(np.square(z - model.regressor.fitted_values(X, z)[:, 0]).sum())
            values[chain] = information_criteria(rss, len(z), X.shape[1] + 1)
    return {"aic": values[:, 0], "bic": values[:, 1]}
