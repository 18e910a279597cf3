"""Hold an export to the numbers of `predict`."""

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.calibration.stored import ModelFile
from calfold.service.export.examples import Examples
from calfold.service.export.outputs import NotExportable, Outputs

_TOLERANCE = 1e-7  # of the references' range, which is seldom ten standard deviations
_TOLERANCE_OUTSIDE = 1e-5  # there, numbers grow wild, and their rounding errors with them


def tolerance(model: ModelFile, examples: Examples) -> float:
    """Return how far an exported number may be from that of `predict`, for a sample that is not outside."""
    values = model.info.reference_range or examples.outputs.prediction
    span = np.nanmax(values) - np.nanmin(values)
    return float(_TOLERANCE * span + 1e-12 * np.nanmax(np.abs(values)))


def check_outputs(found: Outputs, model: ModelFile, examples: Examples) -> None:
    """Refuse an export that does not give the examples' numbers and flags."""
    expected = examples.outputs
    usual = tolerance(model, examples)

    def agree(numbers: Floats, right: Floats) -> Bools:
        wide = _TOLERANCE_OUTSIDE * (usual / _TOLERANCE + np.nan_to_num(np.abs(right)))
        return np.isclose(
            numbers, right, rtol=0, atol=np.where(expected.outside, wide, usual), equal_nan=True
        )

    agreement = {
        "prediction": agree(found.prediction, expected.prediction),
        "lower": agree(found.lower, expected.lower),
        "upper": agree(found.upper, expected.upper),
        "outside": found.outside == expected.outside,
    }
    for name, agrees in agreement.items():
        if not agrees.all():
            row = agrees.argmin()
            raise NotExportable(
                f"The export would give {name} = {getattr(found, name)[row]} for a row where predict gives "
                f"{getattr(expected, name)[row]}, so nothing was written."
            )
