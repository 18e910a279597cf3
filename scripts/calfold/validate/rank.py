"""Refuse, before any search, a model that its calibration rows have too few dimensions for."""

import numpy as np

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.randomness import generator
from calfold.base.specimens import rows_by_label
from calfold.engine.least_squares import aliased_columns
from calfold.methods.latent import TooManyComponents
from calfold.preprocessing.chain import apply_chain, selects
from calfold.preprocessing.faults import naming_rows
from calfold.preprocessing.step import describe_chain
from calfold.validate.model import Model

_ROWS_TRIED = 200


def check_rank(model: Model) -> None:
    """Also tries every step. Rank found in some of the rows is there in all, so most tables need few."""
    n = len(model.y)
    if n > 2 * _ROWS_TRIED:
        try:
            return _check_rows(model, np.sort(generator(0, "rank").choice(n, _ROWS_TRIED, replace=False)))
        except InputError:
            pass
    return _check_rows(model, np.arange(n))


def _check_rows(model: Model, rows: Ints) -> None:
    method, y = model.method, model.z[rows]
    # A selector may keep few variables: that is no fault.
    chains = [chain[:-1] if selects(chain) and not method.least_squares else chain for chain in model.chains]
    errors = []
    with naming_rows(lambda row: model.block.place(rows[row])):
        for chain, declared, (steps, X) in zip(
            chains, model.chains, model.fit_chains(chains, rows), strict=True
        ):
            if method.least_squares and (aliased := aliased_columns(X)):
                columns = apply_chain(steps, model.X[:0], model.axis)[1].columns[aliased]
                raise InputError(
                    f"least squares needs full rank on the {len(model.y)} calibration rows, but these terms "
                    "are aliased with the intercept and the terms before them: "
                    f"{list_names([model.terms[j] for j in columns])}. "
                    + ("Remove them, or add runs." if model.design else "Remove them, or use pls.")
                )
            after = f"after {describe_chain(chain)}, " * bool(chain)
            settings = model.settings[: None if chain == declared else 1]
            for labels in model.folds.assign():
                try:
                    method.check_rank(X, y, rows_by_label(labels[rows]), after, settings)
                except TooManyComponents as error:
                    errors.append(error)
    if errors:
        raise min(errors, key=lambda error: error.most)
