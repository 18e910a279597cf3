"""Find the flat, misscaled, noisy and spiked scans among others, some of which may be faulty too.

The measures are those by which `predict` flags a scan. The limits are wider, since a fault must be evident.
"""

import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.kernels import evenly
from calfold.engine.layout import even_slices
from calfold.preprocessing.artefacts import (
    FEWEST_WAVELENGTHS,
    TINY,
    Artefacts,
    learn_signal,
    robust_artefacts,
)
from calfold.read.dataset import Predictors
from calfold.split.block import Block
from calfold.validate.review.spread import robust_sd
from calfold.validate.review.suspects import Cause, Suspect
from calfold.validate.review.views import are_scans, average_bands

_MOST_LEARNT_FROM = 200  # scans
_TILE = 2**20  # numbers that are measured at once
_FLAT = 0.2  # of the standard deviation that nine scans in ten exceed
_ALIKE = 5  # scans of the most similar shape, whose size a scan should have
_LEAST_GAIN = 1.5
_GAIN_SDS = 9
_GROSS_SDS = 10  # a level or a standard deviation so far out must not widen the bounds of the signal
_NOISY = 5  # times the usual roughness
_SPIKE = 15  # a second difference, in the roughness at its wavelength
_SPIKE_OVER_USUAL = 5  # times the usual scan's largest one
_FLANKS = np.array(
    [-5, -4, -3, 3, 4, 5]
)  # points from a peak, at which a band still bends and a spike does not
_MOST_FAULTY_SHARE = 0.1  # more scans with one fault are a kind of their own, such as another instrument's
_FEW = 3


@dataclass(frozen=True)
class _Measures:
    """What is measured of each of n scans. A ratio is to the usual scan."""

    contrast: Floats  # the ratio of its standard deviation
    likeness: Floats  # its correlation with the usual scan
    log_size: Floats  # of its root mean square, as a ratio
    log_gain: Floats  # likewise, but against the scans of the most similar shape
    roughness: Floats  # its median second difference
    peak: Floats  # its largest
    peak_column: Ints
    is_narrow: Bools


def faulty_scans(block: Block, response: str, others: Block | None = None) -> list[Suspect]:
    """Find a block's faulty scans, by what is usual in it. Given `others`, they must stand out from both."""
    if not has_scans(block.predictors):
        return []
    known = (others or block).X
    known = known[evenly(len(known), _MOST_LEARNT_FROM)]
    artefacts = robust_artefacts(known)
    measures = _measure(block.X, known, artefacts)
    usual = measures if others is None else _measure(known, known, artefacts)
    faults = _find_faults(measures, usual)
    faults["misscaled scan"] |= _beyond_the_signal(block.X, known) & _beyond_the_signal(block.X, block.X)

    # A blank has no signal, and may have any shape.
    is_blank = (block.references[response] == 0) & (measures.log_size < 0) & ~is_constant(block.X)
    faults["flat scan"] &= ~is_blank
    faults["misscaled scan"] &= ~is_blank
    suspects = []
    explained = np.zeros(len(block.rows), dtype=bool)
    for cause, faulty in faults.items():
        indices = np.flatnonzero(faulty & ~explained).tolist()
        explained |= faulty
        if cause != "flat scan" and len(indices) > max(_FEW, _MOST_FAULTY_SHARE * len(block.rows)):
            continue
        for index in indices:
            text = _describe(cause, measures, index, block.predictors)
            suspects.append(Suspect(int(block.rows[index]), cause, text, set_aside=True))
    return suspects


def has_scans(predictors: Predictors) -> bool:
    """Tell whether the rows are spectra with enough points for their faults to show."""
    return are_scans(predictors) and len(predictors.names) >= FEWEST_WAVELENGTHS


def is_constant(X: Floats) -> Bools:
    """Tell which scans have one value throughout."""
    return np.ptp(X, axis=1) == 0


