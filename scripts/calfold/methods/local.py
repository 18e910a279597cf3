"""Local PLS: a model for each new sample, from its neighbours."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.base.tracing import namespace
from calfold.base.wording import series
from calfold.config.section import Candidates, Count, Positive
from calfold.engine import local
from calfold.engine.kernels import evenly
from calfold.engine.scores import pls_rotations
from calfold.engine.standardise import standardise
from calfold.methods.foldwise import FoldwiseMethod
from calfold.methods.method import Cite, Setting

_GLOBAL_COMPONENTS = 25
_MOST_ROWS = 10_000  # among which neighbours are sought, so that time stays linear


@dataclass(frozen=True)
class Library:
    """The calibration samples from which each local model is fitted, as PLS scores and references."""

    centre: Floats  # (p,)
    rotations: Floats  # (p, A)
    scores: Floats  # (n, A)
    references: Floats  # (n,)
    neighbours: int
    bandwidth: float
    components: int
    kind: Literal["local"] = "local"

    holds: ClassVar = ("scores", "references")

    def predict(self, X: Floats) -> Floats:
        return self.predict_grid(X, self.neighbours, [self.bandwidth], [self.components])[:, 0, 0]

    def predict_grid(
        self, X: Floats, neighbours: int, bandwidths: Sequence[float], components: Sequence[int]
    ) -> Floats:
        """Predict X with each bandwidth and number of components: (n, bandwidths, components)."""
        if not self.scores.any():
            means = np.full((len(bandwidths), len(components)), self.references.mean())
            return namespace(X).ones_like(X[:, :1, None]) * means
        new = (X - self.centre) @ self.rotations
        return local.predict(self.scores, self.references, new, neighbours, bandwidths, components)


class Local(FoldwiseMethod):
    """Local PLS: each sample is predicted from its nearest calibration samples, weighted by distance."""

    method: Literal["local"]
    neighbours: Candidates[Count] = (200,)
    """How many, at most. Nearness is the Mahalanobis distance on 15 PLS scores."""
    bandwidths: Candidates[Positive] = (3.0, 1.0)
    """A weight falls by a factor of e over this many robust standard deviations of the distances."""
    components: Candidates[Count] = (4, 7, 10, 15, 20)
    """The local models with over half of this many components, and up to all of them, are averaged."""

    words = "locally weighted PLS regression"
    paper = Paper(
        "lesnoff2020",
        author="Lesnoff, M. and Metz, M. and Roger, J.-M.",
        year="2020",
        title="Comparison of locally weighted PLS strategies for regression and discrimination on "
        "agronomic NIR data",
        journal="Journal of Chemometrics",
        volume="34",
        pages="e3209",
        doi="10.1002/cem.3209",
    )
    stored = Library

    def settings(self) -> tuple[Setting, ...]:
        grid = dict.fromkeys(itertools.product(self.neighbours, self.bandwidths, self.components))
        settings = []
        for neighbours, bandwidth, components in grid:
            label = f"{neighbours} neighbours, bandwidth {bandwidth:g}, up to {components} components"
            values = {"neighbours": neighbours, "bandwidth": bandwidth, "components": components}
            settings.append(Setting(label, values))
        return tuple(settings)

    def count_settings(self) -> int:
        return len(self.neighbours) * len(self.bandwidths) * len(self.components)

    def fit(self, X: Floats, y: Floats, setting: Setting) -> Library:
        x = standardise(X, self.scale)
        Z = x.Z * x.weights if self.scale else x.Z
        components = min(max(_GLOBAL_COMPONENTS, *self.components), len(y) // 2)
        rotations = pls_rotations(Z, y, components) * x.weights[:, None]
        scores = x.Z @ rotations
        kept = evenly(len(y), _MOST_ROWS)
        return Library(x.centre, rotations, scores[kept], y[kept], **setting.values)

    def predict_settings(self, X: Floats, y: Floats, new: Floats, settings: Sequence[Setting]) -> Floats:
        library = self.fit(X, y, settings[0])
        grids = {k: library.predict_grid(new, k, self.bandwidths, self.components) for k in self.neighbours}
        columns = []
        for setting in settings:
            grid = grids[setting.values["neighbours"]]
            bandwidth = self.bandwidths.index(setting.values["bandwidth"])
            components = self.components.index(setting.values["components"])
            columns.append(grid[:, bandwidth, components])
        return np.column_stack(columns)

    def describe_search(self, cite: Cite) -> str:
        return (
            f"{super().describe_search(cite)} on up to {series(map(str, self.neighbours), 'or')} "
            "neighbours by the Mahalanobis distance between PLS scores, with the bandwidth of the weights "
            "and the number of components chosen by cross-validation"
        )
