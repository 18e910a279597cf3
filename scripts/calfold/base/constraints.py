"""Linear constraints on factors, read from text such as "Oil + 2*Wax <= 60"."""

import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import name_key, shorten, split_unit, suggest_name
from calfold.base.tracing import namespace

_LONGEST = 2_000  # characters
_DEEPEST = 20  # brackets
_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_SIGN = re.compile(r"<=|>=|=<|=>|==|[-+*/()<>=^]")
_TYPESET = str.maketrans(
    {"≤": "<=", "⩽": "<=", "≦": "<=", "≥": ">=", "⩾": ">=", "≧": ">=", "−": "-", "–": "-", "×": "*", "·": "*"}
)
_DIRECTIONS = {"<=": 1, "=<": 1, "<": 1, ">=": -1, "=>": -1, ">": -1, "=": 0, "==": 0}
_EXAMPLE = 'Write it like "Oil + 2*Wax <= 60" or "10 <= Oil - Wax <= 30".'
_NOT_LINEAR = 'it is not linear. Multiply or divide by numbers only: for "A/B <= 2", write "A <= 2*B".'

# A sign, or else a linear form: a weight for each factor, and last a constant.
_Token = str | Floats


@dataclass(frozen=True, eq=False)
class Constraints:
    """The settings x, in natural units, for which weights @ x <= limits."""

    weights: Floats  # (inequalities, factors)
    limits: Floats
    texts: tuple[str, ...]  # as typed, for each inequality: a two-sided one stands twice

    def broken(self, settings: Floats) -> Bools:
        """Tell which inequalities each setting breaks by more than rounding: (settings, inequalities).

        A further column after the factors, such as the runs' block, is passed over.
        """
        settings = settings[:, : self.weights.shape[1]]
        rounding = 1e-9 * (abs(settings) @ np.abs(self.weights).T + np.abs(self.limits))
        return settings @ self.weights.T > self.limits + rounding

    def hold(self, settings: Floats) -> Bools:
        """Tell which of the settings (n, factors) meet every constraint."""
        return ~namespace(settings).any(self.broken(settings), axis=1)


def parse_constraints(
    texts: Sequence[str],
    names: Sequence[str],
    units: Mapping[str, str] | None = None,
    categorical: Sequence[str] = (),
) -> Constraints:
    """Read constraints on the named factors. A name may be written with its unit or without.

    A setting on the boundary is allowed, so < is the same as <=.
    """
    inequalities, equalities = parse_with_sums(texts, names, units or {}, categorical)
    if equalities.texts:
        raise InputError(
            f'The constraint "{shorten(equalities.texts[0])}": an equality leaves no room to vary. '
            "Use <= or >=, or make the factors a mixture."
        )
    return inequalities


def parse_with_sums(
    texts: Sequence[str], names: Sequence[str], units: Mapping[str, str], categorical: Sequence[str]
) -> tuple[Constraints, Constraints]:
    """Read the inequalities, and apart from them the equalities, for which weights @ x == limits."""
    spellings = _spellings(names, units)
    levelled = {name_key(name) for name in categorical}
    inequalities: list[tuple[str, Floats]] = []
    equalities: list[tuple[str, Floats]] = []
    for text in texts:
        try:
            forms, is_equality = _comparisons(_tokens(text, spellings, names))
            for name, weights in zip(names, np.transpose(forms), strict=False):
                if weights.any() and name_key(name) in levelled:
                    raise InputError(f"{name} has levels, not amounts. Constrain only numeric factors.")
        except InputError as error:
            raise InputError(f'The constraint "{shorten(text)}": {error}') from None
        (equalities if is_equality else inequalities).extend((text, form) for form in forms)
    return _gather(inequalities, len(names)), _gather(equalities, len(names))


def _gather(forms: Sequence[tuple[str, Floats]], factors: int) -> Constraints:
    table = np.reshape([form for _, form in forms], (len(forms), factors + 1))
    return Constraints(table[:, :-1], -table[:, -1], tuple(text for text, _ in forms))


def _spellings(names: Sequence[str], units: Mapping[str, str]) -> list[tuple[re.Pattern[str], int]]:
    """List the ways to write each factor, with its index. Where two match alike, the earlier one wins."""
    unit_of = {name_key(name): unit for name, unit in units.items()}
    exact = []
    in_any_case = []
    bare = []
    stems = [name_key(split_unit(name)[0]) for name in names]
    for index, name in enumerate(names):
        exact.append((_pattern(name, "", re.NOFLAG), index))
        in_any_case.append((_pattern(name, unit_of.get(name_key(name), ""), re.IGNORECASE), index))
        if stems.count(stems[index]) == 1:
            bare.append((_pattern(*split_unit(name), re.IGNORECASE), index))
    return exact + in_any_case + bare


