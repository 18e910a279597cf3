"""`calfold run`: the Snakefile, with progress in place of its log."""

import errno
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from calfold.base.errors import InputError
from calfold.versions.digests import WORKFLOW_ROOT

_BAR_WIDTH = 60  # wiped with spaces, as an older Windows console knows no escape codes


def run(
    study: Annotated[Path, typer.Argument(help="The study's YAML file.")],
    snakemake_options: Annotated[
        list[str] | None, typer.Argument(help="After --: further options for Snakemake.", show_default=False)
    ] = None,
    cores: Annotated[int | None, typer.Option("--cores", "-c", min=1, help="By default, all.")] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the jobs to SLURM.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show Snakemake's own log.")] = False,
) -> None:
    """Run a study into results/ in the working directory."""
    # Not as --configfile, which Snakemake would parse by its own rules and may even run as a template.
    named = "study=" + json.dumps(str(study.absolute()), ensure_ascii=False)
    command = [sys.executable, "-P", "-m", "snakemake", "--config", named]
    command += ["--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    command += ["--workflow-profile", str(WORKFLOW_ROOT / "profiles" / "default")]
    command += ["--profile", str(WORKFLOW_ROOT / "workflow" / "profiles" / "slurm")] if slurm else []
    command += ["--cores", str(cores or "all")] if cores or not slurm else []
    command += snakemake_options or []
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    if verbose:
        raise typer.Exit(1 if subprocess.call(command, env=environment) else 0)
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as snakemake:
        assert snakemake.stderr is not None
        log = "".join(map(_show, snakemake.stderr))
    if snakemake.returncode:
        raise InputError(_cause(log))
    if "\nNothing to be done" in log and (report := re.search("^up to date: (.+)", log, re.MULTILINE)):
        print(Path(report[1]).with_name("summary.txt").read_text(encoding="utf-8"))
        print(f"Nothing to do. Report: {report[1]}")


def _show(line: str) -> str:
    if line.startswith("waiting: "):
        print(line, end="", file=sys.stderr, flush=True)
    elif step := re.match(r"(\d+) of (\d+) steps", line):
        done, total = map(int, step.groups())
        if sys.stderr.isatty():
            bar = f"[{'#' * (30 * done // total):<30}] {done} of {total} jobs" if done < total else ""
            print(f"\r{bar:<{_BAR_WIDTH}}\r", end="", file=sys.stderr, flush=True)
        elif done * 4 // total > (done - 1) * 4 // total:
            print(f"{done} of {total} jobs done", file=sys.stderr, flush=True)
    return line


def _cause(log: str) -> str:
    if sys.stderr.isatty():
        print(" " * _BAR_WIDTH, end="\r", file=sys.stderr)
    if ours := re.search(r"^error: (.+?)(\n\n|\Z)", log, re.MULTILINE | re.DOTALL):
        return ours[1].strip()
    if os.strerror(errno.ENOSPC) in log:  # the job could not even write its own message
        return "The disk is full. Free some space, and run the same command again."
    return "Snakemake stopped. Its last words follow; --verbose shows them all.\n" + "\n".join(
        log.splitlines()[-12:]
    )
