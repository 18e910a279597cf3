"""Review a response's calibration block, each outer fold's training rows, and its prediction block."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Bools
from calfold.config.split import FoldsConfig
from calfold.split.block import Block
from calfold.split.folds import fold_scheme
from calfold.validate.review.covariates import far_covariates
from calfold.validate.review.references import suspect_new_references, suspect_references
from calfold.validate.review.robust_model import FEWEST_REFERENCES
from calfold.validate.review.scan_measures import is_constant
from calfold.validate.review.scans import faulty_scans, has_scans
from calfold.validate.review.suspects import NO_REVIEW, Review, ReviewedBlock, Suspect

FEWEST_TO_SET_ASIDE = 30  # references
_FEWEST_OF_A_LEVEL = 3
_FEW_FAR = 3
_MOST_FAR_SHARE = 0.05  # of the references


def review_calibration(
    block: Block, response: str, is_design: bool, outer: FoldsConfig | None = None, seed: int = 0
) -> Review:
    """Review a block whose rows all have a reference. Given `outer` folds, repeat that without each."""
    references = _count_references(block, response)
    if references < FEWEST_REFERENCES:
        return NO_REVIEW
    may_set_aside = references >= FEWEST_TO_SET_ASIDE and not is_design
    review = _review(block, response, may_set_aside)
    if outer is None or not may_set_aside:
        return review
    folds = fold_scheme(block, outer, seed).for_refitting().deal()[0]
    training_sets = (block.take(np.flatnonzero(folds != fold)) for fold in range(folds.max() + 1))
    reviews = tuple(_review(rows, response, may_set_aside) for rows in training_sets)
    return replace(review, outer=reviews, outer_folds=folds)


def review_prediction(block: Block, response: str, calibration: ReviewedBlock) -> Review:
    """Review a prediction block, for its own score, by the calibration rows that are left."""
    if not len(block.rows) or not calibration.review.took_place:
        return NO_REVIEW
    scans = faulty_scans(block, response, others=calibration.left)
    scanned = _without(scans, block)
    covariates = far_covariates(scanned, calibration.left)
    readable = _unsuspected(covariates, scanned)
    references = suspect_new_references(readable, response, calibration) if len(readable.rows) else []
    references = _unless_many_are_far(references, block, response)
    return _conclude([*scans, *covariates, *references], block, calibration.review.may_set_aside)


def without_constant_scans(block: Block, response: str) -> Bools:
    """Mark the rows that a review may leave, as far as that is known at a glance: for a dry run."""
    if _count_references(block, response) < FEWEST_TO_SET_ASIDE or not has_scans(block.predictors):
        return np.ones(len(block.rows), dtype=bool)
    return ~is_constant(block.X)


def _count_references(block: Block, response: str) -> int:
    """Count the references. Replicate scans share one, whereas the samples of a group each have their own."""
    return len(set(zip(block.specimens.tolist(), block.references[response].tolist(), strict=True)))


def _review(block: Block, response: str, may_set_aside: bool) -> Review:
    """Review the scans, and then the references of the rows whose scans are sound."""
    if len(block.rows) < FEWEST_REFERENCES:
        return NO_REVIEW
    scans = faulty_scans(block, response)
    scanned = _without(scans, block)
    covariates = far_covariates(scanned)
    readable = _unsuspected(covariates, scanned)
    references = suspect_references(readable, response) if len(readable.rows) else []
    references = _unless_many_are_far(references, block, response)
    suspects = _sparing_levels([*scans, *covariates, *references], block.whole())
    return _conclude(suspects, block, may_set_aside)


def _without(suspects: Sequence[Suspect], block: Block) -> Block:
    return ReviewedBlock(block, Review(tuple(suspects))).left


def _unsuspected(suspects: Sequence[Suspect], block: Block) -> Block:
    """Return the rows that are not even named."""
    return block.take(np.flatnonzero(~np.isin(block.rows, [suspect.row for suspect in suspects])))


def _unless_many_are_far(suspects: list[Suspect], block: Block, response: str) -> list[Suspect]:
    """Only name the far references if they are many: they may be a kind of sample that the model fails on.

    They keep their cause, so that the verdict asks for them to be checked: a column that is out of step with
    its rows looks the same. A value that comes back, such as a zero for a gap, counts once.
    """
    far = [suspect.row for suspect in suspects if suspect.cause == "far reference"]
    values = np.unique(block.references[response][np.isin(block.rows, far)])
    if len(values) <= max(_FEW_FAR, _MOST_FAR_SHARE * _count_references(block, response)):
        return suspects
    return [replace(suspect, set_aside=False) if suspect.row in far else suspect for suspect in suspects]


def _sparing_levels(suspects: Sequence[Suspect], block: Block) -> list[Suspect]:
    """Only name the suspects without which a categorical predictor's level would be too rare to learn."""
    needed: set[int] = set()
    for name in block.predictors.levels:
        column = block.predictors.names.index(name)
        levels, counts = np.unique(_without(suspects, block).X[:, column], return_counts=True)
        is_rare = ~np.isin(block.X[:, column], levels[counts >= _FEWEST_OF_A_LEVEL])
        needed.update(block.rows[is_rare].tolist())
    return [replace(suspect, set_aside=False) if suspect.row in needed else suspect for suspect in suspects]


def _conclude(suspects: Sequence[Suspect], block: Block, may_set_aside: bool) -> Review:
    """Put the suspects in order. They are only named if that is the rule, or if no row would be left."""
    suspects = sorted(suspects, key=lambda suspect: suspect.row)
    if not may_set_aside or sum(suspect.set_aside for suspect in suspects) == len(block.rows):
        suspects = [replace(suspect, set_aside=False) for suspect in suspects]
    return Review(tuple(suspects), may_set_aside=may_set_aside)
