"""Read a study's files into one dataset."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.limits import MAX_BY_VALUES
from calfold.base.names import find_name, label_key, name_key
from calfold.config.data import Data
from calfold.read.cells.keys import DATA, PREDICTION_FILE
from calfold.read.cells.numbers import is_missing
from calfold.read.cells.wavelengths import standard_unit
from calfold.read.columns.factors import lacks_a_level
from calfold.read.columns.ids import find_id, suggest_layout
from calfold.read.columns.matching import match_predictors
from calfold.read.columns.predictors import PredictorColumns, choose_predictors
from calfold.read.columns.references import join_references
from calfold.read.columns.rows import LIST_AS_MISSING, SampleRows, read_rows
from calfold.read.dataset import Dataset, Predictors, level_codes
from calfold.read.stored import LABELS, load_dataset
from calfold.read.tables.table import Table, open_table

_EXCLUDE = "Correct it, or list the sample under data.exclude."


@dataclass(frozen=True)
class InputTable:
    """The data file, the prediction file, or a DataFrame."""

    rows: SampleRows
    choice: PredictorColumns
    responses: dict[str, int]  # the column of each that this file holds
    metadata: dict[str, tuple[str, ...]]
    span: slice  # its rows in the dataset

    def in_use(self, used: Sequence[bool]) -> list[int]:
        """The rows that are not excluded, counted within this file."""
        return np.flatnonzero(used[self.span]).tolist()


def read_dataset(
    data: Data,
    prediction_path: Path | None = None,
    prediction_sheet: str | None = None,
    reserved: Sequence[str] = (),
) -> Dataset:
    """`reserved` names the split, fold and block columns: they land in `metadata` and never predict."""
    if (data.path / LABELS).is_file():
        return load_dataset(data.path, data)
    parts = [main := _read_part(data, reserved)]
    if prediction_path is not None:
        source = data.model_copy(update={"path": prediction_path, "sheet": prediction_sheet})
        part = _read_part(source, reserved, main)
        title = part.rows.table.name
        if prediction_path == data.path and title == main.rows.table.name:
            raise InputError(f"{title} is both the data and the prediction block. Correct split.")
        if main.rows.numbered and part.rows.numbered:  # each file counts its own rows, so these link nothing
            part = replace(part, rows=replace(part.rows, id_column=None, ids=("",) * len(part.rows)))
        parts.append(part)
    return join_parts(data, parts, reserved)


def join_parts(data: Data, parts: Sequence[InputTable], reserved: Sequence[str]) -> Dataset:
    main = parts[0]
    ids = [sample for part in parts for sample in part.rows.ids]
    samples = _name_samples(parts)
    excluded = _exclusions(data, samples)
    used = [row not in excluded for row in range(len(ids))]
    if not any(used):
        raise InputError(f"{data.path.name}: every sample is excluded. Shorten data.exclude.")
    for part in parts:
        part.rows.check(part.in_use(used), _EXCLUDE)

    X, predictors = _assemble_predictors(parts, used)
    references, metadata, notes = _gather_columns(data, parts, used)
    roles = [(data.group, "data.group"), (data.by, "data.by")]
    for name, what in roles + [(name, "split, fold or block column") for name in reserved]:
        if name is not None:
            find_name(name, metadata, f"{main.rows.table.name}, {what}")
    _check_by(data, metadata)
    return Dataset(
        X=X,
        predictors=_with_axis_unit(predictors, data),
        samples=samples,
        has_id=np.array([bool(sample) for sample in ids]),
        references=references,
        metadata=metadata,
        excluded=excluded,
        n_from_prediction_file=len(ids) - len(main.rows),
        notes=tuple(dict.fromkeys((*_notes(data, parts), *notes))),
    )


def _check_by(data: Data, metadata: dict[str, tuple[str, ...]]) -> None:
    cells = metadata[find_name(data.by, metadata, "data.by")] if data.by else ()
    if (count := len(set(map(label_key, cells)))) > MAX_BY_VALUES:
        raise InputError(
            f"data.by: {data.by} has {count:,} values, and the limit is {MAX_BY_VALUES}. "
            "Name a column such as the instrument, site or year."
        )


def _with_axis_unit(predictors: Predictors, data: Data) -> Predictors:
    if not data.axis_unit or predictors.kind != "wavelengths":
        return predictors
    unit = standard_unit(data.axis_unit) or data.axis_unit
    if predictors.unit not in ("", unit):
        raise InputError(f"data.axis_unit is {unit}, but the headers say {predictors.unit}. Remove the key.")
    return replace(predictors, unit=unit)


def find_unusable(data: Data) -> dict[str, str]:
    """The samples with an empty predictor cell or a level of their own, and why. Empty if most are such."""
    part = _read_part(data, ())
    rows, table, samples = part.rows, part.rows.table, _name_samples([part])
    faulty = {rows.body.numbers[index]: (index, fault.column) for index, fault in rows.body.faults.items()}
    why = {}
    for number, cells, _ in table.grid.rows(None) if faulty else ():
        index, column = faulty.get(number, (0, None))
        if column is not None and (column >= len(cells) or is_missing(cells[column])):
            why[index] = f"no value for {table.names[column]}"
    for name, column in part.choice.categorical.items():
        counts = Counter(map(label_key, rows.text(column)))
        for index, level in enumerate(rows.text(column)):
            if lacks_a_level(level):
                why[index] = f"no value for {name}"
            elif counts[label_key(level)] == 1:
                why[index] = f"{name} is {level} only"
    if 2 * len(why) > len(rows):
        return {}
    return {samples[i]: f"{why[i]} in {table.row_name(rows.body.numbers[i])}" for i in sorted(why)}


def find_responses(table: Table, names: Iterable[str], has_references: bool) -> dict[str, int]:
    """The column of each that the table holds. "column 3" counts in the references, if there are any."""
    found = {name: table.find(name, "data.responses") for name in names if table.has(name)}
    return {name: column for name, column in found.items() if table.headers[column] or not has_references}


def _read_part(data: Data, reserved: Sequence[str], main: InputTable | None = None) -> InputTable:
    """The data file or, given that as `main`, the prediction file."""
    named = data.predictors if isinstance(data.predictors, tuple) else ()
    wanted = [*data.responses, *named, *filter(None, (data.id, data.group, data.by)), *reserved]
    axis = main.choice.predictors.axis if main else None
    table = open_table(data, wanted, PREDICTION_FILE if main else DATA, not named, axis or ())
    responses = find_responses(table, data.responses, data.references is not None)
    absent = [name for name in data.responses if name not in responses]
    if absent and data.references is None:
        try:
            table.find(absent[0], "data.responses")
        except InputError as error:
            elsewhere = " If it is in another file or sheet, name that under data.references."
            raise InputError(f"{error}{elsewhere}{suggest_layout(table)}") from None
    if len(set(responses.values())) < len(responses):
        raise InputError(f"{table.name}: two names under data.responses mean one column. Remove one.")
    taken = {*responses.values(), *(table.find(name, "column") for name in reserved if table.has(name))}
    group = {table.find(name, "column") for name in (data.group, data.by) if name and table.has(name)}
    factors = {table.find(name, "data.predictors") for name in named if table.has(name)}
    stated = data.id if main is None or (data.id and table.has(data.id)) else None
    id_column = find_id(table, stated, taken | factors)
    if id_column in responses.values():
        raise InputError(f'{table.name}: "{data.id}" is both the ID and a response. Correct data.id.')
    taken |= (group - factors) | ({id_column} if id_column is not None else set())
    if main is None:
        choice = choose_predictors(table, data, taken)
    else:
        choice = match_predictors(table, main.choice.predictors, taken, data.interpolate)
    not_metadata = {*choice.columns, *choice.spectral, *responses.values()} - group
    others = [column for column in table.columns if column not in not_metadata]
    as_text = [*others, *responses.values(), *choice.categorical.values()]
    rows = read_rows(table, id_column, choice.numeric, as_text)
    start = len(main.rows) if main else 0
    return InputTable(rows, choice, responses, rows.texts(others), slice(start, start + len(rows)))


def _name_samples(parts: Sequence[InputTable]) -> tuple[str, ...]:
    samples: list[str] = []
    for part in parts:
        prefix = "prediction " if samples else "" if part.rows.id_column is None else "unnamed "
        samples += [sample or f"{prefix}{position}" for position, sample in enumerate(part.rows.ids, start=1)]
    return tuple(samples)


def _exclusions(data: Data, samples: Sequence[str]) -> dict[int, str]:
    known = dict.fromkeys(samples)
    reasons = {
        name if name in known else find_name(name, known, f"{data.path.name}, data.exclude"): reason
        for name, reason in data.exclude.items()
    }
    return {row: reasons[sample] for row, sample in enumerate(samples) if sample in reasons}


def _assemble_predictors(parts: Sequence[InputTable], used: Sequence[bool]) -> tuple[Floats, Predictors]:
    predictors = parts[0].choice.predictors
    values = [part.choice.values(part.rows.body.X) for part in parts]
    X = values[0] if len(parts) == 1 else np.concatenate(values)
    levels = {}
    for name in parts[0].choice.categorical:
        texts: list[str] = []
        for part in parts:
            column = part.choice.categorical[name]
            texts += (text := part.rows.text(column))
            for row in part.in_use(used):
                if lacks_a_level(text[row]):
                    raise part.rows.error(row, column, f"the level is missing. {_EXCLUDE}")
        spellings = {label_key(text): text for text in reversed(list(compress(texts, used)))}
        levels[name] = tuple(sorted(spellings.values()))
        X = np.insert(X, predictors.names.index(name), level_codes(texts, levels[name]), axis=1)
    return np.ascontiguousarray(X), replace(predictors, levels=levels)


def _gather_columns(
    data: Data, parts: Sequence[InputTable], used: Sequence[bool]
) -> tuple[dict[str, Floats], dict[str, tuple[str, ...]], list[str]]:
    """The references and the metadata, over every file, with notes."""
    joined: dict[str, Floats] = {}
    metadata = _stack_metadata(parts)
    notes: list[str] = []
    if data.references:
        joined, others, notes = join_references(data, [part.rows for part in parts], parts[0].responses, used)
        present = set(map(name_key, metadata))
        metadata |= {name: text for name, text in others.items() if name_key(name) not in present}
    references = {}
    for name in data.responses:
        y = joined.get(name, np.full(len(used), np.nan))
        for part in (part for part in parts if name in part.responses):
            if name not in joined or (part is not parts[0] and np.isnan(y[part.span]).all()):
                column = part.responses[name]
                y[part.span] = part.rows.numbers(column, part.in_use(used), data.missing, LIST_AS_MISSING)
            else:
                notes.append(
                    f"{name} was taken from the references, not from the column beside the predictors."
                )
        if np.isnan(y[np.array(used)]).all():
            where = (data.references or data).path.name
            raise InputError(
                f'{where}: no sample has a reference value for "{name}". Fill it in, or remove that response.'
            )
        references[name] = y
    return references, metadata, notes


def _stack_metadata(parts: Sequence[InputTable]) -> dict[str, tuple[str, ...]]:
    metadata = dict(parts[0].metadata)
    for part in parts[1:]:
        below = dict(part.metadata)
        for name, above in metadata.items():
            same = name if name in below else next((n for n in below if name_key(n) == name_key(name)), "")
            metadata[name] = above + below.pop(same, ("",) * len(part.rows))
        metadata |= {name: ("",) * len(parts[0].rows) + text for name, text in below.items()}
    return metadata


def _notes(data: Data, parts: Sequence[InputTable]) -> list[str]:
    notes = [note for part in parts for note in (*part.rows.notes, *part.choice.notes)]
    main = parts[0].rows
    if data.id is None and main.id_column is not None:
        notes.append(f'The sample IDs are those under "{main.table.names[main.id_column]}".')
    return notes
