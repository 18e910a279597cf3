"""Numbers and lists in a sentence."""

from collections.abc import Iterable


def count(n: float, noun: str) -> str:
    return f"{int(n):,} {noun}{'s' * (int(n) != 1)}"


def series(items: Iterable[str], last: str = "and") -> str:
    *rest, final = items
    return f"{', '.join(rest)} {last} {final}" if rest else final
