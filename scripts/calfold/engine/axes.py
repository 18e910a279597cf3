"""Principal axes of centred rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.gram import TOLERANCE, Gram, by_gram, split_gram, split_kernel
from calfold.engine.standardise import EPS

SUBSPACE = 16
Triplets = tuple[Floats, Floats, Floats]


@dataclass(frozen=True)
class Axes:
    scores: Floats  # (n, r)
    eigenvalues: Floats  # (r,), falling: the sums of squares of the scores
    project: Callable[[Floats], Floats]  # other rows (h, p) -> their scores (h, r)
    resolution: float  # an eigenvalue below this is not known to TOLERANCE


def singular_triplets(Z: Floats, noise: float) -> Triplets:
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
    gram = split_gram(Z) if n >= p else split_kernel(Z)
    try:
        V, eigenvalues, k, resolution = _eigenvectors(gram)
    except np.linalg.LinAlgError:  # fewer dimensions than the subspace has
        return exact_axes(Z, noise)
    resolution = max(resolution + gram.resolution, (10 * noise) ** 2)
    if not eigenvalues[SUBSPACE] > resolution:
        return exact_axes(Z, noise)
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


def _eigenvectors(gram: Gram) -> tuple[Floats, Floats, int, float]:
    """The vectors, the values, how many are dominant, and the resolution.

    LAPACK errs by ε times the largest eigenvalue, so it gets the matrix with the dominant ones projected out.
    """
    D, dominant, coupling = _dominant(gram)
    (p, j), k = gram.V.shape, len(D)
    TtT, TtE, EtE = gram.total[:j, :j], gram.total[:j, j:], gram.total[j:, j:]
    # With P = I − DᵀD, the projected matrix is EᵀE + LᵀR + RᵀL. Each factor is projected before they meet.
    DE, VP = D @ EtE, gram.V.T - gram.V.T @ D.T @ D
    L, R = np.vstack([D, VP]), np.vstack([DE @ D.T @ D / 2 - DE, TtE - TtE @ D.T @ D + TtT @ VP / 2])
    trace = abs(EtE.trace() + 2 * np.vdot(L, R))
    R[:k] += trace * D  # marks the dominant directions as the k largest, to be dropped
    G = np.vstack([L, R]).T @ np.vstack([R, L])
    values, vectors = np.linalg.eigh(np.add(G, EtE, out=G))
    rest, V = slice(p - k - 1, None, -1), G
    # Rounding leans the others on the dominant ones, which would swamp their scores.
    V[:, :k], V[:, k:] = D.T, vectors[:, rest]
    V[:, k:] -= np.matmul(D.T, D @ V[:, k:], out=vectors[:, k:])
    values = np.concatenate([dominant, np.maximum(values[rest], EPS * trace + np.finfo(float).tiny)])
    return V, values, k, EPS * trace / TOLERANCE + (coupling / TOLERANCE) ** 2


def _dominant(gram: Gram) -> tuple[Floats, Floats, float]:
    """Eigenvectors (k, p) by subspace iteration, their values, and how much they still mix with the rest.

    Each value is 1,000 times the subspace's last, and so gains three digits per iteration.
    """
    (p, j), product = gram.V.shape, by_gram(gram)
    images = np.vstack([gram.V.T, gram.total[j :: p // SUBSPACE, j:]])[:SUBSPACE]
    for _ in range(4):
        basis = np.linalg.qr(images.T)[0].T
        images = product(basis)
    _, s, turn = np.linalg.svd(np.linalg.cholesky(basis @ images.T).T)  # keeps the small values' digits
    k = int(np.count_nonzero(s > 30 * s[-1]))
    D, images = turn[:k] @ basis, turn[:k] @ images / s[:k, None]
    return D, s[:k] ** 2, float(np.linalg.norm(images - images @ D.T @ D))
