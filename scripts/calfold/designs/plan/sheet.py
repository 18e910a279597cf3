"""A run sheet: a design in natural units and in random order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import suggest_name
from calfold.base.randomness import generator
from calfold.designs.plan.layouts import MAX_FACTORS, MAX_RUNS, TYPES, CodedRuns
from calfold.designs.plan.request import Request

RUN = "run"
BLOCK = "block"
FILE = "runs.csv"
_DIGITS = 3  # of a factor's range, to which its settings are rounded


@dataclass(frozen=True)
class RunSheet:
    """The runs to make, in their order."""

    kind: str
    request: Request
    settings: Floats  # a categorical factor's is its level's index
    blocks: Ints

    @property
    def block(self) -> str | None:
        """The name of the column of blocks, if there are several."""
        return BLOCK if self.blocks.any() else None

    def columns(self) -> dict[str, list[Any]]:
        """Return the sheet's cells, by column, without the responses."""
        columns: dict[str, list[Any]] = {RUN: list(range(1, len(self.blocks) + 1))}
        if self.block:
            columns[BLOCK] = (self.blocks + 1).tolist()
        for factor, values in zip(self.request.factors, self.settings.T, strict=True):
            columns[factor.name] = [factor.levels[int(x)] if factor.levels else f"{x:z.12g}" for x in values]
        return columns


def plan_runs(kind: str, request: Request, centre_points: int | None, replicates: int) -> RunSheet:
    """Lay out a design, add its replicates and centre points, and shuffle the runs within each block."""
    _check(kind, request)
    # Whole replicates make blocks that are confounded with nothing.
    by_replicate = replicates % request.blocks == 0
    layout = TYPES[kind].lay_out(replace(request, blocks=1) if by_replicate else request)
    if layout.blocks is None and not by_replicate:
        raise InputError(
            f"This design cannot be cut into {request.blocks} blocks, only repeated in each. "
            f"The nearest is --replicates {request.blocks}, or --blocks 1."
        )
    centres = _count_centre_points(kind, request, layout, centre_points)
    runs = len(layout.coded) * replicates + centres * request.blocks
    if runs > MAX_RUNS:
        raise InputError(f"That makes {runs:,} runs, and the limit is {MAX_RUNS:,}. Ask for fewer.")

    centre = layout.coded.mean(axis=0) if kind == "mixture" else np.zeros(len(request.factors))
    coded = np.vstack(
        [np.tile(layout.coded, (replicates, 1)), np.tile(centre, (centres * request.blocks, 1))]
    )
    if layout.blocks is None:
        blocks = np.arange(replicates).repeat(len(layout.coded)) % request.blocks
    else:
        blocks = np.tile(layout.blocks, replicates)
    blocks = np.concatenate([blocks, np.arange(request.blocks).repeat(centres)])
    order = np.lexsort((generator(request.seed, "run order").permutation(runs), blocks))

    settings = _natural_settings(kind, request, coded[order])
    for factor, least in zip(request.factors, settings.min(axis=0), strict=True):
        if least < 0 <= factor.low:
            raise InputError(
                f"An axial run would set {factor.name} to {least:g}. Narrow its range, or use the "
                "nearest design that stays within it: --alpha face."
            )
    return RunSheet(kind, request, settings, blocks[order])


def _count_centre_points(kind: str, request: Request, layout: CodedRuns, asked: int | None) -> int:
    """Return how many centre points each block gets."""
    has_centre = not any(factor.levels for factor in request.factors)
    if asked is None:
        return layout.centre_points if has_centre else 0
    if asked and not has_centre:
        raise InputError("A categorical factor has no centre. The nearest is --centre-points 0.")
    if not asked and kind in ("central-composite", "box-behnken"):
        raise InputError(
            "Without a centre point, the squares cannot be told apart. The nearest is --centre-points 1."
        )
    return asked


def _natural_settings(kind: str, request: Request, coded: Floats) -> Floats:
    """Turn coded runs into natural units. All but the ends and middles of the ranges are rounded."""
    low = np.array([0 if factor.levels else factor.low for factor in request.factors])
    high = np.array([len(factor.levels) - 1 if factor.levels else factor.high for factor in request.factors])
    exact = low + (coded + 1) / 2 * (high - low)
    decimals = _DIGITS - np.ceil(np.log10(high - low)).astype(int)
    if kind == "mixture":  # every part is weighed alike, and more finely
        decimals[:] = decimals.max() + 1
    rounded = np.column_stack([x.round(places) for x, places in zip(exact.T, decimals, strict=True)])
    settings = np.where(np.isin(coded, (-1, 0, 1)), exact, rounded)
    if kind == "mixture":  # the part with most room takes up the rounding
        roomiest = np.minimum(settings - low, high - settings).argmax(axis=1)
        settings[range(len(settings)), roomiest] += request.mixture_total - settings.sum(axis=1)
        settings = settings.round(decimals[0] + 6)
    return settings


def _check(kind: str, request: Request) -> None:
    """Refuse a type that does not exist, or that does not take these options or factors."""
    if kind not in TYPES:
        raise InputError(f'--type: there is no design "{kind}". {suggest_name(kind, TYPES)}')
    if len(request.factors) > MAX_FACTORS:
        raise InputError(
            f"There are {len(request.factors)} factors, and the limit is {MAX_FACTORS}. Hold some fixed."
        )
    for option in ("runs", "levels", "alpha", "total"):
        if getattr(request, option) is not None and option not in TYPES[kind].options:
            takers = " or ".join(name for name, each in TYPES.items() if option in each.options)
            raise InputError(f"--type {kind} has no --{option}. Remove it, or use --type {takers}.")
    for factor in request.factors:
        if len(factor.levels) > TYPES[kind].most_levels:
            raise InputError(
                f"--type {kind} cannot take {factor.name}, with its {len(factor.levels)} levels. "
                "Give it a range, or use the nearest design that can: --type factorial."
            )
