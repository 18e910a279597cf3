"""Score a model's chains as their predictions come in, and keep the predictions of the one that leads."""

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.validate.choice import Scores, is_tie
from calfold.validate.model import TrainingSet

_EXACT_FIT = -1e300  # the criterion where RSS is zero


class Leaders:
    """Holds one chain's predictions for each response of a set, so memory does not grow with the chains.

    The lowest RMSECV leads, unless there are `criteria` (m, chains): the AIC or BIC of each.
    """

    def __init__(
        self, training: TrainingSet, specimens: Ints, chains: int, settings: int, criteria: Floats | None
    ) -> None:
        n, m = training.Y.shape
        self.Y = training.Y
        self.specimens = specimens
        self.criteria = criteria
        self.rmsecv = np.full((m, chains, settings), np.nan)
        self.chain = np.zeros(m, dtype=np.intp)
        self.score = np.full(m, np.inf)
        self.predictions = np.full((m, len(training.folds), n, settings), np.nan)

    def enter(self, chain: int, predictions: Floats) -> None:
        """Take a chain's out-of-fold predictions (repeats, n, m, settings)."""
        errors = self.Y[:, :, None] - predictions
        rmsecv = np.sqrt(np.einsum("rnms,rnms->ms", errors, errors) / (len(errors) * len(self.Y)))
        self.rmsecv[:, chain] = rmsecv
        score = np.fmin.reduce(rmsecv, axis=1)
        if self.criteria is not None:
            criterion = np.nan_to_num(self.criteria[:, chain], nan=_EXACT_FIT)
            score = np.where(np.isnan(score), np.nan, criterion)
        tied = is_tie(score, self.score)
        leads = np.flatnonzero(np.where(tied, chain < self.chain, score < self.score))
        self.chain[leads] = chain
        self.score[leads] = score[leads]
        self.predictions[leads] = predictions.transpose(2, 0, 1, 3)[leads]

    def scores(self) -> list[Scores]:
        """Return the scores of each response."""
        return [
            Scores(
                rmsecv=self.rmsecv[response],
                chain=int(self.chain[response]),
                score=float(self.score[response]),
                predictions=self.predictions[response],
                y=self.Y[:, response],
                specimens=self.specimens,
            )
            for response in range(self.Y.shape[1])
        ]
