"""One job's share of drawing a study's figures."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from calfold.base.format import slugs
from calfold.base.parts import WHOLE, Part
from calfold.figures.catalogue import CatalogueEntry, catalogue
from calfold.figures.export import exhibit
from calfold.figures.gallery import ALL_DRAWN, store_exhibits
from calfold.figures.plot import CROWDED, Plot
from calfold.results.results import Results
from calfold.results.verdict.worst import listed, ranked_samples


def draw_figures(results: Results, folder: Path, part: Part = WHOLE) -> None:
    """Write this part's share of the figures, with an index of them for the report."""
    response_folders = slugs(results.study.data.responses)
    entries = list(catalogue(results))
    if len(response_folders) > ALL_DRAWN:
        entries = [entry for entry in entries if entry.main]
    exhibits = []
    for order in range(part.number, len(entries), part.among):
        entry = entries[order]
        response = entry.findings.response
        target = folder / "figures" / response_folders[response]
        drawn = exhibit(partial(_draw_for_page, entry), target, entry.name)
        drawn = replace(drawn, order=order, response=response, section=entry.section, main=entry.main)
        exhibits.append(drawn)
    store_exhibits(exhibits, folder)


def _draw_for_page(entry: CatalogueEntry) -> Plot:
    """Draw a plot in which, however crowded it is, each sample that the page lists keeps its pointer."""
    plot = entry.draw()
    if plot.samples and len(plot.data) > CROWDED:
        samples = listed(entry.findings, ranked_samples(entry.findings))
        return replace(plot, followed=samples["row"].tolist())
    return plot
