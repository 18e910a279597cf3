import itertools

import numpy as np
import pandas as pd
import pytest
import yaml

from calfold.base.errors import InputError
from calfold.designs.analyse.aliases import find_aliases
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs
from calfold.figures.designs.catalogue import design_drawings
from calfold.results.verdict.findings import all_findings
from simulated import NO_CHECKS

PLANE = "50 + 0.8 * A - 0.5 * B", {"A": 20, "B": 10}
HILL = "90 - (A - 16)**2 / 4 - (B - 13)**2 / 5 - (C - 15)**2 / 3", {"A": 16, "B": 13, "C": 15}
BLEND = "A + B + 0.5 * C + 0.04 * A * B", {"A": 50, "B": 50, "C": 0}


def factors(count, ends="10:20"):
    return [f"--factor={name}={ends}" for name in "ABCDEFGHJ"[:count]]


@pytest.mark.parametrize(
    ("kind", "options", "truth"),
    [
        ("factorial", factors(3), PLANE),
        ("factorial", [*factors(4), "--blocks=4"], PLANE),
        ("factorial", [*factors(2), "--factor=M=Ni,Pd,Pt", "--replicates=2", "--blocks=2"], PLANE),
        ("factorial", [*factors(3), "--levels=3"], HILL),
        ("fractional", factors(6), PLANE),
        ("plackett-burman", [*factors(8), "--factor=M=Ni,Pd"], PLANE),
        ("central-composite", [*factors(3), "--blocks=2"], HILL),
        ("box-behnken", factors(3), HILL),
        ("mixture", factors(3, "0:100"), BLEND),
        ("latin-hypercube", factors(3), HILL),
    ],
)
def test_a_filled_sheet_recovers_the_response(cli, run_study, tmp_path, kind, options, truth):
    cli("design", f"--type={kind}", *options, "--response=Yield (%)", "--output", tmp_path)
    sheet = pd.read_csv(tmp_path / "runs.csv")
    formula, optimum = truth
    assert sheet["Yield"].isna().all()
    sheet["Yield"] = sheet.eval(formula) + 0.05 * np.random.default_rng(0).normal(size=len(sheet))
    sheet["Yield"] += 3 * (sheet.get("block", 1) - 1)
    study = yaml.safe_load((tmp_path / "study.yaml").read_text(encoding="utf-8"))
    study |= {"optimise": {"goals": {"Yield": "maximum"}}, "checks": NO_CHECKS}
    if kind == "latin-hypercube":
        study |= {"models": {"gp": study["models"]["gp"]}, "checks": {"permutations": 0}}
    results = run_study(study, {"runs.csv": sheet})
    found = results.tables.optimisation.set_index("name")
    assert found["value"][list(optimum)].to_dict() == pytest.approx(optimum, abs=0.2)
    row = found.loc["Yield"]
    assert row["value"] == pytest.approx(pd.DataFrame([optimum]).eval(formula).item(), abs=0.2)
    assert row["lower"] < row["mean_lower"] < row["value"] < row["mean_upper"] < row["upper"]
    assert dict(design_drawings(all_findings(results)[0]))["overlay"]().data["acceptable"].any()


def plan(kind, count, **keys):
    return plan_runs(
        kind, Request(tuple(PlannedFactor(str(i), "", -1, 1) for i in range(count)), **keys), 0, 1
    )


@pytest.mark.parametrize(
    ("count", "runs", "resolution"),
    [
        (3, 4, 3),
        (4, 8, 4),
        (5, 8, 3),
        (5, 16, 5),
        (6, 32, 6),
        (7, 32, 4),
        (8, 64, 5),
        (9, 64, 4),
        (11, 32, 4),
        (15, 16, 3),
    ],
)
def test_fractions_have_the_resolution_of_the_published_tables(count, runs, resolution):
    signs = plan("fractional", count, runs=runs).settings
    words = (word for size in range(1, count + 1) for word in itertools.combinations(range(count), size))
    assert len(next(word for word in words if np.ptp(signs[:, word].prod(axis=1)) == 0)) == resolution
    assert len(np.unique(signs, axis=0)) == len(signs) == runs


@pytest.mark.parametrize(
    ("count", "blocks", "orders"), [(3, 2, [3]), (3, 4, [2, 2, 2]), (4, 4, [2, 3, 3]), (5, 4, [3, 3, 4])]
)
def test_blocks_confound_the_highest_interactions(count, blocks, orders):
    sheet = plan("factorial", count, blocks=blocks)
    assert list(map(len, find_aliases(sheet.settings, np.eye(blocks)[sheet.blocks]).in_blocks)) == orders


def test_the_seed_sets_the_order_alone():
    first = plan("factorial", 4, seed=1).settings.tolist()
    again = plan("factorial", 4, seed=1).settings.tolist()
    other = plan("factorial", 4, seed=2).settings.tolist()
    assert first == again != other and sorted(first) == sorted(other)


def test_a_bounded_mixture_keeps_its_bounds_and_sum():
    parts = (
        PlannedFactor("a", "", 40, 60),
        PlannedFactor("b", "", 10, 50),
        PlannedFactor("c", "", 10, 50),
        PlannedFactor("d", "", 3, 8),
    )
    blends = plan_runs("mixture", Request(parts), None, 1).settings
    np.testing.assert_allclose(blends.sum(axis=1), 100)
    assert (blends >= [40, 10, 10, 3]).all() and (blends <= [60, 50, 50, 8]).all()


@pytest.mark.parametrize(
    ("options", "nearest"),
    [
        (["--type=fractional", *factors(9), "--runs=8"], "--runs 16"),
        (["--type=plackett-burman", *factors(5), "--runs=13"], "--runs 12"),
        (["--type=box-behnken", *factors(2)], "--type central-composite"),
        (["--type=box-behnken", *factors(3), "--blocks=2"], "--replicates 2"),
        (["--type=factorial", *factors(3), "--blocks=3"], "--blocks 4"),
        (["--type=factorial", *factors(3), "--runs=4"], "--type fractional"),
        (["--type=central-composite", *factors(2, "0:5")], "--alpha face"),
        (["--type=central-composite", *factors(2), "--factor=M=Ni,Pd"], "--type factorial"),
        (["--type=mixture", *factors(3)], "--total 45"),
        (["--type=box-benken", *factors(3)], '"box-behnken"'),
        (["--type=factorial", *factors(2, "9:1")], "A=80:90"),
        (["--type=factorial", *factors(2), "--factor=y=1:2"], "another name"),
    ],
)
def test_an_impossible_request_names_the_nearest(cli, tmp_path, options, nearest):
    with pytest.raises(InputError, match=nearest):
        cli("design", *options, "--response=Y", "--output", tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_sheet_is_never_overwritten(cli, tmp_path):
    (tmp_path / "runs.csv").write_text("results")
    with pytest.raises(InputError, match="may hold results"):
        cli("design", "--type=factorial", *factors(2), "--response=Y", "--output", tmp_path)
    assert (tmp_path / "runs.csv").read_text() == "results"
