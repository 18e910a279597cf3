"""Figures and files inside a page, so that it still works when it is mailed alone."""

import base64
import gzip
import re
from dataclasses import dataclass

from markupsafe import Markup

from calfold.figures.gallery import Exhibit

_PACKED_BEYOND = 16_000  # bytes of CSV; the page's script unpacks it
_LARGEST, _ALWAYS = 1_200_000, 150_000  # bytes of one file, which the responses share; and their least share
_TYPES = {"pdf": "application/pdf", "csv": "text/csv;charset=utf-8", "gz": "application/gzip"}
_VERBATIM = re.compile(r"(<text .*?</text>|<image [^>]*>)", re.DOTALL)
_MARKS = re.compile(r'><use [^>]*? (style="[^"]*")/>(?:<use [^>]*? \1/>)+(?=</g>)')


@dataclass(frozen=True)
class Link:
    name: str
    url: str


def embed(name: str, content: bytes, responses: int = 1) -> Link | None:
    """None for a file that is too large."""
    room = max(_LARGEST // responses, _ALWAYS)
    if len(content) > 10 * room:
        return None
    if name.endswith(".csv") and len(content) > _PACKED_BEYOND:
        name, content = f"{name}.gz", gzip.compress(content, 4, mtime=0)
    kind = _TYPES.get(name.rpartition(".")[2], "text/plain;charset=utf-8")
    url = Markup(f"data:{kind};base64,{base64.b64encode(content).decode()}")
    return Link(name, url) if len(content) <= room else None


def inline_svg(exhibit: Exhibit) -> Markup:
    """The SVG element, without the digits and repetition that no screen shows."""
    svg = exhibit.file("svg").read_text(encoding="utf-8")
    pieces = _VERBATIM.split(svg[svg.index("<svg") :])
    pieces[::2] = map(_shorten, pieces[::2])
    return Markup("".join(pieces))


def _shorten(markup: str) -> str:
    # Matplotlib numbers its groups alike in every figure, and a page's ids must differ.
    markup = re.sub(r'<g id="[^"]*"', "<g", re.sub(r"\n *", "", markup))
    markup = re.sub(r"(?<=\.\d\d)\d+", "", markup)
    return _MARKS.sub(
        lambda run: f" {run[1]}" + run[0].replace(f" {run[1]}", "") if _opens_group(run) else run[0], markup
    )


def _opens_group(run: re.Match[str]) -> bool:
    return run.string.startswith("<g", run.string.rindex("<", 0, run.start()))
