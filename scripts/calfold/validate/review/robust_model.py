"""Predict each reference from the other samples, by a model that wrong references cannot pull far.

It blends a few Gaussian processes. Each is decomposed once, which gives its leave-one-out errors for every
penalty and any references (Rasmussen and Williams 2006, section 5.4.2). With P = (K + λI)⁻¹, the error of
training row i is (Py)ᵢ / Pᵢᵢ, and its variance is in proportion to 1 / Pᵢᵢ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.randomness import generator
from calfold.engine.kernels import KERNELS, squared_distances
from calfold.engine.layout import even_slices
from calfold.engine.stacking import stack
from calfold.validate.review.spread import Spread, fit_spread
from calfold.validate.review.views import View

FEWEST_REFERENCES = 8
_MOST_TRAINING_ROWS = 400  # so that time grows only in proportion to the rows, which are all judged
_PENALTIES = 10.0 ** np.arange(-7, 2.1, 0.5)
_INTERCEPT = 10.0  # its prior variance, which leaves it all but free
_MATERN = 10.0  # the kernel's variance; with a long length scale, it then varies about as a linear one
_HUBER = 2.5  # spreads from its prediction, to which a reference is drawn in
_STEPS = 8
_LEAST_SPREAD = 0.002  # of the references' standard deviation: an exact fit must not make a fault of rounding
_TILE = 2**20  # numbers of a kernel that are held at once


@dataclass(frozen=True)
class Expected:
    """What each sample's reference should be, going by the other samples."""

    value: Floats
    spread: Floats  # the standard deviation of a sound reference about that value
    novelty: Floats  # the factor by which unusual predictors widen that spread; 1 is typical


