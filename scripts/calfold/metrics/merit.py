"""The figures of merit that validating a method calls for: repeatability, linearity, LOD and LOQ.

Each is computed from held-out predictions, and is left out where they do not support it.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.names import name_key
from calfold.base.specimens import number_by_first_row, specimen_means
from calfold.metrics.inference import Estimate, deviation_estimate, rmse_estimate, t_estimate
from calfold.metrics.table import estimate_row, specimens_of, subject_of

_SOURCES = ("cv", "double-cv", "prediction")
FEWEST_DEGREES = 5  # of freedom for repeatability, as from six scans of one sample
FEWEST_SPECIMENS = 20  # for linearity, LOD and LOQ
_FEWEST_LOW = 10  # specimens that give the error near zero
_NEAR_ZERO = 0.1  # of the references' range
_COPY = 1e-9  # of the predictions' range: scans that agree so well are one scan, entered twice

_REPEATABILITY = (
    "standard deviation of the predictions of one sample's scans, pooled over samples (ISO 5725-2)"
)
_LINEARITY = (
    "p-value of the square term, with the reference regressed on the prediction (Mandel's test, with the "
    "HC3 standard error of MacKinnon and White 1985)"
)
_NONLINEARITY = "how far that parabola lies above its chord, in the middle of the predictions' range"
_FACTORS = {"LOD": 3.3, "LOQ": 10}
_LIMIT = (
    "{factor} σ/S (ICH Q2): S is the slope of the prediction on the reference, and σ the scatter about that "
    "line of the samples with references from {low:.4g} to {high:.4g}"
)

Row = dict[str, Any]  # of metrics.csv


def merit_rows(predictions: pd.DataFrame, unit: str, scans: bool = True) -> list[Row]:
    """Return the rows of metrics.csv that the predictions of one response, model and source support.

    `scans` says whether the predictors are spectra, whose replicates give repeatability.
    """
    if predictions["source"].iloc[0] not in _SOURCES or not np.isfinite(predictions["prediction"]).all():
        return []
    rows = list(_repeatability_rows(predictions, unit)) if scans else []
    if predictions["sample_unit"].nunique() >= FEWEST_SPECIMENS:
        rows += _linearity_rows(predictions, unit)
        rows += _limit_rows(predictions, unit)
    return rows


def _repeatability_rows(predictions: pd.DataFrame, unit: str) -> Iterator[Row]:
    """Pool the scatter among each sample's scans. They share a fold, so one model predicted them all."""
    first = predictions.drop_duplicates("row")
    samples = _scanned_samples(first)
    y_hat = predictions["prediction"].to_numpy(float).reshape(-1, len(first)).T  # (rows, repeats)
    scans = np.flatnonzero(~_is_copy(y_hat[:, 0], samples))
    scans = scans[np.bincount(samples[scans])[samples[scans]] > 1]
    samples = number_by_first_row(samples[scans].tolist())
    df = len(scans) - len(np.unique(samples))
    if df < FEWEST_DEGREES:
        return
    deviations = y_hat[scans] - specimen_means(y_hat[scans], samples)[samples]
    squares = float(np.square(deviations).sum()) / y_hat.shape[1]
    subject = subject_of(first.iloc[scans])
    yield estimate_row(subject, "repeatability", deviation_estimate(squares, df), unit, _REPEATABILITY)


def _scanned_samples(predictions: pd.DataFrame) -> Ints:
    """Label alike the rows that are scans of one sample: they are linked, and share their reference.

    Where most linked rows differ in their references they are groups, such as farms, and only IDs tell.
    """
    specimens = specimens_of(predictions)
    references = predictions["reference"].groupby(specimens)
    differ = references.nunique()[references.size() > 1] > 1
    keys = [specimens.tolist(), predictions["reference"].tolist()]
    if differ.mean() > 0.5:
        keys.append([name_key(sample) for sample in predictions["sample"]])
    return number_by_first_row(zip(*keys, strict=True))


