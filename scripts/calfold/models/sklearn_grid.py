"""A scikit-learn regressor over a grid of parameters."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from calfold.arrays import Floats
from calfold.models.regressor import Regressor, Setting
from calfold.notes import Note
from calfold.predict.estimator import Estimator
from calfold.preprocessing.step import describe_parameter


class SklearnGrid(Regressor):
    def __init__(self, estimator: str, points: Sequence[dict[str, Any]], scale: bool, seed: int) -> None:
        self.estimator, self.points, self.scale, self.seed = estimator, points, scale, seed
        labels = (", ".join(itertools.starmap(describe_parameter, point.items())) for point in points)
        self.settings = tuple(map(Setting, labels))

    def fit(self, X: Floats, y: Floats, setting: int) -> Estimator:
        estimator = Estimator(self.estimator, self.points[setting], self.scale, self.seed, X, y)
        text = f"{self.estimator} did not converge. Raise max_iter in its grid, or set scale: true."
        self.notes = () if estimator.trained.converged else (Note("fit", text, warning=True),)
        return estimator

    def only(self, settings: range) -> "SklearnGrid":
        return SklearnGrid(self.estimator, [self.points[index] for index in settings], self.scale, self.seed)


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
