"""The false alarms and delays of `monitor`, and the time and memory of the commands of daily use."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.adapting import Row, blocks, fit, show, spectra
from benchmarks.halves import DATA
from benchmarks.runs import SNAKEMAKE, compare, timed
from calfold.base.arrays import Bools, Floats
from calfold.metrics.control import broken_rules, standing_alarms

SERIES, LENGTH, BEFORE = 1000, 1000, 20


def alarms(z: Floats, n: float) -> Bools:
    return standing_alarms(z, np.logical_or.reduce(list(broken_rules(z, n).values())))


def real_errors(name: str, response: str) -> Iterator[tuple[Floats, float]]:
    """Of one random half, over the validated error of a model of the other."""
    for seed in range(5):
        table = pd.concat(blocks(name)).sample(frac=1, random_state=seed)
        model, new = fit(table[::2], response), table[1::2]
        errors = (new[response] - model.predict(spectra(new))["prediction"]).to_numpy()
        assert model.info.error is not None
        yield errors / model.info.error.value, model.info.error.n


def run_lengths() -> Iterator[Row]:
    """A delay is the mean count of checks up to the first alarm, in series that had none standing."""
    rng = np.random.default_rng(0)
    sources = {"normal": [(rng.normal(size=10**6), 100.0)]}
    tasks = {
        "tecator": "fat",
        "soil": "Ciso",
        "benchmark/tablets-1": "assay",
        "benchmark/cassava": "carotene",
    }
    if DATA.is_dir():
        sources |= {name.split("/")[-1]: list(real_errors(name, y)) for name, y in tasks.items()}
    for name, pools in sources.items():
        series = [(rng.choice(z, LENGTH), n) for z, n in pools for _ in range(SERIES // len(pools))]
        standing = np.array([alarms(z, n) for z, n in series])
        row: Row = {
            "errors": name,
            "false alarms in 100 checks": 100 * (standing[:, 1:] > standing[:, :-1]).mean(),
        }
        row["one stands, %"] = 100 * standing.mean()
        for shift in (1, 2):
            step = shift * (np.arange(LENGTH) >= BEFORE)
            shifted = np.array([alarms(z + (-1) ** i * step, n) for i, (z, n) in enumerate(series)])
            row[f"delay, shift of {shift}"] = (
                1 + shifted[~shifted[:, BEFORE - 1], BEFORE:].argmax(axis=1).mean()
            )
        yield row
    drift = np.linspace(-0.6, 0.6, 40)
    for error in (0.15, 0.3, 1):
        caught = [alarms((drift + 0.15 * rng.normal(size=40)) / error, 100)[-1] for _ in range(SERIES)]
        print(f"A drift of 1.2 in 40 checks, against an error of {error}: {np.mean(caught):.1%} caught.")


def usage(folder: Path, *words: Any) -> Row:
    """In a grandchild, since a child's peak memory starts from this process's."""
    launch = (
        "import subprocess,sys,resource as r;subprocess.run(sys.argv[1:],check=True,stdout=-3,stderr=-3);"
    )
    launch += "u=r.getrusage(r.RUSAGE_CHILDREN);print(u.ru_utime+u.ru_stime,u.ru_maxrss/1024)"
    command = [sys.executable, "-c", launch, sys.executable, "-m", "calfold", *map(str, words)]
    seconds, megabytes = map(float, subprocess.check_output(command, cwd=folder).split())
    return {"CPU s": seconds, "MB": megabytes}


def speeds(folder: Path) -> Iterator[Row]:
    (old, _), (new, _), (early, late) = (
        blocks(f"benchmark/{n}") for n in ("tablets-1", "tablets-2", "cassava")
    )
    fit(old, "assay").save(folder / "tablets.json")
    fit(early, "carotene").save(folder / "cassava.json")
    late = late.copy().assign(date=pd.date_range("2024-01-01", periods=len(late)))
    for name, table in {"old": old[:10], "new": new[:10], "season": late[:10], "checks": late}.items():
        table.to_csv(folder / f"{name}.csv")
    (folder / "Snakefile").write_text('rule all:\n    output: "done"\n    shell: "touch {output}"\n', "utf-8")

    def run(*words: str) -> float:
        (folder / "adapted.json").unlink(missing_ok=True)
        return timed(folder, "-m", "calfold", *words)

    print("\n| command | s | yardstick | s | ratio |\n|---|--:|---|--:|--:|")
    adapt = "adapt", "--output", "adapted.json"
    cases = {
        "floor": lambda: timed(folder / "floor", *SNAKEMAKE, "--snakefile", folder / "Snakefile", fresh=True),
        "adapt, ten standards": lambda: run(*adapt, "tablets.json", "new.csv", "--standards", "old.csv"),
        "adapt, ten references": lambda: run(*adapt, "cassava.json", "season.csv"),
        "monitor, 80 checks": lambda: run(
            "monitor", "cassava.json", "checks.csv", "--date", "date", "--output", "charts", "--error", "9"
        ),
    }
    compare("a one-job Snakefile", cases)
    header, *lines = spectra(old).to_csv().splitlines()
    for command, count in (("predict", 10_000), ("predict", 100_000), ("explore", 20_000)):
        with (folder / "many.csv").open("w", encoding="utf-8") as file:
            file.writelines([f"{header}\n"])
            file.writelines(f"{row}-{lines[row % len(lines)]}\n" for row in range(count))
        words = ["tablets.json", "many.csv", "-o", os.devnull] if command == "predict" else ["many.csv"]
        words += ["--choose", "20", "-o", "scans"] * (command == "explore")
        yield {"command": f"{command}, {count:,} spectra"} | usage(folder, command, *words)


def main() -> None:
    show(run_lengths())
    if DATA.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            show(speeds(Path(folder)))
