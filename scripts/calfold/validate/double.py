"""Double cross-validation: make the whole choice again inside each outer fold (Filzmoser et al. 2009)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.base.parts import WHOLE, Part
from calfold.config.study import Selection
from calfold.methods.fitted import Fitted
from calfold.methods.transforms import Transform
from calfold.preprocessing.chain import apply_chain
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.validate.binding import model_inputs
from calfold.validate.blend_model import NoCandidate, baseline
from calfold.validate.choice import Choice, PartScores
from calfold.validate.cross_validation import CannotCheck
from calfold.validate.model import Model, TrainingSet, naming_samples
from calfold.validate.regressor_model import is_least_squares
from calfold.validate.review.suspects import ReviewedBlock
from calfold.validate.selection import select

InnerScores = dict[int, PartScores]  # by outer fold

# From so many outer folds, the inner folds are the other outer ones. Fewer leave too little to train on.
FEWEST_TO_SHARE = 5


@dataclass(frozen=True)
class DoubleCV:
    """The predictions of each outer fold, by a review and a choice that were made without it.

    Rows that the whole block's review set aside are among the n, with NaN if they cannot be predicted.
    """

    folds: Ints  # (n,) outer
    choices: tuple[Choice, ...]  # for each outer fold, made on its training rows
    predictions: Floats  # (n,)
    notes: tuple[Note, ...]
    baseline: Floats  # (n,): the predictions of a blend's baseline alone; else NaN

    def of_rows(self, kept: Bools) -> "DoubleCV":
        """Return the folds and predictions of some rows."""
        return replace(
            self, folds=self.folds[kept], predictions=self.predictions[kept], baseline=self.baseline[kept]
        )


@naming_samples
def search_inner_folds(
    model: Model,
    rule: str,
    asked: bool = False,
    candidates: Part = WHOLE,
    outer_folds: Part = WHOLE,
    reviewed: ReviewedBlock | None = None,
) -> InnerScores | Note:
    """Cross-validate a part of the candidates within a part of the outer folds.

    Of a `reviewed` block, `model` has the rows ever kept. Where the rows are too few, return a note that says
    so, or raise an error if the config `asked` for the check.
    """
    try:
        sets = _training_sets(model, outer_folds, reviewed or ReviewedBlock(model.block))
    except CannotCheck as error:
        return _skip(error, asked)
    return dict(zip(sets, model.search_part(list(sets.values()), rule, candidates), strict=True))


@naming_samples
def double_cross_validate(
    model: Model,
    selection: Selection,
    asked: bool = False,
    part: Part = WHOLE,
    reviewed: ReviewedBlock | None = None,
    inner: Sequence[InnerScores | Note] | None = None,
) -> DoubleCV | Note:
    """Choose and predict in this part's outer folds, from all the parts of the `inner` search.

    If that is None, the search is made here. It is empty for a lone candidate, which needs none.
    Errors and notes are as for `search_inner_folds`.
    """
    if inner is None:
        inner = [search_inner_folds(model, selection.leading, asked, WHOLE, part, reviewed)]
    searched = []
    for each in inner:
        if isinstance(each, Note):
            return each
        searched.append(each)
    try:
        return _outer_folds(model, selection, part, reviewed or ReviewedBlock(model.block), searched)
    except CannotCheck as error:
        return _skip(error, asked)


def _skip(error: CannotCheck, asked: bool) -> Note:
    return error.skip("double-cv", "Double cross-validation", "double_cv: false", asked)


def _outer_folds(
    model: Model, selection: Selection, part: Part, reviewed: ReviewedBlock, inner: Sequence[InnerScores]
) -> DoubleCV:
    scheme = model.folds.for_refitting()
    outer = scheme.deal()[0]
    sets = _training_sets(model, part, reviewed)
    choices = [
        _choose(model, selection, training, [each[fold] for each in inner if fold in each])
        for fold, training in sets.items()
    ]

    predictions = np.full(len(outer), np.nan)
    baseline_predictions = np.full(len(outer), np.nan)
    for (fold, training), choice in zip(sets.items(), choices, strict=True):
        if np.isnan(choice.score) and model.method.count_candidates() > 1:
            raise CannotCheck(
                "inside an outer fold, the training rows have too little rank for any candidate."
            )
        train = np.arange(len(model.y))[training.rows]
        scored = (outer == fold) & reviewed.kept
        set_aside = (outer == fold) & ~reviewed.kept
        if set_aside.any():
            rows = reviewed.whole.take(np.flatnonzero(set_aside))
            with suppress(InputError, np.linalg.LinAlgError):
                fitted = model.fit(choice, train)
                predictions[set_aside] = predict_suspects(fitted, model.predictors, model.transform, rows)
        if not scored.any():
            continue
        held = _places(model, reviewed, scored)
        predictions[scored] = _predict_outer(model, choice, train, held)
        if np.isnan(predictions[scored]).any():
            raise CannotCheck(
                f"the training rows lose rank without the fold of {model.block.place(held[0])}."
            )
        regressor, own_choice = baseline(model, choice)
        if regressor is not model:
            baseline_predictions[scored] = _predict_outer(regressor, own_choice, train, held)
    return DoubleCV(outer, tuple(choices), predictions, scheme.notes, baseline_predictions)


def _choose(model: Model, selection: Selection, training: TrainingSet, parts: Sequence[PartScores]) -> Choice:
    """Choose a candidate from the search within one outer fold. Without a search, there is only one."""
    if not parts:
        return Choice(0, 0, np.nan, np.nan)
    try:
        return select(model.join(training, parts), selection, model)
    except NoCandidate:
        raise CannotCheck("inside an outer fold, the training rows allow no member of the blend.") from None


def _training_sets(model: Model, part: Part, reviewed: ReviewedBlock) -> dict[int, TrainingSet]:
    """Return the training rows that each of a part's outer folds has left after its own review."""
    scheme = model.folds.for_refitting()
    dealt = scheme.deal()
    count = int(dealt[0].max()) + 1
    sets = {}
    for fold in part.of(count):
        trains = dealt[0] != fold
        kept = reviewed.kept_without(fold)
        rows = _places(model, reviewed, trains & kept)
        Y = model.y[rows, None]
        if count >= FEWEST_TO_SHARE:
            sets[fold] = TrainingSet(rows, Y, dealt[:, trains & kept], fold)
            continue
        try:
            sets[fold] = TrainingSet(rows, Y, replace(scheme, kept=kept).assign(np.flatnonzero(trains)))
        except InputError:
            raise CannotCheck(
                "an outer fold's training rows are too few to be cut into the same folds again."
            ) from None
    return sets


