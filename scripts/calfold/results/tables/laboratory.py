"""The row of metrics.csv for the laboratory's own error."""

from calfold.metrics.laboratory import sel_row
from calfold.results.tables.records import Record
from calfold.split.block import Split


def laboratory_rows(split: Split, response: str, unit: str, sealed: bool) -> list[Record]:
    """Return a response's SEL, if the laboratory measured duplicates. A sealed block takes no part."""
    blocks = [split.calibration] if sealed else [split.calibration, split.prediction]
    duplicates = [found for block in blocks for found in block.duplicates.get(response, ())]
    if not duplicates:
        return []
    return [
        sel_row(response, unit, [found.n for found in duplicates], [found.variance for found in duplicates])
    ]
