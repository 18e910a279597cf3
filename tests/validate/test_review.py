"""The review names seeded faults with their causes, sets aside the evident ones, and spares sound samples."""

import numpy as np
import pandas as pd
import pytest

import calfold
from benchmarks.faults import load_task, seed_faults
from simulated import NO_CHECKS, config, matrix, metric, predicted, rows, spectra

PLS = {"pls": {"method": "pls", "components": 4}}
DOUBLE_CV = {"double_cv": True, "permutations": 0}
TAIL = {"method": "tail", "size": 20}


def review(X, y, **sections):
    """Return the table of suspects, from a study with as little else to do as can be."""
    quick = {
        "models": {"pls": {"method": "pls", "components": 1}},
        "split": {"method": "none"},
        "folds": {"method": "venetian", "k": 4},
        "checks": NO_CHECKS,
    }
    return calfold.calibrate(X, y, **(quick | sections)).suspects


def review_table(table, **sections):
    table = table.set_index("sample")
    return review(table.drop(columns="y"), table["y"], **sections)


def set_aside(suspects):
    return dict(suspects[suspects["set_aside"].astype(bool)][["sample", "cause"]].to_numpy())


def with_faults(table, first):
    """Spoil some of the 20 rows from `first` on. Return the table, and each spoilt sample's cause."""
    dirty = table.copy()
    scan = table.columns[2:]
    low, up, down, far, flat, spike, gain, noise, *_, high = (
        table["y"][first : first + 20].sort_values().index
    )
    dirty.loc[[low, high], "y"] = table.loc[[high, low], "y"].to_numpy()
    dirty.loc[up, "y"] *= 10
    dirty.loc[down, "y"] /= 10
    dirty.loc[far, "y"] = -40
    dirty.loc[flat, scan] = table.loc[flat, scan].mean()
    dirty.loc[spike, scan[17]] += 1
    dirty.loc[gain, scan] *= 3
    dirty.loc[noise, scan] += np.random.default_rng(0).normal(0, 0.15, len(scan))
    causes = {
        low: "swapped",
        high: "swapped",
        up: "decimal point",
        down: "decimal point",
        far: "far reference",
        flat: "flat scan",
        spike: "spike",
        gain: "misscaled scan",
        noise: "noisy scan",
    }
    return dirty, {table["sample"][row]: cause for row, cause in causes.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("block", "first"), [("calibration", 10), ("prediction", 80)])
def test_each_fault_is_set_aside_with_its_cause(seed, block, first):
    dirty, causes = with_faults(spectra(n=120, p=60, seed=seed), first)
    suspects = review_table(dirty, split={"method": "tail", "size": 40})
    assert set_aside(suspects) == causes
    assert len(suspects) == len(causes) and set(suspects["block"]) == {block}
    pair = suspects[suspects["cause"] == "swapped"]
    assert pair["partner"].tolist() == pair["sample"].tolist()[::-1]


def test_the_results_are_those_of_the_table_without_the_faulty_rows(run_study):
    table = spectra(n=100, p=60)
    table.insert(2, "fold", np.arange(100) % 5)
    dirty, causes = with_faults(table.drop(columns="fold"), 10)
    dirty, in_prediction = with_faults(dirty, 80)
    dirty.insert(2, "fold", table["fold"])
    causes |= in_prediction
    models = {"pls": {"method": "pls", "max_components": 6, "preprocessing": [[], ["snv"]]}}
    sections = {"split": TAIL, "folds": {"method": "column", "column": "fold"}, "checks": DOUBLE_CV}
    reviewed = run_study(config(models, **sections), {"data.csv": dirty})
    by_hand = {"suspects": "keep", "exclude": causes}
    excluded = run_study(config(models, by_hand, **sections), {"data.csv": dirty})

    assert set_aside(rows(reviewed, "suspects")) == causes
    for source in ("calibration", "cv", "double-cv", "prediction"):
        np.testing.assert_allclose(predicted(reviewed, source), predicted(excluded, source), rtol=1e-8)
    for column in ("lower", "upper"):
        ours, theirs = (
            rows(each, "predictions", source="prediction")[column] for each in (reviewed, excluded)
        )
        np.testing.assert_allclose(ours, theirs, rtol=1e-8)
    ours, theirs = (each.models["y", "pls"].info for each in (reviewed, excluded))
    assert ours.reference_range == theirs.reference_range
    assert ours.error.value == pytest.approx(theirs.error.value)


