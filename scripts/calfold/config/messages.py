"""Say what pydantic refused in the user's terms: the line, the key and the remedy."""

import re
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from calfold.base.names import shorten, suggest_name
from calfold.config.strict_yaml import Document, Place

_MOST_SHOWN = 5
_MAPPING = "keys with values, written as `key: value`"
_WANTED = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "string": "text",
    "path": "a path",
    "tuple": "a list, such as [a, b]",
    "list": "a list, such as [a, b]",
    "dict": _MAPPING,
    "model": _MAPPING,
}


def locate(content: Any, loc: Place) -> tuple[Place, Any]:
    """Return the place and the value in `content` that a pydantic error's `loc` points to.

    Pydantic also puts the names of a union's members in `loc`. They are no part of the file, and are skipped.
    """
    place: Place = ()
    method_passed = False
    for part in loc:
        if isinstance(content, dict) and content.get("method") == part and not method_passed:
            method_passed = True  # only once: `method: column` has a key that is also named column
        elif _holds(content, part):
            place = (*place, part)
            content = content[part]
            method_passed = False
    return place, content


def _holds(content: Any, part: str | int) -> bool:
    """Tell whether `part` is a key of a mapping, or an index of a list."""
    if isinstance(content, dict):
        return part in content
    return isinstance(content, list) and isinstance(part, int) and part < len(content)


def describe_errors(document: Document, failure: ValidationError, model: type[BaseModel]) -> str:
    """Return a line for each of the first few faults in a study file, from the top down."""
    by_place: dict[Place, list[ErrorDetails]] = {}
    for error in failure.errors(include_url=False):
        place, _ = locate(document.content, error["loc"])
        by_place.setdefault(place, []).append(error)

    # A fault inside a section explains those of the section: a misspelt key is also a missing one.
    enclosing = {place[:length] for place in by_place for length in range(len(place))}
    places = [place for place in by_place if place not in enclosing]
    # So a list with such a fault is one of sections, and its other sections are not meant as text.
    lists = {place[:-1] for place in enclosing if place and isinstance(place[-1], int)}
    places = [place for place in places if place[:-1] not in lists or not _section_for_text(by_place[place])]
    places.sort(key=lambda place: document.lines.get(place, 0))

    messages = []
    for place in places[:_MOST_SHOWN]:
        explanation = _explain(by_place[place], place, document, model)
        messages.append(f"{_describe_place(document, place)}: {explanation}")
    return "\n".join(messages)


def _section_for_text(errors: list[ErrorDetails]) -> bool:
    """Tell whether the only fault is a section of keys where text could stand."""
    return all(error["type"] == "string_type" and isinstance(error["input"], dict) for error in errors)


def _describe_place(document: Document, place: Place) -> str:
    """Name the file, line and key, as in "study.yaml, line 14, models.pls.preprocessing[1]"."""
    line = f"line {document.lines[place]}" if place and place in document.lines else ""
    key = ""
    for part in place:
        key += f"[{part + 1}]" if isinstance(part, int) else f".{shorten(part)}"
    key = key[1:]  # without the first dot
    return ", ".join(text for text in (document.name, line, key) if text)


def _explain(errors: list[ErrorDetails], place: Place, document: Document, model: type[BaseModel]) -> str:
    """Say what is wrong at one place. A key that takes several types has an error for each."""
    error = min(errors, key=_vagueness)
    kind = error["type"]
    context = error.get("ctx", {})
    _, value = locate(document.content, place)
    found = _show(value)

    if kind in ("value_error", "assertion_error"):
        return str(context["error"])
    if kind == "extra_forbidden":
        if isinstance(value, str) and place[-1] != error["loc"][-1]:  # a key written alone, such as snv
            return f"{found} is unknown. {suggest_name(value, _keys(_sections_at(place, model)))}"
        return f"unknown key. {_suggest_key(place, document, model)}"
    if kind == "missing":
        return _ask_for_missing_keys(errors)
    if kind == "union_tag_not_found":
        methods = _methods(_sections_at(place, model))
        return f"add the key method, as in {{method: …}}. Choose from: {', '.join(methods)}."
    if kind == "union_tag_invalid":
        tag = str(context["tag"])
        return f'"{shorten(tag)}" is not a method. {suggest_name(tag, _allowed(context["expected_tags"]))}'
    if len(errors) == 1 and kind == "literal_error" and isinstance(error["input"], str):
        return f"{found} is not allowed. {suggest_name(error['input'], _allowed(context['expected']))}"
    if all(map(_is_wrong_type, errors)):
        return f"found {found}, but this takes {_wanted_types(errors)}."
    if kind in ("too_short", "string_too_short") and not error["input"]:
        return "this is empty. Fill it in."
    return f"found {found}. {error['msg'].replace('Input should', 'It must')}."


