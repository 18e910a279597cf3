"""PLS1 by NIPALS, which never forms XᵀX: the final fit, and the last resort for a fold.

The responses are deflated. X is deflated implicitly, by orthogonalising each weight and score to those
before it, so that all the responses share its products.
"""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.axes import singular_triplets
from calfold.engine.standardise import EPS, Centred, rough_centre


@dataclass(frozen=True)
class Factors:
    """For m responses and A components. All are zero once a response has converged."""

    W: Floats  # (m, A, p): orthonormal weights
    R: Floats  # (m, A, p): rotations, which turn standardised rows into T
    T: Floats  # (m, A, n): orthonormal scores
    q: Floats  # (m, A): T y


def nipals(X: Floats, x: Centred, Y: Floats, count: int) -> Factors:
    """Of X (n, p), standardised as `x`, and the centred Y (n, m). `count` is cut to the rank."""
    # An outlier would drag the mean along, and cost the other rows their digits. So the rows are centred only
    # roughly, and the scores are kept orthogonal to a column of ones.
    Z = X - rough_centre(X)
    Z *= x.weights
    found = _deflate(Z, Y, min(count, len(Z) - 1, Z.shape[1]))
    # Z has as many singular values above 1 / ‖R‖ as there are scores.
    if found.q.all() and x.noise**2 * np.square(found.R).sum(axis=(1, 2)).max() < 1e-4:
        return found
    U, s, Vt = singular_triplets(x.Z * x.weights, x.noise)
    found = _deflate(U * s, Y, min(count, len(s), len(Z) - 1))
    return Factors(found.W @ Vt, found.R @ Vt, found.T, found.q)


def _deflate(Z: Floats, Y: Floats, count: int) -> Factors:
    (n, p), m, norm = Z.shape, Y.shape[1], np.linalg.norm(Z)
    (W, R), T, q = np.zeros((2, m, count, p)), np.zeros((m, count + 1, n)), np.zeros((m, count + 1))
    T[:, 0] = n**-0.5
    f, exact = Y.T[:, None].copy(), 16 * EPS * np.linalg.norm(Y, axis=0)[:, None, None]
    for a in range(count):
        w, _ = _orthogonalise((f[:, 0] @ Z)[:, None], W[:, :a])
        # Stop at an exact fit or a least-squares one, by the rules of LSQR (Paige and Saunders 1982).
        left = np.sqrt(f @ f.mT)
        w /= _length(w, np.where(left > exact, EPS * norm * left, np.inf))
        t, overlap = _orthogonalise((w[:, 0] @ Z.T)[:, None], T[:, : a + 1])
        length = _length(t)
        W[:, a, None], T[:, a + 1, None] = w, t / length
        R[:, a, None] = (w - overlap[..., 1:] @ R[:, :a]) / length
        f, overlap = _orthogonalise(f, T[:, : a + 2])
        q[:, : a + 2] += overlap[:, 0]
    return Factors(W, R, T[:, 1:], q[:, 1:])


def _orthogonalise(v: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """What is left of v (m, 1, d) beside the orthonormal `basis` (m, a, d), and its coordinates (m, 1, a)."""
    first = v @ basis.mT
    v = v - first @ basis
    second = v @ basis.mT  # twice is enough
    return v - second @ basis, first + second


def _length(v: Floats, least: Floats | float = 0.0) -> Floats:
    """(m, 1, 1), but infinite where it is no more than `least`, so that dividing by it gives zero."""
    length = np.sqrt(v @ v.mT)
    return np.where(length > least, length, np.inf)
