"""Principal components of scans that have no references yet, and the odd ones among them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.calibration.artefacts import FEWEST_WAVELENGTHS, Artefacts
from calfold.methods.projection import Projection, principal_projection

_MOST_LEARNT, _CHUNK = 2000, 500  # rows
_REACH, _LEAST_FACTOR = 4, 6


@dataclass(frozen=True)
class Screening:
    projection: Projection
    shares: Floats  # of the variance, for each component
    scores: Floats  # (n, A), in the spectra's unit
    t2: Floats
    q: Floats
    limits: tuple[float, float]  # of T² and Q
    flags: dict[str, Bools]


def in_chunks(measure: Callable[[Floats], Floats], X: Floats, rows: Ints) -> Floats:
    """`measure` of these rows, without a copy of them all."""
    return np.concatenate([measure(X[rows[start : start + _CHUNK]]) for start in range(0, len(rows), _CHUNK)])


def evenly(rows: Ints, most: int = _MOST_LEARNT) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(np.intp)]


def _limit(squares: Floats) -> float:
    """Four robust standard deviations above the median, on a log scale. The odd scans cannot widen it."""
    median, upper = np.maximum(np.quantile(squares, [0.5, 0.75]), 1e-100)
    return float(median * max(min(upper / median, 100) ** (_REACH / 0.6745), _LEAST_FACTOR))


def _raw_flags(X: Floats, rows: Ints) -> dict[str, Bools]:
    if X.shape[1] < FEWEST_WAVELENGTHS:
        return {}
    learnt = X[evenly(rows, _CHUNK)]
    centre = np.median(learnt, axis=0)
    roughness = np.quantile(np.abs(np.diff(learnt - centre, 2, axis=1)), 0.8, axis=0)
    roughness = np.maximum(roughness, max(np.median(roughness), 1e-9 * np.abs(centre).max(), 1e-100))
    artefacts = Artefacts(centre, roughness, 0 * centre)
    spike, sd = in_chunks(lambda X: np.column_stack([artefacts.measure(X)[0], X.std(axis=1)]), X, rows).T
    size = np.log(np.maximum(sd, 1e-100) / max(np.median(sd), 1e-100)) ** 2
    return {
        "spike": spike**2 > 2 * _limit(spike**2),
        "signal": size > max(np.log(3) ** 2, 50 * np.median(size)),
    }


def screen(X: Floats, rows: Ints, preprocess: Callable[[Floats], Floats]) -> Screening:
    """Of X's `rows`. The components are found again without the odd scans, which would otherwise be them."""
    flags, odd = _raw_flags(X, rows), np.zeros(len(rows), dtype=bool)
    for _ in range(2):
        odd = np.logical_or.reduce([odd, *flags.values()])
        Z = preprocess(X[evenly(rows[~odd] if (~odd).sum() > 2 else rows)])
        projection = principal_projection(Z, False, 0.9999, min(10, max(len(Z) // 4, 2)))
        deviations = projection.deviations

        def measure(X: Floats, projection: Projection = projection) -> Floats:
            Z = preprocess(X)
            return np.column_stack([*projection.distances(Z), (Z - projection.centre) @ projection.rotations])

        found = in_chunks(measure, X, rows)
        t2, q, total = found[:, 0], found[:, 1], float(Z.var(axis=0, ddof=1).sum())
        limits = _limit(t2), max(_limit(q), 1e-12 * total)
        flags |= {"T2": t2 > limits[0], "Q": q > limits[1]}
    return Screening(projection, deviations**2 / total, found[:, 2:] * deviations, t2, q, limits, flags)
