"""Put the tables of a study together as one dataset, and refuse what is faulty in the rows that are used."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.cells import cell_level
from calfold.base.errors import InputError
from calfold.base.limits import MAX_BY_VALUES
from calfold.base.names import find_name, label_key, name_key
from calfold.config.data import Data
from calfold.read.cells.same_ids import match_ids
from calfold.read.cells.wavelengths import standard_unit
from calfold.read.columns.copies import refuse_copies
from calfold.read.columns.factors import lacks_a_level
from calfold.read.columns.ids import note_on_missing_ids
from calfold.read.columns.input_table import InputTable
from calfold.read.columns.labels import TextColumns
from calfold.read.columns.laboratory_duplicates import average_copied_scans, refuse_other_samples
from calfold.read.columns.marked_runs import find_marked_runs, notes_on_marks
from calfold.read.columns.references import JoinedReferences, join_references
from calfold.read.columns.rows import LIST_AS_MISSING
from calfold.read.columns.seasons import name_seasons
from calfold.read.constraints import with_constraints
from calfold.read.dataset import Dataset, Predictors, level_codes

_EXCLUDE = "Correct it, or list the sample under data.exclude."


def assemble_dataset(data: Data, parts: Sequence[InputTable], reserved: Sequence[str]) -> Dataset:
    """Stack the data and any prediction file, and join the references to them.

    `reserved` names the split, fold and block columns, which must be there.
    """
    main = parts[0]
    samples = name_samples(parts)
    marked = find_marked_runs(_gather_metadata(parts, JoinedReferences()))
    excluded = marked | _find_excluded(data, samples)
    used = [row not in excluded for row in range(len(samples))]
    if not any(used):
        raise InputError(f"{data.path.name}: every sample is excluded. Shorten data.exclude.")
    for part in parts:
        part.rows.check(part.in_use(used), _EXCLUDE)

    X, predictors = _stack_predictors(parts, used)
    joined = JoinedReferences()
    if data.references:
        joined = join_references(data, [part.rows for part in parts], main.responses, used)
        marked = find_marked_runs(joined.metadata) | marked
        excluded = marked | excluded
        used = [row not in excluded for row in range(len(samples))]
    references, notes = _gather_references(data, parts, joined, used)
    metadata = _gather_metadata(parts, joined)
    _check_label_columns(data, reserved, metadata, main.rows.table.name)
    notes = [*_notes_on_reading(data, parts), *joined.notes, *notes, *notes_on_marks(marked, samples)]
    dataset = Dataset(
        X=X,
        predictors=_with_axis_unit(predictors, data),
        samples=samples,
        has_id=np.array([bool(sample) for part in parts for sample in part.rows.ids]),
        references=references,
        metadata=metadata,
        excluded=dict(sorted(excluded.items())),
        n_from_prediction_file=len(samples) - len(main.rows),
        notes=tuple(dict.fromkeys(notes)),
        reference_ids=joined.ids,
        duplicates=joined.duplicates,
    )
    refuse_copies(dataset, data, main.rows.table.name)
    if not data.references:
        dataset = average_copied_scans(dataset)
    refuse_other_samples(dataset, joined.table or main.rows.table.name)
    return with_constraints(dataset, data)


def name_samples(parts: Sequence[InputTable]) -> tuple[str, ...]:
    """Name each row by its ID, or else by its position in its file: "3", "unnamed 3" or "prediction 3"."""
    samples = []
    for part in parts:
        if part is not parts[0]:
            prefix = "prediction "
        elif part.rows.id_column is not None:
            prefix = "unnamed "
        else:
            prefix = ""
        for position, sample in enumerate(part.rows.ids, start=1):
            samples.append(sample or f"{prefix}{position}")
    return tuple(samples)


def _find_excluded(data: Data, samples: Sequence[str]) -> dict[int, str]:
    """Return the reason for each row that data.exclude names."""
    known = dict.fromkeys(samples)
    matches = match_ids(data.exclude, known)
    reasons = {}
    for name, reason in data.exclude.items():
        sample = matches.get(name) or find_name(name, known, f"{data.path.name}, data.exclude")
        reasons[sample] = reason
    return {row: reasons[sample] for row, sample in enumerate(samples) if sample in reasons}


def _stack_predictors(parts: Sequence[InputTable], used: Sequence[bool]) -> tuple[Floats, Predictors]:
    """Return X, with each categorical predictor coded, and the predictors with their levels."""
    chosen = parts[0].chosen
    values = [part.chosen.values(part.rows.body.X) for part in parts]
    X = values[0] if len(parts) == 1 else np.concatenate(values)
    levels = {}
    for name in chosen.categorical:
        labels = _read_labels(parts, name, used)
        levels[name] = _distinct_levels(list(compress(labels, used)))
        X = np.insert(X, chosen.predictors.names.index(name), level_codes(labels, levels[name]), axis=1)
    return np.ascontiguousarray(X), replace(chosen.predictors, levels=levels)


def _read_labels(parts: Sequence[InputTable], name: str, used: Sequence[bool]) -> list[str]:
    """Return a categorical predictor's text in every row, and refuse a gap in a row that is used."""
    labels: list[str] = []
    for part in parts:
        column = part.chosen.categorical[name]
        text = part.rows.text(column)
        for row in part.in_use(used):
            if lacks_a_level(text[row]):
                raise part.rows.error(row, column, f"the level is missing. {_EXCLUDE}")
        labels += text
    return labels


