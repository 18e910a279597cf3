"""How like the calibration rows a sample is: Hotelling's T² within the model's space, and Q off it."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.tracing import namespace
from calfold.engine.standardise import standardise


@dataclass(frozen=True)
class Projection:
    """The space of a model's scores."""

    centre: Floats  # (p,)
    scale: Floats  # (p,)
    rotations: Floats  # (p, A); the calibration scores are uncorrelated, with unit variance
    loadings: Floats | None  # (p, A); None where the scores span every predictor

    def decompose(self, X: Floats) -> tuple[Floats, Floats]:
        """Return each row's scores, and the residual that they leave of the scaled row."""
        Z = (X - self.centre) / self.scale
        scores = Z @ self.rotations
        if self.loadings is None or scores.shape[1] == Z.shape[1]:
            Z -= Z  # nothing is left, but a row that is not finite must stay so
        else:
            Z -= scores @ self.loadings.T
        return scores, Z

    def distances(self, X: Floats) -> tuple[Floats, Floats]:
        """Return T² and Q of each row."""
        scores, left = self.decompose(X)
        xp = namespace(X)
        return xp.vecdot(scores, scores), xp.vecdot(left, left)

    @property
    def deviations(self) -> Floats:
        """The standard deviations of the scores, in the units of the scaled rows."""
        assert self.loadings is not None
        return np.linalg.norm(self.loadings, axis=0)

    def leverage(self, X: Floats, n: int) -> Floats:
        """Return each row's leverage in a fit on n rows."""
        return 1 / n + self.distances(X)[0] / (n - 1)


def centre_and_scale(X: Floats, scale: bool) -> tuple[Floats, Floats]:
    """Return each column's mean, and its standard deviation if `scale` is set, or else 1."""
    data = standardise(X, scale)
    return data.centre, data.scale


def whitening_projection(X: Floats) -> Projection:
    """Project onto all dimensions of a full-rank X, so that T² is the squared Mahalanobis distance."""
    centre, scale = centre_and_scale(X, True)
    R = np.linalg.qr((X - centre) / scale, mode="r")
    return Projection(centre, scale, np.linalg.inv(R) * np.sqrt(len(X) - 1), None)


def principal_projection(X: Floats, scale: bool, share: float = 0.999, most: int = 10) -> Projection:
    """Project onto the principal components that hold `share` of the variance, and at most `most`."""
    centre, spread = centre_and_scale(X, scale)
    Z = (X - centre) / spread
    wide = Z.shape[1] > len(Z)
    squares, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    squares = squares[::-1]
    vectors = vectors[:, ::-1]
    enough = int(np.searchsorted(squares.cumsum(), share * squares.sum())) + 1
    largest = squares[: min(enough, most, max(len(X) // 2, 2))]
    s = np.sqrt(largest[largest > 1e-13 * squares[0]])  # singular values
    V = vectors[:, : len(s)]
    if wide:
        V = Z.T @ V / s
    deviations = s / np.sqrt(len(X) - 1)
    return Projection(centre, spread, V / deviations, V * deviations)
