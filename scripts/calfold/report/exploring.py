"""The page of `calfold explore`."""

from functools import partial
from io import StringIO
from pathlib import Path

from calfold.base.wording import capital, count
from calfold.figures.exploring import distances, loadings, raw_spectra, scores
from calfold.figures.export import exhibit
from calfold.report.page import render_page
from calfold.report.parts import Answer, Bullets, Figures, PageSection, PageTable, Worry
from calfold.results.files import write_csv
from calfold.service.explore.exploration import Exploration

_MOST_ROWS = 100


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
    if len(exploration.odd) > _MOST_ROWS:
        odd = StringIO()
        write_csv(exploration.odd[["sample", "reason"]], odd)
        downloads["odd.csv"] = odd.getvalue().encode()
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
        PageSection("odd", "Odd scans", [_odd_table(exploration)]),
        PageSection("picked", count(len(chosen), "chosen sample"), [", ".join(chosen)]),
        PageSection("notes", "Notes", [Bullets(exploration.notes)]),
    ]
    title = f"Scans of {exploration.name}"
    page = render_page(title, "Without references", answer, worries, sections, downloads)
    (folder / "explore.html").write_text(page, encoding="utf-8")


def _odd_table(exploration: Exploration) -> PageTable:
    odd = exploration.odd
    shown = odd[:_MOST_ROWS]
    return PageTable(
        f"Odd scans: {len(odd):,}",
        ["Sample", "Why"],
        [[sample, capital(why)] for sample, why in zip(shown["sample"], shown["reason"], strict=True)],
        text_columns=2,
        notes=[f"The first {len(shown)} are listed, and odd.csv has them all."]
        if len(shown) < len(odd)
        else [],
    )
