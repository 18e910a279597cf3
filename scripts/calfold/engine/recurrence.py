"""PLS1 for many folds and responses at once. Every PLS fit in the package runs through here.

With a components, PLS1 gives the a-th iterate of conjugate gradients on XᵀX b = Xᵀy (Wold et al. 1984).
The gradients g are its weights and the search directions d its rotations, each up to a factor.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Bools, Floats
from calfold.engine.standardise import EPS, Centred

Product = Callable[[Floats], Floats]  # d (F, m, p) -> a new array XᵀX d, with each fold's own centred X


@dataclass(frozen=True)
class Components:
    """For F folds, m responses and A components. The coefficients are cumsum(steps · directions)."""

    gradients: Floats  # (F, m, A, p)
    directions: Floats  # (F, m, A, p), for the unweighted X
    steps: Floats  # (F, m, A)
    squares: Floats  # (F, m, A): ‖X d‖²
    live: Bools  # (F, m, A): false once the response is exhausted; steps are zero from there on
    curvature: Floats  # (F,): the least ‖X d‖² / ‖d‖² of any live component


def extract(
    product: Product,
    Xty: Floats,
    bound: Floats,
    count: int,
    weights: Floats | None = None,
    careful: bool = False,
) -> Components:
    """Extract `count` components from Xty (F, m, p), with the columns of X times `weights` (F, 1, p).

    `bound` (m,) is ‖X‖‖y‖, which sets the rounding error of Xᵀy. Unless `careful`, the components hold
    only down to `least_curvature`.
    """
    F, m, p = Xty.shape
    # One buffer, so that a single product per problem can read v and G, and write to G and D.
    store = np.empty((1 + 2 * count, F, m, p))
    v, G, D = store[0], store[1 : count + 1], store[count + 1 :]
    stack = store.transpose(1, 2, 0, 3)
    gg, tt = np.empty((2, count, F, m))
    inverse, mix = np.empty((F, m, count)), np.empty((F, m, 2, count))
    mix[..., 0] = 1
    unit = np.where(bound > 0, bound, 1)[:, None]
    D[0] = G[0] = (Xty if weights is None else Xty * weights) / unit
    np.vecdot(G[0], G[0], out=gg[0])
    # Problems never mix, so an exhausted one may run on into NaN; it is cut off after the loop.
    with np.errstate(all="ignore"):
        np.setbufsize(256)  # broadcasting is faster unbuffered; leaving the block restores the setting
        for a in range(count):
            d, size = D[a], gg[a]
            if weights is not None:
                d *= weights
            u = product(d)
            step = size / np.vecdot(d, u, out=tt[a])
            if a + 1 == count:
                break
            if weights is not None:
                u *= weights
            u *= step[..., None]
            np.subtract(G[a], u, out=v)
            # v is the next gradient but for rounding, which on spectra grows ruinous in a few steps. So
            #   g = v − Σ gᵢ (gᵢᵀv) / ‖gᵢ‖²,    d = g + ‖g‖² Σ gᵢ / ‖gᵢ‖².
            np.divide(-1, size, out=inverse[..., a])
            known, factors, terms = stack[:, :, : a + 2], inverse[..., : a + 1], mix[..., : a + 2]
            overlap = (known @ v[..., None])[..., 0]
            if careful:
                v += ((overlap[..., 1:] * factors)[:, :, None] @ known[:, :, 1:])[:, :, 0]
                overlap = (known @ v[..., None])[..., 0]
            earlier = overlap[..., 1:]
            np.multiply(earlier, factors, out=terms[..., 0, 1:])
            earlier -= np.vecdot(terms[..., 0, :], overlap, out=gg[a + 1])[..., None]
            np.multiply(earlier, factors, out=terms[..., 1, 1:])
            np.matmul(terms, known, out=stack[:, :, a + 2 :: count])
        live = np.logical_and.accumulate(gg > (2 * EPS) ** 2, axis=0)
        curvature = tt / (gg**2 * np.cumsum(1 / gg, axis=0))  # the divisor is ‖d‖²
        steps = np.where(live & (tt > 0), gg / tt, 0).transpose(1, 2, 0) * unit
    if not live[-1].all():
        D[1:][~live[1:]] = 0
    return Components(
        gradients=stack[:, :, 1 : count + 1],
        directions=stack[:, :, count + 1 :],
        steps=steps,
        squares=tt.transpose(1, 2, 0),
        live=live.transpose(1, 2, 0),
        curvature=curvature.min(axis=(0, 2), where=live, initial=np.inf),
    )


def least_curvature(x: Centred, resolution: float) -> float:
    """Where trust ends: at the operator's resolution, the data's, or that of one reorthogonalisation."""
    return max(resolution, (4 * x.noise) ** 2, 50 * EPS * x.norm**2)


def predictions(scores: Floats, steps: Floats, means: Floats) -> Floats:
    """(F, h, m, A), from the scores (F, m, h, A) of centred rows on the directions, and ȳ (F, m)."""
    count = scores.shape[-1]
    terms = scores * steps[:, :, None]
    terms[..., 0] += means[..., None]
    sums = terms.reshape(-1, count) @ np.tri(count).T  # several times as fast as cumsum
    return sums.reshape(scores.shape).swapaxes(1, 2)
