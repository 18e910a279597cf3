"""A method with a fit of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.methods.method import Method, Setting
from calfold.methods.projection import Projection, principal_projection
from calfold.preprocessing.declared import Chains, count_chains, expand_chains
from calfold.preprocessing.step import Chain


@dataclass(frozen=True)
class Structure:
    """What a fit shows of its training rows. A method leaves out what it does not know."""

    projection: Projection
    p: float | None = None  # parameters, intercept included
    leverage: Floats | None = None
    vip: Floats | None = None
    notes: tuple[Note, ...] = ()


class Regression(Protocol):
    """A fit, as it is stored: a dataclass of numbers and arrays, with a literal `kind` as its tag."""

    def predict(self, X: Floats) -> Floats: ...


class Regressor(Method):
    """A method with a fit of its own. A new one must give `words`, `stored` and `fit`, and nothing else."""

    stored: ClassVar[type]  # what `fit` returns

    def fit(self, X: Floats, y: Floats, setting: Setting) -> Regression:
        """Fit one setting to the preprocessed X (n, p) and the response y (n,)."""
        raise NotImplementedError

    def predict_settings(self, X: Floats, y: Floats, new: Floats, settings: Sequence[Setting]) -> Floats:
        """Fit each setting to X and y, and return its predictions for `new`: (len(new), settings)."""
        return np.column_stack([self.fit(X, y, setting).predict(new) for setting in settings])

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        """Predict the rows that `folds` hold out, for each column of Y: (n, m, settings), NaN if impossible.

        This plain loop is the definition. A method may give the same numbers sooner.
        """
        predictions = np.full((*Y.shape, len(settings)), np.nan)
        for held in folds:
            X_train = np.delete(X, held, axis=0)
            for response, y in enumerate(np.delete(Y, held, axis=0).T):
                predictions[held, response] = self.predict_settings(X_train, y, X[held], settings)
        return predictions

    def fitted_values(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Floats:
        """Return the fitted values (n, settings), or NaN where they would take a fit for each setting."""
        return np.full((len(y), len(settings)), np.nan)

    def project(self, X: Floats, y: Floats, setting: Setting) -> Projection:
        """Find the space in which T² and Q are measured."""
        return principal_projection(X, self.autoscales)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        """Find the projection of the final fit and, if known, its degrees of freedom and leverages."""
        return Structure(self.project(X, y, setting))

    def check_size(self, rows: int, columns: int) -> None:
        """Refuse, without fitting, what so many training rows and columns cannot support."""

    def edges(self, setting: Setting) -> list[str]:
        """Name each way in which a chosen setting sits at the edge of what was tried."""
        settings = self.settings()
        if self.order and len(settings) > 1 and setting in (settings[0], settings[-1]):
            return [f"The choice, {setting.label}"]
        return []


class SpectralMethod(Regressor):
    """A regressor that takes chains of preprocessing steps."""

    scale: bool = False
    """Divide each predictor by its standard deviation in the training rows."""
    preprocessing: Chains = ((),)
    """Alternative chains of steps, compared by cross-validation. `[]` is the raw data."""

    @property
    def autoscales(self) -> bool:
        return self.scale

    def chains(self) -> tuple[Chain, ...]:
        return expand_chains(self.preprocessing)

    def count_candidates(self) -> int:
        return self.count_settings() * count_chains(self.preprocessing)


def require_two_rows(rows: int) -> None:
    """Refuse a fold with a single training row."""
    if rows < 2:
        raise InputError("a fold leaves one row to train on, which is too few. Add samples or folds.")
