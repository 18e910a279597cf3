"""T² and Q of the calibration rows as new samples would have them: from a fit that did not see the row."""

from contextlib import suppress

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.specimens import rows_by_label
from calfold.engine.layout import other_rows
from calfold.preprocessing.chain import apply_chain
from calfold.validate.choice import Choice
from calfold.validate.regressor_model import RegressorModel

_MOST_FOLDS = 20


def out_of_fold_distances(model: RegressorModel, choice: Choice) -> Floats:
    """Return T² and Q of each row, (2, n). They are NaN in a fold whose training rows allow no fit."""
    n = len(model.y)
    distances = np.full((2, n), np.nan)
    for held in rows_by_label(model.folds.for_refitting().assign()[0] % _MOST_FOLDS):
        train = other_rows(held, n)
        with suppress(InputError):
            steps, X = model.fit_chain(choice.chain, train)
            projection = model.method.project(X, model.z[train], model.settings[choice.setting])
            X_held, _ = apply_chain(steps, model.X[held], model.axis)
            distances[:, held] = projection.distances(X_held)
    return distances
