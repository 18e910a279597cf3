"""Which rows are not labelled like the samples. Only a label's pattern counts, so any language does."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from calfold.base.arrays import Bools, Ints
from calfold.base.names import label_pattern
from calfold.base.specimens import number_by_first_row
from calfold.read.cells.grid import cell_text
from calfold.read.cells.numbers import Decimal, parse_cells
from calfold.read.tables.batch import Batch

_LABEL_COLUMNS = 3


@dataclass(frozen=True)
class RowLabels:
    """Each row's label, and how it compares with the others."""

    texts: list[str]
    patterns: Ints  # a number that like labels share
    is_blank: Bools
    is_odd: Bools  # missing, or unlike the usual ones
    tells_nothing: Bools  # missing as most are, or a word that samples may have too


def read_labels(body: Batch, id_column: int | None, decimal: Decimal) -> RowLabels:
    """Take each row's label from its ID. Where IDs repeat or are absent, the first words join it."""
    parts = [] if id_column is None else [list(map(cell_text, body.cells[id_column]))]
    if not parts or 3 * len(set(parts[0])) < 2 * len(body):
        for column, cells in body.cells.items():
            if column < _LABEL_COLUMNS and column != id_column:
                is_text = np.isnan(parse_cells(cells, decimal)).tolist()
                parts.append(
                    [cell_text(cell) if text else "" for cell, text in zip(cells, is_text, strict=True)]
                )
    texts = [" ".join(words).strip() for words in zip(*parts, strict=True)] or [""] * len(body)
    patterns = list(map(label_pattern, texts))
    if not _usual(patterns):  # codes such as AB12 and XY7 are alike only in having digits
        patterns = ["#" if any(map(str.isdigit, text)) else label_pattern(text) for text in texts]
    usual = _usual(patterns)
    is_blank = np.array([not text for text in texts])
    if usual:
        # A word on consecutive rows, such as a block's name, may head samples or summaries.
        headings = {above for above, below in pairwise(texts) if above and above == below}
        is_unusual = np.array([pattern not in usual for pattern in patterns])
        is_heading = np.array([text in headings for text in texts])
        tells_nothing = (is_blank & ~is_unusual) | (is_heading & is_unusual)
        is_odd = is_unusual & ~is_heading
    else:
        tells_nothing = ~is_blank
        is_odd = is_blank
    if id_column is None:  # an empty cell in a column of words is rather a missing value
        tells_nothing = tells_nothing | is_blank
        is_odd = is_odd & ~is_blank
    return RowLabels(texts, number_by_first_row(patterns), is_blank, is_odd, tells_nothing)


def _usual(patterns: list[str]) -> set[str]:
    """Return the patterns that a third of the rows have. A blank counts only if no label does.

    Some of a pattern's rows must stand together, as samples do and the means of groups do not.
    """
    counts = Counter(patterns)
    together = {above for above, below in pairwise(patterns) if above == below}
    usual = {pattern for pattern in together if 3 * counts[pattern] >= len(patterns)}
    return usual - {""} or usual
