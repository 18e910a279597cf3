import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

import calfold


def test_components_are_those_of_scikit_learn(table):
    X = table.iloc[:200, 1:]
    found = calfold.explore(X)
    pca = PCA(3).fit(X)
    assert found.odd.empty
    np.testing.assert_allclose(found.shares[:3], pca.explained_variance_ratio_)
    np.testing.assert_allclose(found.loadings.iloc[:, :3].abs(), np.abs(pca.components_.T), atol=1e-8)
    np.testing.assert_allclose(found.table[["PC1", "PC2", "PC3"]].abs(), np.abs(pca.transform(X)), atol=1e-8)


def test_odd_scans_are_named_and_never_chosen(table, command, tmp_path):
    X = table[:80].copy()
    X.iloc[1, 1:] *= 100
    X.iloc[2, 30] += 0.3
    X.iloc[3, 1:] = 0.5
    X.iloc[4, 9] = np.nan
    X.iloc[5, 1:] = X.iloc[5, :0:-1].to_numpy()
    X.to_csv(tmp_path / "x.csv")
    done = command("calfold", "explore", "x.csv", "--choose", "75", "--output", "out", folder=tmp_path)
    assert done.returncode == 0 and not done.stderr, done.stderr
    scans = pd.read_csv(tmp_path / "out" / "scans.csv")
    chosen = pd.read_csv(tmp_path / "out" / "chosen.csv")
    assert scans["sample"][scans["odd"]].tolist() == list(X.index[1:6]) and "y" in chosen
    assert sorted(chosen["sample"]) == list(X.index.delete(range(1, 6)))


def test_each_kind_of_sample_is_chosen_once(table):
    kind = np.repeat(np.arange(3), [40, 20, 20])
    X = table.iloc[:80, 1:] + 3 * np.sin(np.outer(kind, np.arange(60)) / 10)
    chosen = calfold.explore(pd.concat([X, X + 0.001]), 3).chosen
    assert sorted(kind[chosen.index]) == [0, 1, 2]


def test_with_a_model_what_it_lacks_is_chosen(model, table):
    X = table.iloc[100:200, 1:].copy()
    X.iloc[:3] += 0.2 * np.sin(np.arange(60) / 2)
    X.iloc[3:6] += 0.1 * np.cos(np.arange(60) / 3)
    assert sorted(calfold.explore(X, 2, model).chosen.index // 3) == [0, 1]


def test_refusals(table):
    for data, choose, message in [(table[:5], 6, "5 sound samples"), (table[:2], 0, "takes three")]:
        with pytest.raises(calfold.InputError, match=message):
            calfold.explore(data, choose)
