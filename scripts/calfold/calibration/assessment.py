"""A model fitted at its chosen setting, with all that it takes to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calfold.base.arrays import Bools, Floats
from calfold.base.tracing import namespace
from calfold.calibration.interval import Interval, NewSeason
from calfold.calibration.transfer import Transfer
from calfold.methods.design import Design
from calfold.methods.fitted import Fitted, FittedRegressor, Preprocessing
from calfold.methods.projection import Projection
from calfold.methods.transforms import TRANSFORMS
from calfold.preprocessing.artefacts import Artefacts, Signal
from calfold.read.dataset import Predictors, first_block_of

LEVELS = (0.95, 0.99)  # of each limit; past the last, a sample is flagged


@dataclass(frozen=True)
class Domain:
    """The limits within which a sample is like the calibration samples."""

    projection: Projection
    n: int
    t2_calibration: tuple[float, ...]  # one limit for each of LEVELS
    t2_new: tuple[float, ...]
    q: tuple[float, ...]  # of a new sample
    q_calibration: tuple[float, ...] = ()
    prediction: tuple[float, ...] = (-np.inf, np.inf)  # somewhat wider than the references' range
    artefacts: Artefacts | None = None
    signal: Signal | None = None
    covariates: tuple[tuple[float, float], ...] = ()  # somewhat wider than each one's range


@dataclass(frozen=True)
class Measures:
    """The numbers of an `Assessment`, and the rows that exceed each limit, by the name of its flag."""

    prediction: Floats
    lower: Floats
    upper: Floats
    t2: Floats
    q: Floats
    flags: dict[str, Bools]


@dataclass(frozen=True)
class Assessment:
    """Some samples' predictions and intervals, in the original unit, and how far each can be trusted."""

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
class Calibration:
    """A fitted model with its limits and interval, and any corrections for another instrument."""

    model: Fitted
    preprocessing: Preprocessing  # for T² and Q: the model's own, or that of a blend's baseline
    predictors: Predictors
    transform: str
    domain: Domain
    interval: Interval
    transfers: tuple[Transfer, ...] = ()  # of an adapted model: from its instrument to the first, in order
    line: tuple[float, float] = (0.0, 1.0)  # of an adapted model: an intercept and slope, on the fitted scale
    new_season: NewSeason | None = None  # None unless the errors in a new season were clearly larger

    @property
    def takes(self) -> Predictors:
        """The columns that new samples must have."""
        return self.transfers[0].predictors if self.transfers else self.predictors

    @property
    def design(self) -> Design | None:
        """The model's terms, if it is a response surface."""
        return self.model.preprocessing.design if isinstance(self.model, FittedRegressor) else None

    @property
    def block(self) -> str | None:
        """The name of the last predictor, if that holds a design's blocks."""
        return self.takes.names[-1] if self.design and self.design.has_blocks else None

    def transferred(self, X: Floats) -> Floats:
        """Return new samples as the instrument that the model was fitted on would have measured them."""
        for transfer in self.transfers:
            X = transfer(X)
        return X

    def preprocess(self, inputs: Floats) -> Floats:
        """Return transferred samples as T² and Q take them."""
        return self.preprocessing.apply(inputs, self.predictors)

    def seen(self, X: Floats) -> Floats:
        """Transfer and preprocess new samples."""
        return self.preprocess(self.transferred(X))

    def predict(self, inputs: Floats) -> Floats:
        """Predict transferred samples, on the fitted scale."""
        return self._on_line(self.model.predict(inputs, self.predictors))

    def _on_line(self, z: Floats) -> Floats:
        intercept, slope = self.line
        return intercept + slope * z

    def in_new_season(self, columns: Mapping[str, Sequence[str]], n: int) -> Bools:
        """Tell which of n samples need the wider interval, from the columns of text beside them."""
        if self.new_season is None:
            return np.zeros(n, dtype=bool)
        return self.new_season.is_new(columns, n)

    def assess(self, X: Floats, in_new_season: Bools | bool = True) -> Assessment:
        """Predict new samples, each with its interval, and flag those that lie outside the calibration."""
        found = self.measure(X, in_new_season)
        return Assessment(
            found.prediction, found.lower, found.upper, found.t2, found.q, name_flags(found.flags)
        )

    def measure(self, X: Floats, in_new_season: Bools | bool = True) -> Measures:
        """Do the arithmetic of `assess`. An export traces this, so X may be a traced array."""
        inputs = self.transferred(X)
        preprocessed = self.preprocess(inputs)
        if isinstance(self.model, FittedRegressor):  # which spares it the same preprocessing again
            z = self._on_line(self.model.regression.predict(preprocessed))
        else:
            z = self.predict(inputs)
        t2, q = self.domain.projection.distances(preprocessed)
        width = self.half_widths(z, t2, q, in_new_season, preprocessed)
        inverse = TRANSFORMS[self.transform].inverse
        prediction = inverse(z)
        flags = self._flags(inputs, prediction, t2, q)
        return Measures(prediction, inverse(z - width), inverse(z + width), t2, q, flags)

    def half_widths(
        self, z: Floats, t2: Floats, q: Floats, in_new_season: Bools | bool = True, X: Floats | None = None
    ) -> Floats:
        """Return the half-width of each sample's interval, on the fitted scale."""
        own = self.interval.half_widths(z, t2, q, self.domain.n, X)
        if self.new_season is None:
            return own
        xp = namespace(z)
        return xp.where(xp.asarray(in_new_season), xp.sqrt(own**2 + self.new_season.added**2), own)

    def _flags(self, inputs: Floats, prediction: Floats, t2: Floats, q: Floats) -> dict[str, Bools]:
        """Tell for each limit, by its flag's name, which rows exceed it."""
        domain = self.domain
        low, high = domain.prediction
        flags = {
            "T2": t2 > domain.t2_new[-1],
            "Q": q > domain.q[-1],
            "prediction": (prediction < low) | (prediction > high),
        }
        if self.design is not None:
            flags["range"] = ~self.design.covers(inputs)
        constraints = self.predictors.constraints
        if constraints is not None:
            flags["constraint"] = ~constraints.hold(inputs)
        if domain.covariates:
            lowest, highest = np.transpose(domain.covariates)
            values = inputs[:, len(self.predictors.names) - len(lowest) :]
            flags["covariate"] = namespace(inputs).any((values < lowest) | (values > highest), axis=1)
        scans = first_block_of(inputs, self.predictors)
        if domain.artefacts is not None:
            spike, shift = domain.artefacts.measure(scans)
            flags["spike"] = spike > domain.artefacts.spike_limit
            flags["shift"] = shift > domain.artefacts.shift_limit
        if domain.signal is not None:
            flags["signal"] = domain.signal.exceeded(scans)
        return flags


def name_flags(flags: Mapping[str, Bools]) -> NDArray[np.object_]:
    """Return for each row the flags that it raises, as text."""
    rows = len(next(iter(flags.values())))
    names = np.full(rows, "", dtype=object)
    for name, raised in flags.items():
        names[raised] = [f"{earlier}, {name}" if earlier else name for earlier in names[raised]]
    return names
