"""What the final fit hands to the later stages."""

from collections.abc import Sequence
from dataclasses import dataclass

from calfold.base.arrays import Floats
from calfold.base.notes import Note
from calfold.calibration.analysis import Analysis
from calfold.calibration.assessment import Assessment, Calibration
from calfold.calibration.contributions import Contribution
from calfold.calibration.diagnostics import Diagnostics
from calfold.calibration.learning import LearningPoint
from calfold.preprocessing.faults import naming_rows
from calfold.split.block import Block
from calfold.validate.binding import model_inputs
from calfold.validate.seasons import SeasonCV


@dataclass(frozen=True)
class Fit:
    """A model on all its calibration rows."""

    calibration: Calibration
    fitted_values: Floats  # in the original unit
    statistics: dict[str, float]  # by metric, on the fitted scale: p and those that need it, lack of fit
    diagnostics: Diagnostics
    analysis: Analysis
    notes: tuple[Note, ...]
    learning: Sequence[LearningPoint] = ()
    contributions: Sequence[Contribution] = ()
    seasons: SeasonCV | None = None


def assess_block(fit: Fit, block: Block, response: str) -> Assessment | None:
    """Predict those rows of a block that have a reference. Return None if there are none."""
    block = block.measured(response)
    if not len(block.rows):
        return None
    return assess_whole_block(fit.calibration, block)


def assess_whole_block(calibration: Calibration, block: Block) -> Assessment:
    """Predict every row of a block, as `predict` would with the same columns."""
    in_new_season = calibration.in_new_season(block.metadata, len(block.rows))
    with naming_rows(block.place):
        return calibration.assess(model_inputs(block, calibration.predictors), in_new_season)
