"""YAML as a chemist means it: NO and 001 are text, 1e-3 is a number, and no key comes twice."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from calfold.base import limits
from calfold.base.errors import InputError
from calfold.base.names import shorten

Place = tuple[str | int, ...]  # the keys and list indices that lead from the top of a file to a value
_Entries = dict[str, tuple[yaml.Node, yaml.Node]]  # the nodes of each key and its value, by the key's text

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_HINTS = {  # by a phrase in PyYAML's message
    "'\\t'": "Indent with spaces, not tabs.",
    "'`'": "Remove the ``` lines.",
    "cannot start any token": 'Put the value in quotes, as in "%".',
    "unknown escape": "Write paths with /, or in single quotes.",
    "hexadecimal": "Write paths with /, or in single quotes.",
    "mapping values": "Check the indentation, retype any no-break space, and quote a value with a colon.",
}


@dataclass
class Document:
    """The content of a YAML file as plain values, with the line and the spelling of each."""

    name: str
    content: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    spellings: dict[Place, str] = field(default_factory=dict)


def parse_yaml(text: bytes, name: str) -> Document:
    """Parse the bytes of a YAML file. `name` is the file's name, for messages."""
    document = Document(name)
    try:
        _check_depth(text, name)
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{name}, {_describe_syntax_error(error)}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{name}, near character {error.position + 1}: {error.reason}. Save the file as plain UTF-8 text."
        ) from None
    if root is not None:
        document.content = _Builder(document).build(root, ())
    return document


def _describe_syntax_error(error: yaml.MarkedYAMLError) -> str:
    """Give the line, PyYAML's own words and a remedy."""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    problem = error.problem or "not valid YAML"
    if error.context_mark and error.context_mark.line + 1 != line:
        problem += f" ({error.context}, from line {error.context_mark.line + 1})"
    hints = (hint for sign, hint in _HINTS.items() if sign in problem)
    hint = next(hints, "Check the indentation, brackets and quotes.")
    return f"line {line}: {problem}. {hint}"


def _check_depth(text: bytes, name: str) -> None:
    """Refuse deep nesting from the parser's events, before PyYAML composes them by recursion."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader=yaml.BaseLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        _check_size(name, count, depth)


def _check_size(name: str, count: int, depth: int) -> None:
    if count > limits.MAX_CONFIG_VALUES or depth > limits.MAX_CONFIG_DEPTH:
        raise InputError(
            f"{name}: with its aliases written out, the file passes the limit of "
            f"{limits.MAX_CONFIG_VALUES:,} values or {limits.MAX_CONFIG_DEPTH} levels. Simplify it."
        )


def plain_value(text: str) -> object:
    """Return what an unquoted value means: a number, true, false, None, or else the text itself."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


def _line(node: yaml.Node) -> int:
    """Return the line on which a node starts, as an editor counts it."""
    return node.start_mark.line + 1


@dataclass
class _Builder:
    """Turns PyYAML's nodes into plain values, and notes their lines and spellings in the document."""

    document: Document
    count: int = 0  # of the values so far, with every alias written out

    def build(self, node: yaml.Node, place: Place, depth: int = 0) -> Any:
        """Return the value of the node that stands at `place`, with all that it holds."""
        self.count += 1
        _check_size(self.document.name, self.count, depth)
        self.document.lines.setdefault(place, _line(node))
        if isinstance(node, yaml.ScalarNode):
            self.document.spellings[place] = node.value
            return node.value if node.style else plain_value(node.value)  # a style means quotes, or a block
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, index), depth + 1) for index, item in enumerate(node.value)]
        mapping = {}
        for key, value in self._entries(node, depth).values():
            inner = (*place, key.value)
            self.document.lines[inner] = _line(key)
            mapping[key.value] = self.build(value, inner, depth + 1)
        return mapping

    def _entries(self, node: yaml.Node, depth: int) -> _Entries:
        """Return the entries of a mapping. Its own keys win over those that `<<` merges in."""
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, "<< takes a mapping, or a list of them.")
        self.count += 1 + len(node.value)
        _check_size(self.document.name, self.count, depth)
        own: _Entries = {}
        merged: _Entries = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be plain text. Remove its brackets, or quote it.")
            if key.value == "<<" and not key.style:
                others = value.value if isinstance(value, yaml.SequenceNode) else [value]
                for other in others:
                    merged = self._entries(other, depth + 1) | merged  # the earlier mapping wins
            elif key.value in own:
                first, _ = own[key.value]
                raise self._error(key, f'"{shorten(key.value)}" is already on line {_line(first)}. Keep one.')
            else:
                own[key.value] = (key, value)
        return merged | own

    def _error(self, node: yaml.Node, text: str) -> InputError:
        return InputError(f"{self.document.name}, line {_line(node)}: {text}")
