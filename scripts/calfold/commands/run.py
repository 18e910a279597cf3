"""`calfold run`: the Snakefile, with progress in place of its log."""

import errno
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from calfold.base.errors import InputError
from calfold.jobs.parent import STUDY_VARIABLE
from calfold.results.verdict.status import EXIT_NOT_USABLE
from calfold.versions.digests import WORKFLOW_ROOT
from calfold.versions.latest import describe_accepted

_BAR_WIDTH = 60  # wiped with spaces, as an older Windows console knows no escape codes
_SECONDS_TO_CANCEL = 20


def run(
    study: Annotated[Path, typer.Argument(help="The study's YAML file.")],
    snakemake_options: Annotated[
        list[str] | None, typer.Argument(help="After --: further options for Snakemake.", show_default=False)
    ] = None,
    cores: Annotated[int | None, typer.Option("--cores", "-c", min=1, help="By default, all.")] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the jobs to SLURM.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show Snakemake's own log.")] = False,
) -> None:
    """Run a study into results/ in the working directory.

    It exits with 3 if a response is not usable, or fails a limit under accept.
    """
    command = _snakemake_command(cores, slurm) + (snakemake_options or [])
    # Not as --configfile, which Snakemake would parse by its own rules and may even run as a template.
    # Nor as --config, which it would write into the shell command of each cluster job.
    environment = os.environ | {STUDY_VARIABLE: str(study.absolute()), "PYTHONIOENCODING": "utf-8"}
    exit_status, log = _run_snakemake(command, environment, verbose)
    if exit_status == EXIT_NOT_USABLE:
        raise typer.Exit(EXIT_NOT_USABLE)
    if verbose:
        raise typer.Exit(1 if exit_status else 0)
    if exit_status:
        _wipe_progress_bar()
        raise InputError(_explain_failure(exit_status, log))
    report = re.search("^up to date: (.+)", log, re.MULTILINE)
    if report and "\nNothing to be done" in log:
        print(Path(report[1]).with_name("summary.txt").read_text(encoding="utf-8"))
        if accepted := describe_accepted(Path(report[1]).parent):
            print(accepted)
        print(f"Nothing to do. Report: {report[1]}")


def _snakemake_command(cores: int | None, slurm: bool) -> list[str]:
    command = [sys.executable, "-P", "-m", "snakemake"]
    command += ["--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    command += ["--workflow-profile", str(WORKFLOW_ROOT / "profiles" / "default")]
    if slurm:
        command += ["--profile", str(WORKFLOW_ROOT / "workflow" / "profiles" / "slurm")]
    if cores:
        command += ["--cores", str(cores)]
    elif not slurm:
        command += ["--cores", "all"]
    return command


def _run_snakemake(command: list[str], environment: dict[str, str], verbose: bool) -> tuple[int, str]:
    """Run Snakemake to its end. Return its exit status and its log, which is empty if it was shown."""
    lines = []
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.PIPE,  # Snakemake ends when this closes, and so with this process
        stderr=None if verbose else subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as snakemake:
        try:
            for line in snakemake.stderr or ():
                lines.append(line)
                _show_progress(line)
            snakemake.wait()
        except KeyboardInterrupt:
            # Ctrl-C has reached Snakemake too, which needs a moment to cancel a cluster's jobs.
            with suppress(subprocess.TimeoutExpired):
                snakemake.wait(_SECONDS_TO_CANCEL)
            raise
    return snakemake.returncode, "".join(lines)


def _show_progress(line: str) -> None:
    """Show what a line of Snakemake's log says of the progress: as a bar, or in a file at each quarter."""
    if line.startswith("waiting: "):
        print(line, end="", file=sys.stderr, flush=True)
    step = re.match(r"(\d+) of (\d+) steps", line)
    if not step:
        return
    done = int(step[1])
    total = int(step[2])
    if not sys.stderr.isatty():
        if done * 4 // total > (done - 1) * 4 // total:
            print(f"{done} of {total} jobs done", file=sys.stderr, flush=True)
    elif done < total:
        filled = "#" * (30 * done // total)
        bar = f"[{filled:<30}] {done} of {total} jobs"
        print(f"\r{bar:<{_BAR_WIDTH}}\r", end="", file=sys.stderr, flush=True)
    else:
        _wipe_progress_bar()


def _wipe_progress_bar() -> None:
    if sys.stderr.isatty():
        print(f"\r{' ' * _BAR_WIDTH}\r", end="", file=sys.stderr, flush=True)


def _explain_failure(exit_status: int, log: str) -> str:
    """Find calfold's own message in Snakemake's log, or else give the log's last lines."""
    own_message = re.search(r"^error: (.+?)(\n\n|\Z)", log, re.MULTILINE | re.DOTALL)
    if own_message:
        return own_message[1].strip()
    if exit_status < 0:
        return f"Snakemake was killed (signal {-exit_status}). The same command finishes the run."
    if os.strerror(errno.ENOSPC) in log:  # the job could not even write its own message
        return "The disk is full. Free some space, and run the same command again."
    last_lines = "\n".join(log.splitlines()[-12:])
    return f"Snakemake stopped. Its last words follow; --verbose shows them all.\n{last_lines}"
