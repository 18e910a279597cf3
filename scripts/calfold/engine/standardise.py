"""Centring and autoscaling, and the level below which the result is rounding error."""

from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats

EPS = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Standardised:
    Z: Floats  # (n, p): (X − centre) / scale, with constant columns exactly zero
    centre: Floats  # (p,)
    scale: Floats  # (p,)
    noise: float  # a singular value of Z below this is rounding error

    def apply(self, X: Floats) -> Floats:
        return (X - self.centre) / self.scale


def standardise(X: Floats, scale: bool) -> Standardised:
    n, p = X.shape
    centre = X.mean(axis=0)
    Z = X - centre
    rest = Z.mean(axis=0)  # a large offset leaves a rounding error in the first mean
    Z -= rest
    centre += rest
    spread = np.einsum("ij,ij->j", Z, Z)
    size = spread + n * centre**2
    constant = spread <= (4 * EPS) ** 2 * size
    Z[:, constant] = size[constant] = 0
    sd = np.ones(p)
    if scale:
        sd[~constant] = np.sqrt(spread[~constant] / max(n - 1, 1))
        Z /= sd
    return Standardised(Z, centre, sd, 16 * EPS * float(np.sqrt(np.sum(size / sd**2))))


def singular_triplets(X: Standardised) -> tuple[Floats, Floats, Floats]:
    """U (n, r), s (r,) and Vᵀ (r, p) of Z, cut at its numerical rank r."""
    U, s, Vt = np.linalg.svd(X.Z, full_matrices=False)
    rank = min(np.count_nonzero(s > X.noise), len(U) - 1)
    return U[:, :rank], s[:rank], Vt[:rank]
