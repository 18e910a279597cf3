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
from calfold.figures.gallery import Pointer
from calfold.figures.layout import fix_ticks, lay_out
from calfold.figures.plot import CROWDED, DPI, Plot
from calfold.figures.style import settings
from calfold.results.files import write_csv


@contextmanager
def laid_out(draw: Callable[[], Plot], salt: str, headed: bool = False) -> Iterator[tuple[Plot, Figure]]:
    """The salt makes an SVG's ids repeatable, and unlike those of the others on the report's page."""
    with (
        matplotlib.style.context(["default", settings() | {"svg.hashsalt": salt}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG has the character all the same
        plot = draw()
        yield plot, lay_out(plot, headed)


def as_png(draw: Callable[[], Plot]) -> bytes:
    with laid_out(draw, "", headed=True) as (_, figure):
        figure.savefig(image := io.BytesIO(), format="png", dpi=200)
    return image.getvalue()


def export(draw: Callable[[], Plot], folder: Path, name: str) -> tuple[Plot, list[Pointer]]:
    folder.mkdir(parents=True, exist_ok=True)
    with laid_out(draw, f"{folder.name}/{name}") as (plot, figure):
        fix_ticks(figure)
        figure.savefig(
            folder / f"{name}.svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        figure.savefig(folder / f"{name}.pdf", dpi=DPI, metadata=dict.fromkeys(["CreationDate", "Creator"]))
        assert isinstance(figure.canvas, FigureCanvasAgg)
        figure.canvas.draw()
        image = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    image.save(folder / f"{name}.png", dpi=(DPI, DPI), compress_level=1)
    write_csv(plot.data, folder / f"{name}.csv")
    caption = printable(f"{plot.title} ({'; '.join(plot.heading)}). {plot.caption}")
    (folder / f"{name}.txt").write_text(caption + "\n", encoding="utf-8")
    return plot, _pointers(plot)


def frame(plot: Plot) -> dict[str, object]:
    """The limits of a plot of spectra, and where they lie."""
    if not plot.view:
        return {}
    x, y = plot.axes.get_xlim(), plot.axes.get_ylim()
    corners = _places(plot, np.column_stack([x, y]))
    return {"view": plot.view, "x": x, "y": y, "across": corners[:, 0].tolist(), "up": corners[:, 1].tolist()}


def _places(plot: Plot, values: Floats) -> Floats:
    """In points from the top left corner."""
    x, y = plot.axes.transData.transform(values).T
    return np.column_stack([x, plot.axes.figure.bbox.height - y]) * 72 / DPI


def _pointers(plot: Plot) -> list[Pointer]:
    """In a crowd, samples at one spot share a pointer, which bounds the page's size."""
    if plot.samples is None:
        return []
    rows = plot.data.dropna(subset=list(plot.samples))
    places = _places(plot, rows[list(plot.samples)].to_numpy(float))
    keys = rows["row" if "row" in rows else "sample"].to_numpy()
    kept = np.isfinite(places.sum(axis=1))
    if len(rows) > CROWDED:
        alone = ~pd.DataFrame(np.round(places / 3)).duplicated().to_numpy()
        kept &= alone | pd.Index(keys).isin(plot.followed)
    marks = zip(places[kept].round(1).tolist(), rows["sample"].to_numpy()[kept], keys[kept], strict=True)
    return [(x, y, printable(sample), str(key)) for (x, y), sample, key in marks]
