"""Long work is shared among several jobs."""

from typing import NamedTuple


class Part(NamedTuple):
    number: int = 0
    among: int = 1

    def of(self, size: int) -> range:
        return range(size * self.number // self.among, size * (self.number + 1) // self.among)


WHOLE = Part()
