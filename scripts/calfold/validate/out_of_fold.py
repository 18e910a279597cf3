"""Out-of-fold predictions for many chains, with each shared beginning computed once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine.layout import other_rows
from calfold.models.regressor import Regressor
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.chain import SELECTING, fit_step, learns, select_variables
from calfold.preprocessing.faults import RowError
from calfold.preprocessing.step import Chain, Step
from calfold.split.units import identical_rows, rows_by_label

_BUFFER = 2**25  # numbers held while the folds of a learnt step are gathered


@dataclass(frozen=True)
class Trial:
    """One cross-validation of m responses."""

    rows: Ints | slice  # of X; the fields below count within them
    Y: Floats  # (n, m)
    units: Ints
    folds: Sequence[Ints]


def out_of_fold(
    regressor: Regressor, chains: Mapping[int, Chain], X: Floats, axis: Axis, trials: Sequence[Trial]
) -> Iterator[tuple[int, int, Floats]]:
    """(chain, trial, predictions (n, m, settings)). A chain's trials come in their order."""
    branches: dict[Step | None, dict[int, Chain]] = {}
    for index, chain in chains.items():
        branches.setdefault(chain[0] if chain else None, {})[index] = chain[1:]
    for step, rests in branches.items():
        if step is not None and not learns(step):
            yield from out_of_fold(regressor, rests, *fit_step(step, X, axis).apply(X, axis), trials)
            continue
        for number, trial in enumerate(trials):
            if step is None:
                yield next(iter(rests)), number, regressor.cross_validate(X[trial.rows], trial.Y, trial.folds)
            elif step.name in SELECTING:
                yield next(iter(rests)), number, _selecting_in_folds(regressor, step, X[trial.rows], trial)
            else:
                try:
                    for index, predictions in _learning_in_folds(
                        regressor, step, rests, X[trial.rows], axis, trial
                    ):
                        yield index, number, predictions
                except RowError as error:
                    raise RowError(np.arange(len(X))[trial.rows][error.row], str(error)) from None


def _learning_in_folds(
    regressor: Regressor, step: Step, rests: Mapping[int, Chain], X: Floats, axis: Axis, trial: Trial
) -> Iterator[tuple[int, Floats]]:
    shape = (*trial.Y.shape, len(regressor.settings))
    indices, at_once = list(rests), max(1, _BUFFER // int(np.prod(shape)))
    for start in range(0, len(indices), at_once):
        some = {index: rests[index] for index in indices[start : start + at_once]}
        gathered = {index: np.full(shape, np.nan) for index in some}
        for held in trial.folds:
            fitted = fit_step(step, np.delete(X, held, axis=0), axis)
            alone = Trial(slice(None), trial.Y, trial.units, [held])
            for index, _, predictions in out_of_fold(regressor, some, *fitted.apply(X, axis), [alone]):
                gathered[index][held] = predictions[held]
        yield from gathered.items()


def _selecting_in_folds(regressor: Regressor, step: Step, X: Floats, trial: Trial) -> Floats:
    predictions = np.full((*trial.Y.shape, len(regressor.settings)), np.nan)
    for held in trial.folds:
        train = other_rows(held, len(X))
        masks = select_variables(step, X[train], trial.Y[train], trial.units[train], regressor.scale)
        for alike in rows_by_label(identical_rows(masks.astype(float))):
            selected = X.compress(masks[alike[0]], axis=1)
            predictions[np.ix_(held, alike)] = regressor.cross_validate(selected, trial.Y[:, alike], [held])[
                held
            ]
    return predictions
