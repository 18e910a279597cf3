"""Leave-one-out PLS of A components in 2A to 5A dimensions, however many principal axes the data have.

On those axes, leaving out the row z gives Λ − zzᵀ, and every gradient is f(Λ) s + h(Λ) z, with s = Zᵀy and
polynomials of degree below A. The recurrence only takes sums over the axes of s², sz and z² times polynomials
of degree below 2A, and an interpolatory rule on 2A nodes gives those exactly (Golub and Meurant 2010). The
leading axes stay as they are, since the polynomials are huge between their eigenvalues. Each of them that
stands well clear of the rest takes up a root, and so spares two nodes.

docs/speed.md says what this saves in a whole study.
"""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.gram import TOLERANCE
from calfold.engine.layout import even_slices
from calfold.engine.recurrence import CONVERGED, Components
from calfold.engine.standardise import DOMINANCE

_TILE = 2**16  # scores that are converted at once


@dataclass(frozen=True)
class Nodes:
    """Rows in k + 2q coordinates that stand in for their principal scores.

    First come k leading axes. Then each of q nodes has one along s, and last each has one along what is left
    of z.
    """

    Z: Floats  # (n, k + 2q)
    Zty: Floats  # (k + 2q,)
    signs: Floats  # (n, k + 2q): each row's inner product is Σ signs · a · b, as weights may be negative
    values: Floats  # (k + 2q,): in place of the eigenvalues
    q: int

    def suffice(self, found: Components) -> Bools:
        """Check that the rule was fine enough for the fold that leaves out each row."""
        G = found.gradients[:, 0]
        gg = found.gg[:, 0]
        active = found.active[:, 0]
        signs_cancel = (np.vecdot(G, G) > DOMINANCE * np.where(active, gg, CONVERGED)).any(axis=1)
        if self.q >= 2 * G.shape[1]:  # the rule is exact
            return ~signs_cancel
        # The last gradient's polynomials have the highest degree.
        folds = np.arange(len(G))
        last = active.sum(axis=1) - 1
        return ~signs_cancel & (self._error(G[folds, last]) <= TOLERANCE * gg[folds, last])

    def _error(self, g: Floats) -> Floats:
        """Estimate the rule's error (n,) in ‖g‖², for gradients g = f(Λ) s + h(Λ) z, (n, k + 2q).

        What f² and h² hold of the rule's two highest Chebyshev polynomials estimates what they hold beyond
        its reach.
        """
        q = self.q
        along = slice(-2 * q, -q)
        across = slice(-q, None)
        s = self.Zty[along]
        z_across = self.Z[:, across]
        h = g[:, across] / z_across  # a weight of zero gives NaN, which fails
        f = (g[:, along] - h * self.Z[:, along]) / s
        highest = np.cos(_angles(q)[:, None] * [q - 2, q - 1]) / q
        from_f = np.abs(f**2 @ highest) * (s @ s)
        from_h = np.abs(h**2 @ highest) * np.vecdot(z_across, z_across)[:, None]
        return (from_f + from_h).max(axis=1)


def choose_sizes(eigenvalues: Floats, count: int) -> tuple[int, int]:
    """Return the fewest leading axes k and nodes q for `count` components, given the falling eigenvalues.

    The constants are what simulated and real spectra need.
    """
    k = np.clip([count - 4, count, count + 4], 0, len(eigenvalues) - 1)
    well_clear = np.searchsorted(-eigenvalues, -4 * eigenvalues[k])  # how many are over 4 times the rest
    roots = count - well_clear
    q = np.minimum(np.maximum(2 * roots + 6, 18), 2 * count)
    best = (k + 2 * q).argmin()
    return int(k[best]), int(q[best])


def to_nodes(Z: Floats, eigenvalues: Floats, s: Floats, k: int, q: int) -> Nodes:
    """Replace all but the k leading axes of the scores Z (n, r) and of s = Zᵀy (r,) by q nodes."""
    nodes, L = _lagrange(eigenvalues[k:], q)
    ss = s[k:] ** 2 @ L  # each node's weight in sums of s²
    s_on_nodes = np.sqrt(np.abs(ss))
    to_along = s[k:, None] * L * (s_on_nodes / np.where(ss != 0, ss, 1))
    coordinates = np.empty((len(Z), k + 2 * q))
    signs = np.empty_like(coordinates)
    signs[:, :k] = 1
    signs[:, k:-q] = np.copysign(1, ss)
    for rows in even_slices(len(Z), _TILE // len(L)):
        along = Z[rows, k:] @ to_along
        zz_left = np.square(Z[rows, k:]) @ L - along**2 * np.sign(ss)
        np.concatenate([Z[rows, :k], along, np.sqrt(np.abs(zz_left))], axis=1, out=coordinates[rows])
        signs[rows, -q:] = np.copysign(1, zz_left)
    Zty = np.concatenate([s[:k], s_on_nodes, np.zeros(q)])
    values = np.concatenate([eigenvalues[:k], nodes, nodes])
    return Nodes(coordinates, Zty, signs, values, q)


def _lagrange(eigenvalues: Floats, q: int) -> tuple[Floats, Floats]:
    """Return q Chebyshev nodes that span the falling eigenvalues (r,), and L (r, q).

    Column j of L is the Lagrange polynomial that is 1 at node j and 0 at the others, at each eigenvalue.
    """
    middle = (eigenvalues[0] + eigenvalues[-1]) / 2
    half_range = (eigenvalues[0] - eigenvalues[-1]) / 2
    angles = np.arccos(np.clip((eigenvalues - middle) / (half_range or 1), -1, 1))
    degrees = np.arange(1, q)
    L = (1 + 2 * np.cos(angles[:, None] * degrees) @ np.cos(degrees[:, None] * _angles(q))) / q
    return middle + half_range * np.cos(_angles(q)), L


def _angles(q: int) -> Floats:
    """Return the angles whose cosines are the q Chebyshev nodes."""
    return (np.arange(q) + 0.5) * np.pi / q
