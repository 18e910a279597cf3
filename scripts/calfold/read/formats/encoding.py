"""The encoding of a text file."""

import re

import chardet
import chardetng_py

from calfold.base import limits

_CODE_PAGE = "cp1252"  # chardet's answer for all text that is not Unicode, since it is offered no other
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", _CODE_PAGE)
_WESTERN_DOMAIN = b"de"  # so that a few accents stay Western, where other Latin code pages fit as well
_CODE_PAGE_BYTES = 1_000_000  # that chardetng sees: it takes 35 ms for each megabyte
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{2}")  # a lone byte is an accent or a sign: µg is Chinese in Big5


def find_encoding(content: bytes) -> str | None:
    """Find the encoding of a file's content, or return None if it is not text.

    Neither library will do alone: chardet tells code pages apart by a table's digits, and chardetng knows
    no UTF-16.
    """
    found = chardet.detect(
        content, max_bytes=limits.MAX_ENCODING_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    start = content[:_CODE_PAGE_BYTES]
    if found == _CODE_PAGE and _OTHER_SCRIPT.search(start):
        return chardetng_py.detect(start, tld=_WESTERN_DOMAIN)
    return "utf-8" if found == "ascii" else found
