"""The terms and coding of a response surface, from its config and the calibration rows."""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from calfold.arrays import Floats
from calfold.config.models import Coding, SurfaceModel
from calfold.errors import InputError
from calfold.predict.design import Design, Factor, Term
from calfold.read.dataset import Predictors
from calfold.read.names import find_name, matching_names

MAX_TERMS = 5_000


def declare_design(config: SurfaceModel, predictors: Predictors, X: Floats) -> Design:
    """The block, if any, is the last of the predictors."""
    names = predictors.names[:-1] if config.block else predictors.names
    numeric = [name for name in names if name not in predictors.levels]
    coding = {find_name(name, numeric, "coding"): value for name, value in config.coding.items()}
    factors = []
    for name, values in zip(predictors.names, X.T, strict=True):
        low, high = float(values.min()), float(values.max())
        if low == high:
            raise InputError(
                f"{name} never varies in calibration, so it is aliased with the intercept. Remove it."
            )
        if name in predictors.levels:
            factors.append(Factor(name, 0, 1, low, high, predictors.levels[name], block=name not in names))
        else:
            given = coding.get(name, Coding())
            centre = (low + high) / 2 if given.centre is None else given.centre
            factors.append(Factor(name, centre, given.step or (high - low) / 2, low, high))
    if config.terms:
        terms = [_parse(text, factors[: len(names)]) for text in config.terms]
    else:
        terms = _polynomial(factors[: len(names)], config.degree, config.interactions)
    terms.sort(key=lambda term: (len(term), len(set(term)) == 1))
    return Design(tuple(factors), tuple([(len(names),)] * bool(config.block) + terms))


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
