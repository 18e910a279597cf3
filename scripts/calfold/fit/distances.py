"""T² and Q of the calibration rows as new samples would have them: from a fit that did not see the row."""

from contextlib import suppress

import numpy as np

from calfold.arrays import Floats
from calfold.engine.layout import other_rows
from calfold.errors import InputError
from calfold.models.catalogue import Model
from calfold.preprocessing.chain import apply_chain, fit_chains
from calfold.split.units import rows_by_label
from calfold.validate.selection import Choice

_MOST_FOLDS = 20


def out_of_fold_distances(model: Model, choice: Choice) -> Floats:
    """(2, n): T² and Q. NaN in a fold whose training rows allow no fit."""
    z, regressor, chain = model.transform.forward(model.y), model.regressor, model.chains[choice.chain]
    distances = np.full((2, len(z)), np.nan)
    for held in rows_by_label(model.folds.for_refitting().assign()[0] % _MOST_FOLDS):
        train = other_rows(held, len(z))
        with suppress(InputError):
            steps, X = next(
                fit_chains([chain], model.X[train], model.axis, z[train], model.units[train], regressor.scale)
            )
            projection = regressor.project(X, z[train], choice.setting)
            distances[:, held] = projection.distances(apply_chain(steps, model.X[held], model.axis)[0])
    return distances
