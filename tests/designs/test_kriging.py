"""Kriging on space-filling runs: what `init` proposes, and how honest its intervals are."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import qmc

import calfold
from benchmarks.sequential import branin, hartmann
from calfold.designs.plan.space_filling import is_space_filling
from calfold.service.model import load_model
from simulated import NO_CHECKS

QUICK = {"models": {"gp": {"method": "gp"}}, "folds": {"method": "random", "k": 5}, "checks": NO_CHECKS}


def borehole(X):
    """Return the flow of water through a borehole (Morris, Mitchell and Ylvisaker 1993)."""
    rw, r, Tu, Hu, Tl, Hl, L, Kw = X.T
    logs = np.log(r / rw)
    return 2 * np.pi * Tu * (Hu - Hl) / (logs * (1 + 2 * L * Tu / (logs * rw**2 * Kw) + Tu / Tl))


@pytest.mark.parametrize("name", ["hartmann-60", "branin-40", "borehole-18"])
def test_init_offers_kriging_on_all_the_runs(cli, shared, name):
    study = yaml.safe_load(cli("init", shared / f"cases/{name}.csv", "--response=y"))
    assert study["models"]["kriging"]["method"] == "gp" and study["split"]["method"] == "none"


@pytest.mark.parametrize(
    ("name", "truth", "most"), [("branin-40", branin, 0.08), ("borehole-18", borehole, 5)]
)
def test_kriging_predicts_the_true_function(from_init, shared, name, truth, most):
    results = from_init(f"cases/{name}", "y", checks=NO_CHECKS)
    runs = pd.read_csv(shared / f"cases/{name}.csv").drop(columns="y")
    X = np.random.default_rng(0).uniform(runs.min(), runs.max(), (500, runs.shape[1]))
    found = results.for_service["y"].predict(pd.DataFrame(X, columns=runs.columns))
    assert np.sqrt(np.mean((found["prediction"].to_numpy() - truth(X)) ** 2)) < most
    assert np.mean((found["lower"].to_numpy() <= truth(X)) & (truth(X) <= found["upper"].to_numpy())) >= 0.9


def test_the_interval_at_hartmanns_optimum_covers_the_truth(from_init):
    results = from_init("cases/hartmann-60", "y", optimise={"goals": {"y": "minimum"}}, **QUICK)
    found = results.tables.optimisation.set_index("name")
    truth = hartmann(found["value"][:6].to_numpy(float)[None])[0]
    assert truth < -2
    assert found["mean_lower"]["y"] < min(truth, -2.37) and truth < found["mean_upper"]["y"]


def test_intervals_widen_away_from_the_runs_and_survive_storing(tmp_path):
    runs = pd.DataFrame(qmc.LatinHypercube(2, seed=0).random(16), columns=["a", "b"])
    model = calfold.calibrate(runs, np.sin(6 * runs["a"]) + runs["b"] ** 2, **QUICK).model
    last = runs.loc[runs["a"].idxmax()]
    new = pd.DataFrame({"a": last["a"] + np.array([0, 0.05, 0.2, 0.5]), "b": last["b"]})
    found = model.predict(new)
    widths = (found["upper"] - found["lower"]).to_numpy()
    assert (np.diff(widths) > 0).all() and widths[-1] > 10 * widths[0]
    model.save(tmp_path / "m.json")
    stored = load_model(tmp_path / "m.json")
    pd.testing.assert_frame_equal(stored.predict(new), found)
    assert "references" in stored.about["holds_of_samples"]


def test_random_samples_are_not_taken_for_a_hypercube():
    def fills_space(X):
        table = pd.DataFrame(X, columns=list("abc"))
        models = {"m": {"method": "surface", "degree": 1}}
        result = calfold.calibrate(
            table, X.sum(axis=1), models=models, checks=NO_CHECKS, split={"method": "none"}
        )
        return is_space_filling(result.split.calibration)

    assert all(fills_space(qmc.LatinHypercube(3, seed=seed).random(40)) for seed in range(3))
    assert not any(fills_space(np.random.default_rng(seed).uniform(size=(40, 3))) for seed in range(3))
