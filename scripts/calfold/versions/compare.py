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
    """Describe each key, at any depth, whose value differs between two mappings."""
    for key in {**a, **b}:
        old = a.get(key, "absent")
        new = b.get(key, "absent")
        if isinstance(old, dict) and isinstance(new, dict):
            yield from changes(old, new, f"{prefix}{key}.")
        elif old != new:
            yield f"{prefix}{key}: {old} → {new}"


def software_changes(a: Mapping[str, str], b: Mapping[str, str]) -> Iterator[str]:
    """Describe the changes in the software that both sides record. Older releases recorded less."""
    return (f"{name}: {a[name]} → {b[name]}" for name in a if name in b and a[name] != b[name])


def config_changes(a: Version, b: Version) -> Iterator[str]:
    """Describe the changed settings. Paths are left out, since the data are compared by content."""
    paths = ("data.path:", "data.references.path:", "split.path:")
    return (line for line in changes(a.config(), b.config()) if not line.startswith(paths))


def data_changes(a: Version, b: Version) -> Iterator[str]:
    """Name the changed files and predictors, and the samples that were added, removed, edited or moved."""
    yield from changes(_input_files(a), _input_files(b))
    try:
        old_split = a.split()
        new_split = b.split()
    except InputError as error:
        yield f"the samples cannot be compared: {error}"
        return
    old_names = old_split.calibration.whole_predictors.names
    new_names = new_split.calibration.whole_predictors.names
    if old_names != new_names:
        yield f"predictors: {_describe_predictors(old_names)} → {_describe_predictors(new_names)}"

    old = _samples(old_split, a.manifest["sealed"])
    new = _samples(new_split, b.manifest["sealed"])
    changed = {
        "added": [key for key in new if key not in old],
        "removed": [key for key in old if key not in new],
    }
    for key, facts in old.items():
        for what, value in facts.items():
            if what == "predictors" and old_names != new_names:
                continue
            if key in new and what in new[key] and new[key][what] != value:
                changed.setdefault(f"with a change of {what}", []).append(key)
    for what, keys in changed.items():
        if keys:
            yield f"samples {what} ({len(keys)}): {list_names([sample for sample, _ in keys])}"


def _input_files(version: Version) -> dict[str, str]:
    """Return a short digest of each input file."""
    return {f"{role} file": value[:12] for role, value in version.manifest["digests"]["inputs"].items()}


def _describe_predictors(names: tuple[str, ...]) -> str:
    return f"{len(names)} ({names[0]} to {names[-1]})"


def _samples(split: Split, sealed: bool) -> dict[tuple[str, int], dict[str, Any]]:
    """Return each row's block, predictors and references, by its ID and the occurrence of that ID."""
    rows: list[dict[str, Any]] = [{"block": "excluded"} for _ in split.roster.samples]
    for name, block in (("calibration", split.calibration), ("prediction", split.prediction)):
        references = {} if sealed and name == "prediction" else block.references
        X = block.whole().X
        for index, row in enumerate(block.rows):
            facts = {"block": name, "predictors": X[index].tobytes()}
            for response, values in references.items():
                facts[response] = repr(values[index])  # as text, so that NaN equals NaN
            rows[row - 1] = facts
    seen: Counter[str] = Counter()
    samples = {}
    for sample, facts in zip(split.roster.samples, rows, strict=True):
        samples[sample, seen[sample]] = facts
        seen[sample] += 1
    return samples


def choice_changes(a: Version, b: Version) -> Iterator[str]:
    """Describe each change of a winner, or of a model's preprocessing and setting."""
    return changes(_choices(a), _choices(b))


def _choices(version: Version) -> dict[str, str]:
    """Return each response's winner, then what each model chose."""
    rows = version.table("summary").to_dict("records")
    choices = {f"{row['response']}, winner": row["model"] for row in rows if row["winner"] == "True"}
    for row in rows:
        choice = f"preprocessing {row['preprocessing']} {row['setting']}"
        choices[f"{row['response']}, {row['model']}"] = choice.strip()
    return choices


def metric_changes(a: Version, b: Version) -> Iterator[str]:
    """Describe each change of a verdict or a main metric, and warn where the samples differ."""
    if a.has_table("verdicts") and b.has_table("verdicts"):
        yield from changes(_verdicts(a), _verdicts(b))
    lines = list(_changed_metrics(a, b))
    if lines and _scored_samples(a) != _scored_samples(b):
        yield "Each version is scored on its own samples here, so these do not say which is better."
    yield from lines


def _verdicts(version: Version) -> dict[str, str]:
    return {
        f"{row['response']}, verdict": row["verdict"] for row in version.table("verdicts").to_dict("records")
    }


def _scored_samples(version: Version) -> set[tuple[str | bool, ...]]:
    """Return the block, ID and reference of each sample that a version's metrics count."""
    rows = version.table("predictions")
    held_out = rows["source"].str.startswith("prediction")
    return set(zip(rows["response"], held_out, rows["sample"], rows["reference"], strict=True))


def _changed_metrics(a: Version, b: Version) -> Iterator[str]:
    """Describe each change of a main metric. Of the calibration fit, only RMSEC counts as one."""
    keys = ["response", "model", "source", "metric"]
    both = a.table("metrics").merge(b.table("metrics"), "outer", keys, suffixes=("_a", "_b")).fillna("")
    fitted_only = (both["source"] == "calibration") & (both["metric"] != "RMSEC")
    for row in both[both["metric"].isin(_HEADLINE) & ~fitted_only].to_dict("records"):
        old = float(row["value_a"] or "nan")
        new = float(row["value_b"] or "nan")
        if np.isclose(old, new, rtol=1e-9, atol=1e-12, equal_nan=True):
            continue
        label = ", ".join(row[key] for key in keys)
        unit = row["unit_b"] or row["unit_a"]
        if unit not in ("", "1"):
            label += f" [{unit}]"
        line = f"{label}: {_describe_value(old, row['n_a'])} → {_describe_value(new, row['n_b'])}"
        if np.isfinite(new - old):
            line += f", {new - old:+.3g}"
        yield line


def _describe_value(value: float, n: str) -> str:
    return f"{value:.4g} (n = {n})" if n else "absent"
