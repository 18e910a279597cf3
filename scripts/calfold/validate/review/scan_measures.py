"""What is measured of a raw scan, to compare it with known scans of which some may be faulty."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.engine.layout import even_slices
from calfold.preprocessing.artefacts import TINY, robust_artefacts
from calfold.validate.review.views import average_bands

_TILE = 2**20  # numbers that are measured at once
_ALIKE = 5  # scans of the most similar shape, whose size and roughness a scan should have
_FLANKS = np.array([-6, -5, -4, 4, 5, 6])  # points from a peak, at which a band still bends, but no spike
# A fourth difference is this many times a spike's height, and its median this many times the sd of noise.
_PER_SPIKE = 6
_PER_NOISE = 5.6


@dataclass(frozen=True)
class ScanMeasures:
    """The measures of n scans. Roughness is in fourth differences, to which real bands add little."""

    contrast: Floats  # the scan's standard deviation
    likeness: Floats  # its correlation with the usual scan
    log_size: Floats  # of its root mean square, over the usual one
    log_gain: Floats  # likewise, but over that of the scans with the most similar shape
    roughness: Floats  # its median, over what is usual at each wavelength
    roughness_of_alike: Floats  # its upper quartile among the scans of the most similar shape
    noise: Floats  # the standard deviation that this amounts to, as a share of the usual scan's range
    peak: Floats  # its largest roughness
    peak_height: Floats  # the spike that this amounts to, as such a share
    peak_column: Ints
    is_narrow: Bools  # of that peak


def measure_scans(X: Floats, known: Floats) -> ScanMeasures:
    """Measure the scans X against the `known` ones."""
    n, p = X.shape
    artefacts = robust_artefacts(np.diff(known, 2))  # which takes second differences again
    usual = np.median(known, axis=0)
    usual -= usual.mean()
    shares = artefacts.roughness / max(np.median(np.ptp(known, axis=1)), TINY)
    contrast = np.empty(n)
    roughness = np.empty(n)
    peak = np.empty(n)
    flank = np.empty(n)
    at = np.empty(n, dtype=np.intp)
    for tile in even_slices(n, max(1, _TILE // p)):
        contrast[tile] = np.where(is_constant(X[tile]), 0, X[tile].std(axis=1))
        bends = artefacts.bends(np.diff(X[tile], 2) - artefacts.mean)
        roughness[tile] = np.median(bends, axis=1)
        peak[tile] = bends.max(axis=1)
        at[tile] = _centre_of_the_peak(bends, artefacts.roughness)
        flank[tile] = _on_the_flanks(bends, at[tile])
    bands = average_bands(X)
    known_bands = average_bands(known)
    alike = _most_alike(bands, known_bands)
    known_sizes = _sizes(known_bands)
    known_roughness = np.median(artefacts.bends(np.diff(known, 2) - artefacts.mean), axis=1)
    return ScanMeasures(
        contrast=contrast,
        likeness=X @ usual / p / np.where(contrast > 0, contrast * max(usual.std(), TINY), np.inf),
        log_size=np.log(_sizes(bands) / np.median(known_sizes)),
        log_gain=np.log(_sizes(bands) / np.median(known_sizes[alike], axis=1)),
        roughness=roughness,
        roughness_of_alike=np.quantile(known_roughness[alike], 0.75, axis=1),
        noise=roughness * np.median(shares) / _PER_NOISE,
        peak=peak,
        peak_height=peak * shares[at] / _PER_SPIKE,
        peak_column=at + 2,
        is_narrow=flank < peak / 4,
    )


def is_constant(X: Floats) -> Bools:
    """Tell which scans have one value throughout."""
    return np.ptp(X, axis=1) == 0


def _centre_of_the_peak(bends: Floats, roughness: Floats) -> Ints:
    """Find each row's peak. Its centre bends most, but a neighbour may stand out more from what is usual."""
    near = np.clip(bends.argmax(axis=1)[:, None] + np.arange(-2, 3), 0, len(roughness) - 1)
    sizes = np.take_along_axis(bends, near, axis=1) * roughness[near]
    return near[np.arange(len(near)), sizes.argmax(axis=1)]


def _on_the_flanks(bends: Floats, peaks: Ints) -> Floats:
    """Return each row's largest bend a few points to either side of its peak."""
    reach = _FLANKS.max()
    padded = np.pad(bends, ((0, 0), (reach, reach)))
    return np.take_along_axis(padded, peaks[:, None] + reach + _FLANKS, axis=1).max(axis=1)


def _most_alike(X: Floats, known: Floats) -> Ints:
    """Find, for each scan, the `known` scans of the most similar shape.

    A dark soil is as strong as other dark soils, and at a coarse step a fat meat is as rough as other fat
    meats. A fault leaves a scan unlike those of its shape.
    """
    cosines = X @ (known / _sizes(known)[:, None]).T
    return np.argsort(-cosines, axis=1)[:, 1 : _ALIKE + 1]  # the first may be the scan itself


def _sizes(X: Floats) -> Floats:
    return np.maximum(np.linalg.norm(X, axis=1), TINY)
