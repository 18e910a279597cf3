"""Laboratory duplicates: how often a sound pair is left out, and how often a decimal slip is caught."""

import numpy as np
import pandas as pd

from benchmarks.real_data import DATA, SKIPPED
from calfold.base.arrays import Floats
from calfold.read.dataset import Dataset, Duplicate, Predictors
from calfold.split.laboratory import find_discordant

RESPONSES = {"tecator": ["water", "fat", "protein"], "soil": ["Nt", "Ciso", "CEC"], "gasoline": ["octane"]}
ERRORS = ("normal", "heavy-tailed", "growing with the level")
N_SAMPLES = 60
DRAWS = 100  # for each response, kind of error and count of pairs


def _determine_twice(y: Floats, error: str, rng: np.random.Generator) -> Floats:
    """Draw samples, and two determinations of each with an error of 3 to 25% of y's standard deviation."""
    levels = rng.choice(y, N_SAMPLES, replace=False)[:, None]
    errors = rng.normal(size=(N_SAMPLES, 2))
    if error == "heavy-tailed":
        errors = rng.standard_t(4, errors.shape) / np.sqrt(2)
    elif error == "growing with the level":
        errors *= levels / np.sqrt(np.mean(y**2))
    return (levels + rng.choice([0.03, 0.1, 0.25]) * y.std() * errors).round(2)


def _left_out(pairs: Floats, n_pairs: int, rng: np.random.Generator) -> list[int]:
    """Hold out a random quarter, and return the discordant samples. The first `n_pairs` have two values."""
    duplicates = tuple(Duplicate((row,), tuple(pairs[row])) for row in range(n_pairs))
    dataset = Dataset(
        X=np.empty((N_SAMPLES, 0)),
        predictors=Predictors((), "named"),
        samples=("",) * N_SAMPLES,
        has_id=np.zeros(N_SAMPLES, dtype=bool),
        references={"y": np.concatenate([pairs[:n_pairs].mean(axis=1), pairs[n_pairs:, 0]])},
        metadata={},
        excluded={},
        duplicates={"y": duplicates},
    )
    prediction_rows, calibration_rows = np.split(rng.permutation(N_SAMPLES), [N_SAMPLES // 4])
    return [rows[0] for rows in find_discordant(dataset, calibration_rows, prediction_rows).get("y", ())]


def main() -> None:
    """Print the table on laboratory duplicates in docs/data.md."""
    if not DATA.exists():
        print(SKIPPED)
        return
    references = []
    for name, columns in RESPONSES.items():
        table = pd.read_csv(DATA / f"{name}.csv", usecols=columns)
        references += [table[column].dropna().to_numpy() for column in columns]
    rng = np.random.default_rng(0)
    print("| samples with duplicates | sound pairs left out | decimal slips caught |\n|--:|--:|--:|")
    for n_pairs in (2, 5, 8, 12, 30, 60):
        false_alarms = []
        caught = []
        for error in ERRORS:
            outcomes = []
            for y in references * DRAWS:
                pairs = _determine_twice(y, error, rng)
                share = len(_left_out(pairs, n_pairs, rng)) / n_pairs
                pairs[0, 1] *= rng.choice([10, 0.1])
                outcomes.append((share, 0 in _left_out(pairs, n_pairs, rng)))
            false_alarms.append(100 * np.mean(outcomes, axis=0)[0])
            caught.append(100 * np.mean(outcomes, axis=0)[1])
        print(
            f"| {n_pairs} | {min(false_alarms):.1f} to {max(false_alarms):.1f}% "
            f"| {min(caught):.0f} to {max(caught):.0f}% |"
        )
