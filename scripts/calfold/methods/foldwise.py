"""What the methods share that fit anew in each fold, but once for all their settings."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.engine.layout import other_rows
from calfold.methods.method import Setting, SpectralMethod


class FoldwiseMethod(SpectralMethod):
    shares_work = True
    refits_shuffles = True

    def predict_settings(self, X: Floats, y: Floats, new: Floats, settings: Sequence[Setting]) -> Floats:
        """(len(new), settings), from a fit on X and y."""
        return np.column_stack([self.fit(X, y, setting).predict(new) for setting in settings])

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        predictions = np.full((*Y.shape, len(settings)), np.nan)
        for held in folds:
            train = other_rows(held, len(X))
            X_train = X[train]
            for response, y in enumerate(Y[train].T):
                predictions[held, response] = self.predict_settings(X_train, y, X[held], settings)
        return predictions

    def check_size(self, rows: int, columns: int) -> None:
        if rows < 2:
            raise InputError("a fold leaves one row to train on, which is too few. Add samples or folds.")

    def seconds(self, megabytes: float) -> float:
        return 0.003 + 0.004 * megabytes

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        return (19, False) if asked is None else (asked, True)
