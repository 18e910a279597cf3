"""Work out, from a table alone, the `data` section that reads it."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.config.data import Data
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS
from calfold.read.cells.numbers import is_missing, is_number
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.wavelengths import Band, find_bands, standard_prefix
from calfold.read.columns.factors import PREDICTION_MARK, WHOLE_PLOTS, find_factors
from calfold.read.columns.ids import find_id, is_counter
from calfold.read.columns.predictors import rival_spectra
from calfold.read.dataset import Dataset
from calfold.read.study_data import find_responses, find_unusable, read_dataset
from calfold.read.tables.table import Table, open_table

_HOLD_SEVERAL_TABLES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".mat", ".rdata", ".rda")


@dataclass(frozen=True)
class SurveyHints:
    """What the user says of the table."""

    responses: Sequence[str]
    references: dict[str, Any] | None = None
    missing: Sequence[str] = ()
    spectrum: str | None = None  # of several in a row: its prefix, or its place from 1
    text_factors: bool = True


@dataclass(frozen=True)
class Survey:
    data: dict[str, Any]  # the section's keys
    dataset: Dataset
    groups: tuple[str, ...]  # columns that could mark replicates, likeliest first
    block: str | None  # the blocks of a designed experiment
    split: tuple[str, str] | None  # a column, and the value that marks a prediction block
    left_out: dict[str, str]  # the columns that are no factors, each with the reason


def survey(source: Source, request: SurveyHints) -> Survey:
    failures = []
    for table_source, lab in _readings(source, request):
        try:
            return _survey(table_source, request, lab)
        except InputError as failure:
            failures.append(failure)
    raise failures[0]


def _readings(source: Source, request: SurveyHints) -> Iterator[tuple[Source, dict[str, Any] | None]]:
    """As given; then with the references elsewhere in the file; then with the samples in columns."""
    yield source, request.references
    if request.references is None and source.path.suffix.lower() in _HOLD_SEVERAL_TABLES:
        yield source, {"path": str(source.path)}
    if "layout" not in source.model_fields_set and _may_be_turned(source, request.responses):
        yield source.model_copy(update={"layout": "samples-in-columns"}), request.references


def _may_be_turned(source: Source, responses: Sequence[str]) -> bool:
    """A response that heads a column has a fault in that column, unless it may be the name of its row."""
    try:
        table = open_table(source, responses, OPTIONS, spectra=True)
        columns = set(find_responses(table, responses, True).values())
    except InputError:
        return True
    bands = find_bands(table.headers, columns, table.decimal)
    has_axis = any(len(band.axis) >= 5 and is_ordered(band.axis[band.detectors()[0]]) for band in bands)
    return not columns or (columns == {table.columns[0]} and not has_axis)


def _survey(source: Source, request: SurveyHints, lab: dict[str, Any] | None) -> Survey:
    table = open_table(source, request.responses, OPTIONS, spectra=True)
    responses = find_responses(table, request.responses, lab is not None)
    id_column = find_id(table, source.id, responses.values())
    units = {name: unit for name, unit in zip(table.names, table.units, strict=False) if unit}
    keys = source.model_dump(mode="json", exclude_defaults=True)
    if id_column is not None and table.headers[id_column] and not is_counter(table.first_cells(id_column)):
        keys["id"] = table.headers[id_column]
    stated = {name: units.get(table.names[column]) for name, column in responses.items()}
    keys["responses"] = {name: stated.get(name) or _unit_in(name) for name in request.responses}
    predictors, left_out = _predictor_keys(table, source, request, id_column, responses.values())
    factor_units = {name: units[name] for name in predictors.get("predictors", ()) if name in units}
    others = {"units": factor_units, "references": lab, "missing": list(request.missing)}
    keys |= predictors | {key: value for key, value in others.items() if value}
    dataset = None
    if "categorical" not in keys:
        with suppress(InputError):  # a sound file is read only once; a fault that remains is raised below
            dataset = read_dataset(Data.model_validate(keys))
    if dataset is None:
        if unusable := find_unusable(Data.model_validate(keys)):
            keys["exclude"] = unusable
        dataset = read_dataset(Data.model_validate(keys))

    if amount := _lone_amount(dataset):
        keys["categorical"] = [amount, *keys["categorical"]]
        dataset = read_dataset(Data.model_validate(keys))

    columns = {name: cells for name, cells in dataset.metadata.items() if cells != dataset.samples}
    groups = _likely_groups(columns)
    if groups and _is_replicated(dataset, groups[0]):
        keys["group"] = groups[0]
    elif plots := next((name for name in columns if WHOLE_PLOTS.fullmatch(name_key(name))), None):
        keys["group"] = plots
    blocks = (name for name in groups if re.fullmatch("blo?c?ks?", name_key(name)))
    labels = ((name, cell) for name in groups for cell in sorted(set(columns[name])))
    marks = ((name, cell) for name, cell in labels if PREDICTION_MARK.fullmatch(name_key(cell)))
    large = tuple(name for name in groups if len(set(columns[name])) >= 4)
    id_name = None if id_column is None else table.names[id_column]
    left_out = {name: left_out.get(name, "") for name in dataset.metadata if name != id_name}
    return Survey(keys, dataset, large, next(blocks, None), next(marks, None), left_out)


def _predictor_keys(
    table: Table, source: Source, request: SurveyHints, id_column: int | None, responses: Collection[int]
) -> tuple[dict[str, Any], dict[str, str]]:
    """The keys that name the predictors, and why each other column is no factor."""
    taken = {*responses, *([] if id_column is None else [id_column])}
    if bands := find_bands(table.headers, taken, table.decimal):
        return _spectrum_keys(table, bands, request.spectrum), {}
    if request.spectrum is not None:
        raise InputError(f"{table.name}: no columns are headed by wavelengths. Remove --spectrum.")
    if table.headerless or source.layout != "samples-in-rows":
        return {}, {}
    factors, categorical, left_out = find_factors(table, id_column, responses)
    if not request.text_factors:
        aliased = dict.fromkeys(categorical, "the rows cannot support a model with its levels")
        return {"predictors": [name for name in factors if name not in aliased]}, left_out | aliased
    keys = {"predictors": factors, "categorical": categorical}
    return {key: names for key, names in keys.items() if names}, left_out


def _spectrum_keys(table: Table, bands: list[Band], wanted: str | None) -> dict[str, Any]:
    rivals = rival_spectra(bands)
    if wanted is None and len(rivals) == 1:
        return {}
    named = [b for b in bands if wanted and standard_prefix(wanted) in {b.prefix, b.suffix} - {""}]
    placed = [band for place, band in enumerate(rivals, start=1) if str(place) == (wanted or "1")]
    if len(chosen := placed or named) == 1:
        [band] = chosen
        if band.prefix and [other.prefix for other in bands].count(band.prefix) == 1:
            return {"predictors": {"prefix": band.prefix}}
        if band in rivals:
            return {"predictors": {"spectrum": rivals.index(band) + 1}}
    spans = [f"{place} ({band.span(table.names)})" for place, band in enumerate(rivals, start=1)]
    raise InputError(f'{table.name}: "{wanted}" is not one spectrum. Give --spectrum {" or ".join(spans)}.')


def _unit_in(header: str) -> str:
    stated = re.search(r"[(\[]\s*([^()\[\]]{1,12}?)\s*[)\]]\s*$", header)
    return stated[1] if stated else "%" * ("%" in header)


def _lone_amount(dataset: Dataset) -> str | None:
    """One numeric factor at a few levels, crossed with categorical ones, is analysed as levels too."""
    names, levels = dataset.predictors.names, dataset.predictors.levels
    if not 0 < len(levels) == len(names) - 1:
        return None
    X = np.delete(dataset.X, list(dataset.excluded), axis=0)
    sizes = {name: len(np.unique(column)) for name, column in zip(names, X.T, strict=True)}
    amount = next(name for name in names if name not in levels)
    crossed = len(np.unique(X, axis=0)) == math.prod(sizes.values()) < len(X)
    return amount if crossed and sizes[amount] in (3, 4) and max(map(len, levels.values())) > 2 else None


def _likely_groups(columns: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Columns of labels that repeat, those with most levels first. Measured values are not labels."""
    levels = {}
    for name, cells in columns.items():
        counts = Counter(cells)
        measured = any(is_missing(c) or (is_number(c) and not c.lstrip("-").isdigit()) for c in counts)
        if not measured and 2 <= len(counts) <= 0.8 * len(cells):
            levels[name] = len(counts)
    return tuple(sorted(levels, key=lambda name: -levels[name]))


def _is_replicated(dataset: Dataset, column: str) -> bool:
    """Each label has one reference value, so its rows are scans of one sample."""
    labels = dataset.metadata[column]
    y = np.nan_to_num(next(iter(dataset.references.values())), nan=np.inf).tolist()
    return len(set(zip(labels, y, strict=True))) == len(set(labels)) >= 5