def _places(model: Model, reviewed: ReviewedBlock, chosen: Bools) -> Ints:
    """Find some rows of the whole block among the model's rows."""
    return np.flatnonzero(np.isin(model.block.rows, reviewed.whole.rows[chosen]))


def _predict_outer(model: Model, choice: Choice, train: Ints, held: Ints) -> Floats:
    """Predict an outer fold from its training rows, in the original unit."""
    if is_least_squares(model):  # as in cross-validation, which refuses a fold of next to no rank
        steps, _ = model.fit_chain(choice.chain, train)
        rows = np.union1d(train, held)
        X, _ = apply_chain(steps, model.X[rows], model.axis)
        fold = np.searchsorted(rows, held)
        z_hat = model.method.cross_validate(X, model.z[rows, None], [fold], model.settings)[fold, 0, 0]
    else:
        z_hat = model.predict_held_out(choice, train, held)
    return model.transform.inverse(z_hat)


def predict_suspects(fitted: Fitted, predictors: Predictors, transform: Transform, rows: Block) -> Floats:
    """Predict rows that were set aside, in the original unit. A scan that the model refuses gets NaN."""
    predictions = np.full(len(rows.rows), np.nan)
    for index in range(len(predictions)):
        with suppress(InputError), np.errstate(all="ignore"):
            inputs = model_inputs(rows.take(np.array([index])), predictors)
            predictions[index] = transform.inverse(fitted.predict(inputs, predictors))[0]
    return np.where(np.isfinite(predictions), predictions, np.nan)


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
