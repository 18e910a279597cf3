"""Principal axes of centred rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats
from calfold.engine.gram import TOLERANCE, gram_root
from calfold.engine.standardise import EPS

SUBSPACE = 16


@dataclass(frozen=True)
class Axes:
    scores: Floats  # (n, r)
    eigenvalues: Floats  # (r,), falling: the sums of squares of the scores
    project: Callable[[Floats], Floats]  # other rows (h, p) -> their scores (h, r)
    resolution: float  # an eigenvalue below this is not known to TOLERANCE


def singular_triplets(Z: Floats, noise: float) -> tuple[Floats, Floats, Floats]:
    """U (n, r), s (r,) and Vᵀ (r, p) of Z, cut at its numerical rank r."""
    U, s, Vt = np.linalg.svd(Z, full_matrices=False)
    rank = np.count_nonzero(s > noise)
    return U[:, :rank], s[:rank], Vt[:rank]


def exact_axes(Z: Floats, noise: float) -> Axes:
    """As many axes as Z has dimensions."""
    U, s, Vt = singular_triplets(Z, noise)
    return Axes(np.multiply(U, s, order="C"), s**2, lambda rows: rows @ Vt.T, 0.0)


def quick_axes(Z: Floats, noise: float) -> Axes:
    """Two to ten times as fast, but the number of axes says nothing of the rank."""
    n, p = Z.shape
    if min(n, p) < 40 or n * p * min(n, p) < 1e6:
        return exact_axes(Z, noise)
    M, resolution = Z if n >= p else Z.T, 0.0
    if len(M) > 3 * M.shape[1]:
        M, resolution = gram_root(M)
    V, eigenvalues, k, error = _eigenvectors(M)
    if eigenvalues[SUBSPACE] < (10 * noise) ** 2:  # the subspace was partly rounding error
        return exact_axes(Z, noise)
    resolution = max(resolution + error, noise**2)
    if n >= p:
        return Axes(Z @ V, eigenvalues, lambda rows: rows @ V, resolution)
    s = np.sqrt(eigenvalues)

    def project(rows: Floats) -> Floats:
        # The axes are ZᵀV / s, which magnifies rounding along the dominant ones: take those out first.
        Q, R = np.linalg.qr(Z.T @ V[:, :k])
        Q *= np.sign(R.diagonal())
        first = rows @ Q
        rest = (rows - first @ Q.T) @ (Z - Z @ Q @ Q.T).T @ V[:, k:] / s[k:]
        return np.hstack([first, rest])

    return Axes(V * s, eigenvalues, project, resolution)


def _eigenvectors(M: Floats) -> tuple[Floats, Floats, int, float]:
    """Of MᵀM: vectors, values, how many are dominant, and the resolution.

    The dominant ones come from subspace iteration on M itself, so that only the rest passes through a
    Gram matrix. Each is 30 times the subspace's last singular value, and gains three digits per iteration.
    """
    V = M[:: len(M) // SUBSPACE][:SUBSPACE].T
    for _ in range(4):
        V = np.linalg.qr(((M @ V).T @ M).T)[0]
    U, s, turn = np.linalg.svd(M @ V, full_matrices=False)
    k = int(np.count_nonzero(s > 30 * s[-1]))
    U, s, V = U[:, :k], s[:k], V @ turn[:k].T
    E = M - U * s @ V.T
    E -= E @ V @ V.T  # again, or the other eigenvectors would lean on V by ε‖M‖ / ‖E‖
    G = E.T @ E
    trace, coupling = G.trace(), float(np.linalg.norm(U.T @ E))
    G += (2 * trace or 1) * V @ V.T  # marks the dominant directions as the k largest, to be dropped
    values, vectors = np.linalg.eigh(G)
    rest = slice(len(G) - k - 1, None, -1)
    values = np.concatenate([s**2, np.maximum(values[rest], EPS * trace + np.finfo(float).tiny)])
    resolution = EPS * trace / TOLERANCE + (coupling / TOLERANCE) ** 2
    return np.hstack([V, vectors[:, rest]]), values, k, resolution
