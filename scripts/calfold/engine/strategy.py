"""Chooses how to cross-validate PLS, from the shapes alone.

Costs are rough nanoseconds on one core. Only their ratios matter, and a wrong choice costs time, never
accuracy.
"""

from dataclasses import dataclass
from typing import Literal

from calfold.engine.gram import DOMINANT

Kind = Literal["rows", "gram", "diagonal", "blocks", "refit"]

FLOP = 0.021  # within a matrix product
READ = 0.11  # an element of a matrix that is multiplied by very few vectors
COPY = 2.0  # an element that is gathered, centred and summed
EIGH = 0.11  # times the cube of a square matrix's order
CALLS = 25e3  # the Python overhead of one component of one batch


@dataclass(frozen=True)
class Strategy:
    kind: Kind
    compress: bool  # whether to move wide data into its row space first
    cost: float


def batch_width(p: int, count: int, kind: Kind) -> int:
    """Problems to advance together: enough for efficient products, few enough to stay in cache."""
    return max(WIDTH[0] // max(p * count, 1), WIDTH[1] if kind == "diagonal" else WIDTH[2])


WIDTH = [2**18, 16, 96]


def for_one_fold(n: int, p: int, m: int, count: int) -> Strategy:
    """For n standardised training rows."""
    return _cheapest(n, p, m, count, folds=1, held=0, scale=False)


def for_all_folds(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> Strategy:
    """For `folds` folds that hold out `held` rows between them."""
    refit = folds * (COPY * n * p + for_one_fold(n - held // folds, p, m, count).cost)
    if folds > 1 and (shared := _cheapest(n, p, m, count, folds, held, scale)).cost < refit:
        return shared
    return Strategy("refit", False, refit)


def _cheapest(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> Strategy:
    def passes(elements: float, vectors: int) -> float:
        return count * elements * max(READ, 2 * FLOP * vectors)

    def gram(rows: int, order: int) -> float:
        return 3e5 + rows * order * (1.1 * FLOP * order + COPY) + COPY * order**2

    def root(rows: int, order: int) -> float:
        return gram(rows, order) + 0.015 * order**3

    options = []
    for compress in (False, True) if p > n + DOMINANT and not scale else (False,):
        d = n + DOMINANT if compress else p
        rank, problems = min(n, d), folds * m
        downdate = passes(2 * held * d, m)
        costs: dict[Kind, float] = {
            "rows": passes(2 * n * d, problems),
            "gram": gram(n, d) + passes(d * (d + 4 * DOMINANT), problems) + downdate,
        }
        if held and folds * d <= 2 * n:  # beyond this the blocks would outgrow the data
            costs["blocks"] = gram(n, d) + folds * (COPY * d**2 + passes(d * (d + 4 * DOMINANT), m))
        if not scale:
            rotation = 2 * FLOP * n * d**2 if n >= d else 0
            costs["diagonal"] = gram(max(n, d), rank) + EIGH * rank**3 + 70 * rank**2 + rotation + downdate
        common = count * (CALLS + problems * d * (3 + 0.12 * count)) + (root(p, n) if compress else 0)
        options += [Strategy(kind, compress, cost + common) for kind, cost in costs.items()]
    return min(options, key=lambda option: option.cost)
