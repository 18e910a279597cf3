"""What a worker does: carry out the jobs that it is sent, and answer after each."""

import gc
import os
import pickle
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from calfold.base.errors import InputError
from calfold.jobs.job import Job
from calfold.jobs.parent import listen_to_parent
from calfold.jobs.run import run_job
from calfold.jobs.workers import DONE, FAILED
from calfold.versions.digests import code_digests


def serve() -> NoReturn:
    """Take one job after another. The parent ends this process, by closing its input or by ending itself."""
    orders = listen_to_parent()
    answers = os.dup(sys.stdout.fileno())
    while True:
        log, pickled_job = orders.get()
        answer = FAILED
        with suppress(OSError):  # on a full disk, not even the log can be written
            _print_to(Path(log))
            if _try_job(pickled_job):
                answer = DONE
            _print_to(Path(os.devnull))  # Windows deletes no log that is open
        os.write(answers, answer)
        gc.collect(0)


def _try_job(pickled_job: bytes) -> bool:
    """Carry out a job, and return whether that went well. If not, print why."""
    try:
        job, inputs = pickle.loads(pickled_job)
        run_job(job, inputs, before_storing=_check_code)
    except (InputError, OSError, MemoryError, KeyboardInterrupt) as error:
        print(f"error: {_explain(error)}", file=sys.stderr)
        return False
    except Exception:
        traceback.print_exc()
        return False
    return True


def _explain(error: BaseException) -> str:
    """Return the message for a failure that is no fault in calfold."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Put that right, and run the same command again."
    if isinstance(error, MemoryError):
        return "a job ran out of memory. Give it more, or run with fewer --cores."
    if isinstance(error, KeyboardInterrupt):
        return "the run was interrupted. The same command finishes it."
    return str(error)


def _check_code(job: Job) -> None:
    """Refuse to store the output of new code under the old code's key."""
    if code_digests()["all"] != job.code:
        raise InputError("calfold's code changed during the run. Run the same command again.")


def _print_to(path: Path) -> None:
    """Send all that this process prints from now on to a file, also what libraries print from C."""
    with path.open("wb") as file:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())
