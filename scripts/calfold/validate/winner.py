"""The winner among models, and the double cross-validation of that choice too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.notes import Note
from calfold.validate.choice import Choice, first_lowest
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV, join_outer_folds


@dataclass(frozen=True)
class Procedure:
    """Double cross-validation in which each outer fold picks its own winner."""

    folds: Ints
    winners: tuple[str, ...]
    predictions: Floats


@dataclass(frozen=True)
class Winner:
    """The best of a response's models."""

    model: str | None  # None when no model could be cross-validated
    procedure: Procedure | None
    notes: tuple[Note, ...]


def best_model(choices: Mapping[str, Choice]) -> str | None:
    """Name the model with the lowest score, or return None if none has one."""
    scores = np.array([choice.score for choice in choices.values()])
    return None if np.isnan(scores).all() else list(choices)[first_lowest(scores)]


def find_winner(
    chosen: Mapping[str, CrossValidation], outer_folds: Mapping[str, Sequence[DoubleCV | Note]]
) -> Winner:
    """Pick the winner by cross-validation, and again in each outer fold. Both arguments are by model."""
    model = best_model({name: each.choice for name, each in chosen.items()})
    if model is None:
        note = Note("winner", "No model could be cross-validated, so none wins.", warning=True)
        return Winner(None, None, (note,))
    joined = {name: join_outer_folds(parts) for name, parts in outer_folds.items()}
    doubles = {name: double for name, double in joined.items() if double is not None}
    if model not in doubles:
        return Winner(model, None, ())

    folds = doubles[model].folds
    winners = []
    predictions = np.empty(len(folds))
    for fold in range(folds.max() + 1):
        choices = {name: double.choices[fold] for name, double in doubles.items()}
        winner = best_model(choices) or next(iter(doubles))
        winners.append(winner)
        predictions[folds == fold] = doubles[winner].predictions[folds == fold]
    notes = []
    left_out = [name for name in chosen if name not in doubles]
    if left_out:
        text = f"Double cross-validation of the choice among models leaves out: {', '.join(left_out)}."
        notes.append(Note("double-cv", text))
    return Winner(model, Procedure(folds, tuple(winners), predictions), tuple(notes))
