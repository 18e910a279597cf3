"""Work out, from a table alone, the `data` section that reads it."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.config.data import Data
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.wavelengths import Band, find_bands, standard_prefix
from calfold.read.columns.factors import find_factors
from calfold.read.columns.ids import find_id, is_counter
from calfold.read.columns.input_table import find_responses
from calfold.read.columns.labels import find_block, find_group, find_label_columns, find_split
from calfold.read.columns.spectra import rival_spectra
from calfold.read.dataset import Dataset
from calfold.read.study_data import read_dataset
from calfold.read.tables.opening import open_table
from calfold.read.tables.table import Table
from calfold.read.unusable import find_unusable

_HOLD_SEVERAL_TABLES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".mat", ".rdata", ".rda")
_UNIT_IN_BRACKETS = re.compile(r"[(\[]\s*([^()\[\]]{1,12}?)\s*[)\]]\s*$")


@dataclass(frozen=True)
class SurveyHints:
    """What the user says of the table."""

    responses: Sequence[str]
    references: dict[str, Any] | None = None  # the keys of data.references
    missing: Sequence[str] = ()
    spectrum: str | None = None  # of several in a row: its prefix, or its place from 1
    text_factors: bool = True


@dataclass(frozen=True)
class Survey:
    """How a table is read, and what its other columns could be used for."""

    data: dict[str, Any]  # the section's keys
    dataset: Dataset
    groups: tuple[str, ...]  # columns that could mark replicates, likeliest first
    block: str | None  # the blocks of a designed experiment
    split: tuple[str, str] | None  # a column, and the value that marks a prediction block
    left_out: dict[str, str]  # the columns that are no factors, each with the reason


def survey(source: Source, hints: SurveyHints) -> Survey:
    """Survey a table in the first way that reads it. If none does, raise the error of the first."""
    failures = []
    for tried_source, tried_hints in _ways_to_read(source, hints):
        try:
            return _survey_one_way(tried_source, tried_hints)
        except InputError as failure:
            failures.append(failure)
    raise failures[0]


def _ways_to_read(source: Source, hints: SurveyHints) -> Iterator[tuple[Source, SurveyHints]]:
    """Yield the table as given; then with the references elsewhere in its file; then turned."""
    yield source, hints
    if hints.references is None and source.path.suffix.lower() in _HOLD_SEVERAL_TABLES:
        yield source, replace(hints, references={"path": str(source.path)})
    if "layout" not in source.model_fields_set and _may_be_turned(source, hints.responses):
        yield source.model_copy(update={"layout": "samples-in-columns"}), hints


def _may_be_turned(source: Source, responses: Sequence[str]) -> bool:
    """Tell whether a table that could not be read may have its samples in columns.

    If a response heads a column, the fault lies elsewhere, unless that cell may be the name of its row.
    """
    try:
        table = open_table(source, responses, OPTIONS, spectra=True)
        columns = set(find_responses(table, responses, has_references=True).values())
    except InputError:
        return True
    if not columns:
        return True
    bands = find_bands(table.headers, columns, table.decimal)
    has_axis = any(len(band.axis) >= 5 and is_ordered(band.axis[band.detectors()[0]]) for band in bands)
    return columns == {table.columns[0]} and not has_axis


def _survey_one_way(source: Source, hints: SurveyHints) -> Survey:
    table = open_table(source, hints.responses, OPTIONS, spectra=True)
    responses = find_responses(table, hints.responses, hints.references is not None)
    id_column = find_id(table, source.id, responses.values())
    units = {name: unit for name, unit in zip(table.names, table.units, strict=False) if unit}

    keys = source.model_dump(mode="json", exclude_defaults=True)
    if id_column is not None and table.headers[id_column] and not is_counter(table.first_cells(id_column)):
        keys["id"] = table.headers[id_column]
    stated_units = {name: units.get(table.names[column]) for name, column in responses.items()}
    keys["responses"] = {name: stated_units.get(name) or _unit_in(name) for name in hints.responses}
    predictor_keys, reasons = _predictor_keys(table, source, hints, id_column, responses.values())
    keys |= predictor_keys
    if factor_units := {name: units[name] for name in keys.get("predictors", ()) if name in units}:
        keys["units"] = factor_units
    if hints.references:
        keys["references"] = hints.references
    if hints.missing:
        keys["missing"] = list(hints.missing)

    dataset, unusable = _read_usable(keys)
    if unusable:
        keys["exclude"] = unusable
    if amount := _lone_amount(dataset):
        keys["categorical"] = [amount, *keys["categorical"]]
        dataset = read_dataset(Data.model_validate(keys))

    labels = find_label_columns(dataset)
    if group := find_group(dataset, labels):
        keys["group"] = group
    id_name = None if id_column is None else table.names[id_column]
    return Survey(
        data=keys,
        dataset=dataset,
        groups=tuple(name for name, cells in labels.items() if len(set(cells)) >= 4),
        block=find_block(labels),
        split=find_split(labels),
        left_out={name: reasons.get(name, "") for name in dataset.metadata if name != id_name},
    )


def _read_usable(keys: dict[str, Any]) -> tuple[Dataset, dict[str, str]]:
    """Read the data without any samples that cannot be used, and return those too, each with its reason."""
    if "categorical" not in keys:
        with suppress(InputError):  # a sound file is read only once; a fault that remains is raised below
            return read_dataset(Data.model_validate(keys)), {}
    unusable = find_unusable(Data.model_validate(keys))
    if unusable:
        keys = keys | {"exclude": unusable}
    return read_dataset(Data.model_validate(keys)), unusable


def _predictor_keys(
    table: Table, source: Source, hints: SurveyHints, id_column: int | None, responses: Collection[int]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the keys that name the predictors, and why each other column is no factor."""
    taken = set(responses)
    if id_column is not None:
        taken.add(id_column)
    if bands := find_bands(table.headers, taken, table.decimal):
        return _spectrum_keys(table, bands, hints.spectrum), {}
    if hints.spectrum is not None:
        raise InputError(f"{table.name}: no columns are headed by wavelengths. Remove --spectrum.")
    if table.headerless or source.layout != "samples-in-rows":
        return {}, {}

    found = find_factors(table, id_column, responses)
    if not hints.text_factors:
        numeric = [name for name in found.factors if name not in found.categorical]
        aliased = dict.fromkeys(found.categorical, "the rows cannot support a model with its levels")
        return {"predictors": numeric}, found.left_out | aliased
    keys = {}
    if found.factors:
        keys["predictors"] = found.factors
    if found.categorical:
        keys["categorical"] = found.categorical
    return keys, found.left_out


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


def _unit_in(header: str) -> str:
    """Return the unit that a header gives, as in "fat (g/kg)" or "fat %", or else ""."""
    if in_brackets := _UNIT_IN_BRACKETS.search(header):
        return in_brackets[1]
    return "%" if "%" in header else ""


def _lone_amount(dataset: Dataset) -> str | None:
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
