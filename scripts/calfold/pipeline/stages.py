"""A function for each rule. Each job is a new process, so a stage imports only what it uses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calfold.errors import InputError
from calfold.notes import Note

if TYPE_CHECKING:
    from calfold.arrays import Floats
    from calfold.config.data import Data
    from calfold.config.split import SplitConfig
    from calfold.config.study import Selection, Study
    from calfold.fit.result import Fit
    from calfold.models.catalogue import Model
    from calfold.predict.calibration import Assessment
    from calfold.read.dataset import Dataset
    from calfold.split.block import Block, Roster, Split
    from calfold.tables.results import Results
    from calfold.validate.cross_validation import Candidates, Chosen
    from calfold.validate.double import DoubleCV
    from calfold.validate.winner import Winner


def snapshot(paths: dict[str, Path], digests: dict[str, str], folder: Path) -> None:
    from calfold.versions.inputs import take_snapshot

    take_snapshot(paths, digests, folder)


def read(
    snapshot: Path, data: Data, digests: dict[str, str], sheet: str | None, reserved: list[str]
) -> Dataset:
    from calfold.versions.inputs import read_snapshot

    return read_snapshot(snapshot, data, digests, sheet, reserved)


def split(dataset: Dataset, split: SplitConfig, group: str | None, duplicates: str, seed: int) -> Split:
    from calfold.split.blocks import split_dataset

    return split_dataset(dataset, split, group, duplicates, seed)


@contextmanager
def _bound(calibration: Block, declared: list[Any]) -> Iterator[Model]:
    from calfold.models.catalogue import bind_model
    from calfold.preprocessing.faults import naming_rows

    model = bind_model(calibration, *declared)
    with naming_rows(model.block.place):
        yield model


def cross_validate(calibration: Block, declared: list[Any], rule: str, part: list[int]) -> Candidates:
    from calfold.validate import cross_validation

    with _bound(calibration, declared) as model:
        return cross_validation.cross_validate(model, rule, cross_validation.Part(*part))


def select(calibration: Block, declared: list[Any], parts: list[Candidates], selection: Selection) -> Chosen:
    from calfold.validate.cross_validation import choose

    with _bound(calibration, declared) as model:
        return choose(model, parts, selection, model.folds.seed)


def double_cv(
    calibration: Block, declared: list[Any], selection: Selection, asked: bool, part: list[int]
) -> DoubleCV | Note:
    from calfold.validate.cross_validation import CannotCheck, Part
    from calfold.validate.double import double_cross_validate

    with _bound(calibration, declared) as model:
        try:
            return double_cross_validate(model, selection, model.folds.seed, Part(*part))
        except CannotCheck as error:
            return _skip("double-cv", "Double cross-validation", "double_cv: false", error, asked)


def permute(
    calibration: Block, declared: list[Any], selection: Selection, shuffles: int, asked: bool, part: list[int]
) -> Floats | Note:
    from calfold.validate.cross_validation import CannotCheck, Part
    from calfold.validate.permutation import permuted_rmsecv

    with _bound(calibration, declared) as model:
        try:
            return permuted_rmsecv(model, selection, model.folds.seed, shuffles, Part(*part))
        except CannotCheck as error:
            return _skip("permutations", "The permutation test", "permutations: 0", error, asked)


def _skip(topic: str, check: str, switch: str, error: InputError, asked: bool) -> Note:
    if asked:
        raise InputError(f"{check} cannot run: {error} Set {switch} under checks.")
    return Note(topic, f"{check} was skipped: {error}", warning=True)


def _joined(parts: list[DoubleCV | Note]) -> DoubleCV | None:
    from calfold.validate.double import join_outer_folds

    ran = [part for part in parts if not isinstance(part, Note)]
    return join_outer_folds(ran) if parts and len(ran) == len(parts) else None


def winner(models: dict[str, dict[str, Any]]) -> Winner:
    from calfold.validate.winner import find_winner

    doubles = {name: double for name, found in models.items() if (double := _joined(found["double"]))}
    return find_winner({name: found["chosen"].choice for name, found in models.items()}, doubles)


def fit(calibration: Block, declared: list[Any], chosen: Chosen, double: list[DoubleCV | Note]) -> Fit:
    from calfold.fit.final import fit_model

    with _bound(calibration, declared) as model:
        return fit_model(model, chosen.choice, _joined(double))


def predict(fit: Fit, prediction: Block, response: str) -> Assessment | None:
    from calfold.models.catalogue import model_inputs
    from calfold.preprocessing.faults import naming_rows

    block = prediction.measured(response)
    with naming_rows(block.place):
        return (
            fit.calibration.assess(model_inputs(block, fit.calibration.predictors))
            if len(block.rows)
            else None
        )


def metrics(
    calibration: Block,
    prediction: Block,
    roster: Roster,
    responses: dict[str, Any],
    study: Study,
    **context: Any,
) -> Results:
    import numpy as np

    from calfold.split.block import Split
    from calfold.tables.gather import gather_results
    from calfold.tables.outcome import Outcome, ResponseOutcome

    def outcome(
        chosen: Chosen, fit: Fit, double: list[Any], permuted: list[Any], predicted: list[Any]
    ) -> Outcome:
        skipped = {part.topic: part for part in [*double, *permuted][::-1] if isinstance(part, Note)}
        shuffled = np.concatenate(permuted) if permuted and "permutations" not in skipped else None
        return Outcome(
            chosen, fit, _joined(double), shuffled, next(iter(predicted), None), (*skipped.values(),)
        )

    outcomes = [
        ResponseOutcome(
            name,
            calibration.measured(name),
            prediction.measured(name),
            found["winner"],
            {model: outcome(**parts) for model, parts in found["models"].items()},
        )
        for name, found in responses.items()
    ]
    return gather_results(study, Split(calibration, prediction, roster), outcomes, **context)


def tables(
    results: Results, dataset: Dataset, calibration: Block, prediction: Block, roster: Roster, folder: Path
) -> None:
    from calfold.report.workbook import write_workbook
    from calfold.split.block import Split
    from calfold.tables.files import write_tables
    from calfold.versions.data import write_data

    write_tables(results, folder)
    write_workbook(results, folder / "tables.xlsx")
    write_data(results.study, dataset, Split(calibration, prediction, roster), folder / "data")


def figures(results: Results, part: list[int], folder: Path) -> None:
    from calfold.figures.draw import draw_figures

    draw_figures(results, folder, *part)


def report(results: Results, figures: list[Path], folder: Path) -> None:
    from calfold.report.write import write_report

    write_report(results, figures, folder)


def publish(**arguments: Any) -> None:
    from calfold.versions.publish import publish

    publish(**arguments)
