import numpy as np
import pytest
from numpy.testing import assert_allclose

from calfold.engine import pls, quadrature, strategy
from engine.oracles import loop, nipals, read, spectra


@pytest.fixture(autouse=True)
def widths(monkeypatch):
    """Forces the nodes, and records how many dimensions each pass over the folds works in."""
    monkeypatch.setattr(strategy, "operators_to_try", lambda *_: ("nodes", "svd"))
    seen = []
    predict = pls.predict_folds

    def recorded(operator, *rest):
        seen.append(operator.dimensions)
        return predict(operator, *rest)

    monkeypatch.setattr(pls, "predict_folds", recorded)
    return seen


def left_out(rows):
    return [np.array([row]) for row in rows]


def test_the_nodes_keep_every_moment_below_their_number():
    rng = np.random.default_rng(0)
    values = np.sort(rng.random(90))[::-1]
    Z = rng.standard_normal((7, 90))
    s = rng.standard_normal(90)
    nodes = quadrature.to_nodes(Z, values, s, 5, 12)
    assert (nodes.signs < 0).any()
    for degree in range(12):
        powers = nodes.signs * nodes.values**degree
        exact = values**degree
        assert_allclose(powers @ nodes.Zty**2, exact @ s**2)
        assert_allclose(np.vecdot(powers, nodes.Z * nodes.Zty), Z @ (exact * s))
        assert_allclose(np.vecdot(powers, nodes.Z**2), Z**2 @ exact)


@pytest.mark.parametrize("noise", [1, 1e-2, 1e-4])
@pytest.mark.parametrize("shape", [(300, 130), (130, 400), (150, 160)])
def test_matches_nipals_in_fewer_dimensions(shape, noise, widths, monkeypatch):
    monkeypatch.setattr(pls, "nipals", None)
    X, Y = spectra(*shape, m=2, noise=noise)
    folds = left_out([0, 7, 50])
    assert_allclose(
        pls.cross_validate(X, Y, folds, 16, False), loop(nipals, X, Y, folds, 16, False), atol=1e-8
    )
    assert len(widths) == 1
    assert max(widths) <= 84


@pytest.mark.parametrize(("count", "limit"), [(20, 1e-7), (40, 1e-6)])
@pytest.mark.parametrize(("name", "response"), [("tecator", "fat"), ("gasoline", "octane"), ("soil", "Ciso")])
def test_accuracy_on_real_spectra(shared, name, response, count, limit):
    X, Y = read(shared / "data" / f"{name}.csv", response)
    folds = left_out([1, 43])
    found = pls.cross_validate(X, Y, folds, count, False)
    assert_allclose(found, loop(nipals, X, Y, folds, count, False), rtol=0, atol=limit * Y.std())


def test_too_few_nodes_are_noticed(widths, monkeypatch):
    monkeypatch.setattr(quadrature, "choose_sizes", lambda *_: (20, 8))
    X, Y = spectra(300, 130, noise=0.3)
    folds = left_out(range(5))
    assert_allclose(
        pls.cross_validate(X, Y, folds, 16, False), loop(nipals, X, Y, folds, 16, False), atol=1e-9
    )
    assert widths == [36, 130]


def test_nodes_in_a_gap_between_eigenvalues_are_noticed(widths):
    rng = np.random.default_rng(0)
    U, _, Vt = np.linalg.svd(rng.standard_normal((300, 150)), full_matrices=False)
    X = U * np.repeat([1.0, 1e-2], [50, 100]) * rng.uniform(1, 1.05, 150) @ Vt
    Y = rng.standard_normal((300, 1))
    folds = left_out(range(5))
    assert_allclose(
        pls.cross_validate(X, Y, folds, 16, False), loop(nipals, X, Y, folds, 16, False), atol=1e-8
    )
    assert widths[0] < widths[1] == 150


def test_a_constant_response_and_a_row_at_the_mean():
    X, Y = spectra(200, 130, m=2)
    X[0] = X[1:].mean(axis=0)
    Y[:, 1] = 0.1
    folds = left_out([0, 1])
    found = pls.cross_validate(X, Y, folds, 16, False)
    assert_allclose(found[:, :1], loop(nipals, X, Y[:, :1], folds, 16, False), atol=1e-8)
    assert_allclose(found[:2, 1], 0.1, rtol=1e-14)
