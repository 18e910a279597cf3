import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml
from statsmodels.stats.outliers_influence import variance_inflation_factor

from calfold.base.errors import InputError
from calfold.calibration.stored import dump_model
from calfold.methods.mixture import find_mixture
from calfold.methods.surface import Surface
from calfold.service.model import load_model
from simulated import notes, rows


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def cube(k):
    return np.array(list(itertools.product([-1.0, 1.0], repeat=k)))


def composite(k=4, alpha=2):
    runs = np.vstack([cube(k), alpha * np.eye(k), -alpha * np.eye(k), np.zeros((4, k))])
    return pd.DataFrame(runs, columns=list("abcdef"[:k]))


def split_plot(seed=0):
    runs = itertools.product(range(3), [-1, 1], [-1, 0, 1])
    table = pd.DataFrame([(f"P{i}{w}", w, s) for i, w, s in runs], columns=["plot", "w", "s"])
    return table.assign(y=table.eval("w + s + w * s") + 2 * noise(6, seed).repeat(3) + noise(18, seed + 1))


@pytest.mark.parametrize("seed", range(3))
def test_partial_tests_equal_the_t_tests_in_any_order(fit, seed):
    table = pd.DataFrame(noise((25, 4), seed) + noise((25, 1), 9), columns=["a", "b", "c", "y"])
    terms = np.random.default_rng(seed).permutation(["a", "b", "c", "a*b", "c^2"]).tolist()
    results = fit(table, terms=terms)
    coded = rows(results, "coefficients", basis="coded").set_index("term")
    np.testing.assert_allclose(
        results.tables.anova.set_index("term")["p_value"][terms], coded["p_value"][terms]
    )
    X = results.models["y", "m"].calibration.design.expand(table.to_numpy())
    X = np.column_stack([np.ones(25), X])
    np.testing.assert_allclose(coded["VIF"][1:], [variance_inflation_factor(X, j) for j in range(1, 6)])


def test_a_balanced_split_plot_tests_whole_plots_on_their_means(fit):
    table = split_plot()
    results = fit(table, {"group": "plot"}, degree=1, interactions=True)
    outer = smf.ols("y ~ w", table.groupby("plot", as_index=False).mean()).fit()
    inner = smf.ols("y ~ plot + s + w:s", table).fit()
    expected = [outer.pvalues["w"], inner.pvalues["s"], inner.pvalues["w:s"]]
    for found in (results.tables.anova, rows(results, "coefficients", basis="coded")):
        np.testing.assert_allclose(found.set_index("term")["p_value"][["w", "s", "w*s"]], expected)


def test_an_unbalanced_split_plot_is_a_mixed_model(fit):
    table = split_plot().drop([0, 7])
    results = fit(table, {"group": "plot"}, degree=1, interactions=True)
    mixed = smf.mixedlm("y ~ w * s", table, groups="plot").fit(method="bfgs", gtol=1e-9)
    X = mixed.model.exog
    plots = pd.get_dummies(table["plot"]).to_numpy(float)
    V = mixed.scale * np.eye(16) + mixed.cov_re.iloc[0, 0] * plots @ plots.T
    errors = np.sqrt(np.diag(np.linalg.inv(X.T @ np.linalg.solve(V, X))))
    found = rows(results, "coefficients", basis="coded")[["coefficient", "standard_error"]]
    np.testing.assert_allclose(found, np.column_stack([mixed.fe_params, errors]), 1e-4)
    anova = results.tables.anova.set_index("term").loc[["w", "s", "w*s"]]
    np.testing.assert_allclose(anova["F"], (mixed.fe_params / errors)[1:] ** 2, 1e-4)
    assert anova["error_df"].tolist() == [4, 8, 8]


def test_whole_plots_without_replicates_leave_their_terms_untested(fit):
    results = fit(split_plot().assign(plot=lambda table: table["w"]), {"group": "plot"}, degree=1)
    p = results.tables.anova.set_index("term")["p_value"]
    assert np.isnan(p["w"]) and p["s"] < 1


@pytest.mark.parametrize(("total", "decimals"), [(1, 2), (1, 3), (100, 0), (100, 1), (250, 1)])
def test_parts_are_recognised_among_other_factors(total, decimals):
    rng = np.random.default_rng(decimals)
    parts = (total * rng.dirichlet(np.ones(4), 20)).round(decimals)
    X = np.column_stack([rng.uniform(20, 80, 20), parts, rng.choice([1, 2], 20)])
    found = find_mixture(X, range(6))
    assert (found.parts, found.total) == ((1, 2, 3, 4), total)
    assert find_mixture(X, [0, 1, 2, 3, 5]) is None and find_mixture(cube(4) + 2, range(4)) is None


