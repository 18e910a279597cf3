"""The record of each time that a prediction block was scored."""

import csv
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Scoring = dict[str, str]  # a row of scorings.csv

_KEPT = 32


@dataclass(frozen=True)
class Provenance:
    """What the results say of their making, and of the versions before them."""

    version: str
    libraries: dict[str, str]
    configuration: str = ""  # a digest of all that could sway a score
    scorings: Sequence[Scoring] = ()
    calibrated: Sequence[str] = ()


def fingerprint(samples: Sequence[str], references: Sequence[float]) -> str:
    """The smallest hashes of the (ID, reference) pairs. Dropping a few samples changes few of them."""
    pairs = zip(samples, references, strict=True)
    return " ".join(sorted({hashlib.sha256(repr(pair).encode()).hexdigest()[:8] for pair in pairs})[:_KEPT])


def count_configurations(history: Sequence[Scoring], samples: str, configuration: str) -> int:
    """This configuration and the earlier ones whose block shares about half its samples, or more."""
    own, found = set(samples.split()), {configuration}
    for row in history:
        if 2 * len(own & (other := set(row["samples"].split()))) >= min(len(own), len(other)):
            found.add(row["configuration"])
    return len(found)


def read_rows(path: Path) -> list[dict[str, str]]:
    """Of a record that may be absent, or have been saved from a spreadsheet."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def read_scorings(path: Path) -> list[Scoring]:
    return [row for row in read_rows(path) if row.get("samples") and row.get("configuration")]
