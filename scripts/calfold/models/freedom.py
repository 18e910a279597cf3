"""The effective degrees of freedom of PLS."""

import numpy as np

from calfold.arrays import Bools, Floats
from calfold.engine.path import Path


def pls_degrees_of_freedom(X: Floats, y: Floats, path: Path, used: Bools) -> float | None:
    """The trace of ∂ŷ/∂y (Krämer and Sugiyama 2011), for the path's last model; None if not positive.

    With ZZᵀ = U diag(λ) Uᵀ, the residual is q(λᵢ) uᵢᵀy along uᵢ, for a polynomial q with q(0) = 1.
    Differentiating its normal equations gives 1 + Σᵢ (1 − qᵢ + 2 qᵢ hᵢ), where hᵢ is the squared
    length of uᵢ within the space of the scores.
    """
    assert path.weights is not None
    if not used.any():
        return 1.0
    Z = (X - path.centre) / path.scale
    # y rides along as a last column, so a tall matrix shrinks to a triangle with the same geometry.
    both = np.column_stack([Z, y - path.y_mean])
    both = np.asarray(np.linalg.qr(both, mode="r")) if len(Z) > 2 * Z.shape[1] else both
    Z, y = both[:, :-1], both[:, -1]
    U, s, _ = np.linalg.svd(Z, full_matrices=False)
    T, ritz, _ = np.linalg.svd(Z @ path.weights[:, used], full_matrices=False)
    z, residual = U.T @ y, U.T @ (y - T @ (T.T @ y))
    # The quotient is stable where the product over the roots of q is not, but it needs some y along uᵢ.
    seen = np.abs(z) > 1e-11 * np.linalg.norm(y)
    q = np.divide(residual, z, out=np.empty_like(z), where=seen)
    q[~seen] = np.prod(1 - np.square(s[~seen, None] / ritz), axis=1)
    h = np.square(U.T @ T).sum(axis=1)
    p = float(1 + np.sum(1 - q + 2 * q * h))
    return p if p > 0 else None
