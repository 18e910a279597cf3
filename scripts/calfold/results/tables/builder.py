"""Collect the rows of the result tables, part by part."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from calfold.results.tables.columns import COLUMNS, COUNTS
from calfold.results.tables.result_tables import ResultTables


class TableBuilder:
    """The rows that each result table has been given so far."""

    def __init__(self) -> None:
        self._parts: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def add(
        self, name: str, rows: pd.DataFrame | Iterable[Mapping[str, Any]], /, **shared: Any
    ) -> pd.DataFrame:
        """Append rows to the named table, and return them in that table's columns.

        `shared` are values that all these rows have. Columns that the table lacks are dropped, and those
        that the rows lack are left empty.
        """
        part = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
        part = part.assign(**shared).reindex(columns=COLUMNS[name])
        if len(part):
            self._parts[name].append(part)
        return part

    def table(self, name: str) -> pd.DataFrame:
        """Join the parts of one table."""
        columns = COLUMNS[name]
        parts = self._parts[name] or [pd.DataFrame(columns=columns)]
        counts = dict.fromkeys(COUNTS.intersection(columns), "Int64")
        return pd.concat(parts, ignore_index=True).astype(counts).infer_objects()

    def tables(self) -> ResultTables:
        """Join the parts of every table."""
        return ResultTables(**{name: self.table(name) for name in COLUMNS})
