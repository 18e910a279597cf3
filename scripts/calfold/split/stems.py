"""Replicates that their IDs give away, such as 100-1 and 100-2."""

import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import link_specimens, number_by_first_row
from calfold.split.agreement import SIGNIFICANCE, beyond_chance, were_set

_PARTS = re.compile(r"\d+|[^\W\d_]+")  # of an ID: runs of digits, and runs of letters
# The end of an ID that numbers an individual, and no scan.
_INDIVIDUAL = re.compile(
    r"(?<![^\W\d_])(p|pl|plant|pot|plot|tree|leaf|fruit|animal|mouse|rat|fish|subject)[\W_]?\d+$",
    re.IGNORECASE,
)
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


def same_stem(ids: Sequence[str], Y: Floats) -> Ints:
    """Label rows such as 100-1 and 100-2 alike, where they share a reference. "" is no ID; Y is (n, m)."""
    stems_by_mark = list(_stems(ids))
    links = []
    for y in Y.T:
        tried = stems_by_mark
        if were_set(y, ids):  # plants A_1_50 and B_1_50 share a dose, so only an ID's very end can be a mark
            tried = [next(_stems(["" if _INDIVIDUAL.search(name) else name for name in ids]))]
        for stems in tried:
            if stems.max() + 1 < len(ids):
                links.append(_link_stems(stems, y, SIGNIFICANCE / Y.shape[1]))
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
    if not beyond_chance(agree.sum(), several.sum(), chance_of_a_stem, significance):
        return unlinked

    # A mistyped reference. Two rows that differ are no evidence, so the other stems must speak for them.
    most_agree = 2 * agree.sum() > several.sum()
    mistyped = several & (commonest == sizes - 1) & ((sizes > 2) | most_agree)
    return np.where((agree | mistyped)[stems], stems + n, unlinked)


def _count_pairs(sizes: Ints) -> float:
    """Count the pairs within sets of these sizes."""
    return float(np.sum(sizes * (sizes - 1)) / 2)