def test_the_errors_with_all_rows_are_given_too(run_study):
    table = spectra(n=60)
    table.loc[[3, 50], "y"] *= 10
    table.loc[[4, 51], table.columns[2:]] = 1.0  # which SNV refuses
    models = {"pls": {"method": "pls", "components": 4, "preprocessing": [["snv"]]}}
    results = run_study(config(models, split=TAIL, checks=DOUBLE_CV), {"data.csv": table})
    for source, slipped, n in (("double-cv", 3, 39), ("prediction", 50, 19)):
        left = rows(results, "predictions", model="pls", source=source).set_index("row")
        every = rows(results, "predictions", model="pls", source=f"{source}-all").set_index("row")
        assert len(every) == n and every.index.difference(left.index).tolist() == [slipped + 1]
        assert every["reference"][slipped + 1] == pytest.approx(table["y"][slipped])
        np.testing.assert_array_equal(every["prediction"][left.index], left["prediction"])
    rmsep = np.sqrt(np.square(every["error"]).mean())
    assert metric(results, "prediction-all", "RMSEP") == pytest.approx(rmsep)


def test_setting_a_row_aside_moves_no_other(run_study):
    table = spectra(n=60)
    dirty = table.copy()
    dirty.loc[[3, 4, 5, 6], "y"] *= 10
    study = config(PLS, split={"method": "random", "size": 0.25}, folds={"method": "random", "k": 5})
    clean, reviewed = (run_study(study, {"data.csv": each}) for each in (table, dirty))
    samples = rows(reviewed, "samples")
    pd.testing.assert_frame_equal(samples.drop(columns="note"), rows(clean, "samples").drop(columns="note"))
    assert samples["note"][samples["note"] != ""].to_dict() == dict.fromkeys(
        range(3, 7), "set aside: decimal point"
    )
    folds = rows(reviewed, "predictions", source="cv").set_index("row")["fold"]
    assert folds.tolist() == samples.set_index("row")["fold"][folds.index].tolist()


def test_leave_one_out_and_least_squares_bear_a_missing_fold(run_study):
    table = spectra(n=32, p=6)
    table.loc[[0, 31], "y"] *= 10
    study = config({"ols": {"method": "ols"}}, folds={"method": "loo"}, checks=DOUBLE_CV)
    results = run_study(study, {"data.csv": table})
    X = np.column_stack([np.ones(30), matrix(table)[1:31]])
    y = table["y"][1:31].to_numpy()
    H = X @ np.linalg.pinv(X)
    expected = y - (y - H @ y) / (1 - H.diagonal())
    np.testing.assert_allclose(predicted(results, "cv"), expected)
    np.testing.assert_allclose(predicted(results, "double-cv", model="ols"), expected)


def test_each_response_has_its_own_review(run_study):
    table = spectra(n=50)
    table.insert(2, "z", 2 * table["y"])
    table.loc[7, "z"] *= 10
    results = run_study(config(PLS, {"responses": {"y": "", "z": ""}}), {"data.csv": table})
    assert rows(results, "suspects")[["response", "row"]].to_numpy().tolist() == [["z", 8]]
    assert rows(results, "summary")["n_calibration"].tolist() == [50, 49]


def test_keep_turns_the_review_off_and_a_sealed_block_stays_unread():
    table = spectra(n=60)
    table.loc[[3, 50], "y"] *= 10
    assert review_table(table, split=TAIL)["row"].tolist() == [4, 51]
    assert review_table(table, split=TAIL | {"sealed": True})["row"].tolist() == [4]
    assert review_table(table, split=TAIL, data={"suspects": "keep"}).empty


