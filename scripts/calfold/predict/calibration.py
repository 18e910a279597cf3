"""A model fitted at its chosen setting, with all that it takes to predict."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calfold.arrays import Bools, Floats
from calfold.predict.design import Design
from calfold.predict.domain import Domain
from calfold.predict.interval import Interval
from calfold.predict.regression import Regression
from calfold.predict.transforms import TRANSFORMS
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import FittedStep, apply_chain
from calfold.read.dataset import Predictors


@dataclass(frozen=True)
class Assessment:
    prediction: Floats
    lower: Floats  # NaN where the interval is undefined
    upper: Floats
    t2: Floats
    q: Floats
    flag: NDArray[np.object_]  # why a sample is outside; empty if it is not

    @property
    def outside(self) -> Bools:
        return self.flag != ""


@dataclass(frozen=True)
class Calibration:
    predictors: Predictors
    design: Design | None
    steps: tuple[FittedStep, ...]
    regression: Regression
    transform: str
    domain: Domain
    interval: Interval

    def preprocess(self, X: Floats) -> Floats:
        if self.design is not None:
            return self.design.expand(X)
        return apply_chain(self.steps, X, axis_of(self.predictors))[0]

    def assess(self, X: Floats) -> Assessment:
        Z, domain, inverse = self.preprocess(X), self.domain, TRANSFORMS[self.transform].inverse
        z = self.regression.predict(Z)
        t2, q = domain.projection.distances(Z)
        width, prediction = self.interval.half_widths(z, t2, q, domain.n), inverse(z)
        flags = {"T2": t2 > domain.t2_new[-1], "Q": q > domain.q[-1]}
        flags["prediction"] = (prediction < domain.prediction[0]) | (prediction > domain.prediction[1])
        if self.design is not None:
            flags["range"] = ~self.design.covers(X)
        if (artefacts := domain.artefacts) is not None:
            spike, shift = artefacts.measure(X)
            flags |= {"spike": spike > artefacts.spike_limit, "shift": shift > artefacts.shift_limit}
        return Assessment(prediction, inverse(z - width), inverse(z + width), t2, q, name_flags(flags))


def name_flags(flags: Mapping[str, Bools]) -> NDArray[np.object_]:
    """For each row, the flags that it raises, as text."""
    names = np.full(len(next(iter(flags.values()))), "", dtype=object)
    for name, raised in flags.items():
        names[raised] = [f"{earlier}, {name}" if earlier else name for earlier in names[raised]]
    return names
