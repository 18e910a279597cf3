"""A regressor, bound to one response's calibration rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeGuard

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.parts import Part
from calfold.base.randomness import generator
from calfold.base.specimens import rows_by_label
from calfold.config.study import CRITERIA
from calfold.engine.least_squares import aliased_columns
from calfold.methods.design import model_terms, term_predictors
from calfold.methods.fitted import FittedRegressor, Preprocessing
from calfold.methods.latent import LatentMethod, TooManyComponents
from calfold.methods.regressor import Regressor
from calfold.metrics.definitions import information_criteria
from calfold.preprocessing.axis import Axis, axis_of
from calfold.preprocessing.chain import FittedChain, FittedSteps, apply_chain, fit_chains, selects
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import Chain
from calfold.validate.choice import Choice, PartScores, Scores, first_lowest
from calfold.validate.leaders import Leaders
from calfold.validate.model import EVERY, Model, RowIndex, TrainingSet
from calfold.validate.out_of_fold import OutOfFold, Trial
from calfold.validate.shared_fits import SharedFits

_ROWS_TRIED_FOR_RANK = 200
_WAITING = 2**24  # predictions


@dataclass(frozen=True)
class RegressorModel(Model):
    """A model with a fit of its own."""

    method: Regressor

    @cached_property
    def X(self) -> Floats:
        """The design's terms, or else the inputs with their levels as indicators."""
        return model_terms(self.inputs, self.predictors, self.design)

    @cached_property
    def axis(self) -> Axis:
        return axis_of(term_predictors(self.predictors, self.design))

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the columns of X."""
        return term_predictors(self.predictors, self.design).names

    def count_candidates(self) -> int:
        return len(self.chains) * len(self.settings)

    def fit_chains(self, chains: Sequence[Chain], rows: RowIndex = EVERY) -> Iterator[FittedChain]:
        """Fit each chain to these rows, and yield its steps with their output."""
        scale = self.method.autoscales
        return fit_chains(chains, self.X[rows], self.axis, self.z[rows], self.specimens[rows], scale)

    def fit_chain(self, chain: int, rows: RowIndex = EVERY) -> FittedChain:
        """Fit one of the model's chains to these rows."""
        return next(self.fit_chains([self.chains[chain]], rows))

    def kept_columns(self, steps: FittedSteps) -> Ints:
        """Return the columns of X that are left after these steps."""
        _, axis = apply_chain(steps, self.X[:0], self.axis)
        return axis.columns

    def fit(self, choice: Choice, rows: RowIndex = EVERY) -> FittedRegressor:
        steps, X = self.fit_chain(choice.chain, rows)
        regression = self.method.fit(X, self.z[rows], self.settings[choice.setting])
        return FittedRegressor(Preprocessing(self.design, steps), regression)

    def search(
        self, sets: Sequence[TrainingSet], rule: str, chains: Sequence[int] | None = None
    ) -> list[Scores]:
        """Cross-validate the candidates, or those of some chains, for each response of each set."""
        if chains is None:
            chains = range(len(self.chains))
        leaders = [self._leaders(training, rule) for training in sets]
        shared = SharedFits(sets, self.transform)
        # A chain's predictions wait for its last trial, and chains that begin alike run side by side.
        per_chain = sum(training.folds.size for training in sets) * len(self.settings)
        at_once = max(1, _WAITING // per_chain)
        for start in range(0, len(chains), at_once):
            found = self.out_of_fold(chains[start : start + at_once], shared.trials)
            for chain, owner, predictions in shared.gather(found):
                leaders[owner].enter(chain, self.transform.inverse(predictions))
        return [scores for each in leaders for scores in each.scores()]

    def search_part(self, sets: Sequence[TrainingSet], rule: str, part: Part) -> list[Scores]:
        chains, settings = self._candidates_of(part)
        if len(settings) == len(self.settings):
            return self.search(sets, rule, chains)
        some = replace(self, settings=self.settings[settings.start : settings.stop])
        others = (settings.start, len(self.settings) - settings.stop)
        padded = []
        for scores in some.search(sets, rule, chains):
            rmsecv = np.pad(scores.rmsecv, ((0, 0), others), constant_values=np.nan)
            predictions = np.pad(scores.predictions, ((0, 0), (0, 0), others), constant_values=np.nan)
            padded.append(replace(scores, rmsecv=rmsecv, predictions=predictions))
        return padded

    def _candidates_of(self, part: Part) -> tuple[range, range]:
        """Return a part's chains and settings. Settings that share their work stay together."""
        if not self.method.shares_work and len(self.settings) >= part.among:
            return range(len(self.chains)), part.of(len(self.settings))
        return part.of(len(self.chains)), range(len(self.settings))

    def join(self, training: TrainingSet, parts: Sequence[PartScores]) -> Scores:
        in_order = sorted((each for each in parts if isinstance(each, Scores)), key=lambda each: each.chain)
        leader = in_order[first_lowest(np.array([each.score for each in in_order]))]
        return replace(leader, rmsecv=np.fmin.reduce([each.rmsecv for each in in_order]))

    def out_of_fold(
        self, chains: Sequence[int], trials: Sequence[Trial]
    ) -> Iterator[tuple[int, int, Floats]]:
        """Yield each chain's and trial's number, with its predictions (n, m, settings)."""
        wanted = {index: self.chains[index] for index in chains}
        predictor = OutOfFold(self.method, self.settings)
        return predictor.predict(wanted, self.X, self.axis, self.specimens, trials)

    def _leaders(self, training: TrainingSet, rule: str) -> Leaders:
        criteria = None
        if rule in CRITERIA:
            criteria = np.array([self.criteria(training.rows, y)[rule] for y in training.Y.T])
        specimens = self.specimens[training.rows]
        return Leaders(training, specimens, len(self.chains), len(self.settings), criteria)

    def criteria(self, rows: RowIndex, y: Floats) -> dict[str, Floats]:
        """Return AIC and BIC of least squares on the fitted scale, for each chain; NaN without full rank."""
        z = self.transform.forward(y)
        fits = fit_chains(
            self.chains, self.X[rows], self.axis, z, self.specimens[rows], self.method.autoscales
        )
        values = np.full((len(self.chains), 2), np.nan)
        for chain, (_, X) in enumerate(fits):
            if not aliased_columns(X):
                residuals = z - self.method.fitted_values(X, z, self.settings)[:, 0]
                rss = float(np.square(residuals).sum())
                values[chain] = information_criteria(rss, len(z), X.shape[1] + 1)
        return {"aic": values[:, 0], "bic": values[:, 1]}

    def rmsec(self, part: Part) -> Floats:
        chains, numbers = self._candidates_of(part)
        settings = [self.settings[number] for number in numbers]
        rmsec = np.full((len(self.chains), len(self.settings)), np.nan)
        fits = self.fit_chains([self.chains[index] for index in chains])
        for chain, (_, X) in zip(chains, fits, strict=True):
            if self.method.least_squares and aliased_columns(X):
                self.check_rank()
            fitted = self.transform.inverse(self.method.fitted_values(X, self.z, settings))
            rmsec[chain, numbers] = np.sqrt(np.square(self.y[:, None] - fitted).mean(axis=0))
        return rmsec

    def check_rank(self) -> None:
        n = len(self.y)
        # Rank found in some of the rows is there in all, so most tables need few.
        if n > 2 * _ROWS_TRIED_FOR_RANK:
            some = generator(0, "rank").choice(n, _ROWS_TRIED_FOR_RANK, replace=False)
            with suppress(InputError):
                self._check_rank_in(np.sort(some))
                return
        self._check_rank_in(np.arange(n))

    def _check_rank_in(self, rows: Ints) -> None:
        """Try every chain on these rows. Of several that allow too few components, name the strictest."""
        chains = list(self.chains)
        if not self.method.least_squares:  # a selector may keep few variables: that is no fault
            chains = [chain[:-1] if selects(chain) else chain for chain in chains]
        errors = []
        with naming_rows(lambda row: self.block.place(rows[row])):
            fits = self.fit_chains(chains, rows)
            for chain, declared, (steps, X) in zip(chains, self.chains, fits, strict=True):
                if self.method.least_squares:
                    self._refuse_aliased_terms(steps, X)
                if not isinstance(self.method, LatentMethod):
                    continue
                setting = self.settings[-1] if chain == declared else self.settings[0]
                for labels in self.folds.assign():
                    folds = rows_by_label(labels[rows])
                    try:
                        self.method.check_rank(X, self.z[rows], folds, setting.values["components"], chain)
                    except TooManyComponents as error:
                        errors.append(error)
        if errors:
            raise min(errors, key=lambda error: error.most)

    def _refuse_aliased_terms(self, steps: FittedSteps, X: Floats) -> None:
        aliased = aliased_columns(X)
        if not aliased:
            return
        names = [self.terms[column] for column in self.kept_columns(steps)[aliased]]
        remedy = "add runs" if self.design else "use pls"
        raise InputError(
            f"least squares needs full rank on the {len(self.y)} calibration rows, but these terms are "
            f"aliased with the intercept and the terms before them: {list_names(names)}. "
            f"Remove them, or {remedy}."
        )


def is_least_squares(model: Model) -> TypeGuard[RegressorModel]:
    """Tell whether a model is fitted by least squares on fixed terms."""
    return isinstance(model, RegressorModel) and model.method.least_squares
