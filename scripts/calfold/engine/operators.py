"""Operators that share one centred copy of X, whose rows are in the layout's order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.engine import quadrature
from calfold.engine.axes import quick_axes, singular_triplets
from calfold.engine.gram import TOLERANCE, factored_gram, gram_product
from calfold.engine.layout import FoldBatch, FoldLayout
from calfold.engine.rank import training_ranks
from calfold.engine.recurrence import Components, Product, least_curvature, predict_from_scores
from calfold.engine.standardise import EPS, Centred
from calfold.engine.system import Operator, System
from calfold.engine.tiles import TwoPassProduct
from calfold.engine.training import training_means, training_metric


@dataclass(frozen=True)
class _FoldProduct:
    """The product with each fold's own XᵀX, which notes the held-out rows' scores as it goes."""

    product: Product
    held_scores: Callable[[], Floats]  # (calls, h, m): of the centred held-out rows, on each d so far


def by_rows(x: Centred, y: Centred, scale: bool) -> Operator:
    """Return the operator that passes over X twice for a whole batch.

    It needs no preparation, and so suits few folds.
    """
    return _operator(x, y, scale, x.Z, partial(_masked, TwoPassProduct(x.Z)))


def by_shared_gram(x: Centred, y: Centred, scale: bool) -> Operator:
    """Return the operator that forms XᵀX of all the rows, and subtracts each fold's share of a product."""
    gram = factored_gram(x.Z, x.weights if scale else None)
    return _operator(x, y, scale, x.Z, partial(_downdated, gram_product(gram), x.Z), gram.resolution)


def by_eigenvalues(x: Centred, y: Centred, count: int | None = None) -> Operator:
    """Return the operator that works on the principal axes of all the rows, where XᵀX is diagonal.

    PLS is invariant to the rotation, but autoscaling is not. Leave-one-out may give its `count` of
    components, to have quadrature nodes replace the small eigenvalues.
    """
    axes = quick_axes(x.Z, x.noise)
    T = axes.scores
    values = axes.eigenvalues
    kernel_resolution = 0.0
    if len(values) == len(T):  # wide data, whose last axis is that of the mean
        T = T[:, :-1]
        T -= T.mean(axis=0)
        values = values[:-1]
        if values[-1] < axes.resolution:
            kernel_resolution = axes.resolution
    operator = _on_nodes(x, y, T, values, axes.resolution, count) if count and len(values) else None
    if operator is None:
        operator = _operator(x, y, False, T, partial(_downdated, lambda d: d * values, T), axes.resolution)
    return replace(operator, kernel_resolution=kernel_resolution)


def _on_nodes(
    x: Centred, y: Centred, T: Floats, values: Floats, resolution: float, count: int
) -> Operator | None:
    """Return the leave-one-out operator on quadrature nodes, or None where they would spare few dimensions.

    T (n, r) holds the principal scores of x, and `values` (r,) their eigenvalues.
    """
    k, q = quadrature.choose_sizes(values, count)
    dimensions = k + 2 * q
    if 1.25 * dimensions >= len(values):
        return None
    Tty = y.Z.T @ T
    least = least_curvature(x.norm, x.noise, resolution)

    def system(batch: FoldBatch, response: slice, y_means: Floats) -> System:
        nodes = quadrature.to_nodes(T[batch.rows], values, Tty[response.start], k, q)
        held = batch.for_held_rows()
        signs = nodes.signs[:, None]
        diagonal = nodes.values * signs
        per_fold = _downdated(lambda d: d * diagonal, nodes.Z, held, m=1)
        rhs = nodes.Zty - held.products(y.Z[batch.rows, response], y_means, nodes.Z)

        def predict(found: Components) -> Floats:
            predictions = predict_from_scores(per_fold.held_scores(), found, batch.fold_of_row)
            return np.where(nodes.suffice(found)[:, None, None], predictions, np.nan)

        return System(
            per_fold.product, rhs, predict, x.norm, least, signs, _held_squares(nodes.Z, held, signs)
        )

    return Operator(system, dimensions, most_responses=1)


def by_svd(x: Centred, y: Centred, scale: bool, layout: FoldLayout, count: int) -> Operator:
    """Return the operator on an exact decomposition of all the rows, which also shows the folds' ranks."""
    # Each fold rescales anyway, so weighting beforehand changes nothing.
    x = replace(x, Z=x.Z * x.weights, squares=x.squares * x.weights**2)
    U, s, Vt = singular_triplets(x.Z, x.noise)
    rank = len(s)
    whole: Product
    if scale and rank:  # the folds' scales belong to the columns, so these cannot be rotated
        Z = x.Z
        whole = TwoPassProduct(s[:, None] * Vt)
    else:
        Z = U * s
        whole = partial(np.multiply, s**2)
    operator = _operator(x, y, scale, Z, partial(_downdated, whole, Z))
    well_conditioned = EPS * x.norm**2 < TOLERANCE * s.min(initial=np.inf) ** 2
    enough_rank = training_ranks(U, layout) >= min(count, rank)
    return replace(operator, dimensions=rank, may_converge=well_conditioned & enough_rank)


