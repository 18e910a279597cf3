"""Choose a correction by leaving samples out, and test that choice by leaving out others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.calibration.transfer import Transfer
from calfold.engine.layout import other_rows
from calfold.service.adapt.standardisation import count_folds, standardise_piecewise

NONE = "none"
BIAS = "bias"
SLOPE = "slope and bias"
PDS = "piecewise direct standardisation"

_SLOPE_SD = 0.3  # of the prior that draws a slope towards 1
_LEAST_SPREAD = 2  # of samples that can show a slope: their standard deviation, in the model's errors
_INNER_FOLDS = 50  # at most, to choose a correction
_OUTER_FOLDS = 10  # at most, to test that choice


@dataclass(frozen=True, kw_only=True)
class CorrectionProblem:
    """New samples, and what a model should predict for them."""

    predict: Callable[[Floats], Floats]  # the model: from spectra to the fitted scale
    no_transfer: Transfer  # one that changes nothing
    X: Floats  # (n, p)
    z: Floats  # (n,), what it should predict
    X_old: Floats | None  # the spectra of the same samples on the first instrument
    expected_error: float  # the root mean square of z − ẑ, if nothing has changed


@dataclass(frozen=True)
class Correction:
    """A transfer of the spectra before the model, and a line through its predictions after it."""

    method: str
    errors: dict[str, float]  # of every method, on left-out samples
    line: tuple[float, float]  # intercept and slope
    transfer: Transfer
    left_out: Floats  # each spectrum, as a correction that had not seen it would pass it on


def choose_correction(problem: CorrectionProblem, rows: Ints) -> Correction:
    """Compare the corrections by cross-validation within these rows, and fit the best to them all."""
    X = problem.X[rows]
    z = problem.z[rows]
    z_hat = problem.predict(X)
    predictions = {NONE: z_hat, BIAS: _cross_validate_line(BIAS, z_hat, z)}
    if _can_show_a_slope(z_hat, z, problem.expected_error):
        predictions[SLOPE] = _cross_validate_line(SLOPE, z_hat, z)
    if problem.X_old is not None:
        standardisation, standardised = standardise_piecewise(problem.no_transfer, X, problem.X_old[rows])
        predictions[PDS] = problem.predict(standardised)
    errors = {method: float(np.sqrt(np.mean((z - each) ** 2))) for method, each in predictions.items()}
    method = _best_method(errors, z, problem.expected_error)
    line = _fit_line(method, z_hat, z)
    if method == PDS:
        return Correction(method, errors, line, standardisation, standardised)
    return Correction(method, errors, line, problem.no_transfer, X)


def cross_validate_choice(problem: CorrectionProblem) -> Floats:
    """Predict each sample with a correction that was both chosen and fitted without it."""
    predictions = np.empty(len(problem.X))
    n, p = problem.X.shape
    count = _OUTER_FOLDS if problem.X_old is None else count_folds(n, p, _OUTER_FOLDS)
    for train, held in _folds(n, count):
        correction = choose_correction(problem, train)
        intercept, slope = correction.line
        predictions[held] = intercept + slope * problem.predict(correction.transfer(problem.X[held]))
    return predictions


def _can_show_a_slope(z_hat: Floats, z: Floats, expected_error: float) -> bool:
    """Tell whether the samples differ by clearly more than the model errs.

    Among samples that are alike, the best line is flat. It would give every later sample their value.
    """
    return bool(max(z.std(ddof=1), z_hat.std(ddof=1)) >= _LEAST_SPREAD * expected_error)


def _best_method(errors: dict[str, float], z: Floats, expected_error: float) -> str:
    """Return the method with the least error, or NONE if its gain could be chance."""
    n = len(z)
    if errors[NONE] < 1e-10 * np.abs(z).max():  # only rounding error is left to correct
        return NONE
    best = min(errors, key=lambda method: np.nan_to_num(errors[method], nan=np.inf))
    # Among few samples a small gain is chance, and the more surely where the errors are as they were.
    as_before = errors[NONE] < expected_error * (1 + 0.63 / np.sqrt(n))  # true in 4 of 5 unchanged cases
    least_gain = 5 / n if as_before else 1 / n
    if errors[best] >= max(1 - least_gain, 0.5) * errors[NONE]:
        return NONE
    return best


def _fit_line(method: str, z_hat: Floats, z: Floats) -> tuple[float, float]:
    """Return the intercept and slope with which a method turns the predictions z_hat into z.

    The errors are regressed on the predictions with a ridge penalty, so a doubtful slope stays near 1.
    """
    if method not in (BIAS, SLOPE):
        return 0.0, 1.0
    slope = 1.0
    if method == SLOPE and len(z) > 2 and np.ptp(z_hat) > 0:
        x = z_hat - z_hat.mean()
        e = z - z_hat - np.mean(z - z_hat)
        residual_variance = np.square(e - x * (x @ e) / (x @ x)).sum() / (len(z) - 2)
        slope += float(x @ e / (x @ x + residual_variance / _SLOPE_SD**2))
    return float(z.mean() - slope * z_hat.mean()), slope


def _cross_validate_line(method: str, z_hat: Floats, z: Floats) -> Floats:
    """Correct each prediction with a line that was fitted without it."""
    corrected = np.empty(len(z))
    for train, held in _folds(len(z), _INNER_FOLDS):
        intercept, slope = _fit_line(method, z_hat[train], z[train])
        corrected[held] = intercept + slope * z_hat[held]
    return corrected


def _folds(n: int, most: int) -> list[tuple[Ints, Ints]]:
    """Return the training and held-out rows of `most` venetian blinds, or of n where that is fewer."""
    return [(other_rows(held, n), held) for held in rows_by_label(np.arange(n) % most)]
