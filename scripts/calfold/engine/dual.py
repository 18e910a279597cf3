"""Operators on the kernel K = ZZᵀ, whose vectors have one entry for each row: they suit wide data.

The PLS residuals are the shortest in the Krylov space of K and y, and those are means of the residuals gᵢ of
conjugate gradients on K α = y, weighted by 1 / ‖gᵢ‖² (Zhou and Walker 1994). Held-out rows start at zero and
have no weight in the inner product, so their entries end as minus their predictions.
"""

from functools import lru_cache, partial

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.gram import by_gram, resolution_of, split_kernel
from calfold.engine.layout import Batch, Layout, other_rows
from calfold.engine.recurrence import Components, least_curvature, running_sums, to_coefficients
from calfold.engine.standardise import DOMINANCE, Centred, standardise
from calfold.engine.system import Operator, System
from calfold.engine.tiles import ByRows
from calfold.engine.training import training_metric


def by_kernel(x: Centred, y: Centred, scale: bool, layout: Layout, formed: bool) -> Operator:
    """K is `formed` once, which rules out autoscaling, or else applied by two passes over the columns."""
    if formed:
        gram = split_kernel(x.Z)
        whole, resolution = by_gram(gram), gram.resolution
    else:
        whole = columns = ByRows(x.Z.T)
        resolution = 0.0
    least = least_curvature(x.norm, x.noise, resolution)

    def system(batch: Batch, responses: slice, y_means: Floats) -> System:
        trains = layout.trains(batch.folds)[:, None].astype(np.float64)
        kernel = partial(columns, adjust=partial(_rescale, training_metric(x, batch))) if scale else whole
        centred = (y.Z.T[responses] - y_means.mT) * trains
        return System(kernel, centred, partial(_from_held_entries, batch), x.norm, least, trains)

    return Operator(system, len(x.Z))


def by_fold_axes(X: Floats, y: Centred, scale: bool, layout: Layout) -> Operator:
    """Each fold's own K, made diagonal. Many responses repay that, but no direction is split off."""

    @lru_cache(1)
    def rotated(start: int, stop: int) -> tuple[Centred, Floats, Floats, Floats]:
        train = other_rows(np.arange(start, stop), len(X))
        x = standardise(X, scale, layout.order[train])
        Z = np.multiply(x.Z, x.weights, out=x.Z) if scale else x.Z
        (values, U), Y = np.linalg.eigh(Z @ Z.T), y.Z[train]
        return x, values, (Y - Y.mean(axis=0)).T @ U, x.apply(X[layout.order[start:stop]]) @ Z.T @ U

    def system(batch: Batch, responses: slice, _: Floats) -> System:
        x, values, Y, cross = rotated(batch.rows.start, batch.rows.stop)

        def predict(found: Components) -> Floats:
            shares = _smoothed(found, np.zeros(1, np.intp), to_coefficients(found)[0].transpose(2, 0, 1))
            m, count = found.steps.shape[1:]
            scores = found.gradients[0, :, :count].swapaxes(0, 1).reshape(count * m, -1) @ cross.T
            return (scores.reshape(count, m, -1).transpose(1, 2, 0) @ shares.swapaxes(0, 1)).swapaxes(0, 1)

        least = least_curvature(x.norm, x.noise, resolution_of(np.array(2 * x.norm**2), len(x.Z)))
        return System(lambda d: d * values, Y[None, responses], predict, x.norm, least)

    return Operator(system, len(X), most_folds=1)


def _rescale(metric: Floats, columns: slice, t: Floats) -> None:
    by_fold = t.reshape(len(metric), -1, t.shape[1])
    by_fold *= metric[..., columns]


def _from_held_entries(batch: Batch, found: Components) -> Floats:
    """NaN for a row that some step moves by `DOMINANCE` times more than all the training rows together."""
    folds, lengths = batch.owners, np.where(found.active, found.lengths, 0)
    entries = found.gradients[folds, ..., np.arange(batch.rows.start, batch.rows.stop)]
    moved = np.where(found.active[..., :-1], lengths[..., :-1] + lengths[..., 1:], np.inf)
    remote = np.any((entries[..., 1:] - entries[..., :-1]) ** 2 > (DOMINANCE * moved)[folds], axis=(1, 2))
    entries[remote] = np.nan
    return _smoothed(found, folds, entries[..., 1:] * -found.divisor)


def _smoothed(found: Components, folds: Ints, iterates: Floats) -> Floats:
    """From the predictions (h, m, A) of conjugate gradients to those of PLS."""
    weights = 1 / found.lengths
    sums = running_sums(weights.shape[2])[:, 1:]
    return (iterates * weights[folds, :, 1:]) @ sums[1:] / (weights @ sums)[folds]
