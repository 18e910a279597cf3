"""Ridge regression."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.papers import Paper
from calfold.config.section import Candidates, Positive
from calfold.engine import ridge
from calfold.engine.path import Path
from calfold.methods.linear import LinearMethod
from calfold.methods.method import Cite, Setting
from calfold.methods.regressor import SpectralMethod, Structure


class Ridge(LinearMethod, SpectralMethod):
    """Ridge regression: RSS + λ‖b‖², with a free intercept."""

    method: Literal["ridge"]
    penalties: Candidates[Positive] = tuple(float(f"{m}e{e}") for e in range(-8, 5) for m in (1, 3))
    """The values of λ to try."""

    words = "ridge regression"
    paper = Paper(
        "hoerl1970",
        author="Hoerl, A. E. and Kennard, R. W.",
        year="1970",
        title="Ridge regression: biased estimation for nonorthogonal problems",
        journal="Technometrics",
        volume="12",
        pages="55--67",
        doi="10.1080/00401706.1970.10488634",
    )
    order = "penalty"

    def settings(self) -> tuple[Setting, ...]:
        penalties = sorted(set(self.penalties), reverse=True)
        return tuple(Setting(f"penalty {value:.6g}", {"penalty": value}) for value in penalties)

    def path(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Path:
        return ridge.fit(X, y, [each.values["penalty"] for each in settings], self.scale)

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        return ridge.cross_validate(X, Y, folds, [each.values["penalty"] for each in settings], self.scale)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        projection = self.project(X, y, setting)
        U, s, _ = np.linalg.svd((X - projection.centre) / projection.scale, full_matrices=False)
        leverage = 1 / len(X) + np.square(U) @ (s**2 / (s**2 + setting.values["penalty"]))
        return Structure(projection, float(leverage.sum()), leverage)

    def describe_search(self, cite: Cite) -> str:
        low = min(self.penalties)
        high = max(self.penalties)
        if len(self.penalties) > 1:
            penalties = f"{len(self.penalties)} penalties from {low:g} to {high:g}"
        else:
            penalties = f"a penalty of {low:g}"
        return f"{super().describe_search(cite)} with {penalties}"
