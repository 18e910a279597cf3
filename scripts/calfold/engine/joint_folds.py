"""PLS for many folds at once, from one centred copy of the data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from calfold.arrays import Bools, Floats, Ints
from calfold.engine import operators, strategy
from calfold.engine.axes import quick_axes, singular_triplets
from calfold.engine.layout import Batch, Layout, Run, even_slices
from calfold.engine.operators import FoldOperator, Operator
from calfold.engine.quadrature import dimensions, to_nodes
from calfold.engine.rank import proven, training_ranks
from calfold.engine.recurrence import (
    Components,
    clear_of_false_dimensions,
    extract,
    least_curvature,
    on_directions,
    predictions,
)
from calfold.engine.standardise import DOMINANCE, Centred, standardise
from calfold.engine.strategy import Kind
from calfold.engine.tiles import thin_product
from calfold.engine.training import fold_metric, training_means, training_moments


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
    (n, p), count, eigenvalues = X.shape, out.shape[2], np.empty(0)
    if kind in ("diagonal", "nodes"):
        axes = quick_axes(x.Z, x.noise)
        eigenvalues = axes.eigenvalues
        whole = operators.diagonal_operator(axes.scores, eigenvalues, axes.resolution)
        if p >= n:
            whole.Z[...] -= whole.Z.mean(axis=0)  # among the axes of wide data is that of the mean
    else:
        whole = operators.whole_operator(kind, x.Z, x.weights if scale else None)
    if count > whole.Z.shape[1]:
        return layout.held_rows(layout.sizes > 0)
    operator = operators.masked(x.Z, layout) if kind == "rows" else operators.downdated(whole)
    least = float(least_curvature(x.norm, x.noise, whole.resolution))
    row_resolution = whole.resolution if len(eigenvalues) and p > n else 0.0
    shared = Shared(layout, x, y, scale, whole.Z, y.Z.T @ whole.Z, operator, least, row_resolution)
    if kind == "nodes" and len(eigenvalues) > dimensions(count):
        flags = [_advance_all(part, out[:, j : j + 1]) for j, part in enumerate(_on_nodes(shared, eigenvalues, count))]
        sound, exhausted = np.all(flags, axis=0)[0], np.any(flags, axis=0)[1]
    else:
        sound, exhausted = _advance_all(shared, out)
    return layout.held_rows(~proven(sound, exhausted, X, x.weights, x.noise, layout, count))


def predict_exactly(X: Floats, Y: Floats, layout: Layout, scale: bool, out: Floats) -> list[Ints]:
    """As `predict_folds`, from an exact decomposition of all the rows."""
    x, y = standardise(X, scale, layout.order), standardise(Y, rows=layout.order)
    # Each fold rescales anyway, so weighting in place changes nothing and spares a copy.
    x = replace(x, Z=np.multiply(x.Z, x.weights, out=x.Z), squares=x.squares * x.weights**2)
    U, s, Vt = singular_triplets(x.Z, x.noise)
    if not (count := min(out.shape[2], len(s))):
        return layout.held_rows(layout.sizes > 0)
    out[layout.order[: layout.bounds[-1]], :, count:] = np.nan
    whole = Operator(x.Z, operators.by_rows(s[:, None] * Vt)) if scale else operators.diagonal_operator(U * s, s**2)
    operator = operators.downdated(whole)
    shared = Shared(layout, x, y, scale, whole.Z, y.Z.T @ whole.Z, operator, x.noise**2, careful=True)
    sound, exhausted = _advance_all(shared, out[..., :count])
    return layout.held_rows(~sound | (exhausted & (training_ranks(U, np.arange(len(U)), layout) < count)))


def _on_nodes(shared: Shared, eigenvalues: Floats, count: int) -> Iterator[Shared]:
    """One for each response, since the nodes' weights depend on it."""
    for j, s in enumerate(shared.Zty):
        nodes = to_nodes(shared.Z, eigenvalues, s, count)
        operator = operators.on_nodes(nodes)
        yield replace(shared, y=shared.y.column(j), Z=nodes.Z, Zty=nodes.Zty[None], operator=operator)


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
        means, squares, varied = training_moments(x, batch)
        metric, sound = fold_metric(squares, batch.kept), sound & varied
    else:
        means = training_means(Z, batch)
    Xty = shared.Zty - batch.products(y.Z, Z) - batch.kept * y_means.mT * means
    exhausted, bound, levels = np.zeros_like(sound), x.norm * np.sqrt(y.squares), y.centre + y_means[:, 0]
    for responses in even_slices(m, width):
        operator = shared.operator(batch, means)
        metric = metric if operator.signs is None else operator.signs
        found = extract(operator.product, Xty[:, responses], bound[responses], count, metric, shared.careful)
        sound &= found.curvature > shared.least_curvature
        if shared.row_resolution:
            sound &= clear_of_false_dimensions(found, y_squares[:, 0, responses], shared.row_resolution)
        exhausted |= found.exhausted
        for i, run in enumerate(batch.runs):
            if operator.scores:
                scores = np.array(operator.scores[i]).transpose(1, 2, 3, 0)
                np.copyto(scores, 0, where=np.isinf(found.squares[run.folds, :, None]))
            else:
                scores = _held_scores(Z, run, found, metric)
            outside = np.einsum("fmha,fmha->fma", scores, scores)
            sound[run.folds] &= (outside <= DOMINANCE * np.abs(found.squares[run.folds])).all(axis=(1, 2))
            rows = shared.layout.order[run.rows].reshape(-1, run.size)
            out[rows, responses] = predictions(scores, found.steps[run.folds], levels[run.folds, responses])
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
