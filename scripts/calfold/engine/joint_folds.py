"""PLS for many folds at once, from one centred copy of the data."""

from dataclasses import dataclass

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine import operators, strategy
from calfold.engine.axes import singular_triplets
from calfold.engine.gram import gram_root
from calfold.engine.layout import Batch, Layout, even_slices, lay_out
from calfold.engine.operators import FoldOperator, Operator
from calfold.engine.rank import sampled_ranks, training_ranks
from calfold.engine.recurrence import extract, least_curvature, predictions
from calfold.engine.standardise import Centred, standardise
from calfold.engine.strategy import Strategy
from calfold.engine.tiles import thin_product

# Taking a fold out by subtraction loses digits when the fold holds nearly all of a sum of squares.
DOMINANCE = 1e5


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
    careful: bool
    width: int


def predict_folds(
    X: Floats, Y: Floats, folds: list[Ints], scale: bool, plan: Strategy | None, out: Floats
) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt.

    With no `plan`, the operator comes from an exact decomposition.
    """
    layout = lay_out(folds, len(X))
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    count, ranks = out.shape[2], None
    if plan:
        Z, operator, resolution = _planned_operator(x, layout, scale, plan)
        least = least_curvature(x, resolution)
    else:
        Z, operator, rank, ranks = _exact_operator(x, layout, scale)
        count, least = min(count, rank), x.noise**2
        out[np.concatenate(folds), :, count:] = np.nan
    if not 0 < count <= Z.shape[1]:
        return folds
    width = strategy.batch_width(Z.shape[1], count, plan.kind if plan else "gram")
    shared = Shared(layout, x, y, scale, Z, y.Z.T @ Z, operator, least, plan is None, width)
    sound, exhausted = np.empty((2, len(folds)), dtype=bool)
    for batch in layout.batches(width // Y.shape[1]):
        sound[batch.folds], exhausted[batch.folds] = _advance(shared, batch, out[..., :count])
    # Live components prove the rank by themselves; an exhausted response proves nothing.
    if (sound & exhausted).any():
        sound &= ~exhausted | ((sampled_ranks(x, layout, count) if ranks is None else ranks) >= count)
    return [layout.held(fold) for fold in np.flatnonzero(~sound).tolist()]


def _planned_operator(
    x: Centred, layout: Layout, scale: bool, plan: Strategy
) -> tuple[Floats, FoldOperator, float]:
    Z, resolution, weights = x.Z, 0.0, x.weights if scale else None
    if plan.kind == "blocks":
        return Z, *operators.blockwise(Z, weights, layout)
    if plan.compress:
        root, resolution = gram_root(Z.T)
        Z = root.T - root.T.mean(axis=0)
    if plan.kind == "rows":
        return Z, operators.masked(Z, layout), resolution
    whole = operators.whole_operator(plan.kind, Z, x.noise, weights)
    if plan.kind == "diagonal":
        whole.Z[...] -= whole.Z.mean(axis=0)  # among the axes of wide data is that of the mean
    return whole.Z, operators.downdated(whole), resolution + whole.resolution


def _exact_operator(x: Centred, layout: Layout, scale: bool) -> tuple[Floats, FoldOperator, int, Ints]:
    """Also the rank of all the rows, and a lower bound on each fold's."""
    U, s, Vt = singular_triplets(x.Z * x.weights if scale else x.Z, x.noise)
    if scale:
        whole = Operator(x.Z, operators.by_rows(s[:, None] * Vt * x.scale))
    else:
        whole = operators.diagonal_operator(U * s, s**2)
    return whole.Z, operators.downdated(whole), len(s), training_ranks(U, np.arange(len(U)), layout)


def _advance(shared: Shared, batch: Batch, out: Floats) -> tuple[Bools, Bools]:
    """Predict one batch. For each fold: whether the result is sound, and whether a response ran out."""
    x, y, Z, layout = shared.x, shared.y, shared.Z, shared.layout
    n, m = y.Z.shape
    kept = (n - layout.sizes[batch.folds])[:, None, None]
    # The rows sum to zero, so a training mean is minus the held-out sum over the number kept.
    means, y_means = -batch.sums(Z) / kept, -batch.sums(y.Z) / kept
    y_squares = y.squares - batch.squares(y.Z) - kept * y_means**2
    sound, weights = (DOMINANCE * y_squares >= y.squares).all(axis=(1, 2)), None
    if shared.scale:
        squares = x.squares - batch.squares(Z) - kept * means**2
        sound &= (DOMINANCE * squares >= x.squares).all(axis=(1, 2))
        weights = np.sqrt((kept - 1) / np.where(squares > 0, squares, np.inf))
    product, exhausted = shared.operator(batch, means), np.zeros_like(sound)
    for responses in even_slices(m, shared.width):
        Xty = shared.Zty[responses] - kept * y_means[..., responses].mT * means
        for run in batch.runs:
            Xty[run.folds] -= run.held(y.Z)[..., responses].mT @ run.held(Z)
        bound = x.norm * np.sqrt(y.squares[responses])
        found = extract(product, Xty, bound, out.shape[2], weights, shared.careful)
        sound &= found.curvature > shared.least_curvature
        exhausted |= ~found.live[..., -1].all(axis=1)
        levels = (y.centre + y_means[:, 0])[:, responses]
        for run in batch.runs:
            scores = thin_product(run.held(Z)[:, None], found.directions[run.folds].mT)
            outside = np.einsum("fmha,fmha->fma", scores, scores)
            sound[run.folds] &= ~(outside > DOMINANCE * np.abs(found.squares[run.folds])).any(axis=(1, 2))
            scores += np.full((1, run.size), 1 / (n - run.size)) @ scores
            rows = layout.order[run.rows].reshape(-1, run.size)
            out[rows, responses] = predictions(scores, found.steps[run.folds], levels[run.folds])
    return sound, exhausted
