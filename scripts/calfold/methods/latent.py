"""What PLS and PCR share: a count of components, and scores."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from pydantic import model_validator

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.base.wording import count
from calfold.config.section import Count
from calfold.engine.path import Path
from calfold.methods.linear import LinearMethod
from calfold.methods.method import Cite, Setting
from calfold.methods.projection import Projection
from calfold.methods.regressor import SpectralMethod, Structure, require_two_rows
from calfold.preprocessing.step import Chain, describe_chain


class TooManyComponents(InputError):
    """The rows cannot support so many components. `most` is how many they can."""

    def __init__(self, cause: str, key: str, most: int) -> None:
        allowed = f"{most} or fewer" if most > 1 else str(most)
        super().__init__(f"{cause} Lower {key} to {allowed}.")
        self.most = most


class LatentMethod(LinearMethod, SpectralMethod):
    max_components: Count | None = None
    """Try 1 to this many components: 10, unless `components` is given."""
    components: Count | None = None
    """Use exactly this many components."""

    order = "components"
    engine: ClassVar[ModuleType]

    @model_validator(mode="before")
    @classmethod
    def _one_of_the_counts(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        given = [key for key in ("max_components", "components") if keys.get(key) is not None]
        if len(given) == 2:
            raise ValueError("Give max_components to choose a count, or components to fix it, not both.")
        return keys if given else keys | {"max_components": 10}

    @property
    def most(self) -> int:
        """The largest number of components to try."""
        return self.components or self.max_components or 0

    def settings(self) -> tuple[Setting, ...]:
        settings = []
        for components in range(self.components or 1, self.most + 1):
            label = "1 component" if components == 1 else f"{components} components"
            settings.append(Setting(label, {"components": components}))
        return tuple(settings)

    def count_settings(self) -> int:
        return self.max_components or 1

    def path(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Path:
        return self.engine.fit(X, y, settings[-1].values["components"], self.scale)

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        most = settings[-1].values["components"]
        return self.engine.cross_validate(X, Y, folds, most, self.scale)[:, :, most - len(settings) :]

    def fitted_values(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Floats:
        fitted = super().fitted_values(X, y, settings)
        beyond_rank = settings[-1].values["components"] - fitted.shape[1]
        fitted = np.pad(fitted, ((0, 0), (0, beyond_rank)), constant_values=np.nan)
        return fitted[:, -len(settings) :]

    def project(self, X: Floats, y: Floats, setting: Setting) -> Projection:
        return score_projection(self.path(X, y, [setting]), X)

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        path = self.path(X, y, [setting])
        projection = score_projection(path, X)
        components = len(path.coefficients)
        notes = []
        if components < setting.values["components"]:
            text = f"The variables selected on all calibration rows allow only {components} components."
            notes.append(Note("selection", text, warning=True))
        return Structure(projection, components + 1, projection.leverage(X, len(X)), notes=tuple(notes))

    def check_size(self, rows: int, columns: int) -> None:
        require_two_rows(rows)
        most = min(rows - 1, columns)
        if self.most <= most:
            return
        why = f"the predictors number {most}" if columns == most else f"a fold has only {rows} training rows"
        raise TooManyComponents(f"{self._key()} is {self.most}, but {why}.", self._key(), most)

    def check_rank(self, X: Floats, y: Floats, folds: Sequence[Ints], needed: int, chain: Chain) -> None:
        """Refuse X, the output of `chain`, if a fold's training rows allow fewer components than needed."""
        predictions = self.engine.cross_validate(X, y[:, None], folds, needed, self.scale)
        most = int(np.isfinite(predictions).all(axis=(0, 1)).sum())
        after = f"after {describe_chain(chain)}, " if chain else ""
        if not most:
            remedy = "Add samples that differ"
            if chain:
                remedy += ", or change the preprocessing"
            raise InputError(f"{after}the predictors do not vary among a fold's training rows. {remedy}.")
        if most < needed:
            cause = f"{after}a fold's training rows have only {count(most, 'independent dimension')}."
            raise TooManyComponents(cause, self._key(), most)

    def _key(self) -> str:
        """Return the key of the study file that gave the number of components."""
        return "components" if self.components else "max_components"

    def edges(self, setting: Setting) -> list[str]:
        return super().edges(setting) if setting.values["components"] == self.most else []

    def describe_search(self, cite: Cite) -> str:
        counts = count(self.most, "component")
        if self.count_settings() > 1:
            counts = f"1 to {counts}"
        return f"{super().describe_search(cite)} with {counts}"


def score_projection(path: Path, X: Floats) -> Projection:
    """Return the projection onto a path's scores, each scaled to unit variance in X."""
    assert path.rotations is not None and path.loadings is not None
    used = np.abs(path.rotations).sum(axis=0) > 0  # none is left once y is fitted exactly
    rotations = path.rotations[:, used]
    scores = ((X - path.centre) / path.scale) @ rotations
    spread = scores.std(axis=0, ddof=1)
    return Projection(path.centre, path.scale, rotations / spread, path.loadings[:, used] * spread)
