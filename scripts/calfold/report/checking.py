"""What `calfold check` prints. Each line is a label, which may be empty, and a text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from calfold.base.names import list_names, shorten
from calfold.base.wording import count
from calfold.methods.study import Study
from calfold.read.cells.wavelengths import describe_axis
from calfold.read.dataset import Dataset
from calfold.split.block import Split
from calfold.validate.model import Model

_MOST_LISTED = 20


def describe_dataset(study: Study, dataset: Dataset) -> Iterator[str]:
    """Yield the lines on the rows and columns that were read."""
    yield _line("study", shorten(study.name))
    samples = dataset.samples
    rows = f"{len(samples):,} ({shorten(samples[0])} to {shorten(samples[-1])})"
    if dataset.n_from_prediction_file:
        rows += f", the last {dataset.n_from_prediction_file:,} for prediction"
    yield _line("rows", rows)
    yield from _describe_predictors(dataset)
    if dataset.metadata:
        yield _line("beside them", list_names(list(dataset.metadata), _MOST_LISTED))


def describe_split(study: Study, split: Split) -> Iterator[str]:
    """Yield the lines on the groups, the excluded rows and the two blocks."""
    roster = split.roster
    if study.data.group:
        sizes = Counter(group for row, group in enumerate(roster.groups) if row not in roster.reasons)
        groups = f"{len(sizes):,} by {shorten(study.data.group)}"
        yield _line("groups", f"{groups}, of {_range_of_sizes(sizes.values())}")
    yield _line("excluded", count(len(roster.reasons), "row") if roster.reasons else "none")
    for row, reason in sorted(roster.reasons.items())[:_MOST_LISTED]:
        yield _line("", f"{shorten(roster.samples[row])}: {shorten(reason, 200)}")
    calibration = f"{len(split.calibration.rows):,} calibration rows"
    prediction = f"{len(split.prediction.rows):,} prediction rows"
    yield _line("split", f"{study.split.method}: {calibration}, {prediction}")


def describe_response(study: Study, split: Split, response: str, model: Model) -> Iterator[str]:
    """Yield the lines on one response's references and folds, which any of its models can show."""
    y = split.calibration.measured(response).references[response]  # a model's may lack flat scans
    unit = study.data.responses[response].unit
    span = f"{y.min():.6g} to {y.max():.6g} {unit}".rstrip()
    yield _line("response", f"{shorten(response)}: {span} in calibration")

    n_prediction = len(split.prediction.measured(response).rows)
    n_missing = len(split.calibration.rows) + len(split.prediction.rows) - len(y) - n_prediction
    yield _line("", f"references: {len(y):,} calibration, {n_prediction:,} prediction, {n_missing:,} missing")

    repeats = model.folds.assign()
    sizes = Counter(repeats[0].tolist())
    folds = f"folds: {len(sizes):,} ({study.folds.method}) of {_range_of_sizes(sizes.values())}"
    if len(repeats) > 1:
        folds += f", repeated {len(repeats)} times"
    yield _line("", folds)
    for note in model.folds.notes:
        yield _line("", note.text)


def describe_models(models: Mapping[str, Model]) -> Iterator[str]:
    """Yield the line that counts each model's candidates."""
    counts = [f"{name} ({count(model.count_candidates(), 'candidate')})" for name, model in models.items()]
    yield _line("models", ", ".join(counts))


def describe_notes(study: Study, split: Split) -> Iterator[str]:
    """Yield a line for each note or warning from reading and splitting."""
    for note in split.roster.shown_notes(study.split.sealed):
        yield _line("warning" if note.warning else "note", note.text)


def _line(label: str, text: str) -> str:
    return f"{label:<12} {text}".rstrip()


def _describe_predictors(dataset: Dataset) -> Iterator[str]:
    predictors = dataset.predictors
    X = dataset.X[[row not in dataset.excluded for row in range(len(dataset.samples))]]
    for spectrum, columns in zip(predictors.spectra, predictors.block_columns(), strict=False):
        if spectrum.kind == "headerless":
            span = f"{len(spectrum.names):,} headerless columns"
        else:
            span = describe_axis(spectrum.axis or (), spectrum.unit)
        yield _line(
            "predictors", f"{span}; values from {X[:, columns].min():.6g} to {X[:, columns].max():.6g}"
        )
    named = predictors.covariates if predictors.spectra else predictors.names
    if named:
        yield _line("covariates" if predictors.spectra else "predictors", f"{len(named):,} named")
    for name, values in zip(named[:_MOST_LISTED], X.T[X.shape[1] - len(named) :], strict=False):
        levels = predictors.levels.get(name)
        span = list_names(levels) if levels else f"{values.min():.6g} to {values.max():.6g}"
        yield _line("", f"{shorten(name)}: {span}")


def _range_of_sizes(counts: Iterable[int]) -> str:
    """Say how many rows some groups or folds have: "3 to 4 rows", or "4 rows"."""
    sizes = sorted(counts)
    largest = count(sizes[-1], "row")
    return f"{sizes[0]:,} to {largest}" if sizes[0] < sizes[-1] else largest
