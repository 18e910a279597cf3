"""No held-out reference is in anything that a sealed study writes or prints."""

import gzip
import re
import zipfile
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from calfold.base.errors import InputError
from calfold.commands.check import check
from calfold.commands.diff import diff
from calfold.commands.verify import verify
from simulated import config, spectra

TABLE = spectra(n=48, p=20).round(4)
TABLE["y"] = ((TABLE["y"] + 70).round(6) + 1e-7).round(7)  # digits that no other number has
HELD_OUT = TABLE["y"][36:]
LEVELS = [1.5, 2.25, 4.75] * 16
SEALED = {"method": "tail", "size": 12, "sealed": True}
PLS = {"pls": {"method": "pls", "components": 3}}


def everything_in(folder):
    """Return the bytes of every file, with workbooks and what a page embeds unpacked."""
    parts = []
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        parts.append(file.read_bytes())
        if file.suffix == ".xlsx":
            with zipfile.ZipFile(file) as workbook:
                parts += map(workbook.read, workbook.namelist())
        if file.suffix == ".html":
            for text in re.findall(rb"[A-Za-z0-9+/]{200,}={0,2}", parts[-1]):
                embedded = b64decode(text[: len(text) // 4 * 4])
                parts.append(gzip.decompress(embedded) if embedded.startswith(b"\x1f\x8b") else embedded)
    return b"\n".join(parts)


def found_in(content, values):
    """Return the values whose digits or bytes are in the content, wherever the decimal mark is."""
    digits = content.replace(b".", b"").replace(b",", b"")
    return [y for y in values if f"{y * 1e7:.0f}".encode() in digits or np.float64(y).tobytes() in content]


def with_copies():
    """Return the table with the response again: as a group, as text in another unit, and as a season."""
    labels = [f"{10 * y:.6f} g/kg".replace(".", ",") for y in TABLE["y"]]
    seasons = [*"ab" * 18, *map(str, HELD_OUT)]
    return TABLE.assign(label=labels, season=seasons, fold=[*"abc" * 12, *map(str, HELD_OUT)])


@pytest.mark.parametrize(
    "sections",
    [
        {"data": {"group": "y", "by": "season"}},
        {"data": {"group": "label"}, "folds": {"method": "column", "column": "fold"}},
    ],
)
def test_no_copy_of_a_sealed_reference_is_written_or_printed(run_study, tmp_path, capsys, sections):
    version = run_study(
        config(PLS, split=SEALED, **sections), {"data.csv": with_copies()}, "publish", tmp_path
    )
    check(tmp_path / "study.yaml")
    verify(version)
    diff(version, version)
    content = everything_in(tmp_path / "results") + capsys.readouterr().out.encode()
    assert found_in(content, HELD_OUT) == []
    assert len(found_in(content, TABLE["y"][:36])) == 36  # so the search does find what is there
    assert pd.read_csv(version / "samples.csv")["group"].nunique() == 48


@pytest.mark.parametrize(
    ("changes", "data", "message"),
    [
        ({"sample": TABLE["y"].astype(str)}, {}, "IDs spell out"),
        ({"sample": [f"lot7_{10 * y:.3f}_{row}" for row, y in enumerate(TABLE["y"])]}, {}, "IDs spell out"),
        ({"again": TABLE["y"]}, {"predictors": ["900", "again"], "measured": ["again"]}, '"again" repeats'),
        (
            {"y": LEVELS, "again": [f"level {y}" for y in LEVELS]},
            {"predictors": ["900", "again"], "categorical": "again"},
            '"again" repeats',
        ),
    ],
)
def test_ids_or_predictors_that_give_the_references_away_are_refused(
    write_study, run_study, capsys, changes, data, message
):
    study = config({"m": {"method": "ridge"}}, data, split=SEALED)
    tables = {"data.csv": TABLE.assign(**changes)}
    with pytest.raises(InputError, match=message) as refusal:
        check(write_study(study, tables))
    assert found_in(f"{refusal.value}{capsys.readouterr().out}".encode(), HELD_OUT) == []
    with pytest.raises(InputError, match=message):
        run_study(study, tables)


def test_serial_numbers_may_rise_with_the_response(run_study):
    standards = TABLE.assign(y=0.5 * np.arange(48) + 3)
    assert run_study(config(PLS, split=SEALED), {"data.csv": standards}).models


def test_a_group_on_both_sides_is_refused_without_its_label(write_study):
    table = TABLE.copy()
    table.loc[0, "y"] = table["y"][40]
    with pytest.raises(InputError, match="on both sides") as refusal:
        check(write_study(config(PLS, {"group": "y"}, split=SEALED), {"data.csv": table}))
    assert found_in(str(refusal.value).encode(), HELD_OUT) == []
