"""What a warning means for its reader."""

import tomllib
from functools import cache

from calfold.report.parts import Worry
from calfold.report.templating import TEMPLATES
from calfold.results.findings import Row


@cache
def load_advice() -> dict[str, dict[str, str]]:
    return tomllib.loads((TEMPLATES / "advice.toml").read_text(encoding="utf-8"))


def worry(note: Row, suffix: str = "") -> Worry:
    """`suffix` tells one response's sections from another's."""
    entry = load_advice().get(note["topic"], {})
    return Worry(note["text"], entry.get("advice", ""), entry.get("evidence", "data") + suffix)
