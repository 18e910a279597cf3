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
from calfold.split.block import Block

_FEWEST_TO_REDUCE = 6  # runs
_MOST_CROSSED = 15  # factors; with more, no products are tried


def is_planned(runs: Block) -> bool:
    """Several factors, each at a few levels that come back."""
    if runs.predictors.kind != "named" or len(levels := _count_levels(runs)) < 2 or min(levels.values()) < 2:
        return False
    few = len(runs.X) <= 100
    if few and len(levels) <= _MOST_CROSSED and _linear(runs).mixture:
        return True
    numeric = [levels[name] for name in levels if name not in runs.predictors.levels]
    return max(numeric, default=2) <= min(7 if few else 5, 0.6 * len(runs.X))


def _linear(runs: Block) -> Design:
    return Surface(method="surface", degree=1).design(runs.predictors, runs.X)


def _count_levels(runs: Block) -> dict[str, int]:
    return {name: len(np.unique(x)) for name, x in zip(runs.predictors.names, runs.X.T, strict=True)}


def design_models(runs: Block, block: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    predictors, X, design, levels = runs.predictors, runs.X, _linear(runs), _count_levels(runs)
    surface: dict[str, Any] = {"method": "surface"} | ({"block": block} if block else {})
    crossed = len(predictors.names) <= _MOST_CROSSED
    linear, products = {"degree": 1}, {"degree": 1, "interactions": True}
    if design.mixture:
        parts = [predictors.names[index] for index in design.mixture.parts]
        surface["mixture"] = len(parts) == len(predictors.names) or parts
    amounts = [name for name in levels if name not in predictors.levels]
    curved = [name for name in amounts if levels[name] > 2 or name in (parts if design.mixture else ())]
    if (signs := two_level_signs(design, X)) is not None:
        repeats = np.bincount(identical_rows(signs[(signs != 0).all(axis=1)]))
        full = len(levels) <= 8 and len(repeats) == 2 ** len(levels)
        if full and repeats.min() > 1 and runs.groups is None:
            return  # no run that is left out is an extrapolation, so cross-validation can compare models
        # Without replicates, only the small effects can say what the noise is.
        if identical_rows(X).max() + 1 < len(X) or runs.groups is not None:
            yield "interactions", surface | products
        if runs.groups is None and len(X) >= _FEWEST_TO_REDUCE:
            yield "screening", surface | (products if crossed else linear) | {"reduce": True}
    elif crossed and curved and not design.mixture:
        coding = _cube(predictors.names, X) if curved == list(levels) else {}
        quadratic = surface | {"degree": 2} | ({"coding": coding} if coding else {})
        pairs = map("*".join, itertools.combinations(levels, 2))
        terms = {"terms": [*levels, *pairs, *(f"{name}^2" for name in curved)]}
        yield "quadratic", quadratic if curved == amounts else surface | terms
        yield "screening", quadratic | {"reduce": True}
    elif crossed:
        yield from [("quadratic", surface | {"degree": 2})] * bool(curved)
        yield "interactions", surface | products
    yield "linear", surface | linear


def _cube(names: tuple[str, ...], X: Floats) -> dict[str, dict[str, float]]:
    """A central composite design's coding, which puts its cube at ±1 and its axial runs beyond."""
    halves = np.ptp(X, axis=0) / 2
    off = np.abs(X - X.min(axis=0) - halves) > 0.1 * halves
    cube = X[off.all(axis=1)]
    if len(cube) < 4 or not np.isin(off.sum(axis=1), (0, 1, len(names))).all():
        return {}
    low, high = cube.min(axis=0), cube.max(axis=0)
    if not (high > low).all() or np.allclose(high - low, 2 * halves):
        return {}
    return {
        name: {"centre": float(f"{(a + b) / 2:.12g}"), "step": float(f"{(b - a) / 2:.12g}")}
        for name, a, b in zip(names, low, high, strict=True)
    }
