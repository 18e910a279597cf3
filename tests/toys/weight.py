"""A toy step that learns from the references: each wavelength times its correlation with them."""

import numpy as np

from calfold.preprocessing.step import StepRecord


def learn(X, y):
    return {"correlations": np.corrcoef(X.T, y)[-1, :-1]}


def weight(X, axis, correlations):
    return X * correlations


WEIGHT = StepRecord(
    "weight", "Weight by correlation.", "weighting by correlation", weight, learn=learn, uses_references=True
)
