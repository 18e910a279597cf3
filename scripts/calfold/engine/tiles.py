"""Products of a large matrix with a few vectors, a cache-sized tile of rows at a time."""

from collections.abc import Callable
from functools import lru_cache
from math import prod

import numpy as np

from calfold.base.arrays import Floats
from calfold.engine.layout import even_slices


@lru_cache
def tiles(rows: int, columns: int, vectors: int) -> list[slice]:
    # Up to 10⁶ multiplications, OpenBLAS skips the repacking that takes half of a thin product's time.
    height = 10**6 // (columns * max(vectors, 10))
    if height < (16 if vectors <= 40 else 64):
        return even_slices(rows, max(2**21 // max(columns, vectors), 256))
    height -= height % 8  # whole SIMD registers
    return [slice(start, min(start + height, rows)) for start in range(0, rows, height)]


def thin_product(Z: Floats, V: Floats) -> Floats:
    """Z (n, p) @ V (p, k)."""
    V, out = np.ascontiguousarray(V), np.empty((len(Z), V.shape[1]))
    for rows in tiles(*Z.shape, V.shape[1]):
        np.matmul(Z[rows], V, out=out[rows])
    return out


def aligned(*shape: int) -> Floats:
    """An empty array that starts on a cache line, which makes BLAS a tenth faster on short rows."""
    spare = np.empty(prod(shape) + 7)
    return spare[-spare.ctypes.data % 64 // 8 :][: prod(shape)].reshape(shape)


class ByRows:
    """Zᵀ(Z d). In between, `adjust` may change the scores (F · m, rows) of each tile of rows."""

    def __init__(self, Z: Floats) -> None:
        # A thin product is quicker with its right-hand side in row order, so a small side is copied to be so.
        self.small = Z.size <= 2**16
        self.Z = np.ascontiguousarray(Z)
        self.Zt = np.ascontiguousarray(Z.T) if self.small else self.Z.T
        self.parts: dict[int, list[tuple[slice, Floats, Floats]]] = {}

    def __call__(self, d: Floats, adjust: Callable[[slice, Floats], object] | None = None) -> Floats:
        u = stack = d.reshape(-1, d.shape[-1])
        if (vectors := len(stack)) not in self.parts:
            self.parts[vectors] = [
                (rows, self.Z[rows], self.Zt[:, rows]) for rows in tiles(*self.Z.shape, vectors)
            ]
        columns = None if self.small or vectors > 40 else stack.T.copy()
        for rows, z, zt in self.parts[vectors]:  # each tile is used twice while in cache
            t = stack @ zt if columns is None else (z @ columns).T.copy()
            if adjust:
                adjust(rows, t)
            u = np.add(u, t @ z, out=u) if rows.start else t @ z
        return u.reshape(d.shape)