@dataclass(frozen=True)
class _Process:
    """A Gaussian process on one view, with the eigenvectors of its m training rows' kernel."""

    view: View
    centre: Floats
    scale: Floats
    points: Floats  # (m, columns): the training rows, centred and scaled
    beside: Floats  # (n, q): every row's further blocks, likewise
    training: Ints
    U: Floats  # (m, m)
    gains: Floats  # (m, penalties): 1 / (eigenvalue + λ)
    diagonals: Floats  # (m, penalties): Pᵢᵢ

    def leave_one_out(self, y: Floats) -> tuple[int, Floats]:
        """Return the penalty with the lowest mean absolute error, by its index, and the errors with it."""
        errors = self.U @ (self.gains * (y @ self.U)[:, None]) / self.diagonals
        best = int(np.abs(errors).mean(axis=0).argmin())
        return best, errors[:, best]

    def predict(self, rows: Ints, y: Floats, penalty: int) -> tuple[Floats, Floats]:
        """Return the predictions of rows outside the training set, and their variances in units of λ."""
        gains = self.gains[:, penalty]
        predictions = np.empty(len(rows))
        variances = np.empty(len(rows))
        for tile in even_slices(len(rows), _TILE // len(y)):
            T = (self.view.X[rows[tile]] - self.centre) / self.scale
            C = self.beside[rows[tile]]
            scores = (_kernel(T, self.points, self.view.length) + C @ self.beside[self.training].T) @ self.U
            prior = _INTERCEPT + (_MATERN if self.view.length else np.vecdot(T, T)) + np.vecdot(C, C)
            predictions[tile] = scores @ (gains * (y @ self.U))
            variances[tile] = 1 + np.maximum(prior - np.square(scores) @ gains, 0) / _PENALTIES[penalty]
        return predictions, variances

    def training_variances(self, penalty: int) -> Floats:
        """Return the variances of the leave-one-out errors, in units of λ."""
        return 1 / (_PENALTIES[penalty] * self.diagonals[:, penalty])


@dataclass(frozen=True)
class _Blend:
    """The processes' penalties and weights, and what they make of the training rows."""

    penalties: Sequence[int]
    weights: Floats
    drawn_in: Floats  # the references as they were fitted
    predictions: Floats  # leave-one-out
    log_variances: Floats
    spread: Spread  # of a typical row


def can_learn_from(y: Floats) -> bool:
    """Tell whether references are enough, and not nearly all the same, to learn what is usual."""
    return len(y) >= FEWEST_REFERENCES and bool(np.ptp(np.quantile(y, [0.1, 0.9], method="nearest")))


def some_rows(n: int, most: int) -> Ints:
    """Draw at most so many of n rows. Even steps could meet a fault that comes back, such as once a tray."""
    return np.sort(generator(0, "review").permutation(n)[:most])


def expect_references(views: Sequence[View], y: Floats, trusted: Ints) -> Expected:
    """Predict every row from the `trusted` rows, without itself."""
    training = trusted[some_rows(len(trusted), _MOST_TRAINING_ROWS)]
    processes = [_decompose(view, training) for view in views]
    centre = float(np.median(y[training]))
    blend = _fit_robustly(processes, y[training] - centre)

    predictions = np.zeros(len(y))
    log_variances = np.zeros(len(y))
    predictions[training] = blend.predictions
    log_variances[training] = blend.log_variances
    others = np.delete(np.arange(len(y)), training)
    for process, penalty, weight in zip(processes, blend.penalties, blend.weights, strict=True):
        if weight and len(others):
            predicted, variances = process.predict(others, blend.drawn_in, penalty)
            predictions[others] += weight * predicted
            log_variances[others] += weight * np.log(variances)
    novelty = _novelty(log_variances, blend.log_variances)
    return Expected(centre + predictions, blend.spread.at(predictions) * novelty, novelty)


def _novelty(log_variances: Floats, of_training_rows: Floats) -> Floats:
    """Return each standard deviation over the typical one. None is less: repeated runs fit all too well."""
    return np.exp(np.maximum(log_variances - np.median(of_training_rows), 0) / 2)


def _kernel(A: Floats, B: Floats, length: float | None) -> Floats:
    if length is None:
        return _INTERCEPT + A @ B.T
    return _INTERCEPT + _MATERN * KERNELS["matern32"](squared_distances(A, B) / length**2)


def _decompose(view: View, training: Ints) -> _Process:
    """Scale each block of a view by its training rows, and decompose their kernel."""
    X = view.X[training]
    centre, scale = _scaling(X, view.by_noise)
    points = (X - centre) / scale
    beside = np.empty((len(view.X), 0))
    for block in view.beside:
        block_centre, block_scale = _scaling(block[training], by_noise=False)
        beside = np.hstack([beside, (block - block_centre) / block_scale])
    C = beside[training]
    eigenvalues, U = np.linalg.eigh(_kernel(points, points, view.length) + C @ C.T)
    gains = 1 / (np.maximum(eigenvalues, 0)[:, None] + _PENALTIES)
    return _Process(view, centre, scale, points, beside, training, U, gains, np.square(U) @ gains)


def _scaling(X: Floats, by_noise: bool) -> tuple[Floats, Floats]:
    """Return each column's centre and scale, which bring the rows to a mean squared distance of 1."""
    centre = X.mean(axis=0)
    scale = X.std(axis=0)
    if by_noise:
        noise = np.pad(np.diff(X, 2).std(axis=0), 1, mode="edge")
        scale = np.maximum(noise, np.median(noise))
    scale = np.where(scale > 1e-12 * np.abs(centre), scale, np.inf)  # a constant column says nothing
    size = np.sqrt(np.square((X - centre) / scale).sum(axis=1).mean())
    return centre, scale * (size or 1.0)


def _fit_robustly(processes: Sequence[_Process], y: Floats) -> _Blend:
    """Fit again and again, each time with the references drawn in towards their predictions (Huber 1964)."""
    low, high = np.quantile(y, [0.1, 0.9])
    drawn_in = np.clip(y, low - (high - low), high + (high - low)) if high > low else y
    for _ in range(_STEPS):
        blend = _fit_once(processes, drawn_in, y)
        novelty = _novelty(blend.log_variances, blend.log_variances)
        reach = _HUBER * blend.spread.at(blend.predictions) * novelty
        drawn_in = np.clip(y, blend.predictions - reach, blend.predictions + reach)
    return blend


def _fit_once(processes: Sequence[_Process], drawn_in: Floats, y: Floats) -> _Blend:
    penalties = []
    errors = np.empty((len(y), len(processes)))
    variances = np.empty_like(errors)
    for index, process in enumerate(processes):
        penalty, errors[:, index] = process.leave_one_out(drawn_in)
        variances[:, index] = process.training_variances(penalty)
        penalties.append(penalty)
    weights = stack(errors)
    predictions = drawn_in - errors @ weights
    log_variances = np.log(variances) @ weights
    typical_errors = (y - predictions) / _novelty(log_variances, log_variances)
    spread = fit_spread(typical_errors, predictions, least=_LEAST_SPREAD * float(drawn_in.std()))
    return _Blend(penalties, weights, drawn_in, predictions, log_variances, spread)
