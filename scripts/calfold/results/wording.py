"""The words that figures, tables and text share."""

from calfold.base.wording import labelled
from calfold.config.study import Conventions
from calfold.methods.transforms import TRANSFORMS
from calfold.read.dataset import Predictors

SOURCES = {
    "calibration": "calibration fit",
    "cv": "cross-validation",
    "double-cv": "double cross-validation",
    "prediction": "prediction block",
}
SEASON_SOURCES = {"cv-by": "leaving out each season", "cv-runs": "leaving out runs of rows"}


def falls(predictors: Predictors) -> bool:
    """Say whether the axis falls from left to right, as is the custom for wavenumbers."""
    return predictors.unit in ("cm⁻¹", "cm-1", "1/cm")


def axis_label(predictors: Predictors) -> str:
    """Return the label of a spectrum's axis, with its unit."""
    if predictors.kind == "headerless":
        name = "Variable"
    elif falls(predictors):
        name = "Wavenumber"
    else:
        name = "Wavelength"
    return labelled(name, predictors.unit)


def difference(conventions: Conventions) -> str:
    """Return the definition of an error in words, such as "reference − prediction"."""
    return conventions.error_sign.replace("-minus-", " − ")


def fitted_scale(response: str, unit: str, transform: str) -> str:
    """Name what a model's coefficients and sums of squares measure: the response, or its transform."""
    if transform == "none":
        return labelled(response, unit)
    return TRANSFORMS[transform].words.format(response)
