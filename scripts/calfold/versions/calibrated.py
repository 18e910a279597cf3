"""The record of which samples have calibrated a version. It outlives the versions themselves."""

from itertools import takewhile
from pathlib import Path

from calfold.base.names import name_key
from calfold.results.scorings import read_rows
from calfold.versions.latest import version_folders

RECORD = "calibrated.csv"


def calibrated_before(home: Path, version: str) -> list[str]:
    """List the samples that calibrated an earlier version: by ID, or else by their digest in samples.csv."""
    earlier = takewhile(lambda row: row["version"] != version, record_with(home, version))
    return sorted({name_key(row["sample"]) for row in earlier} - {""})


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
