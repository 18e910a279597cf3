from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression

from calfold.engine import operators, pls, strategy
from calfold.engine.gram import factored_gram
from engine.oracles import loop, nipals, read, shortest_solution, spectra, uneven, venetian

BOTH = (False, True)
WIDE = ("columns", "kernel", "fold axes")
# Every operator with each scaling that it allows. Nodes need leave-one-out, and have their own tests.
ROUTES = [
    (kind, scale)
    for kind in ("rows", "gram", "diagonal", "fold grams", *WIDE, "svd", "nipals")
    for scale in BOTH
    if not (scale and kind in ("diagonal", "kernel"))
]


@pytest.fixture(params=ROUTES, ids=lambda route: "-".join(map(str, route)))
def scale(request, monkeypatch):
    """Forces one operator to go first, and gives the scaling to use with it."""
    kind, scale = request.param

    def plan(n, p, *_):
        return ("svd",) if kind in ("svd", "nipals") else ("rows" if kind in WIDE and p < n else kind, "svd")

    monkeypatch.setattr(strategy, "operators_to_try", plan)
    if kind == "nipals":
        monkeypatch.setattr(pls, "predict_folds", lambda operator, y, layout, out: layout.folds)
    return scale


@pytest.fixture(scope="module")
def expected():
    known = {}

    def predictions(X, Y, folds, count, scale):
        key = (X.tobytes(), Y.tobytes(), len(folds), count, scale)
        if key not in known:
            known[key] = loop(nipals, X, Y, folds, count, scale)
        return known[key]

    return predictions


@pytest.mark.parametrize("shape", [(50, 7), (400, 60), (64, 300), (110, 120)])
def test_every_operator_matches_nipals_without_falling_back(scale, expected, shape, monkeypatch, request):
    kinds = strategy.operators_to_try(*shape)
    monkeypatch.setattr(strategy, "operators_to_try", lambda *_: kinds[:1])
    if "nipals" not in request.node.callspec.id:
        monkeypatch.setattr(pls, "nipals", None)
    X, Y = spectra(*shape, m=2, noise=1e-2 if kinds[0] == "fold axes" else 1e-4)
    X.flags.writeable = Y.flags.writeable = False
    folds = uneven(len(X))
    count = min(12, shape[1])
    found = pls.cross_validate(X, Y, folds, count, scale)
    assert_allclose(found, expected(X, Y, folds, count, scale), rtol=0, atol=1e-8)


@pytest.mark.parametrize("noise", [1e-6, 1e-2])
@pytest.mark.parametrize("scheme", ["venetian", "contiguous", "falling", "random"])
def test_tall_folds_wherever_their_rows_lie(monkeypatch, scheme, noise):
    monkeypatch.setattr(strategy, "operators_to_try", lambda *_: ("fold grams",))
    monkeypatch.setattr(strategy, "batch_width", lambda *_: 3)
    X, Y = spectra(243, 25, m=5, noise=noise)
    folds = {
        "venetian": venetian(243, 4),
        "contiguous": np.array_split(np.arange(243), 4),
        "falling": np.array_split(np.arange(243)[::-1], 4),
        "random": np.array_split(np.random.default_rng(0).permutation(243), 4),
    }[scheme]
    monkeypatch.setattr(pls, "nipals", None)
    assert_allclose(
        pls.cross_validate(X, Y, folds, 10, False), loop(nipals, X, Y, folds, 10, False), rtol=0, atol=1e-7
    )
    past_the_rank = pls.cross_validate(X[:, ::5], Y, folds, 7, False)
    assert_allclose(past_the_rank[..., :5], loop(nipals, X[:, ::5], Y, folds, 5, False), rtol=0, atol=1e-7)
    assert np.isnan(past_the_rank[..., 5:]).all()


@pytest.mark.parametrize(("name", "response"), [("tecator", "fat"), ("gasoline", "octane"), ("soil", "Ciso")])
def test_accuracy_on_real_spectra(scale, expected, shared, name, response):
    X, Y = read(shared / "data" / f"{name}.csv", response)
    folds = [np.arange(0, len(X), 10), np.array([1])]
    errors = np.abs(pls.cross_validate(X, Y, folds, 40, scale) - expected(X, Y, folds, 40, scale)) / Y.std()
    errors = errors[np.concatenate(folds)]
    assert errors[..., :20].max() < 1e-7
    assert errors.max() < 1e-6


