"""Leave out rows such as Total, Mean and SD.

A row that is labelled like the samples is a sample. Any other is a summary if its values follow from the
rows above, and is named in a warning if they only come close.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.names import list_names
from calfold.base.notes import WARNING
from calfold.read.cells.numbers import parse_cells
from calfold.read.tables.batch import Batch
from calfold.read.tables.column_statistics import compare, lie_far_out
from calfold.read.tables.data_frame import FrameTable
from calfold.read.tables.row_labels import RowLabels, read_labels
from calfold.read.tables.table import Table

_COLUMNS_COMPARED = 12  # of the predictors, and as many of the others
_REACH = 13  # in rows from the top, the foot or a summary, where summaries are likeliest
_MOST_MISSES = 50  # after so many samples with odd labels, only the rows within reach are compared
_CHANCE = 1e-5  # the most that a summary may owe to chance, where its label tells nothing
_MANY_ROWS = 1000  # from which one column is tried first
_MOST_NAMED = 100
_DOUBT = "may be a summary but does not quite follow from the samples"
_ADVICE = "Delete it, or if it is a sample, label it like the others."


def without_summaries(table: Table, body: Batch, numeric: Sequence[int], id_column: int | None) -> Batch:
    """Return all of a table's rows but its summaries, with notes that name those. X holds `numeric`."""
    labels = read_labels(body, id_column, table.decimal)
    is_candidate = labels.is_odd
    if not isinstance(table, FrameTable):  # a program that passes bare numbers counts on every row
        is_candidate = is_candidate | labels.tells_nothing
    if not is_candidate.any():
        return body
    values, headers = _compared_values(table, body, numeric, id_column)
    search = _Search(values, headers, labels)
    search.run(is_candidate)
    is_title = np.isnan(values).all(axis=1) & _stand_with(search.is_summary, labels)
    is_summary = search.is_summary | is_title

    # A doubtful row stays if a sample could have its values. No whole spectrum comes close by chance.
    is_no_sample = search.is_close & (len(numeric) >= _COLUMNS_COMPARED)
    is_beside = _stand_with(is_summary | is_no_sample, labels)
    is_doubtful = search.is_close | (is_beside & ~is_summary & ~search.is_summarised)
    is_no_sample[is_doubtful] |= lie_far_out(values[is_doubtful], values[~is_doubtful & ~is_summary])
    notes = []
    if names := _name_rows(table, body, labels, is_summary):
        notes.append(f"Left out of {table.name}, as summaries of the samples: {names}.")
    if names := _name_rows(table, body, labels, is_no_sample):
        notes.append(f"{WARNING}Left out of {table.name}, since it {_DOUBT}: {names}. {_ADVICE}")
    if names := _name_rows(table, body, labels, is_doubtful & ~is_no_sample):
        notes.append(f"{WARNING}Kept in {table.name}, though it {_DOUBT}: {names}. {_ADVICE}")
    if not notes:
        return body
    kept = body.take(np.flatnonzero(~is_summary & ~is_no_sample).tolist())
    kept.notes = (*notes, *body.notes)
    return kept


def _compared_values(
    table: Table, body: Batch, numeric: Sequence[int], id_column: int | None
) -> tuple[Floats, Floats]:
    """Return some evenly spread columns of X and some other columns of numbers, and their headers."""
    places = np.linspace(0, len(numeric) - 1, min(len(numeric), _COLUMNS_COMPARED)).astype(int)
    others = [column for column in body.cells if column != id_column and table.holds_numbers(column)]
    others = others[:_COLUMNS_COMPARED]
    other_values = [parse_cells(body.cells[column], table.decimal) for column in others]
    headers = [table.headers[column] for column in (*(numeric[place] for place in places), *others)]
    return np.column_stack([body.X[:, places], *other_values]), parse_cells(headers, table.decimal)


