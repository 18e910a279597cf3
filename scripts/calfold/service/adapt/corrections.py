"""Choose a correction by leaving samples out, and test that choice by leaving out others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.calibration.transfer import Transfer
from calfold.engine.layout import other_rows
from calfold.service.adapt.standardisation import standardise_piecewise

NONE, BIAS, SLOPE, PDS = "none", "bias", "slope and bias", "piecewise direct standardisation"

_SLOPE_SD = 0.3  # of the prior that draws a slope towards 1
_INNER_FOLDS, _OUTER_FOLDS = 50, 10

Predict = Callable[[Floats], Floats]  # from spectra to the fitted scale


@dataclass(frozen=True)
class Correction:
    method: str
    errors: dict[str, float]  # of every method, on left-out samples
    line: tuple[float, float]  # intercept and slope
    transfer: Transfer
    left_out: Floats  # each spectrum, as a correction that had not seen it would pass it on

    def apply(self, predict: Predict, X: Floats) -> Floats:
        return self.line[0] + self.line[1] * predict(self.transfer(X))


def fit_line(method: str, x: Floats, z: Floats) -> tuple[float, float]:
    if method not in (BIAS, SLOPE):
        return 0.0, 1.0
    dx, e, slope = x - x.mean(), z - x - np.mean(z - x), 0.0
    if method == SLOPE and len(x) > 2 and np.ptp(x) > 0:
        variance = np.square(e - dx * (dx @ e) / (dx @ dx)).sum() / (len(x) - 2)
        slope = float(dx @ e / (dx @ dx + variance / _SLOPE_SD**2))
    return float(z.mean() - (1 + slope) * x.mean()), 1 + slope


def _folds(n: int, most: int) -> list[tuple[Ints, Ints]]:
    return [(other_rows(held, n), held) for held in rows_by_label(np.arange(n) % most)]


@dataclass(frozen=True)
class Evidence:
    """New samples, and what a model should predict for them."""

    predict: Predict
    blank: Transfer  # one that changes nothing
    X: Floats
    z: Floats
    old: Floats | None  # the spectra of the same samples on the first instrument
    expected: float  # the root mean square of z − ẑ, if nothing has changed

    def choose(self, rows: Ints) -> Correction:
        X, z, n = self.X[rows], self.z[rows], len(rows)
        x = self.predict(X)
        predictions = {method: x.copy() for method in (NONE, BIAS, SLOPE)}
        for train, held in _folds(n, _INNER_FOLDS):
            for method in (BIAS, SLOPE):
                intercept, slope = fit_line(method, x[train], z[train])
                predictions[method][held] = intercept + slope * x[held]
        if self.old is not None:
            transfer, left_out = standardise_piecewise(self.blank, X, self.old[rows])
            predictions[PDS] = self.predict(left_out)
        errors = {method: float(np.sqrt(np.mean((z - each) ** 2))) for method, each in predictions.items()}
        method = min(errors, key=lambda each: np.nan_to_num(errors[each], nan=np.inf))
        # Among few samples a small gain is chance, and the more surely where the errors are as they were.
        as_ever = errors[NONE] < self.expected * (1 + 0.63 / np.sqrt(n))  # in 4 of 5 unchanged cases
        needed = max(1 - (5 if as_ever else 1) / n, 0.5) * errors[NONE]
        if errors[method] >= needed or errors[NONE] < 1e-10 * np.abs(z).max():
            method = NONE
        spectra = (transfer, left_out) if method == PDS else (self.blank, X)
        return Correction(method, errors, fit_line(method, x, z), *spectra)

    def try_choosing(self) -> Floats:
        """Each sample's prediction, from a correction that was both chosen and fitted without it."""
        predictions = np.empty(len(self.X))
        for train, held in _folds(len(self.X), _OUTER_FOLDS):
            predictions[held] = self.choose(train).apply(self.predict, self.X[held])
        return predictions
