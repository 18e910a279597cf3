"""The winner among models, and the double cross-validation of that choice too."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.notes import Note
from calfold.validate.double import DoubleCV
from calfold.validate.search import first_lowest
from calfold.validate.selection import Choice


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


def find_winner(choices: Mapping[str, Choice], doubles: Mapping[str, DoubleCV]) -> Winner:
    """`doubles` holds the models whose double cross-validation ran."""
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
    return Winner(
        model, Procedure(folds, tuple(winners), predictions), (Note("double-cv", text),) * bool(left_out)
    )
