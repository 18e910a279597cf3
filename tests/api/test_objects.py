"""Models and folds that are given as Python objects."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import calfold
from calfold.base.errors import InputError
from calfold.commands.verify import verify
from simulated import NO_CHECKS, predicted, spectra

TABLE = spectra(n=60).set_index("sample")
Y = TABLE["y"]
X = TABLE.iloc[:, :0:-1]  # with falling wavelengths, which calfold's own methods see rising
FARMS = np.arange(60) % 12
WHOLE = {"split": {"method": "none"}, "checks": NO_CHECKS}
PLS = {"method": "pls", "max_components": 5}


class FirstColumns:
    """Least squares on five columns, by a class that knows nothing of scikit-learn."""

    def fit(self, X, y):
        self.b = np.linalg.lstsq(np.c_[np.ones(len(X)), X[:, :5]], y)[0]

    def predict(self, X):
        return np.c_[np.ones(len(X)), X[:, :5]] @ self.b


@pytest.mark.parametrize(
    "model",
    [
        PLSRegression(3),
        ExtraTreesRegressor(3, max_features=0.3, random_state=1),
        make_pipeline(make_column_transformer((StandardScaler(), ["920", "924", "1000"])), Ridge()),
        GridSearchCV(Ridge(), {"alpha": [1e-3, 1]}, cv=2),
    ],
)
@pytest.mark.parametrize(
    ("folds", "groups"), [(KFold(4, shuffle=True, random_state=0), None), (GroupKFold(5), FARMS)]
)
def test_predictions_equal_scikit_learns_with_the_same_splitter(model, folds, groups):
    result = calfold.calibrate(X, Y, models={"mine": model}, folds=folds, groups=groups, **WHOLE)
    expected = cross_val_predict(model, X, Y, groups=groups, cv=folds)
    np.testing.assert_allclose(predicted(result.results, "cv"), expected, rtol=1e-9)


def test_an_array_of_folds_and_an_object_of_any_class():
    labels = np.random.default_rng(0).integers(3, size=60)
    mine = FirstColumns()
    result = calfold.calibrate(X.to_numpy(), Y.to_numpy(), models={"mine": mine}, folds=labels, **WHOLE)
    assert not hasattr(mine, "b")
    for train, test in PredefinedSplit(labels).split():
        mine.fit(X.to_numpy()[train], Y.to_numpy()[train])
        np.testing.assert_allclose(predicted(result.results, "cv")[test], mine.predict(X.to_numpy()[test]))


def test_labelled_folds_are_matched_by_label():
    folds = pd.Series(np.arange(60) % 4, index=X.index)
    first, second = (
        calfold.calibrate(X, Y, models={"pls": PLS}, folds=each, **WHOLE) for each in (folds, folds[::-1])
    )
    pd.testing.assert_frame_equal(first.predictions, second.predictions)


def test_a_splitter_sees_only_the_calibration_block_and_models_are_still_proposed():
    result = calfold.calibrate(X, Y, folds=KFold(3), split={"method": "tail", "size": 15}, checks=NO_CHECKS)
    samples = result.samples
    assert samples["fold"][:45].tolist() == np.repeat(["1", "2", "3"], 15).tolist()
    assert set(result.summary["model"]) == {"auto", "pls"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"folds": ShuffleSplit(3)}, "hold each row out once"),
        ({"folds": TimeSeriesSplit(3)}, "hold each row out once"),
        ({"folds": GroupKFold(3)}, "GroupKFold cannot split"),
        ({"models": {"mine": Ridge}}, "is a class"),
        ({"models": {"mine": StandardScaler()}}, "fit and predict"),
        ({"models": Ridge()}, "a name for each"),
        ({"models": {"mine": Ridge(alpha=-1)}}, "Ridge.fit raised"),
        ({"models": {"mine": {"method": "python", "estimator": "os.system"}}}, "no file holds"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        calfold.calibrate(X, Y, **{"models": {"pls": PLS}} | keys, **WHOLE)


def test_an_unseeded_model_follows_the_studys_seed():
    def run(seed):
        models = {"mine": make_pipeline(ExtraTreesRegressor(2))}
        return predicted(
            calfold.calibrate(X, Y, models=models, folds=KFold(3), seed=seed, **WHOLE).results, "cv"
        )

    assert (run(1) == run(1)).all() and (run(1) != run(2)).any()


@pytest.mark.filterwarnings("ignore:The model was fitted on")
def test_it_competes_on_equal_terms_and_is_never_stored(tmp_path, capsys):
    models = {"pls": PLS | {"max_components": 1}, "mine": Ridge(alpha=1e-3)}
    result = calfold.calibrate(X, Y, models=models, split={"method": "random"}, folds=KFold(5))
    mine = result.predictions.query("model == 'mine'")
    assert {"cv", "double-cv", "prediction"} <= set(mine["source"])
    assert mine.query("source == 'prediction'")["lower"].notna().all()
    assert "mine" in set(result.comparisons["against"])
    np.testing.assert_allclose(result.model.predict(X)["prediction"], Ridge(alpha=1e-3).fit(X, Y).predict(X))

    with pytest.warns(UserWarning, match="saved, but not the model"):
        folder = result.save(tmp_path / "version")
    assert [file.name for file in (folder / "models").rglob("*.*")] == ["pls.json"]
    assert "which no file holds" in (folder / "report.html").read_text(encoding="utf-8")
    verify(folder)
    assert "Verified." in capsys.readouterr().out
    for call in (lambda: calfold.load_model(folder), lambda: result.model.save(tmp_path / "mine.json")):
        with pytest.raises(InputError, match="no file holds"):
            call()


@pytest.mark.parametrize("form", [list, iter])
def test_a_list_of_splits_serves_as_its_splitter_does(form):
    splitter = KFold(3, shuffle=True, random_state=0)
    result = calfold.calibrate(X, Y, models={"mine": Ridge()}, folds=form(splitter.split(X)), **WHOLE)
    np.testing.assert_allclose(predicted(result.results, "cv"), cross_val_predict(Ridge(), X, Y, cv=splitter))


@pytest.mark.parametrize(
    ("folds", "message"),
    [(5, '"k": 5'), (PredefinedSplit(np.arange(60) % 3), "counts 60 rows, but 45 calibrate")],
)
def test_folds_that_do_not_fit_say_what_to_give(folds, message):
    with pytest.raises(InputError, match=message):
        calfold.calibrate(X, Y, models={"pls": PLS}, folds=folds, split={"method": "tail", "size": 15})


def test_a_model_that_predicts_nan_is_named():
    class Undefined(FirstColumns):
        def predict(self, X):
            return np.full(len(X), np.nan)

    with pytest.raises(InputError, match=r"Undefined\.predict gave NaN"):
        calfold.calibrate(X.to_numpy(), Y.to_numpy(), models={"pls": PLS, "mine": Undefined()}, **WHOLE)