def test_a_small_study_only_gets_names():
    table = spectra(n=29)
    table.loc[3, "y"] *= 10
    suspects = review_table(table)
    assert suspects[["row", "cause", "set_aside"]].to_numpy().tolist() == [[4, "decimal point", False]]


def test_a_design_only_gets_names():
    runs = pd.DataFrame(np.indices([3, 3, 4]).reshape(3, -1).T, columns=list("ABC"))
    y = 20 + runs @ [2, 3, -1] + np.random.default_rng(0).normal(0, 0.3, len(runs))
    y[7] *= 10
    suspects = review(runs, y, models={"ols": {"method": "ols"}})
    assert suspects[["row", "cause", "set_aside"]].to_numpy().tolist() == [[8, "decimal point", False]]


def test_a_slip_hits_every_scan_of_a_sample_and_a_bad_scan_only_itself():
    table = spectra(n=40, p=60)
    X = np.repeat(matrix(table), 3, axis=0) + np.random.default_rng(1).normal(0, 0.01, (120, 60))
    y = np.repeat(table["y"].to_numpy(), 3)
    y[6:9] *= 10
    y[31] *= 10  # typed for one scan alone
    X[61, 20] += 1
    suspects = review(X, y, groups=np.arange(120) // 3)
    assert suspects["row"].tolist() == [7, 8, 9, 32, 62]
    assert suspects["cause"].tolist() == [*["decimal point"] * 4, "spike"]


def mixtures(amounts, rng, background):
    axis = np.linspace(0, 1, 80)
    bands = np.exp(-np.square((axis - np.linspace(0.2, 0.8, amounts.shape[1])[:, None]) / 0.08))
    return background + amounts @ bands + rng.normal(0, 0.002, (len(amounts), len(axis)))


def sound_data(kind, rng, n=60):
    """Return spectra and references that have no fault, but that a careless rule would take for faulty."""
    amounts = rng.uniform(0.5, 1.5, (n, 3))
    errors = rng.normal(size=n)
    background = 1
    if kind == "mostly zeros":
        amounts[:, 0] = np.where(rng.random(n) < 0.7, 0, rng.exponential(0.3, n))
    if kind == "skewed":
        amounts[:, 0] = rng.lognormal(-2, 1.2, n)
    if kind in ("one extreme", "one extreme, off the line"):
        amounts[[0, -1], 0] = 4
    if kind == "a blank":
        amounts[[0, -1]] = 0
        background = 0
    if kind == "a dilution series":
        amounts = rng.uniform(0, 1, (n, 1))
        background = 0
    X = mixtures(amounts, rng, background)
    y = amounts[:, 0] * (1 + 0.03 * errors)
    if kind == "one extreme, off the line":
        y = y**2
    if kind == "skewed and unrelated":
        y = np.exp(errors)
    if kind == "exact":
        y = X[:, 16] - X[:, 40]
    if kind == "a biased block":
        y[-20:] += 1
    if kind == "a biased part of a block":
        y[-5:] += 1
    if kind == "a block from another instrument":
        X[-20:] = 2 * X[-20:] + rng.normal(0, 0.05, X[-20:].shape)
    return X, y


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "kind",
    [
        "mostly zeros",
        "skewed",
        "skewed and unrelated",
        "one extreme",
        "one extreme, off the line",
        "a blank",
        "a dilution series",
        "exact",
        "a biased block",
        "a biased part of a block",
        "a block from another instrument",
    ],
)
def test_sound_samples_stay(kind, seed):
    X, y = sound_data(kind, np.random.default_rng(seed))
    assert set_aside(review(X, y, split=TAIL)) == {}


