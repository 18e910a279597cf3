"""The encoding of a text file."""

import chardet

from calfold.base import limits

# With more code pages to choose from, chardet goes by a table's digits, and misreads Western accents.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def find_encoding(content: bytes) -> str | None:
    """Find the encoding of a file's content, or return None if it is not text."""
    most = limits.MAX_ENCODING_BYTES
    found = chardet.detect(content, max_bytes=most, include_encodings=_ENCODINGS)["encoding"]
    return "utf-8" if found == "ascii" else found
