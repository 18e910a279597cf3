"""Leave-one-out PLS in about 5A dimensions, however many principal axes the data have.

On those axes, leaving out the row z gives Λ − zzᵀ, and every gradient is f(Λ) s + h(Λ) z, with s = Zᵀy and
polynomials of degree below A. The recurrence only takes sums over the axes of s², sz and z² times polynomials
of degree below 2A, and an interpolatory rule on 2A nodes gives those exactly (Golub and Meurant 2010). The
leading axes stay as they are, since the polynomials are huge between their eigenvalues.
"""

from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats
from calfold.engine.layout import even_slices

SPARE = 4  # leading axes beyond one for each component


@dataclass(frozen=True)
class Nodes:
    """Coordinates in which the inner product is Σ signs · a · b, because a rule's weights may be negative."""

    Z: Floats  # (n, d)
    Zty: Floats  # (d,)
    signs: Floats  # (n, d): for the fold that leaves out each row
    values: Floats  # (d,): in place of the eigenvalues


def dimensions(count: int) -> int:
    return 5 * count + SPARE


def to_nodes(Z: Floats, eigenvalues: Floats, s: Floats, count: int) -> Nodes:
    """From the scores Z (n, r) on more than `count + SPARE` axes with falling eigenvalues."""
    k, q = count + SPARE, 2 * count
    values, L = _lagrange(eigenvalues[k:], q)
    ss = s[k:] ** 2 @ L
    # Each node gets two coordinates: along s, and along what is left of z.
    root = np.sqrt(np.abs(ss))
    to_along = s[k:, None] * L * (root / np.where(ss != 0, ss, 1))
    coordinates, signs = np.empty((2, len(Z), k + 2 * q))
    for rows in even_slices(len(Z), 2**16 // len(L)):
        along = Z[rows, k:] @ to_along
        left = np.square(Z[rows, k:]) @ L - along**2 * np.sign(ss)
        np.concatenate([Z[rows, :k], along, np.sqrt(np.abs(left))], axis=1, out=coordinates[rows])
        signs[rows, :-q], signs[rows, -q:] = np.copysign(1, np.append(np.ones(k), ss)), np.copysign(1, left)
    Zty, values = np.concatenate([s[:k], root, np.zeros(q)]), np.concatenate([eigenvalues[:k], values, values])
    return Nodes(coordinates, Zty, signs, values)


def _lagrange(eigenvalues: Floats, q: int) -> tuple[Floats, Floats]:
    """q Chebyshev nodes that span the falling eigenvalues (r,), and each one's cardinal polynomial (r, q)."""
    middle, half = (eigenvalues[0] + eigenvalues[-1]) / 2, (eigenvalues[0] - eigenvalues[-1]) / 2
    angles = (np.arange(q) + 0.5) * np.pi / q
    places = np.arccos(np.clip((eigenvalues - middle) / (half or 1), -1, 1))
    degrees = np.arange(1, q)
    L = (1 + 2 * np.cos(places[:, None] * degrees) @ np.cos(degrees[:, None] * angles)) / q
    return middle + half * np.cos(angles), L
