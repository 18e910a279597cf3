"""Replicates that their IDs do not give away: scans with equal references, side by side or alike.

Rows with all the same references have one *level*. Rounding puts several samples on a level, so a level is
never taken for a sample without further evidence.
"""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import join_pairs, rows_by_label, specimen_means
from calfold.split.agreement import MANY_LEVELS, beyond_chance
from calfold.split.neighbours import nearest_rows, spectral_shapes

_USUAL_SCANS = 3
_MOST_SCANS = 12  # of one sample, unless most samples have more
_NEARLY_ALL = 0.8
_TINY = 1e-12  # keeps the ratio of two copies' distances defined
_CLOSE = 0.75  # at most: a replicate's distance, over that of the nearest other sample
_COST_OF_A_FALSE_LINK = 3  # in true ones


def equal_references(X: Floats, Y: Floats, specimens: Ints, groups: Ints, by_design: bool) -> Ints:
    """Label alike the rows with equal references that are evidently scans of one sample.

    `specimens` are the rows that are linked already. No link is made between two of the `groups`.
    Where references are equal `by_design`, only spectra are evidence, and only over many levels.
    """
    _, first_rows = np.unique(specimens, return_index=True)
    has_reference = np.isfinite(Y[first_rows]).any(axis=1)
    has_spectrum = np.isfinite(specimen_means(X.sum(axis=1), specimens))
    usable = np.flatnonzero(has_reference & has_spectrum)
    # A gap becomes a number, since NaN does not equal itself.
    references = np.column_stack([groups, np.nan_to_num(Y, nan=1e300)])[first_rows[usable]]
    values, levels = np.unique(references, axis=0, return_inverse=True)
    labels = np.arange(len(first_rows))
    fewest_levels = MANY_LEVELS if by_design else 2
    if fewest_levels <= len(values) < len(usable):
        found = None if by_design else _link_runs(levels)
        if found is None:
            shapes = specimen_means(spectral_shapes(X), specimens)[usable]
            found = _link_spectra(shapes, levels, values, by_design)
        labels[usable] = len(first_rows) + found
    return labels[specimens]


def _link_runs(levels: Ints) -> Ints | None:
    """Label alike the scans that stand side by side, or return None if the rows are not so arranged."""
    starts = np.flatnonzero(np.diff(levels, prepend=-1))
    lengths = np.diff(starts, append=len(levels))
    runs = np.repeat(np.arange(len(starts)), lengths)
    if scans := _common_factor(lengths):
        # Two samples in a row may share a level. A mistyped reference leaves short runs, which are joined.
        is_regular = lengths % scans == 0
        place = np.arange(len(levels)) - starts[runs]
        follows_regular = np.append(True, is_regular[:-1])
        is_first = np.where(is_regular[runs], place % scans == 0, (place == 0) & follows_regular[runs])
        return np.cumsum(is_first) - 1
    # Sorted or drifting references run too, but then they move on to the next level.
    jumps = np.abs(np.diff(levels[starts])) > 1
    in_short_runs = ((lengths > 1) & (lengths <= _MOST_SCANS))[runs]
    if in_short_runs.mean() < _NEARLY_ALL or not beyond_chance(jumps.sum(), len(jumps), 1 / 3):
        return None
    chance = np.sum((np.bincount(levels) / len(levels)) ** 2)
    return runs if beyond_chance(len(levels) - len(starts), len(levels) - 1, chance) else None


def _common_factor(sizes: Ints) -> int:
    """Return the count of scans that divides nearly all these sizes, beyond chance, or else 0."""
    for scans in range(_MOST_SCANS, 1, -1):
        divides = sizes % scans == 0
        if divides.mean() >= _NEARLY_ALL and beyond_chance(divides.sum(), len(sizes), 1 / scans):
            return scans
    return 0


def _link_spectra(shapes: Floats, levels: Ints, values: Floats, by_design: bool) -> Ints:
    """Label alike the scans of one sample, wherever they stand. `values` has each level's references."""
    if by_design:  # a larger set of like spectra is rather a treatment than a sample
        return _link_close(levels, *nearest_rows(shapes, _USUAL_SCANS))
    neighbours, distances = nearest_rows(shapes, min(_MOST_SCANS, len(levels) - 1))
    nearest = neighbours[:, 0]
    sizes = np.bincount(levels)
    if scans := _common_factor(sizes):
        return _link_levels(shapes, levels, nearest, scans, most_rows=scans)
    if _levels_are_samples(levels, nearest, values):
        scans = round(np.median(sizes))
        return _link_levels(shapes, levels, nearest, scans, most_rows=max(_MOST_SCANS, 2 * scans))
    return _link_close(levels, neighbours, distances)


