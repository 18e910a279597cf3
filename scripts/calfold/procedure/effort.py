"""Rough costs, from the config and the data's size alone. They set limits and parts, never a number."""

import math
from dataclasses import dataclass

from calfold.config.split import FoldsConfig
from calfold.methods.blend import Blend
from calfold.methods.method import Method
from calfold.preprocessing.table import STEPS

MAX_PARTS = 16
_BLEND_PARTS = 6  # its members depend on the data
_ASSUMED_FOLDS = 30  # where their number depends on the data, as in leave-one-out


@dataclass(frozen=True)
class Effort:
    """How long a stage takes, and into how many parts it is of use to cut it."""

    seconds: float
    most_parts: int = 1


QUICK = Effort(seconds=0)


def of_review(outer_folds: FoldsConfig | None, megabytes: float) -> Effort:
    """Estimate the work of reviewing a block, and again without each of any outer folds."""
    repeats = 1 if outer_folds is None else 1 + _fold_count(outer_folds)
    return Effort(repeats * (0.05 + 0.02 * megabytes))


def of_cross_validation(method: Method, folds: FoldsConfig, megabytes: float) -> Effort:
    """Estimate the work of cross-validating every candidate once."""
    passes = 0.0
    for chain in method.chains():
        passes += max((STEPS[step.name].cost for step in chain), default=1)
    seconds = passes * _fold_count(folds) * getattr(folds, "repeats", 1) * method.seconds(megabytes)
    return Effort(seconds, most_candidate_parts(method))


def most_candidate_parts(method: Method) -> int:
    """Count the parts into which it is of use to cut a method's candidates."""
    if isinstance(method, Blend):
        return _BLEND_PARTS
    if method.shares_work:
        return len(method.chains())
    return max(len(method.chains()), method.count_settings())


def of_inner_folds(folds: FoldsConfig, cross_validation: Effort) -> Effort:
    """Estimate the work of repeating the cross-validation inside each outer fold, where a fit serves two."""
    outer_folds = _fold_count(folds)
    seconds = cross_validation.seconds * outer_folds / 2
    if cross_validation.most_parts > 1:
        return Effort(seconds, cross_validation.most_parts)
    return Effort(seconds, outer_folds)


def of_outer_folds(folds: FoldsConfig, cross_validation: Effort) -> Effort:
    """Estimate the work of fitting each outer fold's choice."""
    return Effort(cross_validation.seconds / math.sqrt(cross_validation.most_parts), _fold_count(folds))


def of_permutations(method: Method, folds: FoldsConfig, cross_validation: Effort, shuffles: int) -> Effort:
    """Estimate the work of repeating the cross-validation for each shuffle of the response."""
    steps = [STEPS[step.name] for chain in method.chains() for step in chain]
    steps_need_references = any(step.select or step.uses_references for step in steps)
    if method.refits_shuffles or not method.shares_work or steps_need_references:
        return Effort(cross_validation.seconds * shuffles, shuffles)
    seconds = method.shuffle_cost * cross_validation.seconds * shuffles
    if hasattr(folds, "k"):
        return Effort(seconds, shuffles)
    # In leave-one-out the work on X outweighs the shuffles, and each part would repeat it.
    return Effort(seconds, 2)


def part_count(seconds: float, most: int) -> int:
    """Return how many jobs share some work.

    The core count plays no part, so that work done on one machine is reused on another.
    """
    wanted = math.ceil(math.sqrt(seconds))
    return max(1, min(wanted, most, MAX_PARTS))


def _fold_count(folds: FoldsConfig) -> int:
    return getattr(folds, "k", _ASSUMED_FOLDS)
