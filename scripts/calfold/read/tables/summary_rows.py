"""Leave out rows such as Total, Mean and SD, known by values that follow from the rows above.

Evidence is counted in digits: 4 means that a sample would agree as closely once in 10,000 times.
A label is never read as a word. It counts only by being unlike the samples' labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import label_pattern, list_names
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import is_number, parse_cells
from calfold.read.tables.batch import Batch, Fault
from calfold.read.tables.running_statistics import RunningStatistics
from calfold.read.tables.table import Table

_BLOCK = 24  # the most summary rows in one place
_COLUMNS = 12  # that are compared, both of the predictors and of the others
_LABEL_COLUMNS = 3
_MOST_PATTERNS = 100
_AT_FOOT, _ELSEWHERE, _WITHOUT_LABEL, _IN_BLOCK = 4.0, 5.5, 8.0, 1.5  # digits needed
_ODD_LABEL, _NO_LABEL = 2.0, 3.0  # digits given
_UNEXPLAINED = (
    "this looks like a summary row, but is no usual statistic of the rows above. Delete it, or if it is a "
    "sample, move it up among the others."
)

_Pattern = tuple[str, ...]


def without_summaries(table: Table, numeric: Sequence[int], batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same rows in the same order, less the summaries. The last batch has all notes, and names them."""
    pending = next(batches, None)
    if pending is None:
        return
    search, notes = _Search(table, numeric, pending), pending.notes
    for batch in batches:
        notes += batch.notes
        if len(pending) > 2 * _BLOCK:
            samples, stop = search.samples(pending, len(pending) - _BLOCK)
            yield pending.take(samples)
            pending = pending.take(range(stop, len(pending)))
        pending = pending.followed_by(batch)
    last = pending.take(search.samples(pending, len(pending))[0])
    search.check_top()
    if search.left_out:
        names = list_names(search.left_out, 100)
        notes = (f"Left out of {table.name}, as summaries of the rows above them: {names}.", *notes)
    last.notes = notes
    yield last


@dataclass(frozen=True)
class _Block:
    size: int
    unexplained: list[int]  # offsets of rows that stand among the summaries, but match no statistic


