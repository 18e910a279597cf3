"""Specimens: the sets of rows that are one sample. They stay on one side of every split and fold."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from calfold.base.arrays import Floats, Ints


def number_by_first_row(labels: Iterable[Hashable]) -> Ints:
    """0 for the first label, 1 for the next new one, and so on."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def identical_rows(X: Floats) -> Ints:
    """A label for each row of X, shared by equal rows."""
    # Adding zero turns −0.0 into 0.0, which has other bytes.
    return number_by_first_row(hashlib.sha256((row + 0.0).tobytes()).digest() for row in X)


def link_specimens(links: Sequence[Ints], rows: Ints) -> Ints:
    """The specimen of each of `rows`: rows that share a label in any of `links` are joined, transitively."""
    pairs: list[tuple[int, int]] = []
    for labels in links:
        _, first, label = np.unique(labels[rows], return_index=True, return_inverse=True)
        later = np.flatnonzero(first[label] != np.arange(len(rows)))
        pairs += zip(later.tolist(), first[label[later]].tolist(), strict=True)
    return join_pairs(len(rows), pairs)


def join_pairs(count: int, pairs: Iterable[tuple[int, int]]) -> Ints:
    """A label for each of `count` rows, shared by those that a chain of pairs connects."""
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
    """The rows of each label, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def specimen_sums(values: Floats, specimens: Ints) -> Floats:
    """values (n, …) summed over the rows of each specimen 0, 1, …"""
    sums = np.zeros((specimens.max() + 1, *values.shape[1:]))
    np.add.at(sums, specimens, values)
    return sums


def specimen_means(values: Floats, specimens: Ints) -> Floats:
    means = specimen_sums(values, specimens)
    means /= np.bincount(specimens).reshape(-1, *[1] * (values.ndim - 1))
    return means
