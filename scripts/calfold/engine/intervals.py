"""Ridge regression with a penalty for each interval of columns, set by the evidence (MacKay 1992).

Several cuts into intervals act at once. A coefficient's prior variance is the sum of those of the intervals
that hold it, so that a broad band shares its evidence and a narrow one can still stand out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calfold.base.arrays import Floats, Ints

_COMPONENTS = 6  # kept of each interval of the finest cut
_WIDEST = 32  # an interval of more columns is first smoothed to so many cosines
_REWEIGHT_AT = (3, 5, 7)  # the updates after which a robust fit weighs its rows again
_OUTLYING = 2.0  # robust standard deviations, past which a row's weight falls


@dataclass(frozen=True)
class IntervalFit:
    """A ridge regression on d principal components of the intervals."""

    scores: Floats  # (n, d): the intervals' principal components, each times its prior deviation
    coefficients: Floats  # (d,), of the scores
    intercept: float
    weights: Floats  # (n,), of the rows
    columns: Ints  # (intervals, width); −1 pads a narrower interval
    bases: Floats  # (intervals, width, d / intervals): from those columns to the scores

    def on_columns(self, directions: Floats) -> Floats:
        """Turn directions (d, A) among the scores into directions (p, A) among the columns."""
        intervals, _, components = self.bases.shape
        padded = self.bases @ directions.reshape(intervals, components, -1)
        return padded[self.columns >= 0]


def fit(Z: Floats, y: Floats, cuts: Sequence[int], updates: int, robust: bool) -> IntervalFit:
    """Fit y to the centred Z (n, p).

    `cuts` are counts of intervals. Few `updates` guard against overfitting.
    """
    n, p = Z.shape
    finest = min(max(cuts), p)
    columns, bases, T = interval_components(Z, finest)
    d = T.shape[1]
    if not T.any() or np.ptp(y) == 0:
        return IntervalFit(T, np.zeros(d), float(y.mean()), np.ones(n), columns, bases)

    # Padding and constant columns give scores of zero, which would only cost time.
    used = T.any(axis=0)
    varying = T if used.all() else T.compress(used, axis=1)
    holds = _membership(cuts, finest, bases.shape[2])
    holds = holds[holds[:, used].any(axis=1)][:, used]
    prior, posterior, rows = maximise_evidence(varying, y, holds, updates, robust)

    deviations = np.zeros(d)
    deviations[used] = np.sqrt(prior)
    coefficients = np.zeros(d)
    coefficients[used] = posterior.b / deviations[used]
    intercept = float(rows.y_mean - rows.centre @ posterior.b)
    bases *= deviations.reshape(finest, 1, -1)
    return IntervalFit(T * deviations, coefficients, intercept, rows.weights, columns, bases)


def _membership(cuts: Sequence[int], finest: int, components: int) -> Floats:
    """Return 1 where an interval holds a score and else 0, as (intervals of all the cuts, d)."""
    finest_interval = np.arange(finest).repeat(components)  # of each score
    blocks = []
    for count in sorted({min(count, finest) for count in cuts}):
        interval = finest_interval * count // finest
        blocks.append(interval == np.arange(count)[:, None])
    return np.vstack(blocks).astype(np.float64)


def interval_components(Z: Floats, count: int) -> tuple[Ints, Floats, Floats]:
    """Cut Z into `count` intervals. Return `IntervalFit`'s columns and bases, and the scores (n, d)."""
    n, p = Z.shape
    edges = np.arange(count + 1) * p // count
    widths = np.diff(edges)
    width = int(widths.max())
    columns = edges[:-1, None] + np.arange(width)
    columns[columns >= edges[1:, None]] = -1
    parts = np.zeros((count, n, width))
    for interval, (start, stop) in enumerate(pairwise(edges)):
        parts[interval, :, : stop - start] = Z[:, start:stop]
    if width > _WIDEST:
        bases = _cosines(widths)
        parts = parts @ bases
    else:
        bases = np.eye(width)[None].repeat(count, axis=0)
    if width > _COMPONENTS:
        _, vectors = np.linalg.eigh(parts.mT @ parts)
        leading = np.ascontiguousarray(vectors[:, :, -_COMPONENTS:])
        bases = bases @ leading
        parts = parts @ leading
    return columns, bases, parts.transpose(1, 0, 2).reshape(n, -1)


def _cosines(widths: Ints) -> Floats:
    """Return cosines (intervals, widest, _WIDEST) that are orthonormal within each interval's own width."""
    place = np.arange(widths.max())[:, None] + 0.5
    width = widths[:, None, None]
    waves = np.where(place < width, np.cos(np.pi * place * np.arange(_WIDEST) / width), 0)
    return waves / np.linalg.norm(waves, axis=1, keepdims=True)


