"""How unlike the samples' labels a row's labels are, as evidence that it is a summary row.

A label is never read as a word. Only its pattern counts: M001 and M12-3 are alike, and unlike Mean.
"""

from collections.abc import Sequence

from calfold.base.names import label_pattern
from calfold.read.tables.batch import Batch

_MOST_PATTERNS = 100
_DIGITS_FOR_ODD_LABEL = 2.0
_DIGITS_FOR_NO_LABEL = 3.0

RowPattern = tuple[str, ...]  # of each of a row's labels, and last whether the row is free of faults


class SeenLabels:
    """The patterns of the labels in some columns, over the rows so far."""

    def __init__(self, columns: Sequence[int]) -> None:
        self.columns = columns
        self.of_samples: set[RowPattern] = set()
        self.of_summaries: set[RowPattern] = set()
        self._by_column: list[set[str]] = [set() for _ in range(len(columns) + 1)]  # of the samples

    def patterns(self, batch: Batch) -> list[RowPattern]:
        """Return the pattern of each row in a batch."""
        by_column = []
        for column in self.columns:
            by_column.append([label_pattern(str(cell).strip()) for cell in batch.cells[column]])
        by_column.append(["" if row in batch.faults else "sound" for row in range(len(batch))])
        return list(zip(*by_column, strict=True))

    def add_sample(self, pattern: RowPattern) -> None:
        """Remember a sample's pattern, up to a count that keeps the memory flat."""
        if len(self.of_samples) < _MOST_PATTERNS**2:
            self.of_samples.add(pattern)
        for seen, text in zip(self._by_column, pattern, strict=True):
            if len(seen) < _MOST_PATTERNS or not text:
                seen.add(text)

    def oddness(self, pattern: RowPattern, n_samples: int) -> float:
        """Return the digits of evidence that a row's labels give, after this many samples.

        Where the samples' labels share no pattern, only a gap is odd.
        """
        digits = 0.0
        if pattern in self.of_summaries and pattern not in self.of_samples:
            digits = _DIGITS_FOR_ODD_LABEL
        for seen, text in zip(self._by_column, pattern, strict=True):
            if text in seen:
                continue
            if not text:
                return _DIGITS_FOR_NO_LABEL
            if len(seen) < min(n_samples / 2 + 0.5, _MOST_PATTERNS):
                digits = _DIGITS_FOR_ODD_LABEL
        return digits