def test_a_bounded_mixture_with_a_process_factor_equals_scheffes_fit(fit):
    shares = [each for each in itertools.product(range(4), repeat=3) if sum(each) == 3]
    table = pd.DataFrame([20, 10, 40] + 10 * np.array(shares * 2), columns=["a", "b", "c"])
    table = table.assign(t=np.repeat([-1, 1], 10), y=noise(20))
    results = fit(table, degree=1, interactions=True)
    expected = smf.ols("y ~ 0 + (a + b + c)**2 + a:t + b:t + c:t", table).fit()
    found = rows(results, "coefficients", basis="natural").set_index("term")[
        ["coefficient", "standard_error"]
    ]
    terms = expected.params.index.str.replace(":", "*")
    np.testing.assert_allclose(found.loc[terms], np.column_stack([expected.params, expected.bse]), 1e-6)
    blends = pd.DataFrame({"a": [30, 25], "b": [20, 15], "c": [50, 45], "t": 0})
    assert results.models["y", "m"].predict(blends)["outside"].tolist() == [False, True]


def test_a_declared_mixture_must_add_up(fit):
    with pytest.raises(InputError, match="add up to between -2 and 2"):
        fit(composite(2, 1).assign(y=noise(12)), mixture=True)


def test_near_aliases_are_named(fit):
    table = pd.DataFrame(np.tile(cube(2), (3, 1)), columns=["a", "b"])
    table["c"] = table["a"] + np.where(np.arange(12) == 3, 0.05, 0)
    assert "nearly aliased: a with c" in notes(fit(table.assign(y=noise(12)), degree=1))


def test_outside_follows_the_region_and_is_stored(fit, tmp_path):
    table = composite().assign(y=noise(28))
    path = tmp_path / "m.json"
    path.write_text(dump_model(fit(table).models["y", "m"]))
    new = pd.DataFrame([[1.5] * 4, [0.9] * 4, [2.1, 0, 0, 0]], columns=list("abcd"))
    flags = load_model(path).predict(pd.concat([new, table]))["flag"]
    assert flags.str.contains("range").tolist() == [True, False, True] + [False] * 28


def test_canonical_analysis_and_ridge_path(fit):
    results = fit(composite(2, 1.5).eval("y = 2 * a * b + 0.5 * a**2 + 0.5 * b**2 + a - 0.3 * b"))
    optimum = results.tables.optimum
    vectors = np.array([text.split() for text in optimum["eigenvectors"]], dtype=float)
    values = np.array(optimum["eigenvalues"][0].split(), dtype=float)
    np.testing.assert_allclose(vectors * values @ vectors.T, 1.5**2 * np.array([[0.5, 1], [1, 0.5]]))
    angles = np.linspace(0, 2 * np.pi, 20_001)
    a = 1.5 * np.cos(angles)
    b = 1.5 * np.sin(angles)
    circle = 2 * a * b + 0.5 * a**2 + 0.5 * b**2 + a - 0.3 * b
    ends = rows(results, "path", radius=1, factor="a")["prediction"].tolist()
    assert ends == pytest.approx([circle.max(), circle.min()], abs=1e-6)


def test_box_cox_finds_the_logarithm(fit):
    table = composite()
    profile = fit(table.assign(y=np.exp(table.eval("a + b - c") + 0.05 * noise(28))), degree=1).tables.boxcox
    assert profile.loc[profile["plausible"], "power"].tolist() == [0]


def test_effects_leave_out_what_blocks_confound(fit):
    table = pd.DataFrame(cube(4), columns=list("abcd")).eval("day = a * b * c * d > 0")
    results = fit(table.assign(y=table.eval("3 * a + 50 * day") + 0.1 * noise(16)), degree=1, block="day")
    assert rows(results, "aliases", term="day")["alias"].tolist() == ["a*b*c*d"]
    assert rows(results, "effects").set_index("term")["effect"].abs().idxmax() == "a"


def test_a_stored_study_of_format_1_is_fitted_as_it_was():
    old = Surface.model_validate({"method": "surface"}, context={"resolved": True})
    new = Surface.model_validate(
        Surface(method="surface").model_dump(exclude_none=True), context={"resolved": True}
    )
    assert (old.mixture, old.split_plot, new.mixture, new.split_plot) == (False, False, None, True)


def test_init_takes_numbered_whole_plots_for_the_group(cli, tmp_path):
    table = split_plot().assign(plot=np.arange(18) // 3 * 10).rename(columns={"plot": "Whole plot"})
    table.to_csv(tmp_path / "runs.csv", index=False)
    data = yaml.safe_load(cli("init", tmp_path / "runs.csv", "--response=y"))["data"]
    assert (data["group"], data["predictors"]) == ("Whole plot", ["w", "s"])
