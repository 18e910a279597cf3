"""Which runs `augment` chooses, and what they lead to."""

import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import norm, qmc

from benchmarks import sequential
from calfold.api.augment import augment
from calfold.base.errors import InputError
from calfold.designs.augment.experiment import experiment_of
from calfold.designs.augment.improvement import expected_gain, krige
from calfold.designs.optimise.desirability import find_ramps
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.methods.study import load_study
from calfold.read.study_data import read_dataset
from calfold.validate.dry_run import split_study
from simulated import NO_CHECKS

CUBE = pd.DataFrame([*itertools.product([-1, 1], repeat=3), *[(0, 0, 0)] * 3], columns=list("abc"))
GRID = pd.DataFrame([*itertools.product([-1, 0, 1], repeat=2)] * 2, columns=list("ab"))
QUADRATIC = {"method": "surface"}
PLANE = {"method": "surface", "degree": 1}
MAXIMUM = {"goals": {"y": "maximum"}}


def measured(runs, formula, seed=1):
    return runs.eval(formula) + np.random.default_rng(seed).normal(0, 0.1, len(runs))


@pytest.fixture
def study(write_study):
    """Write a study of some runs, whose responses follow formulas."""

    def write(runs, model, optimise=MAXIMUM, data=None, **formulas):
        table = runs.assign(**{name: measured(runs, formula) for name, formula in formulas.items()})
        data = {"path": "runs.csv", "responses": dict.fromkeys(formulas, ""), "predictors": list(runs)} | (
            data or {}
        )
        config = {"data": data, "split": {"method": "none"}, "folds": {"method": "loo"}, "checks": NO_CHECKS}
        return write_study(config | {"models": {"m": model}, "optimise": optimise}, {"runs.csv": table})

    return write


@pytest.fixture
def published(shared, cli, tmp_path):
    """Copy a published design, with the study that `init` writes for it."""

    def write(name, response):
        sheet = shutil.copyfile(shared / f"data/designs/{name}.csv", tmp_path / "runs.csv")
        (tmp_path / "study.yaml").write_text(cli("init", sheet, f"--response={response}"), encoding="utf-8")
        return tmp_path / "study.yaml"

    return write


@pytest.fixture
def analyse(run_study):
    """Run a study file as it stands."""
    return lambda path: run_study(yaml.safe_load(path.read_text(encoding="utf-8")), folder=path.parent)


def fill(path, formula, response="y"):
    runs = pd.read_csv(path.with_name("runs.csv"))
    runs[response] = runs[response].fillna(measured(runs, formula, len(runs)))
    runs.to_csv(path.with_name("runs.csv"), index=False)
    return runs


def test_a_saturated_fraction_is_mirrored(published):
    path = published("bicycle", "time")
    before = pd.read_csv(path.with_name("runs.csv")).drop(columns="time")
    added = augment(path, add=8)
    assert added.kind == "fold-over"
    assert set(map(tuple, added.runs.to_numpy())) == set(map(tuple, -before.to_numpy()))


def test_a_botched_setting_is_not_repeated(study):
    runs = pd.DataFrame(itertools.product([-1.0, 1.0], repeat=5), columns=list("abcde")).query(
        "a*b*c*d*e > 0"
    )
    runs.iloc[-1, 0] = 1.6
    new = augment(study(runs, PLANE, y="4 * a + 3 * b"), add=16, type="fold-over").runs
    assert (new.prod(axis=1) == -1).all()


def test_half_a_fraction_gets_its_other_half_or_the_best_of_it(published):
    path = published("half", "rate")
    for add in (4, 8):
        runs = augment(path, add=add, type="fold-over", dry_run=True).runs
        assert len(runs.drop_duplicates()) == add
        assert (runs.prod(axis=1) == -1).all()


