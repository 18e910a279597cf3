"""The forms in which the review's model sees the predictors. Each row's form depends on that row alone."""

from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Floats
from calfold.methods.auto import MOST_UNNAMED_FACTORS
from calfold.methods.design import model_terms, term_predictors
from calfold.methods.gp import is_spectrum
from calfold.preprocessing.artefacts import TINY
from calfold.read.dataset import Predictors

_BANDS = 100  # to which a spectrum is averaged, which smooths it and bounds the work


@dataclass(frozen=True)
class View:
    """One form of the predictors, with the kind of model that suits it."""

    X: Floats  # (n, columns)
    length: float | None  # a Matérn kernel's length scale, in typical distances from the centre; None: linear
    by_noise: bool = False  # scale each column by its noise, and not by its standard deviation
    beside: tuple[Floats, ...] = ()  # further blocks (n, any), each of which adds a linear kernel


def are_scans(predictors: Predictors) -> bool:
    """Tell whether the rows are surely spectra."""
    many = len(predictors.names) > MOST_UNNAMED_FACTORS
    return is_spectrum(predictors) and (predictors.kind == "wavelengths" or many)


def views_of(X: Floats, predictors: Predictors) -> list[View]:
    """Return the views of these rows.

    Each has the covariates. Further spectra are in views of their own, since they may be no more than noise.
    """
    if not predictors.blocks:
        return _views_of_block(X, predictors)
    terms = model_terms(X, predictors, None)
    blocks = [terms[:, columns] for columns in term_predictors(predictors, None).block_columns()]
    covariates = tuple(blocks[len(predictors.spectra) :])
    further = [average_bands(block) for block in blocks[1 : len(predictors.spectra)]]
    first = _views_of_block(blocks[0], predictors.first_block)
    views = [replace(view, beside=covariates) for view in first]
    if further:
        for forms in (further, [np.diff(_snv(bands)) for bands in further]):
            views += [replace(view, beside=(*covariates, *forms)) for view in first if view.length is None]
    return views


def _views_of_block(X: Floats, predictors: Predictors) -> list[View]:
    """Return the views of a table, or those of a spectrum, with and without SNV and derivatives."""
    if not are_scans(predictors):
        terms = model_terms(X, predictors, None)
        return [View(terms, None), View(terms, 6), View(terms, 2)]
    bands = average_bands(X)
    return [
        View(bands, None, by_noise=True),
        View(_snv(bands), None, by_noise=True),
        View(np.diff(bands), None),
        View(np.diff(_snv(bands)), 6),
        View(_snv(np.diff(bands, 2)), 6),
    ]


def average_bands(X: Floats) -> Floats:
    """Average neighbouring wavelengths, so that at most `_BANDS` columns are left."""
    p = X.shape[1]
    if p <= _BANDS:
        return X
    edges = np.arange(_BANDS + 1) * p // _BANDS
    return np.add.reduceat(X, edges[:-1], axis=1) / np.diff(edges)


def _snv(X: Floats) -> Floats:
    """Standardise each row. Unlike the step of that name, it lets a flat row through, as zeros."""
    centred = X - X.mean(axis=1, keepdims=True)
    return centred / np.maximum(centred.std(axis=1, keepdims=True), TINY)
