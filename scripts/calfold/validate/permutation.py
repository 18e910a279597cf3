"""The permutation test: how low does RMSECV get when the whole selection runs on shuffled responses?"""

from collections.abc import Iterator, Sequence

import numpy as np

from calfold.arrays import Floats, Ints
from calfold.config.study import Selection
from calfold.models.catalogue import Model
from calfold.models.sklearn_grid import SklearnGrid
from calfold.randomness import generator
from calfold.split.units import number_by_first_row, rows_by_label
from calfold.validate.cross_validation import CannotCheck, Part
from calfold.validate.search import Task, is_tie, search
from calfold.validate.selection import select

_BATCH = 2**23  # predictions in one batch of shuffles


def shuffles(y: Floats, units: Ints, blocks: Floats, seed: int, numbers: Sequence[int]) -> Iterator[Floats]:
    """Whole units swap responses, within blocks; only units of one size where y varies inside a unit."""
    members = rows_by_label(units)
    starts = np.cumsum([0, *map(len, members)])[:-1]
    in_units = np.concatenate(members)
    varies = bool((y != y[in_units[starts]][units]).any())
    kinds = (tuple(blocks[rows]) if varies else frozenset(blocks[rows]) for rows in members)
    strata = [stratum for stratum in rows_by_label(number_by_first_row(kinds)) if len(stratum) > 1]
    if not strata:
        raise CannotCheck("no two units are alike enough in size and block to swap their responses.")
    place = np.zeros(len(y), dtype=np.intp)  # of each row within its unit
    if varies:
        place[in_units] = np.arange(len(y)) - starts[units[in_units]]
    for number in numbers:
        rng, donor = generator(seed, "permutation", number), np.arange(len(members))
        for stratum in strata:
            donor[stratum] = rng.permutation(stratum)
        yield y[in_units[starts[donor[units]] + place]]


def permuted_rmsecv(model: Model, selection: Selection, seed: int, count: int, part: Part) -> Floats:
    """The RMSECV of the re-selected setting for this part's share of `count` shuffles."""
    folds, regressor = model.folds.assign(), model.regressor
    blocked = model.design is not None and model.design.factors[-1].block
    blocks = model.inputs[:, -1] if blocked else np.zeros(len(model.y))
    if (groups := model.block.groups) is not None and groups.max() < model.units.max():
        blocks = blocks * len(groups) + groups  # a season's samples swap among themselves
    numbers = part.of(count)
    size = (
        1 if isinstance(regressor, SklearnGrid) else max(1, _BATCH // (folds.size * len(regressor.settings)))
    )
    rmsecv = []
    for start in range(0, len(numbers), size):
        Y = np.column_stack(list(shuffles(model.y, model.units, blocks, seed, numbers[start : start + size])))
        found = search(model, [Task(slice(None), Y, folds)], selection.rule)
        rmsecv += [select(each, selection, regressor.ordered, seed).rmsecv for each in found]
    if np.isnan(rmsecv).all():
        raise CannotCheck("the model cannot be cross-validated.")
    return np.array(rmsecv)


def p_value(observed: float, permuted: Floats) -> float:
    """(b + 1)/(m + 1), where b shuffles did as well (Phipson and Smyth 2010). One with no RMSECV counts."""
    as_good = ~(permuted > observed) | is_tie(permuted, observed)
    return (int(as_good.sum()) + 1) / (len(permuted) + 1)
