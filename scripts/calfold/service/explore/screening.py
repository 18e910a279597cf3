"""Principal components of scans that have no references yet, and the odd ones among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.methods.projection import Projection, principal_projection
from calfold.preprocessing.artefacts import FEWEST_WAVELENGTHS, TINY, robust_artefacts, robust_limit
from calfold.service.explore.chunks import evenly_spaced, in_chunks

_MOST_FOR_COMPONENTS = 2000  # scans to learn from
_MOST_FOR_SPIKES = 500


@dataclass(frozen=True)
class Screening:
    """The principal components of n scans, and what is odd about each scan."""

    projection: Projection
    shares: Floats  # of the variance, for each component
    scores: Floats  # (n, A), in the spectra's unit
    t2: Floats
    q: Floats
    limits: tuple[float, float]  # of T² and Q
    flags: dict[str, Bools]  # by its name, the scans that raise each flag


def screen(X: Floats, rows: Ints, preprocess: Callable[[Floats], Floats]) -> Screening:
    """Find the principal components of X's `rows`, and flag the odd scans.

    The components are found a second time without the odd scans, which would otherwise dominate them.
    """
    raw_flags = _flag_raw_spectra(X, rows)
    first = _screen_once(X, rows, preprocess, raw_flags, left_out=any_flag(raw_flags, len(rows)))
    return _screen_once(X, rows, preprocess, raw_flags, left_out=any_flag(first.flags, len(rows)))


def any_flag(flags: dict[str, Bools], n: int) -> Bools:
    """Tell which of n scans raise any of these flags."""
    flagged = np.zeros(n, dtype=bool)
    for raised in flags.values():
        flagged |= raised
    return flagged


def _screen_once(
    X: Floats,
    rows: Ints,
    preprocess: Callable[[Floats], Floats],
    raw_flags: dict[str, Bools],
    left_out: Bools,
) -> Screening:
    """Learn components from the rows that are not `left_out`, and measure all the rows against them."""
    training = rows[~left_out]
    if len(training) < 3:
        training = rows
    Z = preprocess(X[evenly_spaced(training, _MOST_FOR_COMPONENTS)])
    projection = principal_projection(Z, scale=False, share=0.9999, most=min(10, max(len(Z) // 4, 2)))
    total_variance = float(Z.var(axis=0, ddof=1).sum())

    measured = in_chunks(partial(_distances_and_scores, projection, preprocess), X, rows)
    t2 = measured[:, 0]
    q = measured[:, 1]
    t2_limit = robust_limit(t2)
    q_limit = max(robust_limit(q), 1e-12 * total_variance)  # rounding error makes no scan odd
    return Screening(
        projection=projection,
        shares=projection.deviations**2 / total_variance,
        scores=measured[:, 2:] * projection.deviations,
        t2=t2,
        q=q,
        limits=(t2_limit, q_limit),
        flags={**raw_flags, "T2": t2 > t2_limit, "Q": q > q_limit},
    )


def _distances_and_scores(
    projection: Projection, preprocess: Callable[[Floats], Floats], X: Floats
) -> Floats:
    """Return a row for each scan: T², Q, and then its scores at unit variance."""
    Z = preprocess(X)
    t2, q = projection.distances(Z)
    return np.column_stack([t2, q, (Z - projection.centre) @ projection.rotations])


def _flag_raw_spectra(X: Floats, rows: Ints) -> dict[str, Bools]:
    """Flag the rows that have a spike, and those whose signal has another size than the others'."""
    if X.shape[1] < FEWEST_WAVELENGTHS:
        return {}
    artefacts = robust_artefacts(X[evenly_spaced(rows, _MOST_FOR_SPIKES)])

    def spike_and_sd(spectra: Floats) -> Floats:
        spike, _ = artefacts.measure(spectra)
        return np.column_stack([spike, spectra.std(axis=1)])

    spike, sd = in_chunks(spike_and_sd, X, rows).T
    squared_log_gain = np.log(np.maximum(sd, TINY) / max(np.median(sd), TINY)) ** 2
    return {
        "spike": spike**2 > 2 * robust_limit(spike**2),
        "signal": squared_log_gain > max(np.log(3) ** 2, 50 * np.median(squared_log_gain)),
    }
