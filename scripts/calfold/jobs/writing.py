"""The stages after the procedure, from the results to a version. See `procedure/stages.py`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calfold.split.block import Block, Roster, Split

if TYPE_CHECKING:
    from calfold.base.parts import Part
    from calfold.methods.study import Study
    from calfold.procedure.runner import Output
    from calfold.read.dataset import Dataset
    from calfold.results.results import Results


def tables(
    folder: Path,
    *,
    results: Output[Results],
    dataset: Output[Dataset],
    calibration: Output[Block],
    prediction: Output[Block],
    roster: Output[Roster],
) -> None:
    """Write the result tables, the models and the data that the study used."""
    from calfold.versions.data import write_tables_and_data

    split = Split(calibration.load(), prediction.load(), roster.load())
    write_tables_and_data(results.load(), dataset.load(), split, folder)


def figures(folder: Path, part: Part, *, results: Output[Results]) -> None:
    """Draw a part of the figures."""
    from calfold.figures.draw import draw_figures

    draw_figures(results.load(), folder, part)


def report(folder: Path, *, results: Output[Results], figures: Sequence[Output[Path]]) -> None:
    """Write the report and the texts for a paper."""
    from calfold.report.write import write_report

    write_report(results.load(), [part.load() for part in figures], folder)


def publish(
    study: Study,
    provenance: Mapping[str, Any],
    home: Path,
    work: Path,
    *,
    tables: Output[Path],
    figures: Sequence[Output[Path]],
    report: Output[Path],
) -> None:
    """Join the folders into a version under `home`, and point `latest` at it."""
    from calfold.versions import publish

    folders = [folder.load() for folder in (tables, *figures, report)]
    publish.publish(study, provenance, folders, home, work)
