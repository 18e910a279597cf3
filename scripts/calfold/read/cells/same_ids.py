"""Which IDs in two lists name the same sample."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from calfold.base.names import name_key

_NUMBER = re.compile(r"0*(\d+)(?:[.,](\d*?)0*)?")  # 007 or 1.50, without the zeros that do not count
_BREAK = r"(?:[ _.#-]+|(?<=\d)(?=[^\W\d_]))"  # never between two digits, so S10 is no scan of S1
_SUFFIXES = [
    re.compile(rf"(.+?){_BREAK}(\d+)"),
    re.compile(rf"(.+?){_BREAK}([a-z])"),
    re.compile(rf"(.+?){_BREAK}([^\W\d_]+[ _.#-]?\d+)"),
    re.compile(r"(.+?)[ _]?(\(\d+\))"),
]
_EXTENSION = re.compile(r"\.[a-z]{2,4}$")
_NAMES_A_SCAN = re.compile(r"(rep(l|licate|eat)?|dup(licate)?|scan|spectrum|[rt])\W?_?#|\(#\)")


def match_ids(ids: Iterable[str], listed: Iterable[str], suffixes: bool = False) -> dict[str, str]:
    """Map each of `ids` to the listed ID of the same sample. One that has none beyond doubt is left out.

    The same spelling comes first. Then m001 finds M001, and 1.00 or 01 finds 1, unless the lists show that
    such spellings are different samples. With `suffixes`, a scan such as "Meal 101 T1" finds "Meal 101".
    """
    ids = list(dict.fromkeys(filter(None, ids)))
    listed = list(dict.fromkeys(filter(None, listed)))
    matches = _match_whole(ids, listed)
    if suffixes and len(matches) < len(ids):
        return _match_scans(ids, listed, matches)
    return matches


def number_key(sample: str) -> str:
    """Return an ID as a spreadsheet would keep it: 1.10 as 1.1, and 007 as 7."""
    key = name_key(sample)
    number = _NUMBER.fullmatch(key)
    if not number:
        return key
    return f"{number[1]}.{number[2]}" if number[2] else number[1]


def _match_whole(ids: list[str], listed: list[str]) -> dict[str, str]:
    """Match by spelling; then what is left on both sides whatever its case; then by value."""
    spelt = set(listed)
    matches = {sample: sample for sample in ids if sample in spelt}
    if len(matches) in (len(ids), len(listed)):
        return matches
    keys: list[Callable[[str], str]] = [name_key]
    if not _zeros_count(ids) and not _zeros_count(listed):
        keys.append(number_key)
    for key in keys:
        claimed = set(matches.values())
        free = defaultdict(list)
        for name in listed:
            if name not in claimed:
                free[key(name)].append(name)
        for sample in ids:
            if sample not in matches and len(found := free.get(key(sample), [])) == 1:
                matches[sample] = found[0]
    return matches


def _zeros_count(ids: list[str]) -> bool:
    """Tell whether a list has two IDs of one value, such as 1.1 and 1.10."""
    return len(set(map(number_key, ids))) < len(set(map(name_key, ids)))


def _match_scans(ids: list[str], listed: list[str], whole: dict[str, str]) -> dict[str, str]:
    """Add to the `whole` matches those that are a listed ID and a scan's suffix.

    The 2 of "Meal 101 2" may as well mark another sample. It counts as a suffix only where most IDs need one
    of its shape. Elsewhere a suffix must name a scan, as rep2 does, and no listed ID may be shaped so.
    """
    endings = {sample: _endings(sample) for sample in ids}
    stems = _match_whole(list({stem: None for found in endings.values() for stem in found.values()}), listed)
    readings = {
        sample: {shape: stems[stem] for shape, stem in found.items() if stem in stems}
        for sample, found in endings.items()
    }
    needed = Counter(shape for sample in ids if sample not in whole for shape in readings[sample])
    n_found = sum(sample in whole or bool(readings[sample]) for sample in ids)
    usual = {shape for shape, count in needed.items() if 2 * count >= n_found}
    listed_shapes = set(map(_shape, listed))

    matches = {}
    for sample, found in readings.items():
        partners = {name for shape, name in found.items() if shape in usual}
        if sample in whole:
            partners.add(whole[sample])
        elif _shape(sample) not in listed_shapes:
            partners |= {name for shape, name in found.items() if _NAMES_A_SCAN.fullmatch(shape)}
        if len(partners) == 1:
            matches[sample] = partners.pop()
    return matches


def _endings(sample: str) -> dict[str, str]:
    """Return each way to take a suffix off an ID: by the suffix's shape, the stem that is left."""
    name = _EXTENSION.sub("", name_key(sample))
    endings = {} if name == name_key(sample) else {"extension": name}
    for pattern in _SUFFIXES:
        if parts := pattern.fullmatch(name):
            shape = "letter" if parts[2].isalpha() else _shape(parts[2])
            endings[shape] = parts[1]
    return endings


def _shape(text: str) -> str:
    """Return the text with # for each number."""
    return re.sub(r"\d+", "#", name_key(text))
