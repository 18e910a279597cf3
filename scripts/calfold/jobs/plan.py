"""The jobs of a study. Each is keyed by its inputs, settings, code and libraries, and never by a path."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from calfold.base.errors import InputError
from calfold.base.format import slugs
from calfold.base.parts import Part
from calfold.jobs import effort
from calfold.jobs.cache import trim
from calfold.jobs.job import SPLIT_FILES, Job, leaves, map_leaves
from calfold.jobs.workers import run_in_worker
from calfold.methods.study import Study
from calfold.results.scorings import Provenance, read_scorings
from calfold.versions import digests
from calfold.versions.calibrated import calibrated_before
from calfold.versions.digests import NUMERICAL_LIBRARIES, digest, files_in
from calfold.versions.inputs import input_paths, with_paths

FIGURE_PARTS = Part(0, 2), Part(1, 2)


@dataclass(frozen=True)
class Plan:
    """What the rules ask: which files a job takes, how it is run, and what it may use."""

    jobs: dict[str, Job]  # by name, in an order in which they can run; the last one publishes
    home: Path
    work: Path
    version: str
    megabytes: float
    finished: bool  # the version is there, and whole

    @property
    def receipt(self) -> Path:
        """It exists while `latest` points at this version."""
        return self.job("publish").output()

    @property
    def file(self) -> Path:
        return self.work / "jobs" / f"plan-{self.version}.pickle"

    def files(self) -> list[Path]:
        """All that the run keeps in its work folder."""
        own = (path for job in self.jobs.values() for path in (*job.outputs(), job.log, job.file))
        return [self.file, *own]

    def job(self, stage: str, wildcards: Any = ()) -> Job:
        """Without wildcards, the stage's only job."""
        if wildcards:
            place = filter(None, map(wildcards.get, ("response", "model", "key")))
            return self.jobs["/".join([stage, *place])]
        return next(job for job in self.jobs.values() if job.stage == stage)

    def inputs(self, stage: str, source: str) -> Callable[[Any], list[str]]:
        """The outputs of the rule `source` that a job of the rule `stage` takes."""

        def files(wildcards: Any) -> list[str]:
            paths = leaves(self.job(stage, wildcards).inputs)
            return [path.as_posix() for path in paths if path.is_relative_to(self.work / source)]

        return files

    def run(self, stage: str, wildcards: Any, input: Any) -> None:
        job = self.job(stage, wildcards)
        if set(map(Path, input)) != set(leaves(job.inputs)):
            raise ValueError(f"The rule {stage} must declare just the files that its job reads.")
        run_in_worker(job)
        if stage in ("snapshot", "publish"):  # the first job and the last, beside which no other runs
            trim(self.work, self.job("snapshot").key, self.files(), finished=stage == "publish")

    def resources(self, stage: str) -> dict[str, Callable[..., int]]:
        def memory(wildcards: Any, attempt: int) -> int:
            return int(1000 + 20 * self.megabytes) * 2 ** (attempt - 1)

        def minutes(wildcards: Any, attempt: int) -> int:
            seconds = self.megabytes + 10 * self.job(stage, wildcards).seconds
            return int(10 + seconds / 60) * 3 ** (attempt - 1)

        return {"mem_mb": memory, "runtime": minutes}


def work_folder(study: Study) -> Path:
    return Path(".calfold") / slugs([study.name.replace(" ", "/")]).popitem()[1]


