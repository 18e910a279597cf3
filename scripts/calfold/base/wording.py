"""Numbers and lists in a sentence."""

import unicodedata
from collections.abc import Iterable

# Controls, lone surrogates, line and paragraph separators; then the marks that reorder the text after them.
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_DISRUPTIVE = {*map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFFFE, 0xFFFF])}


def count(n: float, noun: str) -> str:
    return f"{int(n):,} {noun}{'s' * (int(n) != 1)}"


def series(items: Iterable[str], last: str = "and") -> str:
    *rest, final = items
    return f"{', '.join(rest)} {last} {final}" if rest else final


def printable(text: str) -> str:
    """On one line, and without what would steer a terminal or break XML."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(c) in _UNPRINTABLE or c in _DISRUPTIVE else c for c in text)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def amount(value: str, unit: str) -> str:
    return f"{value}\N{NO-BREAK SPACE}{unit}" if unit else value


def labelled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
