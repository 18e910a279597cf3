"""The study that will analyse a run sheet, and what it will be able to estimate."""

from collections.abc import Iterator, Mapping

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.specimens import identical_rows
from calfold.base.wording import count
from calfold.designs.analyse.aliases import find_aliases, two_level_signs
from calfold.designs.plan.proposal import propose
from calfold.designs.plan.sheet import BLOCK, FILE, RUN, RunSheet
from calfold.engine.least_squares import aliased_columns
from calfold.methods.design import Design, Term
from calfold.methods.study import study_from_mapping
from calfold.read.dataset import Dataset, Predictors
from calfold.validate.binding import bind_model
from calfold.validate.dry_run import Config, split_study

_MOST_WORDS = 7  # of the defining relation that are shown


def study_for(sheet: RunSheet, name: str, responses: Mapping[str, str]) -> Config:
    """Write the study for a run sheet. `responses` gives each one's unit."""
    runs = len(sheet.blocks)
    if runs < 4:
        raise InputError(f"{count(runs, 'run')} are too few to fit. The nearest is --replicates 2.")
    factors = sheet.request.factors
    data: Config = {"path": FILE, "id": RUN, "responses": dict(responses)}
    data["predictors"] = [factor.name for factor in factors]
    if any(factor.levels for factor in factors):
        data["categorical"] = [factor.name for factor in factors if factor.levels]
    if any(factor.unit for factor in factors):
        data["units"] = {factor.name: factor.unit for factor in factors if factor.unit}
    given: Config = {"name": name, "data": data, "split": {"method": "none"}}
    config = given | propose(given, _dataset(sheet, responses), sheet.block)
    if sheet.kind == "latin-hypercube":
        surfaces = {name: model for name, model in config["models"].items() if model["method"] == "surface"}
        config["models"] = {"gp": {"method": "gp"}} | surfaces
    return config


def estimable(sheet: RunSheet, config: Config) -> Iterator[str]:
    """Say in sentences what the study's last model can estimate from the runs."""
    study = study_from_mapping(config, None)
    response = next(iter(study.data.responses))
    method = list(study.models.values())[-1]
    runs = split_study(study, _dataset(sheet, config["data"]["responses"])).calibration
    model = bind_model(runs, response, method, study.folds, study.seed)
    if sheet.kind == "latin-hypercube":
        yield "It fills the ranges evenly, for a Gaussian process, which needs no terms."
    design = model.design
    if design is None:
        return
    X = design.expand(model.inputs)
    has_full_rank = not aliased_columns(X)
    signs = two_level_signs(design, model.inputs)
    if signs is not None:
        yield from _describe_two_level(design, signs, sheet.blocks)
    elif has_full_rank:
        terms = [design.term_name(term) for term in design.terms]
        if design.mixture:
            terms.insert(0, design.factors[design.mixture.parts[0]].name)
        yield f"It estimates the terms {list_names(terms, 50)}."

    distinct_runs = identical_rows(np.column_stack([sheet.settings, sheet.blocks])).max() + 1
    pure_error = len(X) - distinct_runs
    if has_full_rank and method.least_squares:
        lack_of_fit = distinct_runs - 1 - X.shape[1]
        yield f"Degrees of freedom: {lack_of_fit} for lack of fit, and {pure_error} for pure error."
    elif not pure_error:
        yield "No run is repeated, so the small effects must show the noise."


def _describe_two_level(design: Design, signs: Floats, blocks: Ints) -> Iterator[str]:
    """Name a two-level design's effects, its aliases, and what it shows of curvature."""
    cube = (signs != 0).all(axis=1)
    found = find_aliases(signs[cube], np.eye(blocks.max() + 1)[blocks][cube])
    yield f"It estimates the effects {list_names(list(map(design.term_name, found.effects)), 40)}."
    chains: dict[Term, list[str]] = {}
    for term, alias, r in found.aliases:
        if abs(r) == 1 and (len(alias) <= 2 or term == ()):
            sign = "−" if r < 0 else ""
            chains.setdefault(term, []).append(sign + design.term_name(alias))
    words = chains.pop((), [])
    if words:
        resolution = next(len(alias) for term, alias, _ in found.aliases if term == ())
        if len(words) > _MOST_WORDS:
            words = [*words[:_MOST_WORDS], "…"]
        yield f"Resolution {resolution}: I = {' = '.join(words)}."
    for term, aliases in chains.items():
        yield " = ".join([design.term_name(term), *aliases])
    partial = [abs(r) for _, _, r in found.aliases if abs(r) < 1]
    if partial:
        yield f"Main effects are partly aliased with interactions (|r| ≤ {max(partial):.2f})."
    if found.in_blocks:
        yield f"Confounded with blocks: {list_names(list(map(design.term_name, found.in_blocks)))}."
    if cube.all():
        yield "It cannot show curvature."
    else:
        yield "The centre points test curvature, but cannot say which factor curves."


def _dataset(sheet: RunSheet, responses: Mapping[str, str]) -> Dataset:
    """Make a dataset with stand-ins for the responses, since what can be fitted depends on the settings."""
    factors = sheet.request.factors
    n = len(sheet.blocks)
    levels = {factor.name: factor.levels for factor in factors if factor.levels}
    return Dataset(
        sheet.settings,
        Predictors(tuple(factor.name for factor in factors), "named", levels=levels),
        tuple(map(str, range(1, n + 1))),
        np.zeros(n, dtype=bool),
        dict.fromkeys(responses, np.arange(n, dtype=float)),
        {BLOCK: tuple(map(str, sheet.blocks + 1))},
        {},
    )
