"""Runs that the table itself marks as excluded."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from calfold.base.names import label_key, list_names, name_key, shorten

_OF_A_RUN = r"([ ._-](run|row|point|sample|flag|(in|from|for)[ ._-].*))?\??"
_ASKS_TO_INCLUDE = re.compile(r"incl\w*\.? ?/ ?excl\w*\.?|(incl(uded?)?\.?|used?|keep|valid)" + _OF_A_RUN)
_ASKS_TO_EXCLUDE = re.compile(r"(excl(uded?|usion)?\.?|omit(ted)?|ignored?|discard(ed)?|skip)" + _OF_A_RUN)
_ROW_STATE = re.compile(r"row[ ._-]?states?")
_EXCLUDED_BIT = 2  # of JMP's row state, in which 1 is selected and 4 is hidden
_STATUS = re.compile(r"((row|run)[ ._-]?)?status|comments?|remarks?|notes?|flags?|column \d+")
_ANNOUNCING = (_ASKS_TO_INCLUDE, _ASKS_TO_EXCLUDE, _ROW_STATE, _STATUS)
_YES = re.compile(r"y(es)?|t(rue)?|1|x|\*|✓|✔|ja|oui")
_NO = re.compile(r"no?|f(alse)?|0|nein|non")
_VERB = (
    r"excl(uded?)?|omit(ted)?|ignored?|discard(ed)?|le(ave|ft) out"
    r"|(do not|don['’]t) (use|include|fit)|not (used|included)|invalid"
)
# A clause of its own, as in "leak, excluded" or "Exclude this run", and not "oxygen excluded".
_ORDER = re.compile(
    rf"(^|[,;:.(–-] ?|\b(run|point|sample|please|so|be) )({_VERB})"
    r"($| ?[,;:.!()–-]| (this|it|run|point|sample|from|due|because|as|in|for)\b)"
)


def holds_marks(header: str, cells: Sequence[str]) -> bool:
    """Tell whether a column says which runs count, and so is no factor."""
    return bool(_marked_rows(header, cells)) or bool(_ROW_STATE.fullmatch(name_key(header)))


def find_marked_runs(columns: Mapping[str, Sequence[str]]) -> dict[int, str]:
    """Return the reason for each row that one of these columns marks as excluded."""
    reasons = {}
    for header, cells in columns.items():
        for row in _marked_rows(header, cells):
            reasons[row] = f"marked under {header}: {shorten(cells[row])}"
    return dict(sorted(reasons.items()))


def notes_on_marks(marked: Mapping[int, str], samples: Sequence[str]) -> list[str]:
    """Name the samples that are left out for their marks."""
    by_reason: dict[str, list[str]] = {}
    for row, reason in marked.items():
        by_reason.setdefault(reason, []).append(f"sample {samples[row]}")
    return [f"Left out: {list_names(names)} ({reason})." for reason, names in by_reason.items()]


def _marked_rows(header: str, cells: Sequence[str]) -> list[int]:
    """Find a column's marks. Under a header that does not announce them, they must be rare."""
    key = name_key(header)
    is_announced = any(pattern.fullmatch(key) for pattern in _ANNOUNCING)
    if not is_announced and not re.search(_VERB, " ".join(cells).casefold()):  # spares a look at each cell
        return []
    counts = Counter(cells)
    marks = {cell for cell in counts if _is_mark(key, cell)}
    n_marked = sum(counts[mark] for mark in marks)
    if n_marked == 0 or n_marked == len(cells) or (not is_announced and 5 * n_marked > len(cells)):
        return []
    if key in ("use", "used", "skip") and 3 * n_marked > len(cells):  # a property, as of a used filter
        return []
    return [row for row, cell in enumerate(cells) if cell in marks]


def _is_mark(header: str, cell: str) -> bool:
    text = label_key(cell)
    if _ROW_STATE.fullmatch(header) and text.isdecimal():
        return bool(int(text) & _EXCLUDED_BIT)
    if _ASKS_TO_EXCLUDE.fullmatch(header) and _YES.fullmatch(text):
        return True
    if _ASKS_TO_INCLUDE.fullmatch(header) and _NO.fullmatch(text):
        return True
    return bool(_ORDER.search(text))
