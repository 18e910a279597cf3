"""What lets one piece of predicting code both compute with NumPy and be traced for `calfold export`.

A traced array has no values, and an unknown number of rows. It follows the Python array API standard, so
code that handles new rows takes its functions from `namespace`, and never branches on their values.
Whatever depends on the model alone is plain NumPy.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints


def namespace(X: Any) -> Any:
    """Return the module of array functions that suits X. It is NumPy unless X is traced."""
    if isinstance(X, np.ndarray) or not hasattr(X, "__array_namespace__"):
        return np
    return X.__array_namespace__()


def is_traced(X: Any) -> bool:
    """Tell whether X stands for rows that are not known yet."""
    return namespace(X) is not np


def columns_of(X: Floats, columns: Ints | Sequence[int]) -> Floats:
    """Return these columns of X (n, p)."""
    xp = namespace(X)
    return xp.take(X, xp.asarray(np.asarray(columns, dtype=np.int64)), axis=1)


def in_tiles(function: Callable[[Floats], Floats], X: Floats, most_rows: int) -> Floats:
    """Apply a function to at most so many rows at a time, to save memory. Traced rows are taken at once."""
    if is_traced(X) or len(X) <= max(most_rows, 1):
        return function(X)
    tiles = np.array_split(X, -(-len(X) // max(most_rows, 1)))
    return np.concatenate([function(tile) for tile in tiles])


def banded_product(X: Floats, bands: Sequence[tuple[int, Floats]]) -> Floats:
    """Multiply X by a banded matrix, given from left to right as dense blocks, each with its first row."""
    factors = [(X[:, first : first + len(block)], block) for first, block in bands]
    if is_traced(X):
        return namespace(X).concat([columns @ block for columns, block in factors], axis=1)
    product = np.empty((len(X), sum(block.shape[1] for _, block in bands)))
    start = 0
    for columns, block in factors:  # in place, which spares a copy of X
        np.matmul(columns, block, out=product[:, start : start + block.shape[1]])
        start += block.shape[1]
    return product


def least_columns(X: Floats, count: int) -> Ints:
    """Return the columns (n, count) of each row's smallest values, in any order."""
    xp = namespace(X)
    if is_traced(X):  # the standard has no partial sort
        return xp.reshape(xp.argsort(X, axis=1)[:, :count], (-1, count))
    return np.argpartition(X, count - 1, axis=1)[:, :count]
