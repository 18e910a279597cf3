"""Say what pydantic refused in the user's terms: the line, the key and the remedy."""

import re
from collections.abc import Iterator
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
    """The place and value that an error points to. Pydantic also puts union members' names in `loc`."""
    place: Place = ()
    tag_passed = False
    for part in loc:
        if isinstance(content, dict) and content.get("method") == part and not tag_passed:
            tag_passed = True
        elif (isinstance(content, dict) and part in content) or (
            isinstance(content, list) and isinstance(part, int) and part < len(content)
        ):
            place, content, tag_passed = (*place, part), content[part], False  # type: ignore[index]
    return place, content


def describe_errors(document: Document, failure: ValidationError, model: type[BaseModel]) -> str:
    by_place: dict[Place, list[ErrorDetails]] = {}
    for error in failure.errors(include_url=False):
        by_place.setdefault(locate(document.content, error["loc"])[0], []).append(error)
    # A fault inside a section explains those of the section: a misspelt key is also a missing one.
    outer = {place[:length] for place in by_place for length in range(len(place))}
    places = sorted((p for p in by_place if p not in outer), key=lambda p: document.lines.get(p, 0))
    messages = []
    for place in places[:_MOST_SHOWN]:
        line = f"line {document.lines[place]}" if place and place in document.lines else ""
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{shorten(part)}" for part in place)
        where = ", ".join(filter(None, (document.name, line, key[1:])))
        messages.append(f"{where}: {_explain(by_place[place], place, document, model)}")
    return "\n".join(messages)


def _explain(errors: list[ErrorDetails], place: Place, document: Document, model: type[BaseModel]) -> str:
    error = min(errors, key=lambda error: _is_wrong_type(error) + (error["type"] != "value_error"))
    kind, context = error["type"], error.get("ctx", {})
    value = locate(document.content, place)[1]
    found = _show(value)
    if kind in ("value_error", "assertion_error"):
        return str(context["error"])
    if kind == "extra_forbidden":
        if not isinstance(value, str) or place[-1] == error["loc"][-1]:
            return f"unknown key. {_suggest_key(place, document, model)}"
        names = [name for section in _sections_at(place, model) for name in _fields(section)]
        return f"{found} is unknown. {suggest_name(value, names)}"  # a key written alone, such as snv
    if kind == "missing":
        keys = dict.fromkeys(str(error["loc"][-1]) for error in errors if error["type"] == "missing")
        return f"add the missing key{'s' * (len(keys) > 1)} {', '.join(keys)}."
    if kind == "union_tag_not_found":
        methods = [method for section in _sections_at(place, model) for method in _methods(section)]
        return f"add the key method, as in {{method: …}}. Choose from: {', '.join(methods)}."
    if kind == "union_tag_invalid":
        tag = str(context["tag"])
        return f'"{shorten(tag)}" is not a method. {suggest_name(tag, _quoted(context["expected_tags"]))}'
    if len(errors) == 1 and kind == "literal_error" and isinstance(error["input"], str):
        return f"{found} is not allowed. {suggest_name(error['input'], _quoted(context['expected']))}"
    if all(map(_is_wrong_type, errors)):
        wanted = (e.get("ctx", {}).get("expected") or _WANTED.get(e["type"].split("_")[0]) for e in errors)
        return f"found {found}, but this takes {' or '.join(dict.fromkeys(filter(None, wanted)))}."
    if kind in ("too_short", "string_too_short") and not error["input"]:
        return "this is empty. Fill it in."
    return f"found {found}. {error['msg'].replace('Input should', 'It must')}."


def _is_wrong_type(error: ErrorDetails) -> bool:
    kind = error["type"]
    basic = kind.split("_")[0] in _WANTED and kind.endswith(("_type", "_parsing", "_from_float"))
    return basic or kind == "literal_error"


def _show(value: object) -> str:
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a section of keys"
    return "nothing" if value is None else f'"{shorten(str(value))}"'


def _quoted(text: str) -> list[str]:
    return re.findall(r"'([^']*)'", text) or re.findall(r"\d+", text)


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)


def _fields(section: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in section.model_fields.items()}


def _methods(section: type[BaseModel]) -> tuple[str, ...]:
    return get_args(_fields(section).get("method"))


def _sections_at(place: Place, model: type[BaseModel]) -> list[type[BaseModel]]:
    sections = [model]
    for part in place:  # a part that is no field is a list index, or a name that the user chose
        inner = [inner for section in sections for inner in _sections(_fields(section).get(str(part)))]
        sections = inner or sections
    return sections


def _suggest_key(place: Place, document: Document, model: type[BaseModel]) -> str:
    key, parent = str(place[-1]), locate(document.content, place[:-1])[1]
    sections = _sections_at(place[:-1], model)
    meant = [section for section in sections if parent.get("method") in _methods(section)] or sections
    keys = [name for section in meant for name in _fields(section)]
    others = [method for section in sections if key in _fields(section) for method in _methods(section)]
    if others:
        return f"It goes with method {' or '.join(others)}. The keys here are: {', '.join(keys)}."
    if ":" in key:
        return "Put a space after the colon."
    for name, annotation in _fields(meant[0]).items():
        if any(key in _fields(inner) for inner in _sections(annotation)):
            return f"It belongs under {name}: indent it there."
    return suggest_name(key, keys)
