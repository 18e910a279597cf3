"""Ridge regression with a penalty for each interval of columns, set by the evidence (MacKay 1992).

Several cuts into intervals act at once. A coefficient's prior variance is the sum of those of the intervals
that hold it, so that a broad band shares its evidence and a narrow one can still stand out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints

_COMPONENTS = 6  # kept of each interval of the finest cut
_WIDEST = 32  # an interval of more columns is first smoothed to so many cosines
_REWEIGHT_AT = (3, 5, 7)
_OUTLYING = 2.0  # robust standard deviations, past which a row's weight falls


@dataclass(frozen=True)
class IntervalFit:
    scores: Floats  # (n, d): the intervals' principal components, each times its prior deviation
    coefficients: Floats  # (d,), of the scores
    intercept: float
    weights: Floats  # (n,), of the rows
    columns: Ints  # (intervals, width); −1 pads a narrower interval
    bases: Floats  # (intervals, width, d / intervals): from those columns to the scores

    def on_columns(self, directions: Floats) -> Floats:
        """Directions (d, A) among the scores, as directions (p, A) among the columns."""
        return (self.bases @ directions.reshape(len(self.bases), self.bases.shape[2], -1))[self.columns >= 0]


def fit(Z: Floats, y: Floats, cuts: Sequence[int], updates: int, robust: bool) -> IntervalFit:
    """Z (n, p) is centred. `cuts` are counts of intervals. Few `updates` guard against overfitting."""
    finest = min(max(cuts), Z.shape[1])
    columns, bases, T = _principal_components(Z, finest)
    interval = np.arange(finest).repeat(bases.shape[2])
    counts = sorted({min(count, finest) for count in cuts})
    holds = np.vstack([interval * count // finest == np.arange(count)[:, None] for count in counts]) * 1.0
    if not (T.any() and np.ptp(y)):
        return IntervalFit(T, np.zeros(T.shape[1]), float(y.mean()), np.ones(len(y)), columns, bases)
    # Padding and constant columns give scores of zero, which would only cost time.
    used, (deviations, b) = T.any(axis=0), np.zeros((2, T.shape[1]))
    holds = holds[holds[:, used].any(axis=1)][:, used]
    varying = T if used.all() else T.compress(used, axis=1)
    deviations[used], b[used], intercept, weights = _maximise_evidence(varying, y, holds, updates, robust)
    bases *= deviations.reshape(finest, 1, -1)
    return IntervalFit(T * deviations, b, intercept, weights, columns, bases)


def _principal_components(Z: Floats, count: int) -> tuple[Ints, Floats, Floats]:
    edges = np.arange(count + 1) * Z.shape[1] // count
    width = int(np.diff(edges).max())
    columns = edges[:-1, None] + np.arange(width)
    columns[columns >= edges[1:, None]] = -1
    parts = np.zeros((count, len(Z), width))
    for part, start, stop in zip(parts, edges, edges[1:], strict=False):
        part[:, : stop - start] = Z[:, start:stop]
    bases = np.eye(width)[None].repeat(count, axis=0) if width <= _WIDEST else _cosines(np.diff(edges))
    parts = parts if width <= _WIDEST else parts @ bases
    if width > _COMPONENTS:
        leading = np.ascontiguousarray(np.linalg.eigh(parts.mT @ parts)[1][:, :, -_COMPONENTS:])
        bases, parts = bases @ leading, parts @ leading
    return columns, bases, parts.transpose(1, 0, 2).reshape(len(Z), -1)


def _cosines(widths: Ints) -> Floats:
    """(intervals, widest, _WIDEST), orthonormal within each interval's own width."""
    place, width = np.arange(widths.max())[:, None] + 0.5, widths[:, None, None]
    waves = np.cos(np.pi * place * np.arange(_WIDEST) / width) * (place < width)
    return waves / np.linalg.norm(waves, axis=1, keepdims=True)


def _maximise_evidence(
    T: Floats, y: Floats, holds: Floats, updates: int, robust: bool
) -> tuple[Floats, Floats, float, Floats]:
    """Prior deviations (d,), coefficients in those units, the intercept and the rows' weights."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    def inverse_root(A: Floats) -> Floats:
        A.flat[:: len(A) + 1] += 1
        return dtrtri(dpotrf(A.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]

    (n, d), variance, weights = T.shape, y.var(), np.ones(len(y))
    tall, noise, total = n > d, 0.05 * variance, np.vdot(T, T) / n
    # Spectra predict by their minor directions, so the prior starts far wider than the references.
    shares, stale = np.full(len(holds), 30 * variance / total / holds[:, 0].sum()), True
    for update in range(updates + 1):
        if stale:
            centre, level = weights @ T / weights.sum(), weights @ y / weights.sum()
            Tw, yw = (T - centre) * np.sqrt(weights)[:, None], (y - level) * np.sqrt(weights)
            gram, side = (Tw.T @ Tw, yw @ Tw) if tall else (Tw, yw)
        prior = shares @ holds
        s = np.sqrt(prior / noise)
        # γ is how well each coefficient is determined: 1 less its posterior over its prior variance.
        if tall:
            root = inverse_root(gram * s * s[:, None])
            b, gamma = s * (root @ (s * side) @ root), 1 - np.einsum("ij,ij->j", root, root)
        else:
            S = Tw * s
            root = inverse_root(S @ S.T)
            S = root @ S
            b, gamma = s * (root @ yw @ S), np.einsum("ij,ij->j", S, S)
        if update == updates:
            break
        ratios = (holds @ (b / prior) ** 2) / (holds @ (np.maximum(gamma, 1e-10) / prior))
        shares *= np.clip(ratios, 1e-2, 1e2)
        residuals = yw - Tw @ b
        # The floor keeps the system's condition within what Cholesky's method can bear.
        noise = max(residuals @ residuals / max(n - 1 - gamma.sum(), 1), 1e-7 * variance)
        noise = max(noise, 1e-12 * n * total * (shares @ holds).max())
        if stale := robust and update + 1 in _REWEIGHT_AT:
            h = np.square(Tw @ (root * s).T).sum(axis=1) if tall else 1 - np.square(root).sum(axis=0)
            weights = _robust_weights(residuals / np.sqrt(weights), h + weights / weights.sum(), weights)
    return np.sqrt(prior), b / np.sqrt(prior), float(level - centre @ b), weights


def _robust_weights(residuals: Floats, leverage: Floats, weights: Floats) -> Floats:
    """A row whose leave-one-out error is outlying gets the variance that would explain it."""
    h = np.clip(leverage, 0, 0.98)
    sizes = np.abs(residuals) / (1 - h) / np.sqrt(1 + h / (1 - h) / weights)
    limit = _OUTLYING * max(1.4826 * float(np.median(sizes)), 0.1 * sizes.mean())
    return np.square(limit / np.maximum(sizes, limit)) if limit else weights