def _pattern(name: str, unit: str, flags: re.RegexFlag) -> re.Pattern[str]:
    """Match a whole name, and its unit in brackets if that follows."""
    pattern = re.escape(_plain(name)) + r"(?!\w)"
    if unit:
        pattern += rf"( ?[(\[]{re.escape(_plain(unit))}[)\]])?"
    return re.compile(pattern, flags)


def _plain(text: str) -> str:
    """Write text with single blanks, composed accents, and the signs of a keyboard."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_TYPESET).split())


def _tokens(
    text: str, spellings: Sequence[tuple[re.Pattern[str], int]], names: Sequence[str]
) -> list[_Token]:
    """Cut the text into signs, numbers and factors. The longest match wins, so 2-propanol is a name."""
    if len(text) > _LONGEST:
        raise InputError(f"it is too long. {_EXAMPLE}")
    basis = np.eye(len(names) + 1)
    tokens: list[_Token] = []
    rest = _plain(text)
    while rest:
        matches: list[tuple[int, _Token]] = []
        for pattern, index in spellings:
            if name := pattern.match(rest):
                matches.append((name.end(), basis[index]))
        if number := _NUMBER.match(rest.lower()):
            matches.append((number.end(), np.append(np.zeros(len(names)), float(number[0]))))
        if sign := _SIGN.match(rest):
            matches.append((sign.end(), sign[0]))
        if not matches:
            word = _SIGN.split(rest)[0].strip()
            if not word[0].isalpha():
                raise InputError(f'"{shorten(word)}" is no factor or plain number. {_EXAMPLE}')
            raise InputError(f'"{shorten(word)}" is not a factor. {suggest_name(word, names)}')
        length, token = max(matches, key=lambda match: match[0])
        tokens.append(token)
        rest = rest[length:].lstrip()
    return tokens


def _comparisons(tokens: list[_Token]) -> tuple[list[Floats], bool]:
    """Read a chain of comparisons: the linear forms that must not exceed zero, and whether they equal it."""
    directions = []
    with np.errstate(all="ignore"):
        sides = [_sum(tokens, 0)]
        while tokens:
            sign = _take(tokens, *_DIRECTIONS)
            if not sign:
                raise InputError(f"a sign is missing or misplaced. {_EXAMPLE}")
            directions.append(_DIRECTIONS[sign])
            sides.append(_sum(tokens, 0))
        forms = [left - right for left, right in itertools.pairwise(sides)]
    if len(set(directions)) != 1:
        raise InputError(f"it needs <= or >=, and not both. {_EXAMPLE}")
    if not np.isfinite(forms).all():
        raise InputError("it divides by zero, or a number is too large. Correct it.")
    if not all(form[:-1].any() for form in forms):
        raise InputError(f"it bounds no factor. {_EXAMPLE}")
    return [-form if directions[0] < 0 else form for form in forms], directions[0] == 0


def _sum(tokens: list[_Token], depth: int) -> Floats:
    """Take terms that are joined by + and − from the front of the tokens."""
    total = _product(tokens, depth)
    while sign := _take(tokens, "+", "-"):
        term = _product(tokens, depth)
        total = total + term if sign == "+" else total - term
    return total


def _product(tokens: list[_Token], depth: int) -> Floats:
    """Take one term, such as 2*Wax, 2 Wax or (Oil + Wax)/2."""
    product = _operand(tokens, depth)
    while True:
        sign = _take(tokens, "*", "/", "^")
        if not sign and (product[:-1].any() or not _starts_with_factor(tokens)):
            return product
        if sign == "^" or _take(tokens, "*"):
            raise InputError(_NOT_LINEAR)
        other = _operand(tokens, depth)
        if not other[:-1].any():
            product = product / other[-1] if sign == "/" else product * other[-1]
        elif sign != "/" and not product[:-1].any():
            product = product[-1] * other
        else:
            raise InputError(_NOT_LINEAR)


def _operand(tokens: list[_Token], depth: int) -> Floats:
    """Take a number, a factor or a sum in brackets, with any sign before it."""
    sign = -1 if _take(tokens, "+", "-") == "-" else 1
    if _take(tokens, "("):
        if depth == _DEEPEST:
            raise InputError("it has too many brackets. Multiply them out.")
        inner = _sum(tokens, depth + 1)
        if not _take(tokens, ")"):
            raise InputError("a bracket is not closed. Close it.")
        return sign * inner
    token = tokens.pop(0) if tokens else ""
    if isinstance(token, str):
        raise InputError(f"a number or factor is missing. {_EXAMPLE}")
    return sign * token


def _starts_with_factor(tokens: list[_Token]) -> bool:
    """Tell whether a factor or a bracket comes next, which a number before it multiplies."""
    if not tokens:
        return False
    first = tokens[0]
    return first == "(" if isinstance(first, str) else bool(first[:-1].any())


def _take(tokens: list[_Token], *signs: str) -> str:
    """Remove and return the first token if it is one of these signs. Else return an empty string."""
    first = tokens[0] if tokens else ""
    if isinstance(first, str) and first in signs:
        del tokens[0]
        return first
    return ""
