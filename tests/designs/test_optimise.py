import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from calfold.base.errors import InputError
from calfold.figures.designs.catalogue import design_drawings
from calfold.results.verdict.findings import all_findings
from simulated import notes


def grid(seed=0):
    table = pd.DataFrame(
        itertools.product([10, 20, 30], [1, 2, 3], ["Ni", "Pd"]), columns=["a", "b", "metal"]
    )
    table["y"] = table.eval("9 - (a - 22)**2 / 100 - (b - 1.4)**2") + (table["metal"] == "Pd")
    return table.assign(y=table["y"] + 0.05 * np.random.default_rng(seed).normal(size=18))


def best(fit, goal, table=None, **limits):
    results = fit(
        grid() if table is None else table,
        {"categorical": ["metal"]},
        {"goals": {"y": goal}, "limits": limits},
    )
    return results, results.tables.optimisation.set_index("name")


def test_the_maximum_has_the_intervals_of_statsmodels(fit):
    results, found = best(fit, "maximum")
    assert found["value"][["a", "b", "metal"]].tolist() == [
        pytest.approx(22, abs=0.5),
        pytest.approx(1.4, abs=0.1),
        "Pd",
    ]
    model = smf.ols("y ~ (a + b + metal)**2 + I(a**2) + I(b**2)", grid()).fit()
    expected = (
        model.get_prediction(pd.DataFrame([found["value"].to_dict()])).summary_frame().drop(columns="mean_se")
    )
    np.testing.assert_allclose(
        found.loc["y", ["value", "mean_lower", "mean_upper", "lower", "upper"]].astype(float),
        expected.iloc[0],
    )
    assert found["value"]["desirability"] == 1 and not found["at_edge"]["desirability"]
    assert {"contours-1-2", "levels"} <= {
        name for name, draw in design_drawings(all_findings(results)[0]) if draw().caption
    }


def test_limits_and_targets_hold(fit):
    found = best(fit, "maximum", a=[25, 99], b=2, metal="ni")[1]
    assert found["value"][["a", "b", "metal"]].tolist() == [25, 2, "Ni"] and found["at_edge"]["a"]
    assert best(fit, {"goal": "target", "target": 8.25})[1]["value"]["y"] == pytest.approx(8.25)
    assert best(fit, "minimum")[1]["value"][["a", "b", "metal"]].tolist() == [10, 3, "Ni"]


def test_a_goal_out_of_reach_gives_the_nearest_setting_and_a_warning(fit):
    results, found = best(fit, {"goal": "maximum", "low": 20})
    assert found["value"]["desirability"] == 0 and "y would be unacceptable" in notes(results)
    assert found["value"]["y"] == pytest.approx(best(fit, "maximum")[1]["value"]["y"])


@pytest.mark.parametrize(
    ("goal", "limits", "message"),
    [
        ("maximum", {"a": [40, 50]}, "the runs go from 10 to 30"),
        ("maximum", {"a": [20, 15]}, r"one number, or \[low, high\]"),
        ("maximum", {"metal": "Pt"}, '"pt" was not found'),
        ("maximum", {"aa": 1}, 'Did you mean "a"'),
        ("target", {}, "go together"),
        ({"goal": "maximum", "low": 2, "high": 1}, {}, "must rise"),
    ],
)
def test_faulty_goals_and_limits_are_named(fit, goal, limits, message):
    with pytest.raises(InputError, match=message):
        best(fit, goal, **limits)


@pytest.mark.parametrize("seed", range(4))
def test_no_point_of_a_fine_grid_is_more_desirable(fit, seed):
    rng = np.random.default_rng(seed)
    runs = [*itertools.product([-1, 1], repeat=2), (1.4, 0), (-1.4, 0), (0, 1.4), (0, -1.4), *[(0, 0)] * 4]
    table = pd.DataFrame(runs, columns=["a", "b"]).assign(y=rng.normal(size=12), z=rng.normal(size=12))
    goals = {
        "y": {"goal": "maximum", "low": -1, "high": 3},
        "z": {"goal": "target", "target": 0, "low": -1, "high": 2},
    }
    results = fit(table, {"responses": {"y": "", "z": ""}}, {"goals": goals})
    fine = pd.DataFrame(itertools.product(np.linspace(-1.4, 1.4, 301), repeat=2), columns=["a", "b"])
    models = [smf.ols(f"{name} ~ a * b + I(a**2) + I(b**2)", table).fit() for name in "yz"]
    inside = models[0].get_prediction(fine).se_mean <= models[0].get_prediction(table).se_mean.max()
    y = models[0].predict(fine[inside])
    z = models[1].predict(fine[inside])
    on_grid = np.sqrt(((y + 1) / 4).clip(0, 1) * np.minimum(z + 1, 1 - z / 2).clip(0, 1)).max()
    assert on_grid - 1e-9 <= results.tables.optimisation["value"].iloc[-1] < on_grid + 0.01
