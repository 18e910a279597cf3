"""Which rows of a dataset are the same sample, and why."""

from collections.abc import Iterator, Mapping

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
from calfold.base.wording import count
from calfold.read.dataset import Dataset
from calfold.split.agreement import were_set
from calfold.split.replicates import equal_references
from calfold.split.stems import same_stem

# Two of the reasons to link rows, as in "has the same … as".
STEM = "ID stem and reference"
ALIKE = "reference and nearly the same spectrum or place in the table"
_FEWEST_GROUPS = 20  # for intervals and tests to count groups
_LARGE_GROUP = 5  # samples


def group_labels(dataset: Dataset, column: str | None) -> tuple[str, ...]:
    """Return each row's cell in the column `data.group`, or "" for every row if there is no such column."""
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
    """Return, for each reason to link rows, a label for every row of the dataset. Linked rows share one.

    Only `rows` give evidence, and no other row is linked to any.
    """
    links = {}
    for why, labels in _links_among(dataset, groups, duplicates, rows).items():
        links[why] = np.arange(len(groups)) + 2 * len(groups)  # above any label that is in use
        links[why][rows] = labels
    return links


def _links_among(dataset: Dataset, groups: tuple[str, ...], duplicates: str, rows: Ints) -> dict[str, Ints]:
    """Return, for each reason to link rows, a label for each of `rows`."""
    links = {}
    if any(groups):
        # A row with an empty label goes by its own number, and so is linked to none.
        links["group"] = number_by_first_row(label_key(groups[row]) or row for row in rows.tolist())
    if duplicates != "together":
        return links
    X = dataset.X if len(rows) == len(dataset.X) else dataset.X[rows]
    Y = _references(dataset)[rows]
    places = np.arange(len(rows))
    spectral = dataset.predictors.kind != "named"
    ids = [name_key(dataset.samples[row]) if dataset.has_id[row] else "" for row in rows]
    links["ID"] = number_by_first_row(name or place for place, name in enumerate(ids))
    if dataset.reference_ids:
        links["ID among the references"] = number_by_first_row(
            dataset.reference_ids[row] or row for row in rows.tolist()
        )
    if spectral:
        # Flat scans are alike because they failed, and the review names them.
        telling = np.isfinite(X.sum(axis=1)) & (np.ptp(X, axis=1) > 0)
        links["spectrum"] = np.where(telling, identical_rows(X), -1 - places)
    links[STEM] = same_stem(ids, Y)
    if spectral:
        specimens = link_without_groups(links, places)
        group_numbers = links.get("group", np.zeros_like(places))
        by_design = all(were_set(y, ids) for y in Y.T)
        links[ALIKE] = equal_references(X, Y, specimens, group_numbers, by_design)
    return links


def link_with_groups(links: dict[str, Ints], rows: Ints) -> Ints:
    """Number the sets of these rows that stay together for any reason. No other row may join two."""
    return link_specimens(list(links.values()), rows)


def link_without_groups(links: dict[str, Ints], rows: Ints) -> Ints:
    """Number the sets of these rows that stay together for a reason other than their group."""
    return link_specimens([labels for why, labels in links.items() if why != "group"], rows)


def groups_are_large(dataset: Dataset, links: dict[str, Ints], rows: Ints) -> bool:
    """Tell whether the groups are few, with many samples each, as seasons are and replicates are not."""
    groups = link_with_groups(links, rows)
    n_groups = groups.max() + 1
    n_samples = link_without_groups(links, rows).max() + 1
    if n_groups >= _FEWEST_GROUPS or n_samples < _LARGE_GROUP * n_groups:
        return False
    for references in _references(dataset)[rows].T:
        measured = np.isfinite(references)
        if not measured.any():
            continue
        y = references[measured]
        labels = number_by_first_row(groups[measured].tolist())
        within_groups = y - specimen_means(y, labels)[labels]
        if np.var(within_groups) < 0.1 * np.var(y):  # as among replicates
            return False
    return True


def link_notes(dataset: Dataset, links: dict[str, Ints], rows: Ints) -> Iterator[Note]:
    """Name the rows that were linked without being asked for, and copies of a spectrum that disagree."""
    every_link = list(links.values())
    for index, why in enumerate(links):
        if why not in (STEM, ALIKE):
            continue
        before = link_specimens(every_link[:index], rows)
        after = link_specimens(every_link[: index + 1], rows)
        if after.max() < before.max():
            joined = [rows[places] for places in rows_by_label(after) if np.ptp(before[places]) > 0]
            yield _replicates_note(dataset, why, joined)
    if "spectrum" in links:
        copies = [rows[places] for places in rows_by_label(links["spectrum"][rows]) if len(places) > 1]
        yield from _conflict_notes(dataset, copies)


def _replicates_note(dataset: Dataset, why: str, joined: list[Ints]) -> Note:
    """Describe the sets of rows that one reason joined."""
    examples = [list_names([dataset.samples[row] for row in rows], 4) for rows in joined[:3]]
    if len(joined) > 3:
        examples.append("…")
    return Note(
        "replicates",
        f"Linked as replicates, since they have the same {why}: {sum(map(len, joined)):,} rows of "
        f"{count(len(joined), 'sample')} ({'; '.join(examples)}). "
        "If they are separate samples, set data.duplicates to independent.",
    )


def _conflict_notes(dataset: Dataset, copies: list[Ints]) -> Iterator[Note]:
    """Warn, for each response, of the sets of rows with one spectrum whose references differ."""
    for response, y in dataset.references.items():
        conflicts = [rows for rows in copies if np.fmin.reduce(y[rows]) < np.fmax.reduce(y[rows])]
        if not conflicts:
            continue
        names = {row: f"{shorten(dataset.samples[row])} (row {row + 1})" for row in np.concatenate(conflicts)}
        with_references = {row: f"{name} with {y[row]:.10g}" for row, name in names.items()}
        yield Note(
            "duplicates",
            _describe_conflicts(response, conflicts, with_references),
            warning=True,
            when_sealed=_describe_conflicts(response, conflicts, names),
        )


def _describe_conflicts(response: str, conflicts: list[Ints], names: Mapping[int, str]) -> str:
    sets = [" and ".join(names[row] for row in rows[:4]) for rows in conflicts[:10]]
    if len(conflicts) > 10:
        sets.append(f"and {len(conflicts) - 10:,} more sets")
    return (
        f"Rows with the same spectrum but another reference for {shorten(response)}: {'; '.join(sets)}. "
        "Check whether a spectrum was pasted twice, or a reference mistyped."
    )


def _references(dataset: Dataset) -> Floats:
    """Return the references as a matrix (rows, responses)."""
    return np.column_stack(list(dataset.references.values()))
