"""Validate a model in seasons that it has not seen.

The choice is fixed: the chain, the setting, and a blend's members and weights. All that the steps and the
regressions learn is fitted again without the season.
"""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import find_name, shorten
from calfold.base.notes import Note
from calfold.split.seasons import SeasonFolds, column_folds, run_folds
from calfold.validate.blend_model import BlendModel
from calfold.validate.choice import Choice
from calfold.validate.model import Model

_MOST_BLEND_FOLDS = 12  # each takes about 0.5% of a study's time


@dataclass(frozen=True)
class SeasonCV:
    """Each calibration row's prediction by a fit to the other seasons."""

    folds: SeasonFolds
    predictions: Floats  # (n,), in the original unit


def validate_seasons(model: Model, choice: Choice, by: str | None) -> tuple[SeasonCV | None, list[Note]]:
    """Leave out each value of the column `by`. Where that cannot be done, leave out runs if this is a log."""
    notes = []
    if by is not None:
        column = find_name(by, model.block.metadata, "data.by")
        found = _leave_out(model, choice, column_folds(column, model.block.metadata[column]))
        if isinstance(found, SeasonCV):
            return found, []
        notes.append(Note("seasons", f"The error with a new value of {column} is not known: {found}"))
    runs = run_folds(model.block, model.y)
    if runs is not None:
        found = _leave_out(model, choice, runs)
        if isinstance(found, SeasonCV):
            return found, notes
        notes.append(Note("seasons", f"The error in a new run of rows is not known: {found}"))
    return None, notes


def _leave_out(model: Model, choice: Choice, folds: SeasonFolds) -> SeasonCV | str:
    """Predict each season from the others, or say why that cannot be done."""
    if folds.is_lopsided:
        largest = folds.names[np.bincount(folds.labels).argmax()]
        return f'too few calibration rows are left without "{shorten(largest)}".'
    if isinstance(model, BlendModel):
        folds = folds.joined(_MOST_BLEND_FOLDS)
    z_hat = np.full(len(model.y), np.nan)
    for train, held in folds.held_out(model.block):
        if len(np.unique(model.y[train])) > 1:
            z_hat[held] = model.predict_held_out(choice, train, held)
        if not np.isfinite(z_hat[held]).all():
            return f'the model cannot be fitted without "{shorten(folds.names[folds.labels[held[0]]])}".'
    return SeasonCV(folds, model.transform.inverse(z_hat))
