"""The false alarms and delays of `monitor`, and the time and memory of the commands of daily use."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.adapting import fit, print_table
from benchmarks.real_data import DATA, blocks, random_halves, spectra
from benchmarks.timing import compare, time_one_job, time_python
from calfold.base.arrays import Bools, Floats
from calfold.metrics.control import broken_rules, standing_alarms
from calfold.results.tables.records import Record

SERIES = 1000
LENGTH = 1000  # checks in a series
BEFORE = 20  # checks before a shift
TASKS = {"tecator": "fat", "soil": "Ciso", "benchmark/tablets-1": "assay", "benchmark/cassava": "carotene"}

# Errors over a model's validated error, and the number of samples on which that rests.
ScaledErrors = tuple[Floats, float]

# Runs the command in its arguments, and prints that command's CPU seconds and peak megabytes.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def alarms(z: Floats, n: float) -> Bools:
    """Tell, for each check in a series of scaled errors, whether an alarm stands."""
    any_rule_broken = np.logical_or.reduce(list(broken_rules(z, n).values()))
    return standing_alarms(z, any_rule_broken)


def real_errors(name: str, response: str) -> Iterator[ScaledErrors]:
    """Yield the errors of five random halves, each over the validated error of a model of the other half."""
    for seed in range(5):
        old, new = random_halves(name, seed)
        model = fit(old, response)
        errors = (new[response] - model.predict(spectra(new))["prediction"]).to_numpy()
        assert model.info.error is not None
        yield errors / model.info.error.value, model.info.error.n


def run_lengths(rng: np.random.Generator) -> Iterator[Record]:
    """Yield the rate of false alarms and the delay of true ones, for normal errors and for real ones."""
    sources = {"normal": [(rng.normal(size=10**6), 100.0)]}
    if DATA.is_dir():
        for name, response in TASKS.items():
            sources[Path(name).name] = list(real_errors(name, response))
    for name, pools in sources.items():
        series = []
        for z, n in pools:
            series += [(rng.choice(z, LENGTH), n) for _ in range(SERIES // len(pools))]
        standing = np.array([alarms(z, n) for z, n in series])
        raised = standing[:, 1:] & ~standing[:, :-1]
        yield {
            "errors": name,
            "false alarms in 100 checks": 100 * raised.mean(),
            "one stands, %": 100 * standing.mean(),
            "delay, shift of 1": _delay(series, shift=1),
            "delay, shift of 2": _delay(series, shift=2),
        }


def _delay(series: list[ScaledErrors], shift: float) -> float:
    """Return the mean count of checks from a shift to the first alarm, in series that had none standing."""
    step = np.where(np.arange(LENGTH) >= BEFORE, shift, 0)
    shifted = []
    for index, (z, n) in enumerate(series):
        sign = 1 if index % 2 == 0 else -1
        shifted.append(alarms(z + sign * step, n))
    standing = np.array(shifted)
    quiet = ~standing[:, BEFORE - 1]
    return 1 + standing[quiet, BEFORE:].argmax(axis=1).mean()


def print_drifts(rng: np.random.Generator) -> None:
    """Print how often an alarm stands at the end of a slow drift."""
    drift = np.linspace(-0.6, 0.6, 40)
    for error in (0.15, 0.3, 1):
        caught = []
        for _ in range(SERIES):
            errors = drift + 0.15 * rng.normal(size=40)
            caught.append(alarms(errors / error, 100)[-1])
        print(f"A drift of 1.2 in 40 checks, against an error of {error}: {np.mean(caught):.1%} caught.")


def write_inputs(folder: Path) -> None:
    """Write two models, ten standards on both instruments, ten samples of a new season, and 80 checks."""
    old, _ = blocks("benchmark/tablets-1")
    new, _ = blocks("benchmark/tablets-2")
    early, late = blocks("benchmark/cassava")
    fit(old, "assay").save(folder / "tablets.json")
    fit(early, "carotene").save(folder / "cassava.json")
    late = late.copy().assign(date=pd.date_range("2024-01-01", periods=len(late)))
    old[:10].to_csv(folder / "old.csv")
    new[:10].to_csv(folder / "new.csv")
    late[:10].to_csv(folder / "season.csv")
    late.to_csv(folder / "checks.csv")


def print_speeds(folder: Path) -> None:
    """Print the times of `adapt` and `monitor`."""

    def adapt(*words: str) -> float:
        (folder / "adapted.json").unlink(missing_ok=True)
        return time_python(folder, "-m", "calfold", "adapt", "--output", "adapted.json", *words)

    monitor = ["monitor", "cassava.json", "checks.csv", "--date", "date", "--output", "charts"]
    cases: dict[str, Callable[[], float]] = {
        "adapt, ten standards": partial(adapt, "tablets.json", "new.csv", "--standards", "old.csv"),
        "adapt, ten references": partial(adapt, "cassava.json", "season.csv"),
        "monitor, 80 checks": partial(time_python, folder, "-m", "calfold", *monitor, "--error", "9"),
    }
    print("\n| command | s | yardstick | s | ratio |\n|---|--:|---|--:|--:|")
    compare("a one-job Snakefile", partial(time_one_job, folder), cases)


def large_files(folder: Path) -> Iterator[Record]:
    """Yield the time and memory of `predict` and `explore` on many spectra."""
    tablets, _ = blocks("benchmark/tablets-1")
    header, *lines = spectra(tablets).to_csv().splitlines()
    arguments = {
        "predict": ["tablets.json", "many.csv", "-o", os.devnull],
        "explore": ["many.csv", "--choose", "20", "-o", "scans"],
    }
    for command, count in (("predict", 10_000), ("predict", 100_000), ("explore", 20_000)):
        with (folder / "many.csv").open("w", encoding="utf-8") as file:
            file.write(f"{header}\n")
            file.writelines(f"{row}-{lines[row % len(lines)]}\n" for row in range(count))
        seconds, megabytes = _usage(folder, command, *arguments[command])
        yield {"command": f"{command}, {count:,} spectra", "CPU s": seconds, "MB": megabytes}


def _usage(folder: Path, *words: str) -> tuple[float, float]:
    """Return a command's CPU seconds and peak megabytes.

    It runs in a grandchild, since a child's peak memory starts from this process's.
    """
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "calfold", *words]
    seconds, megabytes = subprocess.check_output(command, cwd=folder).split()
    return float(seconds), float(megabytes)


def main() -> None:
    """Print the figures of monitoring and speed in docs/upkeep.md."""
    rng = np.random.default_rng(0)
    print_table(run_lengths(rng))
    print_drifts(rng)
    if DATA.is_dir():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_inputs(folder)
            print_speeds(folder)
            print_table(large_files(folder))
