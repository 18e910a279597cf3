"""A function for each rule. A job may start a new process, so a stage imports only what it uses.

They call what `calfold.api` calls, a part at a time.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calfold.config.data import Data
    from calfold.config.study import Selection
    from calfold.methods.study import Study
    from calfold.read.dataset import Dataset
    from calfold.results.results import Results
    from calfold.results.scorings import Provenance
    from calfold.split.block import Block, Split
    from calfold.validate.model import Model


def snapshot(paths: dict[str, Path], digests: dict[str, str], folder: Path) -> None:
    from calfold.versions.inputs import take_snapshot

    take_snapshot(paths, digests, folder)


def read(
    snapshot: Path, data: Data, digests: dict[str, str], sheet: str | None, reserved: list[str]
) -> Dataset:
    from calfold.versions.inputs import read_snapshot

    return read_snapshot(snapshot, data, digests, sheet, reserved)


def split(dataset: Dataset, **settings: Any) -> Split:
    from calfold.split.blocks import split_dataset

    return split_dataset(dataset, **settings)


def _bind(calibration: Block, declared: list[Any]) -> Model:
    from calfold.validate.model import bind_model

    return bind_model(calibration, *declared)


def cross_validate(rule: str, part: list[int], **model: Any) -> object:
    from calfold.validate.cross_validation import Part, cross_validate

    return cross_validate(_bind(**model), rule, Part(*part))


def select(candidates: list[Any], selection: Selection, **model: Any) -> object:
    from calfold.validate.cross_validation import choose

    return choose(_bind(**model), candidates, selection)


def double_cv(selection: Selection, asked: bool, part: list[int], **model: Any) -> object:
    from calfold.validate.double import Part, double_cross_validate

    return double_cross_validate(_bind(**model), selection, asked, Part(*part))


def permute(selection: Selection, shuffles: int, asked: bool, part: list[int], **model: Any) -> object:
    from calfold.validate.permutation import Part, permute

    return permute(_bind(**model), selection, shuffles, asked, Part(*part))


def winner(chosen: dict[str, Any], outer_folds: dict[str, Any]) -> object:
    from calfold.validate.winner import find_winner

    return find_winner(chosen, outer_folds)


def fit(chosen: Any, outer_folds: list[Any], **model: Any) -> object:
    from calfold.calibration.final import fit_model

    return fit_model(_bind(**model), chosen.choice, outer_folds)


def predict(fit: Any, prediction: Block, response: str) -> object:
    return fit.assess(prediction, response)


def metrics(responses: dict[str, Any], study: Study, provenance: Provenance, **blocks: Any) -> Results:
    from calfold.results.gather import gather_results
    from calfold.results.outcome import Outcome, ResponseOutcome
    from calfold.split.block import Split

    split, outcomes = Split(**blocks), []
    for name, found in responses.items():
        models = {
            model: Outcome(**parts | {"assessment": next(iter(parts["assessment"]), None)})
            for model, parts in found["models"].items()
        }
        outcomes.append(ResponseOutcome(name, *split.measured(name), found["winner"], models))
    return gather_results(study, split, outcomes, provenance)


def tables(results: Results, dataset: Dataset, folder: Path, **blocks: Any) -> None:
    from calfold.split.block import Split
    from calfold.versions.data import write_tables_and_data

    write_tables_and_data(results, dataset, Split(**blocks), folder)


def figures(results: Results, part: list[int], folder: Path) -> None:
    from calfold.figures.draw import draw_figures

    draw_figures(results, folder, *part)


def report(results: Results, figures: list[Path], folder: Path) -> None:
    from calfold.report.write import write_report

    write_report(results, figures, folder)


def publish(**arguments: Any) -> None:
    from calfold.versions.publish import publish

    publish(**arguments)
