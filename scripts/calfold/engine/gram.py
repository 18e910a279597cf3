"""A Gram matrix that keeps the small directions of ill-conditioned data.

Forming ZᵀZ leaves an error of ε‖Z‖² / √p in every direction, which can swamp the late components of spectra.
So a few dominant directions V are taken out first, Z = TVᵀ + E, and the Gram matrix is that of [T E].
Its error in the small directions is ε‖E‖² / √p, provided that it is applied in this factored form.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.layout import even_slices
from calfold.engine.recurrence import Product
from calfold.engine.standardise import EPS
from calfold.engine.tiles import thin_product, tiles

TOLERANCE = 1e-8  # the largest relative error allowed in a component
_FEWEST_DOMINANT = 8  # directions, where any are taken out
_MOST_DOMINANT = 16
_SAMPLE = 24  # rows that the dominant directions are guessed from


@dataclass(frozen=True)
class DominantDirections:
    """The k directions V in Z = TVᵀ + E."""

    V: Floats  # (p, k); k is 0 for well-conditioned data
    to_scores: Floats  # (p, k): T = Z @ to_scores

    def separate(self, Z: Floats, T: Floats, E: Floats) -> None:
        """Write the two parts of Z (n, p) into T (n, k) and E (n, p), which may be Z itself."""
        Vt = self.V.T.copy()
        for rows in tiles(len(Z), *self.V.shape):
            t = np.matmul(Z[rows], self.to_scores, out=T[rows])
            np.subtract(Z[rows], t @ Vt, out=E[rows])


@dataclass(frozen=True)
class Gram:
    """ZᵀZ in factored form, for Z = TVᵀ + E."""

    V: Floats  # (p, k)
    total: Floats  # (k + p, k + p): [T E]ᵀ[T E]
    resolution: float  # a direction d with ‖Zd‖² / ‖d‖² below this is not known to TOLERANCE


def sample_of(X: Floats) -> Floats:
    """Return a few rows of X at even steps, to guess the dominant directions from."""
    step = ceil(len(X) / _SAMPLE)
    return X[::step]


def guess_dominant(sample: Floats, weights: Floats, margin: float = 2) -> DominantDirections:
    """Guess the dominant directions from a few centred rows, times `weights` (p,).

    Z = TVᵀ + E is exact for any directions, so a guess serves. None are taken out where the smallest
    eigenvalue that a fit will reach is `margin` times the resolution of a plain ZᵀZ.
    """
    p = len(weights)
    sample = sample * weights
    K = sample @ sample.T
    # That eigenvalue is guessed from the sample's own. Centring may have cost the sample a dimension, and
    # noise spreads over all p axes.
    dilution = len(K) / p
    bound = margin * resolution_of(K.trace(), p)
    if _is_positive_definite(dilution * (K + K[0, 0]) - bound * np.eye(len(K))):
        return DominantDirections(np.empty((p, 0)), np.empty((p, 0)))
    values, vectors = np.linalg.eigh(K)  # rising
    second_smallest = values[:2][-1]
    errors = resolution_of(values.cumsum(), p)  # of a Gram matrix of all but the largest few
    needed = np.sum(50 * errors > dilution * second_smallest)
    k = min(max(needed, _FEWEST_DOMINANT), _MOST_DOMINANT)
    chosen = np.flatnonzero(values > 1e-12 * values[-1])[::-1][:k]
    axes = sample.T @ (vectors[:, chosen] / np.sqrt(values[chosen]))
    V = axes / np.where(weights > 0, weights, np.inf)[:, None]
    return DominantDirections(V, to_scores=axes * weights[:, None])


def _is_positive_definite(A: Floats) -> bool:
    try:
        np.linalg.cholesky(A)  # quicker than its eigenvalues
    except np.linalg.LinAlgError:
        return False
    return True


def resolution_of(trace: Floats, p: int) -> Floats:
    """Return the least eigenvalue of a p × p Gram matrix with this trace that is known to `TOLERANCE`.

    Each entry is off by about ε · trace / p, and the errors are independent.
    """
    return EPS / TOLERANCE / p**0.5 * trace


def independent(TtT: Floats, squares: Floats) -> Bools:
    """Check that the columns of T, whose sums of squares are `squares` (k,), are far from collinear.

    Collinear columns mean that the sample missed a dominant direction, and they cancel as ZᵀZ would.
    """
    scale = np.where(squares > 0, squares, np.inf) ** -0.5
    return np.all(np.linalg.eigvalsh(TtT * scale * scale[:, None]) > 1e-5, axis=-1)


def factored_gram(Z: Floats, weights: Floats | None = None, margin: float = 2) -> Gram:
    """Return ZᵀZ of the centred Z (n, p) in factored form. Its resolution refers to Z · weights."""
    p = Z.shape[1]
    if weights is None:
        weights = np.ones(p)
    dominant = guess_dominant(sample_of(Z), weights, margin)
    k = dominant.V.shape[1]
    total = _gram_of_parts(Z, dominant) if k else Z.T @ Z
    if k and not independent(total[:k, :k], total.diagonal()[:k]):
        return Gram(dominant.V, total, resolution=np.inf)
    trace = total.diagonal()[k:] @ weights**2
    return Gram(dominant.V, total, float(resolution_of(trace, p)))


def _gram_of_parts(Z: Floats, dominant: DominantDirections) -> Floats:
    """Return [T E]ᵀ[T E], a block of rows at a time so that Z is never copied whole."""
    n, p = Z.shape
    k = dominant.V.shape[1]
    buffer = np.empty_like(Z, shape=(min(n, max(1024, 4 * p)), k + p))
    for rows in even_slices(n, len(buffer)):
        TE = buffer[: rows.stop - rows.start]
        dominant.separate(Z[rows], T=TE[:, :k], E=TE[:, k:])
        if rows.start == 0:
            total = TE.T @ TE
        else:
            total += TE.T @ TE
    return total


def factored_kernel(Z: Floats) -> Gram:
    """Return ZZᵀ of the wide, centred Z (n, p) in factored form.

    Fits from it reach the noise's smallest eigenvalue, (1 − √(n / p))² of its mean (Marchenko and
    Pastur 1967).
    """
    n, p = Z.shape
    smallest = (1 - (n / p) ** 0.5) ** 2
    return factored_gram(Z.T, margin=1 / np.clip(smallest, 0.005, 0.5))


def with_border(EtE_times: Product, border: Floats, V: Floats) -> Product:
    """Extend the product with EᵀE to that with ZᵀZ, for Z = TVᵀ + E.

    The `border` is Tᵀ[T E] (k, k + p), and V is (p, k). With one more axis, each fold has its own.
    """
    k = V.shape[-1]
    if k == 0:
        return EtE_times
    TtT = border[..., :k]
    TtE = border[..., k:]
    # ZᵀZ = EᵀE + [V  EᵀT] [TᵀT Vᵀ + TᵀE ; Vᵀ], and the two terms must not be added up beforehand.
    left = np.concatenate([V, TtE.mT], axis=-1)
    right = np.concatenate([TtT @ V.mT + TtE, V.mT], axis=-2)
    per_fold = V.ndim == 3

    def product(d: Floats) -> Floats:
        u = EtE_times(d)
        vectors = d if per_fold else d.reshape(-1, d.shape[-1])
        u += (vectors @ left @ right).reshape(d.shape)
        return u

    return product


def gram_product(gram: Gram) -> Product:
    """Return the function that multiplies vectors (…, p) by ZᵀZ."""
    p, k = gram.V.shape
    EtE = gram.total[k:, k:]

    def EtE_times(d: Floats) -> Floats:
        return thin_product(d.reshape(-1, p), EtE).reshape(d.shape)

    return with_border(EtE_times, gram.total[:k], gram.V)