def offset(X, Y):
    return X + 1e6, Y + 1e6


def outlying_spectrum(X, Y):
    X[3] *= 1e5
    return X, Y


def outlying_response(X, Y):
    Y[3] = 1e7
    return X, Y


def constant_columns(X, Y):
    X[:, [0, 5]] = 0.1
    X[3, 5] = 7  # constant in the training rows of one fold
    return X, Y


def mixed_units(X, Y):
    return X * np.logspace(-3, 3, X.shape[1]), Y


def tiny_units(X, Y):
    return X * 1e-40, Y


def almost_noiseless(X, Y):
    U, _, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return U * 0.18 ** np.minimum(np.arange(len(Vt)), 9) @ Vt, Y


@pytest.mark.parametrize("shape", [(60, 20), (30, 50)])
@pytest.mark.parametrize(
    "spoil",
    [
        offset,
        outlying_spectrum,
        outlying_response,
        constant_columns,
        mixed_units,
        tiny_units,
        almost_noiseless,
    ],
)
def test_awkward_data(scale, expected, shape, spoil):
    X, Y = spoil(*spectra(*shape))
    folds = venetian(len(X), 6)
    assert_allclose(
        pls.cross_validate(X, Y, folds, 10, scale) - Y.min(),
        expected(X, Y, folds, 10, scale) - Y.min(),
        rtol=1e-6,
        atol=1e-6,
    )


@pytest.mark.parametrize("shape", [(300, 70), (60, 400)])
def test_counts_past_the_rank_are_nan(scale, expected, shape):
    rng = np.random.default_rng(0)
    X = 1e3 + rng.standard_normal((shape[0], 4)) @ rng.standard_normal((4, shape[1]))
    X[0] += rng.standard_normal(shape[1])  # a fifth dimension, which the first fold takes away
    Y = rng.standard_normal((shape[0], 1))
    folds = venetian(shape[0], 6)
    found = pls.cross_validate(X, Y, folds, 8, scale)
    assert_allclose(found[..., :4], expected(X, Y, folds, 4, scale), atol=1e-8)
    assert np.flatnonzero(np.isnan(found[:, 0, 4])).tolist() == folds[0].tolist()
    assert np.isnan(found[..., 5:]).all()


def test_repeated_spectra_with_different_responses(scale, expected):
    X, Y = spectra(70, 500, noise=1e-4)
    X[35:] = X[:35]
    folds = venetian(70, 10)
    found = pls.cross_validate(X, Y, folds, 26, scale)
    assert_allclose(found, expected(X, Y, folds, 26, scale), rtol=0, atol=1e-7)


def test_constant_predictors_allow_no_component(scale):
    X = np.full((12, 20), 0.5)
    Y = spectra(12, 20, m=2)[1]
    assert np.isnan(pls.cross_validate(X, Y, venetian(12, 6), 3, scale)).all()
    assert pls.fit(X, np.ones(12), 3, scale).coefficients.shape == (0, 20)


def test_a_constant_response_is_predicted_at_every_count(scale):
    X, _ = spectra(30, 40)
    Y = np.full((30, 2), 0.1)
    Y[0, 1] = 5
    found = pls.cross_validate(X, Y, venetian(30, 6), 5, scale)
    assert_allclose(found[:, 0], 0.1, rtol=1e-14)
    assert_allclose(found[::6, 1], 0.1, rtol=1e-14)


@pytest.mark.parametrize("shape", [(400, 30), (45, 900)])
def test_white_noise_converges_to_least_squares_and_stays_there(scale, shape):
    rng = np.random.default_rng(0)
    X = rng.standard_normal(shape)
    Y = rng.standard_normal((shape[0], 1))
    folds = venetian(shape[0], 5)
    found = pls.cross_validate(X, Y, folds, 30, scale)
    assert_allclose(found[..., -1:], loop(shortest_solution, X, Y, folds, None, scale), atol=1e-9)


def test_small_batches_give_the_same_numbers(scale, expected, monkeypatch):
    X, Y = spectra(40, 12, m=3)
    for width in (2, 7):
        monkeypatch.setattr(strategy, "batch_width", lambda *_, width=width: width)
        found = pls.cross_validate(X, Y, uneven(40), 5, scale)
        assert_allclose(found, expected(X, Y, uneven(40), 5, scale), atol=1e-9)


