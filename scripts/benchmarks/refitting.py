"""Is the model for service better than the validated one, and do its intervals still cover?

A study runs on a random half of each task, and holds out a quarter of that. Its validated winner and its
model for service then predict the other half.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

import calfold
from benchmarks.adapting import print_table
from benchmarks.levels import task_halves
from benchmarks.real_data import CHAINS, DATA, SKIPPED, TASKS, spectra
from calfold.metrics import rmse
from calfold.results.tables.records import Record

_MANY_ROWS = 130  # in a half; with more, the proposed study is slow, and its ratios scatter little
_PLS = {"pls": {"method": "pls", "max_components": 10, "preprocessing": CHAINS}}


def compare(old: pd.DataFrame, new: pd.DataFrame, response: str, models: Any) -> dict[str, float]:
    """Return the ratio of the two models' errors on the new samples, and the per cent that each covers."""
    result = calfold.calibrate(
        spectra(old),
        old[response],
        groups=old.get("plant"),
        models=models,
        split={"method": "random", "size": 0.25},
        checks={"permutations": 0},
    )
    new = new[~result.model.was_fitted_on(spectra(new).to_numpy())]  # some data sets repeat a spectrum
    y = new[response]
    validated = result.models[response, str(result.model.info.model)].predict(spectra(new))
    refitted = result.model.predict(spectra(new))
    return {
        "ratio of errors": rmse(y, refitted["prediction"]) / rmse(y, validated["prediction"]),
        "covered, %": 100 * y.between(refitted["lower"], refitted["upper"]).mean(),
        "by the validated model, %": 100 * y.between(validated["lower"], validated["upper"]).mean(),
        "outside, %": 100 * refitted["outside"].mean(),
    }


def by_task(models: Any, halves: int) -> Iterator[Record]:
    """Yield each task's means over its halves, and then the means of those."""
    means = []
    for name, response in TASKS:
        pairs = list(task_halves(name, response, halves))
        if models is None and len(pairs[0][0]) > _MANY_ROWS:
            pairs = pairs[:2]
        found = [compare(old, new, response, models) for old, new in pairs]
        means.append(dict(pd.DataFrame(found).mean()))
        yield {"task": f"{name.split('/')[-1]}, {response}", **means[-1]}
    yield {"task": "mean", **dict(pd.DataFrame(means).mean())}


def main() -> None:
    """Print a table for the proposed study, and one for PLS alone, which is quick enough for more halves."""
    if not DATA.is_dir():
        print(SKIPPED)
        return
    print_table(by_task(None, halves=6))
    print_table(by_task(_PLS, halves=8))
