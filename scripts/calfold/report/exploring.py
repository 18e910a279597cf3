"""The page of `calfold explore`."""

from functools import partial
from pathlib import Path

from calfold.base.wording import capital, count
from calfold.figures.exploring import distances, loadings, raw_spectra, scores
from calfold.figures.export import exhibit
from calfold.report.page import render_page
from calfold.report.parts import Answer, Bullets, Figures, PageSection, PageTable, Worry
from calfold.results.files import write_csv
from calfold.service.explore.exploration import Exploration

_MOST_ROWS = 100


def write_exploration(found: Exploration, folder: Path) -> None:
    write_csv(found.table, folder / "scans.csv")
    files, odd, chosen = {}, found.odd, found.chosen["sample"].tolist()
    if chosen:
        write_csv(found.chosen, folder / "chosen.csv")
        files["chosen.csv"] = (folder / "chosen.csv").read_bytes()
    plots = {"spectra": raw_spectra, "scores": scores, "loadings": loadings, "distances": distances}
    figures = [exhibit(partial(draw, found), folder / "figures", name) for name, draw in plots.items()]
    listed = PageTable(
        f"Odd scans: {len(odd):,}",
        ["Sample", "Why"],
        [[sample, capital(why)] for sample, why in odd[["sample", "reason"]][:_MOST_ROWS].to_numpy()],
        2,
        ["scans.csv, beside this page, lists every scan."],
    )
    first, named, *rest = found.summary
    page = render_page(
        f"Scans of {found.name}",
        "Without references",
        Answer("Odd scans", f"{len(odd):,}", f"of {len(found.table):,}", [first, *rest]),
        [Worry(named, "Look at each, and scan it again if in doubt.", "odd")] * bool(len(odd)),
        [
            PageSection("figures", "Spectra and components", [Figures(figures)]),
            PageSection("odd", "Odd scans", [listed]),
            PageSection("picked", count(len(chosen), "chosen sample"), [", ".join(chosen)]),
            PageSection("notes", "Notes", [Bullets(found.notes)]),
        ],
        files,
    )
    (folder / "explore.html").write_text(page, encoding="utf-8")
