"""Let a process end with the one that started it.

The parent holds the other end of this process's standard input. Every system closes that pipe when the parent
ends, even when it is killed and can run no code of its own.
"""

import os
import pickle
import threading
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

# `calfold run` names the study in this variable, and is then the parent with which Snakemake ends.
STUDY_VARIABLE = "CALFOLD_RUN_STUDY"


@cache  # the pipe can be taken only once
def listen_to_parent() -> SimpleQueue[Any]:
    """Return a queue of the pickles that the parent sends. When the parent ends, so does this process."""
    pipe = os.fdopen(os.dup(0), "rb")
    # On Windows, a library that is being loaded would hang while another thread reads the standard input.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    messages: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_receive, args=(pipe, messages), daemon=True).start()
    return messages


def _receive(pipe: BinaryIO, messages: SimpleQueue[Any]) -> None:
    try:
        while True:
            messages.put(pickle.load(pipe))
    finally:
        os._exit(1)  # at once, wherever the main thread is; no output is ever left half written
