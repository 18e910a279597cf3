"""What `calfold augment` prints."""

from pathlib import Path

from calfold.base.wording import count, printable
from calfold.designs.augment.experiment import Experiment, NextRuns
from calfold.designs.augment.sheet import LongerSheet
from calfold.designs.augment.study_file import Change
from calfold.report.formats import wrapped
from calfold.report.study_text import flow


def describe_reasons(runs: NextRuns) -> list[str]:
    """Say what the results show, and what the new runs are for."""
    lines = wrapped(" ".join(runs.reasons))
    if runs.kind is None:
        lines.append("No runs were added. To add some all the same, give --type.")
    return lines


def describe_runs(experiment: Experiment, runs: NextRuns, sheet: LongerSheet) -> list[str]:
    """Show the new runs as a table. Factors that all of them share stand below it."""
    n = len(runs.settings)
    held = [index for index, values in enumerate(runs.settings.T) if n > 1 and len(set(values)) == 1]
    held_names = [experiment.names[index] for index in held]
    columns = [
        list(map(printable, [name, *cells])) for name, cells in sheet.shown.items() if name not in held_names
    ]
    lines = ["", f"Block {printable(sheet.block).removeprefix('block ')}: {count(n, 'run')} ({runs.kind})"]
    if len(columns) > 1:
        widths = [max(map(len, column)) for column in columns]
        for row in zip(*columns, strict=True):
            lines.append("  " + "  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)))
    if held:
        lines += wrapped(f"In all of them, {experiment.in_words(runs.settings[0], held)}.", "  ")
    return [*lines, ""]


def describe_edit(
    study: Path, old_sheet: Path, sheet: Path, changes: list[Change], is_edited: bool
) -> list[str]:
    """Say what was written, any edit that is left to the user, and what to do next."""
    lines = []
    if sheet != old_sheet:
        lines += wrapped(
            f"{old_sheet.name} cannot be appended to safely, and is unchanged. "
            f"All the runs are now in {sheet.name}, beside it: use that from here on."
        )
    if changes and is_edited:
        lines.append(f"{study.name} now has this, with its earlier lines kept as comments:")
    elif changes:
        lines.append(f"{study.name} could not be changed safely. Edit it so that it has this:")
    for section in dict.fromkeys(change.section for change in changes):
        lines.append(f"  {section}:")
        for change in changes:
            if change.section == section and change.value is None:
                lines.append(f"    # no {change.key}")
            elif change.section == section:
                lines.append(f"    {flow(change.key)}: {flow(change.value)}")
    lines.append(
        f"Make the runs, and fill in {sheet.name}. Then: calfold run {study}, or calfold augment {study}"
    )
    return lines
