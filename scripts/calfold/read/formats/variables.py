"""Choose which variable of a MATLAB or R workspace to read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from calfold.base.errors import InputError
from calfold.base.names import find_name, list_names, matching_names, name_key, suggest_name
from calfold.config.source import Source
from calfold.read.cells.grid import Grid
from calfold.read.cells.keys import REFERENCES, Keys
from calfold.read.cells.wavelengths import find_bands
from calfold.read.formats.frame import Frame, open_frame

_CONVERT = "Save it as one, or export it as CSV."


def open_variable(
    frames: Mapping[str, Frame], source: Source, wanted: Sequence[str], spectra: bool, keys: Keys
) -> Grid:
    """Open the variable that `source` names, or else the only one that could be meant.

    `frames` are the variables of a workspace, with the fields of structs and lists as name.field.
    """
    name = source.path.name
    if source.variable:
        variable = _find_variable(name, frames, source.variable, keys.variable)
        frame = frames[variable]
    else:
        candidates = {variable: frame for variable, frame in frames.items() if not frame.part}
        variable = _choose_variable(name, candidates, wanted, spectra, keys)
        frame = frames[variable]
        if len(candidates) > 1:
            frame = replace(
                frame, notes=(*frame.notes, f'Of the variables in {name}, "{variable}" was read.')
            )
    axis = None
    if source.axis_variable:
        axis = frames[_find_variable(name, frames, source.axis_variable, keys.axis_variable)]
    return open_frame(f"{name}, variable {variable}", frame, source, keys, axis)


def _find_variable(name: str, frames: Mapping[str, Frame], variable: str, key: str) -> str:
    """Return how the file `name` spells a variable that the user gave under the setting `key`."""
    if matching_names(variable, list(frames)):
        return find_name(variable, frames, f"{name}, {key}")
    fields = [other for other in frames if name_key(other).startswith(name_key(variable) + ".")]
    if fields:
        raise InputError(f"{name}: {variable} has fields. Name one under {key}, as in {fields[0]}.")
    remedy = suggest_name(variable, frames) if frames else _CONVERT
    raise InputError(
        f'{name}, {key}: "{variable}" is absent, or is not a full matrix of real numbers. {remedy}'
    )


def _choose_variable(
    name: str, frames: Mapping[str, Frame], wanted: Sequence[str], spectra: bool, keys: Keys
) -> str:
    """Choose the only variable with spectra, or with the most of the wanted names, or the only matrix."""
    if not frames:
        raise InputError(f"{name} holds no full matrix of real numbers. {_CONVERT}")
    sought = set(map(name_key, wanted))

    def rank(frame: Frame) -> tuple[bool, int, bool]:
        headers = list(map(str, frame.headers))
        has_spectra = spectra and bool(find_bands(headers))
        names_found = len(sought.intersection(map(name_key, headers)))
        is_matrix = keys != REFERENCES and min(frame.values.shape) > 1  # references may well be a vector
        return has_spectra, names_found, is_matrix

    ranks = {variable: rank(frame) for variable, frame in frames.items()}
    best_rank = max(ranks.values())
    best = [variable for variable in frames if ranks[variable] == best_rank]
    if len(best) == 1:
        return best[0]
    held = []
    for variable, frame in frames.items():
        shape = " × ".join(map(str, frame.values.shape))
        held.append(f"{variable} ({shape})")
    raise InputError(f"{name} holds {list_names(held, 20)}. Name a matrix under {keys.variable}.")
