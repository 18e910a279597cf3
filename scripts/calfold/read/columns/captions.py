"""Roles that a run sheet states itself, as in a row "Factor 1, Factor 2, Response 1" above the names."""

import re
from collections.abc import Sequence

from calfold.base.names import name_key
from calfold.read.tables.table import Table

_FACTOR = re.compile(r"((factor|component)[ _]?\d+\b.*)|(factor|input|independent)(s| variables?)?")
_RESULT = re.compile(r"(response[ _]?\d+\b.*)|(response|result|output|dependent)(s| variables?)?")
_SPACE_AFTER_NUMBER = re.compile(r"(?<=\d)[_\s]+")


def find_stated_roles(table: Table) -> tuple[set[int], set[int]]:
    """Return the columns that are called factors and those called results, or none unless there are both."""
    for row in (_spread(table.captions, len(table.headers)), table.headers):
        texts = [_SPACE_AFTER_NUMBER.sub(" ", name_key(text)) for text in row]
        factors = {column for column, text in enumerate(texts) if _FACTOR.fullmatch(text)}
        results = {column for column, text in enumerate(texts) if _RESULT.fullmatch(text)}
        if factors and results:
            return factors, results
    return set(), set()


def _spread(captions: Sequence[str], width: int) -> list[str]:
    """Repeat a plural such as "Responses" over the empty cells to its right, which were merged with it."""
    spread = [*captions, *[""] * (width - len(captions))]
    for column in range(1, len(spread)):
        if not spread[column] and name_key(spread[column - 1]).endswith("s"):
            spread[column] = spread[column - 1]
    return spread
