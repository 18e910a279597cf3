"""A sample stays on its side, and a few large groups do not stand in for their samples."""

import numpy as np
import pandas as pd
import pytest

from calfold.base.errors import InputError
from calfold.split.designed import DESIGNED
from simulated import config, notes, rows, spectra

SMALL = {"m": {"method": "pls", "max_components": 2}}


@pytest.fixture
def blocks(run_study):
    def find(table, method, **data):
        results = run_study(config(SMALL, data, split={"method": method}), {"data.csv": table})
        return results.tables.samples.set_index("sample")["block"]

    return find


@pytest.mark.parametrize("method", [*DESIGNED, "tail"])
def test_excluding_a_sample_moves_no_other(blocks, method):
    table = spectra(n=48)
    table.iloc[47, 2:] = table.iloc[0, 2:]
    before = blocks(table, method)
    for sample in ("S000", "S040", table["sample"][table["y"].idxmax()], before.eq("prediction").idxmax()):
        after = blocks(table, method, exclude={sample: "cracked"})
        assert after.pop(sample) == "excluded" and after.equals(before.drop(sample))


def test_a_random_split_outlasts_new_rows_and_another_order(blocks):
    table = spectra(n=208)
    before = blocks(table[:200], "random")
    assert blocks(table[:200].sample(frac=1, random_state=0), "random").sort_index().equals(before)
    assert (blocks(table, "random")[:200] != before).sum() <= 6


def test_the_bias_of_a_split_is_stated(run_study):
    for method, bias in {"duplex": "pessimistic", "kennard-stone": "optimistic", "random": None}.items():
        text = notes(run_study(config(split={"method": method}), {"data.csv": spectra()}))
        assert f"makes RMSEP {bias}" in text if bias else "makes RMSEP" not in text


def test_seasons_decide_the_folds_and_samples_are_counted(run_study):
    table = spectra(n=125).assign(year=np.arange(125) // 25)
    table.loc[100:, "y"] += 1
    sections = {"split": {"method": "tail", "size": 25}, "folds": {"method": "venetian"}, "checks": {}}
    results = run_study(config(data={"group": "year"}, **sections), {"data.csv": table})
    assert rows(results, "samples")["fold"][:100].tolist() == list(map(str, table["year"][:100]))
    assert rows(results, "blocks")["n_units"].tolist() == [100, 25]
    assert rows(results, "predictions", source="prediction")["lower"].notna().all()
    warned = set(rows(results, "notes", warning=True)["topic"])
    assert "bias" in warned


def test_a_few_samples_with_many_scans_are_still_few(run_study):
    table = spectra(n=96).assign(plant=np.arange(96) // 8)
    table["y"] = table.groupby("plant")["y"].transform("first") + table["y"] / 100
    results = run_study(config(data={"group": "plant"}), {"data.csv": table})
    assert rows(results, "blocks")["n_units"].item() == 12


def test_more_folds_than_samples_is_an_error(run_study):
    with pytest.raises(InputError, match="only 40 independent"):
        run_study(config(folds={"method": "venetian", "k": 41}), {"data.csv": spectra()})


@pytest.mark.parametrize("ids", [True, False])
def test_samples_that_calibrated_before_are_counted(run_study, tmp_path, ids):
    def run(table, seed, sealed=False):
        study = config(data={"id": "sample" if ids else None}, split={"method": "random", "sealed": sealed})
        shown = table if ids else table.drop(columns="sample")
        version = run_study(study | {"seed": seed}, {"data.csv": shown}, "publish", tmp_path)
        held = pd.read_csv(version / "samples.csv")["block"].to_numpy() == "prediction"
        return version, set(table["sample"][held])

    table = spectra()
    first, held = run(table, 0, sealed=True)
    same, _ = run(table, 0)
    assert "took no part" in (same / "methods.md").read_text()
    assert "earlier version" not in (same / "report.html").read_text()
    for version in (first, same):
        (version / "manifest.json").unlink()  # the record does not need them
    other, now = run(table[::-1], 1)
    count = len(now - held)
    assert pd.read_csv(other / "blocks.csv")["calibrated_earlier"].sum() == count > 0
    methods = (other / "methods.md").read_text()
    assert f"at random. Of its samples for y, {count} had been calibration samples" in methods
    assert "took no part" not in methods
    page = (other / "report.html").read_text()
    assert (
        f"{count} of the 10 prediction samples calibrated" in page
        and "took no part in fitting or" not in page
    )
