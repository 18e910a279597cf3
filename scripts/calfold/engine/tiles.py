"""Products of a large matrix with a few vectors, a cache-sized tile of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import prod

import numpy as np

from calfold.arrays import Floats
from calfold.engine.layout import even_slices


@lru_cache
def tiles(rows: int, columns: int, vectors: int) -> list[slice]:
    # Up to 10⁶ multiplications, OpenBLAS skips the repacking that takes half of a thin product's time.
    height = 10**6 // (columns * max(vectors, 10))
    if height < (16 if vectors <= 40 else 64):
        return even_slices(rows, max(2**21 // max(columns, vectors), 256))
    height -= height % 8  # whole SIMD registers
    return [slice(start, min(start + height, rows)) for start in range(0, rows, height)]


def thin_product(Z: Floats, V: Floats, out: Floats | None = None) -> Floats:
    """Z (n, p) @ V (p, k)."""
    parts = tiles(*Z.shape, V.shape[1])
    if len(parts) == 1:
        return np.matmul(Z, V, out)
    V, out = np.ascontiguousarray(V), np.empty((len(Z), V.shape[1])) if out is None else out
    for rows in parts:
        np.matmul(Z[rows], V, out=out[rows])
    return out


def aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line, which makes BLAS a tenth faster on short rows."""
    if (size := prod(shape)) < 2**14:  # too few to repay the trouble
        return np.empty(shape)
    spare = np.empty(size + 7)
    return spare[-spare.ctypes.data % 64 // 8 :][:size].reshape(shape)


def in_row_order(Z: Floats) -> Floats:
    if Z.flags.c_contiguous:
        return Z
    copy = aligned(*Z.shape)
    copy[...] = Z
    return copy


@contextmanager
def unbuffered() -> Iterator[None]:
    """NumPy copies strided and broadcast rows shorter than its buffer, at twice the cost of using them."""
    with np.errstate():  # restores the buffer size
        np.setbufsize(256)
        yield