@dataclass(frozen=True)
class _Posterior:
    """What the data say of the d coefficients, given their prior variances and the noise."""

    b: Floats  # (d,): the mean
    gamma: Floats  # (d,): how well each is determined, 1 less its posterior over its prior variance
    s: Floats  # (d,): √(prior / noise)
    root: Floats  # L⁻¹, where L Lᵀ is I + SᵀS for tall S = T diag(s), and I + SSᵀ otherwise


class _WeightedRows:
    """Scores T (n, d) and references y, less their weighted means and times the roots of the weights."""

    def __init__(self, T: Floats, y: Floats, weights: Floats) -> None:
        self.weights = weights
        self.centre = weights @ T / weights.sum()
        self.y_mean = weights @ y / weights.sum()
        self.T = (T - self.centre) * np.sqrt(weights)[:, None]
        self.y = (y - self.y_mean) * np.sqrt(weights)
        self.tall = T.shape[0] > T.shape[1]
        if self.tall:
            self.TtT = self.T.T @ self.T
            self.Tty = self.y @ self.T

    def posterior(self, prior: Floats, noise: float) -> _Posterior:
        """Solve for the coefficients, among the scores or among the rows, whichever are fewer."""
        s = np.sqrt(prior / noise)
        if self.tall:
            root = _inverse_root(self.TtT * s * s[:, None])
            b = s * (root @ (s * self.Tty) @ root)
            gamma = 1 - np.einsum("ij,ij->j", root, root)
        else:
            S = self.T * s
            root = _inverse_root(S @ S.T)
            whitened = root @ S
            b = s * (root @ self.y @ whitened)
            gamma = np.einsum("ij,ij->j", whitened, whitened)
        return _Posterior(b, gamma, s, root)

    def leverages(self, posterior: _Posterior) -> Floats:
        """Return the diagonal (n,) of the hat matrix, with the intercept's share."""
        if self.tall:
            of_scores = np.square(self.T @ (posterior.root * posterior.s).T).sum(axis=1)
        else:
            of_scores = 1 - np.square(posterior.root).sum(axis=0)
        return of_scores + self.weights / self.weights.sum()


def _inverse_root(A: Floats) -> Floats:
    """Return L⁻¹, where L Lᵀ = I + A. This overwrites A."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    A.flat[:: len(A) + 1] += 1
    L, _ = dpotrf(A.T, lower=True, overwrite_a=True)
    L_inverse, _ = dtrtri(L, lower=True, overwrite_c=True)
    return L_inverse


def maximise_evidence(
    T: Floats, y: Floats, holds: Floats, updates: int, robust: bool
) -> tuple[Floats, _Posterior, _WeightedRows]:
    """Update the intervals' variances and the noise, by MacKay's rules.

    Returns the coefficients' last prior variances (d,), their posterior, and the rows as last weighted.
    """
    n = len(y)
    y_variance = y.var()
    T_variance = np.vdot(T, T) / n
    n_cuts = holds[:, 0].sum()
    noise = 0.05 * y_variance
    # Spectra predict by their minor directions, so the prior starts far wider than the references.
    variances = np.full(len(holds), 30 * y_variance / T_variance / n_cuts)  # of the intervals
    prior = variances @ holds
    rows = _WeightedRows(T, y, np.ones(n))
    posterior = rows.posterior(prior, noise)
    for update in range(1, updates + 1):
        # An interval that alone held its coefficients would get the variance Σb² / Σγ.
        size = holds @ (posterior.b / prior) ** 2
        determined = holds @ (np.maximum(posterior.gamma, 1e-10) / prior)
        variances *= np.clip(size / determined, 1e-2, 1e2)
        prior = variances @ holds

        residuals = rows.y - rows.T @ posterior.b
        freedom = max(n - 1 - posterior.gamma.sum(), 1)
        # The floor keeps the system's condition within what Cholesky's method can bear.
        floor = max(1e-7 * y_variance, 1e-12 * n * T_variance * prior.max())
        noise = max(residuals @ residuals / freedom, floor)

        if robust and update in _REWEIGHT_AT:
            unweighted = residuals / np.sqrt(rows.weights)
            weights = _robust_weights(unweighted, rows.leverages(posterior), rows.weights)
            rows = _WeightedRows(T, y, weights)
        posterior = rows.posterior(prior, noise)
    return prior, posterior, rows


def _robust_weights(residuals: Floats, leverages: Floats, weights: Floats) -> Floats:
    """Weigh each row whose leave-one-out error is outlying by the variance that would explain it."""
    h = np.clip(leverages, 0, 0.98)
    sizes = np.abs(residuals) / (1 - h) / np.sqrt(1 + h / (1 - h) / weights)
    robust_sd = max(1.4826 * float(np.median(sizes)), 0.1 * sizes.mean())
    if robust_sd == 0:
        return weights
    limit = _OUTLYING * robust_sd
    return np.square(limit / np.maximum(sizes, limit))
