"""Two versions' winners, side by side on the samples that neither was fitted on.

These are the validated models. A model for service has seen every sample that its version holds.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.names import label_key, name_key
from calfold.base.specimens import identical_rows, link_specimens, number_by_first_row
from calfold.read.dataset import Predictors, level_codes
from calfold.service.model import StoredModel, load_model
from calfold.service.predict.assess import assess_rows
from calfold.split.block import Block, Split
from calfold.validate.binding import model_inputs
from calfold.versions.stored import Version


@dataclass(frozen=True)
class PairedErrors:
    """The errors of two models in the same rows. A row that a model cannot predict has NaN."""

    old: Floats
    new: Floats
    specimens: Ints


def errors_on_unseen(old: Version, new: Version, splits: Sequence[Split], response: str) -> PairedErrors:
    """Predict, with both winners, the held-out rows of either version that calibrated neither.

    `splits` are the two versions' own. A sample that either seals is left alone. One that the new version
    holds is taken as it stands there, since its reference may have been corrected, or the sample excluded.
    Where it lacks a covariate or further spectrum, the old row serves, if that is otherwise the same.
    """
    old_split, new_split = splits
    old_calibration, old_test = old_split.measured(response)
    new_calibration, new_test = new_split.measured(response)
    in_old_calibration, in_old_test, in_new_calibration, in_new_test = _label_samples(
        [
            (old_calibration, old_split),
            (old_test, old_split),
            (new_calibration, new_split),
            (new_test, new_split),
        ]
    )
    barred = [in_old_calibration, in_new_calibration]
    for version, labels in ((old, in_old_test), (new, in_new_test)):
        if version.manifest["sealed"]:
            barred.append(labels)
    listed = set(map(name_key, new_split.roster.samples))
    superseded = np.isin(in_old_test, in_new_test) | np.array([key in listed for key in _ids(old_test)], bool)

    models = [_winner(old, response), _winner(new, response)]
    parts = []
    refusals = []
    from_old = ~superseded  # the first pass adds, in place, the rows that the new version cannot serve
    for version, block, labels, wanted in (
        (new, new_test, in_new_test, np.ones(len(in_new_test), dtype=bool)),
        (old, old_test, in_old_test, from_old),
    ):
        wanted &= ~np.isin(labels, np.concatenate(barred)) & ~np.isin(block.rows, version.set_aside(response))
        if not wanted.any():
            continue
        rows = replace(block.take(np.flatnonzero(wanted)), specimens=labels[wanted])
        try:
            parts.append(_paired_errors(models, rows, response))
        except InputError as error:  # the other block may have all the columns that both models take
            refusals.append(error)
            refused = set(_measurements(rows, response))
            from_old |= np.array([each in refused for each in _measurements(old_test, response)], dtype=bool)
    if refusals and not parts:
        raise refusals[0]
    return PairedErrors(
        old=np.concatenate([[], *(part.old for part in parts)]),
        new=np.concatenate([[], *(part.new for part in parts)]),
        specimens=number_by_first_row(label for part in parts for label in part.specimens.tolist()),
    )


def _measurements(block: Block, response: str) -> list[tuple[bytes, float]]:
    """Return each row's first spectrum and reference, in a form that compares."""
    return list(zip(map(np.ndarray.tobytes, block.X), block.references[response].tolist(), strict=True))


def _winner(version: Version, response: str) -> StoredModel:
    """Open the validated model that won a response."""
    summary = version.table("summary")
    winners = summary["model"][(summary["response"] == as_text(response)) & (summary["winner"] == "True")]
    for (name, model), file in version.model_files().items():
        if name == response and as_text(model) in set(winners):
            return load_model(version.folder / file)
    raise InputError(f"version {version.manifest['version']} has no winner")


def _label_samples(blocks: Sequence[tuple[Block, Split]]) -> list[Ints]:
    """Label the rows of each block, alike wherever they are one sample: by ID, predictors, group or link."""
    ids: list[Hashable] = []
    groups: list[Hashable] = []
    specimens: list[Hashable] = []
    for index, (block, split) in enumerate(blocks):
        own = [(index, specimen) for specimen in block.specimens.tolist()]
        ids += [key or alone for key, alone in zip(_ids(block), own, strict=True)]
        groups += [key or alone for key, alone in zip(_small_groups(block, split), own, strict=True)]
        specimens += own
    links = [number_by_first_row(labels) for labels in (ids, groups, specimens)]

    places = [_column_places(block.predictors) for block, _ in blocks]
    categorical = {name for block, _ in blocks for name in block.predictors.levels}  # their codes may differ
    shared = [key for key in places[0] if key not in categorical and all(key in each for each in places)]
    if shared:
        columns = [[each[key] for key in shared] for each in places]
        X = np.vstack([block.X[:, own] for (block, _), own in zip(blocks, columns, strict=True)])
        links.append(identical_rows(X))
    labels = link_specimens(links, np.arange(len(ids)))
    return np.split(labels, np.cumsum([len(block.rows) for block, _ in blocks])[:-1])


