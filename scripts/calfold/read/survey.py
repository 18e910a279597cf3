"""Work out, from a table alone, the `data` section that reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS
from calfold.read.cells.spacing import is_ordered
from calfold.read.cells.wavelengths import find_bands
from calfold.read.columns.factors import REASONS_OF_RESULTS
from calfold.read.columns.labels import find_block, find_group, find_label_columns, find_split
from calfold.read.columns.roles import Roles, find_responses
from calfold.read.data_keys.exclusions import read_with_keys, read_without_copies, wholly_excluded
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.data_keys.ids import better_ids, first_roles, id_to_state
from calfold.read.data_keys.predictors import lone_amount, predictor_keys
from calfold.read.data_keys.units import column_units, response_units
from calfold.read.dataset import Dataset
from calfold.read.tables.opening import open_table
from calfold.read.tables.table import Table

_HOLD_SEVERAL_TABLES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".mat", ".rdata", ".rda")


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
    if not columns:  # without a header, a turned table would have a "column 1" as well
        return not (table.headerless and all(map(table.has, responses)))
    bands = find_bands(table.headers, columns, table.decimal)
    has_axis = any(len(band.axis) >= 5 and is_ordered(band.axis[band.detectors()[0]]) for band in bands)
    return columns == {table.columns[0]} and not has_axis


def _survey_one_way(source: Source, hints: SurveyHints) -> Survey:
    table = hints.table or open_table(source, hints.responses, OPTIONS, spectra=True)
    roles = first_roles(table, source, hints)
    keys, reasons = _first_keys(table, source, hints, roles)
    dataset, unusable = read_without_copies(keys, hints, reasons)
    if unusable:
        keys["exclude"] = unusable
    elif source.id is None and "exclude" not in keys and (joined_by := better_ids(table, dataset)):
        return _survey_one_way(source.model_copy(update={"id": joined_by}), hints)
    if "exclude" not in hints.stated and (exclusions := wholly_excluded(dataset)):
        keys["exclude"] = exclusions
    if "categorical" not in hints.stated and (amount := lone_amount(dataset)):
        keys["categorical"] = [amount, *keys["categorical"]]
        dataset = read_with_keys(keys, hints)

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


def _first_keys(
    table: Table, source: Source, hints: SurveyHints, roles: Roles
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the keys that it takes to read the table, and why each column that is left out is no factor."""
    keys = source.model_dump(mode="json", exclude_defaults=True)
    if id_name := id_to_state(table, roles.id_column, hints):
        keys["id"] = id_name
    keys["responses"] = response_units(table, hints, roles.responses)
    predictors, reasons = predictor_keys(table, source, hints, roles)
    keys |= predictors
    units = column_units(table)
    if factor_units := {name: units[name] for name in keys.get("predictors", ()) if name in units}:
        keys["units"] = factor_units
    if hints.references:
        keys["references"] = hints.references
    if hints.missing:
        keys["missing"] = list(hints.missing)
    keys |= hints.stated
    if "predictors" not in hints.stated:  # the stated levels are then among those proposed
        keys |= predictors
    return keys, reasons