@pytest.mark.parametrize("seed", range(4))
def test_slips_in_a_sixth_of_the_rows_do_not_hide_one_another(seed):
    table = spectra(n=60, seed=seed)
    table.loc[::6, "y"] *= 10
    assert set(set_aside(review_table(table))) == set(table["sample"][::6])


def test_a_slip_shows_in_a_biased_block():
    X, y = sound_data("a biased block", np.random.default_rng(0))
    y[50] *= 10
    assert review(X, y, split=TAIL)[["row", "cause"]].to_numpy().tolist() == [[51, "decimal point"]]


def test_rows_beyond_those_that_the_model_learns_from_are_judged_too():
    table = spectra(n=4000, p=24)
    slipped = np.arange(0, 4000, 20)
    table.loc[slipped, "y"] *= 10
    assert review_table(table)["row"].tolist() == list(slipped + 1)


def test_the_estimator_sets_aside_what_a_study_would():
    table = spectra(n=50)
    X = matrix(table)
    y = table["y"].to_numpy(copy=True)
    y[7] *= 10
    fitted = calfold.Calibrator(PLS["pls"]).fit(X, y)
    without = calfold.Calibrator(PLS["pls"]).fit(np.delete(X, 7, axis=0), np.delete(y, 7))
    assert [(suspect.row, suspect.cause) for suspect in fitted.suspects_] == [(8, "decimal point")]
    np.testing.assert_allclose(fitted.predict(X), without.predict(X))
    assert calfold.Calibrator(PLS["pls"], suspects="keep").fit(X, y).rmsecv_ > 10 * fitted.rmsecv_


@pytest.mark.parametrize("seed", range(4))
def test_the_dirty_meat_has_its_seven_faults_in_any_split(shared, seed):
    table = pd.read_csv(shared / "cases/dirty-meat.csv", index_col="sample")
    split = {"method": "random", "size": 0.25}
    suspects = review(table.drop(columns="protein"), table["protein"], split=split, seed=seed)
    found = set_aside(suspects)
    assert suspects.set_index("sample")["text"]["M030"] == "the scan has a spike at 930"
    swapped = suspects[suspects["sample"].isin(["M055", "M140"])]
    if swapped["block"].nunique() == 2:  # the calibration's half cannot know of its partner
        assert swapped["cause"].tolist()[1] == "swapped"
        found[swapped["sample"].iloc[0]] = "swapped"
    assert len(suspects) == 7 and found == {
        "M020": "decimal point",
        "M071": "decimal point",
        "M055": "swapped",
        "M140": "swapped",
        "M030": "spike",
        "M090": "misscaled scan",
        "M160": "noisy scan",
    }


@pytest.mark.parametrize("name", ["tecator.fat", "gasoline.octane", "biscuit.fat", "cassava.carotene"])
def test_real_data_lose_nothing_but_their_seeded_faults(shared, name):
    task = load_task(name)
    quick = {"models": PLS, "checks": NO_CHECKS}
    assert set_aside(task.calibrate(**quick).suspects) == {}
    dirty = seed_faults(
        task, 0, causes=("decimal point", "flat scan", "spike", "misscaled scan", "noisy scan")
    )
    assert set_aside(dirty.calibrate(**quick).suspects) == {each.sample: each.cause for each in dirty.faults}


@pytest.mark.parametrize(("name", "step"), [("tecator.fat", 3), ("tecator.fat", 5), ("soil.CEC", 10)])
def test_real_bands_at_a_coarse_step_are_no_noise(shared, name, step):
    task = load_task(name)
    causes = review(task.X.iloc[:, ::step], task.y)["cause"]
    assert (causes == "noisy scan").sum() < 0.005 * len(task.y)


def test_a_day_that_is_predicted_badly_has_no_suspects(shared):
    table = pd.read_csv(shared / "data/benchmark/soil-moisture.csv", index_col="sample")
    assert review(table.filter(regex=r"^\d"), table["moisture"], split={"method": "tail", "size": 120}).empty


