"""Long work is shared among several jobs."""

from typing import NamedTuple


class Part(NamedTuple):
    """One job's share of the work: part `number`, counted from 0, among so many parts of like size."""

    number: int = 0
    among: int = 1

    def of(self, size: int) -> range:
        """Return the indices, out of `size` items, that fall to this part."""
        start = size * self.number // self.among
        stop = size * (self.number + 1) // self.among
        return range(start, stop)


WHOLE = Part()
