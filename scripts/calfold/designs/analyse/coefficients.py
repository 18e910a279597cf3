"""A response surface's coefficients, in coded units and in natural ones."""

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.polynomial.polynomial import polypow

from calfold.base.arrays import Floats
from calfold.calibration.coefficients import (
    Coefficient,
    estimate_coefficients,
    variance_inflation,
    with_intercept,
)
from calfold.calibration.precision import Precision
from calfold.designs.analyse.blends import crossed_with_parts
from calfold.methods.design import Column, Design
from calfold.methods.linear import Linear
from calfold.methods.projection import Projection

# Each coefficient of some basis, as a weighted sum of the intercept and the coded coefficients.
Weights = dict[Column, Floats]


def surface_coefficients(
    design: Design, linear: Linear, projection: Projection, precision: Precision
) -> list[Coefficient]:
    """Return the coefficients in coded units, then in natural ones, each with the intercept first."""
    b = with_intercept(linear)
    columns: list[Column] = [(), *design.columns()]
    natural = _decoding(design)
    if design.mixture is None:
        coded_rows = estimate_coefficients(list(map(design.name, columns)), "coded", b, precision)
        for row, inflation in zip(coded_rows[1:], variance_inflation(projection), strict=True):
            row.VIF = inflation
        return coded_rows + _weighted_sums(design, "natural", natural, b, precision)

    coded = dict(zip(columns, np.eye(len(b)), strict=True))
    parts = design.mixture.parts
    rows = []
    for basis, weights, total in (("coded", coded, 1), ("natural", natural, design.mixture.total)):
        found = _weighted_sums(design, basis, _in_scheffe_form(design, weights, total), b, precision)
        for row in found[: len(parts)]:
            row.p_value = math.nan  # that a pure part gives zero is no hypothesis of interest
        rows += found
    return rows


def _weighted_sums(
    design: Design, basis: str, weights: Weights, b: Floats, precision: Precision
) -> list[Coefficient]:
    """Estimate weighted sums of the coefficients. Each has the fewest df of those that enter it."""
    W = np.array(list(weights.values()))
    df = np.where(W != 0, precision.df, precision.df.max()).min(axis=1)
    of_sums = replace(precision, root=W @ precision.root, df=df)
    return estimate_coefficients(list(map(design.name, weights)), basis, W @ b, of_sums)


def _in_scheffe_form(design: Design, weights: Weights, total: float) -> Weights:
    """Share out among a mixture's parts, which add up to `total`, the terms that stand for one of them.

    Those are the intercept, whose shares come first, and each process term that is crossed with the parts.
    """
    assert design.mixture is not None
    shared = [(), *crossed_with_parts(design)]
    rest = dict(weights)
    scheffe: Weights = {}
    for column in weights:
        if tuple(index for index, _ in column) in shared:
            share = rest.pop(column) / total
            for part in design.mixture.parts:
                product = tuple(sorted(((part, 0), *column)))
                scheffe[product] = rest.pop(product, 0) + share
    return scheffe | rest


def _decoding(design: Design) -> Weights:
    """Multiply each coded term out, to find the terms in natural units and what each is made of."""
    coded: list[Column] = [(), *design.columns()]
    weights = {column: np.zeros(len(coded)) for column in coded}
    for place, column in enumerate(coded):
        expansions = []  # for each factor of the term: ((x − centre)/step)^power, as powers of x
        for (index, level), repeats in itertools.groupby(column):
            factor = design.factors[index]
            power = len(list(repeats))
            binomial = polypow([-factor.centre / factor.step, 1 / factor.step], power)
            expansions.append([(((index, level),) * k, value) for k, value in enumerate(binomial) if value])
        for product in itertools.product(*expansions):
            term = tuple(pair for pairs, _ in product for pair in pairs)
            weight = math.prod(value for _, value in product)
            weights.setdefault(term, np.zeros(len(coded)))[place] += weight
    return weights
