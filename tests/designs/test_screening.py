"""A screening must name the published effects, and the same ones wherever it names any."""

import itertools

import numpy as np
import pandas as pd
import pydoe
import pytest
import statsmodels.formula.api as smf
from scipy.special import betaln

from calfold.figures.designs.catalogue import design_drawings
from calfold.methods.design import Design, Factor
from calfold.methods.mixture import find_mixture
from calfold.methods.reduction import reduction, rival_models
from calfold.methods.terms import polynomial_terms
from calfold.report.designs.effects import effects_table, probabilities_table
from calfold.report.designs.fit import coefficients_table
from calfold.report.terminal import brief
from calfold.results.verdict.findings import all_findings
from simulated import metric, predicted, rows

SCREENING = {"degree": 1, "interactions": True, "reduce": True}


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def lettered(runs):
    return pd.DataFrame(runs, columns=list("ABCDEFGHJKL"[: runs.shape[1]]))


def coded_design(k, degree=1):
    factors = tuple(Factor(name, 0, 1, -1, 1) for name in "ABCDEFGHJKL"[:k])
    return Design(factors, tuple(polynomial_terms(factors, degree, True)))


def screen(results):
    return " ".join(" ".join(brief(results)).split())


def active(results, table):
    return set(rows(results, table, active=True)["term"])


def moved(results):
    return set(results.tables.path.query("coded != 0")["factor"])


def marked(table):
    return {line[0].removesuffix(" (active)") for line in table.rows if line[0].endswith(" (active)")}


@pytest.mark.parametrize(
    ("name", "response", "terms"),
    [
        ("cases/five-active", "y", "A B C D E"),
        ("cases/three-of-six", "Yield", "Time Temp pH"),
        ("cases/botched-run", "y", "A B A*B"),
        ("cast", "life", "F G F*G"),
        ("filtration", "rate", "A C D A*C A*D"),
        ("bicycle", "time", "B D"),
    ],
)
def test_every_table_figure_and_screen_has_the_published_effects(from_init, name, response, terms):
    results = from_init(name, response)
    terms = set(terms.split())
    assert active(results, "effects") == active(results, "screening") == terms
    assert moved(results) == {term for term in terms if "*" not in term}
    [findings] = all_findings(results)
    assert marked(effects_table(findings)) == marked(probabilities_table(findings)) == terms
    sentence = screen(results).split("Active effects: ")[1].split("). ")[0]
    assert {word for word in sentence.split() if word[0].isupper() or word == "pH"} == terms

    drawn = dict(design_drawings(findings))["effects"]().axes.lines[-1].get_xdata()
    coefficients = rows(results, "coefficients", basis="coded").set_index("term")["coefficient"]
    assert sorted(drawn) == pytest.approx(sorted(2 * coefficients[list(terms)]))


@pytest.mark.parametrize(
    ("name", "response", "likeliest"),
    [
        ("arsenic", "y1", "B (−43.7) and F (−34.2)."),
        ("half", "rate", "C (+14.0)."),
    ],
)
def test_eight_runs_that_noise_could_explain_name_their_likeliest_effects(
    from_init, name, response, likeliest
):
    results = from_init(name, response)
    kept = {"arsenic": {"B", "F"}, "half": {"A", "C", "D", "A*C", "A*D"}}[name]
    assert set(rows(results, "coefficients", basis="coded")["term"]) == {"intercept", *kept}
    assert "which may be chance" in screen(results) and likeliest in screen(results)
    assert not active(results, "effects") and not active(results, "screening")
    assert results.tables.path.empty


def test_hardwood(from_init):
    results = from_init("hardwood", "Rating")
    assert active(results, "screening") == {"Design", "Price", "Guarantee"}
    assert "Active terms: Design, Price and Guarantee." in screen(results)


def test_definitive(from_init):
    results = from_init("definitive", "pd")
    assert active(results, "screening") == {"F"}
    assert rows(results, "screening", term="F")["probability"].item() > 0.95
    lawson = {"m": {"method": "surface", "terms": ["F", "A", "A^2", "C"]}}
    listed = from_init("definitive", "pd", models=lawson)
    assert metric(listed, "calibration", "R2_adj") == pytest.approx(0.8, abs=5e-4)


