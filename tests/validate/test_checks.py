"""Double cross-validation and the permutation test."""

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from benchmarks.simulations import on_noise
from calfold.base.errors import InputError
from calfold.validate.permutation import p_value, shuffles
from simulated import config, matrix, notes, predicted, rows, spectra

PENALTIES = [1.0, 0.1, 0.01, 0.001]
MODELS = {
    "pls": {"method": "pls", "max_components": 6, "preprocessing": [[], ["snv"]]},
    "ridge": {"method": "ridge", "penalties": PENALTIES, "preprocessing": [[], ["snv"]]},
}
ESTIMATORS = {
    "pls": [PLSRegression(a, scale=False) for a in range(1, 7)],
    "ridge": list(map(Ridge, PENALTIES)),
}


def venetian(groups, k=4):
    return np.unique(groups, return_inverse=True)[1] % k


def plain_choice(name, chains, y, groups, labels=None):
    """(RMSECV, chain, estimator) by the one-sigma rule, from scikit-learn alone."""
    folds = PredefinedSplit(venetian(groups) if labels is None else labels)
    errors = np.array([[y - cross_val_predict(e, X, y, cv=folds) for e in ESTIMATORS[name]] for X in chains])
    rmsecv = np.sqrt((errors**2).mean(axis=2))
    chain = rmsecv.min(axis=1).argmin()
    margin = errors[chain].std(axis=1, ddof=1) / np.sqrt(len(set(groups)))
    setting = np.argmax(rmsecv[chain] - margin < rmsecv.min())
    return rmsecv[chain, setting], chain, ESTIMATORS[name][setting]


def raw_and_snv(table):
    X = matrix(table)
    return np.array([X, (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True)])


@pytest.mark.parametrize(("size", "k"), [(1, 4), (3, 4), (1, 6), (3, 5)])
def test_double_cv_equals_a_nested_scikit_learn_loop(run_study, size, k):
    table = spectra(n=48, noise=0.4, seed=2).assign(plot=np.arange(48) // size)
    chains = raw_and_snv(table)
    y = table["y"].to_numpy()
    groups = table["plot"].to_numpy()
    expected = {name: np.empty(48) for name in (*MODELS, "winner")}
    for fold in range(k):
        held = venetian(groups, k) == fold
        inner = venetian(groups, k)[~held] if k >= 5 else venetian(groups[~held], k)
        scores = {}
        for name in MODELS:
            scores[name], chain, estimator = plain_choice(
                name, chains[:, ~held], y[~held], groups[~held], inner
            )
            expected[name][held] = estimator.fit(chains[chain, ~held], y[~held]).predict(chains[chain, held])
        expected["winner"][held] = expected[min(scores, key=scores.get)][held]

    study = config(
        MODELS, {"group": "plot"}, folds={"method": "venetian", "k": k}, checks={"permutations": 0}
    )
    results = run_study(study, {"data.csv": table})
    for name, values in expected.items():
        np.testing.assert_allclose(predicted(results, "double-cv", model=name), values, rtol=1e-7)
    assert rows(results, "stability").groupby("model")["folds"].sum().tolist() == [k, k, k]


def test_each_shuffle_repeats_the_selection(run_study):
    table = spectra(n=32)
    study = config(
        MODELS, folds={"method": "venetian", "k": 4}, checks={"double_cv": False, "permutations": 3}
    )
    results = run_study(study, {"data.csv": table})
    shuffled = shuffles(table["y"].to_numpy(), np.arange(32), np.zeros(32), 0, range(3))
    expected = [plain_choice("pls", raw_and_snv(table), y, np.arange(32))[0] for y in shuffled]
    np.testing.assert_allclose(rows(results, "permutations", model="pls")["RMSECV"], expected, rtol=1e-7)
    assert rows(results, "summary")["permutation_p"].tolist() == [0.25, 0.25]


def test_shuffles_swap_whole_specimens_within_blocks():
    specimens = np.array([0, 1, 0, 1, 2, 3, 4, 4, 5, 5])
    blocks = np.array([0.0] * 6 + [1.0] * 4)
    seen = {tuple(y) for y in shuffles(np.arange(10.0), specimens, blocks, 0, range(200))}
    pairs = [(0, 1, 2, 3), (1, 0, 3, 2)]
    singles = [(4, 5), (5, 4)]
    other = [(6, 7, 8, 9), (8, 9, 6, 7)]
    assert seen == {a + b + c for a in pairs for b in singles for c in other}

    constant = list(shuffles(specimens * 1.0, specimens, np.zeros(10), 0, range(50)))
    assert all(len(set(zip(specimens, y, strict=True))) == len(set(y)) == 6 for y in constant)
    assert any(y[4] == 0 for y in constant)  # with one value a unit, sizes need not agree


def test_p_counts_ties_and_the_observed_value():
    assert p_value(1.0, np.array([0.5, 1.0 + 1e-14, 2.0, 3.0])) == 3 / 5


def test_noise_is_rejected_at_the_nominal_rate():
    found = on_noise(datasets=600, shuffles=19, nested=25)
    assert 0.03 <= found["rejected"] <= 0.07
    assert found["double-CV R2"] <= 0


def test_many_folds_fall_back_to_ten(run_study):
    results = run_study(
        config(folds={"method": "loo"}, checks={"permutations": 0}), {"data.csv": spectra(n=101)}
    )
    assert rows(results, "predictions", source="double-cv", model="pls")["fold"].nunique() == 10
    assert "10 venetian folds" in notes(results)


def test_a_check_that_cannot_run_is_skipped_unless_asked_for(run_study):
    data = {"data.csv": spectra(n=16).assign(fold=np.arange(16) % 2)}
    folds = {"method": "column", "column": "fold"}
    assert "Double cross-validation was skipped" in notes(run_study(config(folds=folds, checks={}), data))
    with pytest.raises(InputError, match="Double cross-validation cannot run"):
        run_study(config(folds=folds, checks={"double_cv": True}), data)


def test_scikit_learn_models_are_permuted_only_when_asked(run_study):
    model = {"method": "sklearn", "estimator": "SVR"}
    study = config({"a": model, "b": model | {"permutations": 2}, "c": {"method": "ridge"}}, checks={})
    assert rows(run_study(study, {"data.csv": spectra()}), "summary")["permutations"].tolist() == [0, 2, 199]
