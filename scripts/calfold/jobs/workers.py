"""Processes that carry out one job after another, since most jobs take less time than their imports."""

import atexit
import json
import os
import subprocess
import sys
from contextlib import suppress

from calfold.jobs.job import Job
from calfold.versions.digests import WORKFLOW_ROOT

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_idle: list[subprocess.Popen[bytes]] = []  # each ends when this process does, which closes its input


def run_in_worker(job: Job) -> None:
    """A job that fails ends its process, so no later job inherits its state."""
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _start(job)
    assert worker.stdin and worker.stdout
    with suppress(OSError):  # it has died, which the missing answer shows
        worker.stdin.write(json.dumps([str(job.file), str(job.log)]).encode() + b"\n")
    if not worker.stdout.readline():
        raise subprocess.CalledProcessError(worker.wait(), worker.args)
    _idle.append(worker)


def _start(job: Job) -> subprocess.Popen[bytes]:
    """Not through a shell: Windows' cannot work in a network folder."""
    command = [sys.executable, str(WORKFLOW_ROOT / "scripts" / "stage.py")]  # its libraries are in the keys
    environment = os.environ | dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONIOENCODING": "utf-8"}
    with job.log.open("wb") as log:
        pipe = subprocess.PIPE
        return subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=log, env=environment)


@atexit.register
def _stop() -> None:
    while _idle:
        _idle.pop().communicate()
