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
MISSING_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "nan", "#n/a", "#nv", "<na>", "null", "missing", "-", "--", *"–—−?.*•"]
)
_NUMBERING = str.maketrans("", "", "0123456789.,+-_ ")


def name_key(name: str) -> str:
    """Return the name as it is compared: without its case, padding or way of storing accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def split_unit(header: str) -> tuple[str, str]:
    """Split "Time (min)" or "Time [min]" into its name and its unit, which may be absent."""
    with_unit = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", header.strip())
    return (with_unit[1], with_unit[2]) if with_unit else (header.strip(), "")


def is_id_name(name: str) -> bool:
    """Tell whether a header is a usual one for sample IDs, such as "Sample no."."""
    return any(pattern.fullmatch(name_key(name)) for pattern in ID_NAMES)


def label_key(label: str) -> str:
    """Return a label as it is compared: Test is test, 1.0 is 1, and so is a spreadsheet's '1."""
    label = label.lstrip("'")
    whole, point, decimals = label.replace(",", ".").partition(".")
    if point and whole.lstrip("-").isdigit() and not decimals.strip("0"):
        return name_key(whole)
    return name_key(label)


def label_pattern(label: str) -> str:
    """Return a label without its numbering, so that M001 and M12-3 are alike, and unlike Mean."""
    if not label:
        return ""
    return "#" + label.translate(_NUMBERING)  # the sign keeps a bare number apart from an empty label


def shorten(text: str, width: int = 60) -> str:
    """Put the text on one short line, fit for a message."""
    line = "".join(character if character.isprintable() else " " for character in text[:width])
    if len(text) > width:
        line += "…"
    return line


def list_names(names: Sequence[str], most: int = 8) -> str:
    """List the first `most` names for a message, and count the rest."""
    shown = ", ".join(shorten(name) for name in names[:most])
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most:,} more"


def distinct_names(names: Iterable[str], taken: Iterable[str] = (), prefix: str = "input_") -> list[str]:
    """Put the prefix before each name that is in use, so that its column is not lost."""
    used = set(taken)
    found = []
    for name in names:
        while name in used:
            name = prefix + name
        used.add(name)
        found.append(name)
    return found


def suggest_name(name: str, names: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of `names`, or else lists them."""
    by_key = {name_key(other): other for other in names if other}
    if not by_key:
        return "There is none to choose."
    key = name_key(name)
    nearest = difflib.get_close_matches(key, by_key, n=1)
    if key and not nearest:
        nearest = [other for other in by_key if other.startswith(key)]
    if nearest:
        return f'Did you mean "{shorten(by_key[nearest[0]])}"?'
    return f"Choose from: {list_names(list(by_key.values()), 14)}."


def matching_names(name: str, names: Sequence[str]) -> list[int]:
    """Return the indices of the name in `names`. An exact spelling wins, so CO and Co can both be named."""
    key = name_key(name)
    matches = [index for index, other in enumerate(names) if name_key(other) == key]
    exact = [index for index in matches if names[index].strip() == name.strip()]
    return exact or matches


def find_name(name: str, names: Iterable[str], what: str) -> str:
    """Return the file's spelling of a name, or raise an InputError unless it stands there just once.

    `what` opens the message, as in "data.group".
    """
    names = list(names)
    matches = matching_names(name, names)
    if not matches:
        raise InputError(f'{what}: "{shorten(name)}" was not found. {suggest_name(name, names)}')
    if len(matches) > 1:
        raise InputError(f'{what}: "{shorten(name)}" stands {len(matches)} times. Rename all but one.')
    return names[matches[0]]
