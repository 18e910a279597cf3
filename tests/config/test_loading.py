import pytest
import yaml

from calfold.base.errors import InputError
from calfold.methods.study import Study, load_study, study_from_mapping

STUDY = """\
name: gas
data:
  path: table.csv
  responses: {NO: ppm, CO: {unit: "%", reference_error: 1e-3}}
  exclude: {001: lost, 1E5: spilt}
  predictors: [1.10, 900, true]
split: {method: tail, size: 0.25}
folds: {method: venetian, k: 5}
models:
  pls: &latent
    method: pls
    max_components: 3
    preprocessing:
      - [snv, {savgol: {window: 11}}]
  pcr: {<<: *latent, method: pcr}
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "table.csv").touch()

    def load(text, encoding="utf-8"):
        (tmp_path / "study.yaml").write_bytes(text.encode(encoding))
        return load_study(tmp_path / "study.yaml")

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_mean_what_a_chemist_means(load, tmp_path, encoding):
    study = load(STUDY.replace("\n", "\r\n"), encoding)
    assert list(study.data.responses) == ["NO", "CO"]
    assert study.data.responses["CO"].reference_error == 0.001
    assert list(study.data.exclude) == ["001", "1E5"]
    assert study.data.predictors == ("1.10", "900", "true")
    assert study.data.path == tmp_path.resolve() / "table.csv"
    assert (study.models["pcr"].method, study.models["pcr"].max_components) == ("pcr", 3)


def test_quoted_numbers(load):
    assert load(STUDY.replace("k: 5", 'k: "5"').replace("0.25", '"0.25"')) == load(STUDY)


def test_a_dump_loads_back(load, tmp_path):
    study = load(STUDY)
    dump = study.model_dump(mode="json")
    assert (
        Study.model_validate(dump)
        == study_from_mapping(dump, tmp_path)
        == load(yaml.safe_dump(dump, sort_keys=False))
        == study
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "max_components",
            "max_compnents",
            r'line 12, models.pls.max_compnents: unknown key. Did you mean "max_components"',
        ),
        (
            "  responses",
            "  respones",
            r'^study.yaml, line 4, data.respones: unknown key. Did you mean "responses"\?$',
        ),
        ("window", "windw", r'line 14, models.pls.preprocessing\[1\]\[2\].savgol.windw: .*"window"'),
        ("[snv,", "[svn,", 'line 14.*"svn" is unknown. Did you mean "snv"'),
        ("venetian", "venitian", 'line 8, folds: "venitian" is not a method. Did you mean "venetian"'),
        ("method: venetian, ", "", "line 8, folds: add the key method.*loo"),
        ("venetian", "loo", "folds.k: unknown key. It goes with method contiguous or venetian or random"),
        ("k: 5", "k:5", "Put a space after the colon"),
        ("k: 5", "k: 1", 'line 8, folds.k: found "1". It must be greater than or equal to 2'),
        ("k: 5", "k: five", 'found "five", but this takes a whole number'),
        ("  exclude", "exclude", "line 6: mapping values|line 6: expected"),
        ("name: gas", "name: gas\ngroup: plant", "line 2, group: unknown key. It belongs under data"),
        ("name: gas\n", "", "study.yaml: add the missing key name"),
        ("name: gas", "name: gas\nname: oil", 'line 2: "name" is already on line 1'),
        ("name: gas", "name: gas\nselection: {rule: onesigma}", 'Did you mean "one-sigma"'),
        ("table.csv", "tabel.csv", 'line 3, data.path: .*does not exist. Did you mean "table.csv"'),
        ("  path", "\tpath", "line 3: .*spaces, not tabs"),
        ('"%"', "%", "line 4: .*in quotes"),
        ("window: 11", "window: 10", "line 14.*: A savgol window has a centre point"),
        ("components: 3", "components: 10001", "line 9, models: pls has 10,001 candidates"),
        ("  path", "  encoding: klingon\n  path", "not a text encoding"),
        (STUDY, "", "not a study file"),
        (STUDY, "a: &a [*a]", "passes the limit"),
        (STUDY, "a: &a {<<: *a}", "passes the limit"),
        (STUDY, "[" * 5000, "passes the limit"),
        (STUDY, "#" * 1_000_001, "passes the limit"),
        (
            STUDY,
            "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "passes the limit",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(STUDY.replace(old, new))


def test_a_missing_study_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_study(tmp_path / "absent.yaml")
