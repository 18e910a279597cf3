"""The record of which samples have calibrated a version. It outlives the versions themselves."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from calfold.base.names import name_key
from calfold.results.scorings import Scoring, read_rows
from calfold.versions.latest import version_folders

RECORD = "calibrated.csv"


def calibrated_before(home: Path, version: str) -> list[str]:
    """List the samples that calibrated an earlier version: by ID, or else by their digest in samples.csv."""
    return _samples(_earlier_rows(home, version))


def calibrated_before_change(
    home: Path, version: str, scorings: Sequence[Scoring], configuration: str
) -> list[str]:
    """List the samples that had calibrated by the last version of another configuration.

    Only these can have swayed a choice of settings. A version without `scorings`, such as a sealed one, may
    have had any configuration.
    """
    alike = {row.get("version") for row in scorings if row["configuration"] == configuration}
    rows = _earlier_rows(home, version)
    while rows and rows[-1]["version"] in alike:
        rows.pop()
    return _samples(rows)


def _earlier_rows(home: Path, version: str) -> list[dict[str, str]]:
    return list(takewhile(lambda row: row["version"] != version, record_with(home, version)))


def _samples(rows: Sequence[dict[str, str]]) -> list[str]:
    return sorted({name_key(row["sample"]) for row in rows} - {""})


def record_with(home: Path, version: str) -> list[dict[str, str]]:
    """Return the record's rows, then those of any version that it lacks, with `version` last.

    A sample is listed once, under the first version that it calibrated.
    """
    rows = [row for row in read_rows(home / RECORD) if "version" in row and "sample" in row]
    recorded_versions = {row["version"] for row in rows}
    recorded_samples = {row["sample"] for row in rows}
    for folder in sorted(version_folders(home), key=lambda folder: (folder.name == version, folder.name)):
        if folder.name in recorded_versions:
            continue
        new = sorted(_calibration_samples(folder) - recorded_samples)
        # A version that brings no new sample gets an empty row, which keeps its place in the order.
        rows += [{"version": folder.name, "sample": sample} for sample in new or [""]]
        recorded_samples.update(new)
    return rows


def _calibration_samples(version: Path) -> set[str]:
    rows = [row for row in read_rows(version / "samples.csv") if row.get("block") == "calibration"]
    return {row.get("digest") or row.get("sample", "") for row in rows}
