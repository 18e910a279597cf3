"""Kill a worker's parent, or the worker, in the middle of an endless job. It runs under Windows too.

    python kill_a_worker.py parent|worker

Start it in an empty folder. It ends with status 0 once the worker has gone, and prints the job's log.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from filelock import FileLock

from calfold.jobs.job import Job, Storage
from calfold.jobs.workers import JobError, run_in_worker
from calfold.procedure.runner import WHOLE_STUDY

LOCK = "worker.lock"  # the system frees it when the worker ends
PID = Path("worker.pid")
PATIENCE = 120


def endless():
    import numpy as np
    from scipy import linalg  # on Windows, loading it would hang behind a read of the standard input

    with FileLock(LOCK):
        Path("writing").write_text(str(os.getpid()))
        Path("writing").rename(PID)
        while True:
            linalg.svd(np.eye(200))


def be_the_parent():
    from kill_a_worker import endless  # under a name that the worker can import

    job = Job(endless, WHOLE_STUDY, (), {}, Storage.PICKLE, "job", Path(), "", "study.yaml: ", 0)
    job.log.parent.mkdir()
    try:
        run_in_worker(job, {})
    except JobError:
        print(job.log.read_text())


def kill(victim):
    search_path = os.pathsep.join([str(Path(__file__).parent), os.environ["PYTHONPATH"]])
    parent = subprocess.Popen([sys.executable, __file__], env=os.environ | {"PYTHONPATH": search_path})
    try:
        deadline = time.monotonic() + PATIENCE
        while not PID.exists():
            assert parent.poll() is None and time.monotonic() < deadline, "the job did not start"
            time.sleep(0.05)
        if victim == "worker":
            os.kill(int(PID.read_text()), getattr(signal, "SIGKILL", signal.SIGTERM))
            assert parent.wait(PATIENCE) == 0
    finally:
        parent.kill()
    FileLock(LOCK).acquire(timeout=PATIENCE)


if __name__ == "__main__":
    if sys.argv[1:]:
        kill(sys.argv[1])
    else:
        be_the_parent()
