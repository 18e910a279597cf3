"""Bring the scans of a folder onto one axis."""

from dataclasses import dataclass, field

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.read.cells.interpolation import Interpolation, find_interpolation, locate
from calfold.read.cells.keys import Keys
from calfold.read.cells.wavelengths import same_axis
from calfold.read.formats.scan_folder import Scan, list_files, usual_scan


@dataclass(frozen=True)
class CommonAxis:
    """The wavelengths of all scans, and how each scan gets there."""

    wavelengths: Floats
    interpolations: dict[bytes, Interpolation] = field(default_factory=dict)  # by a scan's `axis_key`
    notes: tuple[str, ...] = ()

    def values_of(self, scan: Scan) -> Floats:
        """Return a scan's values at these wavelengths."""
        if scan.axis_key in self.interpolations:
            return self.interpolations[scan.axis_key](scan.spectrum.values)
        return scan.spectrum.values


def find_common_axis(scans: list[Scan], wanted: Floats, asked: bool, keys: Keys) -> CommonAxis:
    """Find one axis for all scans. It is their own, if they agree.

    Otherwise it is `wanted` or, if that is empty, the part of the commonest axis that every scan reaches.
    Axes that differ by half a step or more are refused, unless the user `asked` for interpolation.
    """
    usual = usual_scan(scans)
    axis = usual.spectrum.axis
    first_with_axis = {scan.axis_key: scan for scan in reversed(scans)}
    others = [scan for scan in first_with_axis.values() if not same_axis(axis, scan.spectrum.axis)]
    if not others:
        return CommonAxis(axis)

    left_out = []
    if len(wanted) == 0:
        reached = _reached_by_all(usual, others, asked, keys)
        wanted = axis[reached]
        left_out = [f"{wavelength:.8g}" for wavelength in axis[~reached]]
    interpolations = {
        key: find_interpolation(scan.spectrum.axis, wanted, asked, scan.file.name, keys)
        for key, scan in first_with_axis.items()
    }

    notes = []
    shifts = {key: interpolation.shift.max() for key, interpolation in interpolations.items()}
    moved = [scan for scan in scans if shifts[scan.axis_key] > 0]
    if moved:
        furthest = max(shifts, key=lambda key: shifts[key])
        notes.append(interpolations[furthest].note(list_files(moved)))
    if left_out:
        notes.append(f"Wavelengths that not every scan reaches were left out: {list_names(left_out, 5)}.")
    return CommonAxis(wanted, interpolations, tuple(notes))


def _reached_by_all(usual: Scan, others: list[Scan], asked: bool, keys: Keys) -> Bools:
    """Mark the wavelengths of the usual scan that lie within the range of every other scan."""
    axis = usual.spectrum.axis
    reached = np.ones(len(axis), dtype=bool)
    for scan in others:
        interpolation = locate(scan.spectrum.axis, axis)
        reached &= interpolation.covered | (interpolation.shift < 0.01)
        if not (asked or interpolation.slight):
            raise InputError(
                f"{scan.describe()}, but {usual.describe()}. Export all spectra alike, move that file "
                f"out, or set {keys.interpolate} to interpolate within the range that all share."
            )
    if reached.sum() < 2:
        raise InputError(f"{others[-1].describe()}, but {usual.describe()}. No range is shared by all scans.")
    return reached
