"""The procedure is the same in memory and as jobs, and every stage has its rule."""

import inspect
import re

import pandas as pd
import pytest

from calfold.jobs.job import SPLIT_FILES, WorkFile
from calfold.jobs.run import run_job
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study
from calfold.procedure import stages
from calfold.procedure.in_memory import RunnerInMemory, run_procedure
from calfold.split.block import Split
from calfold.versions.digests import WORKFLOW_ROOT
from simulated import config, spectra

MODELS = {"pls": {"method": "pls", "max_components": 4}, "ridge": {"method": "ridge"}}
ALWAYS = {"review", "cross_validate", "select", "fit", "winner", "metrics"}
TAIL = {"method": "tail", "size": 10}


@pytest.mark.parametrize(
    ("sections", "further"),
    [
        ({}, set()),
        ({"split": TAIL}, {"review_prediction", "predict", "refit"}),
        ({"split": TAIL | {"sealed": True}}, set()),
        ({"checks": {"double_cv": True, "permutations": 0}}, {"inner_cv", "double_cv"}),
        (
            {"checks": {"double_cv": False, "permutations": 9}, "split": TAIL},
            {"permute", "review_prediction", "predict", "refit"},
        ),
    ],
)
def test_both_runners_run_the_same_stages(write_study, tmp_path, monkeypatch, sections, further):
    table = spectra()
    table["z"] = table["y"] ** 2
    settings = config(MODELS, data={"responses": {"y": "", "z": ""}}, **sections)
    study = load_study(write_study(settings, {"data.csv": table}, tmp_path))
    plan = plan_study(study, "study.yaml", tmp_path / "work", tmp_path / "results")
    metrics = plan.job(stages.metrics)
    planned = set()
    for job in plan.jobs.values():
        run_job(job, job.inputs)
        if job.stage.__module__ == stages.__name__:
            planned.add((job.rule, job.subject))
        if job is metrics:
            break

    called = set()
    run = RunnerInMemory.run

    def recording(self, subject, effort, stage, /, *settings, **inputs):
        called.add((stage.__name__, subject))
        return run(self, subject, effort, stage, *settings, **inputs)

    monkeypatch.setattr(RunnerInMemory, "run", recording)
    split = Split(*[metrics.inputs[name].load() for name in SPLIT_FILES])
    _, provenance = metrics.settings
    in_memory = run_procedure(study, split, provenance)

    assert called == planned and {rule for rule, _ in called} == ALWAYS | further
    from_jobs = WorkFile(metrics.subject, metrics.output()).load()
    for name in ("summary", "predictions", "metrics"):
        pd.testing.assert_frame_equal(
            getattr(in_memory.tables, name), getattr(from_jobs.tables, name), rtol=1e-8
        )


def test_each_rule_has_the_inputs_that_its_stage_takes(write_study, tmp_path):
    settings = config(split=TAIL, checks={"double_cv": True, "permutations": 9})
    plan = plan_study(load_study(write_study(settings, {"data.csv": spectra()})), "study.yaml", tmp_path)
    takes = {}
    for job in plan.jobs.values():
        parameters = inspect.signature(job.stage).parameters.values()
        takes[job.rule] = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]

    declares = {}
    for file in (WORKFLOW_ROOT / "workflow/rules").glob("*.smk"):
        for rule, inputs in re.findall(r"^rule (\w+):\n(.*?)    output:", file.read_text(), re.M | re.S):
            declares[rule] = re.findall(r"(\w+)=", inputs)
    assert declares == takes


def test_a_study_that_is_moved_keeps_every_key(write_study, tmp_path):
    settings = config(split=TAIL, checks={"double_cv": True, "permutations": 9})
    names = []
    for folder in (tmp_path / "here", tmp_path / "there"):
        folder.mkdir()
        study = load_study(write_study(settings, {"data.csv": spectra()}, folder))
        names.append(list(plan_study(study, "study.yaml", folder / "work", folder / "results").jobs))
    assert names[0] == names[1]
