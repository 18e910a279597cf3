"""Regression coefficients with their 95% intervals, on the fitted scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.calibration.precision import Precision
from calfold.methods.linear import Linear
from calfold.methods.projection import Projection
from calfold.methods.regressor import Structure
from calfold.metrics.inference import t_estimate
from calfold.validate.choice import Choice
from calfold.validate.regressor_model import RegressorModel


@dataclass
class Coefficient:
    """A row of coefficients.csv."""

    term: str
    basis: str  # natural or coded
    coefficient: float
    standard_error: float
    lower: float
    upper: float
    p_value: float
    interval: str
    wavelength: float = math.nan
    VIP: float = math.nan
    VIF: float = math.nan


def with_intercept(linear: Linear) -> Floats:
    """Return the intercept, followed by the coefficients."""
    return np.concatenate([[linear.intercept], linear.coefficients])


def variance_inflation(projection: Projection) -> Floats:
    """Return each term's variance inflation factor, from the projection of least squares."""
    return np.square(projection.rotations).sum(axis=1)


def estimate_coefficients(
    names: Sequence[str], basis: str, values: Floats, precision: Precision
) -> list[Coefficient]:
    """Give each coefficient its standard error, interval and test."""
    errors = np.linalg.norm(precision.root, axis=1)
    rows = []
    for name, value, error, df in zip(names, values, errors, precision.df, strict=True):
        found = t_estimate(value, error, df, precision.method)
        row = Coefficient(name, basis, value, error, found.lower, found.upper, found.p_value, found.method)
        rows.append(row)
    return rows


def predictor_coefficients(
    model: RegressorModel, columns: Ints, linear: Linear, structure: Structure, precision: Precision
) -> list[Coefficient]:
    """Return the intercept's row, then a row for each of the model's `columns` that its steps keep."""
    terms = model.terms
    names = ["intercept", *(terms[column] for column in columns)]
    rows = estimate_coefficients(names, "natural", with_intercept(linear), precision)
    inflation = variance_inflation(structure.projection) if model.method.least_squares else None
    wavelengths = [position for spectrum in model.predictors.spectra for position in spectrum.axis or ()]
    for place, row in enumerate(rows[1:]):
        if columns[place] < len(wavelengths):
            row.wavelength = wavelengths[columns[place]]
        if inflation is not None:
            row.VIF = inflation[place]
        if structure.vip is not None:
            row.VIP = structure.vip[place]
    return rows


def jackknife_precision(model: RegressorModel, choice: Choice, X: Floats) -> Precision:
    """Estimate the covariance as (k − 1)/k Σ (bᵢ − b̄)(bᵢ − b̄)ᵀ, from a refit without each of k folds.

    X is preprocessed. The preprocessing and the setting stay as they were chosen.
    """
    setting = model.settings[choice.setting]
    refits = []
    for held in rows_by_label(model.folds.for_refitting().assign()[0]):
        linear = model.method.fit(np.delete(X, held, axis=0), np.delete(model.z, held), setting)
        assert isinstance(linear, Linear)
        refits.append(with_intercept(linear))
    k = len(refits)
    root = math.sqrt(1 - 1 / k) * (refits - np.mean(refits, axis=0)).T
    return Precision(root, np.full(len(root), k - 1), math.nan, "jackknife over folds")
