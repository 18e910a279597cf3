"""What differs between two versions, as lines of text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.split.block import Split
from calfold.versions.stored import Version

_HEADLINE = ("RMSEC", "RMSECV", "RMSEP", "bias", "R2")


def changes(a: Mapping[str, Any], b: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key in {**a, **b}:
        old, new = a.get(key, "absent"), b.get(key, "absent")
        if isinstance(old, dict) and isinstance(new, dict):
            yield from changes(old, new, f"{prefix}{key}.")
        elif old != new:
            yield f"{prefix}{key}: {old} → {new}"


def config_changes(a: Version, b: Version) -> Iterator[str]:
    """A path is left out, since the data are compared by content."""
    paths = ("data.path:", "data.references.path:", "split.path:")
    return (line for line in changes(a.config(), b.config()) if not line.startswith(paths))


def data_changes(a: Version, b: Version) -> Iterator[str]:
    inputs = [
        {f"{role} file": value[:12] for role, value in v.manifest["digests"]["inputs"].items()}
        for v in (a, b)
    ]
    yield from changes(inputs[0], inputs[1])
    try:
        splits = a.split(), b.split()
    except InputError as error:
        yield f"the samples cannot be compared: {error}"
        return
    old, new = map(_samples, splits, (a.manifest["sealed"], b.manifest["sealed"]))
    names = [split.calibration.predictors.names for split in splits]
    if names[0] != names[1]:
        yield f"predictors: {' → '.join(f'{len(each)} ({each[0]} to {each[-1]})' for each in names)}"
    found = {
        "added": [key for key in new if key not in old],
        "removed": [key for key in old if key not in new],
    }
    for key in (key for key in old if key in new):
        for what in (what for what in old[key] if what in new[key] and old[key][what] != new[key][what]):
            if what != "predictors" or names[0] == names[1]:
                found.setdefault(f"with a change of {what}", []).append(key)
    for what, keys in found.items():
        if keys:
            yield f"samples {what} ({len(keys)}): {list_names([sample for sample, _ in keys])}"


def _samples(split: Split, sealed: bool) -> dict[tuple[str, int], dict[str, Any]]:
    """By ID and its occurrence: the block, and the bytes of the row's numbers."""
    rows: list[dict[str, Any]] = [{"block": "excluded"} for _ in split.roster.samples]
    for name, block in (("calibration", split.calibration), ("prediction", split.prediction)):
        references = {} if sealed and name == "prediction" else block.references
        for index, row in enumerate(block.rows):
            rows[row - 1] = {"block": name, "predictors": block.X[index].tobytes()}
            rows[row - 1] |= {response: repr(values[index]) for response, values in references.items()}
    seen: Counter[str] = Counter()
    keys = []
    for sample in split.roster.samples:
        keys.append((sample, seen[sample]))
        seen[sample] += 1
    return dict(zip(keys, rows, strict=True))


def choice_changes(a: Version, b: Version) -> Iterator[str]:
    def choices(version: Version) -> dict[str, str]:
        rows = version.table("summary").to_dict("records")
        found = {f"{row['response']}, winner": row["model"] for row in rows if row["winner"] == "True"}
        for row in rows:
            choice = f"preprocessing {row['preprocessing']} {row['setting']}"
            found[f"{row['response']}, {row['model']}"] = choice.strip()
        return found

    return changes(choices(a), choices(b))


def metric_changes(a: Version, b: Version) -> Iterator[str]:
    keys = ["response", "model", "source", "metric"]
    both = a.table("metrics").merge(b.table("metrics"), "outer", keys, suffixes=("_a", "_b")).fillna("")
    fitted_only = (both["source"] == "calibration") & (both["metric"] != "RMSEC")
    for row in both[both["metric"].isin(_HEADLINE) & ~fitted_only].to_dict("records"):
        old, new = (float(row[f"value_{side}"] or "nan") for side in "ab")
        if not np.isclose(old, new, rtol=1e-9, atol=1e-12, equal_nan=True):
            shown = [
                f"{value:.4g} (n = {row[f'n_{side}']})" if row[f"n_{side}"] else "absent"
                for value, side in ((old, "a"), (new, "b"))
            ]
            unit = f" [{unit}]" if (unit := row["unit_b"] or row["unit_a"]) not in ("", "1") else ""
            change = f", {new - old:+.3g}" if np.isfinite(new - old) else ""
            yield f"{', '.join(row[key] for key in keys)}{unit}: {' → '.join(shown)}{change}"
