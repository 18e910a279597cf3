"""Work out, from a table alone, the `data` section that reads it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.config.data import Data
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS, REFERENCES
from calfold.read.cells.same_ids import number_key
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.wavelengths import Band, find_bands, standard_prefix
from calfold.read.columns.copies import CopiedResponseError
from calfold.read.columns.factors import REASONS_OF_RESULTS, find_factors
from calfold.read.columns.ids import is_counter
from calfold.read.columns.labels import find_block, find_group, find_label_columns, find_split
from calfold.read.columns.names_column import find_names_column
from calfold.read.columns.roles import Roles, StatedColumns, assign_roles, find_responses
from calfold.read.columns.spectra import rival_spectra
from calfold.read.dataset import Dataset
from calfold.read.study_data import read_dataset
from calfold.read.tables.data_frame import FrameTable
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
    stated: Mapping[str, Any] = field(default_factory=dict)  # keys of `data`, which stand as they are
    reserved: Sequence[str] = ()  # the columns that the study names for its split, folds or blocks
    table: FrameTable | None = None  # in memory; it stands in for the file


@dataclass(frozen=True)
class Survey:
    """How a table is read, and what its other columns could be used for."""

    data: dict[str, Any]  # the section's keys
    dataset: Dataset
    groups: tuple[str, ...]  # columns that could mark replicates, likeliest first
    block: str | None  # the blocks of a designed experiment
    split: tuple[str, str] | None  # a column, and the value that marks a prediction block
    left_out: dict[str, str]  # the columns that are no factors, each with the reason

    def describe_left_out(self) -> str:
        """Return a sentence that names the columns that are no predictors, or "" if there are none."""
        unused = [f"{name} ({why})" if why else name for name, why in self.left_out.items()]
        return f"Not predictors: {', '.join(unused)}." if unused else ""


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
    if hints.table:
        return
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
    table = hints.table or open_table(source, hints.responses, OPTIONS, spectra=True)
    roles = _first_roles(table, source, hints)
    responses = roles.responses
    id_column = roles.id_column
    units = _units(table)

    keys = source.model_dump(mode="json", exclude_defaults=True)
    if id_name := _id_to_state(table, id_column, hints):
        keys["id"] = id_name
    stated_units = {name: units.get(table.names[column]) for name, column in responses.items()}
    stated_units |= _units_of_references(hints)
    keys["responses"] = {name: stated_units.get(name) or _unit_in(name) for name in hints.responses}
    predictor_keys, reasons = _predictor_keys(table, source, hints, roles)
    keys |= predictor_keys
    if factor_units := {name: units[name] for name in keys.get("predictors", ()) if name in units}:
        keys["units"] = factor_units
    if hints.references:
        keys["references"] = hints.references
    if hints.missing:
        keys["missing"] = list(hints.missing)
    keys |= hints.stated
    if "predictors" not in hints.stated:  # the stated levels are then among those proposed
        keys |= predictor_keys

    dataset, unusable = _read_without_copies(keys, hints, reasons)
    if unusable:
        keys["exclude"] = unusable
    elif source.id is None and "exclude" not in keys and (joined_by := _better_ids(table, dataset)):
        return _survey_one_way(source.model_copy(update={"id": joined_by}), hints)
    if "exclude" not in hints.stated and (exclusions := _wholly_excluded(dataset)):
        keys["exclude"] = exclusions
    if "categorical" not in hints.stated and (amount := _lone_amount(dataset)):
        keys["categorical"] = [amount, *keys["categorical"]]
        dataset = _read(keys, hints)

    labels = find_label_columns(dataset)
    labels = {name: cells for name, cells in labels.items() if reasons.get(name) not in REASONS_OF_RESULTS}
    if group := find_group(dataset, labels):
        keys.setdefault("group", group)
    in_use = {table.names[column] for column in roles.taken}
    return Survey(
        data=keys,
        dataset=dataset,
        groups=tuple(name for name, cells in labels.items() if len(set(cells)) >= 4),
        block=find_block(labels),
        split=find_split(labels),
        left_out={name: reasons.get(name, "") for name in dataset.metadata if name not in in_use},
    )


def _units(table: Table) -> dict[str, str]:
    """Return, by column name, the units from a row under the header or from cells such as 67.4%."""
    units = {name: unit for name, unit in zip(table.names, table.units, strict=False) if unit}
    return units | {name: "%" for column, name in enumerate(table.names) if column in table.per_cent}


def _units_of_references(hints: SurveyHints) -> dict[str, str]:
    """Return the units that a table of references gives to the responses."""
    if not hints.references:
        return {}
    table = open_table(Source.model_validate(hints.references), hints.responses, REFERENCES)
    units = {name_key(name): unit for name, unit in _units(table).items()}
    return {name: units[name_key(name)] for name in hints.responses if name_key(name) in units}


def _better_ids(table: Table, dataset: Dataset) -> str | None:
    """Name the column by which the references were joined, if it tells more samples apart than the IDs.

    IDs that often repeat are kept, as they link replicates.
    """
    n_ids = len(set(dataset.samples))
    if not dataset.reference_ids or n_ids < 0.9 * len(dataset.samples):
        return None
    for name, cells in dataset.metadata.items():
        adds_samples = len(set(cells)) > n_ids or not dataset.has_id.any()
        rows = zip(cells, dataset.reference_ids, strict=True)
        is_joined = all(number_key(cell) == number_key(found) for cell, found in rows if found)
        if table.has(name) and adds_samples and is_joined:
            return name
    return None


def _first_roles(table: Table, source: Source, hints: SurveyHints) -> Roles:
    """Find the responses, the stated columns and the IDs, wherever those stand. The predictors come later."""
    groups = [hints.stated[key] for key in ("group", "by") if hints.stated.get(key)]
    stated = StatedColumns(source.id, hints.responses, hints.references is not None, hints.reserved, groups)
    roles = assign_roles(table, stated)
    if roles.id_column is not None or hints.references or "id" in hints.stated:
        return roles
    names = find_names_column(table, roles.taken)
    return roles if names is None else assign_roles(table, replace(stated, id=table.names[names]))


def _id_to_state(table: Table, id_column: int | None, hints: SurveyHints) -> str:
    """Return the header of the IDs, or "" if they have none or are to be a predictor.

    Row numbers are not stated either where there are references, which may then go by position.
    """
    if id_column is None or (hints.references and is_counter(table.first_cells(id_column))):
        return ""
    header = table.headers[id_column]
    return "" if name_key(header) in map(name_key, _stated_predictors(hints)) else header


def _stated_predictors(hints: SurveyHints) -> list[str]:
    predictors = hints.stated.get("predictors")
    return predictors if isinstance(predictors, list) else []


def _read(keys: dict[str, Any], hints: SurveyHints) -> Dataset:
    return read_dataset(Data.model_validate(keys), reserved=hints.reserved, table=hints.table)


def _read_without_copies(
    keys: dict[str, Any], hints: SurveyHints, reasons: dict[str, str]
) -> tuple[Dataset, dict[str, str]]:
    """Read the usable data. A file's column that copies a response moves from the `keys` to the `reasons`.

    In memory it is refused, as whoever passed it in X meant it to predict.
    """
    while True:
        try:
            return _read_usable(keys, hints)
        except CopiedResponseError as copy:
            proposed = keys.get("predictors")
            if hints.table or not isinstance(proposed, list) or len(proposed) == 1:
                raise
            proposed.remove(copy.predictor)
            keys.get("units", {}).pop(copy.predictor, None)
            reasons[copy.predictor] = f"it is {copy.response} in other units"


def _wholly_excluded(dataset: Dataset) -> dict[str, str]:
    """Return the reason for each sample that has no row in use, as data.exclude would give it."""
    in_use = {sample for row, sample in enumerate(dataset.samples) if row not in dataset.excluded}
    reasons = {dataset.samples[row]: reason for row, reason in dataset.excluded.items()}
    return {sample: reason for sample, reason in reasons.items() if sample not in in_use}


def _read_usable(keys: dict[str, Any], hints: SurveyHints) -> tuple[Dataset, dict[str, str]]:
    """Read the data without any samples that cannot be used, and return those too, each with its reason."""
    if "exclude" in hints.stated:
        return _read(keys, hints), {}
    if "categorical" not in keys:
        with suppress(InputError):  # a sound file is read only once; a fault that remains is raised below
            return _read(keys, hints), {}
    unusable = find_unusable(Data.model_validate(keys), hints.reserved, hints.table)
    if unusable:
        keys = keys | {"exclude": unusable}
    return _read(keys, hints), unusable


def _predictor_keys(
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


def _levels_among_stated(table: Table, hints: SurveyHints) -> dict[str, Any]:
    """Return the key that names those of the stated predictors that hold levels, if any do."""
    declared = _declared_levels(table)
    levels = []
    for name in filter(table.has, _stated_predictors(hints)):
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
