"""What a warning means for its reader."""

import tomllib
from collections.abc import Iterable
from functools import cache

from calfold.report.parts import Worry
from calfold.report.templating import TEMPLATES
from calfold.results.tables.records import Record


@cache
def load_advice() -> dict[str, dict[str, str]]:
    """Return, for each topic of warning, the section with its `evidence` and any `advice`."""
    return tomllib.loads((TEMPLATES / "advice.toml").read_text(encoding="utf-8"))


def with_advice(notes: Iterable[Record], suffix: str = "") -> list[Worry]:
    """Give each warning a link to its evidence, and the first of each topic that topic's advice.

    `suffix` tells one response's sections from another's.
    """
    worries = []
    advised = set()
    for note in notes:
        entry = load_advice().get(note["topic"], {})
        advice = "" if note["topic"] in advised else entry.get("advice", "")
        section = entry.get("evidence", "data") + suffix
        worries.append(Worry(note["text"], advice, section))
        advised.add(note["topic"])
    return worries
