"""Advances batches of folds and responses through one operator, and checks each fold's accuracy."""

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine import strategy
from calfold.engine.gram import TOLERANCE
from calfold.engine.layout import FoldBatch, FoldLayout, even_slices
from calfold.engine.recurrence import Components, conjugate_gradients
from calfold.engine.standardise import EPS, Centred
from calfold.engine.system import Operator, System
from calfold.engine.training import keep_digits, training_moments


def predict_folds(operator: Operator, y: Centred, layout: FoldLayout, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions may be inaccurate."""
    if not operator.dimensions:
        return layout.folds
    _, m, count = out.shape
    width = strategy.batch_width(operator.dimensions, count)
    most_responses = min(m, operator.most_responses or width)
    most_folds = min(width // most_responses, operator.most_folds or width)
    accurate = np.full(len(layout.sizes), operator.precise)
    converged = np.zeros(len(layout.sizes), dtype=bool)
    for batch in layout.batches(most_folds):
        y_means, y_squares = training_moments(y, batch)
        accurate[batch.folds] &= keep_digits(y_squares, y.squares)
        for responses in even_slices(m, most_responses):
            system = operator.system(batch, responses, y_means[..., responses])
            found = _solve(system, np.sqrt(y.squares[responses]), count)
            with np.errstate(all="ignore"):  # NaN fails every check
                predictions = system.predict(found)
                accurate[batch.folds] &= _accurate(system, found, batch, predictions)
                if operator.kernel_resolution:
                    total = y_squares.mT[:, responses]
                    accurate[batch.folds] &= _within_rank(found, total, operator.kernel_resolution)
            converged[batch.folds] |= found.converged
            predictions += (y.centre + y_means).mT[:, responses].take(batch.fold_of_row, axis=0)
            out[layout.order[batch.rows], responses] = predictions
    stopped_too_soon = converged & np.logical_not(operator.may_converge)
    return layout.folds_where(~accurate | stopped_too_soon)


def _solve(system: System, y_norms: Floats, count: int) -> Components:
    """Extract `count` components for responses whose ‖y‖ are `y_norms` (m,)."""
    dual = system.held_squares is None
    bound = y_norms if dual else y_norms * system.norm
    return conjugate_gradients(system.product, system.rhs, bound, count, system.metric, dual)


def _accurate(system: System, found: Components, batch: FoldBatch, predictions: Floats) -> Bools:
    """Check that each fold's components were resolved, and its held-out rows do not magnify their errors."""
    accurate = found.curvature > system.least_curvature
    finite = np.isfinite(predictions[..., -1]).all(axis=1)
    accurate[batch.fold_of_row[~finite]] = False
    if system.held_squares is None:
        return accurate
    # The errors in Xᵀy and in the product reach the coefficients divided by the curvature. The held-out rows'
    # X residuals carry them into the predictions.
    norm = np.sqrt(system.norm**2 + system.held_squares)  # they may be far larger on the fold's own scale
    error = EPS * norm + TOLERANCE / 40 * system.least_curvature / np.sqrt(found.curvature)
    residual = np.sqrt(np.abs(system.held_squares - _explained_squares(found, batch, predictions)))
    return accurate & (error * residual <= TOLERANCE / 4 * found.curvature)


def _explained_squares(found: Components, batch: FoldBatch, predictions: Floats) -> Floats:
    """Return the part (F,) of the held-out rows' Σ‖x‖² that lies within the span of the gradients.

    The predictions give the scores on the directions, and those the scores on the gradients. The first
    response's serve for all.
    """
    gg = found.gg[:, 0]
    active = found.active[:, 0]
    on_directions = _differences(predictions[:, 0])
    on_directions *= np.where(active, 1 / (found.steps[:, 0] * gg), 0).take(batch.fold_of_row, axis=0)
    on_gradients = _differences(on_directions)
    return np.vecdot(batch.for_held_rows().squares(on_gradients)[:, 0], gg * active)


def _within_rank(found: Components, total: Floats, resolution: float) -> Bools:
    """Check that no fold's components reach into a dimension that only rounding has made.

    Rounding in XXᵀ gives repeated rows a dimension of their own, which the residuals seep into. That shows
    once a component fits very little beside the residual sum of squares. Σy² is `total` (F, m, 1).
    """
    fitted = found.steps**2 * np.where(found.active, np.abs(found.tt), 0)
    rss = total - fitted.cumsum(axis=2)
    limit = found.curvature[:, None, None] * np.sqrt(fitted * total)
    return (resolution * rss <= limit).all(axis=(1, 2))


def _differences(sums: Floats) -> Floats:
    """Undo a cumulative sum along each row."""
    count = sums.shape[1]
    return sums @ (np.eye(count) - np.eye(count, k=1))
