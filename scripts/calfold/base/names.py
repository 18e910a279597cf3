"""Match a name that the user typed to the names in a file."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from calfold.base.errors import InputError

ID_NAMES = (  # the surest first
    re.compile(r"(sample|specimen|spectrum|scan)[ ._-]?(id|name|code|no\.?|nr\.?|number|#)"),
    re.compile(r"samples?|specimen|id"),
)
_NUMBERING = str.maketrans("", "", "0123456789.,+-_ ")


def name_key(name: str) -> str:
    """The name without its case, padding or way of storing accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_id_name(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in ID_NAMES)


def label_key(label: str) -> str:
    """A label as it is compared: Test is test, and 1.0 is 1."""
    whole, point, zeros = label.replace(",", ".").partition(".")
    return name_key(whole if point and whole.lstrip("-").isdigit() and not zeros.strip("0") else label)


def label_pattern(label: str) -> str:
    """What is left of a label without its numbering: M001 and M12-3 are alike, and unlike Mean."""
    return label and "#" + label.translate(_NUMBERING)


def shorten(text: str, width: int = 60) -> str:
    """The text on one short line, fit for a message."""
    line = "".join(character if character.isprintable() else " " for character in text[:width])
    return line + "…" * (len(text) > width)


def list_names(names: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(shorten(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def suggest_name(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest name, or else lists them."""
    by_key = {name_key(other): other for other in names if other}
    key = name_key(name)
    nearest = difflib.get_close_matches(key, by_key, n=1) or [k for k in by_key if key and k.startswith(key)]
    if nearest:
        return f'Did you mean "{shorten(by_key[nearest[0]])}"?'
    return f"Choose from: {list_names(list(by_key.values()), 14)}." if by_key else "There is none to choose."


def matching_names(name: str, names: Sequence[str]) -> list[int]:
    """Where the name stands. An exact spelling wins, so that CO and Co can both be named."""
    key = name_key(name)
    matches = [index for index, other in enumerate(names) if name_key(other) == key]
    return [index for index in matches if names[index].strip() == name.strip()] or matches


def find_name(name: str, names: Iterable[str], what: str) -> str:
    """The file's spelling of a name. `what` opens the message, as in "data.group"."""
    names = list(names)
    matches = matching_names(name, names)
    if not matches:
        raise InputError(f'{what}: "{shorten(name)}" was not found. {suggest_name(name, names)}')
    if len(matches) > 1:
        raise InputError(f'{what}: "{shorten(name)}" stands {len(matches)} times. Rename all but one.')
    return names[matches[0]]
