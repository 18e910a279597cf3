"""A response surface's terms: from factor settings to the columns of its least-squares problem."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.engine.least_squares import aliased_columns
from calfold.methods.mixture import Mixture
from calfold.methods.projection import Projection, whitening_projection
from calfold.read.dataset import Predictors

Term = tuple[int, ...]  # the indices of its factors, each repeated by its power
Column = tuple[tuple[int, int], ...]  # a term's (factor, level) pairs; the level is 0 for a numeric factor

_MARGIN = 0.005  # of reach, so that a setting at the edge may be rounded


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


@dataclass(frozen=True, eq=False)
class Region:
    """Where leverage on these terms is at most that of the most extreme run."""

    terms: tuple[Term, ...]
    projection: Projection
    limit: float  # of T², which rises with leverage


@dataclass(frozen=True)
class Design:
    """A mixture's first part has no term of its own: with the others' it would add up to the intercept."""

    factors: tuple[Factor, ...]
    terms: tuple[Term, ...]
    mixture: Mixture | None = None
    region: Region | None = None

    @property
    def has_squares(self) -> bool:
        return any(len(set(term)) < len(term) for term in self.terms)

    def is_linear_blending(self, term: Term) -> bool:
        return self.mixture is not None and len(term) == 1 and term[0] in self.mixture.parts

    def columns(self) -> list[Column]:
        return [column for columns in self._by_term for column in columns]

    def spans(self) -> list[range]:
        """Each term's places among the columns."""
        ends = itertools.accumulate(map(len, self._by_term), initial=0)
        return list(itertools.starmap(range, itertools.pairwise(ends)))

    @cached_property
    def _by_term(self) -> list[list[Column]]:
        def levels(index: int) -> list[tuple[int, int]]:
            return [(index, level) for level in range(1, len(self.factors[index].levels)) or [0]]

        return [list(itertools.product(*map(levels, term))) for term in self.terms]

    def term_name(self, term: Term) -> str:
        return self.name(tuple((index, 0) for index in term))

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
        X, columns = self.mixture.rescale(X) if self.mixture else X, self.columns()
        pairs = {pair for column in columns for pair in column}
        coded = {(index, level): self.factors[index].code(X[:, index], level) for index, level in pairs}
        return np.column_stack(
            [math.prod((coded[pair] for pair in rest), start=coded[first]) for first, *rest in columns]
        )

    def with_region(self, runs: Floats) -> Self:
        """Leverage is that of the terms without the block, or of the main effects if these are aliased."""
        terms = tuple(term for term in self.terms if not self.factors[term[0]].block)
        for tried in (terms, tuple(term for term in terms if len(term) == 1)):
            if tried and not aliased_columns(X := replace(self, terms=tried).expand(runs)):
                projection = whitening_projection(X)
                limit = float(projection.distances(X)[0].max())
                return replace(self, region=Region(tried, projection, limit))
        return self

    def reach(self, X: Floats) -> Floats:
        """1 where leverage is that of the most extreme run, and more beyond."""
        if self.region is None:
            return np.zeros(len(X))
        return self.region.projection.distances(self._of_region.expand(X))[0] / self.region.limit

    @cached_property
    def _of_region(self) -> Self:
        return replace(self, terms=self.region.terms if self.region else ())

    def covers(self, X: Floats) -> Bools:
        """Whether each row is in the region: in every factor's range, in reach, and with a mixture's sum."""
        low, high = np.array([(factor.low, factor.high) for factor in self.factors]).T
        rounding = 1e-9 * (high - low)
        inside = ((low - rounding <= X) & (high + rounding >= X)).all(axis=1) & (self.reach(X) <= 1 + _MARGIN)
        if mixture := self.mixture:
            sums = X[:, list(mixture.parts)].sum(axis=1)
            inside &= np.abs(sums - mixture.total) <= mixture.slack * (1 + 1e-9)
        return inside


def model_terms(inputs: Floats, predictors: Predictors, design: Design | None) -> Floats:
    """Without a design, a categorical predictor gets a column for each of its levels but the first."""
    if design is not None:
        return design.expand(inputs)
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