def _distinct_levels(labels: Sequence[str]) -> tuple[str, ...]:
    """Return the levels in order, each as it was first spelt."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(label_key(label), cell_level(label))
    return tuple(sorted(spellings.values()))


def _with_axis_unit(predictors: Predictors, data: Data) -> Predictors:
    """Give the wavelengths the unit that the study states. Of several spectra, that is the first's."""
    if predictors.blocks:
        first, *others = predictors.blocks
        return replace(predictors, blocks=(_with_axis_unit(first, data), *others))
    if not data.axis_unit or predictors.kind != "wavelengths":
        return predictors
    unit = standard_unit(data.axis_unit) or data.axis_unit
    if predictors.unit not in ("", unit):
        raise InputError(f"data.axis_unit is {unit}, but the headers say {predictors.unit}. Remove the key.")
    return replace(predictors, unit=unit)


def _gather_references(
    data: Data, parts: Sequence[InputTable], joined: JoinedReferences, used: Sequence[bool]
) -> tuple[dict[str, Floats], list[str]]:
    """Return each response's values over all files, with notes.

    The table of references outranks a column beside the predictors. A prediction file's own column serves
    where that table has none of its samples.
    """
    references = {}
    notes = []
    for name in data.responses:
        is_joined = name in joined.values
        y = joined.values[name].copy() if is_joined else np.full(len(used), np.nan)
        for part in parts:
            if name not in part.responses:
                continue
            if is_joined and (part is parts[0] or not np.isnan(y[part.span]).all()):
                notes.append(
                    f"{name} was taken from the references, not from the column beside the predictors."
                )
            else:
                column = part.responses[name]
                y[part.span] = part.rows.numbers(column, part.in_use(used), data.missing, LIST_AS_MISSING)
        if np.isnan(y[np.array(used)]).all():
            where = (data.references or data).path.name
            raise InputError(
                f'{where}: no sample has a reference value for "{name}". Fill it in, or remove that response.'
            )
        references[name] = y
    return references, notes


def _gather_metadata(parts: Sequence[InputTable], joined: JoinedReferences) -> dict[str, tuple[str, ...]]:
    """Return the other columns over all files. The references add those that the samples lack."""
    metadata = dict(parts[0].metadata)
    for part in parts[1:]:
        metadata = _append_metadata(metadata, part)
    present = set(map(name_key, metadata))
    for name, text in joined.metadata.items():
        if name_key(name) not in present:
            metadata[name] = text
    return metadata


def _append_metadata(above: TextColumns, part: InputTable) -> dict[str, tuple[str, ...]]:
    """Put a file's columns under those of the same name. Where a file lacks a column, it is empty."""
    below = dict(part.metadata)
    stacked = {}
    for name, text in above.items():
        alike = (other for other in below if name_key(other) == name_key(name))
        partner = name if name in below else next(alike, None)
        stacked[name] = text + (("",) * len(part.rows) if partner is None else below.pop(partner))
    for name, text in below.items():
        stacked[name] = ("",) * part.span.start + text
    return stacked


def _check_label_columns(data: Data, reserved: Sequence[str], metadata: TextColumns, table_name: str) -> None:
    """Refuse a column of labels that is absent, and a data.by with too many values."""
    if data.group is not None:
        find_name(data.group, metadata, f"{table_name}, data.group")
    by = None if data.by is None else find_name(data.by, metadata, f"{table_name}, data.by")
    for name in reserved:
        find_name(name, metadata, f"{table_name}, split, fold or block column")
    if by is None:
        return
    count = len(set(map(label_key, name_seasons(by, metadata[by]))))
    if count > MAX_BY_VALUES:
        raise InputError(
            f"data.by: {data.by} has {count:,} values, and the limit is {MAX_BY_VALUES}. "
            "Name a column such as the instrument, site or year."
        )


def _notes_on_reading(data: Data, parts: Sequence[InputTable]) -> list[str]:
    notes: list[str] = []
    for part in parts:
        notes += part.rows.notes + part.chosen.notes
        notes += note_on_missing_ids(part.rows.table, part.rows.id_column, part.rows.ids)
    main = parts[0].rows
    if data.id is None and main.id_column is not None and any(main.ids):
        notes.append(f'The sample IDs are those under "{main.table.names[main.id_column]}".')
    return notes
