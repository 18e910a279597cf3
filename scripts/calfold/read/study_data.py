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
from calfold.read.dataset import Dataset, Predictors
from calfold.read.ids import find_id, suggest_layout
from calfold.read.keys import DATA, PREDICTION_FILE, Keys
from calfold.read.matching import match_predictors
from calfold.read.numbers import is_missing
from calfold.read.predictors import Choice, choose_predictors
from calfold.read.references import REMEDY, join_references, open_references
from calfold.read.rows import Rows, read_rows
from calfold.read.stored import LABELS, load_dataset
from calfold.read.table import Table, open_table
from calfold.read.wavelengths import standard_unit

_EXCLUDE = "Correct it, or list the sample under data.exclude."


@dataclass(frozen=True)
class _Part:
    """The data file, or the prediction file."""

    rows: Rows
    choice: Choice
    responses: dict[str, int]  # the column of each that this file holds
    levels: dict[str, int]  # the column of each categorical predictor
    metadata: dict[str, tuple[str, ...]]


def read_dataset(
    data: Data,
    prediction_path: Path | None = None,
    prediction_sheet: str | None = None,
    reserved: Sequence[str] = (),
) -> Dataset:
    """`reserved` names the split, fold and block columns: they land in `metadata` and never predict."""
    if (data.path / LABELS).is_file():
        return load_dataset(data.path, data)
    parts = [_read_part(_open(data, reserved, DATA), data, reserved, None)]
    if prediction_path is not None:
        source = data.model_copy(update={"path": prediction_path, "sheet": prediction_sheet})
        table = _open(source, reserved, PREDICTION_FILE, parts[0].choice.predictors.axis or ())
        parts.append(_read_part(table, data, reserved, parts[0]))
        parts[1] = _as_prediction_file(parts[0], parts[1], data, prediction_path)

    ids = [sample for part in parts for sample in part.rows.ids]
    samples = _name_samples(parts)
    excluded = _exclusions(data, samples)
    used = [row not in excluded for row in range(len(ids))]
    if not any(used):
        raise InputError(f"{data.path.name}: every sample is excluded. Shorten data.exclude.")
    for part, rows in zip(parts, _per_part(parts, used), strict=True):
        part.rows.check(rows, _EXCLUDE)

    X, predictors = _assemble_predictors(parts, used)
    references, metadata, notes = _gather_columns(data, parts, used)
    for name, what in (
        (data.group, "data.group"),
        (data.by, "data.by"),
        *((name, "split, fold or block column") for name in reserved),
    ):
        if name is not None:
            find_name(name, metadata, f"{parts[0].rows.table.name}, {what}")
    check_by(data, metadata)
    return Dataset(
        X=X,
        predictors=with_axis_unit(predictors, data),
        samples=samples,
        has_id=np.array([bool(sample) for sample in ids]),
        references=references,
        metadata=metadata,
        excluded=excluded,
        n_from_prediction_file=len(ids) - len(parts[0].rows),
        notes=tuple(dict.fromkeys((*_notes(data, parts), *notes))),
    )


def check_by(data: Data, metadata: dict[str, tuple[str, ...]]) -> None:
    cells = metadata[find_name(data.by, metadata, "data.by")] if data.by else ()
    if (count := len(set(map(label_key, cells)))) > MAX_BY_VALUES:
        raise InputError(
            f"data.by: {data.by} has {count:,} values, and the limit is {MAX_BY_VALUES}. "
            "Name a column such as the instrument, site or year."
        )


def with_axis_unit(predictors: Predictors, data: Data) -> Predictors:
    if not data.axis_unit or predictors.kind != "wavelengths":
        return predictors
    unit = standard_unit(data.axis_unit) or data.axis_unit
    if predictors.unit not in ("", unit):
        raise InputError(f"data.axis_unit is {unit}, but the headers say {predictors.unit}. Remove the key.")
    return replace(predictors, unit=unit)


