"""Chooses how to cross-validate PLS, from the shapes alone.

Costs are rough nanoseconds on one core. Only their ratios matter, and a wrong choice costs time, never
accuracy.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from calfold.engine.gram import DOMINANT

Kind = Literal["rows", "gram", "diagonal", "blocks", "refit"]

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
        return self.compress or (self.kind == "diagonal" and p > n)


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
        return 3e5 + rows * order * (1.1 * FLOP * order + COPY) + COPY * order**2

    def root(rows: int, order: int) -> float:
        return gram(rows, order) + 0.015 * order**3

    options = []
    for compress in (False, True) if p > n + DOMINANT and not scale else (False,):
        d = n + DOMINANT if compress else p
        rank, problems = min(n, d), folds * m
        scores = passes(held * d, m) if m > 1 else 0  # a by-product of the downdate
        costs: dict[Kind, float] = {
            "rows": passes(2 * n * d, problems) + scores,
            "gram": gram(n, d) + passes(d * (d + 4 * DOMINANT), problems) + passes(2 * held * d, m),
        }
        if held and folds * d <= 2 * n:  # beyond this the blocks would outgrow the data
            costs["blocks"] = gram(n, d) + folds * (COPY * d**2 + passes(d * (d + 4 * DOMINANT), m)) + scores
        if not scale:
            rotation = 2 * FLOP * n * d**2 if n >= d else 0
            axes = gram(max(n, d), rank) + EIGH * rank**3 + 70 * rank**2 + rotation
            costs["diagonal"] = axes + passes(2 * held * rank, m)
        for kind, cost in costs.items():
            vectors = problems * (rank if kind == "diagonal" else d) * (3 + 0.12 * count)
            options.append(Strategy(kind, compress, cost + count * (CALLS + vectors) + compress * root(p, n)))
    return options
