"""Out-of-fold predictions for many chains, with each shared beginning computed once."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import identical_rows, rows_by_label
from calfold.engine.layout import even_slices, other_rows
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.chain import fit_step
from calfold.preprocessing.faults import RowError
from calfold.preprocessing.step import Chain, Step
from calfold.preprocessing.table import STEPS
from calfold.validate.model import Model

_BUFFER = 2**25  # numbers held while the folds of a learnt step are gathered


@dataclass(frozen=True)
class Trial:
    """One cross-validation of m responses."""

    rows: Ints | slice  # of X; the fields below count within them
    Y: Floats  # (n, m), on the fitted scale
    folds: Sequence[Ints]


def out_of_fold(
    model: Model, chains: Mapping[int, Chain], X: Floats, axis: Axis, specimens: Ints, trials: Sequence[Trial]
) -> Iterator[tuple[int, int, Floats]]:
    """(chain, trial, predictions (n, m, settings)). A chain's trials come in their order."""
    branches: dict[Step | None, dict[int, Chain]] = {}
    for index, chain in chains.items():
        branches.setdefault(chain[0] if chain else None, {})[index] = chain[1:]
    for step, rests in branches.items():
        if step is not None and not (STEPS[step.name].learn or STEPS[step.name].select):
            yield from out_of_fold(model, rests, *fit_step(step, X, axis).apply(X, axis), specimens, trials)
            continue
        for number, trial in enumerate(trials):
            own, first = (X[trial.rows], specimens[trial.rows], trial), next(iter(rests))
            if step is None:
                yield first, number, model.method.cross_validate(own[0], trial.Y, trial.folds, model.settings)
            elif STEPS[step.name].select:
                yield first, number, _selecting_in_folds(model, step, *own)
            else:
                try:
                    for index, found in _learning_in_folds(model, step, rests, axis, *own):
                        yield index, number, found
                except RowError as error:
                    raise RowError(np.arange(len(X))[trial.rows][error.row], str(error)) from None


def _learning_in_folds(
    model: Model, step: Step, rests: Mapping[int, Chain], axis: Axis, X: Floats, specimens: Ints, trial: Trial
) -> Iterator[tuple[int, Floats]]:
    shape = (*trial.Y.shape, len(model.settings))
    indices, at_once = list(rests), max(1, _BUFFER // int(np.prod(shape)))
    responses = even_slices(shape[1], 1 if STEPS[step.name].uses_references else shape[1])
    for start in range(0, len(indices), at_once):
        some = {index: rests[index] for index in indices[start : start + at_once]}
        gathered = {
            index: _rescaling_in_folds(model, step, rest, axis, X, trial) for index, rest in some.items()
        }
        for held, each in itertools.product(trial.folds, responses):
            left = {index: some[index] for index in some if np.isnan(gathered[index][held, each]).any()}
            if not left:
                continue
            train, alone = other_rows(held, len(X)), Trial(slice(None), trial.Y[:, each], [held])
            fitted = fit_step(step, X[train], axis, alone.Y[train, 0])
            applied = fitted.apply(X, axis)  # named, so that its memory serves the next fold
            for index, _, predictions in out_of_fold(model, left, *applied, specimens, [alone]):
                gathered[index][held, each] = predictions[held]
        yield from gathered.items()


def _rescaling_in_folds(model: Model, step: Step, rest: Chain, axis: Axis, X: Floats, trial: Trial) -> Floats:
    """All the folds at once, where the step, those after it and the method allow. Otherwise NaN."""
    rescale, Y = STEPS[step.name].rescale, trial.Y
    few = Y.shape[1] < min(len(trial.folds), 4)  # many responses share more within a fold than between folds
    if not (rescale and few and all(STEPS[each.name].linear for each in rest)):
        return np.full((*Y.shape, len(model.settings)), np.nan)
    with np.errstate(all="ignore"):  # the plain loop will name a row that cannot be scaled
        X, factors = rescale(X, axis, **dict(step.parameters))
        for each in rest:
            X, axis = fit_step(each, X, axis).apply(X, axis)
        return model.method.cross_validate_rescaled(X, Y, trial.folds, model.settings, factors)


def _selecting_in_folds(model: Model, step: Step, X: Floats, specimens: Ints, trial: Trial) -> Floats:
    predictions, select = np.full((*trial.Y.shape, len(model.settings)), np.nan), STEPS[step.name].select
    assert select is not None
    scale = model.method.autoscales
    for held in trial.folds:
        train = other_rows(held, len(X))
        masks = select(X[train], trial.Y[train], specimens[train], scale, **dict(step.parameters))
        for alike in rows_by_label(identical_rows(masks.astype(float))):
            selected = X.compress(masks[alike[0]], axis=1)
            found = model.method.cross_validate(selected, trial.Y[:, alike], [held], model.settings)
            predictions[np.ix_(held, alike)] = found[held]
    return predictions
