"""Tell a row of wavelengths from a sample, though both are numbers."""

from collections.abc import Sequence

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.names import is_id_name
from calfold.read.cells.grid import Row, is_filled
from calfold.read.cells.numbers import is_missing, rough_number
from calfold.read.cells.spacing import is_even, is_ordered, is_regular
from calfold.read.cells.wavelengths import find_bands
from calfold.read.tables.unit_rows import without_unit_rows

_ROWS_COMPARED = 6


def has_wavelengths(row: Row) -> bool:
    """Tell whether a row's cells read as wavelengths, and not as a numbering such as V1, V2, …"""
    return any(not band.counted for band in find_bands(row.texts))


def is_axis(row: Row, below: Sequence[Row]) -> bool | None:
    """Tell whether a row with numbers is a header of wavelengths. Return None where nothing settles it."""
    width = len(row.cells)
    values = _as_numbers(row, width)
    samples = np.array([_as_numbers(other, width) for other in below[:_ROWS_COMPARED]]).reshape(-1, width)
    numeric = np.flatnonzero(~np.isnan(values))
    texts = [column for column in np.flatnonzero(np.isnan(values)) if not is_missing(row.cells[column])]
    only_numbers_below = ~np.isnan(samples[:, texts]).any(axis=0)
    text_over_numbers = len(below) > 0 and bool(only_numbers_below.any())
    if len(numeric) < 3:
        return text_over_numbers or (len(numeric) == 2 and _is_far(values[numeric], samples[:, numeric]))

    axis = values[numeric]
    bands = find_bands(row.texts)
    if bands and not bands[0].prefix and len(bands[0].columns) >= len(numeric) - 2:
        numeric = np.array(bands[0].columns)
        axis = np.array(bands[0].axis, dtype=float)
    samples = samples[:, numeric]
    if _is_whole_over_fractions(axis, samples):
        return True
    if any(is_id_name(str(row.cells[column])) for column in texts):
        return True
    if is_ordered(axis):
        if _is_unlike_spectra(axis, samples) or _has_blank_corner(row, below, samples):
            return True
        return _judge_ordered(axis, samples, text_over_numbers)
    return _judge_unordered(axis, samples, text_over_numbers)


def completes_header(row: Row, below: Sequence[Row], names: Sequence[str]) -> bool:
    """Tell whether a row holds the wavelengths for `names` that are blank, V1, V2, … or all Absorbance."""
    if len(names) != len(row.cells):
        return False
    bands = find_bands(row.texts)
    if not bands:
        return False
    band = bands[0]
    below = without_unit_rows(below)
    is_labelled = bool(band.prefix or band.unit)
    is_numbered = _count_from_0_or_1(names)
    if is_numbered and not is_labelled:
        return len(below) > 1 and min(band.axis) >= 100 and is_ordered(band.axis) and _stands_out(row, below)
    distinct_names = {names[column] for column in band.columns} - {""}
    if len(distinct_names) > 1 and not is_numbered:
        return False
    return is_labelled or bool(is_axis(row, below))


def _count_from_0_or_1(names: Sequence[str]) -> bool:
    bands = find_bands(names)
    return len(bands) == 1 and bands[0].axis[:2] in ((0, 1), (1, 2))


def _as_numbers(row: Row, width: int) -> Floats:
    """Return `width` values, with NaN for text. Rows are aligned on the right, as R's short header is."""
    cells = row.cells[-width:]
    padding = [np.nan] * (width - len(cells))
    return np.array(padding + [rough_number(cell) for cell in cells])


def _is_whole_over_fractions(axis: Floats, samples: Floats) -> bool:
    """Tell whether whole numbers from 100 up stand over several rows that each have a fraction."""
    if len(samples) < 2 or axis.min() < 100:
        return False
    return _is_whole(axis) and not any(map(_is_whole, samples))


def _is_whole(values: Floats) -> bool:
    return bool((values == values.round()).all())


def _is_unlike_spectra(axis: Floats, samples: Floats) -> bool:
    """Tell whether a long ordered row stands over several that each rise and fall throughout."""
    if len(axis) < 20 or len(samples) < 2:
        return False
    rising = (np.diff(samples) > 0).mean(axis=1)
    falling = (np.diff(samples) < 0).mean(axis=1)
    return is_regular(axis) and bool((np.minimum(rising, falling) > 0.25).all())


def _has_blank_corner(row: Row, below: Sequence[Row], samples: Floats) -> bool:
    """Tell whether an ordered row lacks the label that each row below has, and none of those is ordered."""
    if is_filled(row.cells[0]) or len(samples) < 2 or samples.shape[1] < 6:
        return False
    return all(is_filled(other.cells[0]) for other in below) and not any(map(is_ordered, samples))


def _judge_ordered(axis: Floats, samples: Floats, text_over_numbers: bool) -> bool | None:
    """Decide `is_axis` for numbers that only rise or only fall."""
    if text_over_numbers or _is_far(axis, samples):
        return True
    samples_are_ordered = any(is_ordered(sample) for sample in samples)
    if is_even(axis):
        return True if len(axis) >= 5 and not samples_are_ordered else None
    if len(samples) == 0 or samples_are_ordered or len(axis) < 6:
        return False
    return None


def _judge_unordered(axis: Floats, samples: Floats, text_over_numbers: bool) -> bool | None:
    """Decide `is_axis` for numbers that both rise and fall."""
    steps = np.diff(axis)
    nearly_ordered = max((steps > 0).mean(), (steps < 0).mean()) >= 0.9  # as with detectors that overlap
    far = _is_far(axis, samples)
    if far and (nearly_ordered or text_over_numbers):
        return True
    if text_over_numbers or (far and len(axis) >= 10):
        return None
    return False


def _is_far(axis: Floats, samples: Floats) -> bool:
    """Tell whether a row (p,) differs from the samples (n, p) far more than they differ among themselves."""
    complete = samples[:, ~np.isnan(samples).any(axis=0)]
    if not complete.size or np.median(axis) <= 0:
        return False
    low, high = np.quantile(complete, [0.05, 0.95])
    reach = 3 * max(high - low, abs(high))
    far_above = np.median(axis) > high + reach
    far_below = np.min(axis) >= 100 and np.max(axis) < low / 2
    return bool(far_above or far_below)


def _stands_out(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether a row's numbers lie far from those below them."""
    width = len(row.cells)
    values = _as_numbers(row, width)
    samples = np.array([_as_numbers(other, width) for other in below[:_ROWS_COMPARED]])
    numeric = ~np.isnan(values)
    return _is_far(values[numeric], samples[:, numeric])
