"""SEL, from the table of references to a stored version."""

import json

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


def publish(run_study, sealed, slips=SLIPS):
    first = TABLE[["sample", "y"]]
    second = first.assign(y=first["y"] + DIFFERENCES)
    second.loc[slips, "y"] *= 10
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
    named = "1 sample: S004." if sealed else "2 samples: S004, S035."
    assert named in (version / "report.html").read_text(encoding="utf-8")
    [verdict] = pd.read_csv(version / "verdicts.csv").to_dict("records")
    assert verdict["verdict"] == "check" and named in verdict["reasons"]
    notes = pd.read_csv(version / "samples.csv")["note"]
    assert notes.index[notes == "discordant laboratory duplicates"].tolist() == ([4] if sealed else SLIPS)
    assert "from its duplicates, is SEL = " in (version / "report.html").read_text(encoding="utf-8")

    split = read_split(version / "data")
    assert len(split.prediction.duplicates["y"]) == (0 if sealed else 9)
    checked = check_metrics(open_version(version), split)
    assert "SEL" not in checked.unchecked
    assert checked.difference.size < 1e-9
    verify(version)
    assert "Verified." in capsys.readouterr().out


def test_a_run_from_the_stored_data_gives_the_same_numbers(run_study):
    version = publish(run_study, sealed=False)
    study = yaml.safe_load((version / "config.yaml").read_text(encoding="utf-8"))
    for source in (study["data"], study["data"]["references"]):
        source["path"] = str(version / "data")
    again = run_study(study, until="publish")
    for name in ("metrics.csv", "predictions.csv", "samples.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(again / name), pd.read_csv(version / name))


def test_a_sealed_version_holds_nothing_of_held_out_determinations(run_study):
    def stored(slips):
        version = publish(run_study, sealed=True, slips=slips)
        dataset = json.loads((version / "data" / "dataset.json").read_bytes())
        del dataset["withheld_digest"]
        files = [version / "data" / "split.json", *version.glob("*.csv")]
        return dataset, {file.name: file.read_text(encoding="utf-8") for file in files}

    assert stored([4]) == stored([4, 31, 35])