def _ids(block: Block) -> list[str]:
    """Return each row's ID as it is compared, or "" where it only goes by its number."""
    has_id = np.ones(len(block.rows), dtype=bool) if block.has_id is None else block.has_id
    return [name_key(sample) if named else "" for sample, named in zip(block.samples, has_id, strict=True)]


def _small_groups(block: Block, split: Split) -> list[str]:
    """Return each row's group where a group counts as one sample, and "" where it is as large as a season."""
    calibration = split.calibration
    if calibration.groups is None or not np.array_equal(calibration.groups, calibration.specimens):
        return [""] * len(block.rows)
    return [label_key(split.roster.groups[row - 1]) for row in block.rows]


def _column_keys(predictors: Predictors) -> list[Hashable]:
    """Return what each column is known by: its wavelength, unless detectors overlap, or else its name."""
    if predictors.kind == "wavelengths" and predictors.axis and not predictors.detector_starts:
        return list(predictors.axis)
    return list(predictors.names)


def _column_places(predictors: Predictors) -> dict[Hashable, int]:
    """Return each column's place in X, by its key."""
    return {key: place for place, key in enumerate(_column_keys(predictors))}


def _paired_errors(models: Sequence[StoredModel], block: Block, response: str) -> PairedErrors:
    """Return the old and the new model's errors in a block, without the specimens that either recognises.

    A model knows its own spectra again even under other IDs, and saved with fewer digits.
    """
    errors = []
    is_unseen = np.ones(len(block.rows), dtype=bool)
    for model in models:
        X = _inputs(model, block)
        unreadable = dict.fromkeys(np.flatnonzero(np.isnan(X).any(axis=1)).tolist(), "its level is unknown")
        predictions = assess_rows(model.calibration, X, unreadable).prediction
        errors.append(block.references[response] - predictions)
        is_unseen &= ~np.isin(block.specimens, block.specimens[model.was_fitted_on(X)])
    old, new = errors
    return PairedErrors(old[is_unseen], new[is_unseen], block.specimens[is_unseen])


def _inputs(model: StoredModel, block: Block) -> Floats:
    """Return the columns of a block that a model takes, which may be another version's."""
    takes = model.calibration.takes
    if takes.blocks or block.beside is not None:
        whole = block.whole()
        parts = [_block_inputs(part, takes, whole) for part in takes.blocks or (takes,)]
        if any(part is None for part in parts):
            raise InputError(f"the model of version {model.info.version} takes other predictors")
        return np.hstack([part for part in parts if part is not None])
    has = block.predictors
    labels = takes.levels.keys() - set(has.names)  # such as a design's blocks, which follow the predictors
    same_levels = takes.levels.keys() - labels == has.levels.keys() and labels <= block.metadata.keys()
    if same_levels and takes.names[: len(takes.names) - len(labels)] == has.names:
        return model_inputs(block, takes)
    places = _column_places(has)
    wanted = _column_keys(takes)
    if takes.levels or not all(key in places and key not in has.levels for key in wanted):
        raise InputError(f"the model of version {model.info.version} takes other predictors")
    return block.X[:, [places[key] for key in wanted]]


def _block_inputs(part: Predictors, takes: Predictors, block: Block) -> Floats | None:
    """Return a block's columns for one spectrum or the covariates of a model, or None if it lacks any."""
    if part.kind == "named":
        columns = [_covariate(name, takes, block) for name in part.names]
        if any(column is None for column in columns):
            return None
        return np.column_stack([column for column in columns if column is not None])
    has = block.predictors
    wanted = _column_keys(part)
    for spectrum, span in zip(has.blocks or (has,), has.block_columns(), strict=True):
        places = _column_places(spectrum)
        if spectrum.kind != "named" and all(key in places for key in wanted):
            # Two spectra may have the same wavelengths, so among several the headers must agree too.
            is_own = set(part.names) <= set(spectrum.names) and spectrum.occurrence == part.occurrence
            if is_own or len(takes.spectra) == len(has.spectra) == 1:
                return block.X[:, [span.start + places[key] for key in wanted]]
    return None


def _covariate(name: str, takes: Predictors, block: Block) -> Floats | None:
    """Return a covariate as a model takes it, with NaN for a level that the model lacks."""
    has = block.predictors
    if name not in has.names or (name in has.levels) != (name in takes.levels):
        return None
    values = block.X[:, has.names.index(name)]
    if name in has.levels:
        return level_codes(has.levels[name], takes.levels[name])[values.astype(int)]
    return values
