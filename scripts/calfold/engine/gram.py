"""A Gram matrix that keeps the small directions of ill-conditioned data.

Forming ZᵀZ leaves an error of ε‖Z‖² / √p in every direction, which can swamp the late components of spectra.
So a few dominant directions V are split off first, Z = TVᵀ + E, and the Gram matrix is that of [T E].
Its error in the small directions is ε‖E‖² / √p, provided that it is applied in this factored form.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.layout import even_slices
from calfold.engine.recurrence import Product
from calfold.engine.standardise import EPS
from calfold.engine.tiles import thin_product, tiles

DOMINANT = 8
SAMPLE = 24  # rows that the dominant directions are guessed from
TOLERANCE = 1e-8  # the largest relative error allowed in a component


@dataclass(frozen=True)
class Split:
    V: Floats  # (p, k); k is 0 for well-conditioned data
    to_scores: Floats  # (p, k)

    def apply(self, Z: Floats, T: Floats, E: Floats) -> None:
        """Write the two parts of Z (n, p) into T (n, k) and E (n, p), which may be Z itself."""
        Vt = self.V.T.copy()
        for rows in tiles(len(Z), *self.V.shape):
            np.subtract(Z[rows], np.matmul(Z[rows], self.to_scores, out=T[rows]) @ Vt, out=E[rows])


@dataclass(frozen=True)
class Gram:
    V: Floats  # (p, k)
    total: Floats  # (k + p, k + p): [T E]ᵀ[T E]
    resolution: float  # a direction d with ‖Zd‖² / ‖d‖² below this is not known to TOLERANCE


def sample_of(X: Floats) -> Floats:
    return X[:: -(-len(X) // SAMPLE)]


def choose_split(sample: Floats, weights: Floats, margin: float = 2) -> Split:
    """From a few centred rows, times `weights`. The split is exact for any directions, so these serve."""
    sample, p = sample * weights, len(weights)
    K = sample @ sample.T
    # Guess the smallest eigenvalue that a fit will reach. Centring may have cost the sample a dimension,
    # and noise spreads over all p axes.
    spread = len(K) / p
    with suppress(np.linalg.LinAlgError):  # the quickest way to compare it with a bound
        np.linalg.cholesky(spread * (K + K[0, 0]) - margin * resolution_of(K.trace(), p) * np.eye(len(K)))
        return Split(np.empty((p, 0)), np.empty((p, 0)))
    values, vectors = np.linalg.eigh(K)
    errors = resolution_of(values.cumsum(), p)  # of a Gram matrix of all but the largest few
    k = min(max(np.sum(50 * errors > spread * values[:2][-1]), DOMINANT), 2 * DOMINANT)
    chosen = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:k]
    axes = sample.T @ (vectors[:, chosen] / np.sqrt(values[chosen]))
    return Split(axes / np.where(weights > 0, weights, np.inf)[:, None], axes * weights[:, None])


def resolution_of(trace: Floats, p: int) -> Floats:
    """Of a p × p Gram matrix: each entry is off by about ε · trace / p, and the errors are independent."""
    return EPS / TOLERANCE / p**0.5 * trace


def independent(TtT: Floats, squares: Floats) -> Bools:
    """Collinear columns of T mean that the sample missed a dominant direction, and cancel as ZᵀZ would."""
    scale = np.where(squares > 0, squares, np.inf) ** -0.5
    return np.all(np.linalg.eigvalsh(TtT * scale * scale[:, None]) > 1e-5, axis=-1)


def split_gram(Z: Floats, weights: Floats | None = None, margin: float = 2) -> Gram:
    """Of the centred Z (n, p). Sizes refer to Z · weights."""
    n, p = Z.shape
    weights = np.ones(p) if weights is None else weights
    split = choose_split(sample_of(Z), weights, margin)
    if not (k := split.V.shape[1]):
        total = Z.T @ Z
    else:
        buffer = np.empty_like(Z, shape=(min(n, max(1024, 4 * p)), k + p))

        def part(rows: slice) -> Floats:
            both = buffer[: rows.stop - rows.start]
            split.apply(Z[rows], both[:, :k], both[:, k:])
            return both.T @ both

        total = reduce(iadd, map(part, even_slices(n, len(buffer))))
        if not independent(total[:k, :k], total.diagonal()[:k]):
            return Gram(split.V, total, np.inf)
    return Gram(split.V, total, float(resolution_of(total.diagonal()[k:] @ weights**2, p)))


def split_kernel(Z: Floats) -> Gram:
    """ZZᵀ of wide data. Fits from it reach the noise's smallest eigenvalue (Marchenko and Pastur 1967)."""
    smallest = (1 - (len(Z) / Z.shape[1]) ** 0.5) ** 2
    return split_gram(Z.T, margin=1 / np.clip(smallest, 0.005, 0.5))


def with_border(core: Product, border: Floats, V: Floats) -> Product:
    """For Z = TVᵀ + E, from the product with EᵀE, Tᵀ[T E] (k, k + p) and V (p, k), or each fold's own."""
    if not (k := V.shape[-1]):
        return core
    # ZᵀZ = EᵀE + [V  EᵀT] [TᵀT Vᵀ + TᵀE ; Vᵀ], and the two terms must not be added up beforehand.
    left = np.concatenate([V, border[..., k:].mT], axis=-1)
    right = np.concatenate([border[..., :k] @ V.mT + border[..., k:], V.mT], axis=-2)

    def product(d: Floats) -> Floats:
        u, stack = core(d), d if V.ndim == 3 else d.reshape(-1, d.shape[-1])
        u += (stack @ left @ right).reshape(d.shape)
        return u

    return product


def by_gram(gram: Gram) -> Product:
    p, k = gram.V.shape
    core = gram.total[k:, k:]
    return with_border(
        lambda d: thin_product(d.reshape(-1, p), core).reshape(d.shape), gram.total[:k], gram.V
    )
