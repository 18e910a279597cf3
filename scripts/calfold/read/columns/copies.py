"""Refuse a predictor that is a response in other units, since it would predict perfectly and mean nothing.

Correlation cannot tell such a copy from a good calibration. Noise can: a measurement has its own, while a
copy departs from the response by rounding alone.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import name_key
from calfold.config.data import Data
from calfold.read.cells.numbers import POINT, parse_cells
from calfold.read.dataset import Dataset

_MOST_ROWS = 200
_FEWEST_VALUES = 5
_MOST_COPIES = 4  # more predictors that follow a response as closely are a band in a spectrum
_BEYOND_INSTRUMENTS = 2.5e-4  # of the range: hardly any measurement agrees so well in every row
_SINGLE_PRECISION = 2.5e-7
_MOST_STANDARDS = 12


class CopiedResponseError(InputError):
    """A predictor is a response in other units."""

    def __init__(self, message: str, predictor: str = "", response: str = "") -> None:
        super().__init__(message)
        self.predictor = predictor
        self.response = response


def refuse_copies(dataset: Dataset, data: Data, table_name: str) -> None:
    """Refuse a copy of a response among the predictors. The message shows no value, as some may be sealed."""
    measured = set(map(name_key, data.measured))
    for response, y in dataset.references.items():
        for name in _find_copies(dataset, _judged_rows(dataset, y), y, with_ends=data.predictors is None):
            if name_key(name) not in measured:
                raise CopiedResponseError(
                    f'{table_name}: "{name}" is the response "{response}" again, perhaps in other units: '
                    "one follows from the other to the last digit, so a model would seem perfect. Remove it "
                    "from the predictors. If it was measured on its own, list it under data.measured.",
                    name,
                    response,
                )


def _judged_rows(dataset: Dataset, y: Floats) -> Ints:
    """Return rows that are in use and have a reference, spread over its range."""
    rows = np.setdiff1d(np.flatnonzero(~np.isnan(y)), list(dataset.excluded))
    ranked = rows[np.argsort(y[rows])]
    return np.sort(ranked[:: len(rows) // _MOST_ROWS + 1])


def _find_copies(dataset: Dataset, rows: Ints, y: Floats, with_ends: bool) -> Iterator[str]:
    """Yield the name of each copy of y. `with_ends` adds what was cut off a headerless spectrum."""
    y = y[rows]
    if len(np.unique(y)) < _FEWEST_VALUES:
        return
    X = dataset.X[rows]
    names = dataset.predictors.names
    unexplained = 1 - _squared_correlations(X, y)
    by_rank = -_squared_correlations(_ranks(X), _ranks(y))  # sees past a typing error or a logarithm
    band = np.sort(unexplained)[_MOST_COPIES] if len(names) > _MOST_COPIES else np.inf
    for column in np.union1d(np.argsort(unexplained)[:_MOST_COPIES], np.argsort(by_rank)[:_MOST_COPIES]):
        if by_rank[column] > -0.6 or names[column] in dataset.predictors.levels:
            continue
        in_band = band < 0.01 and band < 25 * max(unexplained[column], 1e-12)
        if not in_band and is_copy(X[:, column], y, alone=len(names) == 1):
            yield names[column]
    if with_ends and dataset.predictors.kind == "headerless":
        for name, cells in dataset.metadata.items():
            if cells != dataset.samples and is_copy(parse_cells([cells[row] for row in rows], POINT), y):
                yield name


def _ranks(values: Floats) -> Floats:
    return values.argsort(axis=0).argsort(axis=0).astype(float)


def _squared_correlations(X: Floats, y: Floats) -> Floats:
    """Return r² between y and each column, or 0 where that is constant."""
    X = X - X.mean(axis=0)
    y = y - y.mean()
    with np.errstate(all="ignore"):
        return np.nan_to_num((y @ X) ** 2 / (np.sum(X**2, axis=0) * (y @ y)))


def is_copy(x: Floats, y: Floats, alone: bool = False) -> bool:
    """Tell whether y is a linear function of x but for rounding, or either's logarithm or reciprocal is.

    A predictor that stands `alone` is meant to follow the response closely. It must therefore do better than
    any instrument, and is never a copy beside standards.
    """
    known = ~np.isnan(x + y)
    x = x[known]
    y = y[known]
    if min(len(np.unique(x)), len(np.unique(y))) < _FEWEST_VALUES:
        return False
    if alone and (_are_standards(x) or _are_standards(y)):
        return False
    with np.errstate(all="ignore"):
        for x_steps, y_steps in product(_possible_steps(x), _possible_steps(y)):
            pairs = [(x, x_steps, y, y_steps)]
            if x.min() > 0:
                pairs += [(np.log(x), x_steps / x, y, y_steps), (1 / x, x_steps / x**2, y, y_steps)]
            if y.min() > 0:
                pairs.append((x, x_steps, np.log(y), y_steps / y))
            if any(_agree(*pair, alone) for pair in pairs):
                return True
    return False


def _possible_steps(values: Floats) -> list[Floats]:
    """Return each value's step if it is exact as it stands, and if it was rounded."""
    exact = _SINGLE_PRECISION * np.maximum(np.abs(values), np.std(values))
    return [exact] if _are_standards(values) else [exact, np.maximum(exact, _rounding_steps(values))]


