"""The format of a stored version, and the names in its paths."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from calfold.base.errors import InputError

FORMAT_VERSION = 3

# A file name on every system: short, ASCII, and none of the device names that Windows reserves.
_SAFE = re.compile(
    r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .+-]{0,58}[\w+-])?", re.IGNORECASE | re.ASCII
)


def check_format(found: int, path: Path) -> None:
    """Raise an InputError unless this calfold can read the format `found` in the file at `path`."""
    if found not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has format {found}, and this calfold reads up to {FORMAT_VERSION}. Upgrade calfold."
        )


def model_file(response_slug: str, model_slug: str) -> str:
    """Return the path of a validated model within a version."""
    return f"models/{response_slug}/{model_slug}.json"


def service_file(response_slug: str) -> str:
    """Return the path of a response's model for service within a version."""
    return f"models/{response_slug}.json"


def slugs(names: Iterable[str]) -> dict[str, str]:
    """Map each name to its form in a path.

    That is the name itself, unless it is unsafe or differs from another in case alone.
    """
    names = list(names)
    spellings = Counter(name.casefold() for name in names)
    slug_of = {}
    for name in names:
        # The folder of a response "fat.json" would take the place of the model for service of "fat".
        is_like_a_model = name.casefold().endswith(".json")
        if _SAFE.fullmatch(name) and spellings[name.casefold()] == 1 and not is_like_a_model:
            slug_of[name] = name
        else:
            slug_of[name] = _hashed_slug(name)
    return slug_of


def _hashed_slug(name: str) -> str:
    """Return the name's letters and digits, with a hash that keeps different names apart."""
    letters = "-".join(re.findall(r"[A-Za-z0-9]+", name))[:40] or "name"
    digest = hashlib.sha256(name.encode()).hexdigest()
    return f"{letters}-{digest[:8]}"