def test_axial_runs_give_the_published_optimum(published, shared, analyse):
    path = published("curv", "Yield")
    assert augment(path, add=7).kind == "axial"
    second = pd.read_csv(shared / "data/reaction.csv").iloc[7:]
    runs = pd.read_csv(path.with_name("runs.csv"))
    order = ["Time", "Temp"]
    assert np.allclose(runs.iloc[7:].sort_values(order)[order], second.sort_values(order)[order], atol=0.03)
    runs.loc[runs.iloc[7:].sort_values(order).index, "Yield"] = second.sort_values(order)["Yield"].to_numpy()
    runs.to_csv(path.with_name("runs.csv"), index=False)
    optimum = analyse(path).tables.by_name()["optimum"]
    # Myers, Montgomery and Anderson-Cook's, but for an interaction that does not stand out.
    assert optimum["natural"].tolist() == pytest.approx([86.86, 176.67], abs=0.2)


def test_the_path_follows_the_slopes_and_holds_an_inert_factor(study):
    added = augment(study(CUBE, PLANE, y="10 + 4 * a - 3 * b"), add=4)
    assert added.kind == "ascent"
    expected = np.outer([1.25, 2.5, 3.75, 5], [0.8, -0.6, 0])
    assert added.runs.to_numpy() == pytest.approx(expected, abs=0.12)
    assert (added.runs["c"] == 0).all()


@pytest.mark.parametrize(("sag", "kind"), [(0.6, "ascent"), (3, "axial")])
def test_slight_curvature_does_not_stop_a_climb(study, sag, kind):
    added = augment(study(CUBE, PLANE, y=f"10 + 4 * a - 3 * b - {sag} * a**2"))
    assert "show curvature" in added.lines[0]
    assert added.kind == kind


def test_a_minimum_reverses_the_path_and_amounts_stay_positive(study):
    runs = augment(study(CUBE + 2, PLANE, {"goals": {"y": "minimum"}}, y="10 + 4 * a + 3 * b")).runs
    assert runs["a"].is_monotonic_decreasing
    assert 0 < runs[["a", "b"]].min().min() < 1


@pytest.mark.parametrize("kind", ["ascent", "axial", "optimal", "confirmation", "expected-improvement"])
def test_every_kind_keeps_limits_constraints_and_levels(study, kind):
    runs = pd.concat([GRID.iloc[:9].assign(metal=metal) for metal in ("Ni", "Pd", "Pt")], ignore_index=True)
    optimise = MAXIMUM | {"limits": {"a": [-1, 1.2], "metal": ["Pd", "Pt"]}}
    data = {"categorical": ["metal"], "constraints": ["a + b <= 1.3"]}
    path = study(
        runs, QUADRATIC, optimise, data, y="10 + 4 * a + 3 * b + 2 * (metal == 'Ni') + (metal == 'Pt')"
    )
    new = augment(path, add=5, type=kind).runs
    assert len(new) == 5
    assert new["a"].between(-1, 1.2).all()
    assert (new["a"] + new["b"] <= 1.3 + 1e-9).all()
    assert new["metal"].isin(["Pd", "Pt"]).all()


@pytest.mark.parametrize("kind", [None, "confirmation", "expected-improvement"])
def test_a_mixture_keeps_its_sum(study, kind):
    blends = [blend for blend in itertools.product([0, 25, 50, 75, 100], repeat=3) if sum(blend) == 100]
    path = study(pd.DataFrame(blends, columns=list("abc")), PLANE, y="0.1 * a + 0.05 * b + 0.001 * a * b")
    runs = augment(path, add=5, type=kind).runs
    assert runs.sum(axis=1).tolist() == pytest.approx([100] * 5)
    assert (runs >= 0).all().all()


def test_a_slope_without_a_goal_is_a_question(study):
    with pytest.raises(InputError, match="Add a goal"):
        augment(study(CUBE, PLANE, None, y="4 * a"))


def test_noise_gets_one_more_block_and_then_no_more(study):
    path = study(CUBE, PLANE, y="0 * a")
    assert "No effect stands out" in repr(augment(path, add=11))
    fill(path, "0 * a")
    assert augment(path).kind is None


