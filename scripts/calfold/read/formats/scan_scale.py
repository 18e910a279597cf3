"""Refuse a folder that has some scans in per cent, and others as fractions."""

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.read.formats.scan_folder import Scan, list_files
from calfold.read.formats.spectrum import standard_quantity

_HIGHEST_FRACTION = 1.5  # a sample can be brighter than its white reference
_HIGHEST_ABSORBANCE = 6
_LEAST_GAP = 4  # as a factor, between the highest fraction and the lowest per cent
_TOLERANCE = 5  # as a factor, on the hundredfold between the two groups


def check_one_scale(scans: list[Scan]) -> None:
    """Raise an InputError if the scans' levels fall into two groups, one about 100 times the other.

    The values decide, since few files state their scale.
    """
    quantities = {standard_quantity(scan.spectrum.quantity) for scan in scans} - {""}
    if quantities - {"transmittance", "reflectance"}:
        return
    # Scans that name no quantity could be absorbances, with a blank among them.
    lowest_per_cent = 0 if quantities else _HIGHEST_ABSORBANCE
    levels = np.array([_level(scan.spectrum.values) for scan in scans])
    ordered = np.sort(levels[levels > 0])
    for gap in np.flatnonzero(ordered[1:] > _LEAST_GAP * ordered[:-1]):
        low = np.median(ordered[: gap + 1])
        high = np.median(ordered[gap + 1 :])
        in_range = low <= _HIGHEST_FRACTION and lowest_per_cent < high <= 100 * _HIGHEST_FRACTION
        if in_range and 1 / _TOLERANCE < high / (100 * low) < _TOLERANCE:
            fractions = [scan for scan, level in zip(scans, levels, strict=True) if level <= ordered[gap]]
            per_cents = [scan for scan, level in zip(scans, levels, strict=True) if level > ordered[gap]]
            raise InputError(
                f"The values look like fractions in {list_files(fractions)} (about {low:.2g}), but like per "
                f"cent in {list_files(per_cents)} (about {high:.3g}). Export all spectra alike, or move the "
                "odd files out; none is converted."
            )


def _level(values: Floats) -> float:
    """Return a scan's upper quartile, which neither its absorption bands nor its noisy ends move far."""
    rank = 3 * len(values) // 4
    return np.partition(values, rank)[rank]
