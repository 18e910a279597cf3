"""Which columns of a run sheet were set by design. The others hold what was measured.

A table is taken for a run sheet only on strict evidence. Its remaining columns are then judged leniently.
No rule looks at where a column stands.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, product

import numpy as np

from calfold.read.columns.levels import (
    Levels,
    correlation,
    favours_its_ends,
    has_few_levels,
    has_round_levels,
    holds_counts,
    is_balanced,
    lost_runs,
    unevenness,
)

_MOST_IRREGULAR_RUNS = 100
_MOST_PARTS_TRIED = 12
_LATIN = 1.3  # steps of unevenness: one interval, and a little for rounding
_SURELY_LATIN_RUNS = 25  # from here on, chance hardly ever spreads a column so evenly

Columns = Mapping[int, Levels]


def find_measured(columns: Columns, responses: Collection[Levels]) -> list[int]:
    """Return the columns of a run sheet that were not set by design, and none of any other table."""
    if len(columns) < 2:
        return []
    parts = _find_mixture(columns)
    mixture = parts if len(parts) > 2 else []  # two parts are one factor, which may be crossed with others
    crossed = _find_crossed({column: levels for column, levels in columns.items() if column not in mixture})
    design = [columns[column] for column in crossed or mixture]
    latin = _find_space_filling(columns, alone=not design)
    if not design and not latin:
        return _find_beside_one_factor(columns, responses)
    if crossed and any(_is_one_more_factor(response, design) for response in responses):
        return []  # standards were made up by design, and the measured columns are to predict them

    others = [column for column in columns if column not in {*parts, *crossed, *latin}]
    if design:
        return [column for column in others if not _may_be_set(columns[column], design)]
    design = [columns[column] for column in latin]
    return [column for column in others if not _may_fill_space(columns[column], design)]


def _find_beside_one_factor(columns: Columns, responses: Collection[Levels]) -> list[int]:
    """Return the measured columns beside replicated round levels that explain most of every response."""
    if not responses or _count_runs(columns) > _MOST_IRREGULAR_RUNS or any(map(has_few_levels, responses)):
        return []
    for factor in filter(has_round_levels, columns.values()):
        is_replicated = len(factor.counts) > 2 and np.ptp(factor.counts) <= 1
        if is_replicated and all(_share_explained(response, factor) > 0.6 for response in responses):
            return [column for column, levels in columns.items() if not _may_be_levels(levels)]
    return []


def _may_be_levels(levels: Levels) -> bool:
    """Tell whether a column could be a second factor, though it is not crossed with the first."""
    return bool(levels.labels) or len(levels.counts) <= 3 or has_round_levels(levels) or is_balanced(levels)


def _share_explained(response: Levels, factor: Levels) -> float:
    """Return the share of a response's variance that lies between the levels of a factor."""
    ranked = response.scores[np.argsort(factor.values), 0][: len(factor.filled)]
    totals = np.add.reduceat(ranked, factor.counts.cumsum() - factor.counts)
    return float(np.sum(totals**2 / factor.counts))


def _find_crossed(columns: Columns) -> list[int]:
    """Find two or more columns that are balanced and orthogonal, or else those of a less regular design."""
    if len(columns) < 2:
        return []
    n = _count_runs(columns)
    balanced = [column for column, levels in columns.items() if is_balanced(levels)]
    if crossed := _least_correlated(columns, balanced, min(0.03, 6 / n)):
        return crossed

    # Flags and counts often come near to balance by chance.
    chosen = {column: levels for column, levels in columns.items() if not holds_counts(levels)}
    crossed = _least_correlated(columns, balanced, min(0.35, 2 * lost_runs(n) / n))
    if len(chosen.keys() & crossed) >= 2 or 2 * len(crossed) > len(columns):
        return crossed
    if n > _MOST_IRREGULAR_RUNS:
        return []
    optimal = [column for column, levels in chosen.items() if favours_its_ends(levels)]
    crossed = _least_correlated(columns, optimal, min(0.35, 5 / n))
    if sum(len(columns[column].counts) > 2 for column in crossed) >= 2:
        return crossed
    rounded = [column for column, levels in chosen.items() if has_round_levels(levels)]
    return _least_correlated(columns, rounded, 0.4)


def _least_correlated(columns: Columns, candidates: Sequence[int], limit: float) -> list[int]:
    """Drop the most correlated candidate until no two exceed the limit. Return none unless two remain."""
    kept = list(candidates)
    r = np.zeros((len(kept), len(kept)))
    for (i, first), (j, second) in combinations(enumerate(kept), 2):
        r[i, j] = r[j, i] = correlation(columns[first], columns[second])
    while len(kept) >= 2:
        if r.max() <= limit:
            return kept
        n_distinct = [columns[column].n_distinct for column in kept]  # a result may follow one factor closely
        worst = int(np.argmax(np.where(r > limit, r, 0).sum(axis=0) * np.sqrt(n_distinct)))
        r = np.delete(np.delete(r, worst, axis=0), worst, axis=1)
        del kept[worst]
    return []


