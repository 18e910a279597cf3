"""What every method offers: a cross-validation over all its settings, and a fit at one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.notes import Note
from calfold.predict.domain import Projection, principal_projection
from calfold.predict.regression import Regression


@dataclass(frozen=True)
class Setting:
    label: str = ""
    components: int | None = None
    penalty: float | None = None


@dataclass(frozen=True)
class Structure:
    """What a fit shows of its training rows. A method leaves out what it does not know."""

    projection: Projection
    p: float | None = None  # parameters, intercept included
    leverage: Floats | None = None
    vip: Floats | None = None


class Regressor(ABC):
    settings: tuple[Setting, ...] = (Setting(),)
    ordered = False  # whether the settings run from simple to complex
    scale = False
    notes: tuple[Note, ...] = ()  # on the last fit

    @abstractmethod
    def fit(self, X: Floats, y: Floats, setting: int) -> Regression: ...

    def project(self, X: Floats, y: Floats, setting: int) -> Projection:
        """The space in which T² and Q are measured."""
        return principal_projection(X, self.scale)

    def describe(self, X: Floats, y: Floats, setting: int) -> Structure:
        return Structure(self.project(X, y, setting))

    def cross_validate(self, X: Floats, Y: Floats, folds: Sequence[Ints]) -> Floats:
        """Predictions (n, m, settings) for the rows that `folds` hold out; NaN where there can be none.

        This plain loop is the definition. The linear methods give the same numbers sooner.
        """
        predictions = np.full((*Y.shape, len(self.settings)), np.nan)
        for held in folds:
            X_train, Y_train = np.delete(X, held, axis=0), np.delete(Y, held, axis=0)
            for response, setting in np.ndindex(predictions.shape[1:]):
                regression = self.fit(X_train, Y_train[:, response], setting)
                predictions[held, response, setting] = regression.predict(X[held])
        return predictions

    def fitted_values(self, X: Floats, y: Floats) -> Floats:
        """(n, settings), or NaN where that would take a fit for each setting."""
        return np.full((len(y), len(self.settings)), np.nan)
