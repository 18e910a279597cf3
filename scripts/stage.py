"""A worker's script. Run from here, a clone's package comes before an installed one."""

import gc

from calfold.jobs.serve import serve

gc.set_threshold(500_000)  # a short job would spend a fifth of its time collecting garbage among its imports
serve()
