"""The designed splits against their papers' algorithms on a full distance matrix."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from calfold.split import designed, distances


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(distances, "_POOL", 7)
    monkeypatch.setattr(distances, "_TILE", 16)


def points(seed, named=False):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(90, 4)) @ rng.normal(size=(4, 4)) + 1000
    return designed.Specimens(np.ones(90, dtype=int), X, rng.normal(size=90), named)


def take_pair(D, free):
    pair = [free[i] for i in np.unravel_index(D[np.ix_(free, free)].argmax(), (len(free),) * 2)]
    free[:] = [i for i in free if i not in pair]
    return pair


def take_next(D, free, chosen):
    chosen.append(free.pop(D[np.ix_(free, chosen)].min(axis=1).argmax()))


def left_by_kennard_stone(D, size):
    free = list(range(len(D)))
    chosen = take_pair(D, free)
    while len(free) > size:
        take_next(D, free, chosen)
    return free


@pytest.mark.parametrize("seed", range(5))
def test_kennard_stone_and_spxy(seed):
    specimens = points(seed)
    dx = cdist(specimens.X, specimens.X)
    dy = np.abs(specimens.y[:, None] - specimens.y)
    assert designed.kennard_stone(specimens, 25, 0).tolist() == left_by_kennard_stone(dx, 25)
    assert designed.spxy(specimens, 25, 0).tolist() == left_by_kennard_stone(
        dx / dx.max() + dy / dy.max(), 25
    )


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_duplex(seed, named):
    specimens = points(seed, named)
    D = cdist(specimens.X, specimens.X, "mahalanobis" if named else "euclidean")
    free = list(range(90))
    calibration = take_pair(D, free)
    prediction = take_pair(D, free)
    while len(prediction) < 30:
        take_next(D, free, calibration)
        take_next(D, free, prediction)
    assert sorted(designed.duplex(specimens, 30, 0)) == sorted(prediction)


@pytest.mark.parametrize("method", designed.DESIGNED)
@pytest.mark.parametrize("size", [1, 2, 45, 80])
@pytest.mark.parametrize("tied", [False, True])
def test_every_size_is_met_exactly_by_single_rows(method, size, tied):
    specimens = points(0)
    if tied:
        specimens.X[:] = np.sign(specimens.X - 1000)
    chosen = designed.DESIGNED[method](specimens, size, 0)
    assert len(chosen) == len(set(chosen)) == size


def test_sorted_is_systematic_and_keeps_the_extremes():
    specimens = points(1)
    ranks = np.sort(specimens.y.argsort().argsort()[designed.along_response(specimens, 22, 0)])
    assert ranks.tolist() == list(range(3, 90, 4))
