import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import r2_score, root_mean_squared_error

from calfold.base.errors import InputError
from calfold.commands.score import score


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    lab = rng.uniform(5, 20, 24)
    names = ["=1+1", *(f"S{i}" for i in range(1, 24))]
    return pd.DataFrame(
        {"id": names, "lot": np.arange(24) // 3, "lab": lab, "nir": lab - rng.normal(1, 0.5, 24)}
    )


@pytest.fixture
def run(tmp_path, capsys):
    def run(table, prediction="nir", *others, **options):
        table.to_csv(tmp_path / "check.csv", index=False)
        score(tmp_path / "check.csv", "lab", [prediction, *others], **options)
        return capsys.readouterr().out

    return run


def test_metrics_equal_scikit_learns_and_scipys(run, table, tmp_path):
    printed = run(table, output=tmp_path / "out", unit="%")
    metrics = pd.read_csv(tmp_path / "out/metrics.csv").set_index("metric")
    assert metrics["value"]["RMSEP"] == pytest.approx(root_mean_squared_error(table["lab"], table["nir"]))
    assert metrics["value"]["R2"] == pytest.approx(r2_score(table["lab"], table["nir"]))
    test = stats.ttest_rel(table["lab"], table["nir"])
    assert metrics.loc["bias", ["lower", "upper"]].tolist() == pytest.approx(test.confidence_interval())
    assert "RMSEP (%)" in printed
    assert "! The bias in these predictions, +" in printed
    assert pd.read_csv(tmp_path / "out/predictions.csv")["sample"][0] == "'=1+1"
    assert len(list(tmp_path.glob("out/figures/*.png"))) == 4


def test_conventions_flip_the_bias(run, table):
    assert "predictions, -" in run(table, error_sign="prediction-minus-reference", sep_denominator="n-1")


def test_rows_with_a_missing_value_are_counted_and_named(run, table):
    table = table.astype({"lab": object})
    table.loc[3, "lab"] = "<LOQ"
    table.loc[9, "nir"] = np.nan
    assert "2 rows left out for a missing value: S3, S9." in run(table, missing=["<LOQ"])


def test_a_row_of_means_is_named_and_not_scored(run, table):
    printed = run(pd.concat([table, table[["lab", "nir"]].mean().to_frame().T.assign(id="Moyenne")]))
    assert "summaries of the samples: Moyenne." in printed
    assert printed.split("\n\n")[1] == run(table).split("\n\n")[1]


def test_repeated_ids_and_groups_form_samples(run, table):
    table.loc[3, "id"] = "s2"
    assert "24 rows are 23 samples" in run(table)
    assert "24 rows are 7 samples" in run(table, group="lot")


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_rows_can_be_scored(run, table, tmp_path, count):
    assert "nan" not in run(table.head(count), output=tmp_path / "out")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"prediction": "nri"}, "nri.*not found"),
        ({}, {"prediction": "LAB"}, "Name two columns"),
        ({}, {"error_sign": "up"}, '--error-sign is "up". Choose .*reference-minus-prediction'),
        ({"nir": np.nan}, {}, "no row has both"),
        ({"lot": ["a"] * 23 + [""]}, {"group": "lot"}, "group is empty for S23"),
    ],
)
def test_bad_input_is_refused(run, table, change, options, message):
    with pytest.raises(InputError, match=message):
        run(table.assign(**change), **options)


def test_a_folder_in_use_is_left_alone(run, table, tmp_path):
    with pytest.raises(InputError, match="Name a new folder"):
        run(table, output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["check.csv"]


@pytest.mark.parametrize(("slope", "warns"), [(1.03, False), (1.1, True)])
def test_a_clear_slope_warns_only_if_correcting_it_would_matter(tmp_path, capsys, slope, warns):
    rng = np.random.default_rng(0)
    y_hat = rng.normal(size=2000)
    y = slope * y_hat + 0.15 * rng.normal(size=2000)
    pd.DataFrame({"lab": y, "nir": y_hat}).to_csv(tmp_path / "check.csv", index=False)
    score(tmp_path / "check.csv", "lab", ["nir"])
    corrected = np.polyfit(y_hat, y, 1, full=True)[1][0]
    assert (corrected < 0.85 * np.square(y - y_hat).sum()) == warns
    assert ("! The slope" in capsys.readouterr().out) == warns


def test_several_columns_are_compared_in_pairs_on_the_rows_that_all_have(run, table, tmp_path):
    rng = np.random.default_rng(1)
    table = table.assign(
        new=table["lab"] + rng.normal(0, 0.2, 24), twin=table["lab"] + rng.normal(0, 0.2, 24)
    )
    table.loc[3, "twin"] = np.nan
    printed = run(table, "nir", "new", "twin", output=tmp_path / "out")
    found = pd.read_csv(tmp_path / "out/comparisons.csv").set_index(["model", "against"])
    squares = table.dropna()[["nir", "new", "twin"]].rsub(table["lab"], axis=0).dropna() ** 2
    assert list(found.index) == [("nir", "new"), ("nir", "twin"), ("new", "twin")]
    for (model, rival), row in found.iterrows():
        assert row["p_value"] == pytest.approx(stats.ttest_rel(squares[model], squares[rival]).pvalue)
    metrics = pd.read_csv(tmp_path / "out/metrics.csv").set_index(["metric", "model"])
    assert metrics.loc["RMSEP", "value"].to_dict() == pytest.approx(np.sqrt(squares.mean()).to_dict())
    assert "new is better than nir" in printed and "is not clearly better than" in printed
    assert "1 row left out for a missing value: S3" in printed
    assert (tmp_path / "out/figures/twin/predicted.png").exists()


def test_a_column_of_predictions_cannot_be_named_twice(run, table):
    with pytest.raises(InputError, match="twice"):
        run(table, "nir", "NIR")
