"""Covariates and further spectra beside the first."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter
from scipy.stats import multivariate_normal, zscore
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import calfold
from calfold.base.errors import InputError
from calfold.commands.diff import diff
from calfold.commands.verify import verify
from calfold.engine.block_weights import _log_evidence
from calfold.methods.table import METHODS
from methods import MODELS
from simulated import NO_CHECKS, metric, predicted, spectra

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

N = 90
BLOCKS = {
    "predictors": [{"prefix": "NIR"}, {"prefix": "MIR"}],
    "covariates": ["temperature", "variety", "junk"],
}
PLS = {"method": "pls", "max_components": 10, "preprocessing": [["snv"], []]}


def tables():
    rng = np.random.default_rng(0)
    near = spectra(n=N).set_index("sample")
    middle = spectra(n=N, seed=1).set_index("sample")
    beside = {
        "temperature": rng.normal(20, 2, N),
        "variety": rng.choice(list("abc"), N),
        "junk": rng.normal(size=N),
    }
    X = pd.concat([near.iloc[:, 1:].add_prefix("NIR "), middle.iloc[:, :0:-1].add_prefix("MIR ")], axis=1)
    X = X.join(pd.DataFrame(beside, index=X.index))
    return X, near["y"] + middle["y"] + 0.7 * X["temperature"] + 2 * (X["variety"] == "b")


X, Y = tables()
Y = Y.rename("y")


def fit(model=PLS, X=X, y=Y, data=BLOCKS, **sections):
    defaults = {
        "split": {"method": "tail", "size": 20},
        "folds": {"method": "venetian", "k": 3},
        "checks": NO_CHECKS,
    }
    return calfold.calibrate(X, y, models={"m": model}, data=data, **defaults | sections)


@pytest.fixture(scope="module")
def result():
    return fit(checks={"permutations": 19})


def test_each_useful_block_counts_and_noise_is_dropped(result):
    found = result.contributions.set_index("block")
    useful = found.drop("junk")
    assert list(useful.index) == ["NIR 900 to NIR 1016", "MIR 900 to MIR 1016", "temperature", "variety"]
    assert (useful["RMSECV_without"] > 2 * useful["RMSECV"]).all()
    assert found.loc["junk", "RMSECV_without"] == pytest.approx(found.loc["junk", "RMSECV"], rel=0.03)
    assert "junk" not in set(result.coefficients["term"])
    assert "no clear gain from junk" in " ".join(repr(result).split())
    assert result.summary["permutation_p"].item() == 0.05


def test_each_spectrum_is_preprocessed_alone_and_no_covariate_is():
    chain = ["snv", {"savgol": {"window": 5, "order": 2}}, {"keep": [[900, 910], [1000, 1002]]}]
    found = fit({"method": "ols", "preprocessing": [chain]}, split={"method": "none"})
    columns = [X[["temperature", "junk"]], pd.get_dummies(X["variety"], drop_first=True)]
    for spectrum in (X.filter(like="NIR"), X.filter(like="MIR").iloc[:, ::-1]):
        columns.append(savgol_filter(zscore(spectrum.to_numpy(), axis=1, ddof=1), 5, 2)[:, [0, 1, 2, 25]])
    expected = cross_val_predict(
        LinearRegression(), np.hstack(columns), Y, cv=PredefinedSplit(np.arange(N) % 3)
    )
    np.testing.assert_allclose(predicted(found.results, "cv"), expected, rtol=1e-7)


def test_a_folds_references_do_not_reach_its_weights():
    held = np.arange(N) % 3 == 0
    keys = {"data": BLOCKS | {"suspects": "keep"}, "split": {"method": "none"}}
    ridge = {"method": "ridge", "penalties": [1e-3]}
    first, second = (fit(ridge, y=y, **keys) for y in (Y, Y + 9 * held * X["junk"]))
    np.testing.assert_allclose(predicted(first.results, "cv")[held], predicted(second.results, "cv")[held])


def test_the_units_of_a_block_change_nothing():
    other_units = X.assign(temperature=X["temperature"] * 1800 + 32)
    other_units[X.filter(like="MIR").columns] /= 1000
    first, second = (fit(PLS | {"preprocessing": [[]]}, X=each) for each in (X, other_units))
    np.testing.assert_allclose(first.predictions["prediction"], second.predictions["prediction"], rtol=1e-6)


def test_the_evidence_is_the_normal_likelihood():
    rng = np.random.default_rng(0)
    basis = np.linalg.svd(np.ones((1, 12)))[2][1:]  # of the centred rows
    y = rng.normal(size=11)

    def likelihood(S):
        K = np.eye(11) + S @ S.T
        return multivariate_normal(cov=K * (y @ np.linalg.solve(K, y)) / 11).logpdf(y)

    S, other = rng.normal(size=(2, 11, 3))
    gain = _log_evidence(basis.T @ S, y @ basis) - _log_evidence(basis.T @ other, y @ basis)
    assert gain == pytest.approx(likelihood(S) - likelihood(other))


@pytest.mark.parametrize(
    "name", [*(name for name in METHODS if name != "surface"), "pls scaled", "ipls", "long chain"]
)
def test_every_method_takes_a_covariate_and_stores_it(name, tmp_path):
    table = spectra(n=N).set_index("sample")
    with_covariate = table.drop(columns="y").assign(temperature=X["temperature"])
    found = fit(
        MODELS[name],
        with_covariate,
        table["y"] + X["temperature"].rename("y"),
        {"covariates": ["temperature"]},
    )
    assert metric(found.results, "prediction", "RMSEP") < 0.9 * X["temperature"].std()
    found.model.save(tmp_path / "model.json")
    again = calfold.load_model(tmp_path / "model.json").predict(with_covariate.iloc[:, ::-1])
    pd.testing.assert_frame_equal(again, found.model.predict(with_covariate))


def test_a_covariate_that_is_listed_with_the_wavelengths_is_no_wavelength():
    table = spectra(n=N).set_index("sample").assign(temperature=X["temperature"])
    y = table.pop("y") + table["temperature"].rename("y")
    listed = fit(X=table, y=y, data={"predictors": list(table)})
    stated = fit(X=table, y=y, data={"covariates": ["temperature"]})
    pd.testing.assert_frame_equal(listed.predictions, stated.predictions)
    assert "Taken as covariates" in repr(listed)


def test_new_samples_are_flagged_or_refused(result):
    new = X[:3].assign(temperature=[20, 45, 20], variety=["a", "a", "z"])
    assert [("covariate" in flag, flag == "failed") for flag in result.model.predict(new)["flag"]] == [
        (False, False),
        (True, False),
        (False, True),
    ]
    with pytest.raises(InputError, match="temperature"):
        result.model.predict(X.drop(columns="temperature"))
    with pytest.raises(InputError, match="read twice"):
        result.model.predict(X.drop(columns=X.filter(like="MIR").columns))


def test_one_spectrum_may_be_interpolated_while_the_other_is_not(result):
    shifted = X.rename(columns=lambda name: f"{name}.1" if name.startswith("MIR") else name)
    np.testing.assert_allclose(
        result.model.predict(shifted)["prediction"], result.model.predict(X)["prediction"], atol=0.2
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"covariates": ["y"]}, "also a response"),
        ({"covariates": ["junk", "Junk"]}, "twice"),
        ({"covariates": ["temprature"]}, "temperature"),
        ({"predictors": ["junk"], "covariates": ["temperature"]}, "List them all"),
        ({"predictors": [{"prefix": "NIR"}, {"prefix": "NIR"}]}, "read twice"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        fit(data=data)


def test_a_version_is_verified_and_its_model_exported_and_adapted(result, tmp_path, capsys):
    folder = result.save(tmp_path / "version")
    verify(folder)
    assert "Verified." in capsys.readouterr().out
    assert (folder / "figures/y/coefficients-2.svg").exists()
    assert "the covariate temperature" in (folder / "methods.md").read_text(encoding="utf-8")

    new = X.assign(temperature=X["temperature"] + 0.5)
    new[X.filter(like="NIR").columns] *= 1.01
    adapted = calfold.adapt(result.model, new[:20], reference=Y[:20] + 3)
    assert (adapted.predict(new)["prediction"].to_numpy() - Y - 3).abs().mean() < 0.6

    onnxruntime = pytest.importorskip("onnxruntime")
    calfold.export(folder, tmp_path / "model.xlsx")
    calfold.export(folder, tmp_path / "model.onnx")
    x = X.assign(variety=X["variety"].map({"a": 0, "b": 1, "c": 2})).to_numpy(float)
    [exported] = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(["prediction"], {"x": x})
    np.testing.assert_allclose(exported, result.model.predict(X)["prediction"], rtol=1e-9)


def causes(result):
    return dict(zip(result.suspects["sample"], result.suspects["cause"], strict=True))


@pytest.mark.parametrize("covariate", ["temperature", "variety"])
def test_the_review_keeps_references_that_a_covariate_explains(covariate):
    rare = np.isin(np.arange(N), [3, 22, 44, 80])
    if covariate == "temperature":
        changed = X.assign(temperature=X["temperature"] + 30 * rare)
    else:
        changed = X.assign(variety=X["variety"].mask(rare, "d"))
    assert not fit(X=changed, y=Y + 21 * rare).suspects["set_aside"].any()


def test_the_review_finds_wrong_references_that_the_first_spectrum_cannot_tell():
    wrong = X.index[[5, 75]]
    assert causes(fit(y=Y + 3 * X.index.isin(wrong))) == dict.fromkeys(wrong, "far reference")


def test_a_slip_in_a_covariate_is_named_and_kept():
    slipped = X.copy()
    slipped.loc[X.index[[5, 75]], "temperature"] = [205, -999]
    found = fit(X=slipped)
    assert causes(found) == dict.fromkeys(X.index[[5, 75]], "unusual predictors")
    assert not found.suspects["set_aside"].any()
    assert "its temperature, 205, is far beyond the usual" in " ".join(repr(found).split())


@pytest.mark.parametrize("place", [0, 2])
def test_a_covariate_with_one_level_changes_nothing(place):
    covariates = ["temperature", "variety"]
    without = fit(data=BLOCKS | {"covariates": covariates})
    covariates.insert(place, "junk")
    constant = fit(X=X.assign(junk="a"), data=BLOCKS | {"covariates": covariates})
    assert constant.summary["RMSEP"].item() == pytest.approx(without.summary["RMSEP"].item())


@pytest.mark.parametrize(
    ("second", "message"),
    [({"prefx": "MIR"}, 'Did you mean "prefix"'), ("junk", "Move junk to data.covariates")],
)
def test_a_fault_in_a_list_of_spectra_gets_one_message(second, message):
    with pytest.raises(InputError, match=message) as refusal:
        fit(data={"predictors": [{"prefix": "NIR"}, second]})
    assert len(str(refusal.value).splitlines()) == 1


def test_diff_compares_versions_with_and_without_covariates_either_way(tmp_path, capsys):
    errors = {}
    for name, covariates in {"plain": [], "rich": ["temperature", "variety"]}.items():
        found = fit(data={"predictors": {"prefix": "MIR"}, "covariates": covariates})
        found.save(tmp_path / name)
        errors[name] = found.summary["RMSEP"].item()
    for old, new in (("plain", "rich"), ("rich", "plain")):
        diff(tmp_path / old, tmp_path / new)
        printed = " ".join(capsys.readouterr().out.split())
        went = re.search(r"RMSEP went from ([\d.]+) to ([\d.]+)", printed)
        assert [float(each) for each in went.groups()] == pytest.approx([errors[old], errors[new]], abs=0.005)
