"""The jobs of a study. Each is keyed by its inputs, settings, code and libraries, and never by a path."""

from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from calfold.config.models import SklearnModel
from calfold.config.steps import expand_chains
from calfold.config.study import CRITERIA, Study
from calfold.errors import InputError
from calfold.pipeline import effort
from calfold.pipeline.job import SPLIT_FILES, Job, leaves, map_leaves
from calfold.versions import digests
from calfold.versions.calibrated import calibrated_before
from calfold.versions.digests import digest
from calfold.versions.format import slugs
from calfold.versions.inputs import input_paths, with_paths
from calfold.versions.scorings import Scoring, read_scorings

FIGURE_PARTS = 2


@dataclass(frozen=True)
class Plan:
    jobs: dict[str, Job]  # by key, in an order in which they can run; the last one publishes
    home: Path
    work: Path
    version: str
    megabytes: float
    finished: bool  # the version is there, and whole

    @property
    def receipt(self) -> Path:
        """It exists while `latest` points at this version."""
        return self.jobs[self.version].output()

    def inputs(self, wildcards: Any) -> list[str]:
        return list(map(str, leaves(self.jobs[wildcards.key].inputs)))

    def label(self, wildcards: Any) -> str:
        return self.jobs[wildcards.key].label

    def memory(self, wildcards: Any, attempt: int) -> int:
        return int(1000 + 20 * self.megabytes) * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return int(10 + (self.megabytes + 10 * self.jobs[wildcards.key].seconds) / 60) * 3 ** (attempt - 1)


def work_folder(study: Study) -> Path:
    return Path(".calfold") / slugs([study.name.replace(" ", "/")]).popitem()[1]


class Planner:
    def __init__(self, study: Study, source: str, work: Path, megabytes: float) -> None:
        self.study, self.source, self.work, self.megabytes = study, source, work, megabytes
        self.code, self.libraries = digests.code_digests(), digests.library_versions()
        self.numerical = [
            self.code["numerical"],
            [self.libraries[name] for name in digests.NUMERICAL_LIBRARIES],
        ]
        self.jobs: dict[str, Job] = {}

    def add(
        self,
        stage: str,
        inputs: dict[str, Any],
        settings: dict[str, Any],
        *,
        keyed_by: Any = None,
        key: str = "",
        of: tuple[str, str] = ("", ""),
        seconds: float = 0,
    ) -> Job:
        """`keyed_by` stands in for settings that hold paths."""
        taken = map_leaves(inputs, lambda path: path.name)
        key = key or digest([stage, self.numerical, taken, settings if keyed_by is None else keyed_by])[:20]
        response, model = of
        subject = f"{self.source} (data: {self.study.data.path.name})"
        subject += f", model {model} for {response}" if model else ""
        label = ", ".join(filter(None, [stage.replace("_", " "), *of]))
        job = Job(stage, key, inputs, settings, self.work, self.code["all"], subject, label, seconds)
        return self.jobs.setdefault(key, job)

    def from_split(
        self,
        blocks: dict[str, Path],
        version: str,
        configuration: str,
        history: list[Scoring],
        calibrated: list[str],
    ) -> Job:
        """Add the jobs that lead from the split's files to the result tables, and give the last."""
        study, responses = self.study, {}
        for response in study.data.responses:
            models = {name: self._model(blocks, response, name) for name in study.models}
            choices = {
                name: {key: made[key] for key in ("chosen", "double")} for name, made in models.items()
            }
            winner = self.add("winner", {"models": choices}, {}, of=(response, ""))
            responses[response] = {"winner": winner.output(), "models": models}
        settings = {"study": study, "version": version, "configuration": configuration}
        settings |= {"libraries": self.libraries, "history": history, "calibrated": calibrated}
        return self.add(
            "metrics", blocks | {"responses": responses}, settings, keyed_by=[version, history, calibrated]
        )

    def _model(self, blocks: dict[str, Path], response: str, name: str) -> dict[str, Any]:
        study, config, of = self.study, self.study.models[name], (response, name)
        model = {"declared": [response, config, study.folds, study.seed]}
        block, choosing = {"calibration": blocks["calibration"]}, {"selection": study.selection}
        seconds = effort.cross_validation_seconds(config, study.folds, self.megabytes)

        def in_parts(stage: str, settings: dict[str, Any], seconds: float, most: int) -> list[Path]:
            count = effort.part_count(seconds, most)
            parts = [settings | model | {"part": [index, count]} for index in range(count)]
            return [self.add(stage, block, part, of=of, seconds=seconds / count).output() for part in parts]

        chains = len(expand_chains(getattr(config, "preprocessing", [[]])))
        pieces = max(chains, config.count_settings() if isinstance(config, SklearnModel) else 1)
        # Parsimony rules choose within the chain that leads on RMSECV, so they share one cross-validation.
        leading = study.selection.rule if study.selection.rule in CRITERIA else "minimum"
        parts = in_parts("cross_validate", {"rule": leading}, seconds, pieces)
        chosen = self.add("select", block | {"parts": parts}, model | choosing, of=of).output()
        double, permuted = [], []
        if study.checks.double_cv:
            outer, asked = getattr(study.folds, "k", 30), study.checks.double_cv is True
            double = in_parts("double_cv", choosing | {"asked": asked}, seconds * outer, outer)
        shuffles, asked = effort.shuffle_count(study.checks, config)
        if shuffles:
            settings = choosing | {"shuffles": shuffles, "asked": asked}
            permuted = in_parts(
                "permute", settings, effort.permutation_seconds(config, seconds, shuffles), shuffles
            )
        fit = self.add(
            "fit", block | {"chosen": chosen, "double": double}, model, of=of, seconds=seconds
        ).output()
        predicted = []
        if study.split.method != "none" and not study.split.sealed:
            inputs = {"fit": fit, "prediction": blocks["prediction"]}
            predicted = [self.add("predict", inputs, {"response": response}, of=of).output()]
        return {"chosen": chosen, "double": double, "permuted": permuted, "fit": fit, "predicted": predicted}


