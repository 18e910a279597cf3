"""Rough costs, from the config and the data's size alone. They set limits and parts, never a number."""

import math

from calfold.config.models import ModelConfig, SklearnModel
from calfold.config.split import FoldsConfig
from calfold.config.steps import expand_chains
from calfold.config.study import Checks

DEFAULT_SHUFFLES = 199
MAX_PARTS = 16

_REFITTED_IN_FOLDS = {"msc": 6, "emsc": 6, "vip": 10, "ipls": 30}  # against a chain that learns nothing


def shuffle_count(checks: Checks, model: ModelConfig) -> tuple[int, bool]:
    """How many shuffles, and whether the config asked for them."""
    if isinstance(model, SklearnModel) and model.permutations is not None:
        return model.permutations, True
    if checks.permutations == "auto":
        return 0 if isinstance(model, SklearnModel) else DEFAULT_SHUFFLES, False
    return checks.permutations, True


def cross_validation_seconds(model: ModelConfig, folds: FoldsConfig, megabytes: float) -> float:
    chains = expand_chains(getattr(model, "preprocessing", [[]]))
    passes = sum(max((_REFITTED_IN_FOLDS.get(step.name, 1) for step in chain), default=1) for chain in chains)
    fits = getattr(folds, "k", 30) * getattr(folds, "repeats", 1)
    if isinstance(model, SklearnModel):
        return len(chains) * model.count_settings() * fits * (0.02 + 0.1 * megabytes)
    return passes * fits * (0.0003 + 0.0005 * megabytes)


def permutation_seconds(model: ModelConfig, one_pass: float, shuffles: int) -> float:
    """Shuffles share their work on X, unless each needs its own fit."""
    selects = any(step.name == "vip" for chain in getattr(model, "preprocessing", ()) for step in chain)
    return one_pass * shuffles * (1 if selects or isinstance(model, SklearnModel) else 0.08)


def part_count(seconds: float, most: int) -> int:
    """Independent of the core count, so that work done on one machine is reused on another."""
    return max(1, min(math.ceil(math.sqrt(seconds)), most, MAX_PARTS))