def _vagueness(error: ErrorDetails) -> int:
    """Rank an error by how little it tells: our own messages first, and a wrong type last."""
    if error["type"] == "value_error":
        return 0
    return 2 if _is_wrong_type(error) else 1


def _is_wrong_type(error: ErrorDetails) -> bool:
    kind = error["type"]
    basic = kind.split("_")[0] in _WANTED and kind.endswith(("_type", "_parsing", "_from_float"))
    return basic or kind == "literal_error"


def _ask_for_missing_keys(errors: list[ErrorDetails]) -> str:
    keys = dict.fromkeys(str(error["loc"][-1]) for error in errors if error["type"] == "missing")
    noun = "keys" if len(keys) > 1 else "key"
    return f"add the missing {noun} {', '.join(keys)}."


def _wanted_types(errors: list[ErrorDetails]) -> str:
    """Say what a key takes, as in "a whole number or 'auto'"."""
    wanted = []
    for error in errors:
        type_name = error["type"].split("_")[0]
        words = error.get("ctx", {}).get("expected") or _WANTED.get(type_name)
        if words and words not in wanted:
            wanted.append(words)
    return " or ".join(wanted)


def _show(value: object) -> str:
    """Describe a value that was found in the file."""
    if isinstance(value, list):
        return "a list"
    if isinstance(value, dict):
        return "a section of keys"
    if value is None:
        return "nothing"
    return f'"{shorten(str(value))}"'


def _allowed(text: str) -> list[str]:
    """Pick the allowed values out of pydantic's wording, such as "'a', 'b' or 'c'", or "1 or 2"."""
    return re.findall(r"'([^']*)'", text) or re.findall(r"\d+", text)


def _suggest_key(place: Place, document: Document, model: type[BaseModel]) -> str:
    """Return a sentence that says what an unknown key may have been meant as."""
    key = str(place[-1])
    _, parent = locate(document.content, place[:-1])
    sections = _sections_at(place[:-1], model)
    meant = [section for section in sections if parent.get("method") in _methods([section])] or sections
    keys = _keys(meant)

    other_methods = _methods([section for section in sections if key in _fields(section)])
    if other_methods:
        return f"It goes with method {' or '.join(other_methods)}. The keys here are: {', '.join(keys)}."
    if ":" in key:
        return "Put a space after the colon."
    for name, annotation in _fields(meant[0]).items():
        if key in _keys(_sections_in(annotation)):
            return f"It belongs under {name}: indent it there."
    return suggest_name(key, keys)


def _sections_at(place: Place, model: type[BaseModel]) -> list[type[BaseModel]]:
    """List the kinds of section that may stand at a place in the file."""
    sections = [model]
    for part in place:
        inner = []
        for section in sections:
            inner += _sections_in(_fields(section).get(str(part)))
        if inner:  # otherwise the part is a list index, or a name that the user chose
            sections = inner
    return sections


def _sections_in(annotation: Any) -> list[type[BaseModel]]:
    """List the kinds of section that a type annotation mentions, at any depth."""
    sections = []
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        sections.append(annotation)
    for argument in get_args(annotation):
        sections += _sections_in(argument)
    return sections


def _fields(section: type[BaseModel]) -> dict[str, Any]:
    """Map a section's keys, as the user writes them, to their type annotations."""
    return {field.alias or name: field.annotation for name, field in section.model_fields.items()}


def _keys(sections: list[type[BaseModel]]) -> list[str]:
    """List the keys of all these sections."""
    return [key for section in sections for key in _fields(section)]


def _methods(sections: list[type[BaseModel]]) -> list[str]:
    """List the values that `method` may have in these sections."""
    methods: list[str] = []
    for section in sections:
        methods += get_args(_fields(section).get("method"))
    return methods
