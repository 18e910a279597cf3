"""The engine's public face: checks what a user hands in."""

from collections.abc import Hashable, Iterable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from calfold.arrays import Floats, Ints
from calfold.engine import pls
from calfold.errors import InputError


def cross_validate_pls(
    X: ArrayLike, y: ArrayLike, folds: Iterable[Hashable], max_components: int, scale: bool = False
) -> Floats:
    """Out-of-fold PLS predictions for every component count from 1 to `max_components`.

    X is (n, p). y is (n,), or (n, m) for m responses, each fitted separately. `folds` holds one label
    per row, and rows that share a label are held out together. Centring, and with `scale` division by
    the standard deviation, are learnt from each fold's training rows.

    Returns (n, max_components), or (n, m, max_components) for a two-dimensional y. Raises `InputError`,
    a `ValueError`, on bad input and where a fold cannot support `max_components` components.
    """
    X, y = _numbers("X", X), _numbers("y", y)
    if X.ndim != 2 or not X.size:
        raise InputError(f"X has shape {X.shape}. Give one row per sample and one column per predictor.")
    if y.ndim not in (1, 2) or len(y) != len(X) or not y.size:
        raise InputError(f"y has shape {y.shape}, but X has {len(X)} rows. Give one row of y per row of X.")
    if isinstance(max_components, bool) or not isinstance(max_components, Integral) or max_components < 1:
        raise InputError(f"max_components is {max_components!r}. Give a whole number of at least 1.")
    held_out = _held_out_rows(folds, len(X))
    # The shape bounds the rank, so an absurd request costs no more than a feasible one.
    count = min(int(max_components), X.shape[1], len(X) - max(map(len, held_out)))
    predictions = pls.cross_validate(X, y.reshape(len(y), -1), held_out, count, bool(scale))
    if count < max_components or np.isnan(predictions[..., -1]).any():
        rank = np.count_nonzero(~np.isnan(predictions).any(axis=(0, 1)))
        advice = f"Set max_components to at most {rank}." if rank else "X must vary within those rows."
        raise InputError(
            f"max_components is {max_components}, but the centred training rows of a fold have rank {rank}. "
            + advice
        )
    return predictions.reshape(*y.shape, count)


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("it holds complex numbers")
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular table of real numbers: {error}") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name}{place} is {array[tuple(place)]}. Correct the value, or drop its row.")
    return array


def _held_out_rows(labels: Iterable[Hashable], n: int) -> list[Ints]:
    rows: dict[Hashable, list[int]] = {}
    try:
        for row, label in enumerate(labels.tolist() if isinstance(labels, np.ndarray) else labels):
            if label is None or label != label:
                raise InputError(f"folds[{row}] is {label}. Give every row a fold label.")
            rows.setdefault(label, []).append(row)
    except TypeError:
        raise InputError("folds must hold one label, such as a number or a name, for every row.") from None
    if (found := sum(map(len, rows.values()))) != n:
        raise InputError(f"folds has {found} labels, but X has {n} rows. Give one fold label per row.")
    if len(rows) < 2:
        raise InputError("folds holds a single label, which leaves no rows to train on. Use two or more.")
    return [np.array(held, dtype=np.intp) for held in rows.values()]
