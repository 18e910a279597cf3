"""What a model's file gives away of the samples that it was fitted on. Tests carry out each recovery."""

from dataclasses import replace

from calfold.base.wording import series
from calfold.calibration.assessment import Calibration
from calfold.calibration.info import ModelInfo
from calfold.methods.fitted import regressors_of
from calfold.methods.linear import Linear

_IN_WORDS = {"predictors": "preprocessed predictors", "scores": "PLS scores"}


def with_disclosure(info: ModelInfo, calibration: Calibration) -> ModelInfo:
    """Make a model state what its file gives away."""
    held = calibration.model.holds()
    return replace(info, holds_of_samples=held or None, recoverable=describe_recoverable(info, calibration))


def describe_recoverable(info: ModelInfo, calibration: Calibration) -> str:
    """Say what can be worked out from a model's file."""
    held = calibration.model.holds()
    if held:
        what = series(_IN_WORDS.get(name, name) for name in held)
        text = f"The file alone gives back the {what} of the samples that it was fitted on."
    elif _has_a_coefficient_for_each(calibration, info.n_samples or calibration.domain.n):
        text = (
            "The file holds no single sample. But whoever has the predictors of the samples that it was "
            "fitted on can work out their references, or come close, since it has a coefficient for each."
        )
    else:
        text = (
            "The file holds no single sample. It gives back means and spreads, the lowest and highest "
            "reference, and the fitted value of any sample whose predictors are known."
        )
    if calibration.transfers or calibration.line != (0, 1):
        text += " Its correction adds how the samples that it was adapted with differed from the others."
    return text


def _has_a_coefficient_for_each(calibration: Calibration, n_samples: int) -> bool:
    """Tell whether a linear model, or a linear member of a blend, has as many coefficients as samples.

    Replicate scans share one reference, so they count as one sample.
    """
    for regressor in regressors_of(calibration.model):
        regression = regressor.regression
        if isinstance(regression, Linear) and len(regression.coefficients) + 1 >= n_samples:
            return True
    return False
