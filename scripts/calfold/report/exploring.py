"""The page of `calfold explore`."""

import math
from functools import partial
from io import StringIO
from pathlib import Path

from calfold.base.rounding import UNDEFINED
from calfold.base.wording import capital, count
from calfold.figures.exploring import distances, loadings, raw_spectra, scores
from calfold.figures.export import exhibit
from calfold.report.page import render_page
from calfold.report.parts import Answer, Bullets, Figures, PageSection, PageTable, SampleFinder, Worry
from calfold.results.files import write_csv
from calfold.results.tables.records import records
from calfold.service.explore.exploration import Exploration

_MOST_ROWS = 1000


def write_exploration(exploration: Exploration, folder: Path) -> None:
    """Write explore.html, with its tables and figures."""
    write_csv(exploration.table, folder / "scans.csv")
    chosen = exploration.chosen["sample"].tolist()
    downloads = {}
    if chosen:
        write_csv(exploration.chosen, folder / "chosen.csv")
        # A page gets mailed, so its copy lacks the user's other columns.
        copy = StringIO()
        write_csv(exploration.chosen.loc[:, :"Q"], copy)
        downloads["chosen.csv"] = copy.getvalue().encode()
    plots = {"spectra": raw_spectra, "scores": scores, "loadings": loadings, "distances": distances}
    figures = [exhibit(partial(draw, exploration), folder / "figures", name) for name, draw in plots.items()]

    n_odd = len(exploration.odd)
    on_components, on_odd_scans, *on_the_rest = exploration.summary
    answer = Answer(
        "Odd scans", f"{n_odd:,}", f"of {len(exploration.table):,}", [on_components, *on_the_rest]
    )
    worries = []
    if n_odd:
        worries.append(Worry(on_odd_scans, "Look at each, and scan it again if in doubt.", "odd"))
    sections = [
        PageSection("figures", "Spectra and components", [Figures(figures)]),
        PageSection("odd", "Scans", [_scan_finder(exploration)]),
        PageSection("picked", count(len(chosen), "chosen sample"), [", ".join(chosen)]),
        PageSection("notes", "Notes", [Bullets(exploration.notes)]),
    ]
    title = f"Scans of {exploration.name}"
    page = render_page(title, "Without references", answer, worries, sections, downloads)
    (folder / "explore.html").write_text(page, encoding="utf-8")


def _scan_finder(exploration: Exploration) -> SampleFinder:
    """List the odd scans, then the chosen ones, and then the others."""
    scans = exploration.table.sort_values(["odd", "chosen"], ascending=False, kind="stable")[:_MOST_ROWS]
    t2_limit, q_limit = exploration.limits
    rows = []
    for scan in records(scans.loc[:, :"Q"]):
        roles = ", ".join(role for role in ("odd", "chosen") if scan[role])
        ratios = [scan["T2"] / (t2_limit or math.nan), scan["Q"] / (q_limit or math.nan)]
        cells = [UNDEFINED if math.isnan(ratio) else f"{ratio:.2f}" for ratio in ratios]
        rows.append([scan["sample"], roles, capital(scan["reason"]), *cells])
    table = PageTable(
        f"{len(scans):,} of {len(exploration.table):,} scans, the odd ones first",
        ["Sample", "Is", "Why", "T² / limit", "Q / limit"],
        rows,
        text_columns=3,
    )
    return SampleFinder(table, list(map(str, scans.index + 1)), {})
