"""report.html: one file, which needs no network."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from calfold.figures.gallery import load_exhibits
from calfold.report import blend, tables, verdict
from calfold.report.methods import Methods, software
from calfold.report.templating import TEMPLATES, render
from calfold.results import rounding
from calfold.results.findings import Findings, study_notes


def render_page(responses: Sequence[Findings], methods: Methods, folders: Sequence[Path]) -> str:
    results, figures = responses[0].results, defaultdict(list)
    for exhibit, svg in load_exhibits(folders):
        figures[exhibit.response, exhibit.section].append((exhibit, Markup(svg), quote(exhibit.path)))
    script, style = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("report.js", "report.css"))
    return render(
        "report.html",
        results=results,
        study=results.study,
        responses=responses,
        figures=figures,
        study_worries=study_notes(results, worrying=True),
        study_notes=study_notes(results, worrying=False),
        methods=methods,
        software=software(results.libraries),
        style=Markup(style),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        rounding=rounding,
        blend=blend,
        tables=tables,
        verdict=verdict,
    )
