import itertools

import numpy as np
import pandas as pd
import pytest
import yaml

from calfold.designs.plan.optimal import fewest_runs, optimal_runs
from calfold.designs.plan.optimal_model import model_terms
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs
from calfold.designs.plan.space import Space


def ranges(names, low=-1, high=1):
    return tuple(PlannedFactor(name, "", low, high) for name in names)


def settings(factors, **keys):
    return plan_runs("optimal", Request(factors, **keys), None, 1).settings


@pytest.mark.parametrize(("criterion", "runs", "counts"), [("I", 12, [3, 6, 3]), ("D", 12, [4, 4, 4])])
def test_a_parabola_gets_the_known_optimal_shares(criterion, runs, counts):
    values, found = np.unique(settings(ranges("A"), runs=runs, criterion=criterion), return_counts=True)
    assert values.tolist() == [-1, 0, 1]
    assert found.tolist() == counts


def test_main_effects_reach_hadamards_bound():
    x = settings(ranges("ABCDEFG"), runs=8, criterion="D", model="linear")
    np.testing.assert_array_equal(x.T @ x, 8 * np.eye(7))


def test_a_saturated_mixture_is_the_simplex_lattice():
    found = settings(ranges("ABC", 0, 1), runs=6, criterion="D", total=1)
    lattice = [blend for blend in itertools.product((0, 0.5, 1), repeat=3) if sum(blend) == 1]
    assert sorted(map(tuple, found.tolist())) == lattice


def test_blocks_are_orthogonal_to_the_terms_where_they_can_be():
    request = Request(ranges("ABC"), runs=8, blocks=2, criterion="D", model="interactions")
    sheet = plan_runs("optimal", request, None, 1)
    assert abs(sheet.settings.prod(axis=1) @ (2 * sheet.blocks - 1)) == 8


def test_added_runs_are_the_best_of_all_choices():
    space = Space(ranges("AB"))
    terms = model_terms(space, "quadratic")
    made = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1], [0, 0.0]])

    def determinant(added):
        a, b = np.vstack([made, added]).T
        X = np.column_stack([a**0, a, b, a * b, a**2, b**2, np.arange(len(a)) >= len(made)])
        return np.linalg.det(X.T @ X)

    grid = itertools.product((-1, 0, 1), repeat=2)
    best = max(map(determinant, itertools.combinations_with_replacement(grid, 3)))
    assert fewest_runs(space, terms, made) == 2  # one for a square, and one for the new block
    assert determinant(optimal_runs(space, terms, [3], "D", made=made)) >= best * (1 - 1e-9)


def test_the_sheet_keeps_every_constraint_and_so_does_its_study(cli, tmp_path):
    options = [
        *(
            "--factor=Oil (%)=10:60",
            "--factor=Wax=0:30",
            "--factor=Resin=20:80",
            "--factor=Speed=100,200,400",
        ),
        *("--constraint=Oil + Wax + Resin = 100", "--constraint=Oil + 2*Wax <= 70", "--runs=16"),
    ]
    cli("design", "--type=optimal", *options, "--response=Y", "--output", tmp_path)
    sheet = pd.read_csv(tmp_path / "runs.csv")
    assert len(sheet) == 16
    np.testing.assert_allclose(sheet.eval("Oil + Wax + Resin"), 100)
    assert sheet.eval("Oil + 2*Wax").max() == pytest.approx(70)
    assert sheet.eval("10 <= Oil <= 60 and 0 <= Wax <= 30 and 20 <= Resin <= 80").all()
    assert set(sheet["Speed"]) == {100, 200, 400}
    study = yaml.safe_load((tmp_path / "study.yaml").read_text(encoding="utf-8"))
    assert study["data"]["constraints"] == ["Oil + 2*Wax <= 70"]
    assert study["models"]["quadratic"]["mixture"] == ["Oil", "Wax", "Resin"]


def test_six_bounded_parts_get_few_more_runs_than_terms():
    blends = plan_runs("mixture", Request(ranges("ABCDEF", 5, 40)), None, 1).settings
    scheffe = np.column_stack([blends, *(a * b for a, b in itertools.combinations(blends.T, 2))])
    assert np.linalg.matrix_rank(scheffe) == 21
    assert len(blends) == 31
    np.testing.assert_allclose(blends.sum(axis=1), 100)
