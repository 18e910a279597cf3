"""Does the jobs that its input names. Run from here, a clone's package comes before an installed one."""

import gc
import json
import os
import sys
from pathlib import Path

from calfold.jobs.run import main


def print_to(path: str) -> None:
    with Path(path).open("wb") as file:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(file.fileno(), stream.fileno())


# A short job would spend a fifth of its time collecting garbage among its imports and tearing them down.
gc.set_threshold(500_000)
answers = os.dup(sys.stdout.fileno())
for line in sys.stdin:
    job, log = json.loads(line)
    print_to(log)
    main(job)
    print_to(os.devnull)
    os.write(answers, b"done\n")
    gc.collect(0)
os._exit(0)
