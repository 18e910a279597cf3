"""Partial least squares."""

from collections.abc import Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any, ClassVar, Literal

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.papers import Paper
from calfold.engine import pls
from calfold.engine.path import Path
from calfold.engine.rescaled import Factors
from calfold.methods.latent import LatentMethod
from calfold.methods.method import Cite, Setting
from calfold.methods.regressor import Structure
from calfold.preprocessing.vip import importance_in_projection

_FREEDOM = Paper(
    "kramer2011",
    author="Krämer, N. and Sugiyama, M.",
    year="2011",
    title="The degrees of freedom of partial least squares regression",
    journal="Journal of the American Statistical Association",
    volume="106",
    doi="10.1198/jasa.2011.tm10107",
)


class Pls(LatentMethod):
    """Partial least squares, for each response alone."""

    method: Literal["pls"]

    words = "partial least squares (PLS) regression"
    paper = Paper(
        "wold2001",
        author="Wold, S. and Sjöström, M. and Eriksson, L.",
        year="2001",
        title="PLS-regression: a basic tool of chemometrics",
        journal="Chemometrics and Intelligent Laboratory Systems",
        volume="58",
        pages="109--130",
        doi="10.1016/S0169-7439(01)00155-1",
    )
    engine: ClassVar[ModuleType] = pls

    def cross_validate_rescaled(
        self, X: Floats, Y: Floats, folds: Sequence[Ints], settings: Sequence[Setting], factors: Factors
    ) -> Floats:
        """Cross-validate X with each row multiplied by its fold's `factors`. NaN leaves a fold undone."""
        most = settings[-1].values["components"]
        return pls.cross_validate_rescaled(X, Y, folds, most, self.scale, factors)[:, :, -len(settings) :]

    def structure(self, X: Floats, y: Floats, setting: Setting, fitted: Any) -> Structure:
        path = self.path(X, y, [setting])
        found = super().structure(X, y, setting, fitted)
        return replace(found, p=_degrees_of_freedom(X, y, path), vip=importance_in_projection(path, X, y))

    def remark(self, cite: Cite) -> str:
        return f"The degrees of freedom of PLS are the effective ones{cite(_FREEDOM)}."


def _degrees_of_freedom(X: Floats, y: Floats, path: Path) -> float | None:
    """Return the trace of ∂ŷ/∂y (Krämer and Sugiyama 2011) of the path's last model; None if not positive.

    With ZZᵀ = U diag(λ) Uᵀ, the residual is q(λᵢ) uᵢᵀy along uᵢ, for a polynomial q with q(0) = 1.
    Differentiating its normal equations gives 1 + Σᵢ (1 − qᵢ + 2 qᵢ hᵢ), where hᵢ is the squared
    length of uᵢ within the space of the scores.
    """
    assert path.weights is not None and path.rotations is not None
    used = np.abs(path.rotations).sum(axis=0) > 0
    if not used.any():
        return 1.0
    Z = (X - path.centre) / path.scale
    # y rides along as a last column, so a tall matrix shrinks to a triangle with the same geometry.
    both = np.column_stack([Z, y - path.y_mean])
    if len(Z) > 2 * Z.shape[1]:
        both = np.asarray(np.linalg.qr(both, mode="r"))
    Z = both[:, :-1]
    y = both[:, -1]
    U, s, _ = np.linalg.svd(Z, full_matrices=False)
    T, ritz, _ = np.linalg.svd(Z @ path.weights[:, used], full_matrices=False)
    z = U.T @ y
    residual = U.T @ (y - T @ (T.T @ y))
    # The product over the roots of q is stable below the smallest, and the quotient needs some y along uᵢ.
    seen = (s > ritz[-1]) & (np.abs(z) > 1e-11 * np.linalg.norm(y))
    q = np.divide(residual, z, out=np.empty_like(z), where=seen)
    q[~seen] = np.prod(1 - np.square(s[~seen, None] / ritz), axis=1)
    h = np.square(U.T @ T).sum(axis=1)
    p = float(1 + np.sum(1 - q + 2 * q * h))
    return p if p > 0 else None