def _levels_are_samples(levels: Ints, nearest: Ints, values: Floats) -> bool:
    """Tell whether most samples have several scans, and few share a level.

    Like spectra have like references. So a nearest spectrum must be on the same level far more often than on
    the next, and that must not be the mere effect of rounding.
    """
    apart = np.abs(levels[nearest] - levels)
    n_equal = np.sum(apart == 0)
    n_next = np.sum(apart == 1)
    if np.median(np.bincount(levels)) < 2 or 3 * n_equal < len(levels):
        return False
    steps = np.abs(np.diff(values, axis=0)).sum(axis=1)
    are_fine = np.median(steps) > 1.5 * steps.min()  # most values that could be written do not occur
    are_scattered = np.sum(apart > 1) > max(
        n_next, len(levels) / 5
    )  # a nearest spectrum is no guide to the level
    return bool(are_fine or are_scattered) and beyond_chance(n_equal, n_equal + n_next, 1 / 2)


def _link_levels(shapes: Floats, levels: Ints, nearest: Ints, scans: int, most_rows: int) -> Ints:
    """Link each level whole, up to `most_rows`. In a larger one, link each row to its nearest others.

    Where noise hides which of a level's samples a scan belongs to, they all end up as one. That cannot leak.
    """
    sizes = np.bincount(levels)
    pairs: list[tuple[int, int]] = []
    for rows in rows_by_label(levels):
        if len(rows) > most_rows:
            partners, _ = nearest_rows(shapes[rows], scans - 1)
            pairs += zip(rows.repeat(scans - 1).tolist(), rows[partners.ravel()].tolist(), strict=True)
        elif len(rows) > 1:
            pairs += [(row, rows[0]) for row in rows.tolist()]
        elif most_rows == scans and sizes[levels[nearest[rows[0]]]] % scans:  # a mistyped reference
            pairs.append((rows[0], nearest[rows[0]]))
    return join_pairs(len(levels), pairs)


def _link_close(levels: Ints, neighbours: Ints, distances: Floats) -> Ints:
    """Link rows on one level whose spectra are much closer to each other than to any others.

    How close is learnt from the close pairs on different levels, which show how many agree by accident.
    """
    n = len(levels)
    # A row's circle is its neighbours up to the widest gap. A close pair is in each other's circles.
    ratios = (distances[:, :-1] + _TINY) / (distances[:, 1:] + _TINY)
    closeness = ratios.min(axis=1)
    circle_sizes = np.where(closeness <= _CLOSE, ratios.argmin(axis=1) + 1, 0)
    rows, ranks = np.nonzero(np.arange(neighbours.shape[1]) < circle_sizes[:, None])
    others = neighbours[rows, ranks]
    pairs = np.column_stack([rows, others])[(rows < others) & np.isin(others * n + rows, rows * n + others)]
    if not len(pairs):
        return np.arange(n)

    just_outside = neighbours[np.arange(n), ratios.argmin(axis=1) + 1]
    chance = (np.sum(levels[just_outside] == levels) + 1) / (n + 2)  # that unrelated neighbours agree
    agree = levels[pairs[:, 0]] == levels[pairs[:, 1]]
    sizes = circle_sizes[pairs].max(axis=1)
    weights = 2 / (sizes * (sizes + 1))  # all the pairs of a circle count as one
    _, rank = np.unique(closeness[pairs].max(axis=1), return_inverse=True)
    n_agreeing = np.bincount(rank, weights * agree).cumsum()
    n_differing = np.bincount(rank, weights * ~agree).cumsum()
    n_accidents = n_differing * chance / (1 - chance)
    best = np.argmax(n_agreeing - _COST_OF_A_FALSE_LINK * n_accidents)
    # Even without replicates, closer spectra agree more often. The test allows for twice the odds.
    n_pairs = n_agreeing[best] + n_differing[best]
    if not beyond_chance(round(n_agreeing[best]), round(n_pairs), 2 * chance / (1 + chance)):
        return np.arange(n)
    return join_pairs(n, pairs[agree & (rank <= best)].tolist())
