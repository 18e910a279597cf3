"""Evident replicates: scans of one sample that share neither an ID nor a spectrum.

Rounded references agree by accident too, so each rule links rows only where they agree far more often
than chance allows.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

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
_PARTS = re.compile(r"\d+|[^\W\d_]+")
_FEWEST_LEVELS = 10  # with fewer, equal references are the levels of a design
_MOST_SCANS = 12  # of one sample, unless nearly all samples have the same number
_BINS = 100


def same_stem(ids: Sequence[str], Y: Floats) -> Ints:
    """A label shared by rows such as 100-1 and 100-2 that share a reference. "" is no ID; Y is (n, m)."""
    links = []
    for stems in _stems(ids):
        if stems.max() + 1 < len(ids):
            links += [_sharing(stems, y, _CHANCE / Y.shape[1]) for y in Y.T]
    return link_specimens(links, np.arange(len(ids)))


def _stems(ids: Sequence[str]) -> Iterator[Ints]:
    """Labels for each way to mark a replicate: one to three parts of the ID, at either end or near it."""
    parts = [tuple(_PARTS.findall(each)) for each in ids]
    for start, stop in ((-1, 0), (-2, 0), (-3, 0), (-2, -1), (-3, -2), (0, 1), (0, 2), (1, 2)):
        stems = [each[:start] + each[stop or len(each) :] for each in parts]
        known = set(stems)  # the first scan may have no mark: S100 beside S100_2
        yield number_by_first_row(
            (whole if whole in known else stem) or row
            for row, (whole, stem) in enumerate(zip(parts, stems, strict=True))
        )


def _sharing(stems: Ints, y: Floats, level: float) -> Ints:
    measured = np.flatnonzero(np.isfinite(y))
    values = np.unique(y[measured], return_inverse=True)[1]
    cells, counts = np.unique(stems[measured] * len(y) + values, return_counts=True)
    sizes, commonest = np.bincount(stems[measured], minlength=len(y)), np.zeros(len(y), dtype=np.intp)
    np.maximum.at(commonest, cells // len(y), counts)
    several, agree = sizes > 1, (sizes > 1) & (commonest == sizes)
    # How often two rows of different stems agree.
    chance = (_pairs(np.bincount(values)) - _pairs(counts) + 0.1) / (
        _pairs(sizes.sum()) - _pairs(sizes) + 0.1
    )
    if not (
        agree.any()
        and _beyond_chance(agree.sum(), several.sum(), np.mean(chance ** (sizes[several] - 1)), level)
    ):
        return np.arange(len(y))
    # A mistyped reference. Two rows that differ are no evidence, so the other stems must speak for them.
    mistyped = several & (commonest == sizes - 1) & ((sizes > 2) | (2 * agree.sum() > several.sum()))
    return np.where((agree | mistyped)[stems], stems + len(y), np.arange(len(y)))


def nearest_with_equal_references(X: Floats, Y: Floats, specimens: Ints, groups: Ints) -> Ints:
    """A label shared by rows with equal references whose spectra are each other's nearest.

    `specimens` are the rows that are linked already. No link is made between two of the `groups`.
    """
    first = np.unique(specimens, return_index=True)[1]
    usable = np.flatnonzero(np.isfinite(Y[first]).any(axis=1) & np.isfinite(X.sum(axis=1))[first])
    references = np.column_stack([groups, np.nan_to_num(Y, nan=np.inf)])[first[usable]]
    _, levels, sizes = np.unique(references, axis=0, return_inverse=True, return_counts=True)
    labels = np.arange(len(first))
    if len(sizes) >= _FEWEST_LEVELS and sizes.max() > 1:
        shapes = specimen_means(_shapes(X), specimens)[usable]
        labels[usable] = len(first) + _near(shapes, levels, sizes)
    return labels[specimens]


def _near(shapes: Floats, levels: Ints, sizes: Ints) -> Ints:
    """Like spectra have like references, so equal ones are set against those that are one value apart."""
    rows = np.arange(len(levels))
    asked = rows[:: 1 + len(rows) // 2000]
    pairs = np.unique(np.sort(np.column_stack([asked, _nearest(shapes, asked)])), axis=0)
    apart = np.abs(levels[pairs[:, 0]] - levels[pairs[:, 1]])
    chance = _pairs(sizes) / (_pairs(sizes) + float(sizes[1:] @ sizes[:-1]))
    if not _beyond_chance((apart == 0).sum(), (apart <= 1).sum(), chance, _CHANCE):
        return rows
    nearest = _nearest(shapes, rows)
    equal = levels == levels[nearest]
    if equal.mean() < 1 / 3:  # a few samples were scanned again
        return np.where(equal & (nearest[nearest] == rows), np.minimum(rows, nearest), rows)
    # Replicates are the rule. A scan is then not always nearest to its own sample's others.
    [(usual, count)] = Counter(sizes.tolist()).most_common(1)
    regular = 2 * count > len(sizes) and usual > 1
    partner = rows.copy()
    for tied in rows_by_label(levels):
        if len(tied) > max(_MOST_SCANS, usual * regular):  # several samples with one rounded reference
            partner[tied] = tied[_nearest(shapes[tied], np.arange(len(tied)))]
        elif len(tied) == 1 and regular and sizes[levels[nearest[tied[0]]]] < usual:  # a mistyped reference
            partner[tied] = nearest[tied]
        else:
            partner[tied] = tied[0]
    return join_pairs(len(rows), enumerate(partner.tolist()))


def _shapes(X: Floats) -> Floats:
    """Each spectrum in a few bins, less the offset and factor that differ from scan to scan."""
    edges = np.linspace(0, X.shape[1], min(_BINS, X.shape[1]) + 1).astype(np.intp)
    binned = np.add.reduceat(X, edges[:-1], axis=1) / np.diff(edges)
    binned -= binned.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(binned, axis=1, keepdims=True)
    return binned / np.where(lengths > 0, lengths, 1)


def _nearest(points: Floats, rows: Ints) -> Ints:
    points = points - points.mean(axis=0)
    halves, found = np.einsum("ij,ij->i", points, points) / 2, []
    for tile in np.array_split(rows, 1 + len(rows) // 256):
        closeness = points[tile] @ points.T - halves
        closeness[np.arange(len(tile)), tile] = -np.inf
        found.append(closeness.argmax(axis=1))
    return np.concatenate(found)


def _pairs(sizes: Ints) -> float:
    return float(np.sum(sizes * (sizes - 1)) / 2)


def _beyond_chance(hits: int, trials: int, chance: float, level: float) -> bool:
    if hits <= trials * chance:  # spares most studies the import
        return False
    from scipy.special import bdtrc

    return bool(bdtrc(hits - 1, trials, chance) < level)
