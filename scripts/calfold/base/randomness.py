"""All randomness flows from the study's seed."""

import zlib

import numpy as np


def generator(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """Return a separate random stream for each purpose and index, so that the order of jobs cannot matter."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])
