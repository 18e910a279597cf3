"""Draw one job's share of the figures."""

from pathlib import Path

from matplotlib.figure import Figure

from calfold.tables.results import Results
from calfold.versions.format import slugs


def draw_figures(results: Results, folder: Path, part: int, parts: int) -> None:
    predictions = results.tables["predictions"]
    for response, slug in list(slugs(results.study.data.responses).items())[part::parts]:
        rows = predictions[(predictions["response"] == response) & (predictions["source"] == "cv")]
        figure = Figure(figsize=(3.5, 3.5))
        axes = figure.add_axes((0.18, 0.15, 0.78, 0.78), xlabel="Reference", ylabel="Predicted")
        axes.plot(rows["reference"], rows["prediction"], ".")
        (folder / "figures" / slug).mkdir(parents=True)
        figure.savefig(folder / "figures" / slug / "predicted-cv.png")
