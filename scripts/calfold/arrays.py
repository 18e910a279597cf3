"""Names for the array types, and memory for short-lived arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

# glibc hands freed memory back to the system, so each batch would fault its pages in again, at up to twice the
# time. Freeing one large block raises that threshold to the block's size (mallopt(3), M_MMAP_THRESHOLD).
np.empty(31 * 2**20, np.uint8)
