"""Timing whole commands as a user starts them, each in a new process."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks.engine import ROOT

CORES = os.cpu_count() or 1
SNAKEMAKE = ["-m", "snakemake", "--cores", str(CORES)]
WORKFLOW = [*SNAKEMAKE, "--snakefile", str(ROOT / "Snakefile")]


def time_python(folder: Path, *words: str | Path, fresh: bool = False) -> float:
    """Return the seconds that Python takes with these arguments in a folder, which `fresh` empties first."""
    if fresh:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, words)], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def time_study(scratch: Path, study: dict[str, Any]) -> float:
    """Return the seconds of a study's first run through Snakemake. Its results stay in scratch/work."""
    path = scratch / "study.yaml"
    path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    return time_python(scratch / "work", *WORKFLOW, "--configfile", path, fresh=True)


def time_one_job(scratch: Path, fresh: bool = True) -> float:
    """Return the seconds of a Snakefile with one trivial job: the least that any run can take."""
    path = scratch / "Snakefile"
    path.write_text('rule all:\n    output: "done"\n    shell: "touch {output}"\n', encoding="utf-8")
    return time_python(scratch / "one-job", *SNAKEMAKE, "--snakefile", path, fresh=fresh)


def compare(
    yardstick_name: str,
    yardstick: Callable[[], float],
    cases: dict[str, Callable[[], float]],
    rounds: int = 5,
) -> None:
    """Print a table's row for each case: its median seconds, the yardstick's, and their ratio.

    They take turns, with the yardstick first, so that all meet the same load.
    """
    yardstick_seconds = []
    seconds: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(rounds):
        yardstick_seconds.append(yardstick())
        for name, case in cases.items():
            seconds[name].append(case())
    base = median(yardstick_seconds)
    for name in cases:
        own = median(seconds[name])
        print(f"| {name} | {own:.2f} | {yardstick_name} | {base:.2f} | {own / base:.2f} |", flush=True)