class _Search:
    """Goes through the rows once, and keeps only running statistics of those before."""

    def __init__(self, table: Table, numeric: Sequence[int], first: Batch) -> None:
        self.table = table
        self.predictors = np.linspace(0, len(numeric) - 1, min(len(numeric), _COLUMNS)).astype(int)
        self.others = [column for column in first.cells if table.holds_numbers(column)][:_COLUMNS]
        self.labels = sorted(first.cells, key=lambda c: (table.holds_numbers(c), c))[:_LABEL_COLUMNS]
        width = len(self.predictors) + len(self.others)
        self.whole = RunningStatistics(width, kept=30_000)
        self.group = self.whole  # the samples since the last summary
        self.with_header = RunningStatistics(
            width
        )  # a spreadsheet's AutoSum takes in a header that is a number
        columns = [*(numeric[place] for place in self.predictors), *self.others]
        self.with_header.add(parse_cells([table.headers[c] for c in columns], table.decimal)[None])
        self.below_top = RunningStatistics(width)
        self.top = np.empty((0, width))
        self.seen: list[set[str]] = [set() for _ in range(len(self.labels) + 1)]
        self.seen_together: set[_Pattern] = set()
        self.of_summaries: set[_Pattern] = set()
        self.left_out: list[str] = []

    def samples(self, batch: Batch, stop: int) -> tuple[list[int], int]:
        """The samples among the first rows, and how many rows were judged: `stop`, or to a block's end."""
        others = [parse_cells(batch.cells[column], self.table.decimal) for column in self.others]
        V = np.column_stack([batch.X[:, self.predictors], *others])
        texts = [[label_pattern(str(cell).strip()) for cell in batch.cells[c]] for c in self.labels]
        sound = ["" if row in batch.faults else "sound" for row in range(len(batch))]
        patterns = list(zip(*texts, sound, strict=True))
        final = stop == len(batch)
        samples: list[int] = []
        row = added = 0
        while row < stop:
            pattern = patterns[row]
            new = pattern not in self.seen_together
            at_foot = final and row >= stop - _BLOCK
            early = self.group.rows + row - added <= _BLOCK
            if at_foot or early or (new and self._oddness(pattern, self.whole.rows + row - added)):
                self._add(V[added:row])
                added, ahead = row, slice(row, row + _BLOCK)
                if block := self._find_block(V[ahead], patterns[ahead], at_foot):
                    samples += self._leave_out(batch, row, block, patterns)
                    added = row = row + block.size
                    continue
            if new:
                self._see(pattern)
            samples.append(row)
            row += 1
        self._add(V[added:row])
        return samples, row

    def check_top(self) -> None:
        """Summaries above their samples are known only when those have passed, so they are refused."""
        for size in range(len(self.top), 0, -1):
            matches = takewhile(bool, map(self.below_top.match, self.top[:size]))
            digits = [match.digits for match in matches if match and not match.may_be_chance]
            each = len(digits) == size and min(digits) >= _IN_BLOCK and not self._is_dead_scan(self.top[0])
            if each and self.below_top.rows >= 5 and sum(digits) >= _ELSEWHERE:
                raise InputError(
                    f"{self.table.place(self.table.head[0].number)}: the values summarise the samples below. "
                    "Delete such rows, or move them to the foot of the table."
                )
            self.below_top.add(self.top[size - 1 : size])

    def _is_dead_scan(self, row: Floats) -> bool:
        """A flat spectrum can equal a rounded statistic in every column. Only a count is really flat."""
        is_flat = len(self.predictors) == _COLUMNS and np.ptp(row[:_COLUMNS]) == 0
        return is_flat and row[0] not in (self.group.rows, self.whole.rows)

    def _add(self, V: Floats) -> None:
        room = _BLOCK // 2 - len(self.top)
        self.top = np.concatenate([self.top, V[:room]])
        self.below_top.add(V[room:])
        for tally in {self.whole, self.group, self.with_header}:
            tally.add(V)

    def _see(self, pattern: _Pattern) -> None:
        if len(self.seen_together) < _MOST_PATTERNS**2:
            self.seen_together.add(pattern)
        for seen, text in zip(self.seen, pattern, strict=True):
            if len(seen) < _MOST_PATTERNS or not text:
                seen.add(text)

    def _oddness(self, pattern: _Pattern, rows: int) -> float:
        """The evidence of a label. Where the samples' labels share no pattern, only a gap is odd."""
        odd = _ODD_LABEL * (pattern in self.of_summaries and pattern not in self.seen_together)
        for seen, text in zip(self.seen, pattern, strict=True):
            if text not in seen and (not text or len(seen) < min(rows / 2 + 0.5, _MOST_PATTERNS)):
                odd = max(odd, _ODD_LABEL if text else _NO_LABEL)
        return odd

    def _find_block(self, V: Floats, patterns: list[_Pattern], at_foot: bool) -> _Block | None:
        """The summaries that these rows start with, of the last group or else of all samples."""
        odd = [self._oddness(pattern, self.whole.rows) for pattern in patterns]
        if self.whole.rows < 2 or (not odd[0] and self._is_dead_scan(V[0])):
            return None
        tallies = [self.group] + [self.whole] * (self.group is not self.whole and bool(at_foot or odd[0]))
        digits = label = 0.0
        met: set[int] = set()
        size, unexplained, anchored = 0, [], False
        for row, pattern, oddness in zip(V, patterns, odd, strict=True):
            matches = list(filter(None, (tally.match(row) for tally in tallies)))
            apart = at_foot and not matches and (oddness or self.whole.is_far(row).any())
            if apart and (match := self.with_header.match(row)):
                matches = [match] * (match.uses_every_row or size > 0)
            match = max(matches, key=lambda match: match.digits, default=None)
            if match and match.digits + oddness >= _IN_BLOCK:
                doubtful = match.may_be_chance or match.statistic in met
                if doubtful and not oddness and digits < _WITHOUT_LABEL:
                    break
                met.add(match.statistic)
                if oddness and size and not any(odd[:size]) and digits < _ELSEWHERE:
                    return None  # the rows before the labelled summaries agreed by chance
                digits, label = digits + match.digits, max(label, oddness)
                anchored |= match.uses_every_row or not size
            elif oddness and 2 * np.isnan(row).sum() >= len(row) and (size or np.isnan(row).all()):
                pass  # a title, or a lone figure such as an RMSEP
            elif at_foot and self._is_unlike_a_sample(row, oddness, patterns.count(pattern), size):
                unexplained.append(size)
                if oddness and len(row) > 1 and self.whole.resembles(row):
                    digits, label, anchored = digits + _AT_FOOT, max(label, oddness), True
            else:
                break
            size += 1
        needed = _AT_FOOT if at_foot and size == len(V) else _ELSEWHERE if label else _WITHOUT_LABEL
        too_few = self.group.rows < 3 and self.group is self.whole and not label
        found = digits + label >= needed and (anchored or 0 not in unexplained) and not too_few
        return _Block(size, unexplained) if found else None

    def _is_unlike_a_sample(self, row: Floats, oddness: float, alike: int, after_summaries: int) -> bool:
        far = after_summaries and self.whole.rows >= 5 and 2 * self.whole.is_far(row).sum() >= len(row)
        return bool(far or (oddness and alike == 1))

    def _leave_out(self, batch: Batch, start: int, block: _Block, patterns: list[_Pattern]) -> list[int]:
        """Name the block's rows. Those that stay, with a fault, are returned."""
        stay = [start + offset for offset in block.unexplained]
        for row in range(start, start + block.size):
            if row in stay:
                batch.faults[row] = Fault(None, _UNEXPLAINED)
                continue
            texts = (cell_text(batch.cells[column][row]) for column in self.labels)
            label = " ".join(text for text in texts if text and not is_number(text))
            place = self.table.row_name(batch.numbers[row])
            names_it = label and label not in self.left_out[-100:]
            self.left_out.append(label if names_it else f"{label} {place}".strip())
            self.of_summaries.add(patterns[row])
        self.group = RunningStatistics(self.top.shape[1])
        return stay
