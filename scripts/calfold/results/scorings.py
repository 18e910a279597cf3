"""The record of each time that a prediction block was scored."""

import csv
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Scoring = dict[str, str]  # a row of scorings.csv

_HASHES_KEPT = 32


@dataclass(frozen=True)
class Provenance:
    """What the results say of their making, and of the versions before them."""

    version: str
    libraries: dict[str, str]
    configuration: str = ""  # a digest of the settings that could sway a score, without the data
    scorings: Sequence[Scoring] = ()
    calibrated: Sequence[str] = ()  # the samples that calibrated an earlier version
    chosen_on: Sequence[str] = ()  # those of them that did so before the configuration last changed


def fingerprint(samples: Sequence[str], references: Sequence[float]) -> str:
    """Identify a block by the smallest hashes of its (ID, reference) pairs.

    Dropping a few samples changes few of them.
    """
    pairs = zip(samples, references, strict=True)
    hashes = {hashlib.sha256(repr(pair).encode()).hexdigest()[:8] for pair in pairs}
    return " ".join(sorted(hashes)[:_HASHES_KEPT])


def count_configurations(history: Sequence[Scoring], samples: str, configuration: str) -> int:
    """Count this configuration, and the earlier ones whose block shares about half its samples, or more."""
    hashes = set(samples.split())
    configurations = {configuration}
    for row in history:
        earlier = set(row["samples"].split())
        if 2 * len(hashes & earlier) >= min(len(hashes), len(earlier)):
            configurations.add(row["configuration"])
    return len(configurations)


def read_rows(path: Path) -> list[dict[str, str]]:
    """Read a CSV file that may be absent, or have been saved from a spreadsheet."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def read_scorings(path: Path) -> list[Scoring]:
    """Read the earlier scorings of a study, passing over any row that is not whole."""
    return [row for row in read_rows(path) if row.get("samples") and row.get("configuration")]
