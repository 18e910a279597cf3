"""Chooses how to cross-validate PLS, from the shapes alone.

Costs are rough nanoseconds on one core. Only their ratios matter, and a wrong choice costs time, never
accuracy.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from calfold.engine.gram import DOMINANT
from calfold.engine.quadrature import dimensions

Kind = Literal["rows", "gram", "diagonal", "nodes", "blocks", "tridiagonal", "refit"]

FLOP = 0.021  # within a matrix product
COPY = 2.0  # an element that is gathered, centred and summed
EIGH = 0.11  # times the cube of a square matrix's order
CALLS = 25e3  # the Python overhead of one component of one batch


@dataclass(frozen=True)
class Strategy:
    kind: Kind
    compress: bool  # whether to move wide data into its row space first
    cost: float

    def rebuilds_rows(self, n: int, p: int) -> bool:
        """Whether the fit sees rows that were derived from ZZᵀ."""
        return self.compress or (self.kind in ("diagonal", "nodes") and p > n)


def batch_width(p: int, count: int, kind: Kind) -> int:
    """Problems to advance together: enough for efficient products, few enough to stay in cache."""
    size = max(p * (count + 10), 1)  # of one problem's gradients and working vectors
    width = (32 if p < 1500 else 16) if kind == "rows" and p > 500 else max(2**20 // size, 64)
    return max(min(width, 2**24 // size), 1)


@lru_cache
def for_one_fold(n: int, p: int, m: int, count: int) -> Strategy:
    """For n standardised training rows."""
    return _cheapest(_options(n, p, m, count, folds=1, held=0, scale=False))


@lru_cache
def for_all_folds(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> Strategy:
    """For `folds` folds that hold out `held` rows between them."""
    refit = folds * (COPY * n * p + for_one_fold(n - held // folds, p, m, count).cost)
    refit += 2 * FLOP * held * p * m * count
    shared = _options(n, p, m, count, folds, held, scale) if folds > 1 else []
    return _cheapest([Strategy("refit", False, refit), *shared])


def _cheapest(options: list[Strategy]) -> Strategy:
    return min(options, key=lambda option: option.cost)


def _options(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> list[Strategy]:
    def passes(elements: float, vectors: int) -> float:
        return count * elements * 2 * FLOP * (vectors + 2)  # reading the matrix costs two vectors' worth

    def gram(rows: int, order: int) -> float:
        return 1.5e5 + rows * order * 1.05 * FLOP * order + COPY * order**2

    def recurrence(d: float, calls: int = 1) -> float:
        return count * (calls * CALLS + folds * m * (d + 80) * (2.5 + 0.12 * count))

    options = []
    for compress in (False, True) if p > n + DOMINANT and not scale else (False,):
        d = n if compress else p
        rank, problems = min(n, d), folds * m
        scores, downdate = passes(held * d, m), passes(2 * held * d, m + 2)
        costs: dict[Kind, float] = {
            "rows": passes(2 * n * d, problems) + scores * (m > 1) + recurrence(d),
            "gram": gram(n, d) + passes(d**2, problems) + downdate + recurrence(d),
        }
        if not scale:
            rotation = 2 * FLOP * n * d**2 if n >= d else 0
            axes = gram(max(n, d), rank) + EIGH * rank**3 + 70 * rank**2 + rotation
            costs["diagonal"] = axes + (downdate if held > folds else 0) + recurrence(rank)
            if 1 < folds == held:
                to_nodes = m * (5e5 + n * rank * (8 * count * FLOP + COPY))
                costs["nodes"] = axes + to_nodes + recurrence(1.3 * dimensions(count), m)
        if held and not compress and folds * d**2 <= max(4 * n * d, 2e7):  # or the blocks would outgrow the data
            blocks = 5e5 + gram(n, d) + folds * (1e5 + 0.5 * d**2) + scores / (1 if m > 1 else 3)
            triangle = 2000 + d**2 * (0.1 if folds * d**2 < 4e6 else 0.24)  # in cache, or not
            costs["blocks"] = blocks + count * problems * triangle + recurrence(d)
            rotations = folds * 0.045 * d**3 + 3 * FLOP * d**2 * (problems + held)
            costs["tridiagonal"] = blocks + rotations + recurrence(1.4 * d, folds)
        compression = gram(p, n) + 0.015 * n**3 if compress else 0
        options += [Strategy(kind, compress, cost + compression) for kind, cost in costs.items()]
    return options
