"""Run a study of a sound, spoilt or troubled task, and keep what the tables of `verdicts` need."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import calfold
from benchmarks import troubles
from benchmarks.faults import REFERENCE_FAULTS, SCAN_FAULTS, Fault, Task, load_task, seed_faults
from benchmarks.real_data import CHAINS, blocks, spectra
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.verdict import reach_verdict

STUDIES = ("default", "pls")
SEASONS = {"soil-moisture": ("moisture", "day"), "cassava": ("carotene", "year")}  # response, and column
TRUTHS = {
    "sound design": "4*a + 3*b + 2*a*b - 3*c**2",
    "no effect": "0*a",
    "a term missing": "4*a + 3*b + 2*a*b - 3*c**2 + 3*a*b*c",
}
LOADS = {  # the causes that are seeded together
    "slips and swaps": ("decimal point", "swapped"),
    "every kind": REFERENCE_FAULTS + SCAN_FAULTS,
}
_DESIGNS = 50  # of each truth
_GROSS = 6  # times the sound table's RMSECV: a smaller change of a reference may pass for a real error
_BIAS = 2  # likewise
_SOURCES = ("double-cv", "cv-by", "cv-runs", "prediction", "prediction-all")


@dataclass(frozen=True)
class Judgement:
    """A study's verdict."""

    topics: frozenset[str]  # of its warnings
    verdict: str


@dataclass(frozen=True)
class Trial(Judgement):
    """What one study of a task stated."""

    rmsecv: float  # of double cross-validation
    rmsecv_by_season: float  # NaN without seasons
    rmsep: float
    rmsep_of_all: float  # with any rows that were set aside
    width: float  # of the intervals in the prediction block, on average
    coverage: float  # of the prediction block, by them
    rows: int
    causes: dict[str, str]  # by suspect
    set_aside: frozenset[str]
    seconds: float  # of CPU


@dataclass(frozen=True)
class Damage:
    """A study of a spoilt table, beside that of the sound one."""

    load: str
    block: str  # that has the faults
    gross: tuple[Fault, ...]
    sound: Trial
    reviewed: Trial
    kept: Trial | None  # with `suspects: keep`
    deleted: Trial | None  # with the spoilt rows excluded by one who knows them


@dataclass(frozen=True)
class Trials:
    """All the studies of one task, on one split."""

    task: str
    study: str
    sound: Trial
    sound_kept: Trial
    damages: list[Damage]
    troubled: dict[str, Trial]  # by trouble


def run_trials(name: str, study: str, seed: int, with_troubles: bool) -> Trials:
    """Try a task as it is, and with faults in each block. Seed 0 takes its published split, if it has one."""
    task = load_task(name, seed or None)
    sound = _run(task, study)
    damages = [
        _damage(task, study, seed, sound, load, block)
        for load, block in product(LOADS, ("calibration", "prediction"))
    ]
    troubled = {}
    if with_troubles:
        troubled = {trouble: _run(each, study) for trouble, each in _troubled(task, seed, sound).items()}
    return Trials(name, study, sound, _run(task, study, "keep"), damages, troubled)


def _damage(task: Task, study: str, seed: int, sound: Trial, load: str, block: str) -> Damage:
    """Study a task with faults in one block, and for the heaviest load also with those kept or deleted."""
    spoilt = seed_faults(task, seed, block, LOADS[load])
    gross = tuple(fault for fault in spoilt.faults if not abs(fault.change) < _GROSS * sound.rmsecv)
    quick = partial(_run, spoilt, study, shuffles=False)
    kept = None
    deleted = None
    if load == "every kind" and block == "calibration":
        kept = quick("keep")
        deleted = quick(exclude={fault.sample: fault.cause for fault in spoilt.faults})
    return Damage(load, block, gross, sound, quick(), kept, deleted)


def run_seasons(file: str) -> dict[str, Trial]:
    """Run the default study with a column of seasons, with only the rows' order, and with neither."""
    response, column = SEASONS[file]
    calibration, prediction = blocks(f"benchmark/{file}")
    shuffled = calibration.sample(frac=1, random_state=0)

    def task(first: pd.DataFrame, *labels: str) -> Task:
        table = pd.concat([first, prediction])
        X = pd.concat([table[list(labels)], spectra(table)], axis=1)
        return Task(X, table[response], np.arange(len(table)), len(first))

    return {
        f"its column `{column}`": _run(task(calibration, column), "default"),
        "the rows' order": _run(task(calibration), "default"),
        "neither, and no review": _run(task(shuffled), "default", "keep"),
    }


def run_designs(truth: str) -> list[Judgement]:
    """Judge central composite designs in three factors, with noise of sd 1 about one of `TRUTHS`."""
    request = Request(tuple(PlannedFactor(name, "", -1, 1) for name in "abc"))
    runs = pd.DataFrame(plan_runs("central-composite", request, None, 1).settings, columns=list("abc"))
    mean = np.asarray(runs.eval(TRUTHS[truth]), float)
    judgements = []
    for seed in range(_DESIGNS):
        result = calfold.calibrate(runs, np.random.default_rng(seed).normal(mean))
        judgements.append(_judge(Findings(result.results, "y")))
    return judgements


def _troubled(task: Task, seed: int, sound: Trial) -> dict[str, Task]:
    return {
        "shuffled references": troubles.shuffled_references(task, seed),
        "biased test": troubles.biased_references(task, _BIAS * sound.rmsecv),
        "shifted instrument": troubles.shifted_instrument(task),
        "narrow calibration": troubles.narrow_range(task),
    }


def _run(
    task: Task,
    study: str,
    suspects: str = "set-aside",
    exclude: dict[str, str] | None = None,
    shuffles: bool = True,
) -> Trial:
    start = time.process_time()
    result = task.calibrate(
        models=_models(task, study),
        data={"suspects": suspects, "exclude": exclude or {}},
        checks=None if shuffles else {"permutations": 0},
    )
    seconds = time.process_time() - start

    findings = Findings(result.results, str(task.y.name))
    errors = {source: findings.rmse(findings.model, source) for source in _SOURCES}
    rmse = {source: error["value"] for source, error in errors.items() if error}
    predicted = findings.predicted(findings.model, "prediction")
    named = result.suspects
    judgement = _judge(findings)
    return Trial(
        rmsecv=rmse.get("double-cv", np.nan),
        rmsecv_by_season=rmse.get("cv-by", rmse.get("cv-runs", np.nan)),
        rmsep=rmse["prediction"],
        rmsep_of_all=rmse.get("prediction-all", rmse["prediction"]),
        width=float((predicted["upper"] - predicted["lower"]).mean()),
        coverage=float(predicted["reference"].between(predicted["lower"], predicted["upper"]).mean()),
        rows=len(task.y),
        causes=dict(zip(named["sample"], named["cause"], strict=True)),
        set_aside=frozenset(named["sample"][named["set_aside"].astype(bool)]),
        topics=judgement.topics,
        verdict=judgement.verdict,
        seconds=seconds,
    )


def _judge(findings: Findings) -> Judgement:
    verdict = reach_verdict(findings)
    return Judgement(frozenset(warning["topic"] for warning in verdict.warnings), verdict.status.value)


def _models(task: Task, study: str) -> dict[str, Any] | None:
    """Return the PLS model that `calfold init` proposes, or None for all that it proposes."""
    if study == "default":
        return None
    specimens = len(np.unique(task.specimens[: task.n_calibration]))
    return {"pls": {"method": "pls", "max_components": min(20, specimens // 3), "preprocessing": CHAINS}}
