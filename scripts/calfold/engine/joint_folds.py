"""PLS for many folds at once, from one centred copy of the data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine import operators, strategy
from calfold.engine.axes import singular_triplets
from calfold.engine.gram import gram_root
from calfold.engine.layout import Batch, Layout, Run, even_slices
from calfold.engine.operators import FoldOperator, Operator
from calfold.engine.quadrature import dimensions, to_nodes
from calfold.engine.rank import sampled_ranks, training_ranks
from calfold.engine.recurrence import (
    Components,
    clear_of_false_dimensions,
    extract,
    least_curvature,
    on_directions,
    predictions,
)
from calfold.engine.standardise import DOMINANCE, Centred, fold_metric, standardise
from calfold.engine.strategy import Strategy
from calfold.engine.tiles import thin_product


@dataclass(frozen=True)
class Shared:
    """What the batches of folds have in common. Rows are in the layout's order."""

    layout: Layout
    x: Centred
    y: Centred
    scale: bool
    Z: Floats  # (n, d): x.Z in the operator's coordinates
    operator: FoldOperator
    least_curvature: float
    row_resolution: float  # of ZZᵀ, where Z was rebuilt from it; else 0
    careful: bool
    width: int
    given_Zty: Floats | None = None  # where Z is not linear in the rows

    @cached_property
    def Zty(self) -> Floats:
        return self.y.Z.T @ self.Z if self.given_Zty is None else self.given_Zty

    @cached_property
    def ones_and_y(self) -> Floats:
        return np.hstack([np.ones((len(self.Z), 1)), self.y.Z])