def test_an_ordinary_table_is_reviewed_by_its_named_predictors(shared):
    table = pd.read_csv(shared / "data/designs/mpg.csv").dropna().reset_index(drop=True)
    X = table[["displacement", "horsepower", "weight", "acceleration", "model_year"]]
    y = table["mpg"].copy()
    assert set_aside(review(X, y)) == {}
    y[[10, 200]] *= [10, 0.1]
    suspects = review(X, y).query("set_aside")
    assert suspects[["row", "cause"]].to_numpy().tolist() == [[11, "decimal point"], [201, "decimal point"]]


@pytest.mark.parametrize(
    ("file", "response"),
    [("data/designs/resin.csv", "Viscosity"), ("cases/hartmann-60.csv", "y"), ("cases/branin-40.csv", "y")],
)
def test_repeated_runs_and_exact_functions_give_no_suspects(shared, file, response):
    table = pd.read_csv(shared / file).select_dtypes("number")
    assert review(table.drop(columns=response), table[response]).empty


def test_references_that_are_out_of_step_must_be_checked():
    table = spectra(n=60, p=60).set_index("sample")
    y = table.pop("y")
    y.iloc[20:30] = y.iloc[21:31].to_numpy()
    result = calfold.calibrate(table, y, models=PLS, split={"method": "none"}, checks=DOUBLE_CV)
    far = result.suspects[result.suspects["cause"] == "far reference"]
    assert len(far) > 3 and not far["set_aside"].any()
    assert set(far["sample"]) <= set(y.index[20:30])
    assert result.verdicts["verdict"].tolist() == ["check"]
    assert all(sample in result.verdicts["reasons"].item() for sample in far["sample"][:3])


def test_a_slip_in_a_predictor_is_named(shared):
    cars = pd.read_csv(shared / "data/designs/mpg.csv").dropna().drop(columns="name")
    y = cars.pop("mpg")
    assert "unusual predictors" not in set(review(cars, y)["cause"])
    cars.loc[5, "weight"] *= 10
    unusual = review(cars, y).query("cause == 'unusual predictors'")
    assert unusual[["row", "set_aside"]].to_numpy().tolist() == [[6, False]]


@pytest.mark.parametrize("size", [3, 15])
def test_the_samples_of_a_group_count_one_by_one(size):
    table = spectra(n=60, p=60)
    table.loc[7, "y"] *= 10
    suspects = review_table(table, groups=np.arange(60) // size, checks=DOUBLE_CV)
    assert set_aside(suspects) == {table["sample"][7]: "decimal point"}


def test_a_slip_shows_in_a_prediction_block_of_two():
    table = spectra(n=50, p=60)
    table.loc[48, "y"] *= 10
    suspects = review_table(table, split={"method": "tail", "size": 2})
    assert set_aside(suspects) == {table["sample"][48]: "decimal point"}


def test_flat_scans_are_not_taken_for_a_spectrum_that_was_pasted_twice():
    table = spectra(n=60, p=60).set_index("sample")
    y = table.pop("y")
    table.iloc[[3, 9, 55]] = 0.0
    result = calfold.calibrate(table, y, models=PLS, split=TAIL, checks=NO_CHECKS)
    assert set_aside(result.suspects) == dict.fromkeys(y.index[[3, 9, 55]], "flat scan")
    assert not result.notes["warning"].any()


def test_a_sample_is_half_of_one_swap_at_most():
    table = spectra(n=80, p=60)
    scan = table.columns[2:]
    low, *_, high = table["y"][:60].sort_values().index
    table.loc[70, scan] = table.loc[high, scan] + 0.001
    table.loc[70, "y"] = table.loc[low, "y"] + 0.01
    table.loc[[low, high], "y"] = table.loc[[high, low], "y"].to_numpy()
    suspects = review_table(table, split=TAIL).set_index("sample")
    assert set(suspects.query("cause == 'swapped'").index) == set(table["sample"][[low, high]])
    assert table["sample"][70] in suspects.index
