"""SEL, from the table of references to a stored version."""

import numpy as np
import pandas as pd
import pytest
import yaml

from calfold.commands.verify import verify
from calfold.versions.check_metrics import check_metrics
from calfold.versions.data import read_split
from calfold.versions.stored import open_version
from simulated import config, spectra

TABLE = spectra()
DIFFERENCES = np.random.default_rng(0).normal(0, 0.05, 40)
SLIPS = [4, 35]  # one in each block


def publish(run_study, sealed):
    first = TABLE[["sample", "y"]]
    second = first.assign(y=first["y"] + DIFFERENCES)
    second.loc[SLIPS, "y"] *= 10
    study = config(
        data={"references": {"path": "lab.csv"}}, split={"method": "tail", "size": 10, "sealed": sealed}
    )
    tables = {"data.csv": TABLE.drop(columns="y"), "lab.csv": pd.concat([first, second])}
    return run_study(study, tables, until="publish")


def sel(version):
    [row] = pd.read_csv(version / "metrics.csv").query("metric == 'SEL'").to_dict("records")
    return row


@pytest.mark.parametrize(("sealed", "n_rows"), [(False, 40), (True, 30)])
def test_sel_is_stored_and_verified(run_study, sealed, n_rows, capsys):
    version = publish(run_study, sealed)
    d = np.delete(DIFFERENCES, SLIPS)[: n_rows - 2 + sealed]
    row = sel(version)
    assert row["value"] == pytest.approx(np.sqrt(d @ d / (2 * len(d))))
    assert (row["n"], row["unit"], row["source"]) == (len(d), "%", "laboratory")
    assert row["lower"] < row["value"] < row["upper"]
    assert "2 samples: S004, S035" in (version / "notes.csv").read_text(encoding="utf-8")
    assert "from its duplicates, is SEL = " in (version / "report.html").read_text(encoding="utf-8")

    split = read_split(version / "data")
    assert len(split.prediction.duplicates["y"]) == (0 if sealed else 9)
    checked = check_metrics(open_version(version), split)
    assert "SEL" not in checked.unchecked
    assert checked.difference.size < 1e-9
    verify(version)
    assert "Verified." in capsys.readouterr().out


def test_sel_survives_a_run_from_the_stored_data(run_study):
    version = publish(run_study, sealed=False)
    study = yaml.safe_load((version / "config.yaml").read_text(encoding="utf-8"))
    for source in (study["data"], study["data"]["references"]):
        source["path"] = str(version / "data")
    assert sel(run_study(study, until="publish"))["value"] == sel(version)["value"]
