"""Troubles of a whole study, which a warning claims to diagnose, to seed into a sound task."""

from dataclasses import replace

import numpy as np

from benchmarks.faults import Task


def shuffled_references(task: Task, seed: int) -> Task:
    """Give each specimen another's reference, as a column that was sorted alone does."""
    _, first_rows, specimen_of_row = np.unique(task.specimens, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(task.y.to_numpy()[first_rows])
    y = task.y.copy()
    y[:] = shuffled[specimen_of_row]
    return replace(task, y=y)


def biased_references(task: Task, bias: float) -> Task:
    """Raise the references of the prediction block, as another laboratory might."""
    y = task.y.copy()
    y.iloc[task.n_calibration :] += bias
    return replace(task, y=y)


def shifted_instrument(task: Task) -> Task:
    """Move the scans of the prediction block by two steps along the axis, and raise their gain by 5%."""
    X = task.X.copy()
    sources = np.maximum(np.arange(X.shape[1]) - 2, 0)
    X.iloc[task.n_calibration :] = 1.05 * X.to_numpy()[task.n_calibration :, sources]
    return replace(task, X=X)


def narrow_range(task: Task) -> Task:
    """Keep, of the calibration block, only the half with the middle references."""
    low, high = task.y.iloc[: task.n_calibration].quantile([0.25, 0.75])
    kept = task.y.between(low, high).to_numpy(copy=True)
    kept[task.n_calibration :] = True
    return Task(task.X[kept], task.y[kept], task.specimens[kept], int(kept[: task.n_calibration].sum()))
