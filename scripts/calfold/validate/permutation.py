"""The permutation test: how low does RMSECV get when the whole selection runs on shuffled responses?"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.notes import Note
from calfold.base.parts import WHOLE, Part
from calfold.base.randomness import generator
from calfold.base.specimens import number_by_first_row, rows_by_label
from calfold.config.study import Selection
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.table import STEPS
from calfold.validate.cross_validation import CannotCheck
from calfold.validate.model import Model, naming_samples
from calfold.validate.search import is_tie, search
from calfold.validate.selection import select

_BATCH = 2**23  # predictions in one batch of shuffles


def shuffles(
    y: Floats, specimens: Ints, blocks: Floats, seed: int, numbers: Sequence[int]
) -> Iterator[Floats]:
    """Whole specimens swap responses, within blocks; only those of one size where y varies inside one."""
    members = rows_by_label(specimens)
    starts = np.cumsum([0, *map(len, members)])[:-1]
    in_order = np.concatenate(members)
    varies = bool((y != y[in_order[starts]][specimens]).any())
    kinds = (tuple(blocks[rows]) if varies else frozenset(blocks[rows]) for rows in members)
    strata = [stratum for stratum in rows_by_label(number_by_first_row(kinds)) if len(stratum) > 1]
    if not strata:
        raise CannotCheck("no two samples are alike enough in size and block to swap their responses.")
    place = np.zeros(len(y), dtype=np.intp)  # of each row within its specimen
    if varies:
        place[in_order] = np.arange(len(y)) - starts[specimens[in_order]]
    for number in numbers:
        rng, donor = generator(seed, "permutation", number), np.arange(len(members))
        for stratum in strata:
            donor[stratum] = rng.permutation(stratum)
        yield y[in_order[starts[donor[specimens]] + place]]


@naming_samples
def permute(
    model: Model, selection: Selection, count: int, asked: bool = False, part: Part = WHOLE
) -> Floats | Note:
    """The RMSECV of the data as measured, then that of this part's share of `count` shuffles.

    Each repeats the selection. A blend is tested by its first member.
    """
    try:
        return _permuted_rmsecv(_first_member(model) if model.members else model, selection, part.of(count))
    except CannotCheck as error:
        return error.skip("permutations", "The permutation test", "permutations: 0", asked)


def _first_member(blend: Model) -> Model:
    """Without the chains that the blend passes over."""
    member, chains = next(iter(blend.members.values())), []
    for index, chain in enumerate(member.chains):
        with suppress(InputError), naming_rows(member.block.place):
            member.fit_chain(index)
            chains.append(chain)
    return replace(member, chains=tuple(chains))


def _permuted_rmsecv(model: Model, selection: Selection, numbers: range) -> Floats:
    # The observed RMSECV is computed here too, so the test stays exact with fewer folds.
    steps = [STEPS[step.name] for chain in model.chains for step in chain]
    refits = model.method.refits_shuffles or any(step.learn or step.select for step in steps)
    folds = (model.folds.for_refitting() if refits else model.folds).assign()
    blocked = model.design is not None and model.design.factors[-1].block
    blocks = model.inputs[:, -1] if blocked else np.zeros(len(model.y))
    if (groups := model.block.groups) is not None and groups.max() < model.specimens.max():
        blocks = blocks * len(groups) + groups  # a season's samples swap among themselves
    size = max(1, model.method.shares_work * _BATCH // (folds.size * len(model.settings)))
    shuffled = shuffles(model.y, model.specimens, blocks, model.folds.seed, numbers)
    responses, rmsecv = itertools.chain([model.y], shuffled), []
    while batch := list(itertools.islice(responses, size)):
        found = search(model, [(slice(None), np.column_stack(batch), folds)], selection.rule)
        rmsecv += [select(each, selection, model).rmsecv for each in found]
    if np.isnan(rmsecv).all():
        raise CannotCheck("the model cannot be cross-validated.")
    return np.array(rmsecv)


def join_shuffles(parts: Sequence[Floats | Note]) -> Floats | None:
    """None unless every part ran."""
    ran = [part for part in parts if not isinstance(part, Note)]
    if not ran or len(ran) < len(parts):
        return None
    return np.concatenate([ran[0][:1], *(part[1:] for part in ran)])


def p_value(observed: float, permuted: Floats) -> float:
    """(b + 1)/(m + 1), where b shuffles did as well (Phipson and Smyth 2010). One with no RMSECV counts."""
    as_good = ~(permuted > observed) | is_tie(permuted, observed)
    return (int(as_good.sum()) + 1) / (len(permuted) + 1)
