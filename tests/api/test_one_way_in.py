"""A table gives one study and one set of numbers, however it comes in."""

import itertools

import numpy as np
import pandas as pd
import pytest
import yaml

import calfold
from calfold.api.inputs import study_of
from calfold.config.source import Source
from calfold.designs.plan.first_study import propose_first_study
from calfold.methods.study import study_from_mapping
from calfold.procedure.in_memory import run_procedure
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.study_data import read_dataset
from calfold.report.proposing import study_file_lines
from calfold.results.scorings import Provenance
from calfold.validate.dry_run import split_study

NO_CHECKS = {"checks": {"permutations": 0, "double_cv": False}}
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "parquet": lambda table, path: table.set_index("sample").to_parquet(path),
}


def scanned_animals(rng):
    """Make two scans of each of 44 animals, under IDs that do not show it. One scan has a gap."""
    amounts = rng.random((44, 3)).repeat(2, axis=0)
    axis = np.arange(900, 948, 4)
    peaks = np.exp(-(((axis - np.array([[910], [925], [940]])) / 9) ** 2))
    table = pd.DataFrame(amounts @ peaks + rng.normal(0, 0.05, (88, 12)), columns=axis.astype(str))
    table.iloc[5, 3] = np.nan
    return table.assign(
        sample=[f"K{number}" for number in rng.choice(9000, 88, replace=False)],
        animal=np.repeat([f"cow {number}" for number in range(44)], 2),
        feed=np.tile(["hay", "hay", "grass", "grass"], 22),
        y=10 * amounts[:, 0] + rng.normal(0, 0.1, 44).repeat(2),
    )


def run_sheet(rng):
    """Make a factorial in two amounts and a catalyst, in two blocks."""
    settings = list(itertools.product((60, 70, 80), (10, 20, 30), ("Pd", "Pt")))
    table = pd.DataFrame(settings * 2, columns=["Temp", "Time", "Catalyst"])
    y = table.Temp / 5 - (table.Time - 22) ** 2 / 30 + 2 * (table.Catalyst == "Pt") + rng.normal(0, 0.3, 36)
    return table.assign(sample=range(101, 137), Run=rng.permutation(36) + 1, Block=np.repeat([1, 2], 18), y=y)


def ordinary_table(rng):
    """Make measured predictors and a kind, with a remark, a constant and a missing reference."""
    table = pd.DataFrame(rng.normal(50, 10, (48, 3)), columns=["mass", "length", "age"])
    kind = rng.permutation(["oak", "ash", "elm"] * 16)
    y = table.mass - table.age / 2 + 8 * (kind == "oak") + rng.normal(0, 3, 48)
    return table.assign(
        sample=[f"T{number}" for number in range(48)],
        kind=kind,
        remark=[None] * 47 + ["bent"],
        depth=2,
        y=y.mask(y.index == 7),
    )


TABLES = [scanned_animals, run_sheet, ordinary_table]
EXPECTED = {
    scanned_animals: {"group": "animal", "predictors": None},
    run_sheet: {"group": None, "predictors": ["Catalyst", "Temp", "Time"]},
    ordinary_table: {"group": None, "predictors": ["age", "kind", "length", "mass"]},
}


def shuffled(table, rng):
    return table.iloc[rng.permutation(len(table)), rng.permutation(table.shape[1])].reset_index(drop=True)


def from_file(table, path):
    """Return the study that `init` prints, and the data as a run of it reads them."""
    WRITERS[path.suffix[1:]](table, path)
    first = propose_first_study(Source(path=path), SurveyHints(["y"]), "study")
    study = study_from_mapping(yaml.safe_load("\n".join(study_file_lines(first))) | NO_CHECKS, None)
    return study, read_dataset(study.data, reserved=study.label_columns())


def from_frames(table):
    """Yield the study for each usual way to give the table in Python."""
    indexed = table.set_index("sample")
    yield study_of(table, table["y"], None, NO_CHECKS)
    yield study_of(table.drop(columns="y"), table["y"].to_numpy(), None, NO_CHECKS)
    yield study_of(table.drop(columns="y"), {"y": indexed["y"][::-1]}, None, NO_CHECKS)
    yield study_of(indexed.drop(columns="y"), indexed[["y"]].sort_values("y"), None, NO_CHECKS)


def decisions(study):
    """Return the study without its file's name and row numbers, and with its names in one order."""
    keys = study.model_dump(mode="json", exclude={"data": {"path"}})
    data = keys["data"]
    for key in ("predictors", "categorical", "exclude"):
        data[key] = sorted(data[key]) if data[key] else None
    return keys


