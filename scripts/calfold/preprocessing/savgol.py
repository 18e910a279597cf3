"""Savitzky and Golay (1964), on even and uneven axes."""

import math
from functools import lru_cache
from typing import Self

import numpy as np
from pydantic import model_validator

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.papers import Paper
from calfold.base.tracing import banded_product
from calfold.config.section import Candidates, Count, Order, Section
from calfold.preprocessing.axis import Axis, even_out
from calfold.preprocessing.step import StepRecord

_BAND = 48  # output columns in each matrix product


class Savgol(Section):
    """A Savitzky–Golay filter."""

    window: Candidates[Count] = (11,)
    """Points in the window; odd."""
    order: Candidates[Order] = (2,)
    """The order of the local polynomial."""
    derivative: Candidates[Order] = (0,)
    """0 smooths; 1 and 2 give the first and second derivative."""

    @model_validator(mode="after")
    def _fits_its_window(self) -> Self:
        if any(window % 2 == 0 for window in self.window):
            raise ValueError("A savgol window has a centre point. Give an odd number.")
        if not max(self.derivative) <= min(self.order) <= max(self.order) < min(self.window):
            raise ValueError(
                "savgol needs derivative ≤ order < window in every combination. "
                "Change them, or write separate chains."
            )
        return self


def savgol(X: Floats, axis: Axis, window: int, order: int, derivative: int) -> Floats:
    """Smooth or differentiate each spectrum, by a polynomial fitted in a moving window.

    Derivatives are per unit of wavelength. Each stretch between gaps is filtered alone.
    """
    bands = []
    for stretch in axis.unbroken():
        positions = axis.positions[stretch]
        if len(positions) < window:
            raise InputError(
                f"preprocessing: the savgol window of {window} is wider than the {len(positions)} points "
                f"from {positions[0]:g} to {positions[-1]:g}. Use a smaller window, or drop that range first."
            )
        for first, weights in _bands(positions.tobytes(), window, order, derivative):
            bands.append((stretch.start + first, weights))
    return banded_product(X, bands)


@lru_cache(maxsize=128)  # after msc, the same filter runs in every fold
def _bands(stretch: bytes, window: int, order: int, derivative: int) -> list[tuple[int, Floats]]:
    """Cut the banded filter matrix into dense blocks, each with the first column that it reads.

    `stretch` holds the positions as bytes, since an array cannot be the key of a cache.
    """
    positions = even_out(np.frombuffer(stretch))
    p = len(positions)
    is_even = np.array_equal(positions, np.linspace(positions[0], positions[-1], p))
    known: dict[bytes, Floats] = {}
    bands = []
    for start in range(0, p, _BAND):
        points = np.arange(start, min(start + _BAND, p))
        firsts = np.clip(points - window // 2, 0, p - window)  # near an end the window stops
        # On an even axis, all the blocks away from the ends are one.
        key = (points - firsts if is_even else points).tobytes()
        if key not in known:
            neighbours = firsts[:, None] + np.arange(window)
            weights = _window_weights(positions[neighbours] - positions[points, None], order, derivative)
            block = np.zeros((len(points), firsts[-1] + window - firsts[0]))
            np.put_along_axis(block, neighbours - firsts[0], weights, axis=1)
            known[key] = block.T
        bands.append((int(firsts[0]), known[key]))
    return bands


def _window_weights(offsets: Floats, order: int, derivative: int) -> Floats:
    """Return the weights of each point's neighbours, from how far they lie from it. Both are (n, window)."""
    reach = np.abs(offsets).max(axis=1, keepdims=True) if offsets.shape[1] > 1 else np.ones_like(offsets)
    fits = np.linalg.pinv(np.polynomial.polynomial.polyvander(offsets / reach, order))
    return fits[:, derivative] * math.factorial(derivative) / reach**derivative


def _words(unit: str, window: int, order: int, derivative: int) -> str:
    """Describe the step for the methods text."""
    names = {
        0: "Savitzky–Golay smoothing",
        1: "a Savitzky–Golay first derivative",
        2: "a Savitzky–Golay second derivative",
    }
    name = names.get(derivative, f"Savitzky–Golay derivative {derivative}")
    return f"{name} over {window} points with a polynomial of order {order}"


SAVGOL = StepRecord(
    "savgol",
    "Smoothing and derivatives.",
    _words,
    savgol,
    Savgol,
    linear=True,
    paper=Paper(
        "savitzky1964",
        author="Savitzky, A. and Golay, M. J. E.",
        year="1964",
        title="Smoothing and differentiation of data by simplified least squares procedures",
        journal="Analytical Chemistry",
        volume="36",
        pages="1627--1639",
        doi="10.1021/ac60214a047",
    ),
)
