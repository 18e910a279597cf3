"""The study that will analyse a run sheet, and what it will be able to estimate."""

from collections.abc import Iterator, Mapping

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.specimens import identical_rows
from calfold.base.wording import count
from calfold.designs.analyse.aliases import find_aliases, two_level_signs
from calfold.designs.plan.optimal_model import MODELS, surface_keys
from calfold.designs.plan.power import TermPower, mean_standard_error, screening_powers, term_powers
from calfold.designs.plan.proposal import propose
from calfold.designs.plan.request import planned_predictors
from calfold.designs.plan.sheet import BLOCK, FILE, RUN, RunSheet
from calfold.engine.least_squares import aliased_columns
from calfold.methods.design import Design, Term
from calfold.methods.study import study_from_mapping
from calfold.read.dataset import Dataset
from calfold.validate.binding import bind_model
from calfold.validate.dry_run import Config, split_study
from calfold.validate.model import Model

_MOST_WORDS = 7  # of the defining relation that are shown


def study_for(sheet: RunSheet, name: str, responses: Mapping[str, str]) -> Config:
    """Write the study for a run sheet. `responses` gives each one's unit."""
    runs = len(sheet.blocks)
    if runs < 4:
        raise InputError(f"{count(runs, 'run')} are too few to fit. The nearest is --replicates 2.")
    factors = sheet.space.factors
    data: Config = {"path": FILE, "id": RUN, "responses": dict(responses)}
    data["predictors"] = [factor.name for factor in factors]
    if any(factor.levels for factor in factors):
        data["categorical"] = [factor.name for factor in factors if factor.levels]
    if any(factor.unit for factor in factors):
        data["units"] = {factor.name: factor.unit for factor in factors if factor.unit}
    if sheet.space.constraints:
        data["constraints"] = list(dict.fromkeys(sheet.space.constraints.texts))
    given: Config = {"name": name, "data": data, "split": {"method": "none"}}
    if models := _own_models(sheet):
        given["models"] = models
    config = given | propose(given, _dataset(sheet, responses), sheet.block)
    config["models"] = config.pop("models")  # last, as in every study
    if sheet.kind == "latin-hypercube":
        surfaces = {name: model for name, model in config["models"].items() if model["method"] == "surface"}
        config["models"] = {"gp": {"method": "gp"}} | surfaces
    return config


def _own_models(sheet: RunSheet) -> Config:
    """Return the model that a design was made for, where the runs alone may not show it."""
    block = {"block": sheet.block} if sheet.block else {}
    if sheet.kind == "definitive-screening":
        return {"screening": {"method": "surface", "degree": 2, "reduce": True} | block}
    has_range = not all(factor.levels for factor in sheet.space.factors)
    if sheet.model is None and not (has_range and (sheet.request.levels or 2) > 2):
        return {}
    model = sheet.model or "quadratic"
    return {model if model in MODELS else "surface": surface_keys(sheet.space, model) | block}


def _bind(sheet: RunSheet, config: Config, declared: Config) -> Model:
    """Bind one model to the sheet's runs."""
    study = study_from_mapping(config | {"models": {"only": declared}}, None)
    runs = split_study(study, _dataset(sheet, config["data"]["responses"])).calibration
    return bind_model(runs, next(iter(study.data.responses)), study.models["only"], study.folds, study.seed)


def powers(sheet: RunSheet, config: Config) -> tuple[Iterator[TermPower], float | None]:
    """Find the power for the first surface's terms, and its `mean_standard_error` if all can be fitted."""
    surfaces = [model for model in config["models"].values() if model["method"] == "surface"]
    block = {"block": sheet.block} if sheet.block else {}
    model = _bind(sheet, config, surfaces[0] if surfaces else {"method": "surface", "degree": 1} | block)
    assert model.design is not None
    X = model.design.expand(model.inputs)
    if aliased_columns(X) or len(X) == 1 + X.shape[1]:
        return screening_powers(model.design, model.inputs, sheet.space), None
    error = mean_standard_error(model.design, model.inputs, sheet.space)
    return iter(term_powers(model.design, model.inputs, sheet.space)), error


def estimable(sheet: RunSheet, config: Config) -> Iterator[str]:
    """Say in sentences what the study's last model can estimate from the runs."""
    declared = list(config["models"].values())[-1]
    model = _bind(sheet, config, declared)
    if sheet.kind == "definitive-screening":
        yield "Its main effects are clear of all squares and two-factor interactions."
        yield "Those are partly aliased with each other, so it can find only a few of them."
        return
    if sheet.kind == "latin-hypercube":
        yield "It fills the ranges evenly, for a Gaussian process, which needs no terms."
    design = model.design
    if design is None:
        return
    X = design.expand(model.inputs)
    has_full_rank = not aliased_columns(X)
    signs = two_level_signs(design, model.inputs)
    if signs is not None and not _own_models(sheet):
        yield from _describe_two_level(design, signs, sheet.blocks)
    elif has_full_rank:
        terms = [design.term_name(term) for term in design.terms]
        if design.mixture:
            terms.insert(0, design.factors[design.mixture.parts[0]].name)
        yield f"It estimates the terms {list_names(terms, 50)}."

    distinct_runs = identical_rows(np.column_stack([sheet.settings, sheet.blocks])).max() + 1
    pure_error = len(X) - distinct_runs
    if has_full_rank and len(X) == 1 + X.shape[1] and sheet.model:
        yield "No run is spare, so it cannot show the noise or test a term. Add at least three."
    elif has_full_rank and declared["method"] == "surface" and not declared.get("reduce"):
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
    clear = [design.term_name(term) for term in found.effects if len(term) == 2 and term not in chains]
    if words and chains and clear:
        yield f"Clear of main effects and of each other: {list_names(clear, 40)}."
    partial = [abs(r) for _, _, r in found.aliases if abs(r) < 1]
    if partial:
        yield f"Main effects are partly aliased with interactions (|r| ≤ {max(partial):.2f})."
    if found.in_blocks:
        yield f"Confounded with blocks: {list_names(list(map(design.term_name, found.in_blocks)))}."
    ranges = [factor.name for factor in design.factors if not factor.levels]
    if ranges and cube.all():
        yield "It cannot show curvature. For that, add --centre-points 3."
    elif len(ranges) == 1:
        yield f"Centre points show whether the response curves with {ranges[0]}."
    elif ranges:
        yield "Centre points show whether the response curves, but not with which factor."


def _dataset(sheet: RunSheet, responses: Mapping[str, str]) -> Dataset:
    """Make a dataset with stand-ins for the responses, since what can be fitted depends on the settings."""
    n = len(sheet.blocks)
    return Dataset(
        sheet.settings,
        planned_predictors(sheet.space.factors),
        tuple(map(str, range(1, n + 1))),
        np.zeros(n, dtype=bool),
        dict.fromkeys(responses, np.arange(n, dtype=float)),
        {BLOCK: tuple(map(str, sheet.blocks + 1))},
        {},
    )