def find_unusable(data: Data) -> dict[str, str]:
    """The samples with an empty predictor cell or a level of their own, and why. Empty if most are such."""
    part = _read_part(_open(data, (), DATA), data, (), None)
    rows, table, samples = part.rows, part.rows.table, _name_samples([part])
    faulty = {rows.body.numbers[index]: index for index in rows.body.faults if index < len(rows)}
    why = {}
    for number, cells, *_ in table.grid.rows(None) if faulty else ():
        column = rows.body.faults[faulty[number]].column if number in faulty else None
        if column is not None and (column >= len(cells) or is_missing(cells[column])):
            why[faulty[number]] = f"no value for {table.names[column]}"
    for name, column in part.levels.items():
        counts = Counter(map(label_key, rows.text(column)))
        for index, level in enumerate(rows.text(column)):
            if lacks_a_level(level):
                why[index] = f"no value for {name}"
            elif counts[label_key(level)] == 1:
                why[index] = f"{name} is {level} only"
    places = {index: f"{table.grid.row_word} {rows.body.numbers[index]}" for index in sorted(why)}
    return {samples[i]: f"{why[i]} in {place}" for i, place in places.items() if 2 * len(why) <= len(rows)}


def lacks_a_level(cell: str) -> bool:
    """A minus sign is a design's low level, and Na is sodium."""
    return cell not in ("-", "--", "–", "Na") and is_missing(cell)


def find_responses(table: Table, names: Iterable[str], has_references: bool) -> dict[str, int]:
    """The column of each that the table holds. "column 3" counts in the references, if there are any."""
    found = {name: table.find(name, "data.responses") for name in names if table.has(name)}
    return {name: column for name, column in found.items() if table.headers[column] or not has_references}


def _open(data: Data, reserved: Sequence[str], keys: Keys, axis: Sequence[float] = ()) -> Table:
    named = data.predictors if isinstance(data.predictors, tuple) else ()
    wanted = [*data.responses, *named, *filter(None, (data.id, data.group, data.by)), *reserved]
    return open_table(data, wanted, keys, not named, axis)


def _read_part(table: Table, data: Data, reserved: Sequence[str], main: _Part | None) -> _Part:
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
    named = data.predictors if isinstance(data.predictors, tuple) else ()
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
    levels = choice.categorical()
    not_metadata = {*choice.columns, *choice.spectral, *responses.values()} - group
    others = [column for column in table.columns if column not in not_metadata]
    numeric = [column for column in choice.columns if column not in levels.values()]
    rows = read_rows(table, id_column, numeric, [*others, *responses.values(), *levels.values()])
    metadata: dict[str, tuple[str, ...]] = {}
    for column in others:
        name = table.names[column]
        metadata[f"{name} ({column + 1})" if name in metadata else name] = rows.text(column)
    return _Part(rows, choice, responses, levels, metadata)


def _as_prediction_file(main: _Part, part: _Part, data: Data, path: Path) -> _Part:
    if path == data.path and part.rows.table.name == main.rows.table.name:
        raise InputError(f"{main.rows.table.name} is both the data and the prediction block. Correct split.")
    if (
        main.rows.numbered and part.rows.numbered
    ):  # each file counts its own rows, so equal numbers link nothing
        return replace(part, rows=replace(part.rows, id_column=None, ids=("",) * len(part.rows)))
    return part


def _name_samples(parts: Sequence[_Part]) -> tuple[str, ...]:
    samples: list[str] = []
    for part in parts:
        prefix = "prediction " if samples else "" if part.rows.id_column is None else "unnamed "
        samples += [sample or f"{prefix}{position}" for position, sample in enumerate(part.rows.ids, start=1)]
    return tuple(samples)


def _per_part(parts: Sequence[_Part], used: Sequence[bool]) -> list[list[int]]:
    """The rows in use, counted within each file."""
    starts = (0, len(parts[0].rows))
    return [[row for row in range(len(p.rows)) if used[s + row]] for p, s in zip(parts, starts, strict=False)]


