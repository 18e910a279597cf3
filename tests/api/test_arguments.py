"""Settings and errors in Python's own terms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import calfold
from simulated import matrix, spectra

TABLE = spectra(n=60)
X = matrix(TABLE)
Y = TABLE["y"].to_numpy()
CHECKS = TABLE.assign(date=pd.date_range("2025-01-06", periods=60))


@pytest.fixture(scope="module")
def model():
    return calfold.calibrate(TABLE.iloc[:, 2:], Y, models={"m": {"method": "pls", "max_components": 5}}).model


def test_numpys_numbers_and_arrays_serve_as_settings():
    def study(whole, real, several):
        chain = [{"savgol": {"window": several([5, 7]), "derivative": whole(1)}}]
        return calfold.calibrate(
            X,
            Y,
            models={"m": {"method": "pls", "max_components": whole(4), "preprocessing": [chain]}},
            split={"method": "random", "size": real(0.25)},
            folds={"method": "random", "k": whole(4)},
            seed=whole(3),
        )

    plain = study(int, float, list)
    found = study(np.int64, np.float32, np.array)
    assert found.results.study == plain.results.study
    pd.testing.assert_frame_equal(found.predictions, plain.predictions)


def test_a_grid_search_takes_a_numpy_range():
    methods = [{"method": "pls", "components": count} for count in np.arange(1, 4)]
    grid = {"method": methods, "random_state": np.arange(1)}
    search = GridSearchCV(calfold.Calibrator(), grid, cv=3, error_score="raise").fit(X, Y)
    assert search.best_estimator_.setting_ == {"components": search.best_params_["method"]["components"]}
    steps = calfold.Preprocessor([{"savgol": {"window": np.int32(5)}}])
    np.testing.assert_array_equal(
        steps.fit_transform(X), calfold.Preprocessor([{"savgol": {"window": 5}}]).fit_transform(X)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: calfold.explore(X, choose=-1), "`choose` is -1"),
        (lambda model: calfold.explore(X, model=model, response="z"), "`response`"),
        (lambda model: calfold.adapt(model, X, standards=X, reference=Y), "`standards` or `reference`"),
        (lambda model: calfold.adapt(model, TABLE, reference="lab"), "`reference`"),
        (lambda model: calfold.adapt(model, TABLE, reference=["n.d.", *Y[1:]]), "`missing`"),
        (lambda model: calfold.adapt(model, TABLE, reference=[-999, *Y[1:]]), "`missing`"),
        (lambda model: calfold.calibrate(X, Y, seed="a"), "^seed: found"),
        (lambda model: calfold.calibrate(X, Y, split={"method": "file"}), "Put both blocks in X"),
        (lambda model: calfold.monitor(model, CHECKS, "date", error=-1), "`error` is -1"),
        (lambda model: calfold.monitor(model, CHECKS.assign(date="01/02/2025"), "date"), "`day_first=False`"),
        (lambda model: calfold.predict(model, __file__, sheet="a"), "Remove `sheet`"),
        (
            lambda model: calfold.predict(model, X, header=1),
            'no argument "header". Did you mean "header_row"',
        ),
    ],
)
def test_errors_name_the_functions_arguments(model, call, message):
    with pytest.raises(calfold.InputError, match=message) as caught:
        call(model)
    assert "--" not in str(caught.value)
    assert "data." not in str(caught.value)


def test_a_users_text_that_looks_like_an_option_stays_as_it_is(model):
    with pytest.raises(calfold.InputError, match='"--sheet"'):
        calfold.adapt(model, TABLE, reference=["--sheet", *Y[1:]])


def test_functions_of_arrays_refuse_labelled_rows_in_another_order():
    frame = TABLE.set_index("sample")
    y = frame.pop("y")
    assert calfold.metrics.rmse(y, y + 1) == pytest.approx(1)
    with pytest.raises(calfold.InputError, match="y and y_hat have the same labels in different orders"):
        calfold.metrics.rmse(y, y[::-1])
    with pytest.raises(calfold.InputError, match="X and y have the same labels in different orders"):
        calfold.cross_validate_pls(frame, y[::-1], np.arange(60) % 5, 3)


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (["explore", "checks.csv", "--choose", "-1"], "--choose is -1"),
        (["monitor", "m.json", "checks.csv", "--date", "date", "--error", "-1"], "--error is -1"),
        (["adapt", "m.json", "checks.csv", "-o", "new.json", "--reference", "lab"], "(--reference)"),
        (["init", "checks.csv", "--response", "y"], "under --missing"),
    ],
)
def test_a_commands_errors_name_its_options(model, command, tmp_path, words, option):
    model.save(tmp_path / "m.json")
    CHECKS.assign(y=[-999, *Y[1:]] if "init" in words else Y).to_csv(tmp_path / "checks.csv", index=False)
    assert option in command("calfold", *words, folder=tmp_path).stderr
