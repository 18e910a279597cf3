"""PLS, PCR, ridge and least squares, on the engine."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.engine import least_squares, pcr, pls, ridge
from calfold.engine.path import Path
from calfold.errors import InputError
from calfold.models.freedom import pls_degrees_of_freedom
from calfold.models.regressor import Regressor, Setting, Structure
from calfold.notes import Note
from calfold.predict.domain import Projection, principal_projection, whitening_projection
from calfold.predict.regression import Linear
from calfold.preprocessing.variables import importance_in_projection


class _PathRegressor(Regressor):
    """One engine fit serves every setting."""

    @abstractmethod
    def path(self, X: Floats, y: Floats, setting: int) -> Path:
        """A path that ends at this setting."""

    def fit(self, X: Floats, y: Floats, setting: int) -> Linear:
        path = self.path(X, y, setting)
        coefficients = path.coefficients[-1] if len(path.coefficients) else np.zeros(X.shape[1])
        return Linear(path.centre, coefficients, path.y_mean)

    def fitted_values(self, X: Floats, y: Floats) -> Floats:
        return self.path(X, y, len(self.settings) - 1).predict(X)


class Latent(_PathRegressor):
    ordered = True

    def __init__(self, method: str, counts: range, scale: bool) -> None:
        self.method, self.counts, self.scale = method, counts, scale
        self.settings = tuple(Setting(f"{a} component{'s' * (a > 1)}", components=a) for a in counts)

    def path(self, X: Floats, y: Floats, setting: int) -> Path:
        return (pls.fit if self.method == "pls" else pcr.fit)(X, y, self.counts[setting], self.scale)

    def cross_validate(self, X: Floats, Y: Floats, folds: Sequence[Ints]) -> Floats:
        engine = pls.cross_validate if self.method == "pls" else pcr.cross_validate
        return engine(X, Y, folds, self.counts[-1], self.scale)[:, :, self.counts[0] - 1 :]

    def fitted_values(self, X: Floats, y: Floats) -> Floats:
        fitted = super().fitted_values(X, y)
        beyond_rank = ((0, 0), (0, self.counts[-1] - fitted.shape[1]))
        return np.pad(fitted, beyond_rank, constant_values=np.nan)[:, self.counts[0] - 1 :]

    def project(self, X: Floats, y: Floats, setting: int) -> Projection:
        return _score_projection(self.path(X, y, setting), X)

    def describe(self, X: Floats, y: Floats, setting: int) -> Structure:
        path = self.path(X, y, setting)
        assert path.rotations is not None
        if (count := len(path.coefficients)) < self.counts[setting]:
            text = f"The variables selected on all calibration rows allow only {count} components."
            self.notes = (Note("selection", text, warning=True),)
        used = np.abs(path.rotations).sum(axis=0) > 0
        projection = _score_projection(path, X)
        leverage = projection.leverage(X, len(X))
        if self.method == "pcr":
            return Structure(projection, count + 1, leverage)
        p = pls_degrees_of_freedom(X, y, path, used)
        return Structure(projection, p, leverage, importance_in_projection(path, X, y))


def _score_projection(path: Path, X: Floats) -> Projection:
    assert path.rotations is not None and path.loadings is not None
    used = np.abs(path.rotations).sum(axis=0) > 0  # none is left once y is fitted exactly
    spread = (((X - path.centre) / path.scale) @ path.rotations[:, used]).std(axis=0, ddof=1)
    return Projection(
        path.centre, path.scale, path.rotations[:, used] / spread, path.loadings[:, used] * spread
    )


class Ridge(_PathRegressor):
    ordered = True

    def __init__(self, penalties: Sequence[float], scale: bool) -> None:
        self.penalties, self.scale = sorted(set(penalties), reverse=True), scale
        self.settings = tuple(Setting(f"penalty {value:.6g}", penalty=value) for value in self.penalties)

    def path(self, X: Floats, y: Floats, setting: int) -> Path:
        return ridge.fit(X, y, self.penalties[: setting + 1], self.scale)

    def cross_validate(self, X: Floats, Y: Floats, folds: Sequence[Ints]) -> Floats:
        return ridge.cross_validate(X, Y, folds, self.penalties, self.scale)

    def describe(self, X: Floats, y: Floats, setting: int) -> Structure:
        projection = principal_projection(X, self.scale)
        U, s, _ = np.linalg.svd((X - projection.centre) / projection.scale, full_matrices=False)
        leverage = 1 / len(X) + np.square(U) @ (s**2 / (s**2 + self.penalties[setting]))
        return Structure(projection, float(leverage.sum()), leverage)


class LeastSquares(_PathRegressor):
    def __init__(self, scale: bool = False) -> None:
        self.scale = scale  # it changes no least-squares prediction, but a variable selector uses it

    def path(self, X: Floats, y: Floats, setting: int) -> Path:
        return least_squares.fit(X, y)

    def cross_validate(self, X: Floats, Y: Floats, folds: Sequence[Ints]) -> Floats:
        return least_squares.cross_validate(X, Y, folds)

    def project(self, X: Floats, y: Floats, setting: int) -> Projection:
        if aliased := least_squares.aliased_columns(X):
            raise InputError(f"{len(aliased)} terms are aliased.")
        return whitening_projection(X)

    def describe(self, X: Floats, y: Floats, setting: int) -> Structure:
        projection = whitening_projection(X)
        return Structure(projection, X.shape[1] + 1, projection.leverage(X, len(X)))
