"""The format of a stored version, and the names in its paths."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from calfold.base.errors import InputError

FORMAT_VERSION = 2

_SAFE = re.compile(
    r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .+-]{0,58}[\w+-])?", re.IGNORECASE | re.ASCII
)


def check_format(found: int, path: Path) -> None:
    if found not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format {found}, and this calfold reads up to {FORMAT_VERSION}. Upgrade calfold."
        )


def slugs(names: Iterable[str]) -> dict[str, str]:
    """Each name as part of a path: itself, unless it is unsafe or differs from another in case alone."""
    names = list(names)
    spellings = Counter(name.casefold() for name in names)

    def slug(name: str) -> str:
        if _SAFE.fullmatch(name) and spellings[name.casefold()] == 1:
            return name
        letters = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:40] or "name"
        return f"{letters}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"

    return {name: slug(name) for name in names}