def _are_standards(values: Floats) -> bool:
    """Tell whether the values were chosen, and so are exact: evenly spaced, or a few round numbers."""
    levels, counts = np.unique(values, return_counts=True)
    if np.mean(counts == np.median(counts)) < 0.75:
        return False
    gaps = np.diff(levels)
    is_even = np.mean(np.isclose(gaps, np.median(gaps))) >= 0.75
    are_round = len(levels) <= _MOST_STANDARDS and all(float(f"{level:.2g}") == level for level in levels)
    return bool(is_even or are_round)


def _rounding_steps(values: Floats) -> Floats:
    """Return the step to which each value was rounded: by decimals, by significant digits, or to a grid."""
    magnitudes = 10 ** np.floor(np.log10(np.where(values == 0, np.abs(values).max(), np.abs(values))))
    gaps = np.diff(np.unique(values))
    steps = np.zeros(len(values))
    if _are_multiples(gaps, gaps.min()):
        steps += gaps.min()
    for unit in (magnitudes.max(), magnitudes):
        fitting = (unit / 10**digits for digits in range(7) if _are_multiples(values, unit / 10**digits))
        steps = np.maximum(steps, next(fitting, 0))
    return steps


def _are_multiples(values: Floats, step: Floats | float) -> bool:
    multiples = values / step
    return bool(np.abs(multiples - multiples.round()).max() < 1e-3)


def _agree(x: Floats, x_steps: Floats, y: Floats, y_steps: Floats, alone: bool) -> bool:
    """Tell whether rounding explains all that a straight line leaves, in all rows but a few mistyped ones."""
    for _ in range(min(len(y) // 12, 3) + 1):
        bounds = (x_steps * np.std(y) / np.std(x) + y_steps) / 2
        weights = (bounds.min() / bounds) ** 2
        dx = x - np.average(x, weights=weights)
        dy = y - np.average(y, weights=weights)
        errors = np.abs(dy - dx * np.sum(weights * dx * dy) / np.sum(weights * dx**2))
        shares = errors / bounds
        if shares.max() <= 1.3:  # the line's own error adds a little
            is_beyond_instruments = errors.max() <= _BEYOND_INSTRUMENTS * np.ptp(y)
            return is_beyond_instruments or (not alone and _are_rounding(shares, np.ptp(y) / (2 * bounds)))
        worst = shares.argmax()
        if shares[worst] < 5:
            return False
        x, x_steps, y, y_steps = (np.delete(values, worst) for values in (x, x_steps, y, y_steps))
    return False


def _are_rounding(shares: Floats, steps_in_range: Floats) -> bool:
    """Tell whether errors, as `shares` of their bounds, fill these, and in too many rows for chance.

    Smaller ones are the noise of a measurement, beside values that are exact though they have few digits.
    """
    freedom = len(shares) - 2
    steps = np.median(steps_in_range)
    return bool(np.sum(shares**2) >= 0.1 * freedom and steps >= 4 and freedom * np.log10(steps) >= 10)
