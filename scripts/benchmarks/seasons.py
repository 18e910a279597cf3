"""Do the intervals hold in a new season, and how often do the rules that widen them err?"""

import numpy as np
import pandas as pd

import calfold
from benchmarks.levels import calibrate_pls, measured
from benchmarks.real_data import DATA, SKIPPED, TASKS, spectra
from calfold.api.calibrate import Result
from calfold.metrics.definitions import rmse

_SEASONAL = [("benchmark/soil-moisture", "moisture", "day"), ("benchmark/cassava", "carotene", "year")]
_SEEDS = 4


def held_out_season(table: pd.DataFrame, response: str, is_new: pd.Series) -> list[str]:
    """Calibrate with the defaults on the other rows, and return the cells that describe the new ones."""
    old = table[~is_new]
    new = table[is_new]
    result = calfold.calibrate(old.drop(columns=response), old[response], checks={"permutations": 0})
    info = result.model.info
    assert info.error is not None
    found = result.model.predict(new)
    covered = new[response].between(found["lower"], found["upper"])
    return [
        f"{info.error.value:.2f}",
        f"{info.new_season_error.value:.2f}" if info.new_season_error else "no larger",
        f"{rmse(new[response], found['prediction']):.2f}",
        f"±{(found['upper'] - found['prediction']).mean():.1f}",
        f"{covered.mean():.0%}",
    ]


def print_coverage() -> None:
    """Hold out each day and year in turn. The days are held out again without their column."""
    print("| new season | left out | usual error | stated for a new one | found | interval | covered |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name, response, column in _SEASONAL:
        table = measured(name, response)[0].drop(columns="set")
        ways = {f"each {column}": table}
        if column == "day":
            ways["runs"] = table.drop(columns=column)
        for way, given in ways.items():
            for season in sorted(set(table[column])):
                cells = held_out_season(given, response, table[column] == season)
                print(f"| {response}, {season} | {way} | {' | '.join(cells)} |", flush=True)


def print_widening() -> None:
    """Deal each task's samples to 2 to 5 sites at random, and give each site its own band and bias."""
    widened: dict[float, list[bool]] = {0: [], 1: [], 2: []}
    for name, response in TASKS:
        table, samples = measured(name, response)
        error = calibrate_pls(table, response).summary["RMSECV_double"].item()
        for seed in range(_SEEDS):
            sites = (np.random.default_rng(seed).permutation(samples.max() + 1) % (2 + seed))[samples]
            bias = (sites - sites.mean()) / sites.std() * error
            X = spectra(table)
            places = np.linspace(0, 1, X.shape[1]) - (sites[:, None] + 1) / 6
            bands = np.exp(-((places / 0.03) ** 2)) * X.std().mean() / 10
            for size, found in widened.items():
                biased = (X + size * bands).assign(site=sites, **{response: table[response] + size * bias})
                found.append(calibrate_pls(biased, response).model.calibration.new_season is not None)
    print("\n| sd of the sites' bias, in RMSECV | widened |\n|--:|--:|")
    for size, found in widened.items():
        print(f"| {size} | {sum(found)} of {len(found)} |")


def print_logs() -> None:
    """Count the tables that are taken for a log."""
    tasks = [(measured(name, response)[0], response) for name, response in TASKS]
    log, _ = measured("benchmark/soil-moisture", "moisture")
    kinds = {
        "no log, as published": tasks,
        "sorted by the response": [(table.sort_values(y), y) for table, y in [*tasks, (log, "moisture")]],
        "the log, without each day": [(log[log["day"] != day], "moisture") for day in set(log["day"])],
        "its every 2nd, 3rd, 6th and 12th row": [(log[::step], "moisture") for step in (2, 3, 6, 12)],
        "each day alone": [(day, "moisture") for _, day in log.groupby("day")],
    }
    print("\n| tables | taken for a log |\n|---|--:|")
    for kind, tables in kinds.items():
        found = [_has_runs(calibrate_pls(table, response)) for table, response in tables]
        print(f"| {kind} | {sum(found)} of {len(found)} |")


def _has_runs(result: Result) -> bool:
    return bool((result.metrics["source"] == "cv-runs").any())


def main() -> None:
    """Print the tables of docs/seasons.md."""
    if not DATA.is_dir():
        print(SKIPPED)
        return
    print_coverage()
    print_widening()
    print_logs()
