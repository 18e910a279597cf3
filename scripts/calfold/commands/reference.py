"""The JSON Schema of a study, and the reference page made from it.

Regenerate both with: python -m calfold.commands.reference docs
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from calfold.methods.study import Study
from calfold.preprocessing.declared import StepConfig

Schema = dict[str, Any]  # a JSON Schema, or any node in one

_OPENING = """\
# Config reference

A study is one YAML file. Paths are relative to it, and an unknown key is an error.
`calfold init DATA --response NAME` prints a first one; [data.md](data.md) covers the files that it reads.

`NO`, `001` and, where a name is wanted, `1E5` are text. `1e-3` is a number. A key given twice is an error.
Quote a value that starts with `%` or holds `: ` or ` #`. Anchors and `<<` work.

For completion in an editor, point it at [config.schema.json](config.schema.json). Both files are generated
from the code by `python -m calfold.commands.reference docs`.
"""
_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "`true`, `false`"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


class _WithShorthands(GenerateJsonSchema):
    """Add the shorthands, such as a step's bare name, which an editor sees and pydantic's schema lacks."""

    def function_before_schema(self, schema: Any) -> Schema:
        """Let one item stand for a list of one, and a pair of numbers for a range of wavelengths."""
        full = super().function_before_schema(schema)
        if full.get("type") != "array" or "json_schema_input_schema" in schema:
            return full
        item = full["items"]
        if "$ref" in item:  # wavelength ranges
            pair = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
            item = {"anyOf": [item, pair]}
        if item.get("type") == "array":
            return full
        return {"anyOf": [item, full | {"items": item}]}

    def tuple_schema(self, schema: Any) -> Schema:
        """Let a step be given by its name alone."""
        full = super().tuple_schema(schema)
        if StepConfig.__name__ in full.get("items", {}).get("$ref", ""):
            full["items"] = {"anyOf": [{"enum": list(StepConfig.model_fields)}, full["items"]]}
        return full


def study_schema() -> Schema:
    """Return the JSON Schema of a study file."""
    schema = Study.model_json_schema(schema_generator=_WithShorthands)
    return {"$schema": _WithShorthands.schema_dialect, **schema}


def reference_page(schema: Schema) -> str:
    """Return docs/config.md: a heading, a description and a table of keys for each section."""
    definitions = schema["$defs"]
    lines = [_OPENING]
    for place, section in _sections(schema, "", definitions, set()):
        lines += [_heading(place, section), "", _description(section), ""]
        keys = [key for key in section["properties"] if key != "method"]  # the heading gives the methods
        if keys:
            lines += ["| key | takes | default | meaning |", "|---|---|---|---|"]
            lines += [_table_row(section, key, definitions) for key in keys]
            lines.append("")
    return "\n".join(lines)


def _heading(place: str, section: Schema) -> str:
    if not place:
        return "## Top level"
    if methods := _literal_values(section["properties"].get("method", {})):
        return f"## `{place}`: {', '.join(methods)}"
    return f"## `{place}`"


def _description(node: Schema) -> str:
    return " ".join(node.get("description", "").split())


def _table_row(section: Schema, key: str, definitions: Schema) -> str:
    field = section["properties"][key]
    default = field.get("default")
    if key in section.get("required", ()):
        shown_default = "required"
    elif default is None or isinstance(default, dict):
        shown_default = ""
    else:
        shown_default = f"`{json.dumps(default)}`"
    meaning = _description(_resolved(field, definitions) | field)  # the field's own, or else its type's
    cells = (f"`{key}`", _describe_type(field, definitions), shown_default, meaning)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _resolved(node: Schema, definitions: Schema) -> Schema:
    """Return the definition that a node refers to, or the node itself."""
    if "$ref" not in node:
        return node
    name = node["$ref"].rpartition("/")[2]
    return dict(definitions[name])


def _alternatives(node: Schema) -> list[Schema]:
    return list(node.get("anyOf") or node.get("oneOf") or [])


def _sections(node: Schema, place: str, definitions: Schema, seen: set[str]) -> Iterator[tuple[str, Schema]]:
    """Yield each section that has keys, once, with the first place where it can stand."""
    if "$ref" in node:
        if node["$ref"] not in seen:
            seen.add(node["$ref"])
            yield from _sections(_resolved(node, definitions), place, definitions, seen)
        return
    if node.get("properties"):
        yield place, node
    for key, field in node.get("properties", {}).items():
        yield from _sections(field, f"{place}.{key}".lstrip("."), definitions, seen)
    for alternative in _alternatives(node):
        yield from _sections(alternative, place, definitions, seen)
    if isinstance(node.get("items"), dict):
        yield from _sections(node["items"], place, definitions, seen)
    if isinstance(node.get("additionalProperties"), dict):
        yield from _sections(node["additionalProperties"], f"{place}.NAME", definitions, seen)


def _literal_values(node: Schema) -> list[str]:
    """Return, as Markdown, the values that a node lists as the only ones allowed."""
    if "enum" in node:
        return [f"`{value}`" for value in node["enum"]]
    if "const" in node:
        return [f"`{node['const']}`"]
    return []


def _describe_type(node: Schema, definitions: Schema) -> str:
    """Say what a key takes, such as "whole number ≥ 1 or list"."""
    if "$ref" in node:
        return "section" if _resolved(node, definitions).get("properties") else "no parameters"
    if values := _literal_values(node):
        return ", ".join(values)
    kinds = []
    for alternative in _alternatives(node):
        if alternative.get("type") != "null":
            kinds += _describe_type(alternative, definitions).split(" or ")
    if kinds:
        return " or ".join(dict.fromkeys(kinds))
    if node.get("type") == "array":
        return "list"
    if isinstance(node.get("additionalProperties"), dict):
        return "mapping by name"
    kind = _TYPES.get(node.get("type", ""), "any")
    bounds = ", ".join(f"{sign} {node[key]:,.12g}" for key, sign in _BOUNDS.items() if key in node)
    return f"{kind} {bounds}".strip()


def generated_files() -> dict[str, str]:
    """Return the text of each generated file in docs/, by its name."""
    schema = study_schema()
    return {
        "config.schema.json": json.dumps(schema, indent=1, ensure_ascii=False) + "\n",
        "config.md": reference_page(schema),
    }


if __name__ == "__main__":
    for name, content in generated_files().items():
        (Path(sys.argv[1]) / name).write_text(content, encoding="utf-8")
