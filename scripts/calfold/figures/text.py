"""Measure and wrap the text of a figure. Lengths are in points."""

import textwrap
from collections.abc import Sequence
from functools import cache

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties

from calfold.base.wording import printable
from calfold.figures.style import SMALL

_FEWEST_CHARACTERS = 4  # in a line


def widest(lines: Sequence[str], size: float = SMALL) -> float:
    """Return the width of the widest line at a font size, or 0 if there are no lines."""
    return max((_width(line, size) for line in lines), default=0)


def wrap(text: str, room: float, size: float, most: int = 3) -> list[str]:
    """Break text into lines no wider than the room. If more than `most` are needed, it ends in "…"."""
    text = printable(text)
    lines = [text] if text else []
    characters = min(len(text), 100)
    while widest(lines, size) > room and characters > _FEWEST_CHARACTERS:
        likely_to_fit = int(max(map(len, lines)) * room / widest(lines, size)) + 2
        characters = max(min(characters - 1, likely_to_fit), _FEWEST_CHARACTERS)
        lines = textwrap.wrap(text, characters, max_lines=most, placeholder="…", break_on_hyphens=False)
    return lines


@cache
def _width(text: str, size: float) -> float:
    width, _, _ = _renderer().get_text_width_height_descent(text, FontProperties(size=size), ismath=False)
    return width


@cache
def _renderer() -> RendererAgg:
    return RendererAgg(1, 1, 72)
