"""Out-of-fold predictions for many chains, with each shared beginning computed once."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import identical_rows, rows_by_label
from calfold.engine.layout import even_slices, other_rows
from calfold.methods.method import Setting
from calfold.methods.pls import Pls
from calfold.methods.regressor import Regressor
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.chain import fit_step
from calfold.preprocessing.faults import RowError
from calfold.preprocessing.step import Chain, Step
from calfold.preprocessing.table import STEPS
from calfold.validate.model import EVERY, RowIndex

_BUFFER = 2**25  # numbers held while the folds of a learnt step are gathered


@dataclass(frozen=True)
class Trial:
    """One cross-validation of m responses."""

    rows: RowIndex  # of X; the fields below count within them
    Y: Floats  # (n, m), on the fitted scale
    folds: Sequence[Ints]


@dataclass(frozen=True)
class OutOfFold:
    """Cross-validates a regressor's settings. Steps that learn are fitted in each fold, the others once."""

    method: Regressor
    settings: Sequence[Setting]

    def predict(
        self, chains: Mapping[int, Chain], X: Floats, axis: Axis, specimens: Ints, trials: Sequence[Trial]
    ) -> Iterator[tuple[int, int, Floats]]:
        """Yield each chain's and trial's number, with its predictions (n, m, settings).

        A chain's trials come in their order.
        """
        for step, rests in _by_first_step(chains).items():
            if step is not None and not (STEPS[step.name].learn or STEPS[step.name].select):
                output, output_axis = fit_step(step, X, axis).apply(X, axis)
                yield from self.predict(rests, output, output_axis, specimens, trials)
                del output  # before the next branch makes its own
                continue
            for number, trial in enumerate(trials):
                own_X = X[trial.rows]
                own_specimens = specimens[trial.rows]
                if step is None:
                    predictions = self.method.cross_validate(own_X, trial.Y, trial.folds, self.settings)
                    yield next(iter(rests)), number, predictions
                elif STEPS[step.name].select:  # which always ends its chain
                    predictions = self._select_in_folds(step, own_X, own_specimens, trial)
                    yield next(iter(rests)), number, predictions
                else:
                    try:
                        learnt = self._learn_in_folds(step, rests, own_X, axis, own_specimens, trial)
                        for chain, predictions in learnt:
                            yield chain, number, predictions
                    except RowError as error:
                        row = np.arange(len(X))[trial.rows][error.row]
                        raise RowError(row, str(error)) from None

    def _blank(self, trial: Trial) -> Floats:
        return np.full((*trial.Y.shape, len(self.settings)), np.nan)

    def _learn_in_folds(
        self, step: Step, rests: Mapping[int, Chain], X: Floats, axis: Axis, specimens: Ints, trial: Trial
    ) -> Iterator[tuple[int, Floats]]:
        """Fit a step to each fold's training rows, and yield the predictions of each chain that it starts."""
        m = trial.Y.shape[1]
        response_groups = even_slices(m, 1 if STEPS[step.name].uses_references else m)
        chains = list(rests)
        at_once = max(1, _BUFFER // (trial.Y.size * len(self.settings)))
        for start in range(0, len(chains), at_once):
            gathered = {
                chain: self._rescale_in_folds(step, rests[chain], X, axis, trial)
                for chain in chains[start : start + at_once]
            }
            for held, responses in itertools.product(trial.folds, response_groups):
                undone = {
                    chain: rests[chain]
                    for chain, predictions in gathered.items()
                    if np.isnan(predictions[held, responses]).any()
                }
                if not undone:
                    continue
                train = other_rows(held, len(X))
                one_fold = Trial(EVERY, trial.Y[:, responses], [held])
                fitted = fit_step(step, X[train], axis, one_fold.Y[train, 0])
                output, output_axis = fitted.apply(X, axis)  # named, so that its memory serves the next fold
                for chain, _, predictions in self.predict(undone, output, output_axis, specimens, [one_fold]):
                    gathered[chain][held, responses] = predictions[held]
            yield from gathered.items()

    def _rescale_in_folds(self, step: Step, rest: Chain, X: Floats, axis: Axis, trial: Trial) -> Floats:
        """Cross-validate all the folds at once, where a step such as MSC only rescales each row.

        That takes PLS, and linear steps after this one. Otherwise the predictions are NaN.
        """
        rescale = STEPS[step.name].rescale
        is_linear = axis.blocks is None and all(STEPS[later.name].linear for later in rest)
        # Many responses share more within a fold than between folds.
        few_responses = trial.Y.shape[1] < min(len(trial.folds), 4)
        if not (rescale and is_linear and few_responses and isinstance(self.method, Pls)):
            return self._blank(trial)
        with np.errstate(all="ignore"):  # the plain loop will name a row that cannot be scaled
            X, factors = rescale(X, axis, **dict(step.parameters))
            for later in rest:
                X, axis = fit_step(later, X, axis).apply(X, axis)
            return self.method.cross_validate_rescaled(X, trial.Y, trial.folds, self.settings, factors)

    def _select_in_folds(self, step: Step, X: Floats, specimens: Ints, trial: Trial) -> Floats:
        """Select variables on each fold's training rows, and predict its held-out rows from those."""
        select = STEPS[step.name].select
        assert select is not None
        predictions = self._blank(trial)
        scale = self.method.autoscales
        for held in trial.folds:
            train = other_rows(held, len(X))
            masks = select(X[train], trial.Y[train], specimens[train], scale, **dict(step.parameters))
            for alike in rows_by_label(identical_rows(masks.astype(float))):  # responses with one selection
                selected = X.compress(masks[alike[0]], axis=1)
                found = self.method.cross_validate(selected, trial.Y[:, alike], [held], self.settings)
                predictions[np.ix_(held, alike)] = found[held]
        return predictions


def _by_first_step(chains: Mapping[int, Chain]) -> dict[Step | None, dict[int, Chain]]:
    """Group the rest of each chain under its first step, and an empty chain under None."""
    branches: dict[Step | None, dict[int, Chain]] = {}
    for index, chain in chains.items():
        first = chain[0] if chain else None
        branches.setdefault(first, {})[index] = chain[1:]
    return branches
