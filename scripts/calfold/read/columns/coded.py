"""Columns that say again what a factor says: its codes, its value in other units, or a model's terms."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations, combinations_with_replacement

import numpy as np

from calfold.read.columns.levels import Levels, correlation, has_few_levels

_CODE_IN_WORDS = re.compile(r"[-+–−0]|lo(w)?|hi(gh)?|mid(dle)?|med(ium)?|cent(er|re)|[lmh]")
_SIGNS, _CENTRED, _COUNTED, _TEXT, _AMOUNT = range(5)  # ways to give a factor, from the least natural
_ROUNDED = 0.9995  # |r| of one quantity in two units, where either is rounded
_EXACT = 1 - 1e-10


def find_restated(columns: Mapping[int, Levels], names: Sequence[str]) -> dict[int, str]:
    """Return the reason for each column that restates others. Of two, the more natural one stays."""
    reasons = _find_terms(columns, names)
    ranked = sorted(
        columns, key=lambda column: (_kind(columns[column]), -_digits(columns[column]), names[column])
    )
    for lesser, better in combinations(ranked, 2):
        if better not in reasons and _restates(columns[lesser], columns[better]):
            how = "in other units" if _kind(columns[lesser]) == _AMOUNT else "in code"
            reasons[lesser] = f"it is {names[better]} {how}"
    return reasons


def _kind(levels: Levels) -> int:
    if levels.labels:
        return _SIGNS if all(map(_CODE_IN_WORDS.fullmatch, levels.labels)) else _TEXT
    low = levels.filled[0]
    high = levels.filled[-1]
    if -3 <= low < 0 < high <= 3:
        return _CENTRED
    counts_levels = low in (0, 1) and np.array_equal(levels.settings, low + np.arange(len(levels.settings)))
    return _COUNTED if counts_levels or (low >= 0 and high <= 1 and np.ptp(levels.filled) > 0.8) else _AMOUNT


def _digits(levels: Levels) -> int:
    """Count the digits in the first few levels. Those that were set are rounder than their conversions."""
    return sum(len(f"{setting:g}".strip("-0.")) for setting in levels.settings[:5])


def _restates(lesser: Levels, better: Levels) -> bool:
    """Tell whether two columns give one factor. Labels beside a factor's amounts are judged elsewhere."""
    known = ~np.isnan(lesser.values + better.values)
    first = lesser.values[known]
    second = better.values[known]
    kind = _kind(lesser)
    if known.mean() < 0.9 or kind == _TEXT:
        return False
    is_code = kind < _kind(better)
    r = correlation(lesser, better)
    are_numbers = not lesser.labels and not better.labels
    if are_numbers and min(first.min(), second.min()) >= 0 and np.ptp(first + second) < 0.02 * np.ptp(first):
        return False  # the two parts of a mixture
    if not has_few_levels(lesser):
        return are_numbers and r > (_ROUNDED if is_code else _EXACT)

    n_pairs = len(set(zip(first, second, strict=True)))
    match_one_to_one = n_pairs == len(set(first)) == len(set(second))
    if not is_code:  # at two levels, any two aliased factors would pass
        return match_one_to_one and n_pairs > 2 and r > _ROUNDED
    if not are_numbers:
        return match_one_to_one
    # Codes may follow a logarithm, and the natural column may record a setting that was missed.
    gives_the_code = kind == _CENTRED and n_pairs == len(set(second)) <= len(set(first)) + 2
    return (match_one_to_one and r > 0.7) or (gives_the_code and r > 0.95)


def _find_terms(columns: Mapping[int, Levels], names: Sequence[str]) -> dict[int, str]:
    """Find the columns that are both named as a product of others and hold it: AB, x1*x2 or Temp^2."""
    numeric = {}
    for column, levels in columns.items():
        if not levels.labels and has_few_levels(levels):  # elsewhere a product is meant as a predictor
            numeric[_letters(names[column])] = column
    reasons = {}
    for order in (2, 3, 4) if len(numeric) <= 16 else (2,):
        for parts in combinations_with_replacement(sorted(numeric), order):
            spellings = ["".join(parts), "".join(reversed(parts))]
            if len(set(parts)) == 1:
                spellings += [f"{parts[0]}{order}", f"{parts[0]}sq"]
            for column in [numeric[spelling] for spelling in spellings if spelling in numeric]:
                term = np.prod([columns[numeric[part]].values for part in parts], axis=0)
                if np.allclose(columns[column].values, term, rtol=0.01, equal_nan=True):
                    reasons[column] = "it is a product of other columns"
    return reasons


def _letters(name: str) -> str:
    """Return a header without case or signs, and with ² as 2."""
    return re.sub(r"[\W_]", "", name.replace("²", "2").casefold()) or name
