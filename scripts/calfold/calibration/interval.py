"""A sample's 95% prediction interval, on the fitted scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.names import matching_names
from calfold.base.tracing import namespace
from calfold.engine.posterior import Posterior
from calfold.read.columns.seasons import are_seen

_BEYOND_RANGE = 2  # the half-width grows by this multiple of the distance


def spread_terms(fitted: Floats, t2: Floats, q: Floats, typical: tuple[float, ...]) -> Floats:
    """Return the four terms (n, 4) that the logarithm of an error's size is regressed on.

    The prediction has one slope below its median and one above, since errors often grow at both ends.
    """
    median, reach, usual_t2, usual_q = typical
    xp = namespace(fitted)
    level = _asinh((fitted - median) / reach)
    terms = [xp.minimum(level, 0), xp.maximum(level, 0), xp.log(t2 + usual_t2), xp.log(q + usual_q)]
    return xp.stack(terms, axis=1)


def _asinh(x: Floats) -> Floats:
    """Return the inverse hyperbolic sine, which ONNX Runtime has in single precision only."""
    xp = namespace(x)
    return xp.sign(x) * xp.log(abs(x) + xp.sqrt(x * x + 1))


@dataclass(frozen=True)
class Spread:
    """How the size of an error follows the prediction, T² and Q, within the ranges that they had."""

    typical: tuple[float, ...]  # the prediction's median and half its interquartile range; median T² and Q
    low: tuple[float, ...]
    high: tuple[float, ...]
    centre: tuple[float, ...]
    slopes: tuple[float, ...]

    def factor(self, fitted: Floats, t2: Floats, q: Floats) -> Floats:
        """Return each sample's expected size of error, relative to a typical sample's."""
        xp = namespace(fitted)
        terms = xp.clip(
            spread_terms(fitted, t2, q, self.typical), xp.asarray(self.low), xp.asarray(self.high)
        )
        return xp.exp((terms - np.array(self.centre)) @ np.array(self.slopes))


@dataclass(frozen=True)
class Interval:
    """How wide a model's prediction intervals are."""

    method: Literal["t", "conformal", "kriging", "undefined"]
    half_width: float | None  # of a typical sample
    reason: str = ""  # why it is undefined
    spread: Spread | None = None
    calibrated: tuple[float, float] | None = None  # the references' range, beyond which the interval widens
    posterior: Posterior | None = None  # of kriging

    def half_widths(self, fitted: Floats, t2: Floats, q: Floats, n: int, X: Floats | None = None) -> Floats:
        """Return each sample's half-width, for a model fitted on n rows; NaN if it is undefined.

        Kriging needs the preprocessed samples X. Without them, each gets a typical sample's.
        """
        xp = namespace(fitted)
        factor = xp.ones_like(fitted) if self.spread is None else self.spread.factor(fitted, t2, q)
        if self.posterior is not None and X is not None:
            factor = self.posterior.run_sd(X) / self.posterior.typical_sd
        if self.method == "t":  # the fit's own error comes from all rows, and does not shrink with the spread
            factor = xp.sqrt(factor**2 + xp.maximum(factor, 1) ** 2 * (1 / n + t2 / (n - 1)))
        half_widths = factor * (np.nan if self.half_width is None else self.half_width)
        if self.calibrated is None:
            return half_widths
        beyond = abs(fitted - xp.clip(fitted, *self.calibrated))
        return half_widths + _BEYOND_RANGE * beyond


@dataclass(frozen=True)
class NewSeason:
    """How much wider the interval is in a season that the model has not seen."""

    column: str | None  # that names a sample's season; None for a log, where each new sample is of a new run
    seen: tuple[str, ...]
    added: float  # to the half-width, in squares: the season's error is independent of the sample's own

    def cells(self, columns: Mapping[str, Sequence[str]]) -> Sequence[str] | None:
        """Find the seasons among the columns beside some samples. Return None if they are not given."""
        headers = list(columns)
        matches = matching_names(self.column, headers) if self.column else []
        return columns[headers[matches[0]]] if matches else None

    def is_new(self, columns: Mapping[str, Sequence[str]], n: int) -> Bools:
        """Tell which of n samples are not known to be from a season that the model has seen."""
        cells = self.cells(columns)
        if self.column is None or cells is None:
            return np.ones(n, dtype=bool)
        return ~are_seen(self.column, cells, self.seen)
