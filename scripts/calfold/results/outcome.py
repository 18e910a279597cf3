"""Everything that the stages found about one model of one response."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from calfold.base.arrays import Floats
from calfold.base.notes import Note
from calfold.calibration.assessment import Assessment
from calfold.calibration.result import Fit
from calfold.split.block import Block
from calfold.validate.cross_validation import CrossValidation
from calfold.validate.double import DoubleCV, join_outer_folds
from calfold.validate.review.suspects import ReviewedBlock
from calfold.validate.winner import Winner


@dataclass(frozen=True)
class Outcome:
    """One model's cross-validation, checks, final fit, and predictions of the prediction block."""

    chosen: CrossValidation
    outer_folds: Sequence[DoubleCV | Note]  # in parts; a note says why a check could not run
    shuffles: Sequence[Floats | Note]  # likewise
    fit: Fit
    assessment: Assessment | None = None  # of the prediction rows that are left

    @cached_property
    def double(self) -> DoubleCV | None:
        """Return the whole double cross-validation, or None if it did not run."""
        return join_outer_folds(self.outer_folds)

    @property
    def skipped(self) -> tuple[Note, ...]:
        """Return one note for each check that could not run: the first that its parts gave."""
        notes = [part for part in [*self.outer_folds, *self.shuffles] if isinstance(part, Note)]
        by_topic = {note.topic: note for note in reversed(notes)}
        return tuple(by_topic.values())


@dataclass(frozen=True)
class ResponseOutcome:
    """One response's two blocks, its winner, and the outcome of each of its models."""

    name: str
    reviewed_calibration: ReviewedBlock
    reviewed_prediction: ReviewedBlock
    winner: Winner
    models: dict[str, Outcome]

    @property
    def calibration(self) -> Block:
        """The calibration rows that have a reference, and are not set aside."""
        return self.reviewed_calibration.left

    @property
    def prediction(self) -> Block:
        """The prediction rows that have a reference, and are not set aside."""
        return self.reviewed_prediction.left

    def reviewed_blocks(self) -> dict[str, ReviewedBlock]:
        """Return both blocks with their reviews, by name."""
        return {"calibration": self.reviewed_calibration, "prediction": self.reviewed_prediction}