class Planner:
    def __init__(self, study: Study, source: str, work: Path, megabytes: float) -> None:
        self.study, self.source, self.work, self.megabytes = study, source, work, megabytes
        self.code, self.libraries = digests.code_digests(), digests.library_versions()
        self.numerical = [self.code["numerical"], [self.libraries[name] for name in NUMERICAL_LIBRARIES]]
        self.slugs = slugs(study.data.responses), slugs(study.models)
        self.jobs: dict[str, Job] = {}

    def add(
        self,
        stage: str,
        inputs: dict[str, Any],
        settings: dict[str, Any],
        *,
        keyed_by: Any = None,
        key: str = "",
        of: tuple[str, ...] = (),
        seconds: float = 0,
    ) -> Job:
        """`keyed_by` stands in for settings that hold paths."""
        taken = map_leaves(inputs, lambda path: path.name)
        key = key or digest([stage, self.numerical, taken, settings if keyed_by is None else keyed_by])[:20]
        subject = f"{self.source} (data: {self.study.data.path.name})"
        subject += f", model {of[1]} for {of[0]}" if len(of) > 1 else ""
        place = tuple(names[name] for names, name in zip(self.slugs, of, strict=False))
        job = Job(stage, place, key, inputs, settings, self.work, self.code["all"], subject, seconds)
        return self.jobs.setdefault(job.name, job)

    def response(self, blocks: dict[str, Path], response: str) -> tuple[Path, dict[str, Any]]:
        """Add the jobs of one response. Gives the file of its winner, and those of each model."""
        models = {name: self._model(blocks, response, name) for name in self.study.models}
        choices = {key: {name: models[name][key] for name in models} for key in ("chosen", "outer_folds")}
        return self.add("winner", choices, {}, of=(response,)).output(), models

    def _model(self, blocks: dict[str, Path], response: str, name: str) -> dict[str, Any]:
        study, method, of = self.study, self.study.models[name], (response, name)
        model = {"declared": [response, method, study.folds, study.seed]}
        block, choosing = {"calibration": blocks["calibration"]}, {"selection": study.selection}
        seconds = effort.cross_validation_seconds(method, study.folds, self.megabytes)

        def in_parts(stage: str, settings: dict[str, Any], seconds: float, most: int) -> list[Path]:
            count = effort.part_count(seconds, most)
            parts = [settings | model | {"part": Part(index, count)} for index in range(count)]
            return [self.add(stage, block, part, of=of, seconds=seconds / count).output() for part in parts]

        pieces = max(len(method.chains()), 1 if method.shares_work else method.count_settings())
        parts = in_parts("cross_validate", {"rule": study.selection.leading}, seconds, pieces)
        chosen = self.add("select", block | {"candidates": parts}, model | choosing, of=of).output()
        double, permuted = [], []
        if study.checks.double_cv:
            outer, asked = getattr(study.folds, "k", 30), study.checks.double_cv is True
            double = in_parts("double_cv", choosing | {"asked": asked}, seconds * outer, outer)
        shuffles, asked = method.shuffles(study.checks.shuffles)
        if shuffles:
            settings = choosing | {"count": shuffles, "asked": asked}
            work = effort.permutation_work(method, study.folds, seconds, shuffles)
            permuted = in_parts("permute", settings, *work)
        choices = {"chosen": chosen, "outer_folds": double}
        fit = self.add("fit", block | choices, model, of=of, seconds=seconds).output()
        outcome = choices | {"shuffles": permuted, "fit": fit}
        if study.split.method != "none" and not study.split.sealed:
            inputs = {"fit": fit, "block": blocks["prediction"]}
            outcome["assessment"] = self.add("predict", inputs, {"response": response}, of=of).output()
        return outcome


def plan_study(study: Study, source: str, work: Path, results: Path = Path("results")) -> Plan:
    """`source` names the study file in messages."""
    paths = input_paths(study)
    try:
        inputs = {role: digests.input_digest(path) for role, path in paths.items()}
        megabytes = sum(file.stat().st_size for path in paths.values() for file in files_in(path)) / 1e6
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Name a file that can be read.") from None
    planner = Planner(study, source, work, megabytes)
    # The extension says how a file is read, so it counts as content.
    content = {role: [inputs[role], path.suffix.lower()] for role, path in paths.items()}
    config = with_paths(study, content)
    version = digest([config, planner.code, planner.libraries])[:12]
    home = results / slugs([study.name])[study.name]

    copying = {"paths": paths, "digests": inputs}
    snapshot = planner.add("snapshot", {}, copying, key=digest(content)[:20]).output()
    reserved = study.label_columns()
    sheet = study.prediction_source()[1]
    reading = config["data"] | {"responses": list(study.data.responses)}  # units are only labels
    settings = {"data": study.data, "digests": inputs, "sheet": sheet, "reserved": reserved}
    read = planner.add("read", {"snapshot": snapshot}, settings, keyed_by=[reading, sheet, reserved])
    splitting = {key: value for key, value in config["split"].items() if key != "sealed"}
    linking = {"group": study.data.group, "duplicates": study.data.duplicates, "seed": study.seed}
    settings = {"split": study.split, **linking}
    split = planner.add("split", {"dataset": read.output()}, settings, keyed_by=[splitting, linking])
    blocks = {part: split.output(part) for part in SPLIT_FILES}

    history = list(takewhile(lambda row: row.get("version") != version, read_scorings(home / "scorings.csv")))
    configuration = digest([reading, splitting, study.folds, study.models, study.selection, study.seed])[:12]
    past = Provenance(version, planner.libraries, configuration, history, calibrated_before(home, version))
    found: dict[str, Any] = {"blocks": blocks, "winners": {}, "outcomes": {}}
    for response in study.data.responses:
        found["winners"][response], found["outcomes"][response] = planner.response(blocks, response)
    metrics = planner.add("metrics", found, {"study": study, "provenance": past}, keyed_by=vars(past))
    shown = {"results": metrics.output()}
    tables = planner.add("tables", shown | {"blocks": blocks, "dataset": read.output()}, {}).output()
    figures = [planner.add("figures", shown, {"part": part}).output() for part in FIGURE_PARTS]
    report = planner.add("report", shown | {"figures": figures}, {}).output()
    unplaced = digest(with_paths(study, dict.fromkeys(paths, "")))
    own = {"inputs": inputs, "config": unplaced, "code": planner.code}
    provenance = {"version": version, "libraries": planner.libraries, "digests": own}
    settings = {"study": study, "provenance": provenance, "home": home, "work": work}
    planner.add("publish", {"folders": [tables, *figures, report]}, settings, key=version)
    finished = (home / version).exists() and not digests.find_damage(home / version)
    return Plan(planner.jobs, home, work, version, megabytes, finished)
