"""Put spectra from one axis onto another, by linear interpolation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.read.cells.keys import Keys

_GAP = 3  # neighbours this many steps apart have a stretch between them that was not measured


@dataclass(frozen=True)
class Interpolation:
    """For each wanted wavelength, the indices of the two measured ones around it, and their weights."""

    below: Ints
    above: Ints
    weight: Floats  # of `above`
    covered: Bools  # the wavelength lies among measured ones
    shift: Floats  # to the nearest measured wavelength, in steps
    slight: bool  # the axes pair off, point for point, within half a step

    def __call__(self, X: Floats) -> Floats:
        """Interpolate X (…, measured wavelengths) to (…, wanted wavelengths)."""
        return X[..., self.below] * (1 - self.weight) + X[..., self.above] * self.weight

    def note(self, name: str) -> str:
        """Tell the user how the spectra of the file `name` were changed."""
        text = (
            f"The spectra of {name} were interpolated linearly onto the wavelengths needed, which lie up to "
            f"{self.shift.max():.0%} of a step from their own."
        )
        outside = int((~self.covered).sum())
        if outside:
            text += f" {outside} at an end, under half a step from the last reading, took that reading."
        return text


def _steps(axis: Floats) -> Floats:
    """Return, for each point of a rising axis, the distance to its nearer neighbour."""
    gaps = np.diff(axis, prepend=-np.inf, append=np.inf)
    return np.minimum(gaps[:-1], gaps[1:])


def _gaps(axis: Floats, factor: float) -> Bools:
    """Mark the intervals of a rising axis that are over `factor` times as wide as those on both sides."""
    widths = np.diff(axis)
    around = np.pad(widths, 1, mode="reflect")
    return widths > factor * np.maximum(around[:-2], around[2:])


def locate(found: Sequence[float] | Floats, wanted: Sequence[float] | Floats) -> Interpolation:
    """Work out the interpolation from the axis `found` to the axis `wanted`, however far apart they are.

    Either axis may be in any order. `found` needs two distinct wavelengths.
    """
    # The work is done on sorted axes. `order` and `back` lead back to the callers' order.
    axis, order = np.unique(np.asarray(found, float), return_index=True)
    target, back = np.unique(np.asarray(wanted, float), return_inverse=True)

    below = np.clip(np.searchsorted(axis, target) - 1, 0, len(axis) - 2)
    weight = (target - axis[below]) / np.diff(axis)[below]
    nearest = np.where(weight > 0.5, below + 1, below)
    distance = np.abs(target - axis[nearest])
    shift = distance / _steps(axis)[nearest]

    # Beyond an end, or in a stretch that was not measured, the nearest reading has all the weight.
    between = (weight >= 0) & (weight <= 1) & ~_gaps(axis, _GAP)[below]
    weight = np.where(between, weight, nearest - below)
    covered = between | (shift < 1e-6)

    # Neighbours on the wanted axis pair off with neighbours, except across a gap in it.
    paired = len(target) < 2 or ((np.diff(nearest) == 1) | _gaps(target, 1.5)).all()
    slight = paired and (shift < 0.5).all() and (distance < _steps(target) / 2).all()
    return Interpolation(
        below=order[below][back],
        above=order[below + 1][back],
        weight=weight[back],
        covered=covered[back],
        shift=shift[back],
        slight=bool(slight),
    )


def find_interpolation(
    found: Sequence[float] | Floats, wanted: Sequence[float] | Floats, asked: bool, name: str, keys: Keys
) -> Interpolation:
    """Return the interpolation from the axis `found`, in the file `name`, to the axis `wanted`.

    It refuses to extrapolate, and to change the axis by half a step or more unless `asked`.
    """
    if len(np.unique(found)) < max(2, len(found)):
        raise InputError(f"{name} repeats a wavelength, so it cannot be interpolated. Export it again.")
    interpolation = locate(found, wanted)
    beyond = np.asarray(wanted)[~interpolation.covered & (interpolation.shift >= 0.5)]
    mismatch = (
        f"{name} has {len(found):,} wavelengths from {found[0]:.8g} to {found[-1]:.8g}, "
        f"but {len(wanted):,} from {wanted[0]:.8g} to {wanted[-1]:.8g} are needed."
    )
    if len(beyond):
        lacking = f"{beyond[0]:.8g}"
        if len(beyond) > 1:
            lacking += f" and {len(beyond) - 1:,} more"
        raise InputError(
            f"{mismatch} It lacks {lacking}, and nothing is extrapolated. Measure the whole range."
        )
    if not (asked or interpolation.slight):
        raise InputError(
            f"{mismatch} They differ by half a step or more. Export the spectra on that axis, "
            f"or set {keys.interpolate}."
        )
    return interpolation
