"""A Gram matrix that keeps the small directions of ill-conditioned data.

Forming ZᵀZ leaves an error of ε‖Z‖² in every direction, which swamps the late components of spectra.
So a few dominant directions V are split off first, Z = TVᵀ + E, and the Gram matrix is that of [T E].
Its error in the small directions is ε‖E‖², provided that it is applied in this factored form.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats
from calfold.engine.layout import even_slices
from calfold.engine.standardise import EPS
from calfold.engine.tiles import tiles, unbuffered

DOMINANT = 8
TOLERANCE = 1e-8  # the largest relative error allowed in a component's sum of squares


@dataclass(frozen=True)
class Gram:
    V: Floats  # (p, k)
    total: Floats  # (k + p, k + p): [T E]ᵀ[T E]
    blocks: Floats  # (blocks, k + p, k + p): the same over each block of rows
    resolution: float  # a direction d with ‖Zd‖² / ‖d‖² below this is not known to TOLERANCE


def split_gram(Z: Floats, weights: Floats | None = None, bounds: Sequence[int] = (0,)) -> Gram:
    """Of Z (n, p), with a block for each of Z[bounds[i] : bounds[i + 1]]. Sizes refer to Z · weights."""
    n, p = Z.shape
    weights = np.ones(p) if weights is None else weights
    axes = _dominant_axes(Z[:: -(-n // 24)] * weights)
    k = axes.shape[1]
    to_scores, V = axes * weights[:, None], axes / np.where(weights > 0, weights, np.inf)[:, None]
    Vt = V.T.copy()
    height = min(n, max(1024, 4 * p))
    buffer = np.empty_like(Z[:height])

    def accumulate(block: Floats, out: Floats) -> None:
        out[:k] = 0
        for part in even_slices(len(block), height):
            source = E = block[part]
            if k:
                E = buffer[: len(source)]
                for rows in tiles(len(E), p, k):
                    T = source[rows] @ to_scores
                    e = np.subtract(source[rows], np.matmul(T, Vt, out=E[rows]), out=E[rows])
                    out[:k, :k] += T.T @ T
                    out[:k, k:] += T.T @ e
            if part.start:
                out[k:, k:] += E.T @ E
            else:
                np.matmul(E.T, E, out=out[k:, k:])
        out[k:, :k] = out[:k, k:].T

    blocks, total = np.empty((len(bounds) - 1, k + p, k + p)), np.zeros((k + p, k + p))
    with unbuffered():
        accumulate(Z[bounds[-1] :], total)
        for i, block in enumerate(blocks):
            accumulate(Z[bounds[i] : bounds[i + 1]], block)
            total += block

    # Collinear columns of T mean that the sample missed a dominant direction, and cancel as ZᵀZ would.
    lengths = np.sqrt(total.diagonal()[:k])
    sound = lengths.all() and (np.linalg.eigvalsh(total[:k, :k] / lengths / lengths[:, None]) > 1e-5).all()
    error = EPS * float(total.diagonal()[k:] @ weights**2)
    return Gram(V, total, blocks, error / TOLERANCE if sound else np.inf)


def _dominant_axes(sample: Floats) -> Floats:
    """The split is exact for any axes, so those of a few rows serve. Well-conditioned data need none."""
    values, vectors = np.linalg.eigh(sample @ sample.T)
    # Guess the smallest eigenvalue that a fit will reach. Centring may have cost the sample a dimension,
    # and noise spreads over all p axes.
    reached = values[:2][-1] * len(values) / sample.shape[1]
    errors = EPS / TOLERANCE * values.cumsum()  # of a Gram matrix of all but the largest few
    k = 0 if 4 * errors[-1] < reached else min(max(np.sum(50 * errors > reached), DOMINANT), 2 * DOMINANT)
    chosen = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:k]
    return sample.T @ (vectors[:, chosen] / np.sqrt(values[chosen]))


def triangular_factor(Z: Floats) -> Floats:
    """R of Z = QR."""
    return np.asarray(np.linalg.qr(Z, mode="r"))


def gram_root(Z: Floats) -> tuple[Floats, float]:
    """R (k + p, p) with RᵀR = ZᵀZ, and its resolution: a QR decomposition at a fraction of the cost."""
    gram = split_gram(Z)
    G, k = gram.total, gram.V.shape[1]
    # [T E] is singular. A lift at the level of the rounding error lets the factorisation through.
    np.fill_diagonal(G, G.diagonal() * (1 + 16 * EPS * np.sqrt(len(G))) + np.finfo(float).tiny)
    try:
        L = np.linalg.cholesky(G)
    except np.linalg.LinAlgError:
        return triangular_factor(Z), 0.0
    R = np.ascontiguousarray(L[k:])
    R[:, :k] += gram.V @ L[:k, :k]
    return R.T, gram.resolution
