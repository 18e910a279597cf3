"""Response surfaces: least squares on a polynomial in coded factors."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, ValidationInfo, model_validator

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names
from calfold.base.papers import Paper
from calfold.base.wording import series
from calfold.config.section import Positive, Section
from calfold.engine import least_squares as engine
from calfold.engine.path import Path
from calfold.methods.design import Design, Factor
from calfold.methods.method import Setting
from calfold.methods.mixture import Mixture, as_mixture, find_mixture
from calfold.methods.ols import LeastSquares
from calfold.methods.reduction import reduction
from calfold.methods.terms import parse_term, polynomial_terms, scheffe_terms, term_in_words
from calfold.read.dataset import Predictors


class Coding(Section):
    """A factor's coded value is (value − centre) / step."""

    centre: float | None = None
    """By default, the factor's midrange in the calibration block."""
    step: Positive | None = None
    """By default, its half-range."""


class Surface(LeastSquares):
    """A response surface: polynomial least squares on coded factors."""

    method: Literal["surface"]
    degree: StrictInt = Field(default=2, ge=1, le=20)
    """The highest power."""
    interactions: bool | None = None
    """Include products of factors, up to the degree (pairs at degree 1). By default, from degree 2."""
    terms: tuple[str, ...] | None = Field(default=None, min_length=1)
    """The terms, in place of `degree` and `interactions`: `[Time, Temp, Time*Temp, Time^2]`."""
    block: str | None = None
    """A column whose levels each get their own intercept."""
    predict_for: Literal["first", "last"] = "first"
    """The block that best settings and plots are for: the first by name, or that of the last run."""
    coding: dict[str, Coding] = Field(default_factory=dict)
    """Each factor's `centre` and `step`."""
    mixture: bool | tuple[str, ...] | None = None
    """Fit Scheffé's polynomial to parts with a constant sum, or to those listed. By default, if any."""
    reduce: bool = False
    """Keep only the terms that stand out, and those that they contain. Each fold chooses its own."""
    split_plot: bool = True
    """Take the values of `data.group` as whole plots, with an error of their own."""
    _design: Design | None = None

    words = "a polynomial response surface"
    paper = Paper(
        "box1987",
        author="Box, G. E. P. and Draper, N. R.",
        year="1987",
        title="Empirical Model-Building and Response Surfaces",
        publisher="Wiley",
    )

    @model_validator(mode="before")
    @classmethod
    def _as_it_was_fitted(cls, keys: Any, info: ValidationInfo) -> Any:
        """Read a model of format 1 as it was fitted, with neither mixtures nor whole plots."""
        if isinstance(keys, dict) and (info.context or {}).get("resolved") and "split_plot" not in keys:
            return keys | {"mixture": False, "split_plot": False}
        return keys

    @model_validator(mode="after")
    def _terms_stand_alone(self) -> Self:
        if self.terms and (self.degree != 2 or self.interactions is not None):
            raise ValueError("terms lists the whole model. Remove degree and interactions, or terms.")
        return self

    @property
    def least_squares(self) -> bool:  # type: ignore[override]
        """False for a search among terms, though the model that it ends with is least squares."""
        return not self.reduce

    def design(self, predictors: Predictors, inputs: Floats) -> Design:
        """Code the factors and list the terms, for these runs. The block, if any, is the last predictor."""
        names = predictors.names[:-1] if self.block else predictors.names
        numeric = [name for name in names if name not in predictors.levels]
        coding = {find_name(name, numeric, "coding"): value for name, value in self.coding.items()}
        mixture = self._mixture(predictors, numeric, inputs)
        factors = [_factor(predictors, inputs, index, coding, mixture) for index in range(inputs.shape[1])]
        if self.terms:
            terms = [parse_term(text, factors[: len(names)]) for text in self.terms]
        else:
            terms = polynomial_terms(factors[: len(names)], self.degree, self.interactions)
        if mixture:
            terms = scheffe_terms(terms, mixture.parts, listed=bool(self.terms))
        terms.sort(key=lambda term: (len(term), len(set(term)) == 1))  # products come before powers
        if self.block:
            factors[-1] = replace(factors[-1], block=True)
            terms.insert(0, (len(names),))
        return Design(tuple(factors), tuple(terms), mixture)

    def with_design(self, design: Design) -> Self:
        """Return a copy that knows which terms the columns of X belong to, as a reduction must."""
        bound = self.model_copy()
        bound._design = design
        return bound

    def _mixture(self, predictors: Predictors, numeric: Sequence[str], inputs: Floats) -> Mixture | None:
        """Return the declared mixture, or any that the runs show."""
        if self.mixture is False:
            return None
        listed = self.mixture if isinstance(self.mixture, tuple) else ()
        names = [find_name(name, numeric, "mixture") for name in listed] or numeric
        indices = list(dict.fromkeys(map(predictors.names.index, names)))
        mixture = as_mixture(inputs, indices) if listed else find_mixture(inputs, indices)
        if self.mixture and mixture is None:
            sums = inputs[:, indices].sum(axis=1)
            raise InputError(
                f"mixture: the parts must be amounts with one sum, but {list_names(names)} add up to between "
                f"{sums.min():g} and {sums.max():g}. Correct the runs, list the parts, or remove mixture."
            )
        return mixture

    def _kept_columns(self, X: Floats, y: Floats) -> Bools:
        """Tell for each column of X whether the reduction keeps it."""
        assert self._design is not None
        search = reduction(self._design)
        return search.choose(X, y)[search.term_of]

    def path(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Path:
        if not self.reduce:
            return super().path(X, y, settings)
        kept = self._kept_columns(X, y)
        coefficients = np.zeros((1, X.shape[1]))
        coefficients[:, kept] = engine.fit(X[:, kept], y).coefficients
        return Path(X.mean(axis=0), np.ones(X.shape[1]), float(y.mean()), coefficients)

    def cross_validate(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting]
    ) -> Floats:
        if not self.reduce:
            return super().cross_validate(X, Y, folds, settings)
        predictions = np.full((*Y.shape, 1), np.nan)
        for held, (index, y) in itertools.product(folds, enumerate(Y.T)):
            kept = self._kept_columns(np.delete(X, held, axis=0), np.delete(y, held))
            predictions[held, index] = engine.cross_validate(X[:, kept], y[:, None], [held])[held, 0]
        return predictions

    def seconds(self, megabytes: float) -> float:
        seconds = super().seconds(megabytes)
        return 20 * seconds if self.reduce else seconds

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        if self.reduce and asked is None:
            return 0, False
        return super().shuffles(asked)

    def describe(self) -> str:
        text = "a response surface "
        text += "with listed terms" if self.terms else f"of degree {self.degree}"
        if self.interactions is not None:
            text += " with interactions" if self.interactions else " without interactions"
        if self.reduce:
            text += ", reduced"
        return text

    def describe_fit(self, design: Design) -> str:
        """Say how the surface was fitted, and with which terms, for the methods text."""
        basis = "in Scheffé's form for a mixture" if design.mixture else "on coded factors"
        text = f"fitted by least squares {basis}"
        if self.reduce:
            return f"{text}, with its terms chosen afresh within each fold"
        terms = [term_in_words(term, design.factors) for term in design.terms]
        if design.mixture:
            first_part = design.factors[design.mixture.parts[0]]
            terms.insert(1 if self.block else 0, first_part.name)
        return f"{text}, with the terms {series(terms)}"


def _factor(
    predictors: Predictors, inputs: Floats, index: int, coding: Mapping[str, Coding], mixture: Mixture | None
) -> Factor:
    """Code one predictor: by its levels, as a pseudo-component of a mixture, or about its centre."""
    name = predictors.names[index]
    low = float(inputs[:, index].min())
    high = float(inputs[:, index].max())
    if low == high:
        raise InputError(
            f"{name} never varies in calibration, so it is aliased with the intercept. Remove it."
        )
    if name in predictors.levels:
        return Factor(name, 0, 1, low, high, predictors.levels[name])
    if mixture and index in mixture.parts:
        if name in coding:
            raise InputError(f"{name} is part of a mixture, which has its own coding. Remove it from coding.")
        room = mixture.total - float(inputs[:, list(mixture.parts)].min(axis=0).sum())
        return Factor(name, low, room, low, high)
    given = coding.get(name, Coding())
    centre = (low + high) / 2 if given.centre is None else given.centre
    return Factor(name, centre, given.step or (high - low) / 2, low, high)
