"""Keep users' text from becoming a formula, or anything else, when a spreadsheet opens a CSV file."""

import re

from calfold.base.names import MISSING_MARKS, name_key

_FORMULA = re.compile(r"(?![+-]\d+([.,]\d*)?\Z)(\s*[=+\-@]|[\t\r])")  # a plain signed number is safe
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,11})(\.\d{1,12})?", re.ASCII)
_MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*+"
# A digit among signs, months and the letters of 1e3 or 9 pm: it may be taken for a number, a date or a time.
_NUMBER_LIKE = re.compile(rf"(?=.*\d)([\W\d]|(?<=[\d.])[et](?=[-+\d])|{_MONTH}|(?<=[\d ])[ap]m?$)+", re.I)
_WORDS = frozenset(["true", "false", "none"])  # which spreadsheets or pandas take for values


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Leave other cells alone."""
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell


def is_plain_number(text: str) -> bool:
    """Tell whether text is a number such as 20 or -0.5, and not a code such as 01 or 1e3."""
    return bool(_PLAIN_NUMBER.fullmatch(text))


def is_rewritten(text: str) -> bool:
    """Tell whether a spreadsheet may take text for a formula, a number or a date, and save it otherwise."""
    if is_plain_number(text):
        return text != f"{float(text):.15g}"
    return bool(_FORMULA.match(text) or _NUMBER_LIKE.fullmatch(text) or text.startswith("#"))


def level_cell(level: str) -> str:
    """Write a factor's level for a run sheet, after an apostrophe if it could be taken for anything else."""
    key = name_key(level)
    return f"'{level}" if is_rewritten(level) or key in _WORDS or key in MISSING_MARKS else level


def cell_level(cell: str) -> str:
    """Return the level that `level_cell` wrote."""
    return cell[1:] if cell[1:] and level_cell(cell[1:]) == cell else cell
