"""Improve many designs at once, by exchanging one run of each at a time.

This is coordinate exchange (Meyer and Nachtsheim 1995, Technometrics 37, 60–69). At first it also takes
changes for the worse, as simulated annealing does, and so leaves most local optima behind.

Shapes: s designs, n runs, k factors, p columns of the model, and c candidates for a run.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats

_RIDGE = 1e-4  # lets a singular design be improved
_LEAST_GAIN = 1e-4  # of efficiency, for which a run is moved from its place at the end


@dataclass(frozen=True)
class Objective:
    """What a design is to be good for."""

    expand: Callable[[Floats], Floats]  # (m, k) to columns that are orthonormal over the region
    blocks: Floats  # (n, contrasts), the further columns of each run
    made: Floats  # (p, p), the information from the runs that are fixed
    criterion: str  # I or D

    def rows(self, settings: Floats, blocks: Floats) -> Floats:
        """Turn settings (s, m, k) into rows of the model (s, m, p)."""
        s, m, k = settings.shape
        terms = self.expand(settings.reshape(s * m, k)).reshape(s, m, -1)
        return np.concatenate([terms, np.broadcast_to(blocks, (s, m, blocks.shape[-1]))], axis=2)

    @property
    def terms(self) -> int:
        """The number of columns that are not for blocks."""
        return len(self.made) - self.blocks.shape[1]

    def covariances(self, rows: Floats) -> Floats:
        """Return (XᵀX)⁻¹ of each design."""
        information = rows.swapaxes(1, 2) @ rows + self.made + _RIDGE * np.eye(len(self.made))
        return np.asarray(np.linalg.inv(information), dtype=float)

    def mean_variances(self, covariances: Floats) -> Floats:
        """Return the variance of a prediction, averaged over the region and in units of the noise's."""
        return np.asarray(np.einsum("sii->s", covariances[:, : self.terms, : self.terms]))

    def losses(self, designs: Floats) -> Floats:
        """Return the criterion of each design (s, n, k), as a logarithm that is to be small."""
        covariances = self.covariances(self.rows(designs, self.blocks))
        if self.criterion == "D":
            return np.asarray(np.linalg.slogdet(covariances)[1])
        return np.log(self.mean_variances(covariances))


def exchange_runs(
    designs: Floats,
    objective: Objective,
    propose: Callable[[Floats], Floats],
    temperature: float,
    rng: np.random.Generator,
) -> None:
    """Go once through the runs of the designs (s, n, k), and exchange each in place.

    `propose` gives the candidates (s, c, k) for runs (s, k), with the run itself first. One is drawn with
    odds of exp(gain / temperature). The formulas for its gain are Fedorov's (1972).
    """
    each = np.arange(len(designs))
    terms = objective.terms
    V = objective.covariances(objective.rows(designs, objective.blocks))
    for run in range(designs.shape[1]):
        candidates = propose(designs[:, run])
        F = objective.rows(candidates, objective.blocks[run])
        U = F @ V
        new = np.einsum("scp,scp->sc", U, F)  # fᵀVf
        cross = np.einsum("scp,sp->sc", U, F[:, 0])
        old = new[:, :1]
        ratio = (1 + new) * (1 - old) + cross**2  # of the determinants of XᵀX
        regular = ratio > 1e-6
        ratio[~regular] = 1
        if objective.criterion == "D":
            gains = np.log(ratio)
        else:
            W = U[:, :, :terms]
            squares = np.einsum("scp,scp->sc", W, W)
            products = np.einsum("scp,sp->sc", W, W[:, 0])
            fall = ((1 - old) * squares + 2 * cross * products - (1 + new) * squares[:, :1]) / ratio
            left = 1 - fall / objective.mean_variances(V)[:, None]
            gains = -terms * np.log(np.maximum(left, 1e-12))
        gains[~regular] = -np.inf
        gains[:, 0] = _LEAST_GAIN * terms / designs.shape[1]
        chosen = (gains + temperature * rng.gumbel(size=gains.shape)).argmax(axis=1)

        designs[:, run] = candidates[each, chosen]
        pair = np.stack([U[each, chosen], U[:, 0]], axis=1)
        weights = np.array(
            [[1 - old[:, 0], cross[each, chosen]], [cross[each, chosen], -1 - new[each, chosen]]]
        )
        V -= pair.swapaxes(1, 2) @ (np.moveaxis(weights / ratio[each, chosen], 2, 0) @ pair)
