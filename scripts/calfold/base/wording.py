"""Numbers and lists in a sentence."""

import unicodedata
from collections.abc import Iterable

_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")  # controls, lone surrogates, and line and paragraph separators
# The marks that reorder the text after them, and two code points that XML forbids.
_DISRUPTIVE = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


def count(n: float, noun: str) -> str:
    """Write a count with its noun: "1 sample", or "1,200 samples"."""
    if int(n) == 1:
        return f"1 {noun}"
    return f"{int(n):,} {noun}s"


def series(items: Iterable[str], last: str = "and") -> str:
    """Join one or more items as in a sentence: "a, b and c"."""
    *rest, final = items
    return f"{', '.join(rest)} {last} {final}" if rest else final


def printable(text: str) -> str:
    """Put the text on one line, with a blank for whatever would steer a terminal or break XML."""
    if text.isprintable():
        return text
    return "".join(" " if _is_unprintable(character) else character for character in text)


def _is_unprintable(character: str) -> bool:
    return unicodedata.category(character) in _UNPRINTABLE or character in _DISRUPTIVE


def capital(text: str) -> str:
    """Capitalise the first letter, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def amount(value: str, unit: str) -> str:
    """Join a value to its unit, if it has one, so that no line breaks between them."""
    return f"{value}\N{NO-BREAK SPACE}{unit}" if unit else value


def labelled(name: str, unit: str) -> str:
    """Return a name with its unit in brackets, as in "fat (%)", unless it has none or gives it already."""
    if not unit or name.endswith((f"({unit})", f"[{unit}]")):
        return name
    return f"{name} ({unit})"
