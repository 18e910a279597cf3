"""The model for service: what it is fitted on, who uses it, and that no validation follows from it."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import calfold
from calfold.base.errors import InputError
from calfold.base.format import slugs
from calfold.calibration.stored import dump_model
from calfold.commands.verify import verify
from calfold.report.terminal import brief
from calfold.versions.digests import file_digest
from methods import MODELS, PLS
from simulated import NO_CHECKS, config, matrix, notes, rows, spectra

TABLE = spectra(n=60, p=24)
NEW = spectra(n=20, p=24, seed=1)
TAIL = {"method": "tail", "size": 15}
DOUBLE = {"double_cv": True, "permutations": 0}


def fit(run_study, model, table=TABLE, **sections):
    return run_study(config({"m": model}, **{"split": TAIL} | sections), {"data.csv": table})


def predictions(model, table=NEW):
    return model.calibration.assess(matrix(table)).prediction


def plain_pls(table, components, columns=slice(None)):
    fitted = PLSRegression(components, scale=False).fit(matrix(table)[:, columns], table["y"])
    return fitted.predict(matrix(NEW)[:, columns])


@pytest.fixture(scope="module")
def version(run_study):
    models = {"poor": {"method": "pls", "components": 1}, "pls": PLS}
    return run_study(config(models, split=TAIL, checks=DOUBLE), {"data.csv": TABLE}, "publish")


def test_a_version_predicts_with_the_winner_on_all_samples(version):
    model = calfold.load_model(version)
    validated = calfold.load_model(version / "models/y/pls.json")
    assert model.sha256 == file_digest(version / "models/y.json")
    np.testing.assert_allclose(calfold.predict(version, NEW)["prediction"], plain_pls(TABLE, 3), rtol=1e-8)
    np.testing.assert_allclose(predictions(validated), plain_pls(TABLE[:45], 3), rtol=1e-8)
    assert model.info.error == validated.info.error
    assert model.calibration.interval.half_width == validated.calibration.interval.half_width
    assert model.info.reference_range == pytest.approx([TABLE["y"].min(), TABLE["y"].max()])
    assert model.was_fitted_on(matrix(TABLE)).all() and validated.was_fitted_on(matrix(TABLE)).sum() == 45
    verify(version)


def test_the_screen_the_page_and_the_methods_name_it(version, run_study):
    page = (version / "report.html").read_text(encoding="utf-8")
    assert "use models/y.json: this model, refitted on all 60 rows" in page
    assert "(60 rows) is the file models/y.json" in (version / "methods.md").read_text(encoding="utf-8")
    assert "use models/y.json" in " ".join(brief(fit(run_study, PLS)))
    assert "use models/y/m.json" in " ".join(brief(fit(run_study, PLS, split=TAIL | {"sealed": True})))


@pytest.mark.parametrize("name", [name for name in MODELS if name != "auto"])
def test_every_method_learns_from_the_prediction_block(run_study, name):
    results = fit(run_study, MODELS[name], data={"suspects": "keep"})
    assert results.for_service["y"].info.n_fitted == results.for_service["y"].calibration.domain.n == 60
    steps = results.models["y", "m"].calibration.preprocessing.steps
    if not any(each.step.name in ("vip", "ipls") for each in steps):
        on_all = fit(run_study, MODELS[name], data={"suspects": "keep"}, split={"method": "none"})
        np.testing.assert_allclose(
            predictions(results.for_service["y"]), predictions(on_all.models["y", "m"]), rtol=1e-7
        )


def misleading():
    """Return the table with a prediction block that would lead to other choices."""
    table = TABLE.copy()
    table.loc[45:, "y"] = 40 * (table["980"][45:] - table["952"][45:])
    return table


def test_the_setting_and_the_selected_variables_stay(run_study):
    model = {"method": "pls", "max_components": 4, "preprocessing": [["vip"]]}
    results = fit(run_study, model, misleading(), data={"suspects": "keep"})
    on_all = fit(run_study, model, misleading(), data={"suspects": "keep"}, split={"method": "none"})
    validated = results.models["y", "m"]
    columns = validated.calibration.preprocessing.steps[-1].state["columns"]
    assert list(columns) != list(on_all.models["y", "m"].calibration.preprocessing.steps[-1].state["columns"])
    expected = plain_pls(misleading(), validated.info.components, columns)
    np.testing.assert_allclose(predictions(results.for_service["y"]), expected, rtol=1e-8)


def test_a_blend_keeps_its_members_and_weights(run_study):
    results = fit(run_study, {"method": "auto"}, misleading(), data={"suspects": "keep"})
    before = results.models["y", "m"].calibration.model.members
    after = results.for_service["y"].calibration.model.members
    assert [(each.name, each.weight) for each in after] == [(each.name, each.weight) for each in before]
    for old, new in zip(before, after, strict=True):
        assert not np.array_equal(old.model.regression.centre, new.model.regression.centre)


def test_a_reduced_surface_keeps_its_terms_and_widens_its_region(run_study):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(rng.uniform(-1, 1, (45, 3)), columns=list("abc"))
    runs.loc[30:, "a"] *= 2
    runs["y"] = 3 * runs["a"] + rng.normal(0, 0.05, 45) + 9 * runs["c"] * (runs.index >= 30)
    model = {"method": "surface", "degree": 1, "reduce": True}
    results = fit(run_study, model, runs, data={"id": None, "predictors": list("abc"), "suspects": "keep"})
    terms = results.models["y", "m"].calibration.design.column_names()
    service = results.for_service["y"]
    assert "c" not in terms and service.calibration.design.column_names() == terms
    X = np.column_stack([np.ones(45), runs[list(terms)]])
    found = service.predict(runs)
    np.testing.assert_allclose(found["prediction"], X @ np.linalg.lstsq(X, runs["y"])[0])
    assert not found["flag"].str.contains("range").any()


def test_rows_that_either_review_set_aside_stay_out(run_study):
    table = TABLE.copy()
    table.loc[[5, 50], "y"] *= 10
    results = fit(run_study, PLS, table)
    assert rows(results, "suspects", set_aside=True)["row"].tolist() == [6, 51]
    expected = plain_pls(table.drop([5, 50]), 3)
    np.testing.assert_allclose(predictions(results.for_service["y"]), expected, rtol=1e-8)
    assert np.flatnonzero(~results.for_service["y"].was_fitted_on(matrix(table))).tolist() == [5, 50]


def test_a_held_out_reference_without_a_logarithm_is_named_and_left_out(run_study):
    table = TABLE.copy()
    table.loc[50, "y"] = 0
    results = fit(run_study, PLS | {"transform": "log"}, table, data={"suspects": "keep"})
    assert results.for_service["y"].info.n_fitted == 59 and "have no log: S050" in notes(results)


def test_folds_from_a_column_need_not_reach_the_prediction_block(run_study):
    table = TABLE.assign(fold=[*"abc" * 15, *[""] * 15])
    results = fit(run_study, PLS, table, folds={"method": "column", "column": "fold"})
    assert results.for_service["y"].info.n_fitted == 60


def test_no_number_that_validates_follows_from_it(run_study, monkeypatch):
    study = config(
        {"pls": PLS, "ridge": {"method": "ridge"}}, split=TAIL, checks=DOUBLE | {"permutations": 9}
    )
    sound = run_study(study, {"data.csv": TABLE})

    def spoilt(model, choice, validated):
        model.y[:] = 0
        return type(validated)(**vars(validated) | {"line": (100.0, -1.0)})

    monkeypatch.setattr("calfold.procedure.refitting.refit_model", spoilt)
    other = run_study(study, {"data.csv": TABLE})
    assert predictions(other.for_service["y"]).min() > 50
    for name, table in sound.tables.by_name().items():
        pd.testing.assert_frame_equal(table, other.tables.by_name()[name], check_exact=True)
    for key, model in sound.models.items():
        assert dump_model(model) == dump_model(other.models[key])


def test_a_sealed_study_has_none_and_gives_its_winner(run_study):
    sealed = run_study(config({"pls": PLS}, split=TAIL | {"sealed": True}), {"data.csv": TABLE}, "publish")
    assert not list(sealed.glob("models/*.json"))
    np.testing.assert_allclose(predictions(calfold.load_model(sealed)), plain_pls(TABLE[:45], 3), rtol=1e-8)


def test_without_a_prediction_block_it_is_the_winner(run_study):
    results = fit(run_study, PLS, split={"method": "none"}, checks=NO_CHECKS)
    assert dump_model(results.for_service["y"]) == dump_model(results.models["y", "m"])


@pytest.mark.parametrize("archive", ["format-1.zip", "format-2.zip"])
def test_an_older_version_gives_its_winner(tmp_path, archive):
    zipfile.ZipFile(Path(__file__).parents[1] / "versions" / archive).extractall(tmp_path)
    winner = pd.read_csv(tmp_path / "summary.csv").query("winner")["model"].item()
    assert calfold.load_model(tmp_path).sha256 == file_digest(tmp_path / f"models/y/{winner}.json")


def test_verify_refits_it(version, tmp_path, capsys):
    copy = shutil.copytree(version, tmp_path / "copy")
    shutil.copy(copy / "models/y/pls.json", copy / "models/y.json")
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["files"]["models/y.json"] = file_digest(copy / "models/y.json")
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="not come out the same"):
        verify(copy)
    assert "in models/y.json" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["models/y.json", "summary.csv"])
def test_a_changed_or_missing_file_of_a_version_is_refused(version, tmp_path, name):
    copy = shutil.copytree(version, tmp_path / "copy")
    (copy / name).write_text((copy / name).read_text().replace("pls", "poor"))
    with pytest.raises(InputError, match=f"{name} was changed"):
        calfold.predict(copy, NEW)
    (copy / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        calfold.predict(copy, NEW)


def test_a_file_within_a_version_is_held_to_its_digest_too(version, tmp_path):
    file = shutil.copytree(version, tmp_path / "copy") / "models/y/pls.json"
    file.write_text(file.read_text().replace('"%"', '"g/kg"'))
    with pytest.raises(InputError, match=r"models/y/pls\.json was changed"):
        calfold.load_model(file)


def test_no_responses_folder_takes_the_place_of_a_model_file():
    assert slugs(["fat", "fat.json"])["fat.json"] != "fat.json"
