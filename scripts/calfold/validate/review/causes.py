"""Explain large errors: by a shifted decimal point, by a swap, or as a value far beyond all others.

A slip or a swap is believed if it is likelier than a sound error of that size, by Bayes' rule. Among n
samples a swap has n possible partners, so in a large study it takes larger errors to show one.
"""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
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
# The next four are errors, in spreads.
_ORDINARY = 3  # needs no explanation, and is the most that an explanation may leave
_DOUBTFUL = 4
_LARGE = 6
_HUGE = 12
_MARGIN = 0.25  # of the range of the other references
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


def explain_errors(y: Floats, expected: Expected, samples: tuple[str, ...]) -> dict[int, Explanation]:
    """Return an explanation for each reference that stands out, by its index."""
    sizes = np.abs(y - expected.value) / expected.spread
    sound = y[sizes < _DOUBTFUL]
    found = {}
    for index in np.flatnonzero(sizes > _DOUBTFUL).tolist():
        value = float(y[index])
        predicted = float(expected.value[index])
        slip = _slip(value, predicted, float(expected.spread[index]))
        explanation = slip or _without_a_cause(value, predicted, float(sizes[index]), sound)
        if explanation:
            found[index] = explanation

    paired: set[int] = set()
    for first, second, odds in _swaps(y, expected, np.flatnonzero(sizes > _ORDINARY)):
        rivals = sum(found[index].odds for index in (first, second) if index in found)
        if odds <= rivals or paired & {first, second}:
            continue
        paired |= {first, second}
        for own, other in ((first, second), (second, first)):
            text = (
                f"{_stated(y[own])} is far from the predicted {number(expected.value[own])}, "
                f"and both fit if swapped with {samples[other]}'s {_stated(y[other])}"
            )
            found[own] = Explanation("swapped", text, odds, other)
    return found


def _slip(value: float, predicted: float, spread: float) -> Explanation | None:
    """Find the shift of the decimal point, if any, that best explains a reference."""
    factors = np.array(list(_SLIPS))
    errors = value / factors - predicted
    # Dividing by a factor divides the density by it too.
    odds = np.log(_SLIP_RATE / factors) + log_density(errors, spread) - log_density(value - predicted, spread)
    # Any value fits a prediction near zero once it is divided often enough.
    in_proportion = np.abs(errors) < np.maximum(np.abs(value / factors), abs(predicted)) * 2 / 3
    odds[(np.abs(errors) > _DOUBTFUL * spread) | ~in_proportion] = -np.inf
    best = int(odds.argmax())
    if odds[best] <= 0:
        return None
    text = f"{_stated(value)} is about {_SLIPS[factors[best]]} the predicted {number(predicted)}"
    return Explanation("decimal point", text, float(odds[best]))


def _without_a_cause(value: float, predicted: float, size: float, sound: Floats) -> Explanation | None:
    """Tell a value far beyond the `sound` ones, or an error far beyond any real one, from a large error."""
    if size <= _LARGE:
        return None
    margin = _MARGIN * np.ptp(sound)
    if not sound.min() - margin <= value <= sound.max() + margin:
        others = f"{_stated(sound.min())} to {_stated(sound.max())}"
        text = f"{_stated(value)} is far beyond the others, {others}, and the predicted {number(predicted)}"
        return Explanation("far reference", text)
    text = f"{_stated(value)} is {size:.0f} times the usual error from the predicted {number(predicted)}"
    return Explanation("far reference" if size > _HUGE else "large error", text)


def _swaps(y: Floats, expected: Expected, doubted: Ints) -> list[tuple[int, int, float]]:
    """List the pairs that are likelier swapped than sound, with their log odds, the likeliest first."""
    sizes = np.abs(y - expected.value)[doubted] / expected.spread[doubted]
    doubted = doubted[np.argsort(-sizes, kind="stable")[:_MOST_PAIRED]]
    spread = expected.spread[doubted, None]
    errors = y[doubted] - expected.value[doubted, None]  # of sample i, if it had the reference of sample j
    densities = log_density(errors, spread)
    gains = densities - densities.diagonal()[:, None]
    gains[np.abs(errors) > _DOUBTFUL * spread] = -np.inf
    odds = math.log(_SWAP_RATE / len(y)) + gains + gains.T
    pairs = [(int(doubted[i]), int(doubted[j]), float(odds[i, j])) for i, j in np.argwhere(np.triu(odds > 0))]
    return sorted(pairs, key=lambda pair: -pair[2])


def _stated(reference: float) -> str:
    """Write a reference with the digits that a laboratory would have typed."""
    return f"{reference:.6g}".replace("-", "−")
