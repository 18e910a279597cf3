"""What every rule calls. Run from here, a clone's own package comes before an installed one."""

import sys

from calfold.pipeline.run import main

main(sys.argv[1])
