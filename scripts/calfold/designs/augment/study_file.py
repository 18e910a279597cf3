"""Change entries of a study file, and lose nothing: the lines that give way stay as comments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from calfold.base.errors import InputError
from calfold.config.strict_yaml import parse_yaml
from calfold.validate.dry_run import Config


@dataclass(frozen=True)
class Change:
    """A new value for one entry of a section."""

    section: str
    key: str
    value: Any  # None removes the entry

    def applied(self, config: Config) -> Config:
        """Return a study's content with this change."""
        section = config[self.section] | {self.key: self.value}
        if self.value is None:
            del section[self.key]
        return config | {self.section: section}


def with_changes(content: bytes, changes: list[Change], flow: Callable[[object], str]) -> bytes | None:
    """Return a study file with these changes, or None if they cannot be made safely.

    `flow` writes a value as YAML on one line.
    """
    try:
        text = content.decode("utf-8")
        wanted = parse_yaml(content, "study").content
        for change in changes:
            wanted = change.applied(wanted)
            text = _rewrite(text, change, wanted[change.section], flow)
        changed = text.encode("utf-8")
        return changed if parse_yaml(changed, "study").content == wanted else None
    except (
        UnicodeError,
        LookupError,
        InputError,
        yaml.YAMLError,
    ):  # such as with anchors, or all on one line
        return None


def _rewrite(text: str, change: Change, section: dict[str, Any], flow: Callable[[object], str]) -> str:
    """Comment out an entry and write it anew below. A section in brackets is written anew as a whole."""
    document = yaml.compose(text, Loader=yaml.BaseLoader)
    assert document is not None
    key, value = _entries(document)[change.section]
    entries = _entries(value)
    new = [] if change.value is None else [f"{flow(change.key)}: {flow(change.value)}"]
    is_replaced = True
    if value.flow_style:
        new = [f"{change.section}:", *(f"  {flow(name)}: {flow(each)}" for name, each in section.items())]
    elif change.key in entries:
        key, value = entries[change.key]
    else:
        key, value = list(entries.values())[-1]
        is_replaced = False

    lines = text.splitlines(keepends=True)
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = " " * key.start_mark.column
    last = _last_line(value)
    if is_replaced:
        for number in range(key.start_mark.line, last + 1):
            lines[number] = f"{indent}# {lines[number].removeprefix(indent)}"
    if not lines[last].endswith("\n"):
        lines[last] += newline
    lines[last + 1 : last + 1] = [f"{indent}{line}{newline}" for line in new]
    return "".join(lines)


def _entries(mapping: yaml.Node) -> dict[str, tuple[yaml.Node, Any]]:
    return {key.value: (key, value) for key, value in mapping.value}


def _last_line(node: yaml.Node) -> int:
    """Return the index of a value's last line. PyYAML ends an indented one where the next starts."""
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        return _last_line(node.value[-1][1])
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return _last_line(node.value[-1])
    return node.end_mark.line
