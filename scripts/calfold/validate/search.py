"""Score every candidate of a model, and keep the errors of the chain that leads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.specimens import rows_by_label
from calfold.config.study import CRITERIA
from calfold.engine.least_squares import aliased_columns
from calfold.metrics.definitions import information_criteria
from calfold.preprocessing.chain import fit_chains
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import describe_chain
from calfold.validate.model import Model, Rows
from calfold.validate.out_of_fold import Trial, out_of_fold

_EXACT_FIT = -1e300  # the criterion where RSS is zero
_WEIGHT_FOLDS = 10  # at most


class NoCandidate(InputError):
    """No member of a blend can be fitted on some set of rows."""


@dataclass(frozen=True)
class Choice:
    chain: int
    setting: int
    rmsecv: float  # NaN if no candidate could be cross-validated
    score: float  # what models are compared by: RMSECV, or the rule's criterion
    members: tuple[tuple[str, "Choice", float], ...] = ()  # of a blend: name, candidate and weight


@dataclass(frozen=True)
class Scores:
    """The cross-validation of one response over a model's candidates."""

    rmsecv: Floats  # (chains, settings); NaN where a fold allowed no fit
    chain: int  # the leader
    score: float  # what it leads by: its lowest RMSECV, or its criterion; infinite if none could be scored
    predictions: Floats  # (repeats, n, settings) of that chain
    y: Floats
    specimens: Ints
    members: tuple[tuple[str, Choice, float], ...] = ()
    passed_over: tuple[str, ...] = ()
    baseline: Floats | None = None  # (repeats, n): of a blend's first member alone


def search(
    model: Model, sets: Sequence[tuple[Rows, Floats, Ints]], rule: str, chains: Sequence[int] | None = None
) -> list[Scores]:
    """`sets` holds rows, their responses (n, m) and their folds (repeats, n).

    Gives the scores of each response of each. The lowest RMSECV leads, unless the rule is aic or bic.
    """
    if model.members:
        return _blend(model, sets)
    wanted = {index: chain for index, chain in enumerate(model.chains) if chains is None or index in chains}
    trials, leaders = [], []
    for rows, Y, folds in sets:
        trials += [Trial(rows, model.transform.forward(Y), rows_by_label(labels)) for labels in folds]
        leaders += [_Leaders(model, rows, Y, len(folds), rule)] * len(folds)
    for chain, trial, predictions in out_of_fold(model, wanted, model.X, model.axis, model.specimens, trials):
        leaders[trial].enter(chain, model.transform.inverse(predictions))
    return [scores for each in dict.fromkeys(leaders) for scores in each.scores()]


def _blend(model: Model, sets: Sequence[tuple[Rows, Floats, Ints]]) -> list[Scores]:
    """The best setting of each member and chain, weighted."""
    found: list[list[tuple[str, Choice, Floats]]] = [[] for _ in sets]
    passed_over = [f"{name}: {reason}" for name, reason in model.passed_over.items()]
    for name, member in model.members.items():
        for chain, steps in enumerate(member.chains):
            try:
                with naming_rows(model.block.place):
                    scored = search(member, sets, "minimum", [chain])
                for own, scores in zip(found, scored, strict=True):
                    if np.isfinite(scores.score):
                        choice = Choice(chain, first_lowest(scores.rmsecv[chain]), scores.score, scores.score)
                        own.append((name, choice, scores.predictions[:, :, choice.setting].copy()))
                if not np.isfinite(scored[0].score):
                    raise InputError("some fold's training rows allow no fit.")
            except InputError as error:
                passed_over.append(f"{name}{f' after {describe_chain(steps)}' * bool(steps)}: {error}")
    if not all(found):
        raise NoCandidate(f"no candidate can be fitted. {next(iter(passed_over), '')}")
    return [
        replace(_weigh(model, rows, Y[:, 0], folds, candidates), passed_over=tuple(passed_over))
        for (rows, Y, folds), candidates in zip(sets, found, strict=True)
    ]


