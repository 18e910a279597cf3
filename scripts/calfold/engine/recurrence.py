"""PLS1 for many folds and responses at once.

With a components, PLS1 gives the a-th iterate of conjugate gradients on XᵀX b = Xᵀy (Wold et al. 1984).
The gradients g are its weights and the search directions d its rotations, each up to a factor. From
g = d = Xᵀy and b = 0, each component takes

    step = ‖g‖² / ‖X d‖²
    b ← b + step · d
    g ← g − step · XᵀX d
    d ← ‖g‖² Σ gᵢ / ‖gᵢ‖², over all the gradients so far.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.standardise import EPS
from calfold.engine.tiles import aligned

Product = Callable[[Floats], Floats]  # d (F, m, p) -> a new array XᵀX d, with each fold's own centred X
CONVERGED = (2 * EPS) ** 2  # a gradient with ‖g‖² no more than this is rounding error


@dataclass(frozen=True)
class Components:
    """A components of F folds and m responses. The coefficients are cumsum(steps · directions)."""

    gradients: Floats  # (F, m, A, p), zero where not active
    gg: Floats  # (F, m, A): ‖g‖², or 1 where it is not active
    active: Bools  # (F, m, A): false once the response has converged; steps are zero from there on
    steps: Floats  # (F, m, A)
    tt: Floats  # (F, m, A): ‖t‖² of the scores t = X d; infinite where it is not active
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
    if dual:
        bound = bound * 16  # centring costs y a few ε
    divisor = np.where(bound > 0, bound, 1)[:, None]
    # Problems never mix, so a converged one may run on into NaN, and be cut off afterwards.
    with np.errstate(all="ignore"):
        G, gg, tt = _iterate(product, Xty, divisor, count, metric, dual)
        return _cut_off_converged(G, gg, tt, divisor)


def _iterate(
    product: Product, Xty: Floats, divisor: Floats, count: int, metric: Floats | None, dual: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the gradients (depth, B, p), their ‖g‖² (depth, B), and ‖X d‖² (count, B).

    Each of the B = F · m problems is one response in one fold. With small data, the calls in this loop are
    most of the time of cross-validation, so they write into arrays that are made beforehand.
    """
    F, m, p = Xty.shape
    B = F * m
    depth = count + 1 if dual else count
    centred = dual and metric is not None

    # Each problem's vectors share a buffer, so that one small product makes both g and d. In order, they are
    # v, a row of ones if centred (to centre is to orthogonalise to that), the gradients, and d.
    first = 2 if centred else 1  # the place of the first gradient
    buffer = aligned(first + depth + 1, B, p)
    vectors = buffer.swapaxes(0, 1)
    v = buffer[0]
    G = buffer[first:-1]
    d = buffer[-1]
    v_by_fold = v.reshape(F, m, p)
    d_by_fold = d.reshape(F, m, p)
    metric_v = (v if metric is None else d)[..., None]  # metric · v takes the place of the old d

    # One number for each problem and each of its vectors.
    overlap = np.zeros((B, first + depth))  # gᵢᵀv
    removal = np.zeros((B, first + depth))  # −1 / ‖gᵢ‖²
    removal_of_gradients = np.zeros((B, first + depth))  # the same, but 0 for the row of ones
    shares = np.zeros((2, B, first + depth))  # in the next g, and in the next d
    share_in_g, share_in_d = shares
    shares_by_problem = shares.swapaxes(0, 1)
    share_of_v = share_in_g[:, 0]
    overlap_column = overlap[..., None]

    gg = np.empty((depth, B))
    tt = np.empty((count, B))
    np.divide(Xty, divisor, out=d_by_fold)
    G[0] = d
    if metric is not None:
        d_by_fold *= metric
        if centred:
            buffer[1] = 1
            removal[:, 1] = (-1 / metric.sum(axis=2)).repeat(m)
    g_squared = np.vecdot(G[0], d, out=gg[0])

    for a in range(count):
        u = product(d_by_fold).reshape(B, p)
        step = g_squared / np.vecdot(d, u, out=tt[a])
        if a + 1 == depth:
            break
        u *= step[:, None]
        np.subtract(G[a], u, out=v)
        # v is the next gradient but for rounding, which on spectra grows ruinous in a few steps. So
        #   g = v − Σ gᵢ (gᵢᵀv) / ‖gᵢ‖²,    d = metric · (g + ‖g‖² Σ gᵢ / ‖gᵢ‖²).
        k = first + a + 1  # the place of the next gradient
        known = vectors[:, :k]
        removal[:, k - 1] = removal_of_gradients[:, k - 1] = np.divide(-1.0, g_squared)
        if metric is not None:
            np.multiply(v_by_fold, metric, out=d_by_fold)
        np.matmul(known, metric_v, out=overlap_column[:, :k])
        np.multiply(overlap, removal, out=share_in_g)
        share_of_v.fill(1)
        g_squared = np.vecdot(share_in_g, overlap, out=gg[a + 1])
        np.subtract(share_in_g, removal_of_gradients * g_squared[:, None], out=share_in_d)
        g_and_d = vectors[:, k :: depth - a - 1]  # place k, and the last
        np.matmul(shares_by_problem[..., :k], known, out=g_and_d)
        if metric is not None:
            d_by_fold *= metric
    return G, gg, tt


