"""Names for the array types, and memory for short-lived arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

# glibc returns freed memory to the system, and a batch that faults its pages in again takes up to twice as
# long. Freeing one large block makes it keep twice that much (mallopt(3), M_MMAP_THRESHOLD).
np.empty(31 * 2**20, np.uint8)