@pytest.mark.parametrize("autoscale", [False, True])
def test_an_operator_that_resolves_nothing_is_replaced_by_one_exact_decomposition(autoscale, monkeypatch):
    monkeypatch.setattr(strategy, "operators_to_try", lambda *_: ("gram", "svd"))
    monkeypatch.setattr(
        operators, "factored_gram", lambda *given: replace(factored_gram(*given), resolution=np.inf)
    )
    monkeypatch.setattr(pls, "nipals", None)
    X, Y = spectra(40, 12, m=2)
    found = pls.cross_validate(X, Y, uneven(40), 8, autoscale)
    assert_allclose(found, loop(nipals, X, Y, uneven(40), 8, autoscale), rtol=0, atol=1e-8)


def test_condition_number_of_a_billion():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 12)) * np.logspace(0, -9, 12)
    Y = X @ np.logspace(0, 9, 12)[:, None] + rng.standard_normal((80, 1))
    folds = venetian(80, 8)
    assert_allclose(
        pls.cross_validate(X, Y, folds, 12, False), loop(nipals, X, Y, folds, 12, False), atol=1e-5
    )


def test_fit_matches_scikit_learn():
    X, Y = spectra(50, 30)
    path = pls.fit(X, Y[:, 0], 6, True)
    peer = PLSRegression(6, scale=True).fit(X, Y[:, 0])
    signs = np.sign(np.vecdot(path.weights.T, peer.x_weights_.T))
    assert_allclose(path.coefficients[-1], peer.coef_[0], atol=1e-9)
    assert_allclose(path.weights * signs, peer.x_weights_, atol=1e-9)
    assert_allclose(path.loadings * signs, peer.x_loadings_, atol=1e-9)
    assert_allclose((X - path.centre) / path.scale @ path.rotations * signs, peer.x_scores_, atol=1e-9)


@pytest.mark.parametrize("interaction", [0, 1])
def test_an_orthogonal_design_needs_one_component(interaction):
    X = np.array([[a, b, c] for a in (-1.0, 1) for b in (-1, 1) for c in (-1, 1)])
    path = pls.fit(X, X @ [1, 2, 3] + interaction * X[:, 0] * X[:, 1], 3, False)
    assert_allclose(path.coefficients, [[1, 2, 3]] * 3)
    for matrix in (path.weights, path.rotations, path.loadings):
        assert matrix[:, 0].all()
        assert not matrix[:, 1:].any()


