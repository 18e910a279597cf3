"""Write a plot as SVG and PNG, with its caption and its data."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from calfold.figures.layout import lay_out
from calfold.figures.plot import CROWDED, DPI, Plot
from calfold.figures.style import settings
from calfold.results.files import write_csv
from calfold.results.wording import printable

Pointer = tuple[float, float, str]  # a sample's place, in points from the top left corner, and its ID


@contextmanager
def laid_out(draw: Callable[[], Plot], salt: str) -> Iterator[tuple[Plot, Figure]]:
    """The salt makes an SVG's ids repeatable, and unlike those of the others on the report's page."""
    with (
        matplotlib.style.context(["default", settings() | {"svg.hashsalt": salt}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG has the character all the same
        plot = draw()
        yield plot, lay_out(plot)


def as_png(draw: Callable[[], Plot]) -> bytes:
    with laid_out(draw, "") as (_, figure):
        figure.savefig(image := io.BytesIO(), format="png", dpi=200)
    return image.getvalue()


def export(draw: Callable[[], Plot], folder: Path, name: str) -> tuple[Plot, list[Pointer]]:
    folder.mkdir(parents=True, exist_ok=True)
    with laid_out(draw, f"{folder.name}/{name}") as (plot, figure):
        figure.savefig(
            folder / f"{name}.svg", dpi=200, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        assert isinstance(figure.canvas, FigureCanvasAgg)
        figure.canvas.draw()
        image = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    image.save(folder / f"{name}.png", dpi=(DPI, DPI), compress_level=1)
    write_csv(plot.data, folder / f"{name}.csv")
    (folder / f"{name}.txt").write_text(printable(f"{plot.title}. {plot.caption}") + "\n", encoding="utf-8")
    return plot, _pointers(plot, figure)


def _pointers(plot: Plot, figure: Figure) -> list[Pointer]:
    """Samples at one spot share a pointer. In a crowd the spots are wider, which bounds the page's size."""
    if plot.samples is None:
        return []
    rows = plot.data.dropna(subset=list(plot.samples))
    places = plot.axes.transData.transform(rows[list(plot.samples)].to_numpy(float)) * 72 / DPI
    places[:, 1] = figure.get_figheight() * 72 - places[:, 1]
    spots = np.round(places / (3 if len(rows) > CROWDED else 0.1)) @ [1, 1j]
    _, first, counts = np.unique(spots, return_index=True, return_counts=True)
    return [
        (x, y, printable(sample) + (f" and {count - 1} more" if count > 1 else ""))
        for (x, y), sample, count in zip(
            places[first].round(1).tolist(), rows["sample"].iloc[first], counts, strict=True
        )
    ]
