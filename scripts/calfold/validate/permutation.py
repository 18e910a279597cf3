"""The permutation test: how low does RMSECV get when the whole selection runs on shuffled responses?"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.notes import Note
from calfold.base.parts import WHOLE, Part
from calfold.base.randomness import generator
from calfold.base.specimens import number_by_first_row, rows_by_label
from calfold.config.study import Selection
from calfold.preprocessing.chain import with_equal_blocks
from calfold.preprocessing.table import STEPS
from calfold.validate.blend_model import shuffled_model
from calfold.validate.choice import is_tie
from calfold.validate.cross_validation import CannotCheck
from calfold.validate.model import EVERY, Model, TrainingSet, naming_samples
from calfold.validate.regressor_model import RegressorModel
from calfold.validate.selection import select

_BATCH = 2**23  # predictions in one batch of shuffles


def shuffles(
    y: Floats, specimens: Ints, blocks: Floats, seed: int, numbers: Sequence[int]
) -> Iterator[Floats]:
    """Yield y shuffled, once for each of the `numbers`. Whole specimens swap responses, within blocks.

    Where y varies inside a specimen, only specimens of one size swap, row for row.
    """
    rows_by_specimen = rows_by_label(specimens)
    in_order = np.concatenate(rows_by_specimen)
    starts = np.cumsum([0, *map(len, rows_by_specimen)])[:-1]  # of each specimen, within `in_order`
    place = np.zeros(len(y), dtype=np.intp)  # of each row within its specimen, where that matters
    first_responses = y[in_order[starts]]
    if (y != first_responses[specimens]).any():
        kinds = number_by_first_row(tuple(blocks[rows]) for rows in rows_by_specimen)
        place[in_order] = np.arange(len(y)) - starts[specimens[in_order]]
    else:
        kinds = number_by_first_row(frozenset(blocks[rows]) for rows in rows_by_specimen)
    strata = [stratum for stratum in rows_by_label(kinds) if len(stratum) > 1]
    if not strata:
        raise CannotCheck("no two samples are alike enough in size and block to swap their responses.")
    for number in numbers:
        rng = generator(seed, "permutation", number)
        donor = np.arange(len(rows_by_specimen))
        for stratum in strata:
            donor[stratum] = rng.permutation(stratum)
        yield y[in_order[starts[donor[specimens]] + place]]


@naming_samples
def permute(
    model: Model, selection: Selection, count: int, asked: bool = False, part: Part = WHOLE
) -> Floats | Note:
    """Return the RMSECV of the data as measured, then that of this part's share of `count` shuffles.

    Each repeats the selection. A blend is tested by its first member. Where the test cannot run, return a
    note that says why, or raise an error if the config `asked` for it.
    """
    tested = shuffled_model(model)
    # Weights that were learnt anew for each shuffle would take a hundred times as long.
    tested = replace(tested, chains=tuple(map(with_equal_blocks, tested.chains)))
    try:
        return _permuted_rmsecv(tested, selection, part.of(count))
    except CannotCheck as error:
        return error.skip("permutations", "The permutation test", "permutations: 0", asked)


def _permuted_rmsecv(model: RegressorModel, selection: Selection, numbers: range) -> Floats:
    steps = [STEPS[step.name] for chain in model.chains for step in chain]
    refits = model.method.refits_shuffles or any(step.learn or step.select for step in steps)
    scheme = model.folds.for_refitting() if refits else model.folds
    folds = scheme.assign()
    batch_size = 1
    if model.method.shares_work:
        batch_size = max(1, _BATCH // (folds.size * len(model.settings)))
    shuffled = shuffles(model.y, model.specimens, _exchangeable(model), model.folds.seed, numbers)
    # The observed RMSECV is computed here too, so the test stays exact with fewer folds.
    responses = itertools.chain([model.y], shuffled)
    rmsecv = []
    while batch := list(itertools.islice(responses, batch_size)):
        training = TrainingSet(EVERY, np.column_stack(batch), folds)
        for scores in model.search([training], selection.rule):
            rmsecv.append(select(scores, selection, model).rmsecv)
    if np.isnan(rmsecv).all():
        raise CannotCheck("the model cannot be cross-validated.")
    return np.array(rmsecv)


def _exchangeable(model: Model) -> Floats:
    """Label the rows among which responses may swap: those of one block of a design, and of one group."""
    labels = np.zeros(len(model.y))
    if model.design is not None and model.design.has_blocks:
        labels = model.inputs[:, -1]
    groups = model.block.groups
    if groups is not None and groups.max() < model.specimens.max():  # each holds several specimens
        labels = labels * len(groups) + groups
    return labels


def join_shuffles(parts: Sequence[Floats | Note]) -> Floats | None:
    """Join the parts of a permutation test, with the observed RMSECV first. Return None unless all ran."""
    ran = [part for part in parts if not isinstance(part, Note)]
    if not ran or len(ran) < len(parts):
        return None
    return np.concatenate([ran[0][:1], *(part[1:] for part in ran)])


def p_value(observed: float, permuted: Floats) -> float:
    """Return (b + 1)/(m + 1), where b of m shuffles did as well (Phipson and Smyth 2010).

    A shuffle with no RMSECV counts among the b.
    """
    as_good = ~(permuted > observed) | is_tie(permuted, observed)
    return (int(as_good.sum()) + 1) / (len(permuted) + 1)
