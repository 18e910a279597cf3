"""Least squares."""

from collections.abc import Sequence
from typing import Any, Literal

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.engine import least_squares as engine
from calfold.engine.path import Path
from calfold.methods.linear import LinearMethod
from calfold.methods.method import Setting
from calfold.methods.projection import Projection, whitening_projection
from calfold.methods.regressor import SpectralMethod, Structure


class LeastSquares(LinearMethod):
    """What `ols` and `surface` share."""

    least_squares = True

    def path(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Path:
        return engine.fit(X, y)

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        return engine.cross_validate(X, Y, folds)

    def project(self, X: Floats, y: Floats, setting: Setting) -> Projection:
        aliased = engine.aliased_columns(X)
        if aliased:
            raise InputError(f"{len(aliased)} terms are aliased.")
        return whitening_projection(X)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        projection = whitening_projection(X)
        return Structure(projection, X.shape[1] + 1, projection.leverage(X, len(X)))


class Ols(LeastSquares, SpectralMethod):
    """Ordinary least squares."""

    method: Literal["ols"]

    words = "ordinary least squares"
