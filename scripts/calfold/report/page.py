"""A page: one file, which needs no network and reads without its script."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial

from markupsafe import Markup

from calfold.report.embedding import embed, inline_svg
from calfold.report.parts import (
    Answer,
    AnswerPanel,
    Banner,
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
    banner: Banner | None = None,
) -> str:
    """Return the HTML of a page that opens with one answer, and ends with `files` to download."""
    downloads = PageSection("files", "Files", [Downloads(files or {})])
    panel = AnswerPanel([answer], worries)
    return render_elements(title, subtitle, [banner, panel] if banner else [panel], [*sections, downloads])


def render_elements(
    title: str,
    subtitle: str,
    lead: Sequence[PageElement],
    sections: Sequence[PageSection],
    chapters: Sequence[Chapter] = (),
    formats: Sequence[str] = ("pdf", "csv"),
) -> str:
    """Return the HTML of a page that shows `lead`, then the chapters, then the sections.

    `formats` are the files of each figure that are embedded beside its SVG.
    """
    sections = _without_empty(sections)
    chapters = [replace(chapter, sections=_without_empty(chapter.sections)) for chapter in chapters]
    titles = {section.name: section.title for section in sections}
    for chapter in chapters:
        titles.update({section.name: section.title for section in chapter.sections})
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    style = (TEMPLATES / "page.css").read_text(encoding="utf-8")
    return render(
        "page.html",
        title=title,
        subtitle=subtitle,
        lead=lead,
        sections=sections,
        chapters=chapters,
        formats=formats,
        titles=titles,
        asdict=asdict,
        embed=partial(embed, responses=len(chapters) or 1),
        inline_svg=inline_svg,
        is_shown=is_shown,
        style=Markup(style),
        script=Markup(script),
        # The page's security policy lets no other script run.
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _without_empty(sections: Sequence[PageSection]) -> list[PageSection]:
    return [section for section in sections if any(map(is_shown, section.elements))]