def _operator(
    x: Centred,
    y: Centred,
    scale: bool,
    Z: Floats,
    hold_out: Callable[[FoldBatch, int], _FoldProduct],
    resolution: float = 0.0,
) -> Operator:
    """Build an operator from `hold_out`, which gives the product for a batch and a number of responses.

    Z (n, d) holds the rows of x in the coordinates that the product works in.
    """
    Zty = y.Z.T @ Z
    least = least_curvature(x.norm, x.noise, resolution)

    def system(batch: FoldBatch, responses: slice, y_means: Floats) -> System:
        metric = training_metric(x, batch) if scale else None
        per_fold = hold_out(batch, y_means.shape[2])
        # The rows sum to zero, so Z needs no centring here.
        rhs = Zty[responses] - batch.products(y.Z[:, responses], y_means, Z)

        def predict(found: Components) -> Floats:
            return predict_from_scores(per_fold.held_scores(), found, batch.fold_of_row)

        return System(per_fold.product, rhs, predict, x.norm, least, metric, _held_squares(Z, batch, metric))

    return Operator(system, Z.shape[1])


def _held_squares(Z: Floats, batch: FoldBatch, metric: Floats | None) -> Floats:
    """Return Σ‖x‖² (F,) of each fold's held-out rows, centred on its training mean."""
    squares = batch.squares(Z) + (batch.n + batch.n_train) * training_means(Z, batch) ** 2
    totals = squares.sum(axis=2) if metric is None else np.vecdot(squares, metric)
    return totals[:, 0]


def _downdated(whole: Product, Z: Floats, batch: FoldBatch, m: int) -> _FoldProduct:
    """Hold rows out by subtracting their share from the product with all the rows."""
    n = batch.n
    stacks = [(equal, equal.held(Z)) for equal in batch.by_size]
    scores: list[Floats] = []

    def product(d: Floats) -> Floats:
        u = whole(d)
        for equal, held in stacks:
            own = u[equal.folds]
            # The rows sum to zero, so the training mean is minus the held-out sum over n − size.
            if equal.size == 1:
                t = np.vecdot(d[equal.folds], held) * (n / (n - 1))
                own -= np.einsum("fm,fhp->fmp", t, held)
            else:
                t = held @ d[equal.folds].mT
                t += np.full((1, equal.size), 1 / (n - equal.size)) @ t
                own -= t.mT @ held
            scores.append(t)
        return u

    def held_scores() -> Floats:
        return np.concatenate(scores, axis=None).reshape(-1, len(batch.fold_of_row), m)

    return _FoldProduct(product, held_scores)


def _masked(whole: TwoPassProduct, batch: FoldBatch, m: int) -> _FoldProduct:
    """Hold rows out by dropping their scores between the two passes."""
    # A problem is one response in one fold. These (h, m) are the ones that hold out each row.
    problems = batch.fold_of_row[:, None] * m + np.arange(m)
    first = batch.rows.start
    means = training_means(whole.Z, batch)
    scores: list[Floats] = []
    mean_scores: list[Floats] = []

    @cache
    def places(start: int, stop: int) -> tuple[Ints, Ints]:
        """Return the problems that hold out rows of a tile, and those rows' flat indices in its scores."""
        holding = problems[max(start - first, 0) : max(stop - first, 0)]
        rows_in_tile = np.arange(len(holding))[:, None] + max(first - start, 0)
        return holding, holding * (stop - start) + rows_in_tile

    def drop_held(rows: slice, t: Floats) -> None:
        # The rows sum to zero, so the training mean's score in a held-out row both drops it and centres.
        holding, indices = places(rows.start, rows.stop)
        if len(holding):
            scores.append(t.take(indices))
            t.put(indices, mean_scores[-1].take(holding))

    def product(d: Floats) -> Floats:
        mean_scores.append(np.vecdot(d, means))
        return whole(d, drop_held)

    def held_scores() -> Floats:
        calls = len(mean_scores)
        return np.concatenate(scores).reshape(calls, -1, m) - np.array(mean_scores)[:, batch.fold_of_row]

    return _FoldProduct(product, held_scores)
