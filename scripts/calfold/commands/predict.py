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
from calfold.commands.options import Format, Interpolate
from calfold.versions.atomic import appearing


def predict(
    model: Annotated[Path, typer.Argument(help="A file in a version's models folder.")],
    data: Annotated[Path, typer.Argument(help="The new samples, in any format that a study can read.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A CSV file. By default, print.")
    ] = None,
    sheet: Format = None,
    id: Format = None,
    layout: Format = None,
    encoding: Format = None,
    separator: Format = None,
    decimal: Format = None,
    header_row: Format = None,
    variable: Format = None,
    axis_variable: Format = None,
    interpolate: Interpolate = False,
) -> None:
    """Predict new samples, each with its 95% interval and whether it is unlike the calibration set."""
    from calfold.calibration.stored import load_model
    from calfold.read.new_samples import read_new_samples
    from calfold.read.options import ReadOptions

    stored = load_model(model)
    options = ReadOptions(
        sheet, id, layout, encoding, separator, decimal, header_row, variable, axis_variable, interpolate
    )
    if (
        output is not None
        and output.exists()
        and any(path.exists() and output.samefile(path) for path in (model, data))
    ):
        raise InputError(f"--output would overwrite {output.name}, which is being read. Name another file.")
    count = outside = 0
    notes: dict[str, None] = {}
    with _opened(output) as file:
        writer = csv.writer(file, lineterminator="\n")
        for batch in read_new_samples(data, stored.calibration.predictors, options):
            columns = stored.predict_columns(batch.samples, batch.X)
            notes |= dict.fromkeys(batch.notes)
            if not count:
                writer.writerow(columns)
            count, outside = count + len(batch.samples), outside + int(columns["outside"].sum())
            samples = map(as_text, columns.pop("sample"))
            numbers = ([None if v != v else v for v in values.tolist()] for values in columns.values())
            writer.writerows(zip(samples, *numbers, strict=True))
        if not count:
            raise InputError(f"{data.name} has a header but no samples. Check the file.")
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    unit = f" ({stored.about['unit']})" if stored.about["unit"] else ""
    print(
        f"{stored.about['response']}{unit}: {count:,} predicted, {outside:,} of them outside.",
        file=sys.stderr,
    )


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
