"""The real calibration tasks, and the faults of a laboratory's table to seed into them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import calfold
from benchmarks.real_data import DATA, spectra
from calfold.api.calibrate import Result
from calfold.base.arrays import Floats, Ints

TASKS = {  # by name: a data set, and one of its responses
    f"{file.removeprefix('benchmark/')}.{response}": (file, response)
    for file, responses in {
        "tecator": ("fat", "water", "protein"),
        "gasoline": ("octane",),
        "soil": ("Nt", "Ciso", "CEC"),
        "sugarcane": ("TS", "CP", "ADF", "IVOMD"),
        "benchmark/beer": ("extract",),
        "benchmark/biscuit": ("fat", "sucrose"),
        "benchmark/tablets-1": ("assay",),
        "benchmark/cassava": ("carotene",),
    }.items()
    for response in responses
}
# The kinds of fault, by the cause that suspects.csv should give.
REFERENCE_FAULTS = ("decimal point", "swapped", "far reference")
SCAN_FAULTS = ("flat scan", "spike", "misscaled scan", "noisy scan")

_SWAPPED_SHARE = 0.02


@dataclass(frozen=True)
class Fault:
    """One row that was spoilt."""

    sample: str
    position: int  # in the task's rows
    block: str
    cause: str
    change: float  # of its reference; NaN if its scan was spoilt


@dataclass(frozen=True)
class Task:
    """Spectra and one response, with the prediction block last."""

    X: pd.DataFrame  # indexed by sample
    y: pd.Series
    specimens: Ints  # equal for the scans of one plant
    n_calibration: int
    faults: tuple[Fault, ...] = ()

    def positions(self, block: str) -> Ints:
        """Return the rows of "calibration" or of "prediction"."""
        if block == "calibration":
            return np.arange(self.n_calibration)
        return np.arange(self.n_calibration, len(self.y))

    def calibrate(self, **sections: Any) -> Result:
        """Run a study of the task. The keywords are those of `calfold.calibrate`."""
        has_replicates = len(np.unique(self.specimens)) < len(self.specimens)
        return calfold.calibrate(
            self.X,
            self.y,
            groups=self.specimens if has_replicates else None,
            split={"method": "tail", "size": len(self.y) - self.n_calibration},
            **sections,
        )


def load_task(name: str, split_seed: int | None = None) -> Task:
    """Load a task with its published split, or with a random quarter held out.

    A data set that has no published split is always split at random. Rows that copy a spectrum are left out.
    """
    file, response = TASKS[name]
    table = pd.read_csv(DATA / f"{file}.csv", index_col=0, na_values="NA ").dropna(subset=response)
    table = table[~spectra(table).duplicated()]
    specimens = pd.factorize(table.get("plant", table.index))[0]
    if split_seed is None and "set" in table:
        held_out = table["set"].to_numpy() != "calibration"
    else:
        shuffled = np.random.default_rng(split_seed or 0).permutation(specimens.max() + 1)
        held_out = np.isin(specimens, shuffled[: len(shuffled) // 4])
    order = np.argsort(held_out, kind="stable")
    table = table.iloc[order]
    return Task(spectra(table), table[response], specimens[order], int((~held_out).sum()))


def seed_faults(
    task: Task, seed: int, block: str = "calibration", causes: Sequence[str] = REFERENCE_FAULTS + SCAN_FAULTS
) -> Task:
    """Return the task with faults in one block, each in a specimen of its own.

    There are two decimal slips, one up and one down; 2% of the references swapped, or at least one pair;
    and one of each other cause. A wrong reference is wrong for every scan of its specimen.
    """
    rng = np.random.default_rng(seed)
    X = task.X.to_numpy(float, copy=True)
    sound = task.y.to_numpy(float)
    y = sound.copy()
    specimens = rng.permutation(np.unique(task.specimens[task.positions(block)]))
    unspoilt = (np.flatnonzero(task.specimens == specimen) for specimen in specimens)
    faults = list(task.faults)

    def set_reference(rows: Ints, value: float, cause: str) -> None:
        y[rows] = value
        faults.extend(Fault(task.y.index[row], int(row), block, cause, value - sound[row]) for row in rows)

    if "decimal point" in causes:
        for factor in (10, 0.1):
            rows = next(unspoilt)
            set_reference(rows, sound[rows[0]] * factor, "decimal point")
    if "swapped" in causes:
        for _ in range(max(1, round(_SWAPPED_SHARE * len(specimens) / 2))):
            first = next(unspoilt)
            second = next(unspoilt)
            set_reference(first, sound[second[0]], "swapped")
            set_reference(second, sound[first[0]], "swapped")
    if "far reference" in causes:
        set_reference(next(unspoilt), sound.max() + rng.uniform(1, 3) * np.ptp(sound), "far reference")
    for cause, spoil in _SPOILT_SCANS.items():
        if cause in causes:
            row = int(rng.choice(next(unspoilt)))
            X[row] = spoil(X[row], rng)
            faults.append(Fault(task.y.index[row], row, block, cause, np.nan))
    return replace(
        task,
        X=pd.DataFrame(X, task.X.index, task.X.columns),
        y=pd.Series(y, task.y.index, name=task.y.name),
        faults=tuple(faults),
    )


def _flat(scan: Floats, rng: np.random.Generator) -> Floats:
    """Return what a closed shutter gives: one level, with a trace of noise."""
    return scan.mean() + rng.normal(0, 1e-4 * np.ptp(scan), len(scan))


def _spiked(scan: Floats, rng: np.random.Generator) -> Floats:
    """Raise one point by 20% to 100% of the scan's range."""
    spiked = scan.copy()
    spiked[rng.integers(len(scan))] += rng.uniform(0.2, 1) * np.ptp(scan)
    return spiked


def _misscaled(scan: Floats, rng: np.random.Generator) -> Floats:
    """Multiply the scan, as a wrong gain, path length or unit does."""
    return scan * float(rng.choice([0.1, 0.3, 3, 10, 100]))


def _noisy(scan: Floats, rng: np.random.Generator) -> Floats:
    """Add white noise, of 2% to 5% of the scan's range."""
    return scan + rng.normal(0, rng.uniform(0.02, 0.05) * np.ptp(scan), len(scan))


_SPOILT_SCANS: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "flat scan": _flat,
    "spike": _spiked,
    "misscaled scan": _misscaled,
    "noisy scan": _noisy,
}
