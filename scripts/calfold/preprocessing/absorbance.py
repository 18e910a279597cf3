"""Turn reflectance or transmittance into absorbance."""

from calfold.base.arrays import Floats
from calfold.base.tracing import namespace
from calfold.config.section import Candidates, Section
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.faults import refuse_rows
from calfold.preprocessing.step import StepRecord


class Absorbance(Section):
    """log₁₀(1/x) of reflectance or transmittance."""

    percent: Candidates[bool] = (False,)
    """Whether x runs to 100 instead of 1."""


def absorbance(X: Floats, axis: Axis, percent: bool) -> Floats:
    """Return log₁₀(1/x), or log₁₀(100/x) for percentages."""
    xp = namespace(X)
    refuse_rows(xp.min(X, axis=1) <= 0, "a reflectance or transmittance of zero or less has no absorbance")
    return (2 if percent else 0) - xp.log10(X)


ABSORBANCE = StepRecord(
    "absorbance",
    "Turn reflectance or transmittance into absorbance.",
    "conversion to absorbance",
    absorbance,
    Absorbance,
    needs_wavelengths=False,
)
