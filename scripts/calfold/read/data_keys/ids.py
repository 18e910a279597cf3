"""Propose data.id."""

from dataclasses import replace

from calfold.base.names import name_key
from calfold.config.source import Source
from calfold.read.cells.same_ids import number_key
from calfold.read.columns.ids import is_counter
from calfold.read.columns.names_column import find_names_column
from calfold.read.columns.roles import Roles, StatedColumns, assign_roles
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.dataset import Dataset
from calfold.read.tables.table import Table


def first_roles(table: Table, source: Source, hints: SurveyHints) -> Roles:
    """Find the responses, the stated columns and the IDs, wherever those stand. The predictors come later."""
    groups = [hints.stated[key] for key in ("group", "by") if hints.stated.get(key)]
    stated = StatedColumns(source.id, hints.responses, hints.references is not None, hints.reserved, groups)
    roles = assign_roles(table, stated)
    if roles.id_column is not None or hints.references or "id" in hints.stated:
        return roles
    names = find_names_column(table, roles.taken)
    return roles if names is None else assign_roles(table, replace(stated, id=table.names[names]))


def id_to_state(table: Table, id_column: int | None, hints: SurveyHints) -> str:
    """Return the header of the IDs, or "" if they have none or are to be a predictor.

    Row numbers are not stated either where there are references, which may then go by position.
    """
    if id_column is None or (hints.references and is_counter(table.first_cells(id_column))):
        return ""
    header = table.headers[id_column]
    return "" if name_key(header) in map(name_key, hints.stated_predictors()) else header


def better_ids(table: Table, dataset: Dataset) -> str | None:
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