def _find_faults(own: _Measures, usual: _Measures) -> dict[Cause, Bools]:
    """Mark the scans with each fault. An earlier fault brings the later ones with it.

    A scan must stand out from its own block too, or a block from another day would be faulty throughout.
    """
    least_contrast = _FLAT * np.quantile(usual.contrast, 0.1)
    least_gain = max(math.log(_LEAST_GAIN), _GAIN_SDS * float(robust_sd(usual.log_gain)))
    gain = np.minimum(np.abs(own.log_gain), np.abs(own.log_gain - np.median(own.log_gain)))
    roughness = max(np.median(usual.roughness), np.median(own.roughness), _least_roughness(usual))
    peak = max(_SPIKE, _SPIKE_OVER_USUAL * np.median(usual.peak), _SPIKE_OVER_USUAL * np.median(own.peak))
    return {
        "flat scan": (own.contrast <= least_contrast) & (own.likeness < 0.5),
        "misscaled scan": (gain > least_gain) & (np.abs(own.log_size) > math.log(_LEAST_GAIN)),
        "noisy scan": own.roughness > _NOISY * roughness,
        "spike": (own.peak > peak) & own.is_narrow,
    }


def _least_roughness(usual: _Measures) -> float:
    """Return a floor for the usual roughness, which is zero where most of each scan is rounded or empty."""
    return 0.1


def _measure(X: Floats, known: Floats, artefacts: Artefacts) -> _Measures:
    """Measure the scans X against the `known` ones, from which `artefacts` were learnt."""
    n, p = X.shape
    shape = artefacts.mean - artefacts.mean.mean()
    sd = np.empty(n)
    covariance = np.empty(n)
    roughness = np.empty(n)
    peak = np.empty(n)
    flank = np.empty(n)
    peak_column = np.empty(n, dtype=np.intp)
    for tile in even_slices(n, max(1, _TILE // p)):
        sd[tile] = X[tile].std(axis=1)
        covariance[tile] = X[tile] @ shape / p
        bends = artefacts.bends(X[tile] - artefacts.mean)
        at = bends.argmax(axis=1)
        padded = np.pad(bends, ((0, 0), (_FLANKS.max(), _FLANKS.max())))
        flank[tile] = np.take_along_axis(padded, at[:, None] + _FLANKS.max() + _FLANKS, axis=1).max(axis=1)
        roughness[tile] = np.median(bends, axis=1)
        peak[tile] = bends.max(axis=1)
        peak_column[tile] = at + 1
    log_size, log_gain = _gains(average_bands(X), average_bands(known))
    return _Measures(
        contrast=np.where(is_constant(X), 0, sd / max(np.median(known.std(axis=1)), TINY)),
        likeness=np.where(is_constant(X), 0, covariance / np.maximum(sd * shape.std(), TINY)),
        log_size=log_size,
        log_gain=log_gain,
        roughness=roughness,
        peak=peak,
        peak_column=peak_column,
        is_narrow=flank < peak / 4,
    )


def _gains(X: Floats, known: Floats) -> tuple[Floats, Floats]:
    """Return the logarithm of each scan's size, over that of the `known` scans, and of those most like it.

    A dark soil is as strong as other dark soils. A wrong gain leaves a scan unlike those of its shape.
    """
    sizes = np.maximum(np.linalg.norm(X, axis=1), TINY)
    known_sizes = np.maximum(np.linalg.norm(known, axis=1), TINY)
    cosines = X @ (known / known_sizes[:, None]).T
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : _ALIKE + 2]  # the first may be the scan itself
    return np.log(sizes / np.median(known_sizes)), np.log(
        sizes / np.median(known_sizes[nearest[:, 1:]], axis=1)
    )


def _beyond_the_signal(X: Floats, known: Floats) -> Bools:
    """Tell which scans lie beyond the bounds that `predict` would learn from the ordinary `known` ones."""
    known = known[evenly(len(known), _MOST_LEARNT_FROM)]
    summaries = np.array([known.mean(axis=1), known.std(axis=1)])
    deviations = summaries - np.median(summaries, axis=1, keepdims=True)
    ordinary = (np.abs(deviations) <= _GROSS_SDS * robust_sd(deviations)[:, None]).all(axis=0)
    return learn_signal(known[ordinary]).exceeded(X)


def _describe(cause: Cause, measures: _Measures, index: int, predictors: Predictors) -> str:
    if cause == "flat scan":
        return "the scan is flat"
    if cause == "misscaled scan":
        gain = math.exp(measures.log_gain[index])
        return f"the scan is {float(f'{gain:.2g}'):g} times as strong as those most like it"
    if cause == "noisy scan":
        ratio = measures.roughness[index] / max(np.median(measures.roughness), TINY)
        return f"the scan is {ratio:.0f} times as noisy as the others"
    return f"the scan has a spike at {predictors.names[measures.peak_column[index]]}"