def predictions(study, dataset, **changes):
    """Return each sample's predictions. The blend is left out, for its cost."""
    config = study.model_dump(mode="json", by_alias=True, exclude_unset=True) | changes
    config["models"].pop("auto", None)
    study = study_from_mapping(config, None)
    results = run_procedure(study, split_study(study, dataset), Provenance("", {}, configuration=""))
    found = results.tables.by_name()["predictions"]
    return found.set_index(["model", "source", "sample"]).sort_index()[["reference", "prediction"]]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("make", TABLES)
def test_every_way_in_gives_the_same_study_and_numbers(tmp_path, make, seed):
    rng = np.random.default_rng(seed)
    table = shuffled(make(rng).round(6), rng)
    first, *others = [from_file(table, tmp_path / f"table.{kind}") for kind in WRITERS]
    data = decisions(first[0])["data"]
    assert {key: data[key] for key in EXPECTED[make]} == EXPECTED[make]
    expected = predictions(*first)
    for study, dataset in [*others, *from_frames(table)]:
        assert decisions(study) == decisions(first[0])
        pd.testing.assert_frame_equal(predictions(study, dataset), expected, rtol=1e-9)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("make", TABLES)
def test_the_order_of_columns_changes_nothing_and_that_of_rows_only_the_folds(tmp_path, make, seed):
    rng = np.random.default_rng(seed)
    table = make(rng).round(6)
    plain = from_file(table, tmp_path / "plain.csv")
    columns = from_file(
        shuffled(table, rng).set_index("sample").loc[table["sample"]].reset_index(), tmp_path / "columns.csv"
    )
    both = from_file(shuffled(table, rng), tmp_path / "both.csv")
    assert decisions(plain[0]) == decisions(columns[0]) == decisions(both[0])
    pd.testing.assert_frame_equal(predictions(*columns), predictions(*plain), rtol=1e-7)
    each_alone = {"method": "loo"}  # k folds are dealt in the order of the rows
    pd.testing.assert_frame_equal(
        predictions(*both, folds=each_alone), predictions(*plain, folds=each_alone), rtol=1e-7
    )


def proposed(X, y, groups=None, **sections):
    return study_of(X, y, groups, sections)


def test_bookkeeping_is_named_and_the_block_is_fitted_as_one():
    table = run_sheet(np.random.default_rng(0))
    result = calfold.calibrate(table.drop(columns="y"), table["y"], **NO_CHECKS)
    assert [model.block for model in result.results.study.models.values()] == ["Block"]
    assert "Not predictors: sample (it holds the sample IDs), Run (it records" in repr(result)


def test_what_is_stated_wins():
    table = run_sheet(np.random.default_rng(0))
    y = table.pop("y")
    study, _ = proposed(table, y, data={"predictors": ["Run", "Catalyst"]})
    assert (study.data.predictors, study.data.categorical) == (("Run", "Catalyst"), ("Catalyst",))
    assert proposed(table, y, data={"categorical": ["Block"]})[0].data.categorical == ("Catalyst", "Block")
    assert proposed(table, y, groups=table["Temp"])[0].data.predictors == ("Time", "Catalyst")
    study, _ = proposed(table, y, folds={"method": "column", "column": "Time"})
    assert study.data.predictors == ("Temp", "Catalyst")

    scans = scanned_animals(np.random.default_rng(0))
    assert proposed(scans, scans["y"], data={"group": None})[0].data.group is None
    with pytest.raises(calfold.InputError, match=r"row 6 .* column 912: the cell is empty"):
        proposed(scans, scans["y"], data={"exclude": {}})


def test_groups_go_by_label_and_the_levels_of_an_index_can_group():
    scans = scanned_animals(np.random.default_rng(0)).set_index("sample")
    X = scans.filter(regex="^9")
    study, dataset = proposed(X, scans["y"], groups=scans["animal"].sort_values())
    assert dataset.metadata[study.data.group] == tuple(scans["animal"])
    by_animal = scans.assign(scan=[1, 2] * 44).set_index(["animal", "scan"])
    assert proposed(by_animal[X.columns], by_animal["y"])[0].data.group == "animal"


def test_whole_numbers_of_the_type_category_are_levels():
    table = ordinary_table(np.random.default_rng(0))
    X = table[["mass", "age"]].assign(soil=pd.Categorical([10, 20, 50] * 16))
    assert proposed(X, table["y"])[1].predictors.levels == {"soil": ("10", "20", "50")}


