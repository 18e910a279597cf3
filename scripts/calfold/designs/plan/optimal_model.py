"""The model that an optimal design is made for, as its study declares it."""

import re
from typing import Any

from calfold.base.errors import InputError
from calfold.base.names import matching_names, shorten
from calfold.designs.plan.request import planned_predictors
from calfold.designs.plan.space import Space
from calfold.methods.design import Term
from calfold.methods.surface import Surface

MODELS: dict[str, dict[str, Any]] = {
    "linear": {"degree": 1},
    "interactions": {"degree": 1, "interactions": True},
    "quadratic": {"degree": 2},
    "cubic": {"degree": 3},
}


def surface_keys(space: Space, model: str) -> dict[str, Any]:
    """Write --model as a study's keys: it is one of MODELS, or terms with commas between them."""
    names = [factor.name for factor in space.factors]
    keys: dict[str, Any] = {"method": "surface"}
    if space.parts:
        keys["mixture"] = len(space.parts) == len(names) or [names[index] for index in space.parts]
    elif space.tied:  # runs on a constraint's boundary must not be taken for one
        keys["mixture"] = False
    if model in MODELS:
        declared = keys | MODELS[model]
    elif re.search(r"[,*^:×²]", model) or matching_names(model, names):
        declared = keys | {"terms": [*names, *(term.strip() for term in model.split(","))]}
    else:
        raise InputError(
            f'--model is "{shorten(model)}". Give {", ".join(MODELS)}, or terms such as "A*B, A^2".'
        )
    design = Surface(**declared).design(planned_predictors(space.factors), space.sample)
    terms = [term for term in dict.fromkeys(design.terms) if _has_enough_values(space, term)]
    if model in MODELS and len(terms) == len(design.terms):
        return declared
    return keys | {"terms": list(map(design.term_name, terms))}


def model_terms(space: Space, model: str) -> tuple[Term, ...]:
    """List the terms of a model, which `surface_keys` describes."""
    surface = Surface(**surface_keys(space, model))
    return surface.design(planned_predictors(space.factors), space.sample).terms


def _has_enough_values(space: Space, term: Term) -> bool:
    """Tell whether each factor has more values than its power: two cannot show a square."""
    return all(term.count(index) < len(space.settable[index]) for index in term)
