"""Operators that share one centred copy of X, whose rows are in the layout's order."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine.axes import quick_axes, singular_triplets
from calfold.engine.gram import TOLERANCE, by_gram, split_gram
from calfold.engine.layout import Batch, Layout
from calfold.engine.quadrature import dimensions, to_nodes
from calfold.engine.rank import training_ranks
from calfold.engine.recurrence import Components, Product, least_curvature, predict_from_scores
from calfold.engine.standardise import EPS, Centred
from calfold.engine.system import Operator, System
from calfold.engine.tiles import ByRows
from calfold.engine.training import training_means, training_metric

# The folds' own product, and the centred held-out rows' scores (calls, h, m) on each d that it was given.
FoldProduct = tuple[Product, Callable[[], Floats]]


def by_rows(x: Centred, y: Centred, scale: bool) -> Operator:
    """Two passes over X serve a whole batch, and need no preparation: suits few folds."""
    return _operator(x, y, scale, x.Z, partial(_masked, ByRows(x.Z)))


def by_shared_gram(x: Centred, y: Centred, scale: bool) -> Operator:
    gram = split_gram(x.Z, x.weights if scale else None)
    return _operator(x, y, scale, x.Z, partial(_downdated, by_gram(gram), x.Z), gram.resolution)


def by_eigenvalues(x: Centred, y: Centred, count: int | None = None) -> Operator:
    """On its principal axes XᵀX is diagonal. PLS is invariant to the rotation, but autoscaling is not.

    Leave-one-out may give its `count` of components, to have quadrature nodes replace the small eigenvalues.
    """
    axes = quick_axes(x.Z, x.noise)
    T, values = axes.scores, axes.eigenvalues
    if len(values) == len(T):  # the last axis of wide data is that of the mean
        T, values = T[:, :-1], values[:-1]
        T -= T.mean(axis=0)
    k, q = dimensions(values, count) if count and len(values) else (0, len(values))
    Tty, least = y.Z.T @ T, least_curvature(x.norm, x.noise, axes.resolution)

    def on_nodes(batch: Batch, response: slice, y_means: Floats) -> System:
        nodes = to_nodes(T[batch.rows], values, Tty[response.start], k, q)
        signs, local = nodes.signs[:, None], batch.alone()
        diagonal = nodes.values * signs
        product, scores = _downdated(lambda d: d * diagonal, nodes.Z, local, 1)
        rhs = nodes.Zty - local.products(y.Z[batch.rows, response], y_means, nodes.Z)

        def predict(found: Components) -> Floats:
            predictions = predict_from_scores(scores(), found, batch.owners)
            return np.where(nodes.suffice(found)[:, None, None], predictions, np.nan)

        return System(product, rhs, predict, x.norm, least, signs, _held_squares(nodes.Z, local, signs))

    if 1.25 * (k + 2 * q) < len(values):
        operator = Operator(on_nodes, k + 2 * q, most_responses=1)
    else:
        operator = _operator(x, y, False, T, partial(_downdated, lambda d: d * values, T), axes.resolution)
    rebuilt = len(axes.eigenvalues) == len(T) and values[-1] < axes.resolution
    return replace(operator, kernel_resolution=axes.resolution if rebuilt else 0.0)


def by_svd(x: Centred, y: Centred, scale: bool, layout: Layout, count: int) -> Operator:
    """From an exact decomposition of all the rows, which also shows the folds' ranks."""
    # Each fold rescales anyway, so weighting beforehand changes nothing.
    x = replace(x, Z=x.Z * x.weights, squares=x.squares * x.weights**2)
    U, s, Vt = singular_triplets(x.Z, x.noise)
    Z, product = (x.Z, ByRows(s[:, None] * Vt)) if scale and len(s) else (U * s, lambda d: d * s**2)
    operator = _operator(x, y, scale, Z, partial(_downdated, product, Z))
    conditioned = EPS * x.norm**2 < TOLERANCE * s.min(initial=np.inf) ** 2
    may_converge = conditioned & (training_ranks(U, layout) >= min(count, len(s)))
    return replace(operator, dimensions=len(s), may_converge=may_converge)


def _operator(
    x: Centred,
    y: Centred,
    scale: bool,
    Z: Floats,
    take_out: Callable[[Batch, int], FoldProduct],
    resolution: float = 0.0,
) -> Operator:
    """Z (n, d) holds the rows of x in the coordinates that the product works in."""
    Zty, least = y.Z.T @ Z, least_curvature(x.norm, x.noise, resolution)

    def system(batch: Batch, responses: slice, y_means: Floats) -> System:
        metric = training_metric(x, batch) if scale else None
        product, scores = take_out(batch, y_means.shape[2])
        # The rows sum to zero, so Z needs no centring here.
        rhs = Zty[responses] - batch.products(y.Z[:, responses], y_means, Z)

        def predict(found: Components) -> Floats:
            return predict_from_scores(scores(), found, batch.owners)

        return System(product, rhs, predict, x.norm, least, metric, _held_squares(Z, batch, metric))

    return Operator(system, Z.shape[1])


def _held_squares(Z: Floats, batch: Batch, metric: Floats | None) -> Floats:
    squares = batch.squares(Z) + (batch.n + batch.kept) * training_means(Z, batch) ** 2
    return (squares.sum(axis=2) if metric is None else np.vecdot(squares, metric))[:, 0]


def _downdated(whole: Product, Z: Floats, batch: Batch, m: int) -> FoldProduct:
    """Subtract the held-out rows' share from the product with all the rows."""
    n, runs = batch.n, [(run.folds, run.held(Z), run.size) for run in batch.runs]
    scores: list[Floats] = []

    def product(d: Floats) -> Floats:
        u = whole(d)
        for folds, held, size in runs:
            share = u[folds]
            # The rows sum to zero, so the training mean is minus the held-out sum over n − size.
            if size == 1:
                t = np.vecdot(d[folds], held) * (n / (n - 1))
                share -= np.einsum("fm,fhp->fmp", t, held)
            else:
                t = held @ d[folds].mT
                t += np.full((1, size), 1 / (n - size)) @ t
                share -= t.mT @ held
            scores.append(t)
        return u

    return product, lambda: np.concatenate(scores, axis=None).reshape(-1, len(batch.owners), m)


def _masked(whole: ByRows, batch: Batch, m: int) -> FoldProduct:
    """Drop the held-out rows' scores between the two passes."""
    problems, first = batch.owners[:, None] * m + np.arange(m), batch.rows.start
    means = training_means(whole.Z, batch)
    held: list[Floats] = []
    centres: list[Floats] = []

    @cache
    def places(start: int, stop: int) -> tuple[Ints, Ints]:
        """The problems that hold out rows of this tile, and where in its scores."""
        within = problems[max(start - first, 0) : max(stop - first, 0)]
        return within, within * (stop - start) + np.arange(len(within))[:, None] + max(first - start, 0)

    def leave_out(rows: slice, t: Floats) -> None:
        # The rows sum to zero, so the training mean's score in a held-out row both drops it and centres.
        within, flat = places(rows.start, rows.stop)
        if len(within):
            held.append(t.take(flat))
            t.put(flat, centres[-1].take(within))

    def product(d: Floats) -> Floats:
        centres.append(np.vecdot(d, means))
        return whole(d, leave_out)

    def scores() -> Floats:
        return np.concatenate(held).reshape(len(centres), -1, m) - np.array(centres)[:, batch.owners]

    return product, scores
