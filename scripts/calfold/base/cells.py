"""Keep users' text from becoming a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"(?![+-]\d+([.,]\d*)?\Z)(\s*[=+\-@]|[\t\r])")  # a plain signed number is safe


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Leave other cells alone."""
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell
