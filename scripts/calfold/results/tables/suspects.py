"""suspects.csv: the rows that the review named, and which of them it set aside."""

from collections.abc import Iterator

from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.records import Record


def suspect_rows(response: ResponseOutcome) -> Iterator[Record]:
    """Yield a row for each suspect of either block."""
    for name, reviewed in response.reviewed_blocks().items():
        block = reviewed.whole
        for suspect in reviewed.review.suspects:
            index = int(block.rows.searchsorted(suspect.row))
            yield {
                **vars(suspect),
                "sample": block.samples[index],
                "block": name,
                "reference": block.references[response.name][index],
            }