def _is_copy(y_hat: Floats, samples: Ints) -> Bools:
    """Mark each row that repeats the prediction of another row of its sample."""
    order = np.lexsort((y_hat, samples))
    repeats = (np.diff(samples[order]) == 0) & (np.diff(y_hat[order]) <= _COPY * np.ptp(y_hat))
    is_copy = np.zeros(len(y_hat), dtype=bool)
    is_copy[order[1:]] = repeats
    return is_copy


def _linearity_rows(predictions: pd.DataFrame, unit: str) -> Iterator[Row]:
    """Give the test of linearity, and the size of the curvature that it tests."""
    specimens = specimens_of(predictions)
    y = specimen_means(predictions["reference"].to_numpy(float), specimens)
    y_hat = specimen_means(predictions["prediction"].to_numpy(float), specimens)
    bend = nonlinearity(y, y_hat)
    if bend is not None:
        test = Estimate(bend.p_value, p_value=bend.p_value)
        yield estimate_row(subject_of(predictions), "linearity", test, unit, _LINEARITY)
        yield estimate_row(subject_of(predictions), "nonlinearity", bend, unit, _NONLINEARITY)


def nonlinearity(y: Floats, y_hat: Floats) -> Estimate | None:
    """Fit y = a + b u + c (1 − u²), with ŷ scaled to u from −1 to 1, and estimate c.

    Real errors grow with the level, which the HC3 standard error allows for (MacKinnon and White 1985).
    The result is None where a parabola cannot be tested: with two levels of y, or an exact fit.
    """
    if len(np.unique(y)) < 3 or np.ptp(y_hat) == 0:
        return None
    u = 2 * (y_hat - y_hat.min()) / np.ptp(y_hat) - 1
    terms = np.column_stack([np.ones_like(u), u, 1 - u**2])  # (n, 3)
    weights = np.linalg.pinv(terms)  # (3, n)
    leverages = (terms * weights.T).sum(axis=1)
    residuals = y - terms @ (weights @ y)
    is_determined = leverages.sum() > 2.5 and leverages.max() < 1 - _COPY  # they sum to the rank
    if not is_determined or np.ptp(residuals) <= _COPY * np.ptp(y):
        return None
    error = float(np.linalg.norm(weights[2] * residuals / (1 - leverages)))
    # A few samples at the ends carry most of the weight, so Satterthwaite's degrees of freedom are fewer.
    df = min(np.sum(weights[2] ** 2) ** 2 / np.sum(weights[2] ** 4), len(y) - 3)
    return t_estimate(float(weights[2] @ y), error, df, "t, with the HC3 standard error, over units")


def _limit_rows(predictions: pd.DataFrame, unit: str) -> Iterator[Row]:
    """Give LOD and LOQ, each where the references reach from near zero to above it.

    Errors mostly grow with the level, so σ comes from the lowest third of the samples.
    """
    y = predictions["reference"].to_numpy(float)
    y_hat = predictions["prediction"].to_numpy(float)
    if abs(y.min()) >= _NEAR_ZERO * np.ptp(y):
        return
    specimens = specimens_of(predictions)
    levels = np.sort(specimen_means(y, specimens))
    highest = levels[max(math.ceil(len(levels) / 3), _FEWEST_LOW) - 1]
    is_low = y <= highest + _COPY * np.ptp(y)  # a mean of equal values has rounding error
    intercept, slope = np.polynomial.polynomial.polyfit(y, y_hat, 1)
    residuals = (y_hat - intercept - slope * y)[is_low]
    sigma = math.sqrt(np.mean(residuals**2))
    low = predictions[is_low]
    for name, factor in _FACTORS.items():
        if _COPY * np.ptp(y) < factor * sigma < slope * y.max():
            limit = rmse_estimate(factor * residuals / slope, specimens_of(low))
            convention = _LIMIT.format(factor=factor, low=y.min(), high=y[is_low].max())
            yield estimate_row(subject_of(low), name, limit, unit, convention)
