"""Run a reader in a process of its own, because a damaged file can crash or hang a compiled library.

It is a plain subprocess. One of `multiprocessing` would run the user's script again wherever it cannot fork.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, TypeVar, cast

from calfold.base.errors import InputError
from calfold.read.formats.failures import reading

Result = TypeVar("Result")

# A reader that takes longer than this hangs. A sound file needs under a hundredth of it.
_SECONDS = 60
_SECONDS_PER_MEGABYTE = 10


def read_in_subprocess(reader: Callable[..., Result], path: Path, *names: str) -> Result:
    """Return `reader(path, *names)`. Raise an InputError that names the file if it fails in any way."""
    seconds = _SECONDS + _SECONDS_PER_MEGABYTE * path.stat().st_size / 1e6
    # The process finds its modules just where this one does. -P keeps it from adding the working directory.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
    ) as process:
        try:
            with cast(IO[bytes], process.stdin) as request:
                pickle.dump((reader, path, names, seconds), request)
            answer = pickle.load(cast(IO[bytes], process.stdout))
        except (EOFError, pickle.UnpicklingError):
            answer = InputError(f"{path.name} cannot be read (it is damaged, or too large). Save it again.")
        finally:
            process.kill()
    if isinstance(answer, InputError):
        raise answer
    return answer


def _answer() -> None:
    """Call the reader that standard input names, and write its result or error to standard output."""
    reader, path, names, seconds = pickle.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(seconds, exit=True)  # which ends even a loop in compiled code
    try:
        with reading(path.name):
            answer = reader(path, *names)
    except InputError as error:
        answer = error
    pickle.dump(answer, sys.stdout.buffer, protocol=5)  # which writes arrays without a copy
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _answer()
