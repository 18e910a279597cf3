"""Propose the units of the responses and the factors."""

import re
from collections.abc import Mapping

from calfold.base.names import name_key
from calfold.config.source import Source
from calfold.read.cells.keys import REFERENCES
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.tables.opening import open_table
from calfold.read.tables.table import Table

_UNIT_IN_BRACKETS = re.compile(r"[(\[]\s*([^()\[\]]{1,12}?)\s*[)\]]\s*$")


def response_units(table: Table, hints: SurveyHints, columns: Mapping[str, int]) -> dict[str, str]:
    """Return each response with its unit, or "". `columns` are those of the responses in this table."""
    units = column_units(table)
    stated = {name: units.get(table.names[column]) for name, column in columns.items()}
    stated |= _units_of_references(hints)
    return {name: stated.get(name) or _unit_in(name) for name in hints.responses}


def column_units(table: Table) -> dict[str, str]:
    """Return, by column name, the units from a row under the header or from cells such as 67.4%."""
    units = {name: unit for name, unit in zip(table.names, table.units, strict=False) if unit}
    return units | {name: "%" for column, name in enumerate(table.names) if column in table.per_cent}


def _units_of_references(hints: SurveyHints) -> dict[str, str]:
    """Return the units that a table of references gives to the responses."""
    if not hints.references:
        return {}
    table = open_table(Source.model_validate(hints.references), hints.responses, REFERENCES)
    units = {name_key(name): unit for name, unit in column_units(table).items()}
    return {name: units[name_key(name)] for name in hints.responses if name_key(name) in units}


def _unit_in(header: str) -> str:
    """Return the unit that a header gives, as in "fat (g/kg)" or "fat %", or else ""."""
    if in_brackets := _UNIT_IN_BRACKETS.search(header):
        return in_brackets[1]
    return "%" if "%" in header else ""
