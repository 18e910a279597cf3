"""PLS1 for many folds and responses at once.

With a components, PLS1 gives the a-th iterate of conjugate gradients on XᵀX b = Xᵀy (Wold et al. 1984).
The gradients g are its weights and the search directions d its rotations, each up to a factor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.standardise import EPS
from calfold.engine.tiles import aligned

Product = Callable[[Floats], Floats]  # d (F, m, p) -> a new array XᵀX d, with each fold's own centred X
CONVERGED = (2 * EPS) ** 2  # a gradient no longer than this is rounding error


@dataclass(frozen=True)
class Components:
    """For F folds, m responses and A components. The coefficients are cumsum(steps · directions)."""

    gradients: Floats  # (F, m, A, p), zero where not active
    lengths: Floats  # (F, m, A): ‖g‖², or 1 where it is not active
    active: Bools  # (F, m, A): false once the response has converged; steps are zero from there on
    steps: Floats  # (F, m, A)
    squares: Floats  # (F, m, A): ‖X d‖²; infinite where it is not active
    curvature: Floats  # (F,): the least ‖X d‖² / ‖d‖² of any active component
    divisor: Floats  # (m, 1): of the gradients
    converged: Bools  # (F,): whether any component is not active


def conjugate_gradients(
    product: Product,
    Xty: Floats,
    bound: Floats,
    count: int,
    metric: Floats | None = None,
    dual: bool = False,
) -> Components:
    """Extract `count` components from Xty (F, m, p), with the inner product Σ metric · a · b.

    A `metric` (F, 1, p) of 1 / variance autoscales X. `bound` (m,) is ‖X‖‖y‖, which sets the rounding error
    of Xᵀy. The components hold only down to `least_curvature`.

    With `dual`, `bound` is ‖y‖ and the gradients are residuals. They go on, to the one that the last
    component leaves, and are centred on the rows that a metric of ones and zeros picks.
    """
    shape, B, p, depth = Xty.shape, Xty.shape[0] * Xty.shape[1], Xty.shape[2], count + dual
    # v, the gradients and d share a buffer, so that one small product per problem makes both g and d.
    first = 2 if dual and metric is not None else 1  # to centre is to orthogonalise to a row of ones
    store = aligned(first + depth + 1, B, p)
    v, G, d, stack = store[0], store[first:-1], store[-1], store.swapaxes(0, 1)
    gg, tt = np.empty((depth, B)), np.empty((count, B))
    inverse, in_d, overlap, for_g, for_d = small = np.zeros((5, B, first + depth))
    mix, v_by_fold, d_by_fold = small[3:].swapaxes(0, 1), v.reshape(shape), d.reshape(shape)
    divisor = np.where(bound > 0, bound * (16 if dual else 1), 1)[:, None]  # centring costs y a few ε
    G[0] = np.divide(Xty, divisor, out=d_by_fold).reshape(B, p)
    if metric is not None:
        d_by_fold *= metric
        if dual:
            store[1], inverse[:, 1] = 1, (-1 / metric.sum(axis=2)).repeat(shape[1])
    size = np.vecdot(G[0], d, out=gg[0])

    # metric · v goes in the place of the old d.
    measured, overlaps, own = (v if metric is None else d)[..., None], overlap[..., None], for_g[:, 0]

    # Problems never mix, so a converged one may run on into NaN; it is cut off after the loop.
    with np.errstate(all="ignore"):
        for a in range(count):
            u = product(d_by_fold).reshape(B, p)
            step = size / np.vecdot(d, u, tt[a])
            if a + 1 == depth:
                break
            u *= step[:, None]
            np.subtract(G[a], u, v)
            # v is the next gradient but for rounding, which on spectra grows ruinous in a few steps. So
            #   g = v − Σ gᵢ (gᵢᵀv) / ‖gᵢ‖²,    d = metric · (g + ‖g‖² Σ gᵢ / ‖gᵢ‖²).
            k = first + a + 1
            known = stack[:, :k]
            in_d[:, k - 1] = inverse[:, k - 1] = np.divide(-1.0, size)
            if metric is not None:
                np.multiply(v_by_fold, metric, d_by_fold)
            np.matmul(known, measured, overlaps[:, :k])
            np.multiply(overlap, inverse, for_g)
            own.fill(1)
            size = np.vecdot(for_g, overlap, gg[a + 1])
            np.subtract(for_g, in_d * size[:, None], for_d)
            np.matmul(mix[..., :k], known, stack[:, k :: depth - a - 1])
            if metric is not None:
                d_by_fold *= metric
        active = np.logical_and.accumulate(gg > CONVERGED)
        used, sizes = active[:count], gg[:count]
        d_squared = sizes**2 * (1 / sizes).cumsum(axis=0)
        curvature = np.where(used, tt / d_squared, np.inf)
        steps = np.where(used & (tt > 0), sizes / tt, 0)
    if not active[-1].all():
        G[~active] = 0
        gg[~active] = 1
        tt[~used] = np.inf
    by_problem = (*shape[:2], -1)
    return Components(
        gradients=stack[:, first:-1].reshape(*by_problem, p),
        lengths=gg.T.reshape(by_problem),
        active=active.T.reshape(by_problem),
        steps=steps.T.reshape(by_problem) * divisor,
        squares=tt.T.reshape(by_problem),
        curvature=curvature.T.reshape(shape[0], -1).min(axis=1),
        divisor=divisor,
        converged=~active[-1].reshape(shape[:2]).all(axis=1),
    )


def least_curvature(norm: float, noise: float, resolution: float | Floats) -> Floats:
    """Where trust ends: at the operator's resolution, the data's, or that of one reorthogonalisation."""
    return np.maximum(resolution, max((4 * noise) ** 2, 50 * EPS * norm**2))


@cache
def running_sums(count: int) -> Floats:
    """A product with this matrix is a cumulative sum, several times as fast as NumPy's."""
    ones = np.tri(count).T.copy()
    ones.flags.writeable = False
    return ones


def predict_from_scores(scores: Floats, found: Components, folds: Ints) -> Floats:
    """(h, m, A), from the scores (A, h, m) on the directions of h rows, which belong to these folds."""
    count = len(scores)
    if found.converged.any():
        scores[~found.active.transpose(2, 0, 1)[:, folds]] = 0
    scores *= found.steps.transpose(2, 0, 1)[:, folds]
    return (scores.reshape(count, -1).T @ running_sums(count)).reshape(len(folds), -1, count)


def to_coefficients(found: Components) -> Floats:
    """(F, m, A, A): turns the gradients into each component count's coefficients, but for the metric."""
    sums = running_sums(found.steps.shape[2]).T
    lengths = found.lengths[..., : len(sums)]
    return sums @ (sums * (found.steps * lengths)[..., None] / lengths[..., None, :])
