"""A model that was given in Python: any object with `fit` and `predict`. No file ever holds one."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.methods.design import term_predictors
from calfold.methods.method import Cite, Setting
from calfold.methods.regressor import Regressor, Structure
from calfold.read.dataset import Predictors

NOT_STORED = "was given as a Python object, which no file holds"


@dataclass(frozen=True)
class SuppliedFit:
    """A fitted copy of the object."""

    method: "Supplied"
    estimator: Any

    def predict(self, X: Floats) -> Floats:
        if not len(X):
            return np.empty(0)
        columns = self.method.as_given(X)
        with self.method.blaming("predict"):
            y_hat = np.asarray(self.estimator.predict(columns), dtype=float).reshape(len(X))
        missing = np.count_nonzero(~np.isfinite(y_hat))
        if missing:
            raise InputError(
                f"{self.method.estimator}.predict gave NaN or infinity for {missing} of {len(X)} rows. "
                "Every row needs a number, so that all models are scored on the same rows."
            )
        return y_hat


class Supplied(Regressor):
    """The record of a model that `calibrate` was given as an object. A study file cannot run it."""

    method: Literal["python"]
    estimator: str
    """The object's class."""
    description: str = ""
    """The object as Python prints it."""
    _object: Any = None
    _headers: Mapping[str, Hashable] = {}  # by each column's name, in the order of the user's X
    _takes_frame: bool = False
    _order: tuple[int, ...] = ()
    _labels: tuple[Hashable, ...] = ()
    _seed: int = 0

    words = "a model given in Python"
    stored = SuppliedFit

    def holding(self, estimator: Any, headers: Mapping[str, Hashable], takes_frame: bool) -> Self:
        """Return the method with its object. That gets its columns in the order of `headers`."""
        method = self.model_copy()
        method._object = estimator
        method._headers = headers
        method._takes_frame = takes_frame
        return method

    def bind(self, predictors: Predictors, seed: int) -> Self:
        places = {name: place for place, name in enumerate(term_predictors(predictors, None).names)}
        names = [name for name in self._headers if name in places]
        bound = self.model_copy()
        bound._order = tuple(places[name] for name in names)
        bound._labels = tuple(self._headers[name] for name in names)
        bound._seed = seed
        return bound

    def check_size(self, rows: int, columns: int) -> None:
        if self._object is None:
            raise InputError(
                f"{self.estimator} {NOT_STORED}. Remove it from models, or pass it to calfold.calibrate."
            )

    def as_given(self, X: Floats) -> Any:
        """Copy some rows into the form of the user's X: its order of columns, and its type."""
        import pandas as pd

        values = X.take(self._order, axis=1)
        return pd.DataFrame(values, columns=list(self._labels)) if self._takes_frame else values

    @contextmanager
    def blaming(self, call: str) -> Iterator[None]:
        """Turn whatever the object raises into an error that names it."""
        try:
            yield
        except Exception as error:
            raise InputError(f"{self.estimator}.{call} raised {type(error).__name__}: {error}") from error

    def fit(self, X: Floats, y: Floats, setting: Setting) -> SuppliedFit:
        from sklearn.base import clone

        with self.blaming("fit"):
            estimator = clone(self._object, safe=False)
            parameters = estimator.get_params() if hasattr(estimator, "set_params") else {}
            unseeded = [
                name for name in parameters if name.endswith("random_state") and parameters[name] is None
            ]
            if unseeded:
                estimator.set_params(**dict.fromkeys(unseeded, self._seed))
            estimator.fit(self.as_given(X), y.copy())
        return SuppliedFit(self, estimator)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        note = Note("stored", f"A version keeps this model's results alone, since it {NOT_STORED}.")
        return Structure(self.project(X, y, setting), notes=(note,))

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        return asked or 0, asked is not None

    def describe(self) -> str:
        return f"{self.estimator}, given in Python"

    def describe_search(self, cite: Cite) -> str:
        return f"the Python object {self.description or self.estimator}, fitted afresh in every fold"
