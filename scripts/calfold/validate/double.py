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
from calfold.validate.blend_model import NoCandidate, baseline
from calfold.validate.choice import Choice
from calfold.validate.cross_validation import CannotCheck
from calfold.validate.model import Model, TrainingSet, naming_samples
from calfold.validate.regressor_model import is_least_squares
from calfold.validate.selection import select


@dataclass(frozen=True)
class DoubleCV:
    """The predictions of each outer fold, by a choice that was made without it."""

    folds: Ints  # (n,) outer
    choices: tuple[Choice, ...]  # for each outer fold, made on its training rows
    predictions: Floats  # (n,)
    notes: tuple[Note, ...]
    baseline: Floats  # (n,): the predictions of a blend's baseline alone; else NaN


@naming_samples
def double_cross_validate(
    model: Model, selection: Selection, asked: bool = False, part: Part = WHOLE
) -> DoubleCV | Note:
    """Choose and predict in this part's outer folds.

    Where that cannot be done, return a note that says why, or raise an error if the config `asked` for it.
    """
    try:
        return _outer_folds(model, selection, part)
    except CannotCheck as error:
        return error.skip("double-cv", "Double cross-validation", "double_cv: false", asked)


def _outer_folds(model: Model, selection: Selection, part: Part) -> DoubleCV:
    scheme = model.folds.for_refitting()
    outer = scheme.assign()[0]
    folds = rows_by_label(outer)
    held_out = [folds[fold] for fold in part.of(len(folds))]
    sets = []
    for held in held_out:
        train = other_rows(held, len(outer))
        try:
            sets.append(TrainingSet(train, model.y[train, None], scheme.assign(train)))
        except InputError:
            raise CannotCheck(
                "an outer fold's training rows are too few to be cut into the same folds again."
            ) from None
    try:
        choices = [select(scores, selection, model) for scores in model.search(sets, selection.rule)]
    except NoCandidate:
        raise CannotCheck("inside an outer fold, the training rows allow no member of the blend.") from None

    predictions = np.full(len(outer), np.nan)
    baseline_predictions = np.full(len(outer), np.nan)
    for held, choice in zip(held_out, choices, strict=True):
        if np.isnan(choice.score) and model.method.count_candidates() > 1:
            raise CannotCheck(
                "inside an outer fold, the training rows have too little rank for any candidate."
            )
        predictions[held] = _predict_outer(model, choice, held)
        if np.isnan(predictions[held]).any():
            raise CannotCheck(
                f"the training rows lose rank without the fold of {model.block.place(held[0])}."
            )
        regressor, own_choice = baseline(model, choice)
        if regressor is not model:
            baseline_predictions[held] = _predict_outer(regressor, own_choice, held)
    return DoubleCV(outer, tuple(choices), predictions, scheme.notes, baseline_predictions)


def _predict_outer(model: Model, choice: Choice, held: Ints) -> Floats:
    """Predict an outer fold from the other rows, in the original unit."""
    train = other_rows(held, len(model.y))
    if is_least_squares(model):  # as in cross-validation, which refuses a fold of next to no rank
        steps, _ = model.fit_chain(choice.chain, train)
        X, _ = apply_chain(steps, model.X, model.axis)
        z_hat = model.method.cross_validate(X, model.z[:, None], [held], model.settings)[held, 0, 0]
    else:
        z_hat = model.predict_held_out(choice, train, held)
    return model.transform.inverse(z_hat)


def join_outer_folds(parts: Sequence[DoubleCV | Note]) -> DoubleCV | None:
    """Join the parts of a double cross-validation. Return None unless every part ran."""
    ran = [part for part in parts if isinstance(part, DoubleCV)]
    if not ran or len(ran) < len(parts):
        return None
    # Each part has NaN outside its own folds.
    return DoubleCV(
        folds=ran[0].folds,
        choices=tuple(choice for part in ran for choice in part.choices),
        predictions=np.fmin.reduce([part.predictions for part in ran]),
        notes=ran[0].notes,
        baseline=np.fmin.reduce([part.baseline for part in ran]),
    )
