"""`verify` on the versions of other releases, which are checked against themselves and never fitted again."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
import yaml

import calfold
from calfold.base.errors import InputError
from calfold.commands.diff import diff
from calfold.commands.verify import verify
from calfold.versions.digests import file_digest
from calfold.versions.stored import open_version, read_table
from simulated import config, spectra

TAIL = {"method": "tail", "size": 10}
PLS = {"method": "pls", "max_components": 3}
STUDIES = {
    "sealed": config(split=TAIL | {"sealed": True}),
    "no-prediction-block": config(),
    "reviewed": config(
        {"pls": PLS | {"preprocessing": [["snv"]]}},
        {"path": "dirty.csv"},
        split=TAIL,
        checks={"double_cv": True, "permutations": 0},
    ),
    "other-conventions": config(
        {"pls": PLS | {"transform": "sqrt"}, "=ridge": {"method": "ridge", "transform": "log"}},
        {"by": "site", "responses": {"y": "%", "in thousands": "kg"}, "exclude": {"S002": "odd"}},
        split=TAIL,
        folds={"method": "random", "k": 3, "repeats": 2},
        checks={"double_cv": True, "permutations": 0},
        conventions={"error_sign": "prediction-minus-reference", "sep_denominator": "n-1"},
    ),
}
ARCHIVES = ["format-1", "format-2"]
EVERY_KIND = [*ARCHIVES, *STUDIES]
WITH_RMSEP = [*ARCHIVES, "other-conventions"]


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def set_release(version, release):
    edit_json(version / "manifest.json", lambda manifest: manifest.update(calfold=release))


def forge_digests(version):
    """Make the manifest agree with the files as they are now."""
    edit_json(
        version / "manifest.json",
        lambda manifest: manifest.update(
            files={name: file_digest(version / name) for name in manifest["files"]}
        ),
    )


def edit_table(version, name, where, change):
    """Replace the table by `change(table, row)`, for the first row that the query `where` finds."""
    table = read_table(version / f"{name}.csv")
    row = table.query(where).index[0]
    change(table, row).to_csv(version / f"{name}.csv", index=False)
    forge_digests(version)


def nudge(version, name, where, column):
    """Change one number in its fourth digit."""

    def change(table, row):
        table.loc[row, column] = repr(float(table.loc[row, column]) * 1.001)
        return table

    edit_table(version, name, where, change)


def set_cells(version, name, where, **cells):
    def change(table, row):
        table.loc[row, list(cells)] = list(cells.values())
        return table

    edit_table(version, name, where, change)


def failure(version, capsys):
    """Return the last line that a failing `verify` prints, which names the check and the place."""
    with pytest.raises(InputError, match=r"does not come out the same.* verify it with calfold \d"):
        verify(version)
    printed = capsys.readouterr().out
    assert "Verified" not in printed and printed.splitlines()[-1].startswith("FAILED: ")
    return printed.splitlines()[-1]


@pytest.fixture(scope="module")
def originals(run_study, tmp_path_factory):
    """Real versions of earlier releases, and versions of this one that claim to be of a later one."""
    folders = {}
    for name in ARCHIVES:
        folders[name] = tmp_path_factory.mktemp(name)
        zipfile.ZipFile(Path(__file__).with_name(f"{name}.zip")).extractall(folders[name])
    table = spectra()
    table["site"] = ["north", "North", "=south", ""] * 10
    table["in thousands"] = (5000 * table["y"]).where(table.index % 7 > 0)
    dirty = spectra(n=50)
    dirty.loc[[3, 45], "y"] *= 10
    dirty.iloc[7, 2:] = 1.0
    for name, study in STUDIES.items():
        folders[name] = run_study(study, {"data.csv": table, "dirty.csv": dirty}, "publish")
        set_release(folders[name], "99.0.0")
    return folders


@pytest.fixture
def version(request, originals, tmp_path):
    return shutil.copytree(originals[request.param], tmp_path / "copy")


def on(kinds):
    return pytest.mark.parametrize("version", kinds, indirect=True)


@pytest.mark.parametrize(
    ("version", "maker"),
    [
        ("format-1", "calfold 0.1.0"),
        ("format-2", "calfold 0.2.0, which calls itself 0.1.0,"),
        *((name, "calfold 99.0.0") for name in STUDIES),
    ],
    indirect=["version"],
)
def test_it_says_what_was_checked_and_which_release_would_compute_it_again(version, maker, capsys):
    verify(version)
    printed = capsys.readouterr().out
    for words in (
        f"nothing is fitted: {maker} would compute it all again.",
        "Checked that the models give the stored predictions.",
        "metrics follow from the predictions.",
        "Metrics taken as stored: p (the number of parameters).\n",
        "Not checked: the choices",
    ):
        assert words in printed
    assert printed.endswith("Verified.\n") and "Recomputed" not in printed


@on(["no-prediction-block"])
def test_only_this_releases_version_is_computed_again_even_if_its_code_differs(version, capsys):
    nudge(version, "candidates", "chosen == 'False'", "RMSECV")
    verify(version)
    set_release(version, calfold.__version__)
    edit_json(version / "manifest.json", lambda manifest: manifest["digests"]["code"].update(all="0" * 64))
    with pytest.raises(InputError, match="does not come out the same"):
        verify(version)
    assert "in candidates.csv, RMSECV" in capsys.readouterr().out


@on(["other-conventions"])
def test_a_config_that_this_release_would_refuse_is_no_obstacle(version):
    study = yaml.safe_load((version / "config.yaml").read_bytes())
    study["novelty"] = True
    study["conventions"]["novelty"] = True
    (version / "config.yaml").write_text(yaml.safe_dump(study))
    forge_digests(version)
    verify(version)


@on(["reviewed"])
def test_a_row_may_lack_its_predictions_only_if_it_was_set_aside(version, capsys):
    assert read_table(version / "suspects.csv")["row"].tolist() == ["4", "8", "46"]
    set_cells(version, "suspects", "row == '46'", set_aside="False")
    assert "models/y/pls.json" in failure(version, capsys)


@on(ARCHIVES)
def test_a_study_from_before_the_review_means_to_keep_every_sample(version):
    assert open_version(version).study().data.suspects == "keep"


@on(EVERY_KIND)
def test_a_changed_file_fails(version):
    with (version / "candidates.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(InputError, match=r"candidates\.csv was changed"):
        verify(version)


@on(EVERY_KIND)
def test_a_changed_model_fails(version, capsys):
    def change(model):
        model["regression"]["coefficients"][0] *= 1.01
        model.pop("checksum", None)

    edit_json(version / "models/y/pls.json", change)
    forge_digests(version)
    assert "in models/y/pls.json, " in failure(version, capsys)


@on(["format-2"])
def test_a_changed_blend_fails(version, capsys):
    def change(model):
        model["members"][0]["weight"] *= 1.01

    edit_json(version / "models/y/auto.json", change)
    forge_digests(version)
    assert "in models/y/auto.json, " in failure(version, capsys)


@on(["sealed"])
def test_a_model_of_other_data_fails(version, originals, capsys):
    shutil.copy(originals["format-2"] / "models/y/pls.json", version / "models/y")
    forge_digests(version)
    assert "takes other predictors" in failure(version, capsys)


@on(EVERY_KIND)
@pytest.mark.parametrize(
    ("source", "column", "check", "place"),
    [
        ("calibration", "prediction", "the models give", "models/y/pls.json, prediction"),
        ("cv", "prediction", "references and errors", "predictions.csv, error"),
        ("cv", "reference", "references and errors", "predictions.csv, reference"),
        ("calibration", "error", "references and errors", "predictions.csv, error"),
    ],
)
def test_a_changed_prediction_fails(version, capsys, source, column, check, place):
    nudge(version, "predictions", f"source == '{source}'", column)
    line = failure(version, capsys)
    assert check in line and f"in {place} (response y, model pls, source {source}, row 1" in line


@on(WITH_RMSEP)
@pytest.mark.parametrize("column", ["prediction", "lower", "upper"])
def test_a_changed_prediction_of_a_held_out_sample_fails(version, capsys, column):
    nudge(version, "predictions", "source == 'prediction' and lower != ''", column)
    assert f".json, {column} (" in failure(version, capsys)


@on(EVERY_KIND)
def test_an_error_that_was_made_to_vanish_no_longer_gives_the_metrics(version, capsys):
    first = read_table(version / "predictions.csv").query("source == 'cv'").iloc[0]
    set_cells(version, "predictions", "source == 'cv'", prediction=first["reference"], error="0.0")
    assert "metrics follow" in failure(version, capsys)


@on(EVERY_KIND)
@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("predictions", "source == 'calibration'"),
        ("predictions", "source == 'cv'"),
        ("metrics", "metric == 'RMSECV'"),
    ],
)
def test_a_missing_row_fails(version, capsys, name, where):
    edit_table(version, name, where, lambda table, row: table.drop(index=row))
    assert "difference: inf" in failure(version, capsys)


@on(ARCHIVES)
@pytest.mark.parametrize("source", ["cv", "prediction"])
def test_metrics_without_their_predictions_fail(version, capsys, source):
    edit_table(version, "predictions", "row != ''", lambda table, row: table[table["source"] != source])
    assert "difference: inf" in failure(version, capsys)


@on(EVERY_KIND)
@pytest.mark.parametrize(
    ("metric", "column"),
    [("RMSECV", "value"), ("RMSECV", "upper"), ("RMSECV", "n"), ("SEPc", "value"), ("AIC", "value")],
)
def test_a_changed_metric_fails(version, capsys, metric, column):
    nudge(version, "metrics", f"metric == '{metric}'", column)
    line = failure(version, capsys)
    assert f"in metrics.csv, {column} (" in line and f"metric {metric})" in line


@pytest.mark.parametrize(
    ("version", "name", "where", "column"),
    [
        ("format-1", "metrics", "metric == 'coverage'", "value"),
        ("format-1", "metrics", "metric == 'p'", "value"),  # it no longer gives the AIC
        ("format-1", "summary", "model == 'ridge'", "RMSEP"),
        ("format-2", "summary", "winner == 'True'", "RMSECV_double_winner"),
        ("format-2", "metrics", "metric == 'R2_predicted'", "value"),
        ("format-2", "metrics", "metric == 'slope'", "p_value"),
        ("other-conventions", "metrics", "metric == 'R2' and response != 'y'", "value"),
        ("other-conventions", "metrics_by", "metric == 'RMSEP'", "value"),
    ],
    indirect=["version"],
)
def test_any_other_changed_figure_of_merit_fails(version, capsys, name, where, column):
    nudge(version, name, where, column)
    assert f"in {name}.csv" in failure(version, capsys)


@on(["format-2"])
def test_what_goes_by_another_name_is_reported_and_not_compared(version, capsys):
    set_cells(version, "metrics", "metric == 'RPD'", metric="RER", value="12.5")
    set_cells(version, "metrics", "metric == 'RMSEP'", interval="bootstrap", lower="0.01")
    edit_table(version, "metrics", "metric == 'RPIQ'", lambda table, row: table[table["metric"] != "RPIQ"])
    verify(version)
    printed = capsys.readouterr().out
    assert "Metrics taken as stored: p (the number of parameters), RER, the interval of RMSEP.\n" in printed
    nudge(version, "metrics", "interval == 'bootstrap'", "value")
    assert "metric RMSEP" in failure(version, capsys)


def test_diff_tells_apart_the_two_releases_that_called_themselves_0_1_0(originals, capsys):
    diff(originals["format-1"], originals["format-2"])
    assert "calfold: 0.1.0 → 0.2.0" in capsys.readouterr().out
    diff(originals["format-2"], originals["sealed"])
    assert "statsmodels" not in capsys.readouterr().out  # which the older manifest does not record
