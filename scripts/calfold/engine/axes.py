"""Principal axes of centred rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.gram import TOLERANCE, Gram, factored_gram, factored_kernel, gram_product
from calfold.engine.standardise import EPS

_SUBSPACE = 16  # dimensions in which the dominant eigenvectors are sought
Triplets = tuple[Floats, Floats, Floats]  # U, s and Vᵀ


@dataclass(frozen=True)
class PrincipalAxes:
    """The r principal axes of n centred rows."""

    scores: Floats  # (n, r)
    eigenvalues: Floats  # (r,), falling: the sums of squares of the scores
    project: Callable[[Floats], Floats]  # other rows (h, p) -> their scores (h, r)
    resolution: float  # an eigenvalue below this is not known to TOLERANCE


@dataclass(frozen=True)
class _Eigenvectors:
    V: Floats  # (p, p), in columns
    values: Floats  # (p,), falling
    n_dominant: int
    resolution: float


def singular_triplets(Z: Floats, noise: float) -> Triplets:
    """Return U (n, r), s (r,) and Vᵀ (r, p) of Z, for the r singular values above `noise`."""
    U, s, Vt = np.linalg.svd(Z, full_matrices=False)
    rank = np.count_nonzero(s > noise)
    return U[:, :rank], s[:rank], Vt[:rank]


def exact_axes(Z: Floats, noise: float) -> PrincipalAxes:
    """Find as many axes as Z has dimensions, by its singular value decomposition."""
    U, s, Vt = singular_triplets(Z, noise)
    scores = np.multiply(U, s, order="C")
    return PrincipalAxes(scores, s**2, lambda rows: rows @ Vt.T, resolution=0.0)


def quick_axes(Z: Floats, noise: float) -> PrincipalAxes:
    """Find the axes from ZᵀZ or ZZᵀ, whichever is smaller.

    That is two to ten times as fast as `exact_axes`, but the number of axes says nothing of the rank.
    """
    n, p = Z.shape
    if min(n, p) < 40 or n * p * min(n, p) < 1e6:
        return exact_axes(Z, noise)
    gram = factored_gram(Z) if n >= p else factored_kernel(Z)
    try:
        eigen = _eigenvectors(gram)
    except np.linalg.LinAlgError:  # fewer dimensions than the subspace has
        return exact_axes(Z, noise)
    resolution = max(eigen.resolution + gram.resolution, (10 * noise) ** 2)
    if not eigen.values[_SUBSPACE] > resolution:
        return exact_axes(Z, noise)
    if n >= p:
        return PrincipalAxes(Z @ eigen.V, eigen.values, lambda rows: rows @ eigen.V, resolution)
    scores = eigen.V * np.sqrt(eigen.values)
    return PrincipalAxes(scores, eigen.values, partial(_project_wide, Z, eigen), resolution)


def _project_wide(Z: Floats, eigen: _Eigenvectors, rows: Floats) -> Floats:
    """Return the scores (h, n) of other rows (h, p), from the eigenvectors U of ZZᵀ.

    The axes are ZᵀU / s, which magnifies rounding along the dominant ones. So those are taken out first.
    """
    U = eigen.V
    s = np.sqrt(eigen.values)
    k = eigen.n_dominant
    Q, R = np.linalg.qr(Z.T @ U[:, :k])
    Q *= np.sign(R.diagonal())
    dominant = rows @ Q
    rest = (rows - dominant @ Q.T) @ (Z - Z @ Q @ Q.T).T @ U[:, k:] / s[k:]
    return np.hstack([dominant, rest])


def _eigenvectors(gram: Gram) -> _Eigenvectors:
    """Decompose a Gram matrix without losing the digits of its small eigenvalues.

    LAPACK errs by ε times the largest eigenvalue, so it gets the matrix with the dominant ones projected out.
    """
    D, dominant_values, coupling = _dominant_eigenvectors(gram)
    k, p = D.shape
    G, trace = _project_out(gram, D)
    values, vectors = np.linalg.eigh(G)
    rest = slice(p - k - 1, None, -1)  # all but the k largest, falling
    V = G  # its memory is free again
    V[:, :k] = D.T
    V[:, k:] = vectors[:, rest]
    # Rounding leans the others on the dominant ones, which would swamp their scores.
    V[:, k:] -= np.matmul(D.T, D @ V[:, k:], out=vectors[:, k:])
    floor = EPS * trace + np.finfo(float).tiny
    values = np.concatenate([dominant_values, np.maximum(values[rest], floor)])
    resolution = EPS * trace / TOLERANCE + (coupling / TOLERANCE) ** 2
    return _Eigenvectors(V, values, k, resolution)


def _project_out(gram: Gram, D: Floats) -> tuple[Floats, float]:
    """Return P ZᵀZ P + 2 trace · DᵀD, with P = I − DᵀD, and the trace of the first term.

    The second term makes the directions D (k, p) the k largest eigenvectors, which are then easy to drop.
    """
    j = gram.V.shape[1]
    TtT = gram.total[:j, :j]
    TtE = gram.total[:j, j:]
    EtE = gram.total[j:, j:]
    # P ZᵀZ P = EᵀE + LᵀR + RᵀL. Each factor is projected before they meet.
    DEtE = D @ EtE
    VtP = gram.V.T - gram.V.T @ D.T @ D
    TtEP = TtE - TtE @ D.T @ D
    L = np.vstack([D, VtP])
    R = np.vstack([DEtE @ D.T @ D / 2 - DEtE, TtEP + TtT @ VtP / 2])
    trace = abs(EtE.trace() + 2 * np.vdot(L, R))
    R[: len(D)] += trace * D
    G = np.vstack([L, R]).T @ np.vstack([R, L])
    G += EtE
    return G, trace


def _dominant_eigenvectors(gram: Gram) -> tuple[Floats, Floats, float]:
    """Find the dominant eigenvectors (k, p), their values, and how much they still mix with the rest.

    This is subspace iteration. Each value is about 1,000 times the subspace's last or more, and so gains
    three digits per iteration.
    """
    p, j = gram.V.shape
    product = gram_product(gram)
    some_rows_of_EtE = gram.total[j :: p // _SUBSPACE, j:]
    images = np.vstack([gram.V.T, some_rows_of_EtE])[:_SUBSPACE]
    for _ in range(4):
        basis = np.linalg.qr(images.T).Q.T
        images = product(basis)
    root = np.linalg.cholesky(basis @ images.T)  # its SVD keeps the small values' digits
    _, s, rotation = np.linalg.svd(root.T)
    k = int(np.count_nonzero(s > 30 * s[-1]))
    D = rotation[:k] @ basis
    images = rotation[:k] @ images / s[:k, None]
    coupling = float(np.linalg.norm(images - images @ D.T @ D))
    return D, s[:k] ** 2, coupling
