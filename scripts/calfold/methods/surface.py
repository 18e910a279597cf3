"""Response surfaces: least squares on a polynomial in coded factors."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, ValidationInfo, model_validator

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names, matching_names
from calfold.base.papers import Paper
from calfold.base.wording import series
from calfold.config.section import Positive, Section
from calfold.engine import least_squares as engine
from calfold.engine.path import Path
from calfold.methods.design import Design, Factor, Term
from calfold.methods.method import Cite, Method, Setting
from calfold.methods.mixture import Mixture, as_mixture, find_mixture
from calfold.methods.ols import LeastSquares
from calfold.methods.reduction import reduction
from calfold.read.dataset import Predictors

MAX_TERMS = 5_000
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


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
        """A version of format 1 knew of neither mixtures nor whole plots."""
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
        """A search among terms is not, though its outcome is."""
        return not self.reduce

    def design(self, predictors: Predictors, inputs: Floats) -> Design:
        """The block, if any, is the last of the predictors."""
        names = predictors.names[:-1] if self.block else predictors.names
        numeric = [name for name in names if name not in predictors.levels]
        coding = {find_name(name, numeric, "coding"): value for name, value in self.coding.items()}
        factors, mixture = [], self._mixture(predictors, numeric, inputs)
        for index, (name, values) in enumerate(zip(predictors.names, inputs.T, strict=True)):
            low, high = float(values.min()), float(values.max())
            if low == high:
                raise InputError(
                    f"{name} never varies in calibration, so it is aliased with the intercept. Remove it."
                )
            if name in predictors.levels:
                factors.append(Factor(name, 0, 1, low, high, predictors.levels[name], name not in names))
            elif mixture and index in mixture.parts:
                if name in coding:
                    raise InputError(
                        f"{name} is part of a mixture, which has its own coding. Remove it from coding."
                    )
                room = mixture.total - float(inputs[:, list(mixture.parts)].min(axis=0).sum())
                factors.append(Factor(name, low, room, low, high))
            else:
                given = coding.get(name, Coding())
                centre = (low + high) / 2 if given.centre is None else given.centre
                factors.append(Factor(name, centre, given.step or (high - low) / 2, low, high))
        if self.terms:
            terms = [_parse(text, factors[: len(names)]) for text in self.terms]
        else:
            terms = _polynomial(factors[: len(names)], self.degree, self.interactions)
        if mixture:
            terms = _scheffe(terms, mixture.parts, listed=bool(self.terms))
        terms.sort(key=lambda term: (len(term), len(set(term)) == 1))
        self._design = Design(tuple(factors), tuple([(len(names),)] * bool(self.block) + terms), mixture)
        return self._design

    def _mixture(self, predictors: Predictors, numeric: Sequence[str], inputs: Floats) -> Mixture | None:
        if self.mixture is False:
            return None
        listed = self.mixture if isinstance(self.mixture, tuple) else ()
        names = [find_name(name, numeric, "mixture") for name in listed] or numeric
        indices = list(dict.fromkeys(map(predictors.names.index, names)))
        mixture = (as_mixture if listed else find_mixture)(inputs, indices)
        if self.mixture and mixture is None:
            sums = inputs[:, indices].sum(axis=1)
            raise InputError(
                f"mixture: the parts must be amounts with one sum, but {list_names(names)} add up to between "
                f"{sums.min():g} and {sums.max():g}. Correct the runs, list the parts, or remove mixture."
            )
        return mixture

    def _kept_columns(self, X: Floats, y: Floats) -> Bools:
        assert self._design is not None
        search = reduction(self._design)
        return search.choose(X, y)[search.term_of]

    def path(self, X: Floats, y: Floats, settings: Sequence[Setting]) -> Path:
        if not self.reduce:
            return super().path(X, y, settings)
        kept, coefficients = self._kept_columns(X, y), np.zeros((1, X.shape[1]))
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

    def reduced(self, design: Design, X: Floats, y: Floats) -> tuple[Method, Design, bool]:
        if not self.reduce:
            return self, design, True
        search = reduction(design)
        left = replace(design, terms=tuple(itertools.compress(design.terms, search.choose(X, y))))
        return self.model_copy(update={"reduce": False}), left, search.stands_out(X, y)

    @property
    def takes_whole_plots(self) -> bool:
        return self.split_plot

    def seconds(self, megabytes: float) -> float:
        return super().seconds(megabytes) * (20 if self.reduce else 1)

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        return (0, False) if self.reduce and asked is None else super().shuffles(asked)

    def label_columns(self) -> tuple[str, ...]:
        return (self.block,) if self.block else ()

    def describe(self) -> str:
        products = {None: "", True: " with interactions", False: " without interactions"}[self.interactions]
        terms = "with listed terms" if self.terms else f"of degree {self.degree}"
        return f"a response surface {terms}{products}" + ", reduced" * self.reduce

    def describe_search(self, cite: Cite, design: Design | None) -> str:
        terms = [_in_words(term, design.factors) for term in design.terms] if design else [""]
        basis = "on coded factors"
        if design and design.mixture:
            terms.insert(bool(self.block), design.factors[design.mixture.parts[0]].name)
            basis = "in Scheffé's form for a mixture"
        words = f"{super().describe_search(cite, design)}, fitted by least squares {basis}"
        if self.reduce:
            return f"{words}, with its terms chosen stepwise within each fold, keeping their hierarchy"
        return f"{words}, with the terms {series(terms)}"


def _in_words(term: Term, factors: Sequence[Factor]) -> str:
    if factors[term[0]].block:
        return "a shift for each block"
    raised = (f"{term.count(i)}".translate(_SUPERSCRIPTS) * (term.count(i) > 1) for i in dict.fromkeys(term))
    return " × ".join(factors[i].name + power for i, power in zip(dict.fromkeys(term), raised, strict=True))


def _scheffe(terms: Sequence[Term], parts: Sequence[int], listed: bool) -> list[Term]:
    """Every part blends linearly. What the constant sum makes redundant is left out (Scheffé 1958)."""

    def is_redundant(term: Term) -> bool:
        own = [index for index in term if index in parts]
        implied = own == [parts[0]] or len(set(own)) < len(own)
        return len(term) == len(own) == 1 or (implied and not listed)

    return [*((part,) for part in parts[1:]), *itertools.filterfalse(is_redundant, terms)]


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
