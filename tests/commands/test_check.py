import pytest

from calfold.commands.check import check
from calfold.errors import InputError

STUDY = """\
name: oil
data: {path: oil.csv, id: id, group: lot, responses: {fat: "%"}, exclude: {S0: spilt}}
split: {method: tail, size: 4}
folds: {method: venetian, k: 3}
models: {pls: {method: pls, max_components: 2}}
"""


@pytest.fixture
def run(tmp_path, capsys):
    rows = [f"S{i},{i // 2},{'NA' if i == 5 else i},{i % 5},{i * i},{2 * (i % 5)}\n" for i in range(16)]
    (tmp_path / "oil.csv").write_text("id,lot,fat,900nm,910nm,920nm\n" + "".join(rows))

    def run(text):
        (tmp_path / "study.yaml").write_text(text)
        check(tmp_path / "study.yaml")
        return capsys.readouterr().out

    return run


def test_says_what_was_read(run):
    output = run(STUDY)
    for expected in (
        "16 (S0 to S15)",
        "3 wavelengths from 900 to 920 nm; values from 0 to 225",
        "8 by lot, of 1 to 2 rows",
        "S0: spilt",
        "11 calibration rows, 4 prediction rows",
        "fat: 1 to 11 %",
        "10 calibration, 4 prediction, 1 missing",
        "3 (venetian) of 3 to 4 rows",
        "pls (2 candidates)",
    ):
        assert expected in output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("k: 3", "k: 9", "only 6 units"),
        ("max_components: 2", "max_components: 8", "fat, model pls: max_components is 8"),
        ("size: 4", "size: 3", "both sides"),
        ("method: pls, max_components: 2", "method: ols", "pls"),
        ("max_components: 2", "max_components: 2, preprocessing: [[savgol]]", "window"),
    ],
)
def test_refuses_what_a_run_would(run, old, new, message):
    with pytest.raises(InputError, match=message):
        run(STUDY.replace(old, new))
