"""Response surfaces: least squares on a polynomial in coded factors."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, StrictInt, model_validator

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name, matching_names
from calfold.base.papers import Paper
from calfold.base.wording import series
from calfold.config.section import Positive, Section
from calfold.methods.design import Design, Factor, Term
from calfold.methods.method import Cite
from calfold.methods.ols import LeastSquares
from calfold.read.dataset import Predictors

MAX_TERMS = 5_000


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
    coding: dict[str, Coding] = Field(default_factory=dict)
    """Each factor's `centre` and `step`."""

    words = "a polynomial response surface"
    paper = Paper(
        "box1987",
        author="Box, G. E. P. and Draper, N. R.",
        year="1987",
        title="Empirical Model-Building and Response Surfaces",
        publisher="Wiley",
    )

    @model_validator(mode="after")
    def _terms_stand_alone(self) -> Self:
        if self.terms and (self.degree != 2 or self.interactions is not None):
            raise ValueError("terms lists the whole model. Remove degree and interactions, or terms.")
        return self

    def design(self, predictors: Predictors, inputs: Floats) -> Design:
        """The block, if any, is the last of the predictors."""
        names = predictors.names[:-1] if self.block else predictors.names
        numeric = [name for name in names if name not in predictors.levels]
        coding = {find_name(name, numeric, "coding"): value for name, value in self.coding.items()}
        factors = []
        for name, values in zip(predictors.names, inputs.T, strict=True):
            low, high = float(values.min()), float(values.max())
            if low == high:
                raise InputError(
                    f"{name} never varies in calibration, so it is aliased with the intercept. Remove it."
                )
            if name in predictors.levels:
                factors.append(
                    Factor(name, 0, 1, low, high, predictors.levels[name], block=name not in names)
                )
            else:
                given = coding.get(name, Coding())
                centre = (low + high) / 2 if given.centre is None else given.centre
                factors.append(Factor(name, centre, given.step or (high - low) / 2, low, high))
        if self.terms:
            terms = [_parse(text, factors[: len(names)]) for text in self.terms]
        else:
            terms = _polynomial(factors[: len(names)], self.degree, self.interactions)
        terms.sort(key=lambda term: (len(term), len(set(term)) == 1))
        return Design(tuple(factors), tuple([(len(names),)] * bool(self.block) + terms))

    def label_columns(self) -> tuple[str, ...]:
        return (self.block,) if self.block else ()

    def describe(self) -> str:
        products = {None: "", True: " with interactions", False: " without interactions"}[self.interactions]
        terms = "with listed terms" if self.terms else f"of degree {self.degree}"
        return f"a response surface {terms}{products}"

    def describe_search(self, cite: Cite, design: Design | None) -> str:
        terms = series(design.column_names()) if design else ""
        words = super().describe_search(cite, design)
        return f"{words}, fitted by least squares on coded factors, with the terms {terms}"


def _polynomial(factors: Sequence[Factor], degree: int, interactions: bool | None) -> list[Term]:
    indices = range(len(factors))
    crossed = degree > 1 if interactions is None else interactions
    if (count := math.comb(len(factors) + max(degree, 2), len(factors)) if crossed else 0) > MAX_TERMS:
        raise InputError(
            f"{len(factors)} factors make {count:,} terms, and the limit is {MAX_TERMS:,}. "
            "Name fewer under data.predictors, or use pls."
        )
    terms: list[Term] = []
    for order in range(1, max(degree, 2) + 1):
        if order > degree:
            terms += itertools.combinations(indices, order) if crossed else ()
        elif crossed:
            terms += itertools.combinations_with_replacement(indices, order)
        else:
            terms += [(index,) * order for index in indices]
    return [term for term in terms if not _raises_a_level(term, factors)]


def _raises_a_level(term: Term, factors: Sequence[Factor]) -> bool:
    return any(factors[index].levels and term.count(index) > 1 for index in term)


def _parse(text: str, factors: Sequence[Factor]) -> Term:
    names = [factor.name for factor in factors]
    term: list[int] = []
    for part in [text] if matching_names(text, names) else re.split(r"[*:×]", text.replace("**", "^")):
        raised = re.fullmatch(r"(.+?)\s*\^\s*([1-9]\d?)\s*", part.replace("²", "^2"))
        name, power = raised.groups() if raised and not matching_names(part, names) else (part, "1")
        term += [names.index(find_name(name, names, f'term "{text}"'))] * int(power)
    if _raises_a_level(tuple(term), factors):
        raise InputError(f'term "{text}" raises a categorical factor to a power. Remove it.')
    return tuple(np.sort(term).tolist())
