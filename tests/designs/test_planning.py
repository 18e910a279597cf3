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
from calfold.methods.mixture import find_mixture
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
        ("definitive-screening", [*factors(5), "--runs=17", "--blocks=2"], HILL),
        ("optimal", [*factors(3), "--factor=M=Ni,Pd", "--constraint=A + B <= 35", "--blocks=2"], HILL),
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
    assert "overlay" not in dict(design_drawings(all_findings(results)[0]))  # no limit was set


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
    ("count", "runs", "clear"),
    [(7, 32, 15), (8, 32, 13), (9, 32, 8), (9, 64, 30), (10, 64, 33), (11, 64, 34)],
)
def test_fractions_have_the_clear_interactions_of_the_published_tables(count, runs, clear):
    signs = plan("fractional", count, runs=runs).settings
    products = np.column_stack([a * b for a, b in itertools.combinations(signs.T, 2)])
    overlaps = products.T @ np.hstack([signs, products])
    assert (np.count_nonzero(overlaps, axis=1) == 1).sum() == clear


@pytest.mark.parametrize(("count", "runs"), [(6, 16), (7, 16), (9, 16), (7, 32), (8, 32)])
def test_no_fraction_has_less_aberration(count, runs):
    def word_lengths(signs):
        """Count the words of each length from the runs' distances, by MacWilliams' identity."""
        polynomials = {
            low: np.convolve(np.poly([1] * low), np.poly([-1] * (count - low))) for low in range(count + 1)
        }
        return (sum(polynomials[low] for low in (signs != signs[0]).sum(axis=1)) / runs).round().tolist()

    basic = np.array(list(itertools.product((1, -1), repeat=runs.bit_length() - 1)))
    m = basic.shape[1]
    words = (word for size in range(2, m + 1) for word in itertools.combinations(range(m), size))
    products = [basic[:, word].prod(axis=1) for word in words]
    every = (np.column_stack([basic, *added]) for added in itertools.combinations(products, count - m))
    assert word_lengths(plan("fractional", count, runs=runs).settings) == min(map(word_lengths, every))


@pytest.mark.parametrize(("count", "runs"), [(3, 13), (6, 13), (7, 17), (6, 21), (12, 25)])
def test_definitive_screening_keeps_main_effects_clear(count, runs):
    ranges = tuple(PlannedFactor(str(i), "", -1, 1) for i in range(count))
    x = plan_runs("definitive-screening", Request(ranges, runs=runs), None, 1).settings
    second_order = np.column_stack([a * b for a, b in itertools.combinations_with_replacement(x.T, 2)])
    assert len(x) == runs
    assert not (x.T @ second_order).any()
    np.testing.assert_array_equal(x.T @ x, (runs - 3) * np.eye(count))
    assert np.linalg.matrix_rank(np.column_stack([np.ones(runs), x, x**2])) == 1 + 2 * count


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--type=fractional", *factors(9), "--runs=32"], "35 runs, in random order. 3 of them are centre"),
        (["--type=factorial", *factors(3), "--blocks=2"], "4 of them are centre points"),
        (["--type=factorial", *factors(3)], "curves, but not with which factor"),
        (["--type=factorial", *factors(1), "--factor=M=Ni,Pd", "--centre-points=2"], "curves with A"),
        (["--type=plackett-burman", *factors(7)], "cannot show curvature. For that, add --centre-points"),
        (["--type=fractional", *factors(5), "--runs=8"], "Resolution 3"),
    ],
)
def test_the_plan_says_what_its_runs_can_show(cli, tmp_path, options, words):
    assert words in cli("design", *options, "--response=Y", "--output", tmp_path)


def test_the_plan_names_the_clear_interactions(cli, tmp_path):
    text = cli("design", "--type=fractional", *factors(9), "--runs=32", "--response=Y", "--output", tmp_path)
    names = text.partition("of each other: ")[2].partition(".")[0].split(", ")
    assert len(names) == 8
    assert set.intersection(*(set(name.split("*")) for name in names))  # all are of one factor


@pytest.mark.parametrize(
    "levels", [("=1+1", "NA", "@A1"), ("-", "+", "n/a"), ("01", "1e3", "TRUE"), ("1:1", "2-3", "Mar 1")]
)
def test_awkward_levels_stay_text_and_are_read_back(cli, run_study, tmp_path, levels):
    options = ["--type=factorial", *factors(1), f"--factor=M={','.join(levels)}", "--replicates=2"]
    cli("design", *options, "--response=Y", "--output", tmp_path)
    sheet = pd.read_csv(tmp_path / "runs.csv")
    assert set(sheet["M"]) == {f"'{level}" for level in levels}
    noise = np.random.default_rng(0).normal(0, 0.1, len(sheet))
    sheet["Y"] = sheet["A"] + 5 * (sheet["M"] == f"'{levels[1]}") + noise
    study = yaml.safe_load((tmp_path / "study.yaml").read_text(encoding="utf-8"))
    study |= {"optimise": {"goals": {"Y": "maximum"}}, "checks": NO_CHECKS}
    results = run_study(study, {"runs.csv": sheet})
    assert results.predictors.levels["M"] == tuple(sorted(levels))
    assert results.tables.optimisation.set_index("name")["value"]["M"] == levels[1]


@pytest.mark.parametrize(
    ("count", "blocks", "orders"), [(3, 2, [3]), (3, 4, [2, 2, 2]), (4, 4, [2, 3, 3]), (5, 4, [3, 3, 4])]
)
def test_blocks_confound_the_highest_interactions(count, blocks, orders):
    sheet = plan("factorial", count, blocks=blocks)
    assert list(map(len, find_aliases(sheet.settings, np.eye(blocks)[sheet.blocks]).in_blocks)) == orders


@pytest.mark.parametrize(
    ("kind", "count", "runs"),
    [
        ("plackett-burman", 8, 12),
        ("fractional", 7, 8),
        ("fractional", 8, 16),
        ("definitive-screening", 6, 13),
    ],
)
def test_a_screening_design_is_not_taken_for_a_mixture(kind, count, runs):
    request = Request(tuple(PlannedFactor(str(i), "", 10, 20) for i in range(count)), runs=runs)
    assert find_mixture(plan_runs(kind, request, None, 1).settings, range(count)) is None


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
        (["--type=definitive-screening", *factors(6), "--runs=16"], "--runs 17"),
        (["--type=optimal", *factors(3), "--runs=9"], "--runs 17"),
        (["--type=optimal", *factors(2), "--constraint=A + B <= 20"], "no room to vary"),
        (["--type=optimal", *factors(2), "--constraint=A + 2*B = 40"], "one equality"),
        (["--type=optimal", *factors(2), "--criterion=G"], "Give I"),
        (["--type=optimal", *factors(2), "--model=quartic"], "quadratic"),
        (["--type=factorial", *factors(2), "--constraint=A + B <= 35"], "optimal"),
        (["--type=factorial", *factors(2), "--effect=2"], "needs --noise"),
        (["--type=factorial", *factors(2), "--noise=0"], "a positive number"),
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
