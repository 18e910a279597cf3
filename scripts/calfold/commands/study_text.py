"""What `init` and `design` both write into a study file."""

import re
from collections.abc import Iterator
from typing import Any


def flow(value: object) -> str:
    """YAML on one line, quoted wherever any YAML reader might take a name for something else."""
    import yaml

    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return str(yaml.safe_dump(value)).splitlines()[0]
    if re.fullmatch(r"[A-Za-z/][\w./-]*", value) and yaml.safe_load(value) == value:
        return value
    return str(yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1 << 30)).strip()


def goal_lines(config: dict[str, Any]) -> Iterator[str]:
    yield "# To find the best setting, uncomment these. A goal is maximum, minimum or target."
    yield "# optimise:"
    yield "#   goals:"
    yield from (f"#     {flow(name)}: {{goal: maximum}}" for name in config["data"]["responses"])
