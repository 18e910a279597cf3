"""Rough costs, from the config and the data's size alone. They set limits and parts, never a number."""

import math

from calfold.config.split import FoldsConfig
from calfold.methods.method import Method
from calfold.preprocessing.table import STEPS

MAX_PARTS = 16


def cross_validation_seconds(method: Method, folds: FoldsConfig, megabytes: float) -> float:
    passes = sum(max((STEPS[step.name].cost for step in chain), default=1) for chain in method.chains())
    return passes * getattr(folds, "k", 30) * getattr(folds, "repeats", 1) * method.seconds(megabytes)


def permutation_work(method: Method, folds: FoldsConfig, one_pass: float, shuffles: int) -> tuple[float, int]:
    """Its seconds, and the most parts that are of use."""
    steps = [STEPS[step.name] for chain in method.chains() for step in chain]
    alone = method.refits_shuffles or not method.shares_work
    if alone or any(step.select or step.uses_references for step in steps):
        return one_pass * shuffles, shuffles
    # In leave-one-out the work on X outweighs the shuffles, and each part would repeat it.
    return method.shuffle_cost * one_pass * shuffles, shuffles if hasattr(folds, "k") else 2


def part_count(seconds: float, most: int) -> int:
    """Independent of the core count, so that work done on one machine is reused on another."""
    return max(1, min(math.ceil(math.sqrt(seconds)), most, MAX_PARTS))
