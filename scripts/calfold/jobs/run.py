"""Carry out one job: load its inputs, call its stage, and store what that returns."""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from calfold.base.errors import InputError
from calfold.jobs.cache import cached
from calfold.jobs.job import FOLDER_STAGES, SPLIT_FILES, Job, map_leaves
from calfold.jobs.stages import call_stage
from calfold.versions.digests import code_digests


def load(path: Path) -> Any:
    """Only ever given files that a job of this working directory wrote. Versions hold no pickles."""
    if path.is_dir():
        return path
    with path.open("rb") as file:
        return pickle.load(file)


def store(value: Any, path: Path) -> None:
    with cached(path) as partial, partial.open("wb") as file:
        pickle.dump(value, file, protocol=5)


def run_job(job: Job, before_storing: Callable[[Job], None] = lambda job: None) -> None:
    arguments = map_leaves(job.inputs, load) | job.settings
    try:
        if job.stage in FOLDER_STAGES:
            with cached(job.output()) as folder:
                folder.mkdir()
                call_stage(job.stage, arguments | {"folder": folder})
                before_storing(job)
            return
        result = call_stage(job.stage, arguments)
    except InputError as error:
        named_already = job.stage in ("snapshot", "read", "publish")
        raise error if named_already else InputError(f"{job.subject}: {error}") from None
    before_storing(job)
    for part in SPLIT_FILES if job.stage == "split" else [""]:
        store(getattr(result, part) if part else result, job.output(part))


def _check_code(job: Job) -> None:
    """Or else the output of new code would be stored under the old code's key."""
    if code_digests()["all"] != job.code:
        raise InputError("calfold's code changed during the run. Run the same command again.")


def main(job_file: str) -> None:
    try:
        run_job(load(Path(job_file)), _check_code)
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}. Put that right, and run the same command again.")
    except MemoryError:
        sys.exit("error: a job ran out of memory. Give it more, or run with fewer --cores.")
