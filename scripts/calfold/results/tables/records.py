"""A result table's rows, one at a time."""

from typing import Any, cast

import pandas as pd

Record = dict[str, Any]  # one row of a result table: its values, by column


def records(table: pd.DataFrame) -> list[Record]:
    """Return a table's rows as dictionaries."""
    return cast(list[Record], table.to_dict("records"))
