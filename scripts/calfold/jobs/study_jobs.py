"""Lay out a study's jobs: reading, then the procedure, then writing."""

from itertools import takewhile
from pathlib import Path
from typing import Any

from calfold.base.format import slugs
from calfold.base.parts import Part
from calfold.jobs import reading, writing
from calfold.jobs.origin import Origin, find_origin
from calfold.jobs.plan import Plan
from calfold.jobs.planner import Planner
from calfold.methods.study import Study
from calfold.procedure.order import run_stages
from calfold.procedure.runner import Output, SplitOutputs
from calfold.read.dataset import Dataset
from calfold.results.scorings import Provenance, read_scorings
from calfold.versions.calibrated import calibrated_before, calibrated_before_change
from calfold.versions.digests import digest
from calfold.versions.inputs import input_paths, with_paths

FIGURE_PARTS = (Part(0, 2), Part(1, 2))


def work_folder(study: Study) -> Path:
    """Return the folder for a study's work files. Its path needs no quotes in a shell."""
    name = study.name.replace(" ", "/")  # a slug may keep a space, but never a slash
    return Path(".calfold") / slugs([name])[name]


def plan_study(study: Study, source: str, work: Path, results: Path = Path("results")) -> Plan:
    """Plan every job from the data files to the version. `source` names the study file in messages."""
    origin = find_origin(study)
    home = results / slugs([study.name])[study.name]
    planner = Planner(study, source, work, origin)

    dataset = _plan_reading(planner, study, origin)
    split = _plan_split(planner, study, origin, dataset)
    found = run_stages(planner, study, split, _provenance(study, origin, home))

    tables = planner.add_folder_job(
        None,
        writing.tables,
        results=found,
        dataset=dataset,
        calibration=split.calibration,
        prediction=split.prediction,
        roster=split.roster,
    )
    figures = [planner.add_folder_job(part, writing.figures, part, results=found) for part in FIGURE_PARTS]
    report = planner.add_folder_job(None, writing.report, results=found, figures=figures)
    planner.add_job(
        origin.version,
        writing.publish,
        study,
        _for_manifest(study, origin),
        home,
        work,
        tables=tables,
        figures=figures,
        report=report,
    )
    return Plan(planner.jobs, home, work, origin.version, digest(origin.content), origin.megabytes)


def _plan_reading(planner: Planner, study: Study, origin: Origin) -> Output[Dataset]:
    snapshot = planner.add_folder_job(origin.content, reading.snapshot, input_paths(study), origin.inputs)
    _, sheet = study.prediction_source()
    reserved = study.label_columns()
    keyed_by = [_data_settings(study, origin.config), sheet, reserved]
    return planner.add_job(
        keyed_by, reading.read, study.data, origin.inputs, sheet, reserved, snapshot=snapshot
    )


def _plan_split(planner: Planner, study: Study, origin: Origin, dataset: Output[Dataset]) -> SplitOutputs:
    data = study.data
    keyed_by = [_split_settings(origin.config), data.group, data.duplicates, study.seed]
    return planner.add_split_job(
        keyed_by, reading.split, study.split, data.group, data.duplicates, study.seed, dataset=dataset
    )


def _data_settings(study: Study, config: dict[str, Any]) -> dict[str, Any]:
    """Return the study's `data` section without the responses' units, which are only labels."""
    return config["data"] | {"responses": list(study.data.responses)}


def _split_settings(config: dict[str, Any]) -> dict[str, Any]:
    """Return the study's `split` section without `sealed`, which moves no sample."""
    return {key: value for key, value in config["split"].items() if key != "sealed"}


def _settings_alone(study: Study, origin: Origin) -> dict[str, Any]:
    """Return the resolved config with nothing of the data files."""
    return with_paths(study, dict.fromkeys(origin.inputs, ""))


def _provenance(study: Study, origin: Origin, home: Path) -> Provenance:
    """Return what the results will say of their making, and of the versions before them."""
    scorings = read_scorings(home / "scorings.csv")
    earlier_scorings = list(takewhile(lambda row: row.get("version") != origin.version, scorings))
    settings = _settings_alone(study, origin)  # more data under the same settings are no other configuration
    sways_a_score = [
        _data_settings(study, settings),
        _split_settings(settings),
        study.folds,
        study.models,
        study.selection,
        study.seed,
    ]
    configuration = digest(sways_a_score)[:12]
    return Provenance(
        version=origin.version,
        libraries=origin.libraries,
        configuration=configuration,
        scorings=earlier_scorings,
        calibrated=calibrated_before(home, origin.version),
        chosen_on=calibrated_before_change(home, origin.version, earlier_scorings, configuration),
    )


def _for_manifest(study: Study, origin: Origin) -> dict[str, Any]:
    """Return the entries of manifest.json that say what the version was made from."""
    digests = {"inputs": origin.inputs, "config": digest(_settings_alone(study, origin)), "code": origin.code}
    return {"version": origin.version, "libraries": origin.libraries, "digests": digests}
