"""Small seeded tables and configs for the tests."""

import numpy as np
import pandas as pd

NO_CHECKS = {"double_cv": False, "permutations": 0}


def spectra(n=40, p=30, seed=0, noise=0.05):
    """Mixtures of four bands with scatter; y follows the first band."""
    rng = np.random.default_rng(seed)
    axis = 900 + 4 * np.arange(p)
    bands = np.exp(-(((np.linspace(0, 1, p) - np.array([[0.2], [0.4], [0.6], [0.85]])) / 0.12) ** 2))
    amounts = rng.uniform(0.5, 1.5, (n, 4))
    X = (amounts @ bands + 1) * rng.uniform(0.9, 1.1, (n, 1)) + 0.01 * rng.normal(size=(n, p))
    table = pd.DataFrame(X, columns=map(str, axis))
    table.insert(0, "y", 5 * amounts[:, 0] + noise * rng.normal(size=n))
    table.insert(0, "sample", [f"S{i:03}" for i in range(n)])
    return table


def matrix(table):
    return table[[name for name in table if name[0].isdigit()]].to_numpy()


def config(models=None, data=None, **sections):
    return {
        "data": {"path": "data.csv", "id": "sample", "responses": {"y": "%"}} | (data or {}),
        "split": {"method": "none"},
        "folds": {"method": "venetian", "k": 5},
        "models": models or {"pls": {"method": "pls", "max_components": 5}},
        "checks": NO_CHECKS,
    } | sections


def rows(results, name, **equal):
    table = results.tables.by_name()[name]
    for column, value in equal.items():
        table = table[table[column] == value]
    return table


def predicted(results, source, **equal):
    return rows(results, "predictions", source=source, **equal)["prediction"].to_numpy(float)


def metric(results, source, name, **equal):
    return rows(results, "metrics", source=source, metric=name, **equal)["value"].item()


def notes(results):
    return " ".join(results.tables.notes["text"])
