"""Notice a folder that has some scans in per cent, and others as fractions."""

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.read.formats.scan_folder import Scan, list_files
from calfold.read.formats.spectrum import standard_quantity

_HIGHEST_FRACTION = 1.5  # a sample can be brighter than its white reference
_HIGHEST_ABSORBANCE = 6
_LEAST_GAP = 4  # as a factor, between the highest fraction and the lowest per cent
_TOLERANCE = 5  # as a factor, on the hundredfold between the two groups


def check_one_scale(scans: list[Scan]) -> list[str]:
    """Raise an InputError if the scans' levels fall into two groups, one about 100 times the other.

    The values decide, since few files state their scale. Where even the higher group is too low to prove
    that it is in per cent, return a note instead: nearly opaque samples can differ a hundredfold.
    """
    quantities = {standard_quantity(scan.spectrum.quantity) for scan in scans} - {""}
    if quantities - {"transmittance", "reflectance"}:
        return []
    levels = np.array([_level(scan.spectrum.values) for scan in scans])
    groups = _hundredfold_groups(levels)
    if groups is None:
        return []
    low, high = groups
    fractions = [scan for scan, level in zip(scans, levels, strict=True) if level <= low.max()]
    per_cents = [scan for scan, level in zip(scans, levels, strict=True) if level >= high.min()]
    finding = (
        f"The values look like fractions in {list_files(fractions)} (about {np.median(low):.2g}), "
        f"but like per cent in {list_files(per_cents)} (about {np.median(high):.3g})."
    )
    # Scans that name no quantity could be absorbances, with a blank among them.
    if np.median(high) > (_HIGHEST_FRACTION if quantities else _HIGHEST_ABSORBANCE):
        raise InputError(f"{finding} Export all spectra alike, or move the odd files out; none is converted.")
    return [f"{finding} Check that all were exported alike."]


def _hundredfold_groups(levels: Floats) -> tuple[Floats, Floats] | None:
    """Split the levels at a gap that could have fractions below it and per cents above, if there is one."""
    ordered = np.sort(levels[levels > 0])
    for gap in np.flatnonzero(ordered[1:] > _LEAST_GAP * ordered[:-1]):
        low, high = np.split(ordered, [gap + 1])
        as_fraction = np.median(high) / 100
        in_range = max(np.median(low), as_fraction) <= _HIGHEST_FRACTION
        if in_range and 1 / _TOLERANCE < as_fraction / np.median(low) < _TOLERANCE:
            return low, high
    return None


def _level(values: Floats) -> float:
    """Return a scan's upper quartile, which neither its absorption bands nor its noisy ends move far."""
    rank = 3 * len(values) // 4
    return np.partition(values, rank)[rank]