def test_a_table_that_is_no_design_keeps_its_strong_predictors(shared, fit):
    table = pd.read_csv(shared / "data/designs/mpg.csv").dropna().drop(columns=["name", "origin"])
    results = fit(table.rename(columns={"mpg": "y"}).iloc[::8], reduce=True)
    assert {"weight", "model_year"} <= active(results, "screening")
    assert results.tables.effects.empty


def test_a_definitive_screening_design_finds_a_square_and_an_interaction():
    runs = pydoe.definitive_screening_design(6, n_fake_factors=2)
    y = lettered(runs).eval("4 * A + 3 * B - 3 * D + 3 * A * B - 5 * D**2").to_numpy() + 0.5 * noise(17)
    design = coded_design(6, degree=2)
    found = reduction(design).screen(design.expand(runs), y).active
    assert set(map(design.term_name, found)) == {"A", "B", "D", "A*B", "D^2"}


def test_probabilities_equal_box_and_meyers_sum_over_every_model():
    runs = pydoe.ff2n(3)
    design = coded_design(3)
    X = design.expand(runs)
    y = 3 * X[:, 0] + X[:, 1] + X[:, 3] + noise(8)
    y -= y.mean()
    is_main = np.arange(6) < 3
    weights = {}
    for model in itertools.product([False, True], repeat=6):
        model = np.array(model)
        allowed = np.array([model[list(term)].all() for term in design.terms[3:]])
        if model.sum() > 5 or (model[3:] & ~allowed).any():
            continue
        pairs = model[3:].sum()
        prior = 0.5 ** model[:3].sum() * np.exp(betaln(1 + pairs, 2.5 + allowed.sum() - pairs))
        likelihood = 0
        for gamma, share in itertools.product((2, 4, 8, 32, 256), (0.25, 1)):
            scaled = X * model * np.where(is_main, gamma, gamma * share)
            covariance = np.eye(8) + scaled @ scaled.T
            likelihood += np.linalg.det(covariance) ** -0.5 * (y @ np.linalg.solve(covariance, y)) ** -3.5
        weights[tuple(model)] = prior * likelihood
    expected = np.average(list(weights), weights=list(weights.values()), axis=0)
    assert list(reduction(design).screen(X, y).probabilities.values()) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_choice_has_heredity_and_ignores_units_and_the_order_of_runs(seed):
    runs = pydoe.pbdesign(7 + 4)[:, :7]
    y = lettered(runs).eval("2 * A + 3 * A * B + 2 * C").to_numpy() + noise(12, seed) / 2
    design = coded_design(7)
    kept = reduction(design).choose(design.expand(runs), y)
    terms = set(itertools.compress(design.terms, kept))
    assert (0, 1) in terms and all((index,) in terms for term in terms for index in term)
    order = np.random.default_rng(seed).permutation(12)
    assert (reduction(design).choose(design.expand(runs[order]), 1e6 - 1e-3 * y[order]) == kept).all()


def test_four_factors_in_twelve_runs_are_found_and_noise_seldom_stands_out():
    runs = pydoe.pbdesign(11)[:, :7]
    design = coded_design(7)
    search = reduction(design)
    X = design.expand(runs)
    found = [search.screen(X, runs[:, :4] @ [2, -2, 1.5, 3] + noise(12, seed)).active for seed in range(40)]
    assert np.mean([{(0,), (1,), (2,), (3,)} <= set(terms) for terms in found]) >= 0.9
    assert np.mean([search.screen(X, noise(12, 1000 + seed)).stands_out for seed in range(150)]) <= 0.1


def test_each_fold_chooses_its_own_terms(fit):
    table = lettered(pydoe.pbdesign(11)[:, :7])
    design = coded_design(7)
    X = design.expand(table.to_numpy())
    y = table.eval("3 * A + 0.4 * C").to_numpy() + noise(12)
    expected = []
    chosen = set()
    for held in range(12):
        train = np.arange(12) != held
        kept = reduction(design).choose(X[train], y[train])
        columns = np.insert(X[:, kept], 0, 1, axis=1)
        expected.append(columns[held] @ np.linalg.lstsq(columns[train], y[train])[0])
        chosen.add(tuple(kept))
    np.testing.assert_allclose(predicted(fit(table.assign(y=y), **SCREENING), "cv"), expected)
    assert len(chosen) > 1


