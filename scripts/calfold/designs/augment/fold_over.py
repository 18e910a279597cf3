"""A fold-over: a two-level design again with signs reversed, which parts effects from their aliases."""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.names import list_names
from calfold.base.wording import count as counted
from calfold.designs.analyse.aliases import contrast
from calfold.designs.augment.evidence import Evidence
from calfold.designs.augment.experiment import Experiment, Kind, NextRuns
from calfold.designs.augment.scope import Bounds
from calfold.methods.design import Term

CENTRE_POINTS = 3
_RIDGE = 0.01  # lets runs be compared while terms are still aliased


def fold_over_runs(
    experiment: Experiment, evidence: Evidence, bounds: Bounds, count: int | None
) -> NextRuns | None:
    """Reverse all factors or one, whichever parts the aliases best. Return None if no such run is new."""
    signs = evidence.signs
    if signs is None:
        return None
    is_corner = (signs != 0).all(axis=1)
    corners = signs[is_corner]
    blocks = experiment.blocks[is_corner]
    k = signs.shape[1]
    low, high = experiment.first_ends
    doubtful = {term for pair in evidence.doubts for term in pair}
    terms = sorted(doubtful | {(index,) for index in range(k)})

    def settings(coded: Floats) -> Floats:
        return np.where(coded > 0, high, low)

    folds = {}
    for name, reversal in zip(
        ("every factor", *experiment.names), [-np.ones(k), *(1 - 2 * np.eye(k))], strict=True
    ):
        folded = np.unique(corners * reversal, axis=0)
        is_new = (folded @ corners.T < k).all(axis=1)
        folded = folded[is_new & bounds.allow(settings(folded))]
        if len(folded):
            folds[name] = _most_informative(corners, folded, terms, count or len(folded))
    if not folds:
        return None
    name = min(folds, key=lambda name: _aliasing_left(corners, blocks, folds[name], evidence.doubts))

    runs = settings(folds[name])
    whole = (
        ""
        if count is None or count >= len(np.unique(corners, axis=0))
        else f"the {len(runs)} most useful of "
    )
    text = f"A fold-over repeats {whole}the runs with {name} reversed"
    text += ", which tells these apart." if evidence.doubts else ", which makes every effect more precise."
    if len(experiment.numeric) == k and bounds.allow(experiment.first_centre[None]).all():
        centres = CENTRE_POINTS if count is None else count - len(runs)
        runs = np.vstack([runs, np.tile(experiment.first_centre, (centres, 1))])
        if centres:
            text += f" It has {counted(centres, 'centre point')}, to show curvature."
    runs = np.resize(runs, (count or len(runs), k))
    keys = (
        {}
        if doubtful <= set(evidence.design.terms)
        else evidence.keys_for(doubtful | set(evidence.design.terms))
    )
    return NextRuns(Kind.FOLD_OVER, experiment.shuffled(runs), (text,), keys)


def describe_doubts(evidence: Evidence) -> str:
    """Name the active terms that may be their aliases."""
    name = evidence.design.term_name
    aliases: dict[Term, list[str]] = {}
    for term, alias in evidence.doubts:
        aliases.setdefault(term, []).append(name(alias))
    chains = [f"{name(term)} from {list_names(others, 4)}" for term, others in aliases.items()]
    return f"The runs so far cannot tell {'; or '.join(chains[:5])}."


def _columns(signs: Floats, terms: list[Term]) -> Floats:
    return np.column_stack([contrast(signs, term) for term in terms])


def _most_informative(made: Floats, candidates: Floats, terms: list[Term], count: int) -> Floats:
    """Pick runs for a new block one by one, each where the fit is least sure, as D-optimality does."""
    earlier = np.column_stack([np.ones(len(made)), np.zeros(len(made)), _columns(made, terms)])
    rows = np.column_stack([np.zeros(len(candidates)), np.ones(len(candidates)), _columns(candidates, terms)])
    information = earlier.T @ earlier + _RIDGE * np.eye(rows.shape[1])
    picked: list[int] = []
    for _ in range(min(count, len(candidates))):
        variances = np.vecdot(rows, np.linalg.solve(information, rows.T).T).round(6)
        variances[picked] = -1
        picked.append(int(variances.argmax()))
        information += np.outer(rows[picked[-1]], rows[picked[-1]])
    return candidates[picked]


def _aliasing_left(made: Floats, blocks: Ints, new: Floats, doubts: list[tuple[Term, Term]]) -> float:
    """Sum the squared correlations of the pairs in doubt, within the blocks, once the new runs are made."""
    signs = np.vstack([made, new])
    indicators = np.eye(blocks.max() + 2)[np.append(blocks, np.full(len(new), -1))]
    total = 0.0
    for pair in doubts:
        columns = _columns(signs, list(pair))
        a, b = (columns - indicators @ np.linalg.lstsq(indicators, columns)[0]).T
        sizes = (a @ a) * (b @ b)
        total += (a @ b) ** 2 / sizes if sizes > 1e-9 else 1
    return round(total, 6)
