"""The linear models that a fit returns."""

from dataclasses import dataclass

from calfold.base.arrays import Floats


@dataclass(frozen=True)
class Path:
    """One linear model for each of S settings: component counts 1 to S, or penalties."""

    centre: Floats  # (p,)
    scale: Floats  # (p,); ones without autoscaling, and for a constant column
    y_mean: float
    coefficients: Floats  # (S, p), in the units of the raw X
    rotations: Floats | None = None  # (p, S); the scores are ((X − centre) / scale) @ rotations
    loadings: Floats | None = None  # (p, S)
    weights: Floats | None = None  # (p, S), orthonormal; PLS only

    def predict(self, X: Floats) -> Floats:
        """Return predictions (n, S) for the rows of X (n, p)."""
        return self.y_mean + (X - self.centre) @ self.coefficients.T
