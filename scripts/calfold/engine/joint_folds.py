"""PLS for many folds at once, from one centred copy of the data."""

from dataclasses import dataclass, replace

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine import operators, strategy
from calfold.engine.axes import quick_axes, singular_triplets
from calfold.engine.layout import Batch, Layout, even_slices
from calfold.engine.operators import ByRows, FoldOperator, Operator
from calfold.engine.quadrature import dimensions, to_nodes
from calfold.engine.rank import proven, training_ranks
from calfold.engine.recurrence import clear_of_false_dimensions, extract, least_curvature, running_sums
from calfold.engine.standardise import DOMINANCE, Centred, standardise
from calfold.engine.strategy import Kind
from calfold.engine.training import training_metric, training_moments, undominated


@dataclass(frozen=True)
class Shared:
    """What the batches of folds have in common. Rows are in the layout's order."""

    layout: Layout
    x: Centred
    y: Centred
    scale: bool
    Z: Floats  # (n, d): x.Z in the operator's coordinates
    Zty: Floats  # (m, d)
    operator: FoldOperator
    least_curvature: float
    row_resolution: float = 0.0  # of ZZᵀ, where Z was rebuilt from it
    careful: bool = False


def predict_folds(X: Floats, Y: Floats, layout: Layout, scale: bool, kind: Kind, out: Floats) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt."""
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    count, eigenvalues, row_resolution = out.shape[2], np.empty(0), 0.0
    if kind in ("diagonal", "nodes"):
        axes = quick_axes(x.Z, x.noise)
        scores, eigenvalues = axes.scores, axes.eigenvalues
        if len(eigenvalues) == len(X):  # the last axis of wide data is that of the mean
            scores, eigenvalues = scores[:, :-1], eigenvalues[:-1]
            scores -= scores.mean(axis=0)
            row_resolution = axes.resolution if eigenvalues[-1] < axes.resolution else 0.0
        whole = operators.diagonal_operator(scores, eigenvalues, axes.resolution)
    else:
        whole = operators.whole_operator(kind, x.Z, x.weights if scale else None)
    if count > whole.Z.shape[1]:
        return layout.folds
    operator = (
        operators.masked(whole.product) if isinstance(whole.product, ByRows) else operators.downdated(whole)
    )
    least = float(least_curvature(x.norm, x.noise, whole.resolution))
    shared = Shared(layout, x, y, scale, whole.Z, y.Z.T @ whole.Z, operator, least, row_resolution)
    flags = _advance_on_nodes(shared, Y, eigenvalues, out) if kind == "nodes" else None
    sound, exhausted = flags or _advance_all(shared, out)
    if not scale:
        sound &= undominated(x, layout)
    return layout.held_rows(~proven(sound, exhausted, X, x.weights, x.noise, layout, count))


def predict_exactly(X: Floats, Y: Floats, layout: Layout, scale: bool, out: Floats) -> list[Ints]:
    """As `predict_folds`, from an exact decomposition of all the rows."""
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    # Each fold rescales anyway, so weighting in place changes nothing and spares a copy.
    x = replace(x, Z=np.multiply(x.Z, x.weights, out=x.Z), squares=x.squares * x.weights**2)
    U, s, Vt = singular_triplets(x.Z, x.noise)
    if not (count := min(out.shape[2], len(s))):
        return layout.folds
    out[layout.order[: layout.bounds[-1]], :, count:] = np.nan
    whole = Operator(x.Z, ByRows(s[:, None] * Vt)) if scale else operators.diagonal_operator(U * s, s**2)
    operator = operators.downdated(whole)
    shared = Shared(layout, x, y, scale, whole.Z, y.Z.T @ whole.Z, operator, x.noise**2, careful=True)
    sound, exhausted = _advance_all(shared, out[..., :count])
    if not scale:
        sound &= undominated(x, layout)
    return layout.held_rows(~sound | (exhausted & (training_ranks(U, np.arange(len(U)), layout) < count)))


def _advance_on_nodes(
    shared: Shared, Y: Floats, eigenvalues: Floats, out: Floats
) -> tuple[Bools, Bools] | None:
    """As `_advance_all`, or None where the nodes save nothing or leave more than a few folds in doubt."""
    k, q = dimensions(eigenvalues, out.shape[2])
    if 1.25 * (k + 2 * q) > len(eigenvalues):
        return None
    sound, exhausted = np.ones(len(shared.layout.sizes), bool), np.zeros(len(shared.layout.sizes), bool)
    for j, s in enumerate(shared.Zty):  # the nodes' weights depend on the response
        nodes = to_nodes(shared.Z, eigenvalues, s, k, q)
        y, operator = standardise(Y[:, j : j + 1], rows=shared.layout.order), operators.on_nodes(nodes)
        one = replace(shared, y=y, Z=nodes.Z, Zty=nodes.Zty[None], operator=operator)
        clear, spent = _advance_all(one, out[:, j : j + 1])
        sound, exhausted = sound & clear, exhausted | spent
        if np.count_nonzero(~sound) > 2:
            return None
    return sound, exhausted


def _advance_all(shared: Shared, out: Floats) -> tuple[Bools, Bools]:
    """For each fold: whether its result is sound, and whether a response ran out."""
    width = strategy.batch_width(shared.Z.shape[1], out.shape[2])
    sound, exhausted = np.empty((2, len(shared.layout.sizes)), dtype=bool)
    for batch in shared.layout.batches(width // out.shape[1]):
        sound[batch.folds], exhausted[batch.folds] = _advance(shared, batch, width, out)
    return sound, exhausted


def _advance(shared: Shared, batch: Batch, width: int, out: Floats) -> tuple[Bools, Bools]:
    x, y, Z, (_, m, count) = shared.x, shared.y, shared.Z, out.shape
    (y_means, y_squares, sound), metric = training_moments(y, batch), None
    if shared.scale:
        metric, varied = training_metric(x, batch)
        sound &= varied
    Xty = shared.Zty - batch.products(y.Z, y_means, Z)  # the rows sum to zero, so Z needs no centring here
    exhausted, bound, levels = np.zeros_like(sound), x.norm * np.sqrt(y.squares), y.centre + y_means[:, 0]
    for responses in even_slices(m, width):
        operator = shared.operator(batch, responses.stop - responses.start)
        metric = metric if operator.signs is None else operator.signs
        found = extract(operator.product, Xty[:, responses], bound[responses], count, metric, shared.careful)
        sound &= (found.curvature > shared.least_curvature) & operator.holds(found)
        if shared.row_resolution:
            sound &= clear_of_false_dimensions(found, y_squares[:, 0, responses], shared.row_resolution)
        exhausted |= found.exhausted
        scores, squares = operator.scores(), found.squares.transpose(2, 0, 1)
        if found.exhausted.any():
            scores[np.isinf(squares)[:, batch.owners]] = 0
        outside = np.add.reduceat(scores**2, shared.layout.bounds[batch.folds] - batch.rows.start, axis=1)
        sound &= (outside <= DOMINANCE * np.abs(squares)).all(axis=(0, 2))
        scores *= found.steps.transpose(2, 0, 1)[:, batch.owners]
        scores[0] += levels[batch.owners, responses]
        sums = scores.reshape(count, -1).T @ running_sums(count)
        out[shared.layout.order[batch.rows], responses] = sums.reshape(len(batch.owners), -1, count)
    return sound, exhausted
