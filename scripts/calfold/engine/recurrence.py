"""PLS1 for many folds and responses at once. Every PLS fit in the package runs through here.

With a components, PLS1 gives the a-th iterate of conjugate gradients on XᵀX b = Xᵀy (Wold et al. 1984).
The gradients g are its weights and the search directions d its rotations, each up to a factor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from calfold.arrays import Bools, Floats
from calfold.engine.standardise import EPS
from calfold.engine.tiles import aligned, unbuffered

Product = Callable[[Floats], Floats]  # d (F, m, p) -> a new array XᵀX d, with each fold's own centred X
SPENT = (2 * EPS) ** 2  # a gradient no longer than this is rounding error


@dataclass(frozen=True)
class Components:
    """For F folds, m responses and A components. The coefficients are cumsum(steps · directions)."""

    gradients: Floats  # (F, m, A, p), in the units of Xty / bound; zero after the first that is not live
    lengths: Floats  # (F, m, A): ‖g‖², or 1 where it is not live
    live: Bools  # (F, m, A): false once the response is exhausted; steps are zero from there on
    steps: Floats  # (F, m, A)
    squares: Floats  # (F, m, A): ‖X d‖²; infinite for the later components that are not live
    curvature: Floats  # (F,): the least ‖X d‖² / ‖d‖² of any live component
    exhausted: Bools  # (F,): whether any component is not live


def extract(
    product: Product,
    Xty: Floats,
    bound: Floats,
    count: int,
    metric: Floats | None = None,
    careful: bool = False,
    dual: bool = False,
) -> Components:
    """Extract `count` components from Xty (F, m, p), with the inner product Σ metric · a · b.

    A `metric` (F, 1, p) of 1 / variance autoscales X. `bound` (m,) is ‖X‖‖y‖, which sets the rounding error
    of Xᵀy. Unless `careful`, the components hold only down to `least_curvature`.

    With `dual`, the gradients are residuals. They go on, with their lengths and `live`, to the one that the
    last component leaves, and are centred on the rows that a metric of ones and zeros picks.
    """
    shape, B, p, depth = Xty.shape, Xty.shape[0] * Xty.shape[1], Xty.shape[2], count + dual
    # v, the gradients and d share a buffer, so that one small product per problem makes both g and d.
    first = 2 if dual and metric is not None else 1  # to centre is to orthogonalise to a row of ones
    store = aligned(first + depth + 1, B, p)
    v, G, d, stack = store[0], store[first:-1], store[-1], store.swapaxes(0, 1)
    gg, tt = np.empty((depth, B)), np.empty((count, B))
    inverse, in_d, overlap, for_g, for_d = small = np.zeros((5, B, first + depth))
    mix, v_by_fold, d_by_fold = small[3:].swapaxes(0, 1), v.reshape(shape), d.reshape(shape)
    unit = np.where(bound > 0, bound, 1)[:, None]
    G[0] = np.divide(Xty, unit, out=d_by_fold).reshape(B, p)
    if metric is not None:
        d_by_fold *= metric
        if dual:
            store[1], inverse[:, 1] = 1, (-1 / metric.sum(axis=2)).repeat(shape[1])
    size = np.vecdot(G[0], d, out=gg[0])

    # metric · v goes in the place of the spent d.
    measured, overlaps, own = (v if metric is None else d)[..., None], overlap[..., None], for_g[:, 0]

    def orthogonalise(known: Floats, k: int) -> None:
        """Set `for_g` to the mix of the `known` rows that takes the earlier gradients out of v."""
        if metric is not None:
            np.multiply(v_by_fold, metric, d_by_fold)
        np.matmul(known, measured, overlaps[:, :k])
        np.multiply(overlap, inverse, for_g)
        own.fill(1)

    # Problems never mix, so an exhausted one may run on into NaN; it is cut off after the loop.
    with np.errstate(all="ignore"), unbuffered():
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
            orthogonalise(known, k)
            if careful:
                v[...] = (mix[:, :1, :k] @ known)[:, 0]
                orthogonalise(known, k)
            size = np.vecdot(for_g, overlap, gg[a + 1])
            np.subtract(for_g, in_d * size[:, None], for_d)
            np.matmul(mix[..., :k], known, stack[:, k :: depth - a - 1])
            if metric is not None:
                d_by_fold *= metric
        live = np.logical_and.accumulate(gg > SPENT)
        used, sizes = live[:count], gg[:count]
        d_squared = sizes**2 * (1 / sizes).cumsum(axis=0)
        curvature = np.where(used, tt / d_squared, np.inf)
        steps = np.where(used & (tt > 0), sizes / tt, 0)
    if not live[-1].all():
        G[1:][~(live[:-1] & np.isfinite(gg[1:]))] = 0
        gg[~live] = 1
        tt[1:][~used[1:]] = np.inf
    by_problem = (*shape[:2], -1)
    return Components(
        gradients=stack[:, first:-1].reshape(*by_problem, p),
        lengths=gg.T.reshape(by_problem),
        live=live.T.reshape(by_problem),
        steps=steps.T.reshape(by_problem) * unit,
        squares=tt.T.reshape(by_problem),
        curvature=curvature.T.reshape(shape[0], -1).min(axis=1),
        exhausted=~used[-1].reshape(shape[:2]).all(axis=1),
    )


def least_curvature(norm: float, noise: float, resolution: float | Floats) -> Floats:
    """Where trust ends: at the operator's resolution, the data's, or that of one reorthogonalisation."""
    return np.maximum(resolution, max((4 * noise) ** 2, 50 * EPS * norm**2))


def clear_of_false_dimensions(found: Components, y_squares: Floats, resolution: float) -> Bools:
    """For each fold, with Σy² (F, m), whether rows rebuilt from ZZᵀ were accurate enough.

    Rounding in ZZᵀ gives repeated rows a dimension of their own, which the residuals seep into. That
    shows once a component fits very little beside the residual sum of squares.
    """
    fitted = found.steps**2 * np.where(found.live, np.abs(found.squares), 0)
    total = np.abs(y_squares[..., None])
    curvature = np.where(found.live, found.curvature[:, None, None], 0)
    clear = resolution * (total - fitted.cumsum(axis=2)) <= curvature * np.sqrt(fitted * total)
    return (clear | ~found.live).all(axis=(1, 2))


@cache
def running_sums(count: int) -> Floats:
    """A product with this matrix is a cumulative sum, several times as fast as NumPy's."""
    ones = np.tri(count).T.copy()
    ones.flags.writeable = False
    return ones


def to_directions(found: Components) -> Floats:
    """(F, m, A, A): turns the gradients into the directions, but for the metric."""
    lengths = found.lengths[..., : found.steps.shape[2]]
    return running_sums(lengths.shape[2]).T * lengths[..., None] / lengths[..., None, :]


def to_coefficients(found: Components) -> Floats:
    """(F, m, A, A): turns the gradients into each component count's coefficients, but for the metric."""
    return running_sums(found.steps.shape[2]).T @ (found.steps[..., None] * to_directions(found))


def fitted(found: Components, shares: Floats, rows: Floats) -> Floats:
    """(h, m, A): centred `rows` (h, p) times `shares` (m, A, A) of one fold's gradients, without a metric."""
    m, count = found.steps.shape[1:]
    scores = found.gradients[0, :, :count].swapaxes(0, 1).reshape(count * m, -1) @ rows.T
    return (scores.reshape(count, m, -1).transpose(1, 2, 0) @ shares.mT).swapaxes(0, 1)
