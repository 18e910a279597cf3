"""A model fitted at its chosen setting, with all that it takes to predict."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calfold.base.arrays import Bools, Floats
from calfold.calibration.artefacts import Artefacts, Signal
from calfold.calibration.interval import Interval
from calfold.calibration.transfer import Transfer
from calfold.methods.fitted import Fitted
from calfold.methods.projection import Projection
from calfold.methods.transforms import TRANSFORMS
from calfold.read.dataset import Predictors

LEVELS = (0.95, 0.99)  # of each limit; past the last, a sample is flagged


@dataclass(frozen=True)
class Domain:
    projection: Projection
    n: int
    t2_calibration: tuple[float, ...]  # one limit for each of LEVELS
    t2_new: tuple[float, ...]
    q: tuple[float, ...]  # of a new sample
    q_calibration: tuple[float, ...] = ()
    prediction: tuple[float, ...] = (-np.inf, np.inf)  # somewhat wider than the references' range
    artefacts: Artefacts | None = None
    signal: Signal | None = None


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


@dataclass(frozen=True, kw_only=True)
class Calibration(Fitted):
    predictors: Predictors
    transform: str
    domain: Domain
    interval: Interval
    transfers: tuple[Transfer, ...] = ()  # of an adapted model: from its instrument to the first, in order
    line: tuple[float, float] = (0.0, 1.0)  # of an adapted model: an intercept and slope, on the fitted scale

    @property
    def takes(self) -> Predictors:
        """The columns that new samples must have."""
        return self.transfers[0].predictors if self.transfers else self.predictors

    def transferred(self, X: Floats) -> Floats:
        for transfer in self.transfers:
            X = transfer(X)
        return X

    def seen(self, X: Floats) -> Floats:
        """New samples, as the regression takes them."""
        return self.preprocess(self.transferred(X), self.predictors)

    def corrected(self, transferred: Floats, preprocessed: Floats | None = None) -> Floats:
        return self.line[0] + self.line[1] * self.predict(transferred, self.predictors, preprocessed)

    def assess(self, X: Floats) -> Assessment:
        X, domain, inverse = self.transferred(X), self.domain, TRANSFORMS[self.transform].inverse
        Z = self.preprocess(X, self.predictors)
        z = self.corrected(X, Z)
        t2, q = domain.projection.distances(Z)
        width, prediction = self.interval.half_widths(z, t2, q, domain.n), inverse(z)
        flags = {"T2": t2 > domain.t2_new[-1], "Q": q > domain.q[-1]}
        flags["prediction"] = (prediction < domain.prediction[0]) | (prediction > domain.prediction[1])
        if self.design is not None and not self.members:
            flags["range"] = ~self.design.covers(X)
        if (artefacts := domain.artefacts) is not None:
            spike, shift = artefacts.measure(X)
            flags |= {"spike": spike > artefacts.spike_limit, "shift": shift > artefacts.shift_limit}
        if domain.signal is not None:
            flags["signal"] = domain.signal.exceeded(X)
        return Assessment(prediction, inverse(z - width), inverse(z + width), t2, q, name_flags(flags))


def name_flags(flags: Mapping[str, Bools]) -> NDArray[np.object_]:
    """For each row, the flags that it raises, as text."""
    names = np.full(len(next(iter(flags.values()))), "", dtype=object)
    for name, raised in flags.items():
        names[raised] = [f"{earlier}, {name}" if earlier else name for earlier in names[raised]]
    return names
