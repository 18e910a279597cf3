"""A response surface's terms: from factor settings to the columns of its least-squares problem."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.constraints import Constraints
from calfold.base.tracing import namespace
from calfold.engine.least_squares import aliased_columns
from calfold.methods.cuts import are_placed, find_cuts
from calfold.methods.mixture import Mixture
from calfold.methods.projection import Projection, whitening_projection
from calfold.read.dataset import Predictors

Term = tuple[int, ...]  # the indices of its factors, each repeated by its power
Column = tuple[tuple[int, int], ...]  # a term's (factor, level) pairs; the level is 0 for a numeric factor

_MARGIN = 0.005  # of reach, so that a setting at the edge may be rounded


@dataclass(frozen=True)
class Factor:
    """A factor of a response surface, with its coding."""

    name: str
    centre: float
    step: float
    low: float  # in the calibration rows
    high: float
    levels: tuple[str, ...] = ()  # of a categorical factor
    block: bool = False

    def code(self, values: Floats, level: int) -> Floats:
        """Return the coded column of a numeric factor, or of one level of a categorical one.

        Blocks are contrasts with the first. Other categorical factors sum to zero, with the first at −1.
        """
        if not self.levels:
            return (values - self.centre) / self.step
        if self.block:
            return _indicator(values, level)
        return _indicator(values, level) - _indicator(values, 0)


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The settings at which leverage on these terms is at most that of the most extreme run."""

    terms: tuple[Term, ...]
    projection: Projection
    limit: float  # of T², which rises with leverage


@dataclass(frozen=True)
class Design:
    """The factors and terms of a response surface.

    A mixture's first part has no term of its own: with the others' it would add up to the intercept.
    """

    factors: tuple[Factor, ...]
    terms: tuple[Term, ...]
    mixture: Mixture | None = None
    region: Ellipsoid | None = None
    cuts: Constraints | None = None  # the corners of the ranges that the runs stay clear of
    constraints: Constraints | None = None  # as the study declares them

    @property
    def has_squares(self) -> bool:
        return any(len(set(term)) < len(term) for term in self.terms)

    @property
    def has_blocks(self) -> bool:
        """Whether the last factor is the runs' block."""
        return self.factors[-1].block

    @property
    def numeric(self) -> list[int]:
        """The indices of the factors that have amounts."""
        return [index for index, factor in enumerate(self.factors) if not factor.levels]

    def is_linear_blending(self, term: Term) -> bool:
        """Tell whether a term is one part of a mixture alone."""
        return self.mixture is not None and len(term) == 1 and term[0] in self.mixture.parts

    def columns(self) -> list[Column]:
        """List the columns of the least-squares problem. A categorical term has several."""
        return [column for columns in self._columns_by_term for column in columns]

    def spans(self) -> list[range]:
        """Return each term's places among the columns."""
        ends = itertools.accumulate(map(len, self._columns_by_term), initial=0)
        return [range(start, stop) for start, stop in itertools.pairwise(ends)]

    @cached_property
    def _columns_by_term(self) -> list[list[Column]]:
        def levels(index: int) -> list[tuple[int, int]]:
            count = len(self.factors[index].levels)
            if count < 2:
                return [(index, 0)]
            return [(index, level) for level in range(1, count)]

        return [list(itertools.product(*map(levels, term))) for term in self.terms]

    def term_name(self, term: Term) -> str:
        """Name a term, such as Time*Temp."""
        return self.name(tuple((index, 0) for index in term))

    def name(self, column: Column) -> str:
        """Name a column, such as Time^2 or Time*Coating[C2]."""
        parts = []
        for (index, level), repeats in itertools.groupby(column):
            factor = self.factors[index]
            power = len(list(repeats))
            if level:
                parts.append(f"{factor.name}[{factor.levels[level]}]")
            elif power > 1:
                parts.append(f"{factor.name}^{power}")
            else:
                parts.append(factor.name)
        return "*".join(parts) or "intercept"

    def column_names(self) -> tuple[str, ...]:
        return tuple(map(self.name, self.columns()))

    def expand(self, X: Floats) -> Floats:
        """Turn settings (n, factors) into the coded columns of the terms."""
        if self.mixture:
            X = self.mixture.rescale(X)
        columns = self.columns()
        pairs = {pair for column in columns for pair in column}
        coded = {(index, level): self.factors[index].code(X[:, index], level) for index, level in pairs}
        products = [math.prod((coded[pair] for pair in rest), start=coded[first]) for first, *rest in columns]
        return namespace(X).stack(products, axis=1)

    def with_region(self, runs: Floats) -> Self:
        """Add the region that the runs span.

        Only placed runs cut corners off it, since a sound new sample may well lie beyond scattered ones.
        """
        cuts = find_cuts(runs, self.numeric, self.mixture) if are_placed(runs[:, self.numeric]) else None
        return replace(self, region=self._ellipsoid(runs), cuts=cuts)

    def _ellipsoid(self, runs: Floats) -> Ellipsoid | None:
        """Find the settings whose leverage is no more than a run's.

        Leverage is that of the terms without the block, or of the main effects if those are aliased.
        """
        terms = tuple(term for term in self.terms if not self.factors[term[0]].block)
        main_effects = tuple(term for term in terms if len(term) == 1)
        for tried in filter(None, [terms, main_effects]):
            X = replace(self, terms=tried).expand(runs)
            if not aliased_columns(X):
                projection = whitening_projection(X)
                limit = float(projection.distances(X)[0].max())
                return Ellipsoid(tried, projection, limit)
        return None

    def reach(self, X: Floats) -> Floats:
        """Measure how far out each setting lies: 1 at the leverage of the most extreme run, more beyond."""
        if self.region is None:
            return namespace(X).zeros_like(X[:, 0], dtype=float)
        t2, _ = self.region.projection.distances(self._region_terms.expand(X))
        return t2 / self.region.limit

    @cached_property
    def _region_terms(self) -> Self:
        return replace(self, terms=self.region.terms if self.region else ())

    def covers(self, X: Floats) -> Bools:
        """Tell whether each setting is within the ranges, reach, cuts and constraints, and has its sum."""
        low = np.array([factor.low for factor in self.factors])
        high = np.array([factor.high for factor in self.factors])
        rounding = 1e-9 * (high - low)
        in_range = namespace(X).all((low - rounding <= X) & (high + rounding >= X), axis=1)
        inside = in_range & (self.reach(X) <= 1 + _MARGIN)
        if self.mixture:
            inside &= abs(self.mixture.sums(X) - self.mixture.total) <= self.mixture.slack * (1 + 1e-9)
        if self.cuts is not None:
            settings = self.mixture.rescale(X) if self.mixture else X
            inside &= replace(self.cuts, limits=self.cuts.limits + _MARGIN).hold(settings)
        if self.constraints is not None:
            inside &= self.constraints.hold(X)
        return inside


