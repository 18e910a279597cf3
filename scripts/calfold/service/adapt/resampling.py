"""Find the interpolation from a new instrument's wavelengths to a model's."""

import numpy as np

from calfold.base.errors import InputError
from calfold.base.wording import count
from calfold.calibration.transfer import Transfer
from calfold.read.cells.interpolation import locate
from calfold.read.cells.wavelengths import describe_axis, match_axis
from calfold.read.dataset import Predictors
from calfold.read.new_samples import OpenedSamples

_NM_PER_CM = 1e7


def find_resampling(new: OpenedSamples, needed: Predictors) -> tuple[Transfer, list[str]]:
    """Return the transfer from the table's axis to the `needed` one, and a note if it changes anything."""
    unchanged = Transfer(needed)
    if needed.kind != "wavelengths" or needed.axis is None or new.table.headerless:
        return unchanged, []
    try:
        own, _ = new.own_predictors()
    except InputError:  # such as several spectra in a row, among which the model's own can be found
        return unchanged, []
    axis = np.array(own.axis)
    if len(axis) < 2:
        return unchanged, []
    if {own.unit, needed.unit} == {"nm", "cm⁻¹"}:
        located = locate(_NM_PER_CM / axis, needed.axis)
    elif match_axis(needed.axis, axis.tolist()).min() >= 0:  # it has every wavelength that is needed
        return unchanged, []
    else:
        located = locate(axis, needed.axis)

    both_axes = (
        f"{new.table.name} has {describe_axis(axis.tolist(), own.unit)}, "
        f"and the model needs {describe_axis(needed.axis, needed.unit)}."
    )
    beyond = ~located.covered & (located.shift >= 0.5)  # half a step or more from any reading
    if beyond.mean() > 0.5:
        raise InputError(
            f"{both_axes} They overlap too little: calibrate on the range that both instruments measure."
        )
    note = f"{both_axes} The new model takes the former, and interpolates."
    if beyond.any():
        note += f" The nearest reading stands in at {count(beyond.sum(), 'wavelength')}."
    resampling = Transfer(
        own,
        below=tuple(located.below.tolist()),
        above=tuple(located.above.tolist()),
        weight=tuple(located.weight.tolist()),
    )
    return resampling, [note]
