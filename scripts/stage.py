"""What every rule calls. Run from here, a clone's own package comes before an installed one."""

import gc
import os
import sys

from calfold.jobs.run import main

# A short job would spend a fifth of its time collecting garbage among its imports and tearing them down.
gc.set_threshold(500_000)
main(sys.argv[1])
sys.stdout.flush()
sys.stderr.flush()
os._exit(0)
