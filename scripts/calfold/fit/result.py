"""What the final fit hands to the later stages."""

from dataclasses import dataclass
from typing import Any

from calfold.arrays import Floats
from calfold.notes import Note
from calfold.predict.calibration import Calibration


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    fitted: Floats  # in the original unit
    statistics: dict[str, float]  # on the fitted scale: p and the metrics that need it, lack of fit
    diagnostics: dict[str, Any]  # a column for each
    coefficients: list[dict[str, Any]]
    anova: list[dict[str, Any]]
    optimum: list[dict[str, Any]]
    notes: tuple[Note, ...]