def _cut_off_converged(G: Floats, gg: Floats, tt: Floats, divisor: Floats) -> Components:
    """Drop what follows each problem's convergence, and arrange the results of `_iterate` by fold."""
    count, B = tt.shape
    m = len(divisor)
    F = B // m
    active = np.logical_and.accumulate(gg > CONVERGED)
    used = active[:count]
    g_squared = gg[:count]
    d_squared = g_squared**2 * (1 / g_squared).cumsum(axis=0)  # as the gradients are orthogonal
    curvature = np.where(used, tt / d_squared, np.inf)
    steps = np.where(used & (tt > 0), g_squared / tt, 0)
    if not active[-1].all():
        G[~active] = 0
        gg[~active] = 1
        tt[~used] = np.inf
    return Components(
        gradients=G.swapaxes(0, 1).reshape(F, m, -1, G.shape[2]),
        gg=gg.T.reshape(F, m, -1),
        active=active.T.reshape(F, m, -1),
        steps=steps.T.reshape(F, m, -1) * divisor,
        tt=tt.T.reshape(F, m, -1),
        curvature=curvature.T.reshape(F, -1).min(axis=1),
        divisor=divisor,
        converged=~active[-1].reshape(F, m).all(axis=1),
    )


def least_curvature(norm: float, noise: float, resolution: float | Floats) -> Floats:
    """Return the least ‖X d‖² / ‖d‖² at which a component can be trusted.

    Trust ends at the operator's resolution, the data's, or that of one reorthogonalisation.
    """
    of_data = (4 * noise) ** 2
    of_reorthogonalisation = 50 * EPS * norm**2
    return np.maximum(resolution, max(of_data, of_reorthogonalisation))


@cache
def running_sums(count: int) -> Floats:
    """Return the triangle of ones whose product is a cumulative sum, several times as fast as NumPy's."""
    ones = np.tri(count).T.copy()
    ones.flags.writeable = False
    return ones


def predict_from_scores(scores: Floats, found: Components, fold_of_row: Ints) -> Floats:
    """Return centred predictions (h, m, A) from scores (A, h, m) on the directions, which are overwritten."""
    count, h, m = scores.shape
    if found.converged.any():
        scores[~found.active.transpose(2, 0, 1)[:, fold_of_row]] = 0
    scores *= found.steps.transpose(2, 0, 1)[:, fold_of_row]
    return (scores.reshape(count, -1).T @ running_sums(count)).reshape(h, m, count)


def to_coefficients(found: Components) -> Floats:
    """Return the matrices (F, m, A, A) that turn the gradients into the coefficients of 1 to A components.

    But for the metric, bₐ = Σ stepⱼ dⱼ over j ≤ a, and dⱼ = ‖gⱼ‖² Σ gᵢ / ‖gᵢ‖² over i ≤ j.
    """
    count = found.steps.shape[2]
    lower = running_sums(count).T
    gg = found.gg[..., :count]
    return lower @ (lower * (found.steps * gg)[..., None] / gg[..., None, :])
