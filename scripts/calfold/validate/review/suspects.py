"""What a review hands to the later stages."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from calfold.base.arrays import Bools, Ints
from calfold.split.block import Block

Cause = Literal[
    "decimal point",
    "swapped",
    "far reference",
    "flat scan",
    "spike",
    "misscaled scan",
    "noisy scan",
    "large error",
    "unusual scan",
    "unusual predictors",
    "outlying run",
]
WITHOUT_CAUSE = ("large error", "unusual scan", "unusual predictors")  # such a row merely stands out


@dataclass(frozen=True)
class Suspect:
    """A row that stands out, with its likely cause."""

    row: int  # its place in the input, from 1
    cause: Cause
    text: str  # the evidence, without the sample's name or a final stop
    set_aside: bool
    prediction: float = math.nan  # by the review's model, from other samples
    partner: str = ""  # the other sample of a swap


@dataclass(frozen=True)
class Review:
    """The suspects among one block's rows, for one response."""

    suspects: tuple[Suspect, ...] = ()
    took_place: bool = True  # not if it was turned off, or the samples are too few
    may_set_aside: bool = False  # designs and small studies only get names
    outer: tuple["Review", ...] = ()  # of each outer fold's training rows, if they were reviewed
    outer_folds: Ints | None = None  # of each row, likewise


NO_REVIEW = Review(took_place=False)


@dataclass(frozen=True)
class ReviewedBlock:
    """A block's rows that have a reference for some response, with their review."""

    whole: Block
    review: Review = NO_REVIEW

    @cached_property
    def kept(self) -> Bools:
        """For each row, whether it is left."""
        set_aside = [suspect.row for suspect in self.review.suspects if suspect.set_aside]
        return ~np.isin(self.whole.rows, set_aside)

    @cached_property
    def left(self) -> Block:
        """The rows that are not set aside."""
        return self.whole.take(np.flatnonzero(self.kept))

    def kept_without(self, fold: int) -> Bools:
        """Tell which rows were not set aside by the review that was made without an outer fold."""
        if not self.review.outer:
            return self.kept
        return ReviewedBlock(self.whole, self.review.outer[fold]).kept

    def ever_kept(self) -> Bools:
        """Tell which rows are left by this review, or by one for an outer fold that they train."""
        kept = self.kept.copy()
        for fold in range(len(self.review.outer)):
            kept |= self.kept_without(fold) & (self.review.outer_folds != fold)
        return kept
