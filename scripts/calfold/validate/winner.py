"""The winner among models, and the double cross-validation of that choice too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.notes import Note
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV, join_outer_folds
from calfold.validate.search import Choice, first_lowest


@dataclass(frozen=True)
class Procedure:
    """Double cross-validation in which each outer fold picks its own winner."""

    folds: Ints
    winners: tuple[str, ...]
    predictions: Floats


@dataclass(frozen=True)
class Winner:
    model: str | None  # None when no model could be cross-validated
    procedure: Procedure | None
    notes: tuple[Note, ...]


def best_model(choices: Mapping[str, Choice]) -> str | None:
    scores = np.array([choice.score for choice in choices.values()])
    return None if np.isnan(scores).all() else list(choices)[first_lowest(scores)]


def find_winner(
    chosen: Mapping[str, CrossValidation], outer_folds: Mapping[str, Sequence[DoubleCV | Note]]
) -> Winner:
    """By model: its cross-validation, and the parts of its double cross-validation."""
    choices = {name: each.choice for name, each in chosen.items()}
    doubles = {name: double for name, parts in outer_folds.items() if (double := join_outer_folds(parts))}
    model = best_model(choices)
    if model is None:
        return Winner(None, None, (Note("winner", "No model could be cross-validated, so none wins.", True),))
    if model not in doubles:
        return Winner(model, None, ())
    folds = doubles[model].folds
    winners = [
        best_model({name: double.choices[fold] for name, double in doubles.items()}) or next(iter(doubles))
        for fold in range(folds.max() + 1)
    ]
    predictions = np.empty(len(folds))
    for fold, name in enumerate(winners):
        predictions[folds == fold] = doubles[name].predictions[folds == fold]
    left_out = [name for name in choices if name not in doubles]
    text = f"Double cross-validation of the choice among models leaves out: {', '.join(left_out)}."
    notes = (Note("double-cv", text),) * bool(left_out)
    return Winner(model, Procedure(folds, tuple(winners), predictions), notes)
