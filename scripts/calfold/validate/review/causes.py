"""Explain large errors: by a shifted decimal point, by a swap, or as a value far beyond all others.

A slip or a swap is believed if it is likelier than a sound error of that size, by Bayes' rule. Among n
samples a swap has n possible partners, so in a large study it takes larger errors to show one.
"""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.rounding import number
from calfold.validate.review.robust_model import Expected
from calfold.validate.review.spread import log_density
from calfold.validate.review.suspects import Cause

_SLIP_RATE = 0.002  # of references, for each of the factors below
_SLIPS = {
    10: "ten times",
    100: "a hundred times",
    1000: "a thousand times",
    0.1: "a tenth of",
    0.01: "a hundredth of",
    0.001: "a thousandth of",
}
_SWAP_RATE = 0.01
# The next four are sizes of errors, in spreads.
_ORDINARY = 2  # a swap has two errors beyond it
_DOUBTFUL = 4  # it calls for an explanation, and is the most that one may leave
_LARGE = 6
_HUGE = 10
_MOST_SKEW = 4  # the factor by which a skewed distribution may excuse an error
_MARGIN = 0.1  # of the sound references' range
_MOST_PAIRED = 500  # of the largest errors


@dataclass(frozen=True)
class Explanation:
    """Why a reference stands out."""

    cause: Cause
    text: str
    odds: float = 0.0  # the logarithm of the odds against a sound reference
    partner: int | None = None

    @property
    def is_evident(self) -> bool:
        """Tell whether there is a cause, and not only a large error."""
        return self.cause != "large error"


@dataclass(frozen=True)
class _SoundErrors:
    """How the sound references of some samples scatter about their predictions.

    Where the spread is no small part of the level, as with traces, a value is often several times too high.
    So an error away from zero is measured as a lognormal one would be.
    """

    predicted: Floats
    spread: Floats
    level: float  # the typical reference, if nearly all have one sign; else 0

    def of(self, samples: int | Ints) -> "_SoundErrors":
        """Keep some of the samples."""
        return _SoundErrors(self.predicted[samples], self.spread[samples], self.level)

    def sizes(self, values: Floats) -> Floats:
        """Return the sizes, in spreads, of the errors that these references would have."""
        errors = values - self.predicted
        plain = np.abs(errors) / self.spread
        if not self.level:
            return plain
        share = self.spread / np.maximum(np.abs(self.predicted), abs(self.level))
        lognormal = np.maximum(np.log1p(plain * share) / np.log1p(share), plain / _MOST_SKEW)
        return np.where(errors * self.level > 0, lognormal, plain)

    def log_likelihoods(self, values: Floats) -> Floats:
        """Return the log likelihood of each of these references, less a constant for each sample."""
        return log_density(self.sizes(values), 1.0)


def explain_errors(y: Floats, expected: Expected, samples: tuple[str, ...]) -> dict[int, Explanation]:
    """Return an explanation for each reference that stands out, by its index."""
    errors = _SoundErrors(expected.value, expected.spread, _level(y))
    sizes = errors.sizes(y)
    sound = y[sizes <= max(_DOUBTFUL, np.median(sizes))]
    found = {}
    for index in np.flatnonzero(sizes > _DOUBTFUL).tolist():
        own = errors.of(index)
        explanation = _slip(y[index], own) or _without_a_cause(y[index], own, sound)
        if explanation:
            found[index] = explanation

    paired: set[int] = set()
    largest = np.argsort(-sizes, kind="stable")[:_MOST_PAIRED]
    for first, second, odds in _swaps(y, errors, largest[sizes[largest] > _ORDINARY]):
        rivals = sum(found[index].odds for index in (first, second) if index in found)
        if odds <= rivals or paired & {first, second}:
            continue
        paired |= {first, second}
        for index, other in ((first, second), (second, first)):
            text = (
                f"{_stated(y[index])} is far from the predicted {number(expected.value[index])}, "
                f"and both fit if swapped with {samples[other]}'s {_stated(y[other])}"
            )
            found[index] = Explanation("swapped", text, odds, other)
    return found


