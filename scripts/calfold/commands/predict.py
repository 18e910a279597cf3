"""`calfold predict`: apply a stored model to new samples."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer

from calfold.base.atomic import appearing
from calfold.base.errors import InputError
from calfold.commands.options import ModelArgument, with_format
from calfold.read.options import ReadOptions

_NOT_CSV = (".xlsx", ".xlsm", ".xls", ".ods", ".json", ".parquet")  # no program would open CSV text as these


@with_format
def predict(
    model: ModelArgument,
    data: Annotated[Path, typer.Argument(help="The new samples, in any format that a study can read.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV file. By default, print.")
    ] = None,
    wide: Annotated[
        bool, typer.Option("--wide", help="A row for each sample, with its rounded results across.")
    ] = False,
    *,
    options: ReadOptions,
) -> None:
    """Predict new samples, each with its 95% interval and whether it is unlike the calibration set."""
    from calfold.service.model import is_version, open_models
    from calfold.service.predict.table import predicting
    from calfold.service.predict.wide import widen

    models = open_models(model)
    if output is not None:
        _refuse_an_input(output, model, data)
        if output.suffix.lower() in _NOT_CSV:
            raise InputError(
                f"--output: the predictions are CSV text. Name a file such as {output.stem}.csv."
            )
    with predicting(models, data, options, name_responses=is_version(model)) as stream:
        if all(totals.failed == totals.rows for totals in stream.totals):
            first = stream.totals[0].first_failed[0]
            raise InputError(
                f"No row of {data.name} can be predicted. The first is {first.sample}: {first.reason}"
            )
        table = widen(stream, models) if wide else stream
        with _opened(output) as file:
            table.write_csv(file)
    for note in stream.notes:
        print(f"Note: {note}", file=sys.stderr)
    for totals in stream.totals:
        print(totals.describe(), file=sys.stderr)


def _refuse_an_input(output: Path, model: Path, data: Path) -> None:
    """Refuse an output that is the data, the model, or any file of the model's version."""
    if not output.exists():
        return
    inputs = [data, *model.rglob("*")] if model.is_dir() else [data, model]
    if any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"--output would overwrite {output.name}, which is being read. Name another file.")


@contextmanager
def _opened(output: Path | None) -> Iterator[IO[str]]:
    """Open the output. A file appears only once it is whole, but a pipe or device is written as it is."""
    if output is None:
        yield sys.stdout
    elif output.exists() and not output.is_file():
        with output.open("w", encoding="utf-8", newline="") as file:
            yield file
    else:
        with appearing(output.resolve()) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            yield file
