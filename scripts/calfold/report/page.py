"""A page: one file, which needs no network and reads without its script."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from calfold.report.embedding import embed, inline_svg
from calfold.report.parts import (
    Answer,
    AnswerPanel,
    Chapter,
    Downloads,
    PageElement,
    PageSection,
    Worry,
    is_shown,
)
from calfold.report.templating import TEMPLATES, render


def render_page(
    title: str,
    subtitle: str,
    answer: Answer,
    worries: Sequence[Worry] | None,
    sections: Sequence[PageSection],
    files: Mapping[str, bytes] | None = None,
) -> str:
    """A page with one answer. `files` download from it."""
    downloads = PageSection("files", "Files", [Downloads(files or {})])
    return render_parts(title, subtitle, [AnswerPanel([answer], worries)], [*sections, downloads])


def render_parts(
    title: str,
    subtitle: str,
    lead: Sequence[PageElement],
    sections: Sequence[PageSection],
    chapters: Sequence[Chapter] = (),
    formats: Sequence[str] = ("pdf", "csv"),
) -> str:
    """`formats` are the files of each figure that are embedded beside its SVG."""
    sections = _filled(sections)
    chapters = [replace(chapter, sections=_filled(chapter.sections)) for chapter in chapters]
    script, style = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    return render(
        "page.html",
        title=title,
        subtitle=subtitle,
        lead=lead,
        sections=sections,
        chapters=chapters,
        formats=formats,
        titles={each.name: each.title for own in (sections, *(c.sections for c in chapters)) for each in own},
        embed=partial(embed, responses=len(chapters) or 1),
        inline_svg=inline_svg,
        is_shown=is_shown,
        style=Markup(style),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _filled(sections: Sequence[PageSection]) -> list[PageSection]:
    return [section for section in sections if any(map(is_shown, section.parts))]
