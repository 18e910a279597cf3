"""What the linear methods share: one fit of the engine serves every setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.path import Path
from calfold.methods.method import Setting
from calfold.methods.regressor import Regressor


@dataclass(frozen=True)
class Linear:
    """A linear fit: ŷ = y_mean + (x − centre) · coefficients."""

    centre: Floats
    coefficients: Floats
    y_mean: float
    kind: Literal["linear"] = "linear"

    @property
    def intercept(self) -> float:
        return float(self.y_mean - self.centre @ self.coefficients)

    def predict(self, X: Floats) -> Floats:
        return self.y_mean + (X - self.centre) @ self.coefficients


class LinearMethod(Regressor):
    """A regressor whose fit is a vector of coefficients."""

    stored = Linear
    shares_work = True

    def path(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Path:
        """Fit a path of models that ends with these settings."""
        raise NotImplementedError

    def fit(self, X: Floats, y: Floats, setting: Setting) -> Linear:
        path = self.path(X, y, [setting])
        coefficients = path.coefficients[-1] if len(path.coefficients) else np.zeros(X.shape[1])
        return Linear(path.centre, coefficients, path.y_mean)

    def fitted_values(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Floats:
        return self.path(X, y, settings).predict(X)
