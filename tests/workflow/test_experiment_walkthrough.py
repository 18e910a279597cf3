"""The manual's investigation leads where it says."""

import os

import pandas as pd
import pytest

from manual import commands, fenced, run_as_shown

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the manual's commands are for a POSIX shell")


def test_eight_factors_lead_to_a_confirmed_optimum(tmp_path):
    plan, *others = commands("experiments.md")
    run_as_shown(*plan, tmp_path)
    with (tmp_path / "reaction/study.yaml").open("a", encoding="utf-8") as study:
        study.write(fenced("experiments.md", "yaml")[0])
    (tmp_path / "lab.py").write_text(fenced("experiments.md", "python")[0])
    for command in others:
        run_as_shown(*command, tmp_path)
    last = pd.read_csv(tmp_path / "reaction/runs.csv").iloc[-1]
    assert last["purpose"] == "confirmation"
    assert (last["Temp"] - 76) ** 2 / 40 + (last["Time"] - 35) ** 2 / 40 + 10 * (last["pH"] - 6.8) ** 2 < 0.5


def test_the_plan_of_a_constrained_mixture(tmp_path):
    [plan] = commands("planning.md")
    run_as_shown(*plan, tmp_path)