def test_few_runs_at_a_time_still_reach_a_quadratic(study):
    formula = "10 - 2 * (a - 0.3)**2 - 3 * (b + 0.3)**2 - (c - 0.4)**2"
    path = study(CUBE, PLANE | {"interactions": True}, y=formula)
    for _ in range(6):
        added = augment(path, add=2)
        assert len(added.runs) == 2
        if added.kind == "confirmation":
            break
        fill(path, formula)
    assert added.runs.iloc[0].tolist() == pytest.approx([0.3, -0.3, 0.4], abs=0.1)


@pytest.mark.parametrize(("shift", "confirmed"), [(0, True), (-1, False)])
def test_a_confirmation_is_judged_by_both_commands(study, analyse, shift, confirmed):
    formula = "10 - (a - 0.3)**2 - (b + 0.4)**2"
    path = study(GRID, QUADRATIC, y=formula)
    added = augment(path)
    assert added.kind == "confirmation"
    assert added.runs.to_numpy() == pytest.approx(np.tile([0.3, -0.4], (3, 1)), abs=0.06)
    fill(path, f"{formula} + {shift}")
    notes = analyse(path).tables.notes
    [text] = notes.loc[notes["topic"] == "confirmation", "text"]
    assert ("is confirmed" in text) == confirmed
    after = augment(path)
    assert after.confirmed == confirmed
    assert after.kind == (None if confirmed else "optimal")


def test_predictions_are_for_the_last_block(study, analyse):
    path = study(GRID, QUADRATIC, y="10 - (a - 0.3)**2 - (b + 0.4)**2")
    augment(path, add=6, type="optimal")
    fill(path, "13 - (a - 0.3)**2 - (b + 0.4)**2")
    rows = analyse(path).tables.optimisation.set_index("name")
    assert rows.loc["y", "value"] == pytest.approx(13, abs=0.2)


def test_the_formula_for_improvement_agrees_with_simulation(study):
    runs = pd.DataFrame(qmc.LatinHypercube(2, seed=1).random(8), columns=list("ab"))
    loaded = load_study(study(runs, {"method": "gp"}, y="sin(6 * a) + b"))
    experiment = experiment_of(loaded, split_study(loaded, read_dataset(loaded.data)).calibration)
    process = krige(experiment, "y")
    y = process.model.y
    settings = np.random.default_rng(0).random((200, 2))
    quantiles = norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    draws = process.mean(settings) + process.sd(settings) * quantiles[:, None]
    simulated = np.maximum(draws - y.max(), 0).mean(axis=0) / np.ptp(y)
    gains = expected_gain([process], find_ramps([experiment.goals["y"]], [y]), 1, np.zeros((1, 1)), settings)
    assert simulated.max() > 0.002
    assert gains == pytest.approx(simulated, abs=1e-5)

    believer = process.believing(settings[0])
    assert believer.mean(settings) == pytest.approx(process.mean(settings))
    assert believer.sd(settings)[0] < process.sd(settings)[0]


def test_improvement_weighs_several_goals(study):
    runs = pd.DataFrame(qmc.LatinHypercube(2, seed=2).random(12), columns=list("ab"))
    goals = {"y": {"goal": "target", "target": 7}, "z": {"goal": "target", "target": 3}}
    path = study(runs, {"method": "gp"}, {"goals": goals}, y="10 * a", z="10 * b")
    before = path.read_bytes()
    added = augment(path, add=3)
    assert added.runs.iloc[0].tolist() == pytest.approx([0.7, 0.3], abs=0.04)
    assert len(added.runs.drop_duplicates()) == 3
    assert path.read_bytes() == before


def test_improvement_finds_the_minimum_of_branin():
    request = Request((PlannedFactor("a", "", -5, 10), PlannedFactor("b", "", 0, 15)), seed=50)
    assert sequential.lowest_found(sequential.branin, request, 2, 30) < sequential.BRANIN_MINIMUM + 0.05