def _find_mixture(columns: Columns) -> list[int]:
    """Find the columns that have one sum in all runs but one, and come back to their settings."""
    amounts = [column for column, levels in columns.items() if _may_be_part(levels)]
    amounts = sorted(amounts, key=lambda column: len(columns[column].counts))[:_MOST_PARTS_TRIED]
    if len(amounts) < 2 or _count_runs(columns) > 5 * _MOST_IRREGULAR_RUNS:
        return []
    X = np.nan_to_num(np.column_stack([columns[column].values for column in amounts]))
    subsets = np.array([subset for subset in product([False, True], repeat=len(amounts)) if sum(subset) > 1])
    sums = X @ subsets.T  # (n, subsets)
    strays = np.sort(np.abs(sums - np.median(sums, axis=0)), axis=0)[-2 if len(X) >= 10 else -1]
    widest = np.where(subsets, np.ptp(X, axis=0), 0).max(axis=1)
    narrowest = np.where(subsets, np.ptp(X, axis=0), np.inf).min(axis=1)
    is_constant = strays <= np.min([0.02 * widest, 0.2 * narrowest, 0.02 * np.median(sums, axis=0)], axis=0)
    at_lowest = (X.min(axis=0) == X).mean(axis=0)
    has_lower_bounds = subsets @ at_lowest >= 0.15 * subsets.sum(axis=1)  # a measured composition has none
    is_graded = subsets @ [len(columns[column].counts) > 2 for column in amounts]  # unlike indicators
    found = subsets[is_constant & has_lower_bounds & is_graded]
    if not len(found):
        return []
    return [column for column, is_part in zip(amounts, found.any(axis=0), strict=True) if is_part]


def _may_be_part(levels: Levels) -> bool:
    return not levels.labels and levels.filled[0] >= 0 and len(levels.counts) < len(levels.filled)


def _find_space_filling(columns: Columns, alone: bool) -> list[int]:
    """Find the columns of a Latin hypercube, or failing that of a Sobol' sequence or an incomplete one.

    Unless they stand `alone`, they only join a design that is already known.
    """
    strays = {column: unevenness(levels) for column, levels in columns.items()}
    n = _count_runs(columns)
    latin = [column for column in columns if strays[column] <= _LATIN]
    if not alone:
        return latin if n >= _SURELY_LATIN_RUNS else []
    nearly_latin = [column for column in columns if strays[column] <= min(3.5, n / 8)]
    for even, is_sure in ((latin, n >= _SURELY_LATIN_RUNS), (nearly_latin, False)):
        if len(even) >= 2 and (is_sure or 2 * len(even) >= len(columns)):
            r = [correlation(columns[first], columns[second]) for first, second in combinations(even, 2)]
            are_independent = max(r) <= 0.85 and np.median(r) <= 2.2 / np.sqrt(n)
            return even if are_independent else []
    return []


def _count_runs(columns: Columns) -> int:
    return max((len(levels.values) for levels in columns.values()), default=0)


def _worst_correlation(levels: Levels, design: Sequence[Levels]) -> float:
    return max(correlation(levels, factor) for factor in design if factor is not levels)


def _is_one_more_factor(response: Levels, design: Sequence[Levels]) -> bool:
    """Tell whether a response was set too, as the concentration of a standard is."""
    if has_round_levels(response) and response.counts.min() > 1:
        return True
    return is_balanced(response) and _worst_correlation(response, design) <= 0.03


def _may_be_set(levels: Levels, design: Sequence[Levels]) -> bool:
    """Tell whether a further column is nearly as orthogonal to a design as a factor of its kind would be."""
    n = len(levels.values)
    r = _worst_correlation(levels, design)
    own = min(0.35, max(_worst_correlation(factor, design) for factor in design))
    is_coarse = levels.labels or (np.sum(levels.counts > 1) <= 3 and len(levels.counts) <= 4)
    if has_round_levels(levels) or (is_coarse and is_balanced(levels)):
        return r <= 0.7
    if favours_its_ends(levels) or levels.labels:
        return r <= max(0.35, 2 * own)
    if is_balanced(levels):
        return r <= max(2 / n, 1.5 * own)
    if has_few_levels(levels) or (len(levels.counts) <= n / 3 and levels.counts.min() > 1):
        return r <= max(0.5 / n, 1.2 * own, 0.05)
    return r <= 1e-3 and n <= 30


def _may_fill_space(levels: Levels, design: Sequence[Levels]) -> bool:
    """Tell whether a further column is spread fairly evenly, and does not follow the design's."""
    n = len(levels.values)
    is_even = levels.labels or is_balanced(levels) or unevenness(levels) <= 3 * max(map(unevenness, design))
    return bool(is_even) and _worst_correlation(levels, design) <= min(0.7, 3 / np.sqrt(n))
