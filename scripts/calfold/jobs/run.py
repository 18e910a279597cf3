"""Carry out one job: call its stage, and store the output under the job's key."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

from calfold.base.errors import InputError
from calfold.jobs.cache import cached
from calfold.jobs.job import SPLIT_FILES, Inputs, Job, Storage


def run_job(job: Job, inputs: Inputs, before_storing: Callable[[Job], None] = lambda job: None) -> None:
    """Call the job's stage with its settings and these inputs. An output appears whole, or not at all."""
    if job.storage is Storage.FOLDER:
        with cached(job.output()) as folder:
            folder.mkdir()
            _call_stage(job, (folder, *job.settings), inputs)
            before_storing(job)
        return
    result = _call_stage(job, job.settings, inputs)
    before_storing(job)
    if job.storage is Storage.SPLIT:
        for name in SPLIT_FILES:
            _store(getattr(result, name), job.output(name))
    else:
        _store(result, job.output())


def _call_stage(job: Job, settings: tuple[Any, ...], inputs: Inputs) -> Any:
    try:
        return job.stage(*settings, **inputs)
    except InputError as error:
        raise InputError(f"{job.error_prefix}{error}") from None


def _store(value: object, path: Path) -> None:
    with cached(path) as partial, partial.open("wb") as file:
        pickle.dump(value, file, protocol=5)
