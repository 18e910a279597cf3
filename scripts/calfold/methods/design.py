"""A response surface's terms: from factor settings to the columns of its least-squares problem."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.read.dataset import Predictors

Term = tuple[int, ...]  # the indices of its factors, each repeated by its power
Column = tuple[tuple[int, int], ...]  # a term's (factor, level) pairs; the level is 0 for a numeric factor


@dataclass(frozen=True)
class Factor:
    name: str
    centre: float
    step: float
    low: float  # in the calibration rows
    high: float
    levels: tuple[str, ...] = ()  # of a categorical factor
    block: bool = False

    def code(self, values: Floats, level: int) -> Floats:
        """Blocks are contrasts with the first; categorical factors sum to zero, with the first at −1."""
        if not self.levels:
            return (values - self.centre) / self.step
        return (values == level) - (0.0 if self.block else 1.0) * (values == 0)


@dataclass(frozen=True)
class Design:
    factors: tuple[Factor, ...]
    terms: tuple[Term, ...]

    def columns(self) -> list[Column]:
        def levels(index: int) -> list[tuple[int, int]]:
            return [(index, level) for level in range(1, len(self.factors[index].levels)) or [0]]

        return [column for term in self.terms for column in itertools.product(*map(levels, term))]

    def name(self, column: Column) -> str:
        parts = []
        for (index, level), run in itertools.groupby(column):
            factor, power = self.factors[index], len(list(run))
            suffix = f"[{factor.levels[level]}]" if level else f"^{power}" * (power > 1)
            parts.append(factor.name + suffix)
        return "*".join(parts) or "intercept"

    def column_names(self) -> tuple[str, ...]:
        return tuple(map(self.name, self.columns()))

    def expand(self, X: Floats) -> Floats:
        def product(column: Column) -> Floats:
            coded = [self.factors[index].code(X[:, index], level) for index, level in column]
            return math.prod(coded[1:], start=coded[0])

        return np.column_stack([product(column) for column in self.columns()])

    def covers(self, X: Floats) -> Bools:
        """Whether each row lies within the range of every factor."""
        low, high = np.array([(factor.low, factor.high) for factor in self.factors]).T
        return ((low <= X) & (high >= X)).all(axis=1)


def with_indicators(inputs: Floats, predictors: Predictors) -> Floats:
    """Each categorical predictor as a column for each of its levels but the first."""
    if not predictors.levels:
        return inputs
    columns = zip(predictors.names, inputs.T, strict=True)
    levels = {name: np.arange(1, len(each)) for name, each in predictors.levels.items()}
    return np.column_stack([x[:, None] == levels[name] if name in levels else x for name, x in columns]) * 1.0


def term_predictors(predictors: Predictors, design: Design | None) -> Predictors:
    """The columns that a model's steps and regression take."""
    if design is not None:
        return Predictors(design.column_names(), "named")
    if not predictors.levels:
        return predictors
    levels = {name: [f"{name}[{level}]" for level in each[1:]] for name, each in predictors.levels.items()}
    return Predictors(tuple(term for name in predictors.names for term in levels.get(name, [name])), "named")
