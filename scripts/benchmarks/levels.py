"""Does the stated bound hold at each level, and the interval beyond the calibrated range?

Each task is cut in random halves. For the range, the calibrating half also loses its top or bottom quarter.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

import calfold
from benchmarks.real_data import CHAINS, DATA, SKIPPED, TASKS, spectra
from calfold.api.calibrate import Result
from calfold.base.arrays import Ints
from calfold.report.bounds import printed_bounds
from calfold.results.verdict.findings import all_findings
from calfold.results.verdict.margin import LevelMargin, error_margin, level_margins

_HALVES = 8


def measured(name: str, response: str) -> tuple[pd.DataFrame, Ints]:
    """Return a task's rows that have a reference, and a number for each that its sample's scans share."""
    table = pd.read_csv(DATA / f"{name}.csv", index_col=0).dropna(subset=response)
    return table, pd.factorize(table.get("plant", table.index))[0]


def calibrate_pls(table: pd.DataFrame, response: str) -> Result:
    """Calibrate the proposed PLS model on a table's spectra, with any column `site` beside them."""
    pls = {
        "method": "pls",
        "max_components": min(20, table[response].nunique() // 3),
        "preprocessing": CHAINS,
    }
    return calfold.calibrate(
        table.filter(regex=r"^\d|^site$"),
        table[response],
        models={"pls": pls},
        split={"method": "none"},
        checks={"permutations": 0},
    )


def _predicted(result: Result, new: pd.DataFrame, response: str) -> pd.DataFrame:
    found = result.model.predict(spectra(new))
    covered = new[response].between(found["lower"], found["upper"])
    return found.assign(error=new[response] - found["prediction"], covered=covered)


def task_halves(name: str, response: str, n: int = _HALVES) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Cut a task in random halves n times. A sample's scans stay together."""
    table, samples = measured(name, response)
    for seed in range(n):
        calibrates = (np.random.default_rng(seed).permutation(samples.max() + 1) % 2 == 0)[samples]
        yield table[calibrates], table[~calibrates]


def by_level(name: str, response: str) -> dict[str, float]:
    """Return the shares of new samples within the stated bound: all, and in each end of the predictions."""
    parts = []
    for old, new in task_halves(name, response):
        result = calibrate_pls(old, response)
        [findings] = all_findings(result.results)
        margin = error_margin(findings)
        assert margin is not None
        levels = level_margins(findings) or [LevelMargin(-math.inf, math.inf, margin.value)]
        found = _predicted(result, new, response)
        bounds = printed_bounds(levels, found["prediction"].tolist())
        rank = found["prediction"].rank(pct=True)
        parts.append(found.assign(held=found["error"].abs() <= bounds, rank=rank, cut=len(levels) > 1))
    rows = pd.concat(parts)
    inside = rows[~rows["outside"]]
    return {
        "has ranges": rows["cut"].mean(),
        "bound holds": inside["held"].mean(),
        "lowest tenth": inside["held"][inside["rank"] <= 0.1].mean(),
        "highest tenth": inside["held"][inside["rank"] > 0.9].mean(),
        "flagged": rows["outside"].mean(),
    }


def beyond_range(name: str, response: str) -> Iterator[pd.DataFrame]:
    """Yield predictions of new samples, each with its distance from the calibrated range as a share of it."""
    for seed, (old, new) in enumerate(task_halves(name, response)):
        rank = old[response].rank(pct=True)
        old = old[rank <= 0.75] if seed % 2 else old[rank > 0.25]
        found = _predicted(calibrate_pls(old, response), new, response)
        inside = found["prediction"].clip(old[response].min(), old[response].max())
        found["beyond"] = (found["prediction"] - inside).abs() / np.ptp(old[response])
        yield found.dropna(subset="lower")


def main() -> None:
    """Print, in per cent, how the bound holds for each task, and the intervals beyond the range for all."""
    if not DATA.is_dir():
        print(SKIPPED)
        return
    table = pd.DataFrame({f"{name.split('/')[-1]}, {y}": by_level(name, y) for name, y in TASKS}).T
    table.loc["mean"] = table.mean()
    print(f"| task | {' | '.join(table.columns)} |")
    print("|---|" + "--:|" * len(table.columns))
    for task, row in table.iterrows():
        print(f"| {task} | {' | '.join(f'{100 * share:.1f}' for share in row)} |")

    rows = pd.concat([part for name, y in TASKS for part in beyond_range(name, y)])
    print("\n| beyond the range by | n | flagged | covered, of the others |\n|---|--:|--:|--:|")
    labels = ["up to 5%", "5 to 10%", "10 to 15%", "more"]
    bands = pd.cut(rows["beyond"], [0, 0.05, 0.1, 0.15, math.inf], labels=labels)
    for band, own in rows.groupby(bands, observed=True):
        covered = own["covered"][~own["outside"]].mean()
        print(f"| {band} | {len(own):,} | {100 * own['outside'].mean():.0f} | {100 * covered:.0f} |")
