"""What a warning means for its reader."""

import tomllib
from collections.abc import Iterable
from functools import cache

from calfold.report.parts import Worry
from calfold.report.templating import TEMPLATES
from calfold.results.tables.records import Record


@cache
def load_advice() -> dict[str, dict[str, str]]:
    return tomllib.loads((TEMPLATES / "advice.toml").read_text(encoding="utf-8"))


def explain(notes: Iterable[Record], suffix: str = "") -> list[Worry]:
    """A topic's advice is given once. `suffix` tells one response's sections from another's."""
    worries, seen = [], set()
    for note in notes:
        entry = load_advice().get(note["topic"], {})
        advice = "" if note["topic"] in seen else entry.get("advice", "")
        worries.append(Worry(note["text"], advice, entry.get("evidence", "data") + suffix))
        seen.add(note["topic"])
    return worries
