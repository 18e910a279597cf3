"""Keep what a slow reader gave, since one command opens its file several times."""

import hashlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

from calfold.read.formats.frame import Frame

Reader = Callable[..., Mapping[str, Frame]]

_LARGEST_KEPT_BYTES = 50_000_000  # a larger file's matrices would hold too much memory


def read_once(reader: Reader, path: Path, *names: str) -> Mapping[str, Frame]:
    """Return `reader(path, *names)`, from memory if the same content was read just before."""
    if path.stat().st_size > _LARGEST_KEPT_BYTES:
        return reader(path, *names)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").digest()
    return _read(reader, path, names, digest)


@lru_cache(maxsize=2)  # the spectra and the references
def _read(reader: Reader, path: Path, names: tuple[str, ...], digest: bytes) -> Mapping[str, Frame]:
    """Call the reader. The `digest` only tells the cache one content from another."""
    return reader(path, *names)
