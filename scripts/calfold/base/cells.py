"""Keep users' text from becoming a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"(?![+-]\d+([.,]\d*)?\Z)(\s*[=+\-@]|[\t\r])")  # a plain signed number is safe


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
