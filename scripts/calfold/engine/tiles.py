"""Products of a large matrix with a few vectors, a cache-sized tile of rows at a time."""

from collections.abc import Callable
from functools import lru_cache
from math import prod

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.layout import even_slices

# Up to so many multiplications, OpenBLAS skips the repacking that takes half of a thin product's time.
_SMALL_PRODUCT = 10**6
_FEW_VECTORS = 40
_CACHE_LINE = 64  # bytes, or 8 numbers


@lru_cache
def tiles(rows: int, columns: int, vectors: int) -> list[slice]:
    """Cut a matrix's rows into the tiles that are quickest to multiply by so many vectors."""
    height = _SMALL_PRODUCT // (columns * max(vectors, 10))
    least_height = 16 if vectors <= _FEW_VECTORS else 64
    if height < least_height:
        return even_slices(rows, max(2**21 // max(columns, vectors), 256))
    height -= height % 8  # whole SIMD registers
    return [slice(start, min(start + height, rows)) for start in range(0, rows, height)]


def thin_product(Z: Floats, V: Floats) -> Floats:
    """Return Z (n, p) @ V (p, k), for a small k."""
    n, p = Z.shape
    k = V.shape[1]
    V = np.ascontiguousarray(V)
    ZV = np.empty((n, k))
    for rows in tiles(n, p, k):
        np.matmul(Z[rows], V, out=ZV[rows])
    return ZV


def aligned(*shape: int) -> Floats:
    """Return an empty array that starts on a cache line, which makes BLAS a tenth faster on short rows."""
    size = prod(shape)
    padded = np.empty(size + 7)
    bytes_to_next_line = -padded.ctypes.data % _CACHE_LINE
    start = bytes_to_next_line // padded.itemsize
    return padded[start : start + size].reshape(shape)


class TwoPassProduct:
    """Multiplies by ZᵀZ without forming it: first the scores t = Z d, then Zᵀt."""

    def __init__(self, Z: Floats) -> None:
        # A thin product is quicker with its right-hand side in row order, so a small side is copied to be so.
        self.small = Z.size <= 2**16
        self.Z = np.ascontiguousarray(Z)
        self.Zt = np.ascontiguousarray(Z.T) if self.small else self.Z.T
        self.tiles: dict[int, list[tuple[slice, Floats, Floats]]] = {}  # of Z and Zᵀ, by number of vectors

    def __call__(self, d: Floats, adjust: Callable[[slice, Floats], object] | None = None) -> Floats:
        """Return ZᵀZ d for d (F, m, p). `adjust` may change the scores (F · m, rows) of each tile of rows."""
        as_rows = d.reshape(-1, d.shape[-1])
        vectors = len(as_rows)
        if vectors not in self.tiles:
            slices = tiles(*self.Z.shape, vectors)
            self.tiles[vectors] = [(rows, self.Z[rows], self.Zt[:, rows]) for rows in slices]
        as_columns = None if self.small or vectors > _FEW_VECTORS else as_rows.T.copy()
        for rows, z, zt in self.tiles[vectors]:  # each tile is used twice while in cache
            t = as_rows @ zt if as_columns is None else (z @ as_columns).T.copy()
            if adjust:
                adjust(rows, t)
            if rows.start == 0:
                u = t @ z
            else:
                u += t @ z
        return u.reshape(d.shape)
