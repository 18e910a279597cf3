"""PLS1 by NIPALS, which never forms XᵀX: the final fit, and the last resort for a fold.

With f what is left of the response, each component takes

    w = Xᵀf / ‖Xᵀf‖,    t = X w / ‖X w‖,    q = tᵀf,    f ← f − q t.

X is deflated implicitly, by orthogonalising each weight and score to those before it, so that all the
responses share its products.
"""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.axes import singular_triplets
from calfold.engine.standardise import EPS, Centred, rough_centre


@dataclass(frozen=True)
class NipalsFit:
    """A components for each of m responses. All are zero once a response has converged."""

    W: Floats  # (m, A, p): orthonormal weights
    R: Floats  # (m, A, p): rotations, which turn standardised rows into T
    T: Floats  # (m, A, n): orthonormal scores
    q: Floats  # (m, A): T y


def nipals(X: Floats, x: Centred, Y: Floats, count: int) -> NipalsFit:
    """Fit the centred Y (n, m) to X (n, p), standardised as `x`. `count` is cut to the rank."""
    n, p = X.shape
    # An outlier would drag the mean along, and cost the other rows their digits. So the rows are centred only
    # roughly, and the scores are kept orthogonal to a column of ones.
    Z = X - rough_centre(X)
    Z *= x.weights
    found = _extract(Z, Y, min(count, n - 1, p))
    if _clear_of_noise(found, x.noise):
        return found
    # Start again, on just the axes that are more than rounding error.
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    found = _extract(U * s, Y, min(count, len(s), n - 1))
    return NipalsFit(found.W @ Vt, found.R @ Vt, found.T, found.q)


def _clear_of_noise(found: NipalsFit, noise: float) -> bool:
    """Check that every component was found, and lies within the numerical rank.

    Z has as many singular values above 1 / ‖R‖ as there are scores.
    """
    return bool(found.q.all() and noise**2 * np.square(found.R).sum(axis=(1, 2)).max() < 1e-4)


def _extract(Z: Floats, Y: Floats, count: int) -> NipalsFit:
    """Run NIPALS on Z (n, p) and Y (n, m). Vectors are rows, one for each response: (m, 1, n or p)."""
    n, p = Z.shape
    m = Y.shape[1]
    W = np.zeros((m, count, p))
    R = np.zeros((m, count, p))
    T = np.zeros((m, count + 1, n))
    q = np.zeros((m, count + 1))
    T[:, 0] = n**-0.5  # the column of ones comes first
    f = Y.T[:, None].copy()
    Z_norm = np.linalg.norm(Z)
    exact_fit = 16 * EPS * np.linalg.norm(Y, axis=0)[:, None, None]
    for a in range(count):
        w, _ = _orthogonalise((f[:, 0] @ Z)[:, None], W[:, :a])
        # Stop at an exact fit or a least-squares one, by the rules of LSQR (Paige and Saunders 1982).
        f_norm = np.sqrt(f @ f.mT)
        least = np.where(f_norm > exact_fit, EPS * Z_norm * f_norm, np.inf)
        w /= _length(w, least)
        t, overlap = _orthogonalise((w[:, 0] @ Z.T)[:, None], T[:, : a + 1])
        t_norm = _length(t)
        W[:, a, None] = w
        T[:, a + 1, None] = t / t_norm
        R[:, a, None] = (w - overlap[..., 1:] @ R[:, :a]) / t_norm
        f, overlap = _orthogonalise(f, T[:, : a + 2])
        q[:, : a + 2] += overlap[:, 0]
    return NipalsFit(W, R, T[:, 1:], q[:, 1:])


def _orthogonalise(v: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """Return v (m, 1, d) less its part in the orthonormal `basis` (m, a, d), and that part's coordinates."""
    first = v @ basis.mT
    v = v - first @ basis
    second = v @ basis.mT  # twice is enough
    return v - second @ basis, first + second


def _length(v: Floats, least: Floats | float = 0.0) -> Floats:
    """Return ‖v‖ (m, 1, 1), or infinity where it is no more than `least`, so that dividing gives zero."""
    length = np.sqrt(v @ v.mT)
    return np.where(length > least, length, np.inf)
