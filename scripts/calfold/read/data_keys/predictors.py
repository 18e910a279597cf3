"""Propose data.predictors and data.categorical."""

import math
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.wavelengths import Band, find_bands, standard_prefix
from calfold.read.columns.factors import find_factors
from calfold.read.columns.roles import Roles
from calfold.read.columns.spectra import rival_spectra
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.dataset import Dataset
from calfold.read.tables.data_frame import FrameTable
from calfold.read.tables.table import Table


def predictor_keys(
    table: Table, source: Source, hints: SurveyHints, roles: Roles
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the keys that name the predictors, and why each other column is no factor."""
    if "predictors" in hints.stated:
        return _levels_among_stated(table, hints), {}
    taken = roles.taken
    if bands := find_bands(table.headers, taken, table.decimal):
        return _spectrum_keys(table, bands, hints.spectrum), {}
    if hints.spectrum is not None:
        raise InputError(f"{table.name}: no columns are headed by wavelengths. Remove --spectrum.")
    if table.headerless or source.layout != "samples-in-rows":
        return {}, {}

    found = find_factors(table, roles.id_column, roles.responses.values())
    free = [table.names[column] for column in table.columns if column not in taken]
    stated_levels = [
        table.names[table.find(name, "data.categorical")] for name in hints.stated.get("categorical", ())
    ]
    factors = [name for name in free if name in found.factors or name in stated_levels]
    may_hold_levels = {*found.categorical, *_declared_levels(table), *stated_levels}
    levels = [name for name in factors if name in may_hold_levels]
    if not hints.text_factors:
        aliased = [name for name in levels if name not in stated_levels]
        reasons = dict.fromkeys(aliased, "the rows cannot support a model with its levels")
        return {"predictors": [name for name in factors if name not in aliased]}, found.left_out | reasons
    keys = {}
    if factors:
        keys["predictors"] = factors
    if levels:
        keys["categorical"] = levels
    return keys, found.left_out


def lone_amount(dataset: Dataset) -> str | None:
    """Find an only numeric factor, at a few levels, that is crossed with categorical ones and replicated.

    It is analysed as levels too.
    """
    names = dataset.predictors.names
    levels = dataset.predictors.levels
    if not levels or len(levels) != len(names) - 1:
        return None
    amount = next(name for name in names if name not in levels)
    X = np.delete(dataset.X, list(dataset.excluded), axis=0)
    n_levels = {name: len(np.unique(column)) for name, column in zip(names, X.T, strict=True)}
    n_settings = len(np.unique(X, axis=0))
    is_crossed = n_settings == math.prod(n_levels.values())
    is_replicated = n_settings < len(X)
    beyond_two_levels = max(map(len, levels.values())) > 2
    if is_crossed and is_replicated and beyond_two_levels and n_levels[amount] in (3, 4):
        return amount
    return None


def _levels_among_stated(table: Table, hints: SurveyHints) -> dict[str, Any]:
    """Return the key that names those of the stated predictors that hold levels, if any do."""
    declared = _declared_levels(table)
    levels = []
    for name in filter(table.has, hints.stated_predictors()):
        column = table.find(name, "data.predictors")
        if table.names[column] in declared or not table.holds_numbers(column):
            levels.append(name)
    return {"categorical": levels} if levels else {}


def _declared_levels(table: Table) -> list[str]:
    return table.declared_levels() if isinstance(table, FrameTable) else []


def _spectrum_keys(table: Table, bands: list[Band], wanted: str | None) -> dict[str, Any]:
    """Return the keys that choose the wanted spectrum of several, or else the first."""
    rivals = rival_spectra(bands)
    if wanted is None and len(rivals) == 1:
        return {}
    chosen = [band for place, band in enumerate(rivals, start=1) if str(place) == (wanted or "1")]
    if wanted and not chosen:
        label = standard_prefix(wanted)
        chosen = [band for band in bands if label and label in (band.prefix, band.suffix)]
    if len(chosen) == 1:
        [band] = chosen
        if band.prefix and [other.prefix for other in bands].count(band.prefix) == 1:
            return {"predictors": {"prefix": band.prefix}}
        if band in rivals:
            return {"predictors": {"spectrum": rivals.index(band) + 1}}
    spans = [f"{place} ({band.span(table.names)})" for place, band in enumerate(rivals, start=1)]
    raise InputError(f'{table.name}: "{wanted}" is not one spectrum. Give --spectrum {" or ".join(spans)}.')