def _exclusions(data: Data, samples: Sequence[str]) -> dict[int, str]:
    known = dict.fromkeys(samples)
    reasons = {
        name if name in known else find_name(name, known, f"{data.path.name}, data.exclude"): reason
        for name, reason in data.exclude.items()
    }
    return {row: reasons[sample] for row, sample in enumerate(samples) if sample in reasons}


def _assemble_predictors(parts: Sequence[_Part], used: Sequence[bool]) -> tuple[Floats, Predictors]:
    predictors = parts[0].choice.predictors
    values = [part.choice.values(part.rows.body.X) for part in parts]
    X = values[0] if len(parts) == 1 else np.concatenate(values)
    levels = {}
    for position, name in enumerate(predictors.names):
        if name not in predictors.levels:
            continue
        texts: list[str] = []
        for part, rows in zip(parts, _per_part(parts, used), strict=True):
            texts += (text := part.rows.text(part.levels[name]))
            for row in rows:
                if lacks_a_level(text[row]):
                    raise part.rows.error(row, part.levels[name], f"the level is missing. {_EXCLUDE}")
        spellings = {label_key(text): text for text in reversed(list(compress(texts, used)))}
        levels[name] = tuple(sorted(spellings.values()))
        codes = {label_key(level): float(code) for code, level in enumerate(levels[name])}
        X = np.insert(X, position, [codes.get(label_key(text), np.nan) for text in texts], axis=1)
    return np.ascontiguousarray(X), replace(predictors, levels=levels)


def _gather_columns(
    data: Data, parts: Sequence[_Part], used: Sequence[bool]
) -> tuple[dict[str, Floats], dict[str, tuple[str, ...]], tuple[str, ...]]:
    """The references and the metadata, over every file, with notes."""
    main = parts[0].rows
    values: dict[str, Floats] = {}
    metadata = _stack_metadata(parts)
    notes: tuple[str, ...] = ()
    if data.references:
        id_name = None if main.id_column is None else main.table.headers[main.id_column]
        table, columns = open_references(data, id_name, list(parts[0].responses))
        joined = join_references(data, table, columns, [part.rows for part in parts], used)
        values, notes = joined.values, joined.notes
        present = set(map(name_key, metadata))
        metadata |= {name: text for name, text in joined.metadata.items() if name_key(name) not in present}
    references = {}
    for name in data.responses:
        y = values.get(name, np.full(len(used), np.nan))
        for part, rows, start in zip(parts, _per_part(parts, used), (0, len(main)), strict=False):
            own = slice(start, start + len(part.rows))
            if name in part.responses and (name not in values or (start and np.isnan(y[own]).all())):
                y[own] = part.rows.numbers(part.responses[name], rows, data.missing, REMEDY)
            elif name in part.responses:
                notes += (
                    f"{name} was taken from the references, not from the column beside the predictors.",
                )
        if np.isnan(y[np.array(used)]).all():
            where = (data.references or data).path.name
            raise InputError(
                f'{where}: no sample has a reference value for "{name}". Fill it in, or remove that response.'
            )
        references[name] = y
    return references, metadata, notes


def _stack_metadata(parts: Sequence[_Part]) -> dict[str, tuple[str, ...]]:
    metadata = dict(parts[0].metadata)
    for part in parts[1:]:
        below = dict(part.metadata)
        for name, above in metadata.items():
            same = name if name in below else next((n for n in below if name_key(n) == name_key(name)), "")
            metadata[name] = above + below.pop(same, ("",) * len(part.rows))
        metadata |= {name: ("",) * len(parts[0].rows) + text for name, text in below.items()}
    return metadata


def _notes(data: Data, parts: Sequence[_Part]) -> list[str]:
    notes = [note for part in parts for note in (*part.rows.notes, *part.choice.notes)]
    main = parts[0].rows
    if data.id is None and main.id_column is not None:
        notes.append(f'The sample IDs are those under "{main.table.names[main.id_column]}".')
    return notes
