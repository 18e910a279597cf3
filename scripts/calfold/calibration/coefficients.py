"""Regression coefficients with their 95% intervals, on the fitted scale."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polypow

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.calibration.precision import Precision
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
    columns: Ints,
    linear: Linear,
    structure: Structure,
    precision: Precision | None,
) -> list[dict[str, Any]]:
    """The intercept comes first. A surface's are given in coded units, then in natural ones."""
    b, inflation = _with_intercept(linear), np.full(X.shape[1], np.nan)
    if precision is not None:
        root, df, method = precision.root, precision.df, "t"
        inflation = np.square(structure.projection.rotations).sum(axis=1)
    else:
        root = _jackknife_root(model, choice, X)
        df, method = np.full(len(b), root.shape[1] - 1), "jackknife over folds"

    def rows(basis: str, names: list[str], weights: Floats | None = None) -> list[dict[str, Any]]:
        """Of the coefficients, or of weighted sums of them."""
        values, roots, dfs = b, root, df
        if weights is not None:
            values, roots, dfs = weights @ b, weights @ root, np.where(weights != 0, df, df.max()).min(axis=1)
        found = []
        for name, value, error, free in zip(names, values, np.linalg.norm(roots, axis=1), dfs, strict=True):
            estimate = t_estimate(value, error, free, method)
            found.append(
                {"term": name, "basis": basis, "coefficient": value, "standard_error": error}
                | {"lower": estimate.lower, "upper": estimate.upper, "p_value": estimate.p_value}
                | {"interval": estimate.method}
            )
        return found

    if (design := model.design) is not None:
        coded, (natural, decode) = [(), *design.columns()], _decoding(design)
        if mixture := design.mixture:
            found = []
            for basis, (blending, weights) in {
                "coded": _without_intercept(coded, np.eye(len(b)), mixture.parts, 1),
                "natural": _without_intercept(natural, decode, mixture.parts, mixture.total),
            }.items():
                found += rows(basis, list(map(design.name, blending)), weights)
                for row in found[-len(blending) :][: len(mixture.parts)]:
                    row["p_value"] = math.nan  # that a pure part gives zero is no hypothesis of interest
            return found
        found = rows("coded", list(map(design.name, coded)))
        for row, vif in zip(found[1:], inflation, strict=True):
            row["VIF"] = vif
        return found + rows("natural", list(map(design.name, natural)), decode)
    terms = model.terms
    found = rows("natural", ["intercept", *(terms[j] for j in columns)])
    for place, (row, j) in enumerate(zip(found[1:], columns, strict=True)):
        row["wavelength"] = model.predictors.axis[j] if model.predictors.axis else math.nan
        row["VIF"] = inflation[place]
        row["VIP"] = math.nan if structure.vip is None else structure.vip[place]
    return found


def _with_intercept(linear: Linear) -> Floats:
    return np.concatenate([[linear.y_mean - linear.centre @ linear.coefficients], linear.coefficients])


def _without_intercept(
    columns: list[Column], weights: Floats, parts: tuple[int, ...], total: float
) -> tuple[list[Column], Floats]:
    """Scheffé's form: the parts, which add up to `total`, come first and take the intercept in."""
    rest = dict(zip(columns, weights, strict=True))
    intercept = rest.pop(())
    linear: dict[Column, Floats] = {
        ((part, 0),): rest.pop(((part, 0),), 0) + intercept / total for part in parts
    }
    return [*linear, *rest], np.array([*linear.values(), *rest.values()])


def _jackknife_root(model: Model, choice: Choice, X: Floats) -> Floats:
    """L, with L Lᵀ = (k − 1)/k Σ (bᵢ − b̄)(bᵢ − b̄)ᵀ over k folds. Preprocessing and setting stay as chosen."""
    refits, setting = [], model.settings[choice.setting]
    for held in rows_by_label(model.folds.for_refitting().assign()[0]):
        linear = model.method.fit(np.delete(X, held, axis=0), np.delete(model.z, held), setting)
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
            binomial = polypow([-factor.centre / factor.step, 1 / factor.step], power)
            expansions.append([(((index, level),) * k, each) for k, each in enumerate(binomial) if each])
        for parts in itertools.product(*expansions):
            term = tuple(pair for pairs, _ in parts for pair in pairs)
            weights.setdefault(term, np.zeros(len(coded)))[place] += math.prod(weight for _, weight in parts)
    return list(weights), np.array(list(weights.values()))
