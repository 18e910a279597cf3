"""A model fitted at its chosen setting, with all that it takes to predict."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from calfold.arrays import Bools, Floats
from calfold.predict.design import Design
from calfold.predict.domain import Domain
from calfold.predict.regression import Regression
from calfold.predict.transforms import TRANSFORMS
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import FittedStep, apply_chain
from calfold.read.dataset import Predictors


@dataclass(frozen=True)
class Interval:
    """A sample's 95% prediction interval, on the fitted scale."""

    method: Literal["t", "conformal", "undefined"]
    half_width: float | None  # a t interval widens it by √(1 + leverage)
    reason: str = ""  # why it is undefined


@dataclass(frozen=True)
class Assessment:
    prediction: Floats
    lower: Floats  # NaN where the interval is undefined
    upper: Floats
    t2: Floats
    q: Floats
    outside: Bools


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
        width = np.full(len(X), np.nan if self.interval.half_width is None else self.interval.half_width)
        if self.interval.method == "t":
            width *= np.sqrt(1 + domain.projection.leverage(Z, domain.n))
        outside = (t2 > domain.t2_new[-1]) | (q > domain.q[-1])
        if self.design is not None:
            outside |= ~self.design.covers(X)
        return Assessment(inverse(z), inverse(z - width), inverse(z + width), t2, q, outside)