def test_an_interaction_with_an_alias_among_the_active_factors_has_a_rival(fit):
    table = lettered(pydoe.fracfact("a b c d abc bcd acd abd"))
    y = table.eval("4 * A + 3 * B + 5 * C - 4 * E + 3 * A * B").to_numpy() + 0.5 * noise(16)
    design = coded_design(8)
    first, second, *_ = rival_models(design, table.to_numpy(), y)
    assert set(map(design.term_name, set(first.terms) ^ set(second.terms))) == {"A*B", "C*E"}
    assert first.probability == pytest.approx(second.probability)
    assert "Aliases leave the choice of terms in doubt" in screen(fit(table.assign(y=y), **SCREENING))


@pytest.mark.parametrize("k", range(4, 11))
def test_a_screening_design_is_no_mixture(k):
    for runs in (pydoe.pbdesign(11)[:, :k], pydoe.definitive_screening_design(k)):
        assert find_mixture(15 + 5 * runs, range(k)) is None
        assert find_mixture(15 + 5 * runs[:-1], range(k)) is None


def test_a_plackett_burman_design_has_the_effects_and_error_of_its_main_effects(fit):
    table = lettered(pydoe.pbdesign(11)[:, :7])
    table["y"] = table.eval("3 * A - 2 * E") + noise(12)
    effects = fit(table, degree=1).tables.effects.set_index("term")
    expected = smf.ols("y ~ A + B + C + D + E + F + G", table).fit()
    assert effects["effect"].to_dict() == pytest.approx((2 * expected.params.iloc[1:]).to_dict())
    assert effects["p_value"].to_dict() == pytest.approx(expected.pvalues.iloc[1:].to_dict())
    assert set(effects["df"]) == {4}


@pytest.mark.parametrize("missing", [0, 6, 15])
def test_a_missing_run_leaves_the_effects_of_a_factorial(shared, fit, missing):
    table = pd.read_csv(shared / "data/designs/filtration.csv").rename(columns={"rate": "y"})
    effects = rows(fit(table.drop(index=missing), **SCREENING), "effects", active=True)
    published = {"A": 21.625, "C": 9.875, "D": 14.625, "A*C": -18.125, "A*D": 16.625}
    assert effects.set_index("term")["effect"].to_dict() == pytest.approx(published, abs=2)


def test_without_a_reduction_the_path_holds_an_inert_factor_at_its_centre(fit):
    table = lettered(np.vstack([pydoe.ff2n(3)] * 2))
    table["y"] = table.eval("3 * A - 2 * C") + noise(16)
    results = fit(table, degree=1)
    assert active(results, "effects") == moved(results) == {"A", "C"}
    slopes = smf.ols("y ~ A + B + C", table).fit().params[["A", "C"]]
    step = rows(results, "path", goal="maximum", radius=1).set_index("factor")["coded"]
    assert step[["A", "C"]].tolist() == pytest.approx(list(slopes / np.linalg.norm(slopes)))


def test_an_effect_that_is_barely_beyond_its_margin_is_not_active_if_the_runs_show_none(fit):
    table = lettered(np.vstack([pydoe.ff2n(3)] * 2))
    table["y"] = 0.9 * table["A"] + np.repeat([1, -1], 8) * table["B"]
    results = fit(table, degree=1, interactions=True)
    assert rows(results, "effects", term="A")["p_value"].item() < 0.05
    assert "No effect stands out" in screen(results) and "Active" not in screen(results)
    assert not active(results, "effects") and results.tables.path.empty


def test_no_caption_names_a_factor_that_was_dropped(fit):
    table = pd.DataFrame(pydoe.ff2n(4), columns=["Time", "Inert", "Temp", "Rate"])
    results = fit(table.assign(y=table.eval("5 * Time + 4 * Temp - 4 * Rate") + noise(16, 1)), **SCREENING)
    [findings] = all_findings(results)
    texts = [draw().caption for _, draw in design_drawings(findings)]
    text = " ".join([*texts, *coefficients_table(findings, "coded").notes])
    assert "Rate at 0" in text and "Inert" not in text
