"""Leave out rows such as Total, Mean and SD, known by values that follow from the rows above.

Evidence is counted in digits: 4 means that a sample would agree as closely once in 10,000 times.
A label is never read as a word. It counts only by being unlike the samples' labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import is_number, parse_cells
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.odd_labels import RowPattern, SeenLabels
from calfold.read.tables.running_statistics import RunningStatistics, StatisticMatch
from calfold.read.tables.table import Table

_MOST_TOGETHER = 24  # summary rows in one place
_MOST_ON_TOP = 12  # summary rows above the samples
_COLUMNS_COMPARED = 12  # of the predictors, and as many of the others
_LABEL_COLUMNS = 3
_MOST_NAMED = 100

# The digits of evidence that are needed.
_NEEDED_AT_FOOT = 4.0
_NEEDED_ELSEWHERE = 5.5
_NEEDED_WITHOUT_LABEL = 8.0
_NEEDED_FOR_EACH_ROW = 1.5

_UNEXPLAINED = (
    "this looks like a summary row, but is no usual statistic of the rows above. Delete it, or if it is a "
    "sample, move it up among the others."
)


def without_summaries(table: Table, numeric: Sequence[int], batches: Iterator[Batch]) -> Iterator[Batch]:
    """Yield the same rows in the same order, less the summaries.

    The last batch has all the notes, with one that names the rows left out.
    """
    pending = next(batches, None)
    if pending is None:
        return
    search = _SummarySearch(table, numeric, pending)
    notes = pending.notes
    for batch in batches:
        notes += batch.notes
        if len(pending) > 2 * _MOST_TOGETHER:
            # The last rows wait for the next batch, in which their summaries may go on.
            samples, n_judged = search.find_samples(pending, len(pending) - _MOST_TOGETHER)
            yield pending.take(samples)
            pending = pending.take(range(n_judged, len(pending)))
        pending = pending.followed_by(batch)
    samples, _ = search.find_samples(pending, len(pending))
    last = pending.take(samples)
    search.refuse_summaries_on_top()
    if search.left_out:
        names = list_names(search.left_out, _MOST_NAMED)
        notes = (f"Left out of {table.name}, as summaries of the rows above them: {names}.", *notes)
    last.notes = notes
    yield last


@dataclass
class _Summaries:
    """Consecutive rows that may be summaries, and the evidence so far."""

    size: int = 0
    value_digits: float = 0.0  # summed over the rows
    label_digits: float = 0.0  # of the oddest label
    statistics: set[int] = field(default_factory=set)  # that the rows match
    unexplained: list[int] = field(default_factory=list)  # offsets of the rows that match no statistic
    anchored: bool = False  # some row is sure enough to vouch for an unexplained first one


class _SummarySearch:
    """Goes through the rows once, and keeps only running statistics of those before."""

    def __init__(self, table: Table, numeric: Sequence[int], first: Batch) -> None:
        self.table = table
        self.left_out: list[str] = []

        # The values that are compared: some columns of X, evenly spread, and some of the other columns.
        self.predictors = np.linspace(0, len(numeric) - 1, min(len(numeric), _COLUMNS_COMPARED)).astype(int)
        self.others = [column for column in first.cells if table.holds_numbers(column)][:_COLUMNS_COMPARED]
        self.width = len(self.predictors) + len(self.others)
        text_first = sorted(first.cells, key=lambda column: (table.holds_numbers(column), column))
        self.labels = SeenLabels(text_first[:_LABEL_COLUMNS])

        self.whole = RunningStatistics(self.width, kept=30_000)
        self.group = self.whole  # the samples since the last summary
        self.with_header = RunningStatistics(self.width)  # AutoSum takes in a header that is a number
        columns = [numeric[place] for place in self.predictors] + self.others
        headers = parse_cells([table.headers[column] for column in columns], table.decimal)
        self.with_header.add(headers[None])
        self.top = np.empty((0, self.width))  # the first rows, which may summarise those below
        self.below_top = RunningStatistics(self.width)

    def find_samples(self, batch: Batch, stop: int) -> tuple[list[int], int]:
        """Return which of the first rows are samples, and how many rows were judged.

        That is `stop`, or more where summaries run on past it.
        """
        others = [parse_cells(batch.cells[column], self.table.decimal) for column in self.others]
        values = np.column_stack([batch.X[:, self.predictors], *others])
        patterns = self.labels.patterns(batch)
        is_last_batch = stop == len(batch)
        samples: list[int] = []
        row = 0
        added = 0  # the samples from here to `row` are not yet in the statistics, as adding many is faster
        while row < stop:
            pattern = patterns[row]
            is_new = pattern not in self.labels.of_samples
            at_foot = is_last_batch and row >= stop - _MOST_TOGETHER
            is_early = self.group.rows + row - added <= _MOST_TOGETHER
            if (
                at_foot
                or is_early
                or (is_new and self.labels.oddness(pattern, self.whole.rows + row - added))
            ):
                self._add_samples(values[added:row])
                added = row
                ahead = slice(row, row + _MOST_TOGETHER)
                summaries = self._find_summaries(values[ahead], patterns[ahead], at_foot)
                if summaries is not None:
                    samples += self._leave_out(batch, row, summaries, patterns)
                    row += summaries.size
                    added = row
                    continue
            if is_new:
                self.labels.add_sample(pattern)
            samples.append(row)
            row += 1
        self._add_samples(values[added:row])
        return samples, row

    def refuse_summaries_on_top(self) -> None:
        """Refuse summaries above their samples. They are known too late to be left out."""
        for size in range(len(self.top), 0, -1):
            if self._summarise_those_below(self.top[:size]):
                raise InputError(
                    f"{self.table.place(self.table.head[0].number)}: the values summarise the samples below. "
                    "Delete such rows, or move them to the foot of the table."
                )
            self.below_top.add(self.top[size - 1 : size])

    def _summarise_those_below(self, rows: Floats) -> bool:
        digits = []
        for row in rows:
            match = self.below_top.match(row)
            if match is None or match.may_be_chance:
                return False
            digits.append(match.digits)
        is_sure = min(digits) >= _NEEDED_FOR_EACH_ROW and sum(digits) >= _NEEDED_ELSEWHERE
        return is_sure and self.below_top.rows >= 5 and not self._is_dead_scan(rows[0])

    def _is_dead_scan(self, row: Floats) -> bool:
        """Tell whether a row is a flat spectrum, which can equal a rounded statistic in every column.

        The only summary that is really flat is a count.
        """
        is_flat = len(self.predictors) == _COLUMNS_COMPARED and np.ptp(row[:_COLUMNS_COMPARED]) == 0
        return is_flat and row[0] not in (self.group.rows, self.whole.rows)

    def _add_samples(self, values: Floats) -> None:
        room = _MOST_ON_TOP - len(self.top)
        self.top = np.concatenate([self.top, values[:room]])
        self.below_top.add(values[room:])
        self.with_header.add(values)
        self.whole.add(values)
        if self.group is not self.whole:
            self.group.add(values)

    def _find_summaries(self, values: Floats, patterns: list[RowPattern], at_foot: bool) -> _Summaries | None:
        """Find the summaries that these rows start with, of the last group or else of all samples."""
        odd = [self.labels.oddness(pattern, self.whole.rows) for pattern in patterns]
        if self.whole.rows < 2 or (not odd[0] and self._is_dead_scan(values[0])):
            return None
        scopes = [self.group]
        if self.group is not self.whole and (at_foot or odd[0]):
            scopes.append(self.whole)

        found = _Summaries()
        for row, pattern, oddness in zip(values, patterns, odd, strict=True):
            is_first = found.size == 0
            match = self._best_match(row, scopes, oddness, at_foot, is_first)
            if match is not None and match.digits + oddness >= _NEEDED_FOR_EACH_ROW:
                is_doubtful = match.may_be_chance or match.statistic in found.statistics
                if is_doubtful and not oddness and found.value_digits < _NEEDED_WITHOUT_LABEL:
                    break
                is_first_labelled = oddness and not is_first and not any(odd[: found.size])
                if is_first_labelled and found.value_digits < _NEEDED_ELSEWHERE:
                    return None  # the rows before the labelled summaries agreed by chance
                found.statistics.add(match.statistic)
                found.value_digits += match.digits
                found.label_digits = max(found.label_digits, oddness)
                found.anchored |= match.uses_every_row or is_first
            elif oddness and _is_title_or_lone_figure(row, is_first):
                pass  # it goes with the summaries, and is no evidence
            elif at_foot and self._is_unlike_a_sample(row, oddness, patterns.count(pattern), is_first):
                found.unexplained.append(found.size)
                if oddness and len(row) > 1 and self.whole.resembles(row):  # a statistic that is out of date
                    found.value_digits += _NEEDED_AT_FOOT
                    found.label_digits = max(found.label_digits, oddness)
                    found.anchored = True
            else:
                break
            found.size += 1
        ends_table = at_foot and found.size == len(values)
        return found if self._is_convincing(found, ends_table) else None

    def _best_match(
        self, row: Floats, scopes: Sequence[RunningStatistics], oddness: float, at_foot: bool, is_first: bool
    ) -> StatisticMatch | None:
        """Match a row in each scope. At the foot, a row that stands apart may also take in the header."""
        matches = list(filter(None, [scope.match(row) for scope in scopes]))
        if matches:
            return max(matches, key=lambda match: match.digits)
        if at_foot and (oddness or self.whole.is_far(row).any()):
            match = self.with_header.match(row)
            if match is not None and (match.uses_every_row or not is_first):
                return match
        return None

    def _is_unlike_a_sample(self, row: Floats, oddness: float, n_labelled_alike: int, is_first: bool) -> bool:
        """Tell whether a row has an odd label of its own, or follows summaries and lies far out."""
        if oddness and n_labelled_alike == 1:
            return True
        if is_first or self.whole.rows < 5:
            return False
        return bool(2 * self.whole.is_far(row).sum() >= len(row))

    def _is_convincing(self, found: _Summaries, ends_table: bool) -> bool:
        if 0 in found.unexplained and not found.anchored:
            return False
        if self.group is self.whole and self.whole.rows < 3 and not found.label_digits:
            return False
        if ends_table:
            needed = _NEEDED_AT_FOOT
        elif found.label_digits:
            needed = _NEEDED_ELSEWHERE
        else:
            needed = _NEEDED_WITHOUT_LABEL
        return found.value_digits + found.label_digits >= needed

    def _leave_out(
        self, batch: Batch, start: int, found: _Summaries, patterns: list[RowPattern]
    ) -> list[int]:
        """Name the summaries, and start a new group. Return the unexplained rows, which stay with a fault."""
        staying = [start + offset for offset in found.unexplained]
        for row in range(start, start + found.size):
            if row in staying:
                batch.faults[row] = Fault(None, _UNEXPLAINED)
            else:
                self.left_out.append(self._name_row(batch, row))
                self.labels.of_summaries.add(patterns[row])
        self.group = RunningStatistics(self.width)
        return staying

    def _name_row(self, batch: Batch, row: int) -> str:
        """Name a summary row by its label, with its number where it has none of its own."""
        texts = [cell_text(batch.cells[column][row]) for column in self.labels.columns]
        label = " ".join(text for text in texts if text and not is_number(text))
        if label and label not in self.left_out[-_MOST_NAMED:]:
            return label
        return f"{label} {self.table.row_name(batch.row_numbers[row])}".strip()


def _is_title_or_lone_figure(row: Floats, is_first: bool) -> bool:
    """Tell whether a row has no numbers or, under a summary, only a few, such as an RMSEP."""
    gaps = np.isnan(row)
    if is_first:
        return bool(gaps.all())
    return bool(2 * gaps.sum() >= len(row))
