"""Whether a row of numbers is a statistic, such as the mean, of each column of some samples."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats

_MOST_COLUMNS = 0.8  # the share that must agree, as a summary may put some to other uses
_MOST_LEVELS = 12  # of a factor
_FEWEST_SAMPLES = 5  # for control limits, and to tell what comes close
_ROWS_JUDGED = 50  # for the samples' digits and levels
_INDEPENDENT_COLUMNS = 4  # neighbouring wavelengths agree or differ together
_PLACES = 10.0 ** -np.arange(13)
# Places among the statistics.
_MEAN = 1
_SUM_MEAN_AND_SD = slice(0, 3)
_RANKED = slice(3, 10)


@dataclass(frozen=True)
class Agreement:
    """How a row agrees with the statistics of some samples."""

    follows: bool  # it is one of them, to the digits that are written
    chance: float  # that a sample would follow as closely
    comes_close: bool  # as a sum, mean or SD does that is out of date


@np.errstate(all="ignore")
def compare(row: Floats, samples: Floats) -> Agreement:
    """Compare a row (columns,) with the statistics of samples (n, columns). NaN is a gap."""
    filled = np.isfinite(row) & (np.isfinite(samples).sum(axis=0) > 1)
    if not filled.any():
        return Agreement(follows=False, chance=1, comes_close=False)
    row = row[filled]
    samples = samples[:, filled]
    statistics, sensitivity = _statistics(samples)
    _, mean, sd = statistics[_SUM_MEAN_AND_SD]
    # A spreadsheet computes with more decimals than it saves, and may show a summary with fewer.
    digit = _last_digit(samples[:_ROWS_JUDGED]).min(axis=0)
    shown = np.minimum(_last_digit(row), np.maximum(digit, sd / 10))
    tolerance = shown / 2 + sensitivity * np.where(digit < 1, digit, 0) + 1e-7 * np.abs(row)
    equal = np.abs(statistics - row) <= tolerance  # (statistics, columns)

    # The centre and corners of a design are the means and extremes of its factors, which so prove nothing.
    is_factor = _hold_levels(samples[:_ROWS_JUDGED])
    is_planned = is_factor & (equal[_MEAN] | (samples == row).any(axis=0))
    follows = _in_most(equal) & _in_most(equal[:, ~is_planned])
    follows[_RANKED] &= equal[_RANKED].mean(axis=1) >= 0.9  # samples have such values too
    if not follows.any():
        is_design = 2 * is_factor.sum() >= len(row)
        is_run = is_design and is_planned[is_factor].all()
        comes_close = not is_run and _comes_close(row, samples, statistics[_SUM_MEAN_AND_SD], is_design)
        return Agreement(follows=False, chance=1, comes_close=comes_close)
    gaps = np.maximum(2 * np.abs(statistics - row), np.minimum(_last_digit(row), digit))
    room = np.maximum(sd, np.abs(row - mean))
    recurrence = ((samples == row).sum(axis=0) - 1) / len(samples)  # a common value is no coincidence
    chances = np.where(equal & ~is_planned, np.fmin(np.maximum(gaps / room, recurrence), 1), 1)[follows]
    chance = np.sort(chances)[:, :_INDEPENDENT_COLUMNS].prod(axis=1).min()
    if lie_far_out(row[None], samples).all():  # as hardly one sample in 100 does
        chance /= 100
    is_copy = _in_most(samples == row).any()  # as a sample that was pasted twice is
    return Agreement(follows=True, chance=1 if is_copy else chance, comes_close=True)


def lie_far_out(rows: Floats, samples: Floats) -> Bools:
    """Mark the rows that, in most columns, have a gap or lie half a range beyond the samples."""
    low = np.fmin.reduce(samples, initial=np.inf)
    high = np.fmax.reduce(samples, initial=-np.inf)
    margin = (high - low) / 2
    return _in_most(~((rows >= low - margin) & (rows <= high + margin)))


def _statistics(samples: Floats) -> tuple[Floats, Floats]:
    """Return what a spreadsheet may show, and how far the samples' last digit can move it.

    Both are (statistics, columns).
    """
    n = np.isfinite(samples).sum(axis=0)
    mean = np.nanmean(samples, axis=0)
    sd = np.nanstd(samples, axis=0, ddof=1)
    ordered = np.sort(samples, axis=0)  # with the gaps last
    ranks = np.outer([0, 0.25, 0.5, 0.75, 1], n - 1)
    below = np.take_along_axis(ordered, np.floor(ranks).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(ranks).astype(int), axis=0)
    low, q1, median, q3, high = below + (above - below) * (ranks % 1)

    averaged = 1 / np.sqrt(n)
    found = [(mean * n, averaged * n), (mean, averaged), (sd, 2 * averaged)]
    exact = np.zeros(len(n))
    found += [(low, exact), (high, exact)]
    found += [(value, exact + 0.5) for value in (q1, median, q3)]
    found += [(high - low, exact + 1), (q3 - q1, exact + 1), (n, exact)]
    if len(samples) >= _FEWEST_SAMPLES:
        found += [(mean + k * sd, 3 * averaged) for k in (-3, -2, 2, 3)]  # control limits
    for s in (sd, sd * np.sqrt(1 - 1 / n)):
        for factor in (1, averaged, 1 / mean, 100 / mean, s):  # SD, SEM, CV, CV in %, variance
            found.append((s * factor, np.where(s > 0, 2 * averaged * np.abs(factor), 0)))
    values, sensitivity = zip(*found, strict=True)
    return np.array(values), np.array(sensitivity)


def _comes_close(row: Floats, samples: Floats, statistics: Floats, is_design: bool) -> bool:
    """Tell whether a row is the sum, mean or SD as it was before a few samples were changed."""
    if len(samples) < _FEWEST_SAMPLES:
        return False
    total, mean, sd = statistics
    if _in_most(np.abs([row / total - 1, row / sd - 1]) < 0.2).any():
        return not (np.abs(row - mean) < sd).all()  # there, samples are common
    varies = sd > 0
    z = np.nan_to_num((np.vstack([row, samples]) - mean) / sd)[:, varies]
    if not varies.any() or np.mean(z[0] ** 2) > 0.4**2:
        return False
    # By Mahalanobis distance, a mean is far more central than any sample but a design's centre point.
    correlations = z[1:].T @ z[1:] / len(samples) + 1e-3 * np.eye(varies.sum())
    squares = np.sum(z * np.linalg.solve(correlations, z.T).T, axis=1)
    return is_design or bool(squares[0] < squares[1:].min() / 9)


def _in_most(holds: Bools) -> Bools:
    return np.asarray(holds.sum(axis=1) >= _MOST_COLUMNS * holds.shape[1])


def _last_digit(values: Floats) -> Floats:
    """Return the place of each value's last digit: 0.01 for 2.75, and 1 for 150 or for a gap."""
    scaled = np.nan_to_num(values)[..., None] / _PLACES
    is_whole = np.abs(scaled - scaled.round()) <= 1e-12 * np.abs(scaled)
    return np.where(is_whole.any(axis=-1), _PLACES[is_whole.argmax(axis=-1)], 0)


def _hold_levels(samples: Floats) -> Bools:
    """Mark the columns in which a few values repeat, as a factor's do."""
    n_levels = 1 + (np.diff(np.sort(samples, axis=0), axis=0) > 0).sum(axis=0)
    return np.asarray(n_levels <= min(_MOST_LEVELS, len(samples) / 2))
