"""What the final fit hands to the later stages."""

from dataclasses import dataclass
from typing import Any

from calfold.base.arrays import Floats
from calfold.base.notes import Note
from calfold.calibration.assessment import Assessment, Calibration
from calfold.calibration.precision import Precision
from calfold.preprocessing.faults import naming_rows
from calfold.split.block import Block
from calfold.validate.model import model_inputs


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    fitted: Floats  # in the original unit
    statistics: dict[str, float]  # on the fitted scale: p and the metrics that need it, lack of fit
    diagnostics: dict[str, Any]  # a column for each
    tables: dict[str, list[dict[str, Any]]]  # of a linear fit: coefficients, anova, effects and so on
    precision: Precision | None  # of least squares
    learning: list[dict[str, Any]]
    notes: tuple[Note, ...]


def assess_block(fit: Fit, block: Block, response: str) -> Assessment | None:
    """Its rows that have a reference."""
    block = block.measured(response)
    with naming_rows(block.place):
        inputs = model_inputs(block, fit.calibration.predictors)
        return fit.calibration.assess(inputs) if len(inputs) else None
