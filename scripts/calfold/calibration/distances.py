"""T² and Q of the calibration rows as new samples would have them: from a fit that did not see the row."""

from contextlib import suppress

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.specimens import rows_by_label
from calfold.engine.layout import other_rows
from calfold.preprocessing.chain import apply_chain
from calfold.validate.model import Model
from calfold.validate.search import Choice

_MOST_FOLDS = 20


def out_of_fold_distances(model: Model, choice: Choice) -> Floats:
    """(2, n): T² and Q. NaN in a fold whose training rows allow no fit."""
    z, distances = model.z, np.full((2, len(model.y)), np.nan)
    for held in rows_by_label(model.folds.for_refitting().assign()[0] % _MOST_FOLDS):
        train = other_rows(held, len(z))
        with suppress(InputError):
            steps, X = model.fit_chain(choice.chain, train)
            projection = model.method.project(X, z[train], model.settings[choice.setting])
            distances[:, held] = projection.distances(apply_chain(steps, model.X[held], model.axis)[0])
    return distances