@pytest.mark.parametrize("seed", range(6))
def test_random_shapes_folds_and_conditioning(scale, seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(25, 70)
    p = rng.integers(1, 120)
    m = rng.integers(1, 4)
    X, Y = spectra(n, p, m, seed, noise=10 ** rng.uniform(-5, 0))
    X = np.asarray(X + 10 ** rng.uniform(0, 4), order=rng.choice(["C", "F"]))
    labels = rng.integers(-1, rng.integers(3, 9), n)
    folds = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    count = min(p, 8)
    found = pls.cross_validate(X, Y, folds, count, scale)
    assert_allclose(found, loop(nipals, X, Y, folds, count, scale), rtol=0, atol=1e-7 * Y.std())


def test_an_exact_fit_of_wide_data_stays_put(scale):
    X = np.tile(np.eye(12), 3) * np.tile([1.0, 2, 3], 12)  # three distinct singular values
    Y = np.random.default_rng(0).standard_normal((12, 1))
    folds = venetian(12, 6)
    found = pls.cross_validate(X, Y, folds, 8, scale)
    assert_allclose(found[..., -1:], loop(shortest_solution, X, Y, folds, None, scale), atol=1e-9)


def test_a_response_without_error_on_wide_data_of_low_rank(scale, expected):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((35, 5)) @ rng.standard_normal((5, 220)) + 3e-5 * rng.standard_normal((35, 220))
    Y = X @ rng.standard_normal((220, 1))
    folds = venetian(35, 7)
    found = pls.cross_validate(X, Y, folds, 20, scale)
    assert_allclose(found, expected(X, Y, folds, 20, scale), rtol=0, atol=1e-7 * Y.std())


@pytest.mark.parametrize("shape", [(130, 73), (60, 130)])
def test_a_column_that_varies_in_one_held_out_row_alone(scale, expected, shape):
    X, Y = spectra(*shape, noise=1e-5)
    X[:, 1] = 0.3
    X[1, 1] = 300
    folds = venetian(len(X), 6)
    found = pls.cross_validate(X, Y, folds, 20, scale)
    assert_allclose(found, expected(X, Y, folds, 20, scale), rtol=0, atol=1e-7 * Y.std())


@pytest.mark.parametrize("autoscale", BOTH)
def test_folds_that_converge_on_well_conditioned_data_are_not_refitted(autoscale, monkeypatch):
    monkeypatch.setattr(pls, "nipals", None)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((900, 30))
    Y = rng.standard_normal((900, 1))
    folds = venetian(900, 900)[:9]
    found = pls.cross_validate(X, Y, folds, 30, autoscale)
    assert_allclose(found[..., -1:], loop(shortest_solution, X, Y, folds, None, autoscale), atol=1e-9)


def hard_case(faults, seed):
    """The first row is held out of spectra with some of these faults."""
    rng = np.random.default_rng(seed)
    n = rng.integers(40, 70)
    p = rng.integers(25, 110)
    noise = 10 ** rng.uniform(-6, -3)
    X, Y = spectra(n, p, seed=seed, noise=noise)
    if "large response" in faults:
        Y[7] *= 1e4
    if "large spectrum" in faults:
        X[7] *= 10 ** rng.uniform(2, 4)
    if "remote row" in faults:
        X[0] = X[1] + 10 ** rng.uniform(1, 4) * (X[2] - X[3])
    if "noisy row" in faults:
        X[0] += 5000 * noise * rng.standard_normal(p)
    if "equal columns" in faults:
        X[1:, 2] = X[1:, 1]
        X[0, 2] = X[0, 1] + 1
    if "flat column" in faults:
        X[:, 1] = 0.3
        X[0, 1] = 10 ** rng.uniform(0, 3)
    if "exact response" in faults:
        Y = X @ rng.standard_normal((p, 1))
    if "near repeats" in faults:
        X[-8:] = X[1:9] * (1 + 1e-7 * rng.standard_normal((8, p)))
    return X, Y


HARD = pytest.mark.parametrize(
    "faults",
    [
        "large response",
        "large spectrum",
        "remote row",
        "near repeats",
        "equal columns",
        "flat column",
        "large spectrum, noisy row",
        "large spectrum, noisy row, equal columns",
        "exact response, noisy row",
        "exact response, large spectrum, noisy row",
    ],
)


def assert_accurate(found, known, Y):
    """To 1e-7 of sd(y), or of the prediction's own size where that is larger."""
    assert np.max(np.abs(found - known) / np.maximum(np.abs(known - Y.mean()), Y.std())) < 1e-7


@HARD
def test_hard_cases_in_folds(scale, expected, faults):
    for seed in range(4):
        X, Y = hard_case(faults, seed)
        held = np.arange(0, len(X), 6)
        found = pls.cross_validate(X, Y, [held], 20, scale)
        assert_accurate(found[held], expected(X, Y, [held], 20, scale)[held], Y)


@HARD
@pytest.mark.parametrize("autoscale", BOTH)
def test_hard_cases_in_the_final_fit(faults, autoscale):
    for seed in range(4):
        X, Y = hard_case(faults, seed)
        found = pls.fit(X[1:], Y[1:, 0], 20, autoscale).predict(X[:1])
        assert_accurate(found, loop(nipals, X, Y, [np.array([0])], 20, autoscale)[0], Y)


@pytest.mark.parametrize("noise", np.logspace(-4, -2, 9))
def test_many_responses_at_the_limit_of_an_unsplit_kernel(noise, monkeypatch):
    monkeypatch.setattr(strategy, "operators_to_try", lambda *_: ("fold axes", "kernel", "svd"))
    X, Y = spectra(50, 120, m=8, noise=noise)
    Y[:, 4:] = np.random.default_rng(0).permuted(Y[:, 4:], axis=0)
    held = np.arange(0, 50, 5)
    found = pls.cross_validate(X, Y, [held], 20, False)
    assert_accurate(found[held], loop(nipals, X, Y, [held], 20, False)[held], Y)