class _Search:
    """Compares rows with those above them, and marks what it finds."""

    def __init__(self, values: Floats, headers: Floats, labels: RowLabels) -> None:
        self.values = values
        self.headers = headers
        self.labels = labels
        self.is_summary = np.zeros(len(values), dtype=bool)
        self.is_close = np.zeros(len(values), dtype=bool)
        self.is_summarised = np.zeros(len(values), dtype=bool)  # a summary counts it, so it is a sample
        self.is_unsure = np.zeros(len(values), dtype=bool)  # it follows as a sample might, by chance

    def run(self, is_candidate: Bools) -> None:
        """Judge each candidate by the rows above it, and those at the very top by the rows below."""
        labels = self.labels
        misses: Counter[int] = Counter()  # less the hits, by pattern
        last_summary = -1
        for row in np.flatnonzero(is_candidate).tolist():
            pattern = labels.patterns[row]
            if misses[pattern] >= 3 and not labels.is_blank[row]:  # a second way to label samples
                continue
            in_reach = row - last_summary <= _REACH or self._at_foot(row)
            if in_reach or (labels.is_odd[row] and misses.total() < _MOST_MISSES):
                if self._judge(row):
                    misses[pattern] -= 1
                    last_summary = row
                elif not self.is_close[row]:
                    misses[pattern] += 1
        for row in reversed(np.flatnonzero(is_candidate[:_REACH].cumprod()).tolist()):
            self.is_summary[row] |= self._follows(row, row + 1 + np.flatnonzero(~self.is_summary[row + 1 :]))

        # A label that mostly samples have, such as "control", is a label of samples.
        mostly_samples = _share_with_pattern(self.is_summary | self.is_close, labels) < 1 / 2
        is_sample = mostly_samples & ~labels.is_blank
        self.is_summary &= ~is_sample
        self.is_close &= ~is_sample & ~self.is_summary & ~self.is_summarised

    def _judge(self, row: int) -> bool:
        """Mark a row that follows from those above, with any unsure ones between. Tell whether it does."""
        for rows in self._rows_above(row):
            if self._follows(row, rows):
                between = slice(rows[-1] + 1, row)
                self.is_summary[between] |= self.is_unsure[between]
                self.is_summary[row] = True
                self.is_summarised[rows] = True
                return True
        return False

    def _rows_above(self, row: int) -> Iterator[Ints]:
        """Yield what a row may summarise: the last group or, at the foot, all. Odd rows join in last."""
        sizes = {0, 1}
        for is_skipped in (self.is_summary | self.labels.is_odd | self.is_unsure, self.is_summary):
            rows = np.flatnonzero(~is_skipped[:row])
            last_group = np.split(rows, np.flatnonzero(np.diff(rows) > 1)[-1:] + 1)[-1]
            for found in (last_group, rows) if self._at_foot(row) else (last_group,):
                if len(found) not in sizes:
                    yield found
                sizes.add(len(found))

    def _follows(self, row: int, rows: Ints) -> bool:
        """Tell whether a row follows from others. If its label tells nothing, chance must be ruled out."""
        values = self.values
        if self.labels.is_odd[row]:
            agreement = compare(values[row], values[rows])
            self.is_close[row] |= agreement.comes_close
            if agreement.follows or not self._at_foot(row):
                return agreement.follows
            return compare(values[row], np.vstack([self.headers, values[rows]])).follows  # as by AutoSum
        if len(rows) > _MANY_ROWS and not compare(values[row, :1], values[rows, :1]).follows:
            return False
        agreement = compare(values[row], values[rows])
        self.is_unsure[row] |= agreement.follows
        under_a_summary = self._at_foot(row) and row > 0 and self.is_summary[row - 1]
        return agreement.follows and (agreement.chance < _CHANCE or under_a_summary)

    def _at_foot(self, row: int) -> bool:
        return len(self.values) - row <= _REACH


def _stand_with(is_summary: Bools, labels: RowLabels) -> Bools:
    """Mark the odd rows that are labelled like summaries, or stand among them under a label of their own."""
    stretches = np.cumsum(~labels.is_odd)  # odd rows that stand together share a number
    is_among = np.isin(stretches, stretches[is_summary & labels.is_odd])
    is_rare = np.bincount(labels.patterns)[labels.patterns] <= 2
    return labels.is_odd & ((is_among & is_rare) | (_share_with_pattern(is_summary, labels) >= 1 / 2))


def _share_with_pattern(is_marked: Bools, labels: RowLabels) -> Floats:
    """Return, for each row, the share of the rows with its pattern that are marked."""
    return (np.bincount(labels.patterns, is_marked) / np.bincount(labels.patterns))[labels.patterns]


def _name_rows(table: Table, body: Batch, labels: RowLabels, is_named: Bools) -> str:
    """List rows by their labels, with the number of any whose label is missing or not its own."""
    rows = np.flatnonzero(is_named).tolist()
    counts = Counter(labels.texts) if rows else Counter()
    names = []
    for row in rows:
        text = labels.texts[row]
        is_own = text and counts[text] == 1
        names.append(text if is_own else f"{text} {table.row_name(body.row_numbers[row])}".strip())
    return list_names(names, _MOST_NAMED)
