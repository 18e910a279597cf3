"""`calfold predict`: apply a stored model to new samples."""

import csv
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.commands.options import ModelOrVersion, with_format
from calfold.read.options import ReadOptions
from calfold.versions.atomic import appearing


@with_format
def predict(
    model: ModelOrVersion,
    data: Annotated[Path, typer.Argument(help="The new samples, in any format that a study can read.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV file. By default, print.")
    ] = None,
    *,
    options: ReadOptions,
) -> None:
    """Predict new samples, each with its 95% interval and whether it is unlike the calibration set."""
    from calfold.service.model import load_models
    from calfold.service.predict.predicting import predicting

    models = load_models(model)
    if output is not None and output.exists():
        read = [data, *(model.rglob("*") if model.is_dir() else [model])]
        if any(path.exists() and output.samefile(path) for path in read):
            raise InputError(
                f"--output would overwrite {output.name}, which is being read. Name another file."
            )
    with predicting(models, data, options, labelled=model.is_dir()) as found:
        if all(tally.failed == tally.rows for tally in found.tallies):
            sample, reason = found.tallies[0].first_failed[0]
            raise InputError(f"No row of {data.name} can be predicted. The first is {sample}: {reason}")
        with _opened(output) as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(map(as_text, found.header))
            for _, chunk in found.chunks():
                cells = (
                    map(as_text, each)
                    if each.dtype == object
                    else [None if v != v else v for v in each.tolist()]
                    for each in chunk.values()
                )
                writer.writerows(zip(*cells, strict=True))
    print(*(f"Note: {note}" for note in found.notes), *found.tallies, sep="\n", file=sys.stderr)


@contextmanager
def _opened(output: Path | None) -> Iterator[IO[str]]:
    """A file appears only once it is whole. A pipe or device is written as it is."""
    if output is None:
        yield sys.stdout
    elif output.exists() and not output.is_file():
        with output.open("w", encoding="utf-8", newline="") as file:
            yield file
    else:
        with appearing(output.resolve()) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            yield file
