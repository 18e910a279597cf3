"""The row of metrics.csv for the laboratory's own error."""

from calfold.metrics.laboratory import sel_row
from calfold.results.tables.records import Record
from calfold.split.block import Split
from calfold.split.laboratory import averaged_duplicates


def laboratory_rows(split: Split, response: str, unit: str) -> list[Record]:
    """Return a response's SEL, if the laboratory measured duplicates."""
    determinations = [duplicate.values for duplicate in averaged_duplicates(split, response)]
    return [sel_row(response, unit, determinations)] if determinations else []
