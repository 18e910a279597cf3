"""How like the calibration rows a sample is: Hotelling's T² within the model's space, and Q off it."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.standardise import standardise


@dataclass(frozen=True)
class Projection:
    centre: Floats  # (p,)
    scale: Floats  # (p,)
    rotations: Floats  # (p, A); the calibration scores are uncorrelated, with unit variance
    loadings: Floats | None  # (p, A); None where the scores span every predictor

    def decompose(self, X: Floats) -> tuple[Floats, Floats]:
        """Each row's scores, and what they leave of the scaled row."""
        Z = (X - self.centre) / self.scale
        scores = Z @ self.rotations
        Z -= Z if self.loadings is None or scores.shape[1] == Z.shape[1] else scores @ self.loadings.T
        return scores, Z

    def distances(self, X: Floats) -> tuple[Floats, Floats]:
        """T² and Q of each row."""
        scores, left = self.decompose(X)
        return np.vecdot(scores, scores), np.vecdot(left, left)

    @property
    def deviations(self) -> Floats:
        """Of the scores, in the units of the scaled rows."""
        assert self.loadings is not None
        return np.linalg.norm(self.loadings, axis=0)

    def leverage(self, X: Floats, n: int) -> Floats:
        return 1 / n + self.distances(X)[0] / (n - 1)


def centre_and_scale(X: Floats, scale: bool) -> tuple[Floats, Floats]:
    data = standardise(X, scale)
    return data.centre, data.scale


def whitening_projection(X: Floats) -> Projection:
    """All dimensions of a full-rank X, so that T² is the squared Mahalanobis distance."""
    centre, scale = centre_and_scale(X, True)
    R = np.linalg.qr((X - centre) / scale, mode="r")
    return Projection(centre, scale, np.linalg.inv(R) * np.sqrt(len(X) - 1), None)


def principal_projection(X: Floats, scale: bool, share: float = 0.999, most: int = 10) -> Projection:
    """The principal components that hold `share` of the variance, for methods without scores of their own."""
    centre, spread = centre_and_scale(X, scale)
    Z = (X - centre) / spread
    wide = Z.shape[1] > len(Z)
    squares, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    squares, vectors = squares[::-1], vectors[:, ::-1]
    count = min(int(np.searchsorted(squares.cumsum(), share * squares.sum())) + 1, most, max(len(X) // 2, 2))
    s = np.sqrt(squares[:count][squares[:count] > 1e-13 * squares[0]])
    V = Z.T @ vectors[:, : len(s)] / s if wide else vectors[:, : len(s)]
    deviations = s / np.sqrt(len(X) - 1)
    return Projection(centre, spread, V / deviations, V * deviations)
