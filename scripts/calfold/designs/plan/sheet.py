"""A run sheet: a design in natural units and in random order, with the study that analyses it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names, suggest_name
from calfold.base.randomness import generator
from calfold.base.specimens import identical_rows
from calfold.base.wording import count
from calfold.designs.analyse.aliases import find_aliases, two_level_signs
from calfold.designs.plan.layouts import MAX_FACTORS, MAX_RUNS, TYPES, Request, mixture_total
from calfold.designs.plan.proposal import propose
from calfold.engine.least_squares import aliased_columns
from calfold.methods.study import study_from_mapping
from calfold.read.dataset import Dataset, Predictors
from calfold.validate.binding import bind_model
from calfold.validate.dry_run import split_study
from calfold.validate.regressor_model import RegressorModel

RUN, BLOCK, FILE = "run", "block", "runs.csv"
_DIGITS = 3  # of a factor's range, to which its settings are rounded


@dataclass(frozen=True)
class Sheet:
    kind: str
    request: Request
    settings: Floats  # in run order; a categorical factor's is its level's index
    blocks: Ints

    @property
    def block(self) -> str | None:
        return BLOCK if self.blocks.any() else None

    def columns(self) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {RUN: list(range(1, len(self.blocks) + 1))}
        columns |= {BLOCK: (self.blocks + 1).tolist()} if self.block else {}
        for factor, values in zip(self.request.factors, self.settings.T, strict=True):
            columns[factor.name] = [factor.levels[int(x)] if factor.levels else f"{x:z.12g}" for x in values]
        return columns


def plan_runs(kind: str, request: Request, centre_points: int | None, replicates: int) -> Sheet:
    _check(kind, request)
    factors = request.factors
    # Whole replicates make blocks that are confounded with nothing.
    by_replicate = replicates % request.blocks == 0
    layout = TYPES[kind].lay_out(replace(request, blocks=1) if by_replicate else request)
    if layout.blocks is None and not by_replicate:
        raise InputError(
            f"This design cannot be cut into {request.blocks} blocks, only repeated in each. "
            f"The nearest is --replicates {request.blocks}, or --blocks 1."
        )
    amounts = np.array([not factor.levels for factor in factors])
    if centre_points and not amounts.all():
        raise InputError("A categorical factor has no centre. The nearest is --centre-points 0.")
    if centre_points == 0 and kind in ("central-composite", "box-behnken"):
        raise InputError(
            "Without a centre point, the squares cannot be told apart. The nearest is --centre-points 1."
        )
    centres = layout.centre_points * amounts.all() if centre_points is None else centre_points
    if (runs := len(layout.coded) * replicates + centres * request.blocks) > MAX_RUNS:
        raise InputError(f"That makes {runs:,} runs, and the limit is {MAX_RUNS:,}. Ask for fewer.")
    centre = layout.coded.mean(axis=0) * (kind == "mixture")
    coded = np.vstack([*[layout.coded] * replicates, *[centre] * (centres * request.blocks)])
    own = np.arange(replicates).repeat(len(layout.coded)) % request.blocks
    own = own if layout.blocks is None else np.tile(layout.blocks, replicates)
    blocks = np.concatenate([own, np.arange(request.blocks).repeat(centres)])
    order = np.lexsort((generator(request.seed, "run order").permutation(len(coded)), blocks))

    low, high = np.array([(0, len(f.levels) - 1) if f.levels else (f.low, f.high) for f in factors]).T
    exact = low + (coded[order] + 1) / 2 * (high - low)
    spans = np.full(len(low), (high - low).min()) if kind == "mixture" else high - low
    places = _DIGITS + (kind == "mixture") - np.ceil(np.log10(spans)).astype(int)
    settings = np.column_stack([x.round(each) for x, each in zip(exact.T, places, strict=True)])
    settings = np.where(np.isin(coded[order], (-1, 0, 1)), exact, settings)
    if kind == "mixture":  # the part with most room takes up the rounding
        roomiest = np.minimum(settings - low, high - settings).argmax(axis=1)
        settings[range(len(settings)), roomiest] += mixture_total(request) - settings.sum(axis=1)
        settings = settings.round(places[0] + 6)
    for factor, least in zip(factors, settings.min(axis=0), strict=True):
        if least < 0 <= factor.low:
            raise InputError(
                f"An axial run would set {factor.name} to {least:g}. Narrow its range, or use the "
                "nearest design that stays within it: --alpha face."
            )
    return Sheet(kind, request, settings, blocks[order])


def _check(kind: str, request: Request) -> None:
    if kind not in TYPES:
        raise InputError(f'--type: there is no design "{kind}". {suggest_name(kind, TYPES)}')
    if len(request.factors) > MAX_FACTORS:
        raise InputError(
            f"There are {len(request.factors)} factors, and the limit is {MAX_FACTORS}. Hold some fixed."
        )
    for option in ("runs", "levels", "alpha", "total"):
        if getattr(request, option) is not None and option not in TYPES[kind].options:
            takers = " or ".join(name for name, each in TYPES.items() if option in each.options)
            raise InputError(f"--type {kind} has no --{option}. Remove it, or use --type {takers}.")
    for factor in request.factors:
        if len(factor.levels) > TYPES[kind].most_levels:
            raise InputError(
                f"--type {kind} cannot take {factor.name}, with its {len(factor.levels)} levels. "
                "Give it a range, or use the nearest design that can: --type factorial."
            )


def _dataset(sheet: Sheet, responses: Mapping[str, str]) -> Dataset:
    """With stand-ins for the responses, since what can be fitted depends on the settings alone."""
    factors, n = sheet.request.factors, len(sheet.blocks)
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


def study_for(sheet: Sheet, name: str, responses: Mapping[str, str]) -> dict[str, Any]:
    factors = sheet.request.factors
    keys = {
        "categorical": [factor.name for factor in factors if factor.levels],
        "units": {factor.name: factor.unit for factor in factors if factor.unit},
    }
    data = {"path": FILE, "id": RUN, "responses": dict(responses), "predictors": [f.name for f in factors]}
    given: dict[str, Any] = {
        "name": name,
        "data": data | {key: value for key, value in keys.items() if value},
        "split": {"method": "none"},
    }
    if len(sheet.blocks) < 4:
        raise InputError(
            f"{count(len(sheet.blocks), 'run')} are too few to fit. The nearest is --replicates 2."
        )
    config = given | propose(given, _dataset(sheet, responses), sheet.block)
    if sheet.kind == "latin-hypercube":
        surfaces = {name: model for name, model in config["models"].items() if model["method"] == "surface"}
        config["models"] = {"gp": {"method": "gp"}} | surfaces
    return config


def estimable(sheet: Sheet, config: dict[str, Any]) -> Iterator[str]:
    """What the design can estimate, in sentences."""
    study, n = study_from_mapping(config, None), len(sheet.blocks)
    response, method = next(iter(study.data.responses)), list(study.models.values())[-1]
    runs = split_study(study, _dataset(sheet, config["data"]["responses"])).calibration
    model = bind_model(runs, response, method, study.folds, study.seed)
    pure = n - 1 - identical_rows(np.column_stack([sheet.settings, sheet.blocks])).max()
    if sheet.kind == "latin-hypercube":
        yield "It fills the ranges evenly, for a Gaussian process, which needs no terms."
    if (design := model.design) is None:
        return
    assert isinstance(model, RegressorModel)
    if (signs := two_level_signs(design, model.inputs)) is not None:
        cube = (signs != 0).all(axis=1)
        found = find_aliases(signs[cube], np.eye(sheet.blocks.max() + 1)[sheet.blocks][cube])
        yield f"It estimates the effects {list_names(list(map(design.term_name, found.effects)), 40)}."
        chains: dict[tuple[int, ...], list[str]] = {}
        for term, alias, r in found.aliases:
            if abs(r) == 1 and (len(alias) <= 2 or not term):
                chains.setdefault(term, []).append("−" * int(r < 0) + design.term_name(alias))
        if words := chains.pop((), []):
            resolution = next(len(alias) for term, alias, _ in found.aliases if not term)
            yield f"Resolution {resolution}: I = {' = '.join(words[:7])}{' = …' * (len(words) > 7)}."
        yield from (" = ".join([design.term_name(term), *aliases]) for term, aliases in chains.items())
        if partial := [abs(r) for *_, r in found.aliases if abs(r) < 1]:
            yield f"Main effects are partly aliased with interactions (|r| ≤ {max(partial):.2f})."
        if found.in_blocks:
            yield f"Confounded with blocks: {list_names(list(map(design.term_name, found.in_blocks)))}."
        if cube.all():
            yield "It cannot show curvature."
        else:
            yield "The centre points test curvature, but cannot say which factor curves."
    elif not aliased_columns(model.X):
        terms = [design.factors[design.mixture.parts[0]].name] if design.mixture else []
        yield f"It estimates the terms {list_names(terms + list(map(design.term_name, design.terms)), 50)}."
    if not aliased_columns(model.X) and method.least_squares:
        lack = n - 1 - model.X.shape[1] - pure
        yield f"Degrees of freedom: {lack} for lack of fit, and {pure} for pure error."
    elif not pure:
        yield "No run is repeated, so the small effects must show the noise."
