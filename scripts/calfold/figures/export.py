"""Write a plot as SVG, PDF and PNG, with its caption and its data."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from calfold.base.arrays import Floats
from calfold.base.wording import printable
from calfold.figures.gallery import Exhibit, Pointer, SpectrumFrame
from calfold.figures.layout import lay_out
from calfold.figures.plot import CROWDED, DPI, Plot
from calfold.figures.style import settings
from calfold.figures.ticks import fix_ticks
from calfold.results.files import write_csv

_SCREEN_DPI = 200
_SPOT = 3  # points: in a crowd, the samples within a square of this side share a pointer


@contextmanager
def laid_out(draw: Callable[[], Plot], salt: str, headed: bool = False) -> Iterator[tuple[Plot, Figure]]:
    """Draw a plot and lay it out, in calfold's style, which lasts as long as the context.

    The salt makes an SVG's ids repeatable, and unlike those of the others on the report's page.
    """
    style = settings() | {"svg.hashsalt": salt}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG has the character all the same
        plot = draw()
        yield plot, lay_out(plot, headed)


def as_png(draw: Callable[[], Plot]) -> bytes:
    """Return a plot, with its heading, as an image for a notebook."""
    image = io.BytesIO()
    with laid_out(draw, "", headed=True) as (_, figure):
        figure.savefig(image, format="png", dpi=_SCREEN_DPI)
    return image.getvalue()


def export(draw: Callable[[], Plot], folder: Path, name: str) -> tuple[Plot, list[Pointer]]:
    """Write a figure's five files. Return the plot, and where each sample lies in it."""
    folder.mkdir(parents=True, exist_ok=True)
    with laid_out(draw, f"{folder.name}/{name}") as (plot, figure):
        fix_ticks(figure)
        # Without its metadata, a file is the same whenever it is drawn.
        svg_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        pdf_metadata = dict.fromkeys(["CreationDate", "Creator"])
        figure.savefig(folder / f"{name}.svg", dpi=_SCREEN_DPI, metadata=svg_metadata)
        figure.savefig(folder / f"{name}.pdf", dpi=DPI, metadata=pdf_metadata)
        assert isinstance(figure.canvas, FigureCanvasAgg)
        figure.canvas.draw()
        image = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    image.save(folder / f"{name}.png", dpi=(DPI, DPI), compress_level=1)
    write_csv(plot.data, folder / f"{name}.csv")
    caption = printable(f"{plot.title} ({'; '.join(plot.heading)}). {plot.caption}")
    (folder / f"{name}.txt").write_text(caption + "\n", encoding="utf-8")
    return plot, _pointers(plot)


def exhibit(draw: Callable[[], Plot], folder: Path, name: str) -> Exhibit:
    """Write a figure's files, and describe it for a page."""
    plot, pointers = export(draw, folder, name)
    return Exhibit(folder / name, plot.title, list(plot.heading), plot.caption, pointers, _frame(plot))


def _frame(plot: Plot) -> SpectrumFrame | None:
    """Return the limits of a plot of spectra and where they lie, for the page's script."""
    if not plot.view:
        return None
    x = plot.axes.get_xlim()
    y = plot.axes.get_ylim()
    corners = _places(plot, np.column_stack([x, y]))
    return SpectrumFrame(
        plot.view, list(x), list(y), across=corners[:, 0].tolist(), up=corners[:, 1].tolist()
    )


def _places(plot: Plot, values: Floats) -> Floats:
    """Convert (n, 2) data values to points from the figure's top left corner."""
    x, y = plot.axes.transData.transform(values).T
    return np.column_stack([x, plot.axes.figure.bbox.height - y]) * 72 / DPI


def _pointers(plot: Plot) -> list[Pointer]:
    """Locate each sample. In a crowd, those at one spot share a pointer, which bounds the page's size."""
    if plot.samples is None:
        return []
    rows = plot.data.dropna(subset=list(plot.samples))
    places = _places(plot, rows[list(plot.samples)].to_numpy(float))
    keys = rows["row" if "row" in rows else "sample"].to_numpy()
    kept = np.isfinite(places.sum(axis=1))
    if len(rows) > CROWDED:
        first_at_spot = ~pd.DataFrame(np.round(places / _SPOT)).duplicated().to_numpy()
        kept &= first_at_spot | pd.Index(keys).isin(plot.followed)
    marks = zip(places[kept].round(1).tolist(), rows["sample"].to_numpy()[kept], keys[kept], strict=True)
    return [Pointer(x, y, printable(sample), str(key)) for (x, y), sample, key in marks]
