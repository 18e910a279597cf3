"""The record of which samples have calibrated a version. It outlives the versions themselves."""

from itertools import takewhile
from pathlib import Path

from calfold.base.names import name_key
from calfold.results.scorings import read_rows
from calfold.versions.latest import version_folders

RECORD = "calibrated.csv"


def calibrated_before(home: Path, version: str) -> list[str]:
    """Samples by ID or, where they have none, by the digest in samples.csv."""
    earlier = takewhile(lambda row: row["version"] != version, record_with(home, version))
    return sorted({name_key(row["sample"]) for row in earlier} - {""})


def record_with(home: Path, version: str) -> list[dict[str, str]]:
    """The record's rows, then those of any version that it lacks, with `version` last."""
    rows = [row for row in read_rows(home / RECORD) if "version" in row and "sample" in row]
    listed, seen = {row["version"] for row in rows}, {row["sample"] for row in rows}
    for folder in sorted(version_folders(home), key=lambda folder: (folder.name == version, folder.name)):
        if folder.name not in listed:
            found = (row for row in read_rows(folder / "samples.csv") if row.get("block") == "calibration")
            new = sorted({row.get("digest") or row.get("sample", "") for row in found} - seen)
            rows += [{"version": folder.name, "sample": sample} for sample in new or [""]]
            seen.update(new)
    return rows
