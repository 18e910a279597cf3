"""Regression coefficients with their 95% intervals, on the fitted scale."""

import itertools
import math
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.units import rows_by_label
from calfold.methods.design import Column, Design
from calfold.methods.linear import Linear
from calfold.methods.method import Structure
from calfold.metrics.inference import t_estimate
from calfold.validate.model import Model
from calfold.validate.search import Choice


def coefficient_rows(
    model: Model,
    choice: Choice,
    X: Floats,
    z: Floats,
    columns: Ints,
    linear: Linear,
    structure: Structure,
    deviation: float,
) -> list[dict[str, Any]]:
    """The intercept comes first. A surface's are given in coded units, then in natural ones."""
    b = _with_intercept(linear)
    if model.method.least_squares:
        root, df, method = deviation * _covariance_root(structure, len(X)), len(X) - len(b), "t"
    else:
        root = _jackknife_root(model, choice, X, z)
        df, method = root.shape[1] - 1, "jackknife over folds"

    def rows(basis: str, names: list[str], values: Floats, root: Floats) -> list[dict[str, Any]]:
        found = []
        for name, value, error in zip(names, values, np.linalg.norm(root, axis=1), strict=True):
            estimate = t_estimate(value, error, df, method)
            found.append(
                {"term": name, "basis": basis, "coefficient": value, "standard_error": error}
                | {"lower": estimate.lower, "upper": estimate.upper, "p_value": estimate.p_value}
                | {"interval": estimate.method}
            )
        return found

    if (design := model.design) is not None:
        natural, decode = _decoding(design)
        coded = rows("coded", ["intercept", *design.column_names()], b, root)
        return coded + rows("natural", list(map(design.name, natural)), decode @ b, decode @ root)
    terms = model.terms
    found = rows("natural", ["intercept", *(terms[j] for j in columns)], b, root)
    for place, (row, j) in enumerate(zip(found[1:], columns, strict=True)):
        row["wavelength"] = model.predictors.axis[j] if model.predictors.axis else math.nan
        row["VIP"] = math.nan if structure.vip is None else structure.vip[place]
    return found


def _with_intercept(linear: Linear) -> Floats:
    return np.concatenate([[linear.y_mean - linear.centre @ linear.coefficients], linear.coefficients])


def _covariance_root(structure: Structure, n: int) -> Floats:
    """L, with L Lᵀ = (XᵀX)⁻¹ for X with its column of ones."""
    projection = structure.projection
    slopes = projection.rotations / projection.scale[:, None] / math.sqrt(n - 1)
    return np.block([[n**-0.5, -projection.centre @ slopes], [np.zeros((len(slopes), 1)), slopes]])


def _jackknife_root(model: Model, choice: Choice, X: Floats, z: Floats) -> Floats:
    """L, with L Lᵀ = (k − 1)/k Σ (bᵢ − b̄)(bᵢ − b̄)ᵀ over k folds. Preprocessing and setting stay as chosen."""
    refits = []
    for held in rows_by_label(model.folds.for_refitting().assign()[0]):
        linear = model.method.fit(
            np.delete(X, held, axis=0), np.delete(z, held), model.settings[choice.setting]
        )
        assert isinstance(linear, Linear)
        refits.append(_with_intercept(linear))
    return math.sqrt(1 - 1 / len(refits)) * (refits - np.mean(refits, axis=0)).T


def _decoding(design: Design) -> tuple[list[Column], Floats]:
    """The terms in natural units, and the matrix that takes coded coefficients to theirs."""
    coded: list[Column] = [(), *design.columns()]
    weights: dict[Column, Floats] = {column: np.zeros(len(coded)) for column in coded}
    for place, column in enumerate(coded):
        expansions = []
        for (index, level), run in itertools.groupby(column):
            factor, power = design.factors[index], len(list(run))
            binomial = np.polynomial.polynomial.polypow(
                [-factor.centre / factor.step, 1 / factor.step], power
            )
            expansions.append(
                [(((index, level),) * k, weight) for k, weight in enumerate(binomial) if weight]
            )
        for parts in itertools.product(*expansions):
            term = tuple(pair for pairs, _ in parts for pair in pairs)
            weights.setdefault(term, np.zeros(len(coded)))[place] += math.prod(weight for _, weight in parts)
    return list(weights), np.array(list(weights.values()))
