"""Leave-one-out PLS of A components in 2A to 5A dimensions, however many principal axes the data have.

On those axes, leaving out the row z gives Λ − zzᵀ, and every gradient is f(Λ) s + h(Λ) z, with s = Zᵀy and
polynomials of degree below A. The recurrence only takes sums over the axes of s², sz and z² times polynomials
of degree below 2A, and an interpolatory rule on 2A nodes gives those exactly (Golub and Meurant 2010). The
leading axes stay as they are, since the polynomials are huge between their eigenvalues. Each of them that
stands well clear of the rest takes up a root, and so spares two nodes.
"""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.gram import TOLERANCE
from calfold.engine.layout import even_slices
from calfold.engine.recurrence import CONVERGED, Components
from calfold.engine.standardise import DOMINANCE


@dataclass(frozen=True)
class Nodes:
    """Coordinates: k leading axes, then at each of q nodes one along s, and one along what is left of z."""

    Z: Floats  # (n, k + 2q)
    Zty: Floats  # (k + 2q,)
    signs: Floats  # (n, k + 2q): each row's inner product is Σ signs · a · b, as weights may be negative
    values: Floats  # (k + 2q,): in place of the eigenvalues
    q: int

    def suffice(self, found: Components) -> Bools:
        """Whether the rule was fine enough for the fold that leaves out each row."""
        G, active, q = found.gradients[:, 0], found.active[:, 0], self.q
        cancels = (np.vecdot(G, G) > DOMINANCE * np.where(active, found.lengths[:, 0], CONVERGED)).any(axis=1)
        if q >= 2 * G.shape[1]:
            return ~cancels
        # The last polynomials have the highest degree. What their squares hold of the rule's two highest
        # Chebyshev polynomials estimates what they hold beyond its reach.
        last = np.arange(len(G)), active.sum(axis=1) - 1
        g, along, left, root = G[last], self.Z[:, -2 * q : -q], self.Z[:, -q:], self.Zty[-2 * q : -q]
        highest = np.cos(_angles(q)[:, None] * [q - 2, q - 1]) / q
        h = g[:, -q:] / left  # a weight of zero gives NaN, which fails
        f = (g[:, -2 * q : -q] - h * along) / root
        error = (
            np.abs(f**2 @ highest) * (root @ root) + np.abs(h**2 @ highest) * np.vecdot(left, left)[:, None]
        )
        return ~cancels & (error.max(axis=1) <= TOLERANCE * found.lengths[:, 0][last])


def dimensions(eigenvalues: Floats, count: int) -> tuple[int, int]:
    """The fewest leading axes and nodes that simulated and real spectra with such eigenvalues need."""
    k = np.clip([count - 4, count, count + 4], 0, len(eigenvalues) - 1)
    roots = count - np.searchsorted(-eigenvalues, -4 * eigenvalues[k])
    q = np.minimum(np.maximum(2 * roots + 6, 18), 2 * count)
    best = (k + 2 * q).argmin()
    return int(k[best]), int(q[best])


def to_nodes(Z: Floats, eigenvalues: Floats, s: Floats, k: int, q: int) -> Nodes:
    """From the scores Z (n, r) and s = Zᵀy."""
    values, L = _lagrange(eigenvalues[k:], q)
    ss = s[k:] ** 2 @ L
    root = np.sqrt(np.abs(ss))
    to_along = s[k:, None] * L * (root / np.where(ss != 0, ss, 1))
    coordinates, signs = np.empty((2, len(Z), k + 2 * q))
    signs[:, :k], signs[:, k:-q] = 1, np.copysign(1, ss)
    for rows in even_slices(len(Z), 2**16 // len(L)):
        along = Z[rows, k:] @ to_along
        left = np.square(Z[rows, k:]) @ L - along**2 * np.sign(ss)
        np.concatenate([Z[rows, :k], along, np.sqrt(np.abs(left))], axis=1, out=coordinates[rows])
        signs[rows, -q:] = np.copysign(1, left)
    Zty = np.concatenate([s[:k], root, np.zeros(q)])
    return Nodes(coordinates, Zty, signs, np.concatenate([eigenvalues[:k], values, values]), q)


def _lagrange(eigenvalues: Floats, q: int) -> tuple[Floats, Floats]:
    """q Chebyshev nodes that span the falling eigenvalues (r,), and each one's cardinal polynomial (r, q)."""
    middle, half = (eigenvalues[0] + eigenvalues[-1]) / 2, (eigenvalues[0] - eigenvalues[-1]) / 2
    places, degrees = np.arccos(np.clip((eigenvalues - middle) / (half or 1), -1, 1)), np.arange(1, q)
    L = (1 + 2 * np.cos(places[:, None] * degrees) @ np.cos(degrees[:, None] * _angles(q))) / q
    return middle + half * np.cos(_angles(q)), L


def _angles(q: int) -> Floats:
    return (np.arange(q) + 0.5) * np.pi / q
