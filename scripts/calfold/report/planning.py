"""What `calfold design` writes and prints."""

import csv
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calfold.base.errors import InputError
from calfold.base.wording import count
from calfold.designs.plan.sheet import FILE, RunSheet
from calfold.designs.plan.study import estimable
from calfold.report.study_text import flow, goal_lines

_STUDY_FILE = "study.yaml"


def describe_plan(sheet: RunSheet, config: dict[str, Any], folder: Path) -> list[str]:
    """Return the paragraphs for a terminal: the design's size, what it can estimate, and what to do next."""
    size = count(len(sheet.blocks), "run")
    if sheet.request.blocks > 1:
        size += f" in {sheet.request.blocks} blocks"
    paragraphs = [f"A {sheet.kind} design: {size}, in random order."]
    for sentence in estimable(sheet, config):
        paragraphs.append(textwrap.fill(sentence, 100, initial_indent="  ", subsequent_indent="    "))
    paragraphs.append(
        f"Make the runs in the order of {folder / FILE}, and fill it in. "
        f"Then: calfold run {folder / _STUDY_FILE}"
    )
    return paragraphs


def write_plan(sheet: RunSheet, config: dict[str, Any], folder: Path) -> None:
    """Write the run sheet, with an empty column for each response, and the study that analyses it."""
    for path in (folder / FILE, folder / _STUDY_FILE):
        if path.exists():
            raise InputError(f"{path} exists, and may hold results. Move it away, or give another --output.")
    folder.mkdir(parents=True, exist_ok=True)

    columns = sheet.columns()
    for response in config["data"]["responses"]:
        columns[response] = [""] * len(sheet.blocks)
    encoding = "utf-8" if str(columns).isascii() else "utf-8-sig"  # Excel needs the mark
    with (folder / FILE).open("w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*columns.values(), strict=True))
    (folder / _STUDY_FILE).write_text("\n".join(_study_lines(sheet, config)) + "\n", encoding="utf-8")


def _study_lines(sheet: RunSheet, config: dict[str, Any]) -> Iterator[str]:
    yield f"# A {sheet.kind} design. Fill in {FILE}. Then: calfold run {_STUDY_FILE}"
    for name, section in config.items():
        if name in ("data", "models"):
            yield f"{name}:"
            for key, value in section.items():
                yield f"  {flow(key)}: {flow(value)}"
        else:
            yield f"{name}: {flow(section)}"
    yield from goal_lines(config)
