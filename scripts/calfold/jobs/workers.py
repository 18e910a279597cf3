"""Processes that carry out one job after another, since most jobs take less time than their imports.

They are plain subprocesses. Those of `multiprocessing` would each import Snakemake again, and outlive a
parent that is killed.
"""

import atexit
import os
import pickle
import subprocess
import sys
from contextlib import suppress

from calfold.jobs.job import Inputs, Job
from calfold.versions.digests import WORKFLOW_ROOT

DONE = b"done\n"
FAILED = b"failed\n"

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Or else glibc gives each fold's freed arrays back to the system, and the next fold must fetch them again.
# These are the highest values that it would come to by itself (mallopt(3)). Other systems ignore them.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
_idle: list[subprocess.Popen[bytes]] = []


class JobError(Exception):
    """A job has failed, and its log says why."""


def run_in_worker(job: Job, inputs: Inputs) -> None:
    """Have a worker carry out a job. One whose job fails is ended, so that no job inherits its state."""
    worker = _take_idle_worker() or _start_worker(job)
    answer = _ask(worker, job, inputs)
    if answer == DONE:
        _idle.append(worker)
        return
    _end(worker)
    if answer != FAILED:
        _log_sudden_end(job, worker.returncode)
    raise JobError(f"The job has failed. {job.log} says why.")


def _take_idle_worker() -> subprocess.Popen[bytes] | None:
    """Return a worker that waits for a job, passing over any that was killed meanwhile."""
    with suppress(IndexError):  # another thread may take the last one at any moment
        while True:
            worker = _idle.pop()
            if worker.poll() is None:
                return worker
            _end(worker)
    return None


def _start_worker(job: Job) -> subprocess.Popen[bytes]:
    """Start a worker, whose failure to start would be written to this job's log."""
    # This same Python, since its libraries are in the keys. And no shell: Windows' fails in a network folder.
    command = [sys.executable, str(WORKFLOW_ROOT / "scripts" / "stage.py")]
    environment = {**_KEEP_FREED_MEMORY, **os.environ, "PYTHONIOENCODING": "utf-8"}
    environment.update(dict.fromkeys(_THREAD_LIMITS, "1"))
    with job.log.open("wb") as log:
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment
        )


def _ask(worker: subprocess.Popen[bytes], job: Job, inputs: Inputs) -> bytes:
    """Send a job to a worker, and wait for the answer. A worker that dies gives an empty one."""
    assert worker.stdin and worker.stdout
    # Pickled apart, so that the worker has the log open before it imports what the job needs.
    pickled_job = pickle.dumps((job, inputs))
    with suppress(OSError):
        pickle.dump((str(job.log), pickled_job), worker.stdin)
        worker.stdin.flush()
    return worker.stdout.readline()


def _log_sudden_end(job: Job, exit_status: int) -> None:
    """Write the message that a worker could not write itself."""
    if job.log.exists() and b"Traceback" in job.log.read_bytes():  # it could not start, and has said why
        return
    cause = f"signal {-exit_status}" if exit_status < 0 else f"exit status {exit_status}"
    with job.log.open("a", encoding="utf-8") as log:
        log.write(
            f"\nerror: {job.error_prefix}the job {job.rule} was killed ({cause}), most likely for lack of "
            "memory. Give it more, or use fewer --cores, and the same command finishes the run.\n"
        )


def _end(worker: subprocess.Popen[bytes]) -> None:
    """Close a worker's input, at which it ends, and wait for that."""
    with suppress(OSError):  # it has ended already
        worker.communicate()
    worker.wait()


@atexit.register
def _end_idle_workers() -> None:
    while _idle:
        _end(_idle.pop())
