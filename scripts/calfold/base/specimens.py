"""Specimens: the sets of rows that are one sample. They stay on one side of every split and fold."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints


def number_by_first_row(labels: Iterable[Hashable]) -> Ints:
    """Number the labels in order of appearance: 0 for the first, 1 for the next new one, and so on."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def identical_rows(X: Floats) -> Ints:
    """Return a label for each row of X, shared by equal rows."""
    # Adding zero turns −0.0 into 0.0, which has other bytes.
    return number_by_first_row(hashlib.sha256((row + 0.0).tobytes()).digest() for row in X)


def link_specimens(links: Sequence[Ints], rows: Ints) -> Ints:
    """Return the specimen of each of `rows`.

    Rows that share a label in any of `links` are joined, and so are rows that are joined to the same row.
    """
    pairs: list[tuple[int, int]] = []
    for labels in links:
        _, first, label = np.unique(labels[rows], return_index=True, return_inverse=True)
        first_alike = first[label]  # for each row, the first that has its label
        later = np.flatnonzero(first_alike != np.arange(len(rows)))
        pairs += zip(later.tolist(), first_alike[later].tolist(), strict=True)
    return join_pairs(len(rows), pairs)


def join_pairs(count: int, pairs: Iterable[tuple[int, int]]) -> Ints:
    """Return a label for each of `count` rows, shared by those that a chain of pairs connects."""
    # Union-find: each row points to a parent, and connected rows lead to the same root.
    parent = list(range(count))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    for a, b in pairs:
        parent[root(a)] = root(b)
    return number_by_first_row(map(root, range(count)))


def rows_by_label(labels: Ints) -> list[Ints]:
    """Return the rows of each label, from the lowest label to the highest."""
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order])) + 1
    return np.split(order, starts)


def specimen_sums(values: Floats, specimens: Ints) -> Floats:
    """Sum values (n, …) over the rows of each specimen 0, 1, …"""
    sums = np.zeros((specimens.max() + 1, *values.shape[1:]))
    np.add.at(sums, specimens, values)
    return sums


def specimen_means(values: Floats, specimens: Ints) -> Floats:
    """Average values (n, …) over the rows of each specimen 0, 1, …"""
    counts = np.bincount(specimens)
    other_axes = tuple(range(1, values.ndim))
    means = specimen_sums(values, specimens)
    means /= np.expand_dims(counts, other_axes)
    return means
