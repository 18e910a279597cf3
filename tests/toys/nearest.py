"""A toy method: the mean reference of the nearest calibration samples."""

from dataclasses import dataclass
from typing import Literal

from calfold.base.arrays import Floats
from calfold.base.papers import Paper
from calfold.methods.method import Setting
from calfold.methods.regressor import SpectralMethod


@dataclass(frozen=True)
class Neighbours:
    X: Floats
    y: Floats
    count: int
    kind: Literal["neighbours"] = "neighbours"

    def predict(self, X):
        distances = ((X[:, None] - self.X) ** 2).sum(axis=2)
        return self.y[distances.argsort(axis=1)[:, : self.count]].mean(axis=1)


class Nearest(SpectralMethod):
    """Nearest neighbours."""

    method: Literal["nearest"]
    neighbours: tuple[int, ...] = (9,)
    """The counts to try."""

    words = "the mean of the nearest neighbours"
    paper = Paper(
        "cover1967",
        author="Cover, T. and Hart, P.",
        year="1967",
        title="Nearest neighbor pattern classification",
    )
    stored = Neighbours
    order = "neighbours"

    def settings(self):
        return tuple(Setting(f"{count} neighbours", {"neighbours": count}) for count in self.neighbours)

    def fit(self, X, y, setting):
        return Neighbours(X, y, setting.values["neighbours"])