def plan_study(study: Study, source: str, work: Path, results: Path = Path("results")) -> Plan:
    """`source` names the study file in messages."""
    paths = input_paths(study)
    try:
        inputs = {role: digests.input_digest(path) for role, path in paths.items()}
        files = [
            file
            for path in paths.values()
            for file in (digests.visible_files(path) if path.is_dir() else [path])
        ]
        megabytes = sum(file.stat().st_size for file in files) / 1e6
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
    linking: dict[str, Any] = {
        "group": study.data.group,
        "duplicates": study.data.duplicates,
        "seed": study.seed,
    }
    settings = {"split": study.split} | linking
    split = planner.add("split", {"dataset": read.output()}, settings, keyed_by=[splitting, linking])
    blocks = {part: split.output(part) for part in SPLIT_FILES}

    history = list(takewhile(lambda row: row.get("version") != version, read_scorings(home / "scorings.csv")))
    configuration = digest([reading, splitting, study.folds, study.models, study.selection, study.seed])[:12]
    metrics = planner.from_split(blocks, version, configuration, history, calibrated_before(home, version))
    shown = {"results": metrics.output()}
    tables = planner.add("tables", shown | blocks | {"dataset": read.output()}, {}).output()
    figures = [
        planner.add("figures", shown, {"part": [i, FIGURE_PARTS]}).output() for i in range(FIGURE_PARTS)
    ]
    report = planner.add("report", shown | {"figures": figures}, {}).output()
    provenance = {
        "version": version,
        "libraries": planner.libraries,
        "digests": {
            "inputs": inputs,
            "config": digest(with_paths(study, dict.fromkeys(paths, ""))),
            "code": planner.code,
        },
    }
    settings = {"study": study, "provenance": provenance, "home": home, "work": work}
    folders = [tables, *figures, report]
    finished = (home / version).exists() and not digests.find_damage(home / version)
    if finished and not all(path.exists() for path in folders):
        folders = []  # the work files were deleted, but the version needs none
    planner.add("publish", {"folders": folders}, settings, key=version)
    return Plan(planner.jobs, home, work, version, megabytes, finished)
