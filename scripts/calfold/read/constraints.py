"""Give a dataset the study's constraints, and name the runs that break them."""

from dataclasses import replace

import numpy as np

from calfold.base.names import list_names, shorten
from calfold.config.data import Data
from calfold.read.dataset import Dataset


def with_constraints(dataset: Dataset, data: Data) -> Dataset:
    """Add `data.constraints` to the predictors, with a note for each that some run breaks."""
    if not data.constraints:
        return dataset
    constraints = data.parsed_constraints(dataset.predictors.names)
    weights = map(tuple, constraints.weights.tolist())
    inequalities = tuple(zip(constraints.texts, weights, constraints.limits.tolist(), strict=True))
    broken = constraints.broken(dataset.X)
    broken[list(dataset.excluded)] = False
    notes = []
    for text in dict.fromkeys(constraints.texts):
        rows = np.flatnonzero(broken[:, np.array(constraints.texts) == text].any(axis=1))
        if len(rows):
            runs = list_names([dataset.samples[row] for row in rows])
            notes.append(
                f'Runs that break the constraint "{shorten(text)}" are fitted like the others: {runs}. '
                "Check their settings, and the constraint."
            )
    predictors = replace(dataset.predictors, inequalities=inequalities)
    return replace(dataset, predictors=predictors, notes=(*dataset.notes, *notes))
