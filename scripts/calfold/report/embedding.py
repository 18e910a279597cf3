"""Figures and files inside a page, so that it still works when it is mailed alone."""

import base64
import gzip
import re
from dataclasses import dataclass

from markupsafe import Markup

from calfold.figures.gallery import Exhibit

_PACKED_BEYOND = 16_000  # bytes of CSV; the page's script unpacks it
_SHARED_ROOM = 1_200_000  # bytes for one file, which the responses share
_LEAST_ROOM = 150_000  # bytes for one file, however many responses there are
_MEDIA_TYPES = {"pdf": "application/pdf", "csv": "text/csv;charset=utf-8", "gz": "application/gzip"}
_TEXT_OR_IMAGE = re.compile(r"(<text .*?</text>|<image [^>]*>)", re.DOTALL)
# The end of a tag, and then two or more marks of one style that last until a group closes.
_MARKS_OF_ONE_STYLE = re.compile(r'><use [^>]*? (style="[^"]*")/>(?:<use [^>]*? \1/>)+(?=</g>)')


@dataclass(frozen=True)
class EmbeddedFile:
    """A file as a data URL, with the name under which it is downloaded."""

    name: str
    url: str


def embed(name: str, content: bytes, responses: int = 1) -> EmbeddedFile | None:
    """Turn a file into a data URL, or return None if it is too large for the page."""
    room = max(_SHARED_ROOM // responses, _LEAST_ROOM)
    if len(content) > 10 * room:  # too large to be worth packing
        return None
    if name.endswith(".csv") and len(content) > _PACKED_BEYOND:
        name = f"{name}.gz"
        content = gzip.compress(content, compresslevel=4, mtime=0)
    if len(content) > room:
        return None
    suffix = name.rpartition(".")[2]
    media_type = _MEDIA_TYPES.get(suffix, "text/plain;charset=utf-8")
    return EmbeddedFile(name, Markup(f"data:{media_type};base64,{base64.b64encode(content).decode()}"))


def inline_svg(exhibit: Exhibit) -> Markup:
    """Return a figure's SVG element, without the digits and repetition that no screen shows."""
    svg = exhibit.file("svg").read_text(encoding="utf-8")
    pieces = _TEXT_OR_IMAGE.split(svg[svg.index("<svg") :])
    pieces[::2] = map(_shorten, pieces[::2])  # the texts and images between these stay as they are
    return Markup("".join(pieces))


def _shorten(markup: str) -> str:
    """Drop line breaks, groups' ids, decimals beyond the second, and styles that marks repeat."""
    markup = re.sub(r"\n *", "", markup)
    # Matplotlib numbers its groups alike in every figure, and a page's ids must differ.
    markup = re.sub(r'<g id="[^"]*"', "<g", markup)
    markup = re.sub(r"(?<=\.\d\d)\d+", "", markup)
    return _MARKS_OF_ONE_STYLE.sub(_move_style_to_group, markup)


def _move_style_to_group(marks: re.Match[str]) -> str:
    """Give the marks' style to their group instead, if the group holds nothing else."""
    tag_before = marks.string.rindex("<", 0, marks.start())
    if not marks.string.startswith("<g", tag_before):
        return marks[0]
    style = f" {marks[1]}"
    return style + marks[0].replace(style, "")
