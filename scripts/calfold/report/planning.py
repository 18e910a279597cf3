"""What `calfold design` writes and prints."""

import itertools
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calfold.base.errors import InputError
from calfold.base.wording import count
from calfold.designs.plan.power import WANTED
from calfold.designs.plan.sheet import FILE, RunSheet
from calfold.designs.plan.study import estimable, powers
from calfold.metrics.inference import ALPHA
from calfold.report.study_text import flow, goal_lines

_STUDY_FILE = "study.yaml"
_MOST_POWERS = 60  # terms that are listed


def describe_plan(
    sheet: RunSheet, config: dict[str, Any], folder: Path, noise: float | None, effect: float | None
) -> list[str]:
    """Return the paragraphs for a terminal: the design's size, what it can estimate, and what to do next."""
    size = count(len(sheet.blocks), "run")
    if sheet.request.blocks > 1:
        size += f" in {sheet.request.blocks} blocks"
    paragraphs = [f"{_title(sheet)}: {size}, in random order."]
    if sheet.centre_points == 1:
        paragraphs[0] += " One of them is a centre point."
    elif sheet.centre_points:
        paragraphs[0] += f" {sheet.centre_points} of them are centre points."
    for factor in sheet.space.factors:
        if factor.values:
            paragraphs.append(f"  {factor.name} is taken as a number, not as categories.")
    paragraphs += map(_indented, estimable(sheet, config))
    if noise:
        paragraphs += ["", *_power_lines(sheet, config, noise, effect or 2 * noise), ""]
    paragraphs.append(
        f"Make the runs in the order of {folder / FILE}, and fill it in. "
        f"Then: calfold run {folder / _STUDY_FILE}"
    )
    return paragraphs


def _title(sheet: RunSheet) -> str:
    if sheet.model is None:
        return f"A {sheet.kind} design"
    optimal = "A D-optimal" if sheet.request.criterion in ("D", "d") else "An I-optimal"
    return f"{optimal} mixture design" if sheet.space.parts else f"{optimal} design"


def _indented(sentence: str) -> str:
    return textwrap.fill(sentence, 100, initial_indent="  ", subsequent_indent="    ")


def _power_lines(sheet: RunSheet, config: dict[str, Any], noise: float, effect: float) -> Iterator[str]:
    """Tabulate each term's power for an effect, and the smallest effect that it would find."""
    found, standard_error = powers(sheet, config)
    rows = list(itertools.islice(found, _MOST_POWERS))
    width = max(len("Term"), *(len(row.term) for row in rows))
    yield f"Power for an effect of {effect:g}, with noise of sd {noise:g} and tests at {ALPHA:.0%}:"
    yield f"  {'Term':<{width}}  Power  Smallest effect ({WANTED:.0%} power)"
    for row in rows:
        smallest = float(f"{noise * row.smallest():.3g}")
        yield f"  {row.term:<{width}}  {row.power(effect / noise):>5.0%}  {smallest:>8g}"
    if next(found, None):
        yield f"  Only the first {_MOST_POWERS} terms are listed."
    yield "  An effect is how far a term moves the response within the ranges."
    if standard_error is None:
        yield _indented(
            "Each term is tested beside the main effects alone. A search among terms finds somewhat less."
        )
    else:
        yield f"  Over the region, a fitted mean has a standard error of about {noise * standard_error:.2g}."
        if sheet.space.parts:
            yield "  Judge a mixture by that: its terms are so alike that each alone has little power."
    if not all(row.error_df for row in rows):
        yield "  Where no run is spare, the noise is taken as known: the true power is less."


def write_plan(sheet: RunSheet, config: dict[str, Any], folder: Path) -> None:
    """Write the run sheet, with an empty column for each response, and the study that analyses it."""
    for path in (folder / FILE, folder / _STUDY_FILE):
        if path.exists():
            raise InputError(f"{path} exists, and may hold results. Move it away, or give another --output.")
    folder.mkdir(parents=True, exist_ok=True)

    text = sheet.text(config["data"]["responses"])
    encoding = "utf-8" if text.isascii() else "utf-8-sig"  # Excel needs the mark
    (folder / FILE).write_text(text, encoding=encoding, newline="")
    (folder / _STUDY_FILE).write_text("\n".join(_study_lines(sheet, config)) + "\n", encoding="utf-8")


def _study_lines(sheet: RunSheet, config: dict[str, Any]) -> Iterator[str]:
    yield f"# {_title(sheet)}. Fill in {FILE}. Then: calfold run {_STUDY_FILE}"
    for name, section in config.items():
        if name in ("data", "models"):
            yield f"{name}:"
            for key, value in section.items():
                yield f"  {flow(key)}: {flow(value)}"
        else:
            yield f"{name}: {flow(section)}"
    yield from goal_lines(config)
