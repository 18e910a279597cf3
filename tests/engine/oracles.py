"""Slow, plain implementations that share no code with the engine, and data to try them on."""

import numpy as np


def spectra(n, p, m=1, seed=0, noise=1e-3):
    """Simulate overlapping bands of falling strength, and responses that follow the strongest."""
    rng = np.random.default_rng(seed)
    bands = np.exp(-(((np.linspace(0, 1, p) - rng.random((24, 1))) / rng.uniform(0.03, 0.3, (24, 1))) ** 2))
    amounts = rng.standard_normal((n, 24)) * 0.75 ** np.arange(24)
    X = 2 + amounts @ bands + noise * rng.standard_normal((n, p))
    return X, 10 + amounts[:, :6] @ rng.standard_normal((6, m)) + 0.05 * rng.standard_normal((n, m))


def venetian(n, k):
    return [np.arange(i, n, k) for i in range(k)]


def uneven(n):
    """Return folds of mixed sizes, in no order, that leave some rows out."""
    return np.split(np.random.default_rng(1).permutation(n), np.cumsum([3, 1, n // 3, 1, 3, 1, 1, 2, 1]))[:-1]


def loop(predict, X, Y, folds, setting, scale):
    """Return out-of-fold predictions (n, m, S), each fold centred and scaled in extended precision."""
    out = None
    for held in folds:
        train = np.delete(X, held, axis=0).astype(np.longdouble)
        y = np.delete(Y, held, axis=0)
        varies = np.ptp(train, axis=0) > 0
        train = train[:, varies]
        new = X[held][:, varies]
        centre = train.mean(axis=0)
        sd = train.std(axis=0, ddof=1) if scale else 1
        for j, response in enumerate(y.T.astype(np.longdouble)):
            found = predict((train - centre) / sd, response - response.mean(), (new - centre) / sd, setting)
            out = np.full((*Y.shape, found.shape[1]), np.nan) if out is None else out
            out[held, j] = response.mean() + found
    return out


def nipals(E, f, new, count):
    """Predict by PLS, deflating X and y explicitly, in extended precision."""
    terms = []
    for _ in range(count):
        w = f @ E
        w /= np.sqrt(w @ w)
        t = E @ w
        t_new = new @ w
        p = t @ E / (t @ t)
        q = t @ f / (t @ t)
        E = E - np.outer(t, p)
        f = f - q * t
        new = new - np.outer(t_new, p)
        terms.append(q * t_new)
    return np.cumsum(terms, axis=0).T


def principal(Z, y, new, count):
    U, s, Vt = np.linalg.svd(Z.astype(float), full_matrices=False)
    return np.cumsum(new @ Vt[:count].T * (y @ U[:, :count] / s[:count]), axis=1)


def penalised(Z, y, new, penalties):
    """Predict by ridge, as least squares on augmented rows."""
    p = Z.shape[1]
    target = np.append(y, np.zeros(Z.shape[1])).astype(float)
    stacks = (np.vstack([Z.astype(float), penalty**0.5 * np.eye(p)]) for penalty in penalties)
    return np.column_stack([new @ np.linalg.lstsq(stack, target)[0] for stack in stacks])


def shortest_solution(Z, y, new, _):
    return new @ np.linalg.lstsq(Z.astype(float), y.astype(float), rcond=1e-10)[0][:, None]


def read(path, response, rows=None):
    """Read the spectra and one response of a CSV file, without the rows that lack the response."""
    import pandas as pd

    table = pd.read_csv(path)
    table = table.iloc[:rows] if "set" not in table else table[table["set"] == "calibration"]
    table = table.dropna(subset=response)
    return table[[name for name in table if name[0].isdigit()]].to_numpy(), table[[response]].to_numpy()
