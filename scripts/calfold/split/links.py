"""Which rows of a dataset are the same sample, and why."""

from collections.abc import Iterator

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key, list_names, name_key, shorten
from calfold.base.notes import Note
from calfold.base.specimens import (
    identical_rows,
    link_specimens,
    number_by_first_row,
    rows_by_label,
    specimen_means,
)
from calfold.read.dataset import Dataset
from calfold.split.replicates import nearest_with_equal_references, same_stem

# Each reason to link rows, as in "has the same … as".
STEM, NEAREST = "ID stem and reference", "reference and nearly the same spectrum"
_FEWEST_GROUPS = 20  # for intervals and tests to count groups
_LARGE_GROUP = 5  # samples


def group_labels(dataset: Dataset, column: str | None) -> tuple[str, ...]:
    if column is None:
        return ("",) * len(dataset.samples)
    groups = dataset.metadata[find_name(column, dataset.metadata, "data.group")]
    for row, group in enumerate(groups):
        # A blank may be a merged cell that means "as above", so guessing could split a group.
        if not group and row not in dataset.excluded:
            raise InputError(
                f"row {row + 1} (sample {dataset.samples[row]}), column {column}: the group is empty. "
                "Fill it in, or list the sample under data.exclude."
            )
    return groups


def find_links(dataset: Dataset, groups: tuple[str, ...], duplicates: str, rows: Ints) -> dict[str, Ints]:
    """For each reason to link rows, a label that linked rows share. Only `rows` give evidence."""
    links, among = {}, np.arange(len(rows))
    if any(groups):
        links["group"] = number_by_first_row(label_key(groups[row]) or row for row in rows.tolist())
    if duplicates == "together":
        X, Y = dataset.X if len(rows) == len(dataset.X) else dataset.X[rows], _references(dataset)[rows]
        ids = [name_key(dataset.samples[row]) if dataset.has_id[row] else "" for row in rows]
        links["ID"] = number_by_first_row(each or row for row, each in enumerate(ids))
        if spectral := dataset.predictors.kind != "named":
            links["spectrum"] = np.where(np.isfinite(X.sum(axis=1)), identical_rows(X), -1 - among)
        links[STEM] = same_stem(ids, Y)
        if spectral:
            specimens = link_rows(links, among)[1]
            links[NEAREST] = nearest_with_equal_references(X, Y, specimens, links.get("group", 0 * among))
    whole = {why: np.arange(len(groups)) + len(groups) * 2 for why in links}
    for why, labels in links.items():
        whole[why][rows] = labels
    return whole


def link_rows(links: dict[str, Ints], rows: Ints) -> tuple[Ints, Ints]:
    """What stays together among these rows, with their groups and without. No other row may join two."""
    ungrouped = [labels for why, labels in links.items() if why != "group"]
    return link_specimens(list(links.values()), rows), link_specimens(ungrouped, rows)


def are_large(dataset: Dataset, rows: Ints, groups: Ints, samples: Ints) -> bool:
    """Whether the groups are few and of many samples each, such as seasons, and not sets of replicates."""
    count = groups.max() + 1
    if count >= _FEWEST_GROUPS or samples.max() + 1 < _LARGE_GROUP * count:
        return False
    for y in _references(dataset)[rows].T:
        if (measured := np.isfinite(y)).any():
            labels = number_by_first_row(groups[measured].tolist())
            if np.var(y[measured] - specimen_means(y[measured], labels)[labels]) < 0.1 * np.var(y[measured]):
                return False
    return True


def link_notes(dataset: Dataset, links: dict[str, Ints], rows: Ints) -> Iterator[Note]:
    """What was linked without being asked for, and copies of a spectrum that disagree."""
    before: list[Ints] = []
    for why, labels in links.items():
        earlier, specimens = link_specimens(before, rows), link_specimens([*before, labels], rows)
        before.append(labels)
        if why in (STEM, NEAREST) and specimens.max() < earlier.max():
            found = [rows[each] for each in rows_by_label(specimens) if np.ptp(earlier[each])]
            shown = "; ".join(list_names([dataset.samples[row] for row in each], 4) for each in found[:3])
            yield Note(
                "replicates",
                f"Linked as replicates, since they have the same {why}: {sum(map(len, found)):,} rows of "
                f"{len(found):,} sample{'s' * (len(found) > 1)} ({shown}{'; …' * (len(found) > 3)}). "
                "If they are separate samples, set data.duplicates to independent.",
            )
    if "spectrum" in links:
        yield from _conflicts(dataset, [rows[each] for each in rows_by_label(links["spectrum"][rows])])


def _conflicts(dataset: Dataset, copies: list[Ints]) -> Iterator[Note]:
    copies = [rows for rows in copies if len(rows) > 1]
    for response, y in dataset.references.items():
        if found := [rows for rows in copies if np.fmin.reduce(y[rows]) < np.fmax.reduce(y[rows])]:
            names = {row: f"{shorten(dataset.samples[row])} (row {row + 1})" for row in np.concatenate(found)}
            text, sealed = (
                f"Rows with the same spectrum but another reference for {shorten(response)}: "
                + "; ".join(" and ".join(each[row] for row in rows[:4]) for rows in found[:10])
                + f"; and {len(found) - 10:,} more sets" * (len(found) > 10)
                + ". Check whether a spectrum was pasted twice, or a reference mistyped."
                for each in ({row: f"{name} with {y[row]:.10g}" for row, name in names.items()}, names)
            )
            yield Note("duplicates", text, warning=True, when_sealed=sealed)


def _references(dataset: Dataset) -> Floats:
    return np.column_stack(list(dataset.references.values()))
