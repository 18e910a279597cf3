"""A fitted regression on preprocessed predictors."""

from dataclasses import dataclass

from calfold.arrays import Floats
from calfold.predict.estimator import Estimator


@dataclass(frozen=True)
class Linear:
    centre: Floats
    coefficients: Floats
    y_mean: float

    def predict(self, X: Floats) -> Floats:
        return self.y_mean + (X - self.centre) @ self.coefficients


Regression = Linear | Estimator
