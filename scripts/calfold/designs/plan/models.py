"""The models that a designed experiment was laid out for, from the fullest down."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.specimens import identical_rows
from calfold.designs.analyse.aliases import two_level_signs
from calfold.methods.design import Design
from calfold.methods.surface import Surface
from calfold.read.dataset import Predictors
from calfold.split.block import Block

_FEW_RUNS = 100
_FEWEST_TO_REDUCE = 6  # runs
_MOST_CROSSED = 15  # factors; with more, no model has all their products
_MOST_SCREENED = 48  # factors; with more, no reduction tries their products

NamedModel = tuple[str, dict[str, Any]]  # as under `models` in a study file


def is_planned(runs: Block) -> bool:
    """Tell whether runs look like a design: a mixture, or several factors at a few levels that come back."""
    return _are_planned(runs.predictors, runs.X)


def is_experiment(predictors: Predictors, X: Floats, is_only_model: bool) -> bool:
    """Tell whether a response surface on these settings (n, predictors) is the analysis of an experiment.

    Optimal and augmented designs have many levels. Their studies have that surface as their only model.
    """
    is_small = predictors.kind == "named" and len(X) <= _FEW_RUNS
    return (is_only_model and is_small and len(predictors.names) > 1) or _are_planned(predictors, X)


def _are_planned(predictors: Predictors, X: Floats) -> bool:
    if predictors.kind != "named":
        return False
    levels = _count_levels(predictors, X)
    if len(levels) < 2 or min(levels.values()) < 2:
        return False
    few_runs = len(X) <= _FEW_RUNS
    if few_runs and len(levels) <= _MOST_CROSSED and _linear(predictors, X).mixture:
        return True
    numeric_levels = [levels[name] for name in levels if name not in predictors.levels]
    most_levels = min(7 if few_runs else 5, 0.6 * len(X))
    return max(numeric_levels, default=2) <= most_levels


def looks_designed(runs: Block) -> bool:
    """Tell whether runs were planned, or have named predictors that each take at most five values."""
    if is_planned(runs):
        return True
    return runs.predictors.kind == "named" and all(len(np.unique(column)) <= 5 for column in runs.X.T)


def design_models(runs: Block, block: str | None) -> Iterator[NamedModel]:
    """Yield the models to try for a design, from the fullest down. The first that the runs bear is used."""
    names = runs.predictors.names
    design = _linear(runs.predictors, runs.X)
    surface: dict[str, Any] = {"method": "surface"}
    if block:
        surface["block"] = block
    parts = [names[index] for index in design.mixture.parts] if design.mixture else []
    if parts:
        surface["mixture"] = True if len(parts) == len(names) else parts
    linear = surface | {"degree": 1}
    interactions = linear | {"interactions": True}
    crossed = len(names) <= _MOST_CROSSED
    screened = len(names) <= _MOST_SCREENED
    numeric = [name for name in names if name not in runs.predictors.levels]
    curved = [name for name in numeric if _bears_a_square(runs.X[:, names.index(name)])]

    signs = two_level_signs(design, runs.X)
    if signs is not None:
        if _is_replicated_factorial(signs) and runs.groups is None:
            return  # no run that is left out is an extrapolation, so cross-validation can compare models
        # Without replicates, only the small effects can say what the noise is. One repeat may be a slip.
        repeats = len(runs.X) - identical_rows(runs.X).max() - 1
        if repeats > 1 or runs.groups is not None:
            yield "interactions", interactions
        if runs.groups is None and len(runs.X) >= _FEWEST_TO_REDUCE:
            yield "screening", (interactions if screened else linear) | {"reduce": True}
    elif crossed and design.mixture:
        if all(name in curved for name in numeric if name not in parts):
            yield "quadratic", surface | {"degree": 2}
        yield "interactions", interactions
    elif screened and curved and (crossed or len(runs.X) <= _FEW_RUNS):
        quadratic = surface | {"degree": 2}
        coding = _cube_coding(names, runs.X) if len(curved) == len(names) else {}
        if coding:
            quadratic["coding"] = coding
        if curved == numeric:
            yield "quadratic", quadratic
        else:  # a factor at two levels can have no square
            pairs = ["*".join(pair) for pair in itertools.combinations(names, 2)]
            squares = [f"{name}^2" for name in curved]
            yield "quadratic", surface | {"terms": [*names, *pairs, *squares]}
        yield "screening", quadratic | {"reduce": True}
    elif crossed:
        yield "interactions", interactions
    yield "linear", linear


def _linear(predictors: Predictors, X: Floats) -> Design:
    return Surface(method="surface", degree=1).design(predictors, X)


def _count_levels(predictors: Predictors, X: Floats) -> dict[str, int]:
    return {name: len(np.unique(x)) for name, x in zip(predictors.names, X.T, strict=True)}


def _bears_a_square(settings: Floats) -> bool:
    """Tell whether a factor has three levels without any one of its runs, which may have been botched."""
    _, runs_by_level = np.unique(settings, return_counts=True)
    return len(runs_by_level) > 3 or (len(runs_by_level) == 3 and bool(runs_by_level.min() > 1))


def _is_replicated_factorial(signs: Floats) -> bool:
    """Tell whether every corner of the cube, of up to eight factors, was run more than once."""
    k = signs.shape[1]
    repeats = np.bincount(identical_rows(signs[(signs != 0).all(axis=1)]))
    return bool(k <= 8 and len(repeats) == 2**k and repeats.min() > 1)


def _cube_coding(names: tuple[str, ...], X: Floats) -> dict[str, dict[str, float]]:
    """Code a central composite design with its cube at ±1, if its axial runs lie beyond. Else code none."""
    halves = np.ptp(X, axis=0) / 2
    off_centre = np.abs(X - X.min(axis=0) - halves) > 0.1 * halves
    cube = X[off_centre.all(axis=1)]
    # Each run must be a centre point, an axial run or a corner.
    if len(cube) < 4 or not np.isin(off_centre.sum(axis=1), (0, 1, len(names))).all():
        return {}
    # The quartiles are the two levels, even if one run missed its own.
    low = np.quantile(cube, 0.25, axis=0, method="lower")
    high = np.quantile(cube, 0.75, axis=0, method="higher")
    if not (high > low).all() or np.allclose(high - low, 2 * halves):
        return {}
    return {
        name: {"centre": float(f"{(a + b) / 2:.12g}"), "step": float(f"{(b - a) / 2:.12g}")}
        for name, a, b in zip(names, low, high, strict=True)
    }
