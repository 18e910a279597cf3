import numpy as np
import pytest

from calfold.methods.transforms import TRANSFORMS
from calfold.validate.model import TrainingSet
from calfold.validate.shared_fits import SharedFits


def outer_sets(y, folds, dropped):
    """One training set for each outer fold, without the rows that its own review dropped."""
    sets = []
    for fold in range(folds[0].max() + 1):
        rows = np.setdiff1d(np.flatnonzero(folds[0] != fold), dropped.get(fold, []))
        sets.append(TrainingSet(rows, y[rows, None], folds[:, rows], fold))
    return sets


def training_sums(trial):
    """Predict each held-out row by the sum of the training references, which tells what rows those were."""
    predictions = np.full((*trial.Y.shape, 1), np.nan)
    for held in trial.folds:
        assert np.isnan(predictions[held]).all()
        predictions[held] = np.delete(trial.Y, held).sum()
    return predictions


@pytest.mark.parametrize("seed", range(20))
def test_each_set_gets_the_predictions_of_its_own_training_rows(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(5, 12)
    folds = np.array([rng.permutation(np.arange(40) % k) for _ in range(rng.integers(1, 3))])
    y = 2.0 ** np.arange(40)
    everywhere = list(np.flatnonzero(folds[0] == k - 1)) if seed % 4 == 0 else []
    dropped = {fold: [*everywhere, *rng.choice(4, rng.integers(3))] for fold in range(k)}
    sets = outer_sets(y, folds, dropped)[seed % 3 :]
    shared = SharedFits(sets, TRANSFORMS["none"])
    found = [(0, number, training_sums(trial)) for number, trial in enumerate(shared.trials)]

    gathered = {owner: predictions for _, owner, predictions in shared.gather(found)}
    for owner, training in enumerate(sets):
        expected = [[training.Y[labels != label].sum() for label in labels] for labels in training.folds]
        np.testing.assert_array_equal(gathered[owner][:, :, 0, 0], expected)


@pytest.mark.parametrize(("dropped", "fits"), [({}, 45), ({4: [3]}, 53)])
def test_a_fit_serves_two_outer_folds_where_their_reviews_agree(dropped, fits):
    sets = outer_sets(np.arange(50.0), np.arange(50)[None] % 10, dropped)
    assert sum(len(trial.folds) for trial in SharedFits(sets, TRANSFORMS["none"]).trials) == fits
