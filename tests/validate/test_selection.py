import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from calfold.base.errors import InputError
from calfold.config.study import Selection
from calfold.validate.choice import Scores
from calfold.validate.selection import select
from simulated import config, notes, rows, spectra

ORDERED = SimpleNamespace(method=SimpleNamespace(order="components"), folds=SimpleNamespace(seed=0))


def chosen(errors, rule, specimens=None, alpha=None):
    rmsecv = np.sqrt((errors**2).mean(axis=0))
    specimens = np.arange(len(errors)) if specimens is None else specimens
    search = Scores(rmsecv[None], 0, rmsecv.min(), -errors[None], np.zeros(len(errors)), specimens)
    return select(search, Selection(rule=rule, alpha=alpha), ORDERED).setting


def curve(seed, n=30):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 1)) + rng.normal(size=(n, 8)) * np.geomspace(2, 0.2, 8)


@pytest.mark.parametrize("seed", range(20))
def test_rules_follow_their_definitions(seed):
    errors = curve(seed)
    press = (errors**2).sum(axis=0)
    rmsecv = np.sqrt(press / 30)
    assert chosen(errors, "minimum") == press.argmin()
    assert chosen(errors, "one-sigma") == np.argmax(rmsecv - stats.sem(errors) < rmsecv.min())
    assert chosen(errors, "f-test") == np.argmax(stats.f.cdf(press / press.min(), 30, 30) < 0.75)


@pytest.mark.parametrize("rule", ["f-test", "randomization"])
@pytest.mark.parametrize("seed", range(5))
def test_copies_within_a_unit_add_no_evidence(rule, seed):
    errors = curve(seed)
    assert chosen(errors.repeat(5, axis=0), rule, np.arange(30).repeat(5)) == chosen(errors, rule)


def test_randomization_agrees_with_the_exact_test():
    signs = np.array(list(itertools.product([1, -1], repeat=12)))
    compared = 0
    for seed in range(60):
        squares = curve(seed, 12) ** 2
        extra = squares - squares[:, [squares.sum(axis=0).argmin()]]
        p = (signs @ extra >= extra.sum(axis=0) - 1e-12).mean(axis=0)
        if np.abs(p - 0.1).min() > 0.03:  # three standard errors of 999 draws
            compared += 1
            assert chosen(np.sqrt(squares), "randomization", alpha=0.1) == np.argmax(p > 0.1)
    assert compared >= 10


def test_ridge_takes_the_largest_allowed_penalty_and_reports_an_edge(run_study):
    models = {"wide": {"method": "ridge"}, "narrow": {"method": "ridge", "penalties": [10, 100]}}
    results = run_study(config(models), {"data.csv": spectra()})
    penalties = rows(results, "rules", model="wide").set_index("rule")["penalty"]
    assert penalties["one-sigma"] > penalties["minimum"]
    assert rows(results, "notes", topic="edge")["model"].tolist() == ["narrow"]
    assert "penalty 10, sits at the edge" in notes(results)


@pytest.mark.parametrize("rule", ["aic", "bic"])
def test_a_criterion_chooses_among_surfaces(run_study, rule):
    import statsmodels.api as sm

    rng = np.random.default_rng(5)
    x = np.linspace(-1, 1, 20)
    y = x + 0.4 * x**2 + 0.2 * rng.normal(size=20)
    models = {str(degree): {"method": "surface", "degree": degree} for degree in range(1, 7)}
    study = config(
        models, {"id": None, "predictors": ["x"]}, selection={"rule": rule}, checks={"permutations": 3}
    )
    results = run_study(study, {"data.csv": pd.DataFrame({"x": x, "y": y})})
    scores = [getattr(sm.OLS(y, np.vander(x, degree + 1)).fit(), rule) for degree in range(1, 7)]
    assert rows(results, "summary", winner=True)["model"].item() == str(np.argmin(scores) + 1)
    np.testing.assert_allclose(np.diff(rows(results, "candidates")[rule.upper()]), np.diff(scores))

    study["models"]["1"]["transform"] = "sqrt"
    with pytest.raises(InputError, match="differently transformed"):
        run_study(study, {"data.csv": pd.DataFrame({"x": x, "y": y})})
