"""A run sheet: a design in natural units and in random order."""

import csv
import io
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.cells import level_cell
from calfold.base.errors import InputError
from calfold.base.names import suggest_name
from calfold.base.randomness import generator
from calfold.designs.plan.layout import Layout
from calfold.designs.plan.layouts import TYPES
from calfold.designs.plan.request import MAX_FACTORS, Request, check_size
from calfold.designs.plan.space import Space

RUN = "run"
BLOCK = "block"
FILE = "runs.csv"


@dataclass(frozen=True)
class RunSheet:
    """The runs to make, in their order."""

    kind: str
    request: Request
    settings: Floats  # a categorical factor's is its level's index
    blocks: Ints
    space: Space
    model: str | None  # as in --model, where the runs were chosen for one
    centre_points: int  # that were added to the design, over all blocks

    @property
    def block(self) -> str | None:
        """The name of the column of blocks, if there are several."""
        return BLOCK if self.blocks.any() else None

    def text(self, responses: Iterable[str]) -> str:
        """Write the sheet as CSV, with an empty column for each response."""
        runs = len(self.blocks)
        columns: dict[str, list[object]] = {RUN: list(range(1, runs + 1))}
        if self.block:
            columns[BLOCK] = (self.blocks + 1).tolist()
        for factor, values in zip(self.space.factors, self.settings.T, strict=True):
            cells = list(map(level_cell, factor.levels))
            columns[factor.name] = [cells[int(x)] if cells else f"{x:z.12g}" for x in values]
        for response in responses:
            columns[response] = [""] * runs
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
        return text.getvalue()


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
    centres = _count_centre_points(kind, layout, centre_points)
    runs = len(layout.settings) * replicates + centres * request.blocks
    check_size(runs)

    settings = np.tile(layout.settings, (replicates, 1))
    if layout.blocks is None:
        blocks = np.arange(replicates).repeat(len(layout.settings)) % request.blocks
    else:
        blocks = np.tile(layout.blocks, replicates)
    if centres:
        settings = np.vstack([settings, np.tile(_centre_points(layout, centres), (request.blocks, 1))])
        blocks = np.concatenate([blocks, np.arange(request.blocks).repeat(centres)])
    order = np.lexsort((generator(request.seed, "run order").permutation(runs), blocks))

    for factor, least in zip(layout.space.factors, settings.min(axis=0), strict=True):
        if least < 0 <= factor.low:
            raise InputError(
                f"An axial run would set {factor.name} to {least:g}. Narrow its range, or use the "
                "nearest design that stays within it: --alpha face."
            )
    return RunSheet(
        kind, request, settings[order], blocks[order], layout.space, layout.model, centres * request.blocks
    )


def _count_centre_points(kind: str, layout: Layout, asked: int | None) -> int:
    """Return how many centre points each block gets. With a categorical factor, none unless asked."""
    is_categorical = [bool(factor.levels) for factor in layout.space.factors]
    default = 0 if any(is_categorical) else layout.centre_points
    if asked is None:
        return default
    if asked and all(is_categorical):
        raise InputError("Categorical factors have no centre. Repeat runs with --replicates instead.")
    if default and not asked and kind in ("central-composite", "box-behnken", "definitive-screening"):
        raise InputError(
            "Without a centre point, the squares cannot be told apart. The nearest is --centre-points 1."
        )
    return asked


def _centre_points(layout: Layout, count: int) -> Floats:
    """Set the numeric factors to their centre, and the categorical ones to their levels in turn."""
    space = layout.space
    centre = (space.low + space.high) / 2
    centre[space.tied] = layout.settings[:, space.tied].mean(axis=0)
    rounded = space.round_within(centre[None])
    if not len(rounded):
        raise InputError("The factors' values have no centre within the constraints. Give --centre-points 0.")
    points = rounded.repeat(count, axis=0)
    categorical = [index for index, factor in enumerate(space.factors) if factor.levels]
    combinations = itertools.product(*(space.settable[index] for index in categorical))
    points[:, categorical] = list(itertools.islice(itertools.cycle(combinations), count))
    return points


def _check(kind: str, request: Request) -> None:
    """Refuse a type that does not exist, or that does not take these options or factors."""
    if kind not in TYPES:
        raise InputError(f'--type: there is no design "{kind}". {suggest_name(kind, TYPES)}')
    if len(request.factors) > MAX_FACTORS:
        raise InputError(
            f"There are {len(request.factors)} factors, and the limit is {MAX_FACTORS}. Hold some fixed."
        )
    given = vars(request) | {"constraint": request.constraints or None}
    for option in ("runs", "levels", "alpha", "total", "constraint", "model", "criterion"):
        if given[option] is not None and option not in TYPES[kind].options:
            takers = " or ".join(name for name, each in TYPES.items() if option in each.options)
            raise InputError(f"--type {kind} has no --{option}. Remove it, or use --type {takers}.")
    for factor in request.factors:
        if len(factor.levels) > TYPES[kind].most_levels:
            raise InputError(
                f"--type {kind} cannot take {factor.name}, with its {len(factor.levels)} levels. "
                "Give it a range, or use a design that can: --type factorial, or --type optimal."
            )
