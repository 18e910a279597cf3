"""Savitzky and Golay (1964), on even and uneven axes."""

import math
from functools import lru_cache

import numpy as np

from calfold.arrays import Floats
from calfold.errors import InputError
from calfold.preprocessing.axis import Axis, even_out

_BAND = 48  # output columns in each matrix product


def savgol(X: Floats, axis: Axis, window: int, order: int, derivative: int) -> Floats:
    """Derivatives are per unit of wavelength. Each stretch between gaps is filtered alone."""
    filtered = np.empty_like(X)
    for stretch in axis.unbroken():
        positions = axis.positions[stretch]
        if len(positions) < window:
            raise InputError(
                f"preprocessing: the savgol window of {window} is wider than the {len(positions)} points "
                f"from {positions[0]:g} to {positions[-1]:g}. Use a smaller window, or drop that range first."
            )
        source, target = X[:, stretch], filtered[:, stretch]
        for reads, writes, weights in _bands(positions.tobytes(), window, order, derivative):
            np.matmul(source[:, reads], weights, out=target[:, writes])
    return filtered


@lru_cache(maxsize=128)  # after msc, the same filter runs in every fold
def _bands(stretch: bytes, window: int, order: int, derivative: int) -> list[tuple[slice, slice, Floats]]:
    """The banded filter matrix as dense blocks. Near an end the window stops, and its polynomial goes on."""
    positions = even_out(np.frombuffer(stretch))
    p = len(positions)
    neighbours = np.clip(np.arange(p) - window // 2, 0, p - window)[:, None] + np.arange(window)
    offsets = positions[neighbours] - positions[:, None]  # (p, window)
    reach = np.abs(offsets).max(axis=1, keepdims=True) if window > 1 else np.ones((p, 1))
    fits = np.linalg.pinv(np.polynomial.polynomial.polyvander(offsets / reach, order))
    weights = fits[:, derivative] * math.factorial(derivative) / reach**derivative
    bands = []
    for start in range(0, p, _BAND):
        writes = slice(start, min(start + _BAND, p))
        first, last = neighbours[writes][0, 0], neighbours[writes][-1, -1]
        block = np.zeros((writes.stop - start, last - first + 1))
        np.put_along_axis(block, neighbours[writes] - first, weights[writes], axis=1)
        bands.append((slice(first, last + 1), writes, block.T))
    return bands
