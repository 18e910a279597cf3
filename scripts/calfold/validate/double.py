"""Double cross-validation: make the whole choice again inside each outer fold (Filzmoser et al. 2009)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.base.parts import WHOLE, Part
from calfold.base.specimens import rows_by_label
from calfold.config.study import Selection
from calfold.engine.layout import other_rows
from calfold.preprocessing.chain import apply_chain
from calfold.validate.cross_validation import CannotCheck
from calfold.validate.model import Model, naming_samples
from calfold.validate.refit import baseline, predict_held_out
from calfold.validate.search import Choice, NoCandidate, search
from calfold.validate.selection import select


@dataclass(frozen=True)
class DoubleCV:
    folds: Ints  # (n,) outer
    choices: tuple[Choice, ...]  # for each outer fold, made on its training rows
    predictions: Floats  # (n,)
    notes: tuple[Note, ...]
    baseline: Floats  # (n,): the predictions of a blend's first member alone; else NaN


@naming_samples
def double_cross_validate(
    model: Model, selection: Selection, asked: bool = False, part: Part = WHOLE
) -> DoubleCV | Note:
    """A note says why it cannot run, which is an error if the config `asked` for it."""
    try:
        return _outer_folds(model, selection, part)
    except CannotCheck as error:
        return error.skip("double-cv", "Double cross-validation", "double_cv: false", asked)


def _outer_folds(model: Model, selection: Selection, part: Part) -> DoubleCV:
    scheme = model.folds.for_refitting()
    outer = scheme.assign()[0]
    folds = rows_by_label(outer)
    held_out = [folds[fold] for fold in part.of(len(folds))]
    training = [other_rows(held, len(outer)) for held in held_out]
    try:
        sets = [(rows, model.y[rows, None], scheme.assign(rows)) for rows in training]
    except InputError:
        raise CannotCheck(
            "an outer fold's training rows are too few to be cut into the same folds again."
        ) from None
    try:
        choices = [select(each, selection, model) for each in search(model, sets, selection.rule)]
    except NoCandidate:
        raise CannotCheck("inside an outer fold, the training rows allow no member of the blend.") from None
    predictions, alone = np.full((2, len(outer)), np.nan)
    for held, choice in zip(held_out, choices, strict=True):
        if np.isnan(choice.score) and model.method.count_candidates() > 1:
            raise CannotCheck(
                "inside an outer fold, the training rows have too little rank for any candidate."
            )
        predictions[held] = _predict_outer(model, choice, held)
        if choice.members:
            alone[held] = _predict_outer(*baseline(model, choice), held)
        if np.isnan(predictions[held]).any():
            raise CannotCheck(
                f"the training rows lose rank without the fold of {model.block.place(held[0])}."
            )
    return DoubleCV(outer, tuple(choices), predictions, scheme.notes, alone)


def _predict_outer(model: Model, choice: Choice, held: Ints) -> Floats:
    train = other_rows(held, len(model.y))
    if model.method.least_squares:  # as in cross-validation, which refuses a fold of next to no rank
        X = apply_chain(model.fit_chain(choice.chain, train)[0], model.X, model.axis)[0]
        z_hat = model.method.cross_validate(X, model.z[:, None], [held], model.settings)[held, 0, 0]
    else:
        z_hat = predict_held_out(model, choice, train, held)
    return model.transform.inverse(z_hat)


def join_outer_folds(parts: Sequence[DoubleCV | Note]) -> DoubleCV | None:
    """None unless every part ran."""
    ran = [part for part in parts if isinstance(part, DoubleCV)]
    if not ran or len(ran) < len(parts):
        return None
    choices = tuple(choice for part in ran for choice in part.choices)
    predictions, alone = np.fmin.reduce([(part.predictions, part.baseline) for part in ran])
    return DoubleCV(ran[0].folds, choices, predictions, ran[0].notes, alone)
