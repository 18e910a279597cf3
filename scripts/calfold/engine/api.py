"""`cross_validate_pls`, the engine's public function, which checks what a user hands in."""

from collections.abc import Hashable, Iterable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.row_order import check_row_order
from calfold.engine import pls
from calfold.engine.layout import FoldLayout, lay_out_labels
from calfold.engine.rank import least_rank

LARGEST = 1e100  # leaves room for sums of squares
NO_LABELS = "folds must hold one label, such as a number or a name, for every row."


def cross_validate_pls(
    X: ArrayLike, y: ArrayLike, folds: Iterable[Hashable], max_components: int, scale: bool = False
) -> Floats:
    """Return out-of-fold PLS predictions for every component count from 1 to `max_components`.

    X is (n, p). y is (n,), or (n, m) for m responses, each fitted separately. `folds` holds one label
    per row, and rows that share a label are held out together. Centring, and with `scale` division by
    the standard deviation, are learnt from each fold's training rows.

    Returns (n, max_components), or (n, m, max_components) for a two-dimensional y. Raises `InputError`,
    a `ValueError`, on bad input and where a fold cannot support `max_components` components.
    """
    check_row_order(X=X, y=y, folds=folds)
    X = _numbers("X", X)
    y = _numbers("y", y)
    if X.ndim != 2 or not X.size:
        raise InputError(f"X has shape {X.shape}. Give one row per sample and one column per predictor.")
    if y.ndim not in (1, 2) or len(y) != len(X) or not y.size:
        raise InputError(f"y has shape {y.shape}, but X has {len(X)} rows. Give one row of y per row of X.")
    if isinstance(max_components, bool) or not isinstance(max_components, Integral) or max_components < 1:
        raise InputError(f"max_components is {max_components!r}. Give a whole number of at least 1.")
    layout = _layout(folds, len(X))
    count = int(max_components)
    scale = bool(scale)
    fewest_training_rows = len(X) - layout.sizes[-1]
    if count > min(X.shape[1], fewest_training_rows - 1):  # refused before any fit
        raise _too_many_components(count, least_rank(X, layout, scale))
    predictions = pls.cross_validate_layout(X, y.reshape(len(y), -1), layout, count, scale)
    if np.isnan(predictions[:, 0, -1]).any():
        in_every_fold = np.isfinite(predictions[:, 0]).all(axis=0)  # (A,)
        raise _too_many_components(count, int(in_every_fold.sum()))
    return predictions.reshape(*y.shape, count)


def _too_many_components(count: int, rank: int) -> InputError:
    advice = f"Set max_components to at most {rank}." if rank else "X must vary within those rows."
    return InputError(
        f"max_components is {count}, but a fold's centred training rows have rank {rank}. {advice}"
    )


def _numbers(name: str, values: ArrayLike) -> Floats:
    """Convert the argument `name` to an array of finite numbers, or say where that fails."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it holds complex numbers")
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular table of real numbers: {error}") from None
    flat = array.ravel(order="K")
    if not np.vdot(flat, flat) < LARGEST**2:  # one fast pass finds NaN, infinity and overflow alike
        place = [int(i) for i in np.unravel_index(np.abs(array).argmax(), array.shape)]
        raise InputError(f"{name}{place} is {array[tuple(place)]}. Correct the value, or drop its row.")
    return array


def _layout(labels: Iterable[Hashable], n: int) -> FoldLayout:
    """Lay out the folds that n labels name, or say what is wrong with the labels."""
    fold = _as_integers(labels)
    if fold.ndim != 1:
        raise InputError(NO_LABELS)
    if len(fold) != n:
        raise InputError(f"folds has {len(fold)} labels, but X has {n} rows. Give one fold label per row.")
    layout = lay_out_labels(fold)
    if len(layout.sizes) < 2:
        raise InputError("folds holds a single label, which leaves no rows to train on. Use two or more.")
    return layout


def _as_integers(labels: Iterable[Hashable]) -> Ints:
    """Give equal labels equal integers. An array of integers serves as it is."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "iu":
        return labels
    codes: dict[Hashable, int] = {}
    try:
        labels = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
        for label in dict.fromkeys(labels):
            if label is None or label != label:  # NaN differs from itself
                raise InputError(f"folds holds the label {label}. Give every row a fold.")
            codes[label] = len(codes)
    except TypeError:
        raise InputError(NO_LABELS) from None
    return np.fromiter(map(codes.__getitem__, labels), dtype=np.intp)
