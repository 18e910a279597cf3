"""Fit the correction that makes a second instrument's spectra look like the first's."""

from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.transfer import SCALES, Transfer, neighbours, transfer_terms

_TERMS = (3, 7, 2 * SCALES + 1)  # of the local regressions: the finest scale, three scales, and all
_PENALTIES = np.array([1e-7, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e9])  # times the terms' sum of squares
_POOLED_PENALTY = 2e-5
_PREFERENCE = 4  # a local regression must divide the pooled one's squared error by this, to count as much


def _smooth(X: Floats, steps: tuple[int, ...]) -> Floats:
    for step in steps:
        X = X / 2 + np.add(*neighbours(X, step)) / 4
    return X


def _local(W: Floats, d: Floats) -> tuple[Floats, Floats]:
    """A ridge regression at each wavelength: coefficients (p, k, penalties), and leave-one-out errors."""
    squares, V = np.linalg.eigh(W.mT @ W)
    squares, scores = np.maximum(squares, 0)[:, :, None], W @ V
    inverse = 1 / (squares + _PENALTIES * squares.sum(axis=1, keepdims=True) + 1e-100)
    b = V @ (inverse * (scores.mT @ d))
    return b, (d - W @ b) / np.maximum(1 - 1 / W.shape[1] - scores**2 @ inverse, 1e-9)


def _pooled(W: Floats, d: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """As `_local`, for noisy standards: near wavelengths share their sums, and scatter is not explained."""
    p, n, k = W.shape
    # Repacking a sample adds an offset, a gain and a tilt, which no other sample will repeat.
    scatter = np.column_stack([np.ones(p), centre, np.linspace(-1, 1, p)])
    noise = _smooth(np.diff(d, axis=0, prepend=d[1:2]).std(axis=1).T, (1, 2, 4, 8)).T
    noise = np.maximum(noise, np.median(noise)) + 1e-100
    clean = d[:, :, 0] - scatter @ np.linalg.lstsq(scatter / noise, d[:, :, 0] / noise)[0]
    both = np.concatenate([W, clean[:, :, None]], axis=2)

    def sums(rows: slice) -> Floats:
        return _smooth((W[:, rows].mT @ both[:, rows])[None], (1, 2, 4))[0]

    def solve(sums: Floats) -> Floats:
        return np.linalg.solve(sums[:, :, :k] + penalty, sums[:, :, k:])

    total, inflation = sums(slice(n)), n / (n - 1)  # leaving a row out also moves the means
    penalty = (_POOLED_PENALTY * np.trace(total, axis1=1, axis2=2) + 1e-100)[:, None, None] * np.eye(k)
    rows = [slice(row, row + 1) for row in range(n)]
    predicted = [W[:, row] @ solve(total - inflation * sums(row)) for row in rows]
    return solve(total), inflation * (d - np.concatenate(predicted, axis=1))


def standardise_piecewise(transfer: Transfer, new: Floats, old: Floats) -> tuple[Transfer, Floats]:
    """Piecewise direct standardisation (Wang et al. 1991): old − new is regressed on the spectrum nearby.

    Both are (n, p), on one axis. At each wavelength, several regressions are averaged, weighted by their
    leave-one-out errors. Also gives each standard's spectrum from the fits without it.
    """
    terms, difference = np.stack(list(transfer_terms(new))), old - new
    W = np.ascontiguousarray((terms - terms.mean(axis=1, keepdims=True)).T)  # (p, n, terms)
    d = (difference - difference.mean(axis=0)).T[:, :, None]
    fits = [_pooled(W, d, new.mean(axis=0)), *(_local(W[:, :, :count], d) for count in _TERMS)]
    b = np.concatenate([np.pad(b, ((0, 0), (0, len(terms) - b.shape[1]), (0, 0))) for b, _ in fits], axis=2)
    errors = np.concatenate([errors for _, errors in fits], axis=2)  # (p, n, regressions)
    mse = _smooth(np.square(errors).mean(axis=1).T, (1, 2, 4, 8, 8)).T + 1e-100
    mse[:, 0] /= _PREFERENCE
    weights = (mse.min(axis=1, keepdims=True) / mse)[:, :, None] ** min(len(new), 30)  # as likelihoods
    weights /= weights.sum(axis=1, keepdims=True)
    coefficients = (b @ weights)[:, :, 0].T
    offset = difference.mean(axis=0) - (terms.mean(axis=1) * coefficients).sum(axis=0)
    return replace(transfer, offset=offset, coefficients=coefficients), old - (errors @ weights)[:, :, 0].T
