"""List the terms of a response surface: from its degree, or from their names in the study file."""

import itertools
import math
import re
from collections.abc import Sequence

from calfold.base.errors import InputError
from calfold.base.names import find_name, matching_names
from calfold.methods.design import Factor, Term

MAX_TERMS = 5_000
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def polynomial_terms(factors: Sequence[Factor], degree: int, interactions: bool | None) -> list[Term]:
    """List the terms of a polynomial. At degree 1, its interactions are the products of two factors."""
    indices = range(len(factors))
    crossed = degree > 1 if interactions is None else interactions
    count = math.comb(len(factors) + max(degree, 2), len(factors))
    if crossed and count > MAX_TERMS:
        raise InputError(
            f"{len(factors)} factors make {count:,} terms, and the limit is {MAX_TERMS:,}. "
            "Name fewer under data.predictors, or use pls."
        )
    terms: list[Term] = []
    for order in range(1, degree + 1):
        if crossed:
            terms += itertools.combinations_with_replacement(indices, order)
        else:
            terms += [(index,) * order for index in indices]
    if crossed and degree == 1:
        terms += itertools.combinations(indices, 2)
    return [term for term in terms if not _raises_a_level(term, factors)]


def scheffe_terms(terms: Sequence[Term], parts: Sequence[int], listed: bool) -> list[Term]:
    """Turn terms into those of a mixture (Scheffé 1958), in which every part blends linearly.

    What the constant sum makes redundant is left out, unless the user `listed` it.
    """
    kept: list[Term] = [(part,) for part in parts[1:]]
    for term in terms:
        own_parts = [index for index in term if index in parts]
        is_linear = len(term) == len(own_parts) == 1
        is_redundant = own_parts == [parts[0]] or len(set(own_parts)) < len(own_parts)
        if not is_linear and (listed or not is_redundant):
            kept.append(term)
    return kept


def parse_term(text: str, factors: Sequence[Factor]) -> Term:
    """Read a term such as Time*Temp or Time^2. A factor's own name may hold those signs."""
    names = [factor.name for factor in factors]
    parts = [text] if matching_names(text, names) else re.split(r"[*:×]", text.replace("**", "^"))
    term: list[int] = []
    for part in parts:
        name = part
        power = 1
        raised = re.fullmatch(r"(.+?)\s*\^\s*([1-9]\d?)\s*", part.replace("²", "^2"))
        if raised and not matching_names(part, names):
            name = raised[1]
            power = int(raised[2])
        index = names.index(find_name(name, names, f'term "{text}"'))
        term += [index] * power
    if _raises_a_level(tuple(term), factors):
        raise InputError(f'term "{text}" raises a categorical factor to a power. Remove it.')
    return tuple(sorted(term))


def term_in_words(term: Term, factors: Sequence[Factor]) -> str:
    """Write a term as a paper would, such as Time² × Temp."""
    if factors[term[0]].block:
        return "a shift for each block"
    parts = []
    for index in dict.fromkeys(term):
        power = term.count(index)
        exponent = str(power).translate(_SUPERSCRIPTS) if power > 1 else ""
        parts.append(factors[index].name + exponent)
    return " × ".join(parts)


def _raises_a_level(term: Term, factors: Sequence[Factor]) -> bool:
    """Tell whether a term holds a power of a categorical factor."""
    return any(factors[index].levels and term.count(index) > 1 for index in term)
