"""The words that figures, tables and text share."""

from calfold.base.wording import labelled
from calfold.config.study import Conventions
from calfold.read.dataset import Predictors

SOURCES = {
    "calibration": "calibration fit",
    "cv": "cross-validation",
    "double-cv": "double cross-validation",
    "prediction": "prediction block",
}


def falls(predictors: Predictors) -> bool:
    """Wavenumbers fall from left to right, as is the custom."""
    return predictors.unit in ("cm⁻¹", "cm-1", "1/cm")


def axis_label(predictors: Predictors) -> str:
    name = (
        "Variable" if predictors.kind == "headerless" else "Wavenumber" if falls(predictors) else "Wavelength"
    )
    return labelled(name, predictors.unit)


def difference(conventions: Conventions) -> str:
    return conventions.error_sign.replace("-minus-", " − ")


def fitted_scale(response: str, unit: str, transform: str) -> str:
    """What a model's coefficients and sums of squares measure."""
    if transform == "none":
        return labelled(response, unit)
    return f"{'ln' if transform == 'log' else 'the square root of'} {response}"
