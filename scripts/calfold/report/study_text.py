"""What `init` and `design` both write into a study file."""

import re
from collections.abc import Iterator
from typing import Any

import yaml


def flow(value: object) -> str:
    """Write a value as YAML on one line, quoted wherever any reader might take a name for something else."""
    if isinstance(value, dict):
        entries = [f"{flow(key)}: {flow(item)}" for key, item in value.items()]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return str(yaml.safe_dump(value)).splitlines()[0]
    if re.fullmatch(r"[A-Za-z/][\w./-]*", value) and yaml.safe_load(value) == value:
        return value
    return str(yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1 << 30)).strip()


def goal_lines(config: dict[str, Any]) -> Iterator[str]:
    """Yield an `optimise` section for the study's responses, as comments."""
    yield "# To find the best setting, uncomment these. A goal is maximum, minimum or target."
    yield "# optimise:"
    yield "#   goals:"
    for name in config["data"]["responses"]:
        yield f"#     {flow(name)}: {{goal: maximum}}"
