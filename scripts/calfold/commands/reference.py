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

Schema = dict[str, Any]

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
    """Pydantic describes a value after its shorthand is written out; an editor sees it before."""

    def function_before_schema(self, schema: Any) -> Schema:
        full = super().function_before_schema(schema)
        if full.get("type") != "array" or "json_schema_input_schema" in schema:
            return full
        item = full["items"]
        if "$ref" in item:  # wavelength ranges
            pair = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
            item = {"anyOf": [item, pair]}
        return full if item.get("type") == "array" else {"anyOf": [item, full | {"items": item}]}

    def tuple_schema(self, schema: Any) -> Schema:
        full = super().tuple_schema(schema)
        if StepConfig.__name__ in full.get("items", {}).get("$ref", ""):
            full["items"] = {"anyOf": [{"enum": list(StepConfig.model_fields)}, full["items"]]}
        return full


def study_schema() -> Schema:
    schema = Study.model_json_schema(schema_generator=_WithShorthands)
    return {"$schema": _WithShorthands.schema_dialect, **schema}


def reference_page(schema: Schema) -> str:
    lines = [_OPENING]
    for place, section in _sections(schema, "", schema["$defs"], {}):
        methods = _values(section["properties"].get("method", {}))
        lines += [
            f"## `{place}`" + f": {', '.join(methods)}" * bool(methods) if place else "## Top level",
            "",
        ]
        lines += [" ".join(section.get("description", "").split()), ""]
        if list(section["properties"]) == ["method"]:
            continue
        lines += ["| key | takes | default | meaning |", "|---|---|---|---|"]
        for key, field in section["properties"].items():
            if key == "method":
                continue
            default = field.get("default")
            described = _resolved(field, schema["$defs"]) | field
            shown = "" if default is None or isinstance(default, dict) else f"`{json.dumps(default)}`"
            cells = (
                f"`{key}`",
                _takes(field, schema["$defs"]),
                "required" if key in section.get("required", ()) else shown,
                " ".join(described.get("description", "").split()),
            )
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


def _resolved(node: Schema, definitions: Schema) -> Schema:
    return dict(definitions[node["$ref"].rpartition("/")[2]]) if "$ref" in node else node


def _options(node: Schema) -> list[Schema]:
    return list(node.get("anyOf") or node.get("oneOf") or [])


def _sections(
    node: Schema, place: str, definitions: Schema, seen: dict[str, str]
) -> Iterator[tuple[str, Schema]]:
    """Each section that has keys, once, at the first place where it can stand."""
    if "$ref" in node:
        if node["$ref"] not in seen:
            seen[node["$ref"]] = place
            yield from _sections(_resolved(node, definitions), place, definitions, seen)
        return
    if node.get("properties"):
        yield place, node
    for key, field in node.get("properties", {}).items():
        yield from _sections(field, f"{place}.{key}".lstrip("."), definitions, seen)
    for option in _options(node):
        yield from _sections(option, place, definitions, seen)
    for inner, suffix in ((node.get("items"), ""), (node.get("additionalProperties"), ".NAME")):
        if isinstance(inner, dict):
            yield from _sections(inner, place + suffix, definitions, seen)


def _values(node: Schema) -> list[str]:
    return [f"`{value}`" for value in node.get("enum", [node["const"]] if "const" in node else [])]


def _takes(node: Schema, definitions: Schema) -> str:
    if "$ref" in node:
        return "section" if _resolved(node, definitions).get("properties") else "no parameters"
    if values := _values(node):
        return ", ".join(values)
    if takes := [_takes(option, definitions) for option in _options(node) if option.get("type") != "null"]:
        return " or ".join(dict.fromkeys(" or ".join(takes).split(" or ")))
    if node.get("type") == "array":
        return "list"
    if isinstance(node.get("additionalProperties"), dict):
        return "mapping by name"
    bounds = ", ".join(f"{sign} {node[key]:,.12g}" for key, sign in _BOUNDS.items() if key in node)
    return f"{_TYPES.get(node.get('type', ''), 'any')} {bounds}".strip()


def generated_files() -> dict[str, str]:
    schema = study_schema()
    return {
        "config.schema.json": json.dumps(schema, indent=1, ensure_ascii=False) + "\n",
        "config.md": reference_page(schema),
    }


if __name__ == "__main__":
    for name, content in generated_files().items():
        (Path(sys.argv[1]) / name).write_text(content, encoding="utf-8")
