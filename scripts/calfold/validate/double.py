"""Double cross-validation: make the whole choice again inside each outer fold (Filzmoser et al. 2009)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.config.study import Selection
from calfold.engine.layout import other_rows
from calfold.errors import InputError
from calfold.models.catalogue import Model
from calfold.notes import Note
from calfold.preprocessing.chain import apply_chain, fit_chains
from calfold.split.units import rows_by_label
from calfold.validate.cross_validation import CannotCheck, Part
from calfold.validate.search import Task, search
from calfold.validate.selection import Choice, select


@dataclass(frozen=True)
class DoubleCV:
    folds: Ints  # (n,) outer
    choices: tuple[Choice, ...]  # for each outer fold, made on its training rows
    predictions: Floats  # (n,)
    notes: tuple[Note, ...]


def double_cross_validate(model: Model, selection: Selection, seed: int, part: Part) -> DoubleCV:
    """Raises CannotCheck where the data allow no inner folds, or no fit in an outer one."""
    scheme = model.folds.for_refitting()
    outer = scheme.assign()[0]
    folds = rows_by_label(outer)
    held_out = [folds[fold] for fold in part.of(len(folds))]
    training = [other_rows(held, len(outer)) for held in held_out]
    try:
        tasks = [Task(rows, model.y[rows, None], scheme.assign(rows)) for rows in training]
    except InputError:
        raise CannotCheck(
            "an outer fold's training rows are too few to be cut into the same folds again."
        ) from None
    choices = [
        select(each, selection, model.regressor.ordered, seed)
        for each in search(model, tasks, selection.rule)
    ]
    predictions = np.full(len(outer), np.nan)
    for held, choice in zip(held_out, choices, strict=True):
        if np.isnan(choice.score) and model.config.count_candidates() > 1:
            raise CannotCheck(
                "inside an outer fold, the training rows have too little rank for any candidate."
            )
        predictions[held] = _predict_outer(model, choice, held)
        if np.isnan(predictions[held]).any():
            raise CannotCheck(
                f"the training rows lose rank without the fold of {model.block.place(held[0])}."
            )
    return DoubleCV(outer, tuple(choices), predictions, scheme.notes)


def _predict_outer(model: Model, choice: Choice, held: Ints) -> Floats:
    z, train = model.transform.forward(model.y), other_rows(held, len(model.y))
    chain, regressor = model.chains[choice.chain], model.regressor
    steps, X = next(
        fit_chains([chain], model.X[train], model.axis, z[train], model.units[train], regressor.scale)
    )
    if len(regressor.settings) == 1:  # as in cross-validation, which refuses a fold of next to no rank
        X = apply_chain(steps, model.X, model.axis)[0]
        return model.transform.inverse(regressor.cross_validate(X, z[:, None], [held])[held, 0, 0])
    try:
        regression = regressor.fit(X, z[train], choice.setting)
    except InputError:
        return np.full(len(held), np.nan)
    return model.transform.inverse(regression.predict(apply_chain(steps, model.X[held], model.axis)[0]))


def join_outer_folds(parts: Sequence[DoubleCV]) -> DoubleCV:
    choices = tuple(choice for part in parts for choice in part.choices)
    return DoubleCV(
        parts[0].folds, choices, np.fmin.reduce([part.predictions for part in parts]), parts[0].notes
    )