def are_extreme(values: Floats, predictions: Floats, sound: Floats) -> Bools:
    """Tell which samples lie beyond the `sound` references by their predictions too.

    Such a sample is really extreme, and may well be off the line that the others follow.
    """
    margin = _MARGIN * np.ptp(sound)
    above = np.minimum(values, predictions) > sound.max() + margin
    below = np.maximum(values, predictions) < sound.min() - margin
    return above | below


def _level(y: Floats) -> float:
    """Return the mean of the references, without the extreme ones, or 0 if they have both signs."""
    low, high = np.quantile(y, [0.05, 0.95])
    return 0.0 if low < 0 < high else float(np.clip(y, low, high).mean())


def _slip(value: Floats, errors: _SoundErrors) -> Explanation | None:
    """Find the shift of the decimal point, if any, that best explains a reference."""
    factors = np.array(list(_SLIPS))
    mended = value / factors
    # Dividing by a factor divides the density by it too.
    odds = np.log(_SLIP_RATE / factors) + errors.log_likelihoods(mended) - errors.log_likelihoods(value)
    # Any value fits a prediction near zero once it is divided often enough.
    larger = np.maximum(np.abs(mended), np.abs(errors.predicted))
    in_proportion = np.abs(mended - errors.predicted) < 0.6 * larger
    odds[(errors.sizes(mended) > _DOUBTFUL) | ~in_proportion] = -np.inf
    best = int(odds.argmax())
    if odds[best] <= 0:
        return None
    predicted = number(float(errors.predicted))
    text = f"{_stated(value)} is about {_SLIPS[factors[best]]} the predicted {predicted}"
    return Explanation("decimal point", text, float(odds[best]))


def _without_a_cause(value: Floats, errors: _SoundErrors, sound: Floats) -> Explanation | None:
    """Tell a value far beyond the `sound` ones, or an error far beyond any real one, from a large error."""
    size = errors.sizes(value)
    if size <= _LARGE:
        return None
    predicted = number(float(errors.predicted))
    lowest, middle, highest = np.quantile(sound, [0, 0.5, 1])
    is_extreme = are_extreme(value, errors.predicted, sound)
    is_far = value > highest + (highest - middle) or value < lowest - (middle - lowest)
    if is_far and not is_extreme:
        others = f"{_stated(lowest)} to {_stated(highest)}"
        text = f"{_stated(value)} is far beyond the others ({others}), and the predicted {predicted}"
        return Explanation("far reference", text)
    times = abs(value - errors.predicted) / errors.spread
    text = f"{_stated(value)} is off the predicted {predicted} by {times:,.0f} times the usual error"
    return Explanation("far reference" if size > _HUGE and not is_extreme else "large error", text)


def _swaps(y: Floats, errors: _SoundErrors, doubted: Ints) -> list[tuple[int, int, float]]:
    """List the pairs that are likelier swapped than sound, with their log odds, the likeliest first."""
    own = errors.of(doubted[:, None])
    likelihoods = own.log_likelihoods(y[doubted])  # of sample i, if it had the reference of sample j
    gains = likelihoods - likelihoods.diagonal()[:, None]
    gains[own.sizes(y[doubted]) > _DOUBTFUL] = -np.inf
    odds = math.log(_SWAP_RATE / len(y)) + gains + gains.T
    pairs = [(int(doubted[i]), int(doubted[j]), float(odds[i, j])) for i, j in np.argwhere(np.triu(odds > 0))]
    return sorted(pairs, key=lambda pair: -pair[2])


def _stated(reference: Floats) -> str:
    """Write a reference with the digits that a laboratory would have typed."""
    return f"{reference:.6g}".replace("-", "−")