@pytest.mark.parametrize("names", [["X", "Y", "Z"], ["x", "y", "z"]])
def test_a_predictor_named_y_stays_beside_a_response_without_a_name(names):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((20, 3)), columns=names)
    y = X.to_numpy() @ [1, 2, 3]
    result = calfold.calibrate(X, y, models={"m": {"method": "ols"}}, **NO_CHECKS)
    np.testing.assert_allclose(result.coefficients.set_index("term")["coefficient"][names], [1, 2, 3])
    np.testing.assert_allclose(calfold.Calibrator("ols").fit(X, y).predict(X), y)


def test_the_column_that_y_was_made_from_does_not_predict_it():
    table = ordinary_table(np.random.default_rng(0))
    study, dataset = proposed(table, np.sqrt(table["y"] + 50))
    assert "y" not in study.data.predictors
    assert 'The column "y" of X differs from y, and was not used.' in dataset.notes


def test_each_column_of_an_array_or_of_an_estimators_frame_predicts():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(20), rng.random((20, 3))])
    y = X @ [1, 2, 3, 4]
    assert proposed(X, y)[1].X.shape == (20, 4)
    frame = pd.DataFrame(X, columns=["id", "Run", "Block", "mass"])
    np.testing.assert_allclose(calfold.Calibrator("ols").fit(frame, y).predict(frame), y)


def test_the_callers_frame_is_neither_changed_nor_kept():
    table = ordinary_table(np.random.default_rng(0))[["mass", "age", "y"]]
    before = table.copy()
    _, dataset = proposed(table, 2 * table["y"])
    pd.testing.assert_frame_equal(table, before)
    assert not np.shares_memory(dataset.X, table["mass"].to_numpy())


@pytest.mark.parametrize("name", ["sample", "tube", None])
@pytest.mark.parametrize("ids", [range(12, 0, -1), range(100, 160, 5), [5, 3, 8, *range(20, 29)]])
def test_a_parquet_file_keeps_the_ids_in_its_index(tmp_path, ids, name):
    X = np.random.default_rng(0).random((12, 6))
    pd.DataFrame(X, pd.Index(ids, name=name), list(map(str, range(900, 906)))).to_parquet(
        tmp_path / "x.parquet"
    )
    pd.DataFrame({"sample": ids, "y": X[:, 0] ** 2}).sort_values("sample").to_csv(
        tmp_path / "lab.csv", index=False
    )
    hints = SurveyHints(["y"], {"path": str(tmp_path / "lab.csv")})
    dataset = propose_first_study(Source(path=tmp_path / "x.parquet"), hints, "study").survey.dataset
    assert dataset.samples == tuple(map(str, ids))
    np.testing.assert_allclose(dataset.references["y"], X[:, 0] ** 2)


def test_numbers_written_as_text_are_read_as_in_a_file():
    X = pd.DataFrame({"A": ["–1", "1", "0,5"] * 4, "B": ["60%", "70%", "80%", "90%"] * 3})
    study, dataset = proposed(X, np.sin(np.arange(12)))
    np.testing.assert_array_equal(dataset.X[:3], [[-1, 60], [1, 70], [0.5, 80]])
    assert study.data.units == {"B": "%"}
    with pytest.raises(calfold.InputError, match="per cent and fractions may be mixed"):
        proposed(X.assign(B=[*X["B"][:-1], 0.9]), np.sin(np.arange(12)))


@pytest.mark.parametrize(
    ("cells", "is_id"),
    [
        ([f"{100 + row // 3}-{row % 3 + 1}" for row in range(48)], True),
        ([f"N{row}" for row in range(48)], True),
        ([f"N{row % 47}" for row in range(48)], False),
        (pd.date_range("2025-01-06", periods=48).astype(str), False),
        ([f"10:{row:02}" for row in range(48)], False),
        (["a" * length for length in range(1, 49)], False),
    ],
)
def test_numbered_names_are_the_ids_wherever_they_stand(cells, is_id):
    table = ordinary_table(np.random.default_rng(0)).drop(columns="sample").assign(tube=cells)
    assert proposed(table, table["y"])[0].data.id == ("tube" if is_id else None)


def test_an_empty_column_of_ids_gets_a_note(tmp_path):
    table = ordinary_table(np.random.default_rng(0)).assign(sample=None)
    for _, dataset in (from_file(table, tmp_path / "table.csv"), proposed(table, table["y"])):
        assert '"sample" holds no IDs, so the samples go by their position' in " ".join(dataset.notes)