def predict_folds(
    X: Floats, Y: Floats, layout: Layout, scale: bool, plan: Strategy | None, out: Floats
) -> list[Ints]:
    """Write the predictions into out (n, m, A), and return the folds whose predictions are in doubt.

    With no `plan`, the operator comes from an exact decomposition.
    """
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    count, ranks, row_resolution, eigenvalues = out.shape[2], None, 0.0, None
    if plan:
        Z, operator, resolution, eigenvalues = _planned_operator(x, layout, scale, plan)
        least = float(least_curvature(x.norm, x.noise, resolution))
        row_resolution = resolution if plan.rebuilds_rows(*X.shape) else 0.0
    else:
        # Each fold rescales anyway, so weighting in place changes nothing and spares a copy.
        x = replace(x, Z=np.multiply(x.Z, x.weights, out=x.Z), squares=x.squares * x.weights**2)
        Z, operator, rank, ranks = _exact_operator(x, layout, scale)
        count, least = min(count, rank), x.noise**2
        out[layout.order[: layout.bounds[-1]], :, count:] = np.nan
    if not 0 < count <= Z.shape[1]:
        return layout.held_rows(layout.sizes > 0)
    width = strategy.batch_width(Z.shape[1], count, plan.kind if plan else "gram")
    shared = Shared(layout, x, y, scale, Z, operator, least, row_resolution, plan is None, width)
    parts = [(slice(None), shared)] if eigenvalues is None else _on_nodes(shared, Y, eigenvalues, count)
    sound, exhausted = np.ones(len(layout.sizes), dtype=bool), np.zeros(len(layout.sizes), dtype=bool)
    for responses, part in parts:
        for batch in layout.batches(part.width // part.y.Z.shape[1]):
            clear, spent = _advance(part, batch, out[:, responses, :count])
            sound[batch.folds] &= clear
            exhausted[batch.folds] |= spent
    # Live components prove the rank by themselves; an exhausted response proves nothing.
    if (sound & exhausted).any():
        ranks = sampled_ranks(X, x.weights, x.noise, layout, count) if ranks is None else ranks
        sound &= ~exhausted | (ranks >= count)
    return layout.held_rows(~sound)


def _planned_operator(
    x: Centred, layout: Layout, scale: bool, plan: Strategy
) -> tuple[Floats, FoldOperator, float, Floats | None]:
    """The rows in its coordinates, the operator, its resolution, and eigenvalues to replace by nodes."""
    Z, resolution, weights = x.Z, 0.0, x.weights if scale else None
    if plan.compress:
        root, resolution = gram_root(Z.T)
        Z = root.T - root.T.mean(axis=0)
    if plan.kind == "rows":
        return Z, operators.masked(Z, layout), resolution, None
    whole = operators.whole_operator(plan.kind, Z, x.noise, weights)
    if plan.kind != "gram" and Z.shape[1] >= len(Z):
        whole.Z[...] -= whole.Z.mean(axis=0)  # among the axes of wide data is that of the mean
    eigenvalues = whole.product(np.ones(whole.Z.shape[1])) if plan.kind == "nodes" else None
    return whole.Z, operators.downdated(whole), resolution + whole.resolution, eigenvalues


def _on_nodes(shared: Shared, Y: Floats, eigenvalues: Floats, count: int) -> Iterator[tuple[slice, Shared]]:
    """The nodes' weights depend on the response."""
    if len(eigenvalues) <= dimensions(count):
        yield slice(None), shared
        return
    width = strategy.batch_width(dimensions(count), count, "nodes")
    for j, s in enumerate(shared.Zty):
        nodes, y = to_nodes(shared.Z, eigenvalues, s, count), standardise(Y[:, [j]], rows=shared.layout.order)
        operator = operators.on_nodes(nodes)
        yield slice(j, j + 1), replace(shared, y=y, Z=nodes.Z, operator=operator, width=width, given_Zty=nodes.Zty)


def _exact_operator(x: Centred, layout: Layout, scale: bool) -> tuple[Floats, FoldOperator, int, Ints]:
    """For weighted rows. Also the rank of all the rows, and a lower bound on each fold's."""
    U, s, Vt = singular_triplets(x.Z, x.noise)
    if scale:
        whole = Operator(x.Z, operators.by_rows(s[:, None] * Vt))
    else:
        whole = operators.diagonal_operator(U * s, s**2)
    return whole.Z, operators.downdated(whole), len(s), training_ranks(U, np.arange(len(U)), layout)


def _advance(shared: Shared, batch: Batch, out: Floats) -> tuple[Bools, Bools]:
    """Predict one batch. For each fold: whether the result is sound, and whether a response ran out."""
    x, y, Z, layout = shared.x, shared.y, shared.Z, shared.layout
    (n, m), count = y.Z.shape, out.shape[2]
    kept = (n - layout.sizes[batch.folds])[:, None, None]
    # The rows sum to zero, so a training mean is minus the held-out sum over the number kept.
    moments = batch.products(shared.ones_and_y, Z)
    held_Zty = moments[:, 1:]
    means, y_means = moments[:, :1] / -kept, batch.products(shared.ones_and_y[:, :1], y.Z) / -kept
    covered = layout.sizes[batch.folds].sum() == n and shared.given_Zty is None
    Zty = held_Zty.sum(axis=0) if covered else shared.Zty  # saves a pass
    Xty = Zty - held_Zty - kept * y_means.mT * means
    y_squares = y.squares - batch.squares(y.Z) - kept * y_means**2
    sound, metric = (DOMINANCE * y_squares >= y.squares).all(axis=(1, 2)), None
    if shared.scale:
        squares = x.squares - batch.squares(Z) - kept * means**2
        metric, clear = fold_metric(squares, x.squares, kept)
        sound &= clear
    exhausted = np.zeros_like(sound)
    for responses in even_slices(m, shared.width):
        operator, bound = shared.operator(batch, means), x.norm * np.sqrt(y.squares[responses])
        metric = metric if operator.signs is None else operator.signs
        found = extract(operator.product, Xty[:, responses], bound, count, metric, shared.careful)
        sound &= found.curvature > shared.least_curvature
        if shared.row_resolution:
            sound &= clear_of_false_dimensions(found, y_squares[:, 0, responses], shared.row_resolution)
        exhausted |= ~found.live[..., -1].all(axis=1)
        levels = (y.centre + y_means[:, 0])[:, responses]
        for i, run in enumerate(batch.runs):
            if operator.scores:
                scores = np.array(operator.scores[i]).transpose(1, 2, 3, 0)
                np.copyto(scores, 0, where=np.isinf(found.squares[run.folds, :, None]))
            else:
                scores = _held_scores(Z, run, found, metric)
            outside = np.einsum("fmha,fmha->fma", scores, scores)
            sound[run.folds] &= (outside <= DOMINANCE * np.abs(found.squares[run.folds])).all(axis=(1, 2))
            rows = layout.order[run.rows].reshape(-1, run.size)
            out[rows, responses] = predictions(scores, found.steps[run.folds], levels[run.folds])
    return sound, exhausted


def _held_scores(Z: Floats, run: Run, found: Components, metric: Floats | None) -> Floats:
    """(folds, m, size, A): the run's held-out rows, centred on their training means, times the directions."""
    held, gradients = run.held(Z)[:, None], found.gradients[run.folds]
    if metric is not None and held.size <= gradients.size:
        held = held * metric[run.folds, None]
    elif metric is not None:
        gradients *= metric[run.folds, None]  # their last use
    scores = thin_product(held, gradients.mT)
    scores += np.full((1, run.size), 1 / (len(Z) - run.size)) @ scores
    return on_directions(scores, found.lengths[run.folds])
