"""YAML as a chemist means it: NO and 001 are text, 1e-3 is a number, and no key comes twice."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import shorten

Place = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_HINTS = {
    "'\\t'": "Indent with spaces, not tabs.",
    "'`'": "Remove the ``` lines.",
    "cannot start any token": 'Put the value in quotes, as in "%".',
    "unknown escape": "Write paths with /, or in single quotes.",
    "hexadecimal": "Write paths with /, or in single quotes.",
    "mapping values": "Check the indentation, retype any no-break space, and quote a value with a colon.",
}


@dataclass
class Document:
    """Plain values, with the line and the spelling of each."""

    name: str
    content: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    spellings: dict[Place, str] = field(default_factory=dict)


def parse_yaml(text: bytes, name: str) -> Document:
    document = Document(name)
    try:
        _check_depth(text, name)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = error.problem or "not valid YAML"
        if error.context_mark and error.context_mark.line + 1 != line:
            problem += f" ({error.context}, from line {error.context_mark.line + 1})"
        hints = (hint for sign, hint in _HINTS.items() if sign in problem)
        hint = next(hints, "Check the indentation, brackets and quotes.")
        raise InputError(f"{name}, line {line}: {problem}. {hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{name}, near character {error.position + 1}: {error.reason}. Save the file as plain UTF-8 text."
        ) from None
    if root is not None:
        document.content = _Builder(document).build(root, ())
    return document


def _check_depth(text: bytes, name: str) -> None:
    """PyYAML composes by recursion, so deep nesting is refused from its events first."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=yaml.BaseLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        _check_size(name, count, depth)


def _check_size(name: str, count: int, depth: int) -> None:
    if count > limits.MAX_CONFIG_VALUES or depth > limits.MAX_CONFIG_DEPTH:
        raise InputError(
            f"{name}: with its aliases written out, the file passes the limit of "
            f"{limits.MAX_CONFIG_VALUES:,} values or {limits.MAX_CONFIG_DEPTH} levels. Simplify it."
        )


def plain_value(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


@dataclass
class _Builder:
    document: Document
    count: int = 0

    def build(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        self.count += 1
        _check_size(self.document.name, self.count, depth)
        self.document.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            self.document.spellings[place] = node.value
            return node.value if node.style else plain_value(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, index), depth + 1) for index, item in enumerate(node.value)]
        mapping = {}
        for key, value in self._entries(node, depth).values():
            self.document.lines[*place, key.value] = key.start_mark.line + 1
            mapping[key.value] = self.build(value, (*place, key.value), depth + 1)
        return mapping

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's own keys, over those that `<<` merges in."""
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, "<< takes a mapping, or a list of them.")
        self.count += 1 + len(node.value)
        _check_size(self.document.name, self.count, depth)
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text. Remove its brackets, or quote it.")
            if key.value == "<<" and not key.style:
                for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._entries(other, depth + 1) | merged
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                raise self._error(key, f'"{shorten(key.value)}" is already on line {first}. Keep one.')
            else:
                own[key.value] = key, value
        return merged | own

    def _error(self, node: yaml.Node, text: str) -> InputError:
        return InputError(f"{self.document.name}, line {node.start_mark.line + 1}: {text}")
