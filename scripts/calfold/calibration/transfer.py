"""Make a second instrument's spectra look like the first's."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.read.dataset import Predictors

_SCALES = 7  # the widest spans 64 steps to each side
_TERMS = (3, 7, 2 * _SCALES + 1)  # of the local regressions: the finest scale, three scales, and all
_PENALTIES = np.array([1e-7, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e9])  # times the terms' sum of squares
_POOLED_PENALTY = 2e-5
_PREFERENCE = 4  # a local regression must divide the pooled one's squared error by this, to count as much


@dataclass(frozen=True)
class Transfer:
    predictors: Predictors  # those that it takes
    below: tuple[int, ...] = ()  # with `above` and `weight`, a linear interpolation onto the other axis
    above: tuple[int, ...] = ()
    weight: tuple[float, ...] = ()
    offset: Floats | None = None  # (p,)
    coefficients: Floats | None = None  # (terms, p)

    def __call__(self, X: Floats) -> Floats:
        if self.weight:
            X = X[:, self.below] + (X[:, self.above] - X[:, self.below]) * self.weight
        if self.coefficients is None or self.offset is None:
            return X
        return sum(map(np.multiply, _terms(X), self.coefficients), X + self.offset)


def _neighbours(X: Floats, step: int) -> tuple[Floats, Floats]:
    """The values `step` before and after, along the second axis. The end values are repeated."""
    padded = np.concatenate([X[:, :1].repeat(step, 1), X, X[:, -1:].repeat(step, 1)], axis=1)
    return padded[:, : -2 * step], padded[:, 2 * step :]


def _smooth(X: Floats, steps: tuple[int, ...]) -> Floats:
    for step in steps:
        X = X / 2 + np.add(*_neighbours(X, step)) / 4
    return X


def _terms(X: Floats) -> Iterator[Floats]:
    """The spectrum, then its slope and curvature at ever wider scales: a gain, a shift and a blur."""
    yield X
    for scale in range(_SCALES):
        before, after = _neighbours(X, 2**scale)
        yield (after - before) / 2
        yield (bend := (before + after) / 4 - X / 2)
        X = X + bend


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
    terms, difference = np.stack(list(_terms(new))), old - new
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