def _weigh(
    model: Model, rows: Rows, y: Floats, folds: Ints, candidates: Sequence[tuple[str, Choice, Floats]]
) -> Scores:
    """A row's weights come from the other folds."""
    names, choices, stacked = zip(*candidates, strict=True)
    P, z = model.transform.forward(np.stack(stacked, axis=2)), model.transform.forward(y)
    blended = np.empty(P.shape[:2])  # (repeats, n)
    for repeat, labels in enumerate(folds % _WEIGHT_FOLDS):
        for held in rows_by_label(labels):
            weights = model.method.weigh(np.delete(P[repeat], held, axis=0), np.delete(z, held))
            blended[repeat, held] = model.transform.inverse(P[repeat, held] @ weights)
    weights = model.method.weigh(P.reshape(-1, P.shape[2]), np.tile(z, len(P)))
    members = tuple(zip(names, choices, weights.tolist(), strict=True))
    rmsecv = float(np.sqrt(np.square(y - blended).mean()))
    scores = Scores(np.array([[rmsecv]]), 0, rmsecv, blended[:, :, None], y, model.specimens[rows], members)
    return replace(scores, baseline=stacked[baseline_index(members)])


def baseline_index(members: Sequence[tuple[str, Choice, float]]) -> int:
    """The best candidate of a blend's first member."""
    return first_lowest(np.array([each.rmsecv for name, each, _ in members if name == members[0][0]]))


class _Leaders:
    """Holds one chain's predictions for each response, so that memory does not grow with the chains."""

    def __init__(self, model: Model, rows: Rows, Y: Floats, repeats: int, rule: str) -> None:
        (n, m), settings = Y.shape, len(model.settings)
        self.Y, self.specimens = Y, model.specimens[rows]
        self.rmsecv = np.full((m, len(model.chains), settings), np.nan)
        self.chain, self.score = np.zeros(m, dtype=np.intp), np.full(m, np.inf)
        self.predictions = np.full((m, repeats, n, settings), np.nan)
        self.repeats: dict[int, list[Floats]] = {}
        self.criteria = np.array([criteria(model, rows, y)[rule] for y in Y.T]) if rule in CRITERIA else None

    def enter(self, chain: int, predictions: Floats) -> None:
        self.repeats.setdefault(chain, []).append(predictions)
        if len(self.repeats[chain]) < self.predictions.shape[1]:
            return
        stacked = np.stack(self.repeats.pop(chain))  # (repeats, n, m, settings)
        errors = self.Y[:, :, None] - stacked
        rmsecv = np.sqrt(np.einsum("rnms,rnms->ms", errors, errors) / (len(errors) * errors.shape[1]))
        self.rmsecv[:, chain] = rmsecv
        score = np.fmin.reduce(rmsecv, axis=1)
        if self.criteria is not None:
            score = np.where(np.isnan(score), np.nan, np.nan_to_num(self.criteria[:, chain], nan=_EXACT_FIT))
        tied = is_tie(score, self.score)
        leads = np.flatnonzero(np.where(tied, chain < self.chain, score < self.score))
        self.chain[leads], self.score[leads] = chain, score[leads]
        self.predictions[leads] = stacked.transpose(2, 0, 1, 3)[leads]

    def scores(self) -> list[Scores]:
        fields = self.rmsecv, self.chain.tolist(), self.score.tolist(), self.predictions, self.Y.T
        return [Scores(*own, self.specimens) for own in zip(*fields, strict=True)]


def is_tie(a: Floats | float, b: Floats | float) -> np.ndarray:
    """Equal but for rounding, which must not make a choice."""
    return np.isclose(a, b, rtol=1e-10, atol=0)


def first_lowest(scores: Floats) -> int:
    """The earliest of the lowest scores; NaN never is."""
    return int(np.argmax(is_tie(scores, np.fmin.reduce(scores))))


def criteria(model: Model, rows: Rows, y: Floats) -> dict[str, Floats]:
    """AIC and BIC of a least-squares model on the fitted scale, for each chain; NaN without full rank."""
    z = model.transform.forward(y)
    values = np.full((len(model.chains), 2), np.nan)
    fits = fit_chains(
        model.chains, model.X[rows], model.axis, z, model.specimens[rows], model.method.autoscales
    )
    for chain, (_, X) in enumerate(fits):
        if not aliased_columns(X):
            rss = float(np.square(z - model.method.fitted_values(X, z, model.settings)[:, 0]).sum())
            values[chain] = information_criteria(rss, len(z), X.shape[1] + 1)
    return {"aic": values[:, 0], "bic": values[:, 1]}