def model_terms(inputs: Floats, predictors: Predictors, design: Design | None) -> Floats:
    """Turn the inputs into the columns that a model's steps and regression take.

    Without a design, a categorical predictor gets an indicator for each of its levels but the first.
    """
    if design is not None:
        return design.expand(inputs)
    if not predictors.levels:
        return inputs
    first = min(map(predictors.names.index, predictors.levels))
    columns = [inputs[:, :first]] if first else []  # any spectra, in one piece
    for index, name in enumerate(predictors.names[first:], start=first):
        values = inputs[:, index : index + 1]
        if name in predictors.levels:
            columns.append(_indicator(values, np.arange(1, len(predictors.levels[name]))))
        else:
            columns.append(values)
    return namespace(inputs).concat(columns, axis=1)


def _indicator(values: Floats, level: int | Ints) -> Floats:
    """Return 1 where the values are at this level, and 0 elsewhere."""
    xp = namespace(values)
    return xp.astype(values == level, xp.float64)


def term_predictors(predictors: Predictors, design: Design | None) -> Predictors:
    """Name the columns that `model_terms` returns."""
    if design is not None:
        return Predictors(design.column_names(), "named")
    if not predictors.levels:
        return predictors
    if predictors.blocks:
        blocks = tuple(_with_indicators(block, predictors.levels) for block in predictors.blocks)
        return Predictors(tuple(name for block in blocks for name in block.names), "named", blocks=blocks)
    return _with_indicators(predictors, predictors.levels)


def _with_indicators(predictors: Predictors, levels: dict[str, tuple[str, ...]]) -> Predictors:
    if predictors.kind != "named":
        return predictors
    names = []
    for name in predictors.names:
        if name in levels:
            names += [f"{name}[{level}]" for level in levels[name][1:]]
        else:
            names.append(name)
    return Predictors(tuple(names), "named")
