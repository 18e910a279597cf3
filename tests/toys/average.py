"""A toy blend: the average of its members. No data can bear the last of them."""

from typing import Literal

import numpy as np

from calfold.methods.blend import Blend
from calfold.methods.pls import Pls
from calfold.methods.ridge import Ridge


class Average(Blend):
    """The average of PLS and ridge."""

    method: Literal["average"]

    words = "an average"

    def members(self, predictors, rows):
        return {
            "pls": Pls(method="pls", components=3),
            "ridge": Ridge(
                method="ridge", penalties=0.1, preprocessing=[["snv"], [{"savgol": {"window": 99}}]]
            ),
            "huge": Pls(method="pls", components=999),
        }

    def weigh(self, predictions, y):
        return np.full(predictions.shape[1], 1 / predictions.shape[1])
