"""Evident replicates: scans of one sample that share neither an ID nor a spectrum.

Rounded references agree by accident too, so each rule links rows only where they agree far more often
than chance allows.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import (
    join_pairs,
    link_specimens,
    number_by_first_row,
    rows_by_label,
    specimen_means,
)

_CHANCE = 1e-3
_PARTS = re.compile(r"\d+|[^\W\d_]+")  # of an ID: runs of digits, and runs of letters
# The parts that may mark a replicate: one to three of them, at either end of the ID or near it.
_MARKS = (
    slice(-1, None),
    slice(-2, None),
    slice(-3, None),
    slice(-2, -1),
    slice(-3, -2),
    slice(0, 1),
    slice(0, 2),
    slice(1, 2),
)
_FEWEST_LEVELS = 10  # with fewer, equal references are the levels of a design
_MOST_SCANS = 12  # of one sample, unless nearly all samples have the same number
_BINS = 100


def same_stem(ids: Sequence[str], Y: Floats) -> Ints:
    """Label rows such as 100-1 and 100-2 alike, where they share a reference. "" is no ID; Y is (n, m)."""
    links = []
    for stems in _stems(ids):
        if stems.max() + 1 < len(ids):
            links += [_link_stems(stems, y, _CHANCE / Y.shape[1]) for y in Y.T]
    return link_specimens(links, np.arange(len(ids)))


def _stems(ids: Sequence[str]) -> Iterator[Ints]:
    """Label the rows by their ID without its mark, once for each place that a mark may have."""
    whole_ids = [tuple(_PARTS.findall(name)) for name in ids]
    for mark in _MARKS:
        stems = [_without(parts, mark) for parts in whole_ids]
        known = set(stems)
        labels: list[Hashable] = []
        for row, (whole, stem) in enumerate(zip(whole_ids, stems, strict=True)):
            label = whole if whole in known else stem  # the first scan may have no mark: S100 beside S100_2
            labels.append(label or row)  # a row with nothing left of its ID is linked to none
        yield number_by_first_row(labels)


def _without(parts: tuple[str, ...], mark: slice) -> tuple[str, ...]:
    if mark.stop is None:
        return parts[: mark.start]
    return parts[: mark.start] + parts[mark.stop :]


def _link_stems(stems: Ints, y: Floats, significance: float) -> Ints:
    """Label alike the rows of each stem whose references agree, if more stems agree than chance allows."""
    n = len(y)
    unlinked = np.arange(n)
    measured = np.flatnonzero(np.isfinite(y))
    _, levels = np.unique(y[measured], return_inverse=True)  # equal references have one level
    # Each pairing of a stem and a level, as one number, and how many rows have it.
    pairings, pairing_sizes = np.unique(stems[measured] * n + levels, return_counts=True)
    sizes = np.bincount(stems[measured], minlength=n)
    commonest = np.zeros(n, dtype=np.intp)  # how many of a stem's rows have its commonest reference
    np.maximum.at(commonest, pairings // n, pairing_sizes)
    several = sizes > 1
    agree = several & (commonest == sizes)
    if not agree.any():
        return unlinked

    # Pairs of rows from different stems show how often references agree by accident.
    equal_pairs = _count_pairs(np.bincount(levels)) - _count_pairs(pairing_sizes)
    all_pairs = _count_pairs(sizes.sum()) - _count_pairs(sizes)
    chance_of_a_pair = (equal_pairs + 0.1) / (all_pairs + 0.1)
    chance_of_a_stem = np.mean(chance_of_a_pair ** (sizes[several] - 1))
    if not _beyond_chance(agree.sum(), several.sum(), chance_of_a_stem, significance):
        return unlinked

    # A mistyped reference. Two rows that differ are no evidence, so the other stems must speak for them.
    most_agree = 2 * agree.sum() > several.sum()
    mistyped = several & (commonest == sizes - 1) & ((sizes > 2) | most_agree)
    return np.where((agree | mistyped)[stems], stems + n, unlinked)


def nearest_with_equal_references(X: Floats, Y: Floats, specimens: Ints, groups: Ints) -> Ints:
    """Label alike the rows with equal references whose spectra are each other's nearest.

    `specimens` are the rows that are linked already. No link is made between two of the `groups`.
    """
    _, first_rows = np.unique(specimens, return_index=True)
    has_reference = np.isfinite(Y[first_rows]).any(axis=1)
    has_spectrum = np.isfinite(X.sum(axis=1))[first_rows]
    usable = np.flatnonzero(has_reference & has_spectrum)
    # Specimens of one group with all the same references have one level. Unlike NaN, infinity equals itself.
    references = np.column_stack([groups, np.nan_to_num(Y, nan=np.inf)])[first_rows[usable]]
    _, levels, sizes = np.unique(references, axis=0, return_inverse=True, return_counts=True)
    labels = np.arange(len(first_rows))
    if len(sizes) >= _FEWEST_LEVELS and sizes.max() > 1:
        shapes = specimen_means(_shapes(X), specimens)[usable]
        if _neighbours_share_levels(shapes, levels, sizes):
            labels[usable] = len(first_rows) + _link_neighbours(shapes, levels, sizes)
    return labels[specimens]


def _neighbours_share_levels(shapes: Floats, levels: Ints, sizes: Ints) -> bool:
    """Test whether nearest spectra have equal references more often than chance allows.

    Like spectra have like references, so equal ones are set against those that are one level apart.
    """
    asked = np.arange(0, len(levels), 1 + len(levels) // 2000)
    neighbours = np.column_stack([asked, _nearest(shapes, asked)])
    pairs = np.unique(np.sort(neighbours), axis=0)
    apart = np.abs(levels[pairs[:, 0]] - levels[pairs[:, 1]])
    equal_pairs = _count_pairs(sizes)
    adjacent_pairs = float(sizes[1:] @ sizes[:-1])
    chance = equal_pairs / (equal_pairs + adjacent_pairs)
    return _beyond_chance((apart == 0).sum(), (apart <= 1).sum(), chance, _CHANCE)


def _link_neighbours(shapes: Floats, levels: Ints, sizes: Ints) -> Ints:
    """Label alike the scans of one sample, in data that evidently have some."""
    rows = np.arange(len(levels))
    nearest = _nearest(shapes, rows)
    equal = levels == levels[nearest]
    if equal.mean() < 1 / 3:  # a few samples were scanned again
        mutual = nearest[nearest] == rows
        return np.where(equal & mutual, np.minimum(rows, nearest), rows)

    # Replicates are the rule. A scan is then not always nearest to its own sample's others.
    usual_size, levels_of_that_size = Counter(sizes.tolist()).most_common(1)[0]
    regular = 2 * levels_of_that_size > len(sizes) and usual_size > 1
    most_scans = max(_MOST_SCANS, usual_size) if regular else _MOST_SCANS
    partner = rows.copy()
    for tied in rows_by_label(levels):
        beside_a_short_set = sizes[levels[nearest[tied[0]]]] < usual_size
        if len(tied) > most_scans:  # several samples with one rounded reference
            partner[tied] = tied[_nearest(shapes[tied], np.arange(len(tied)))]
        elif len(tied) == 1 and regular and beside_a_short_set:  # a mistyped reference
            partner[tied] = nearest[tied]
        else:
            partner[tied] = tied[0]
    return join_pairs(len(rows), enumerate(partner.tolist()))


def _shapes(X: Floats) -> Floats:
    """Average each spectrum in a few bins, and remove the offset and factor that differ from scan to scan."""
    edges = np.linspace(0, X.shape[1], min(_BINS, X.shape[1]) + 1).astype(np.intp)
    binned = np.add.reduceat(X, edges[:-1], axis=1) / np.diff(edges)
    binned -= binned.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(binned, axis=1, keepdims=True)
    return binned / np.where(lengths > 0, lengths, 1)


def _nearest(points: Floats, rows: Ints) -> Ints:
    """Find the nearest other point to each of `rows`."""
    points = points - points.mean(axis=0)
    half_squares = np.einsum("ij,ij->i", points, points) / 2
    nearest = []
    for tile in np.array_split(rows, 1 + len(rows) // 256):
        closeness = points[tile] @ points.T - half_squares  # the b nearest to a has the largest a·b − |b|²/2
        closeness[np.arange(len(tile)), tile] = -np.inf
        nearest.append(closeness.argmax(axis=1))
    return np.concatenate(nearest)


def _count_pairs(sizes: Ints) -> float:
    """Count the pairs within sets of these sizes."""
    return float(np.sum(sizes * (sizes - 1)) / 2)


def _beyond_chance(hits: int, trials: int, chance: float, significance: float) -> bool:
    """Test whether there are too many hits for trials that each have this chance, by the binomial law."""
    if hits <= trials * chance:  # spares most studies the import
        return False
    from scipy.special import bdtrc

    return bool(bdtrc(hits - 1, trials, chance) < significance)
