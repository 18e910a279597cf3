"""Fit the correction that makes a second instrument's spectra look like the first's.

For n standards, p wavelengths and k terms, W (p, n, k) holds the centred terms of the new spectra, and
d (p, n, 1) the centred differences old − new. So each wavelength has a regression of d on W.
"""

from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.calibration.transfer import SCALES, Transfer, neighbours, transfer_terms

_TERM_COUNTS = (3, 7, 2 * SCALES + 1)  # of the local regressions: the finest scale, three scales, and all
_PENALTIES = np.array([1e-7, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1e9])  # times the terms' sum of squares
_POOLED_PENALTY = 2e-5
_PREFERENCE = 4  # a local regression must divide the pooled one's squared error by this, to count as much
_MANY_VALUES = 100_000
_FEW_FOLDS = 4
_TINY = 1e-100  # keeps a divisor above zero


@dataclass(frozen=True)
class _WavelengthFits:
    """Some regressions at each wavelength."""

    coefficients: Floats  # (p, k, regressions)
    errors: Floats  # (p, n, regressions), each from the fit without that standard


def standardise_piecewise(transfer: Transfer, new: Floats, old: Floats) -> tuple[Transfer, Floats]:
    """Fit a piecewise direct standardisation (Wang et al. 1991): regress old − new on the spectrum nearby.

    Both are (n, p), on one axis. At each wavelength, several regressions are averaged, weighted by their
    leave-one-out errors. Return `transfer` with the correction, and each new spectrum as the fits without
    it would correct it.
    """
    terms = np.stack(list(transfer_terms(new)))  # (k, n, p)
    difference = old - new
    W = np.ascontiguousarray((terms - terms.mean(axis=1, keepdims=True)).T)
    d = (difference - difference.mean(axis=0)).T[:, :, None]

    fits = [_fit_pooled(W, d, new.mean(axis=0))]
    fits += [_fit_local(W[:, :, :count], d) for count in _TERM_COUNTS]
    b = np.concatenate([_pad_terms(fit.coefficients, len(terms)) for fit in fits], axis=2)
    errors = np.concatenate([fit.errors for fit in fits], axis=2)
    weights = _weigh_regressions(errors)

    coefficients = (b @ weights)[:, :, 0].T
    offset = difference.mean(axis=0) - (terms.mean(axis=1) * coefficients).sum(axis=0)
    left_out = old - (errors @ weights)[:, :, 0].T
    return replace(transfer, offset=offset, coefficients=coefficients), left_out


def _fit_local(W: Floats, d: Floats) -> _WavelengthFits:
    """Fit a ridge regression at each wavelength alone, for each of _PENALTIES."""
    n = W.shape[1]
    eigenvalues, V = np.linalg.eigh(W.mT @ W)
    eigenvalues = np.maximum(eigenvalues, 0)[:, :, None]
    scores = W @ V
    inverse = 1 / (eigenvalues + _PENALTIES * eigenvalues.sum(axis=1, keepdims=True) + _TINY)
    b = V @ (inverse * (scores.mT @ d))
    one_minus_leverage = np.maximum(1 - 1 / n - scores**2 @ inverse, 1e-9)
    return _WavelengthFits(b, (d - W @ b) / one_minus_leverage)


def _fit_pooled(W: Floats, d: Floats, mean_spectrum: Floats) -> _WavelengthFits:
    """Fit one ridge regression at each wavelength, for noisy standards.

    Near wavelengths share their sums, and scatter is not explained.
    """
    p, n, k = W.shape
    W_and_d = np.concatenate([W, _without_scatter(d, mean_spectrum)], axis=2)

    def cross_products(W: Floats, W_and_d: Floats) -> Floats:
        """Return WᵀW and Wᵀd of some standards side by side, (p, k, k + 1), smoothed over wavelengths."""
        return _smooth((W.mT @ W_and_d)[None], (1, 2, 4))[0]

    total = cross_products(W, W_and_d)
    penalty = (_POOLED_PENALTY * np.trace(total, axis1=1, axis2=2) + _TINY)[:, None, None] * np.eye(k)

    def solve(products: Floats) -> Floats:
        return np.linalg.solve(products[:, :, :k] + penalty, products[:, :, k:])

    errors = np.empty_like(d)
    count = count_folds(n, p, most=n)
    for fold in range(count):
        held = slice(fold, n, count)
        # Leaving standards out also moves the means, which the others are centred on.
        others = n - len(range(n)[held])
        W_held, d_held = (
            each[:, held] + each[:, held].sum(axis=1, keepdims=True) / others for each in (W, d)
        )
        errors[:, held] = d_held - W_held @ solve(total - cross_products(W_held, W_and_d[:, held]))
    return _WavelengthFits(solve(total), errors)


def count_folds(n: int, p: int, most: int) -> int:
    """Say in how many folds n standards of p wavelengths are left out. Where there are many values, few."""
    return min(n, most, _FEW_FOLDS if n * p > _MANY_VALUES else n)


def _without_scatter(d: Floats, mean_spectrum: Floats) -> Floats:
    """Take from each standard's d the offset, gain and tilt of repacking it, which no other will repeat."""
    p = len(d)
    scatter = np.column_stack([np.ones(p), mean_spectrum, np.linspace(-1, 1, p)])
    roughness = np.diff(d, axis=0, prepend=d[1:2]).std(axis=1)  # (p, 1)
    noise = _smooth(roughness.T, (1, 2, 4, 8)).T
    noise = np.maximum(noise, np.median(noise)) + _TINY
    amounts = np.linalg.lstsq(scatter / noise, d[:, :, 0] / noise)[0]  # (3, n)
    return (d[:, :, 0] - scatter @ amounts)[:, :, None]


def _weigh_regressions(errors: Floats) -> Floats:
    """Return the weights (p, regressions, 1) of regressions with these errors. The pooled one is first."""
    n = errors.shape[1]
    mse = _smooth(np.square(errors).mean(axis=1).T, (1, 2, 4, 8, 8)).T + _TINY
    mse[:, 0] /= _PREFERENCE
    likelihoods = (mse.min(axis=1, keepdims=True) / mse)[:, :, None] ** min(n, 30)
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)


def _pad_terms(coefficients: Floats, k: int) -> Floats:
    """Give coefficients a zero for each of the k terms that their regressions did not use."""
    return np.pad(coefficients, ((0, 0), (0, k - coefficients.shape[1]), (0, 0)))


def _smooth(X: Floats, steps: tuple[int, ...]) -> Floats:
    """Smooth along the second axis, with the weights ¼, ½, ¼ at each of these distances in turn."""
    for step in steps:
        before, after = neighbours(X, step)
        X = X / 2 + (before + after) / 4
    return X
