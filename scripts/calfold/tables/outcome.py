"""Everything that the stages found about one model of one response."""

from dataclasses import dataclass

from calfold.arrays import Floats
from calfold.fit.result import Fit
from calfold.notes import Note
from calfold.predict.calibration import Assessment
from calfold.split.block import Block
from calfold.validate.cross_validation import Chosen
from calfold.validate.double import DoubleCV
from calfold.validate.winner import Winner


@dataclass(frozen=True)
class Outcome:
    chosen: Chosen
    fit: Fit
    double: DoubleCV | None
    permuted: Floats | None  # each shuffle's RMSECV
    assessment: Assessment | None  # of the prediction rows that have a reference
    skipped: tuple[Note, ...]  # the checks that could not run


@dataclass(frozen=True)
class ResponseOutcome:
    name: str
    calibration: Block  # the rows that have a reference
    prediction: Block  # likewise
    winner: Winner
    models: dict[str, Outcome]
