"""A method that is made of other methods."""

from calfold.base.arrays import Floats
from calfold.methods.method import Method
from calfold.methods.regressor import Regressor
from calfold.read.dataset import Predictors


class Blend(Method):
    """A weighted sum of regressors. A new blend must give `words`, `members` and `weigh`."""

    def members(self, predictors: Predictors, rows: int) -> dict[str, Regressor]:
        """Return the regressors to blend, by name, for so many training rows.

        The first is the baseline, which gives T², Q and the permutation test.
        """
        raise NotImplementedError

    def weigh(self, predictions: Floats, y: Floats) -> Floats:
        """Return a weight for each column of the members' out-of-fold predictions (n, candidates)."""
        raise NotImplementedError
