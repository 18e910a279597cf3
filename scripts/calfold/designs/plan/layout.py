"""A design's runs, before its centre points, its replicates and the random order."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.designs.plan.request import Request
from calfold.designs.plan.space import Space

_DIGITS = 3  # of a factor's range, to which its settings are rounded


@dataclass(frozen=True)
class Layout:
    """Runs in natural units, with a categorical factor's level as its index."""

    space: Space
    settings: Floats
    centre_points: int  # by default, in each block
    blocks: Ints | None = None  # where the design has its own
    model: str | None = None  # as in --model, where the runs were chosen for one


def from_coded(request: Request, coded: Floats, centre_points: int, blocks: Ints | None = None) -> Layout:
    """Take runs in which a range, or a factor's levels, go from −1 to 1. All but −1, 0 and 1 are rounded."""
    space = Space(request.factors)
    spans = space.high - space.low
    exact = space.low + (coded + 1) / 2 * spans
    decimals = _DIGITS - np.ceil(np.log10(spans)).astype(int)
    rounded = np.column_stack([x.round(places) for x, places in zip(exact.T, decimals, strict=True)])
    return Layout(space, np.where(np.isin(coded, (-1, 0, 1)), exact, rounded), centre_points, blocks)
