"""Advances batches of folds and responses through one operator, and checks each fold's accuracy."""

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine import strategy
from calfold.engine.gram import TOLERANCE
from calfold.engine.layout import Batch, Layout, even_slices
from calfold.engine.recurrence import Components, conjugate_gradients
from calfold.engine.standardise import EPS, Centred
from calfold.engine.system import Operator, System
from calfold.engine.training import keep_digits, training_moments


def predict_folds(operator: Operator, y: Centred, layout: Layout, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions may be inaccurate."""
    if not operator.dimensions:
        return layout.folds
    m, count = out.shape[1:]
    width = strategy.batch_width(operator.dimensions, count)
    together = min(m, operator.most_responses or width)
    accurate, converged = np.full(len(layout.sizes), operator.precise), np.zeros(len(layout.sizes), bool)
    for batch in layout.batches(min(width // together, operator.most_folds or width)):
        means, squares = training_moments(y, batch)
        accurate[batch.folds] &= keep_digits(squares, y.squares)
        for responses in even_slices(m, together):
            system = operator.system(batch, responses, means[..., responses])
            dual = system.held_squares is None
            bound = np.sqrt(y.squares[responses]) * (1 if dual else system.norm)
            found = conjugate_gradients(system.product, system.rhs, bound, count, system.metric, dual)
            with np.errstate(all="ignore"):  # NaN fails every check
                predictions = system.predict(found)
                accurate[batch.folds] &= _accurate(system, found, batch, predictions)
                if resolution := operator.kernel_resolution:
                    accurate[batch.folds] &= _within_rank(found, squares.mT[:, responses], resolution)
            converged[batch.folds] |= found.converged
            predictions += (y.centre + means).mT[:, responses].take(batch.owners, axis=0)
            out[layout.order[batch.rows], responses] = predictions
    return layout.held_rows(~accurate | converged & np.logical_not(operator.may_converge))


def _accurate(system: System, found: Components, batch: Batch, predictions: Floats) -> Bools:
    """Whether each fold's components were resolved, and its held-out rows do not magnify their errors."""
    accurate = found.curvature > system.least_curvature
    accurate[batch.owners[~np.isfinite(predictions[..., -1]).all(axis=1)]] = False
    if system.held_squares is None:
        return accurate
    # The scores on the directions, and from those on the gradients. One response's serve for all.
    lengths, active = found.lengths[:, 0], found.active[:, 0]
    scores = _differences(predictions[:, 0])
    scores *= np.where(active, 1 / (found.steps[:, 0] * lengths), 0).take(batch.owners, axis=0)
    explained = np.vecdot(batch.alone().squares(_differences(scores))[:, 0], lengths * active)
    # The errors in Xᵀy and in the product reach the coefficients divided by the curvature. The held-out rows'
    # X residuals carry them into the predictions.
    norm = np.sqrt(system.norm**2 + system.held_squares)  # they may be far larger on the fold's own scale
    error = EPS * norm + TOLERANCE / 40 * system.least_curvature / np.sqrt(found.curvature)
    residual = np.sqrt(np.abs(system.held_squares - explained))
    return accurate & (error * residual <= TOLERANCE / 4 * found.curvature)


def _within_rank(found: Components, total: Floats, resolution: float) -> Bools:
    """Rounding in XXᵀ gives repeated rows a dimension of their own, which the residuals seep into.

    That shows once a component fits very little beside the residual sum of squares. Σy² is `total` (F, m, 1).
    """
    fitted = found.steps**2 * np.where(found.active, np.abs(found.squares), 0)
    limit = found.curvature[:, None, None] * np.sqrt(fitted * total)
    return (resolution * (total - fitted.cumsum(axis=2)) <= limit).all(axis=(1, 2))


def _differences(sums: Floats) -> Floats:
    return sums @ (np.eye(sums.shape[1]) - np.eye(sums.shape[1], k=1))
