"""What a covariate or a second spectrum gains where it is useful, and costs where it is noise.

A useful one tells exactly a part that was added to a real task's references. At best, then, the error is
that of the task as it was.
"""

import sys

import numpy as np
import pandas as pd

import calfold
from benchmarks.accuracy import FOLDER, load_task
from calfold.base.arrays import Floats

MODELS = {
    "auto": {"method": "auto"},
    "pls": {"method": "pls", "max_components": 15, "preprocessing": [["snv"], []]},
}
_ADDED = 2  # the sd of the added part, in RMSEPs of the task
_POINTS = 80
_HEADINGS = (
    "covariate",
    "spectrum",
    "noise covariate",
    "noise levels",
    "noise spectrum",
    "shuffled spectrum",
)


def errors(X: pd.DataFrame, y: Floats, size: int, **data: object) -> Floats:
    """Return each model's RMSEP on the last rows."""
    result = calfold.calibrate(
        X,
        y,
        models=MODELS,
        split={"method": "tail", "size": size},
        folds={"method": "venetian", "k": 5},
        data={"duplicates": "independent", "suspects": "keep", **data},
        checks={"double_cv": False, "permutations": 0},
    )
    return result.summary["RMSEP"].to_numpy()


def second_spectrum(amounts: Floats, rng: np.random.Generator) -> Floats:
    """Simulate spectra with one band for these amounts, beneath three of other substances, and noise."""
    positions = np.arange(_POINTS)
    bands = np.exp(
        -np.square((positions - np.array([[30], [20], [38], [60]])) / np.array([[5], [8], [10], [15]]))
    )
    mixed = np.column_stack([amounts, rng.normal(size=(len(amounts), 3))]) @ bands
    return 5 + mixed + rng.normal(0, 0.02, mixed.shape)


def measure(spectra: pd.DataFrame, y: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Return the share that is gained of each useful addition, and each noise's cost: (headings, models)."""
    n = len(y)
    X = spectra.add_prefix("NIR ")

    def with_covariate(values: Floats, references: Floats) -> Floats:
        return errors(X.join(pd.Series(values, name="extra")), references, size, covariates=["extra"])

    def with_spectrum(values: Floats, references: Floats) -> Floats:
        second = pd.DataFrame(values, columns=[f"MIR {3000 + 4 * point}" for point in range(values.shape[1])])
        return errors(X.join(second), references, size, predictors=[{"prefix": "NIR"}, {"prefix": "MIR"}])

    plain = errors(X, y, size)
    part = rng.normal(size=n)
    more = y + _ADDED * plain.mean() * part
    without = errors(X, more, size)
    useful = [with_covariate(20 + 3 * part, more), with_spectrum(second_spectrum(part, rng), more)]
    useless = [
        with_covariate(rng.normal(size=n), y),
        with_covariate(rng.permutation(np.resize(list("abcd"), n)), y),
        with_spectrum(rng.normal(5, 1, (n, _POINTS)), y),
        with_spectrum(rng.permutation(X.to_numpy()), y),
    ]
    return np.vstack([(without - useful) / (without - plain), useless / plain - 1])


def main() -> None:
    """Print the table of docs/covariates.md, and each task's row on the way."""
    if not FOLDER.exists():
        print(f"Skipped: the tasks are not in {FOLDER}.", file=sys.stderr)
        return
    print(f"| task | model | {' | '.join(_HEADINGS)} |\n|---|---|{'--:|' * len(_HEADINGS)}")

    def show(name: str, shares: Floats) -> None:
        for model, row in zip(MODELS, shares.T, strict=True):
            print(f"| {name} | {model} | {' | '.join(f'{share:.1%}' for share in row)} |", flush=True)

    found = []
    for seed, task in enumerate(pd.read_csv(FOLDER / "errors.csv").to_dict("records")):
        X, y, size = load_task(FOLDER / task["file"], task["response"])
        found.append(measure(X, y.to_numpy(), size, np.random.default_rng(seed)))
        show(f"{task['file']}, {task['response']}", found[-1])
    show("mean", np.mean(found, axis=0))
